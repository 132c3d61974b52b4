#include <algorithm>
#include <span>
#include <tuple>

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

std::string tableOf(const Results& results) {
  std::string text = padded("", 14);
  const auto widthOf = [](u8 kind) {
    return std::max<std::size_t>(spelling(Verdict::Kind{kind}).size(), 6) + 2;
  };
  for (u8 kind = 0; kind < Verdict::kKindCount; ++kind)
    text += padded(std::string(spelling(Verdict::Kind{kind})), widthOf(kind));
  for (const std::string& target : results.targets) {
    const auto counts = results.countsOn(target);
    append(text, '\n', padded(printable(target), 14));
    for (u8 kind = 0; kind < Verdict::kKindCount; ++kind)
      text += padded(counts[kind] != 0 ? cat(counts[kind]) : ".", widthOf(kind));
  }
  return text + '\n';
}

}  // namespace

std::string summaryOf(const Results& results) {
  std::map<std::string, std::string> byPass;
  std::map<std::string, std::vector<std::string>> byMessage;
  for (const auto& [key, row] : results.rows) {
    const std::string function = printable(cat(key.file, ": ", text::spellName('@', key.function)));
    std::map<std::tuple<Verdict::Kind, std::string, std::string>, std::string> alike;
    for (const std::string& target : results.targets) {
      const auto entry = row.find(target);
      if (entry == row.end() || !entry->second.isFailure()) continue;
      std::string& names =
          alike[{entry->second.kind, printable(entry->second.detail), printable(entry->second.pass)}];
      append(names, names.empty() ? " on " : ", ", withRunLine(printable(target), key.runLine));
    }
    for (const auto& [how, names] : alike) {
      const auto& [kind, detail, pass] = how;
      if (kind == Verdict::Kind::CompileError) {
        byMessage[detail].push_back(function + names);
      } else {
        append(byPass[pass], pass.empty() ? "" : "  ", function, names, ": ", spelling(kind), ": ", detail,
               '\n');
      }
    }
  }
  std::string text = tableOf(results);
  for (const auto& [pass, lines] : byPass)
    append(text, '\n', pass.empty() ? "" : cat("wrong from the pass: ", pass, '\n'), lines);
  if (!byMessage.empty()) text += '\n';
  for (const auto& [message, functions] : byMessage) {
    append(text, "compile-error in ", counted(functions.size(), "function"), ": ", message, '\n');
    for (const std::string& function : std::span(functions).first(std::min(functions.size(), kExamples)))
      append(text, "  ", function, '\n');
  }
  return cat(text, '\n', results.totals(), '\n');
}

}  // namespace lockstep::report
