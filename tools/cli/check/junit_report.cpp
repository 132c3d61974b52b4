#include "tools/cli/check/junit_report.h"

#include "jit/support/strings.h"
#include "tools/cli/check/findings.h"
#include "tools/cli/json.h"

namespace lockstep::cli {

using compare::Verdict;

namespace {

std::string escaped(const std::string& text) {
  std::string result;
  for (const char c : validUtf8(text)) {
    const bool isControl = static_cast<unsigned char>(c) < ' ';
    if (c == '\n' || c == '\t' || c == '&' || c == '<' || c == '>' || c == '"') {
      append(result, "&#", static_cast<u32>(c), ';');
    } else {
      result += isControl ? '?' : c;
    }
    // XML has no U+FFFE or U+FFFF.
    if (result.ends_with("\xEF\xBF\xBE") || result.ends_with("\xEF\xBF\xBF"))
      result.replace(result.size() - 3, 3, "?");
  }
  return result;
}

}  // namespace

void JunitReport::add(const std::string& file, const std::string& function, std::string_view target,
                      const Verdict& verdict, const std::string& evidence, bool isKnown) {
  ++tests_;
  append(cases_, "    <testcase classname=\"", escaped(file), "\" name=\"",
         escaped(cat(function, " on ", target)), "\">");
  const std::string message =
      escaped(cat(isKnown ? "known " : "", spelling(verdict.kind), ": ", verdict.detail));
  if (!isKnown && (verdict.isFailure() || (isStrict_ && verdict.kind != Verdict::Kind::Ok))) {
    ++failures_;
    append(cases_, "<failure type=\"", spelling(verdict.kind), "\" message=\"", message, "\">",
           escaped(evidence), "</failure>");
  } else if (verdict.kind != Verdict::Kind::Ok) {
    ++skipped_;
    append(cases_, "<skipped message=\"", message, "\"/>");
  }
  cases_ += "</testcase>\n";
}

void JunitReport::add(const Error& error) {
  ++tests_;
  ++errors_;
  append(cases_, "    <testcase classname=\"", escaped(error.file), R"(" name="input"><error message=")",
         escaped(error.cause), "\">", escaped(error.toString()), "</error></testcase>\n");
}

std::string JunitReport::text() const {
  const std::string totals = cat("tests=\"", tests_, "\" failures=\"", failures_, "\" errors=\"", errors_,
                                 "\" skipped=\"", skipped_, '"');
  return cat("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites ", totals,
             ">\n  <testsuite name=\"lockstep\" ", totals, ">\n", cases_, "  </testsuite>\n</testsuites>\n");
}

std::string JunitReport::textSoFar() const {
  JunitReport partial = *this;
  Error error(Error::Kind::System, "the run had not ended when this report was written");
  error.file = "lockstep";
  partial.add(error);
  return partial.text();
}

void JunitReport::add(const Findings& findings, const Verdict& verdict) {
  add(findings.fileOf(verdict), findings.functionOf(verdict).name, findings.placeOf(verdict), verdict,
      findings.evidence(verdict), findings.changeOf(verdict) == report::Change::Known);
}

}  // namespace lockstep::cli
