// Whatever is long stands in a `details` element, so no script is needed.
#include <algorithm>

#include "jit/support/strings.h"
#include "tools/report/results.h"

namespace lockstep::report {
namespace {

using Kind = compare::Verdict::Kind;

constexpr std::size_t kCausesShown = 10;
/// A group with more failures than this starts closed.
constexpr std::size_t kFailuresShown = 20;

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width">
<title>Lockstep results</title>
<style>
:root { color-scheme: light dark; font: 14px/1.4 system-ui, sans-serif; }
body { margin: 1.5em auto; padding: 0 1em; max-width: 72em; overflow-wrap: anywhere; }
table { border-collapse: collapse; }
th, td { padding: .2em .8em; text-align: right; border-bottom: 1px solid #8884; white-space: nowrap; }
th:first-child, td.cause { text-align: left; }
td.cause { white-space: normal; }
td.mismatch, td.trap, td.timeout, span { background: #c22; color: #fff; }
td.compile-error, span.compile-error { background: #e90; color: #000; }
span { padding: 0 .4em; white-space: nowrap; }
summary { cursor: pointer; padding: .15em 0; }
details details { margin-left: 1.5em; }
h3 { margin: .6em 0 .2em; font-size: 1em; }
pre { margin: 0 0 .6em; padding: .6em; background: #8882; overflow: auto; max-height: 30em; }
</style>
<h1>Lockstep results</h1>
)";

std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : text) {
    const bool isMarkup = c == '&' || c == '<' || c == '>' || c == '"' || c == '\'';
    result += isMarkup ? cat("&#", static_cast<u32>(c), ';') : cat(c);
  }
  return result;
}

std::string totalsByTarget(const Results& results) {
  std::string text = "<h2>By target</h2>\n<table>\n<tr><th>";
  for (u8 kind = 0; kind < compare::Verdict::kKindCount; ++kind) append(text, "<th>", spelling(Kind{kind}));
  for (const std::string& target : results.targets) {
    append(text, "\n<tr><th>", escaped(target));
    const auto counts = results.countsOn(target);
    for (u8 kind = 0; kind < compare::Verdict::kKindCount; ++kind)
      text += counts[kind] == 0 ? "<td>" : cat("<td class=\"", spelling(Kind{kind}), "\">", counts[kind]);
  }
  return text + "\n</table>\n";
}

std::string unsupported(const Results& results) {
  const auto causes = results.causesOfUnsupported();
  if (causes.empty()) return "";
  std::string text = "<h2>Causes of unsupported</h2>\n<table>\n";
  for (std::size_t i = 0; i < causes.size(); ++i) {
    if (i == kCausesShown)
      append(text, "</table>\n<details><summary>", causes.size() - i, " more</summary><table>\n");
    append(text, "<tr><td>", causes[i].first, "<td class=\"cause\">", escaped(causes[i].second), '\n');
  }
  return cat(text, "</table>\n", causes.size() > kCausesShown ? "</details>\n" : "");
}

std::string failure(const std::string& name, const Entry& entry) {
  std::string text = cat(
      "<details><summary><span class=\"", spelling(entry.kind), "\">", spelling(entry.kind), "</span> ",
      escaped(name), entry.kind == Kind::CompileError ? "" : ": " + escaped(entry.detail), "</summary>\n");
  for (const auto& [heading, content] : entry.evidence)
    append(text, "<h3>", heading == "ir" ? "IR" : heading, "</h3><pre>", escaped(content), "</pre>\n");
  return text + "</details>\n";
}

/// Wrong code by its pass or else its file, and then the compiler's failures by their message.
std::string failures(const Results& results) {
  std::map<std::pair<bool, std::string>, std::vector<std::string>> groups;
  for (const auto& [subject, row] : results.rows) {
    for (const auto& [target, entry] : row) {
      if (!entry.isFailure()) continue;
      const bool isRefusal = entry.kind == Kind::CompileError;
      const std::string heading = isRefusal            ? entry.detail
                                  : entry.pass.empty() ? "Wrong code for " + subject.file
                                                       : "Wrong from the pass: " + entry.pass;
      groups[{isRefusal, heading}].push_back(failure(nameOf(subject, target), entry));
    }
  }
  std::string text = cat("<h2>Failures</h2>\n", groups.empty() ? "<p>None.</p>\n" : "");
  for (const auto& [key, members] : groups) {
    append(text, "<details", !key.first && members.size() <= kFailuresShown ? " open" : "", "><summary><b>",
           escaped(key.second), "</b> (", members.size(), ")</summary>\n");
    for (const std::string& member : members) text += member;
    text += "</details>\n";
  }
  return text;
}

}  // namespace

std::string pageOf(const Results& results) {
  std::string text(kHead);
  for (const std::string& compiler : results.compilers)
    append(text, "<p>Compiler: <b>", escaped(compiler), "</b></p>\n");
  return cat(text, "<p>", escaped(results.totals()), "</p>\n", totalsByTarget(results), unsupported(results),
             failures(results), "</html>\n");
}

}  // namespace lockstep::report
