#include "tools/report/results.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "jit/text/spelling.h"
#include "targets/targets.h"

namespace lockstep::report {
namespace {

using Kind = compare::Verdict::Kind;

int weightOf(const Entry& entry) { return entry.isFailure() ? 2 : entry.kind == Kind::Ok ? 1 : 0; }

Error notAResult(std::string_view why) {
  return {Error::Kind::BadInput, cat("this is not a line of `test --json` or `diff --json`: ", why)};
}

Entry entryOf(const nlohmann::json& object) {
  const std::string verdict = object.at("verdict");
  u8 kind = 0;
  while (kind < compare::Verdict::kKindCount && spelling(Kind{kind}) != verdict) ++kind;
  if (kind == compare::Verdict::kKindCount) badInput("there is no verdict '", verdict, '\'');
  Entry entry{Kind{kind}, object.value("compared", u64{0}), object.value("detail", ""),
              object.value("pass", "")};
  for (const char* key : {"input", "expected", "actual", "repeat", "ir", "assembly"}) {
    if (object.contains(key)) entry.evidence.emplace_back(key, object[key]);
  }
  return entry;
}

/// The manual's order, with `ref` and `host` first.
std::ptrdiff_t rankOf(const std::string& target) {
  std::ptrdiff_t rank = 0;
  for (const auto named : {targets::all(), targets::simulatedOnly(), targets::otherCpus()}) {
    const auto found = std::ranges::find(named, target, &targets::TargetSpec::name);
    rank += found - named.begin();
    if (found != named.end()) return rank;
  }
  return -1;
}

std::string withoutNames(std::string_view detail) {
  std::string text;
  for (std::size_t at = 0; at < detail.size();) {
    const std::string_view rest = detail.substr(at);
    const bool isName = (rest[0] == '@' && !rest.starts_with("@llvm.")) || rest[0] == '%';
    text += isName ? cat(rest[0], "...") : cat(rest[0]);
    at += isName ? std::min(rest.find_first_of(" ,"), rest.size()) : 1;
  }
  return text;
}

}  // namespace

// Control bytes would move a terminal's cursor.
std::string printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  return text;
}

std::string nameOf(const Results::Subject& subject, const std::string& target) {
  return printable(cat(subject.file, ": ", text::spellName('@', subject.function), " on ",
                       withRunLine(target, subject.runLine)));
}

std::array<u64, compare::Verdict::kKindCount> Results::countsOn(const std::string& target) const {
  std::array<u64, compare::Verdict::kKindCount> counts{};
  for (const auto& [subject, row] : rows) {
    if (const auto entry = row.find(target); entry != row.end())
      ++counts[static_cast<u8>(entry->second.kind)];
  }
  return counts;
}

std::vector<std::pair<u64, std::string>> Results::causesOfUnsupported() const {
  std::map<std::string, u64> counts;
  for (const auto& [subject, row] : rows) {
    for (const auto& [target, entry] : row) {
      if (entry.kind == Kind::Unsupported) ++counts[withoutNames(entry.detail)];
    }
  }
  std::vector<std::pair<u64, std::string>> causes;
  causes.reserve(counts.size());
  for (const auto& [cause, count] : counts) causes.emplace_back(count, cause);
  std::ranges::stable_sort(causes, std::greater(), &std::pair<u64, std::string>::first);
  return causes;
}

void Results::add(std::string_view text, const std::string& path) {
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    const std::string_view line = text.substr(start, end - start);
    if (line.find_first_not_of(" \t\r") == std::string_view::npos) continue;
    try {
      const nlohmann::json object = nlohmann::json::parse(line);
      const std::string target = object.at("target");
      Entry entry = entryOf(object);
      if (object.contains("compiler")) compilers.insert(object["compiler"].get<std::string>());
      entry.line = line.substr(line.find('{'), line.rfind('}') + 1 - line.find('{'));
      const auto [known, isNew] =
          rows[{object.at("file"), object.at("function"), object.value("run_line", u32{0})}].try_emplace(
              target, entry);
      if (!isNew && weightOf(entry) > weightOf(known->second)) known->second = std::move(entry);
      if (std::ranges::count(targets, target) == 0)
        targets.insert(std::ranges::upper_bound(targets, rankOf(target), {}, rankOf), target);
    } catch (const nlohmann::json::exception& exception) {
      const std::string_view cause = exception.what();
      throwError(located(notAResult(cause.substr(cause.find(']') + 2)), path, text, start));
    } catch (const Failure& failure) {
      throwError(located(notAResult(failure.error.cause), path, text, start));
    }
  }
}

std::string Results::totals() const {
  std::map<Kind, u64> counts;
  u64 calls = 0;
  u64 functions = 0;
  const Subject* previous = nullptr;
  for (const auto& [subject, row] : rows) {
    functions += previous && previous->file == subject.file && previous->function == subject.function ? 0 : 1;
    previous = &subject;
    for (const auto& [target, entry] : row) {
      ++counts[entry.kind];
      calls += entry.compared;
    }
  }
  std::string text = cat(counted(functions, "function"), " on ", counted(targets.size(), "target"));
  for (const auto& [kind, count] : counts)
    append(text, kind == counts.begin()->first ? ": " : ", ", count, ' ', spelling(kind));
  return cat(text, "; ", counted(calls, "call"), " compared");
}

}  // namespace lockstep::report
