#include "sim/device/suppressions.h"

#include <fnmatch.h>

#include <algorithm>

#include "jit/support/failure.h"
#include "sim/toolchains/files.h"
#include "sim/values/suggestions.h"

namespace lockstep::sim::device {
namespace {

constexpr std::string_view kBlanks = " \t";

bool matches(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

std::vector<std::string> kindNames() {
  std::vector<std::string> names{"*"};
  for (u8 kind = 0; kind <= static_cast<u8>(Finding::Kind::ApiError); ++kind)
    names.emplace_back(nameOf(Finding::Kind{kind}));
  return names;
}

/// Quotes keep the blanks between them.
std::string takeWord(std::string_view& line) {
  std::string word;
  for (bool isQuoted = false; !line.empty() && (isQuoted || kBlanks.find(line[0]) == std::string_view::npos);
       line.remove_prefix(1)) {
    isQuoted ^= line[0] == '"';
    if (line[0] != '"') word += line[0];
  }
  return word;
}

}  // namespace

Suppressions::Suppressions(const std::string& path) {
  const std::string text = orThrow(readAndClose(std::fopen(path.c_str(), "rbe"), path));
  const std::vector<std::string> kinds = kindNames();
  for (std::size_t at = text.starts_with("\ufeff") ? 3 : 0; at < text.size();) {
    const std::size_t end = std::min(text.find_first_of("\r\n", at), text.size());
    std::string_view line = std::string_view(text).substr(at, end - at);
    at = end + 1;
    for (bool isFirst = true;; isFirst = false) {
      line.remove_prefix(std::min(line.find_first_not_of(kBlanks), line.size()));
      if (line.empty() || line[0] == '#') break;
      const std::size_t place = line.data() - text.data();
      const auto refuse = [&](const auto&... pieces) {
        throwError(located({Error::Kind::BadInput, cat(pieces...)}, path, text, place));
      };
      const std::string word = takeWord(line);
      if (isFirst) {
        if (std::ranges::count(kinds, word) == 0)
          refuse("there is no kind of finding '", word, '\'', values::suggestion(word, kinds));
        rules_.push_back({word});
      } else if (word.starts_with("function:") || word.starts_with("file:")) {
        (word.starts_with("file:") ? rules_.back().file : rules_.back().function) =
            word.substr(word.find(':') + 1);
      } else {
        refuse("expected function:NAME or file:NAME, not '", word, '\'');
      }
    }
  }
}

bool Suppressions::hides(const Finding& finding) const {
  for (const Rule& rule : rules_) {
    if (rule.kind != "*" && rule.kind != nameOf(finding.kind)) continue;
    if (rule.function == "*" && rule.file == "*") return true;
    const auto isMeant = [&](const Finding::Frame& frame) {
      return (matches(rule.function, frame.function) || matches(rule.function + "<*", frame.function)) &&
             (matches(rule.file, frame.file) || matches("*/" + rule.file, frame.file));
    };
    for (const Finding::Side& side : finding.sides) {
      if (std::ranges::any_of(side.stack, isMeant)) return true;
    }
  }
  return false;
}

}  // namespace lockstep::sim::device
