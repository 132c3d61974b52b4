#include <algorithm>
#include <span>

#include "jit/support/strings.h"
#include "jit/text/spelling.h"
#include "tools/report/results.h"

namespace lockstep::report {
namespace {

using compare::Verdict;

/// So many functions are named for one message of the compiler.
constexpr std::size_t kExamples = 3;

std::string padded(std::string text, std::size_t width) {
  return text.insert(0, width - std::min(width, text.size()), ' ');
}

/// Control bytes would move a terminal's cursor.
std::string printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  return text;
}

std::string tableOf(const Results& results) {
  std::string text = padded("", 14);
  const auto widthOf = [](u8 kind) {
    return std::max<std::size_t>(spelling(Verdict::Kind{kind}).size(), 6) + 2;
  };
  for (u8 kind = 0; kind < Verdict::kKindCount; ++kind)
    text += padded(std::string(spelling(Verdict::Kind{kind})), widthOf(kind));
  for (const std::string& target : results.targets) {
    std::array<u64, Verdict::kKindCount> counts{};
    for (const auto& [function, row] : results.rows) {
      if (const auto entry = row.find(target); entry != row.end())
        ++counts[static_cast<u8>(entry->second.kind)];
    }
    append(text, '\n', padded(printable(target), 14));
    for (u8 kind = 0; kind < Verdict::kKindCount; ++kind)
      text += padded(counts[kind] != 0 ? cat(counts[kind]) : ".", widthOf(kind));
  }
  return text + '\n';
}

}  // namespace

std::string summaryOf(const Results& results) {
  std::string wrongCode;
  std::map<std::string, std::vector<std::string>> byMessage;
  for (const auto& [key, row] : results.rows) {
    const std::string function = printable(cat(key.file, ": ", text::spellName('@', key.function)));
    std::map<std::pair<Verdict::Kind, std::string>, std::string> alike;
    for (const std::string& target : results.targets) {
      const auto entry = row.find(target);
      if (entry == row.end() || !entry->second.isFailure()) continue;
      std::string& names = alike[{entry->second.kind, printable(entry->second.detail)}];
      append(names, names.empty() ? " on " : ", ", withRunLine(printable(target), key.runLine));
    }
    for (const auto& [how, names] : alike) {
      if (how.first == Verdict::Kind::CompileError) {
        byMessage[how.second].push_back(function + names);
      } else {
        append(wrongCode, function, names, ": ", spelling(how.first), ": ", how.second, '\n');
      }
    }
  }
  std::string text =
      cat(tableOf(results), wrongCode.empty() ? "" : "\n", wrongCode, byMessage.empty() ? "" : "\n");
  for (const auto& [message, functions] : byMessage) {
    append(text, "compile-error in ", counted(functions.size(), "function"), ": ", message, '\n');
    for (const std::string& function : std::span(functions).first(std::min(functions.size(), kExamples)))
      append(text, "  ", function, '\n');
  }
  return cat(text, '\n', results.totals(), '\n');
}

}  // namespace lockstep::report
