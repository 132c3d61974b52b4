// A failure's cell links to its section, which only shows while it is the page's target. So no script is
// needed.
#include <algorithm>

#include "jit/support/strings.h"
#include "tools/report/results.h"

namespace lockstep::report {
namespace {

using Kind = compare::Verdict::Kind;

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width">
<title>Lockstep results</title>
<style>
:root { color-scheme: light dark; font: 14px/1.4 system-ui, sans-serif; }
body { margin: 1.5em; }
table { border-collapse: collapse; }
thead th { position: sticky; top: 0; background: Canvas; vertical-align: bottom; font-weight: normal; }
thead span { writing-mode: vertical-rl; rotate: 180deg; padding: .4em 0; }
tbody th { text-align: left; font: 13px monospace; padding-right: 1em; max-width: 36em; overflow-wrap: anywhere; }
tbody th[colspan] { font: bold 14px system-ui, sans-serif; padding-top: 1em; }
td { width: 2.4em; text-align: center; border: 1px solid Canvas; font-size: 12px; }
td a { display: block; color: inherit; font-weight: bold; }
.ok { background: #3a43; }
.mismatch, .trap, .timeout { background: #c22; color: #fff; }
.compile-error { background: #e90; color: #000; }
.unsupported, .skipped { background: #8882; }
p span { padding: 0 .4em; margin-left: .5em; }
#only:checked ~ table .clean { display: none; }
section { display: none; position: fixed; inset: 3em 5%; padding: 0 1.5em; overflow: auto; background: Canvas;
          border: 1px solid #888; box-shadow: 0 0 0 100vmax #0007; }
section:target { display: block; }
section > a { float: right; margin-top: 1.5em; }
h2 { overflow-wrap: anywhere; }
h3 { margin-bottom: .2em; }
pre { margin: 0; padding: .6em; background: #8882; overflow: auto; }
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

class Page {
 public:
  explicit Page(const Results& results) : results_(results) {}

  std::string write() {
    std::string text = cat(kHead, "<p>", escaped(results_.totals()), "</p>\n<p>Verdicts:");
    for (u8 kind = 0; kind < compare::Verdict::kKindCount; ++kind)
      append(text, " <span class=\"", spelling(Kind{kind}), "\">", kMarks[kind], "</span> ",
             spelling(Kind{kind}));
    std::string body;
    for (auto first = results_.rows.begin(); first != results_.rows.end();) {
      const std::string& file = first->first.file;
      const std::size_t failuresBefore = failures_;
      std::string rows;
      for (; first != results_.rows.end() && first->first.file == file; ++first)
        rows += rowOf(first->first, first->second);
      append(body, "<tbody", failures_ == failuresBefore ? " class=\"clean\"" : "", "><tr><th colspan=\"",
             results_.targets.size() + 1, "\">", escaped(file), '\n', rows, "</tbody>\n");
    }
    append(text, "</p>\n<input type=\"checkbox\" id=\"only\"", failures_ != 0 ? " checked" : "",
           "> <label for=\"only\">Show only functions that fail</label>\n<table>\n<thead><tr><th>");
    for (const std::string& target : results_.targets) append(text, "<th><span>", escaped(target), "</span>");
    return cat(text, "</thead>\n", body, "</table>\n", sections_, "</html>\n");
  }

 private:
  std::string rowOf(const Results::Subject& subject, const Results::Row& row) {
    const std::size_t failuresBefore = failures_;
    std::string cells;
    for (const std::string& target : results_.targets) {
      const auto found = row.find(target);
      cells +=
          found != row.end()
              ? cellOf(found->second,
                       cat('@', subject.function, " on ", withRunLine(target, subject.runLine)), subject.file)
              : "<td>";
    }
    return cat("<tr", failures_ == failuresBefore ? " class=\"clean\"" : "", "><th>",
               escaped(withRunLine(subject.function, subject.runLine)), cells, '\n');
  }

  std::string cellOf(const Entry& entry, const std::string& title, const std::string& file) {
    const std::string start =
        cat("<td class=\"", spelling(entry.kind), '"',
            entry.detail.empty() ? "" : cat(" title=\"", escaped(entry.detail), '"'), '>');
    const std::string_view mark = kMarks[static_cast<u8>(entry.kind)];
    if (!entry.isFailure()) return cat(start, mark);
    append(sections_, "<section id=\"f", ++failures_, R"("><a href="#closed">Close</a><h2>)", escaped(title),
           "</h2><p>", escaped(file), ": ", spelling(entry.kind), ": ", escaped(entry.detail), "</p>\n");
    for (const auto& [name, content] : entry.evidence)
      append(sections_, "<h3>", name == "ir" ? "IR" : name, "</h3><pre>", escaped(content), "</pre>\n");
    sections_ += "<p></section>\n";
    return cat(start, "<a href=\"#f", failures_, "\">", mark, "</a>");
  }

  const Results& results_;
  std::string sections_;
  std::size_t failures_ = 0;
};

}  // namespace

std::string pageOf(const Results& results) { return Page(results).write(); }

}  // namespace lockstep::report
