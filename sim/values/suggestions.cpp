#include "sim/values/suggestions.h"

#include <algorithm>
#include <cctype>
#include <numeric>

#include "jit/support/strings.h"

namespace lockstep::values {
namespace {

/// Nobody types a longer one, and the distance takes quadratic time.
constexpr std::size_t kMaxTypedLength = 200;
constexpr std::size_t kMinPartLength = 3;
constexpr std::size_t kMaxListed = 8;

bool isSame(unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); }

/// As `avx2` is of `x86-64+avx2`, and `sum` of `_Z3sumPi`.
bool isPart(std::string_view part, std::string_view whole) {
  return part.size() >= kMinPartLength && !std::ranges::search(whole, part, isSame).empty();
}

std::string listOf(std::span<const std::string> functions) {
  if (functions.empty()) return "; no function is defined";
  std::string text = "; there is ";
  for (std::size_t i = 0; i < std::min(functions.size(), kMaxListed); ++i)
    append(text, i == 0 ? "'" : ", '", functions[i].substr(0, kMaxTypedLength), '\'');
  return functions.size() > kMaxListed ? cat(text, " and ", functions.size() - kMaxListed, " more") : text;
}

}  // namespace

std::size_t editDistance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 0; i < a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i + 1;
    for (std::size_t j = 0; j < b.size(); ++j) {
      row[j + 1] = std::min({old[j] + (isSame(a[i], b[j]) ? 0 : 1), old[j + 1] + 1, row[j] + 1});
      if (i != 0 && j != 0 && isSame(a[i], b[j - 1]) && isSame(a[i - 1], b[j]))
        row[j + 1] = std::min(row[j + 1], older[j - 1] + 1);
    }
  }
  return row.back();
}

std::string didYouMean(std::string_view name) { return cat("; did you mean '", name, "'?"); }

std::string suggestion(std::string_view name, std::span<const std::string> candidates) {
  if (name.size() > kMaxTypedLength) return {};
  std::size_t best = std::max<std::size_t>(2, name.size() / 3) + 1;
  std::string text;
  for (const std::string& candidate : candidates) {
    if (std::max(name.size(), candidate.size()) - std::min(name.size(), candidate.size()) >= best) continue;
    const std::size_t distance = editDistance(name, candidate);
    if (distance >= best) continue;
    best = distance;
    text = didYouMean(candidate);
  }
  if (!text.empty()) return text;
  const auto related = std::ranges::find_if(candidates, [&](const std::string& candidate) {
    return isPart(name, candidate) || isPart(candidate, name);
  });
  return related == candidates.end() ? "" : didYouMean(*related);
}

Result<ir::GlobalId> findFunction(const ir::Module& module, std::string_view name) {
  ir::GlobalId id = module.find(name);
  if (id == kNone && name.starts_with('@')) id = module.find(name.substr(1));
  const auto isDefinition = [](const ir::Global& global) {
    return global.kind == ir::Global::Kind::Function && global.defined;
  };
  if (id != kNone && isDefinition(module.globals[id])) return id;
  if (id != kNone) return Error(Error::Kind::BadInput, cat('\'', name, "' is not a function with a body"));
  std::vector<std::string> names;
  for (const ir::Global& global : module.globals) {
    if (isDefinition(global)) names.push_back(global.name);
  }
  const std::string hint = suggestion(name, names);
  return Error(Error::Kind::BadInput,
               cat("nothing is named '", name, '\'', hint.empty() ? listOf(names) : hint));
}

}  // namespace lockstep::values
