#include "jit/support/strings.h"
#include "tools/cli/findings.h"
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
  }
  return result;
}

}  // namespace

std::string junitReport(const Findings& findings) {
  std::string cases;
  u64 failures = 0;
  u64 skipped = 0;
  for (const Verdict& verdict : findings.verdicts) {
    append(cases, "    <testcase classname=\"", escaped(findings.fileOf(verdict)), "\" name=\"",
           escaped(findings.functionOf(verdict).name), " on ", findings.targetOf(verdict), "\">");
    const std::string message = escaped(cat(spelling(verdict.kind), ": ", verdict.detail));
    if (verdict.isFailure() || (findings.arguments.strict && verdict.kind != Verdict::Kind::Ok)) {
      ++failures;
      append(cases, "<failure type=\"", spelling(verdict.kind), "\" message=\"", message, "\">",
             escaped(findings.evidence(verdict)), "</failure>");
    } else if (verdict.kind != Verdict::Kind::Ok) {
      ++skipped;
      append(cases, "<skipped message=\"", message, "\"/>");
    }
    cases += "</testcase>\n";
  }
  for (const Error& error : findings.errors) {
    append(cases, "    <testcase classname=\"", escaped(error.file), R"(" name="input"><error message=")",
           escaped(error.cause), "\">", escaped(error.toString()), "</error></testcase>\n");
  }
  const std::string totals =
      cat("tests=\"", findings.verdicts.size() + findings.errors.size(), "\" failures=\"", failures,
          "\" errors=\"", findings.errors.size(), "\" skipped=\"", skipped, '"');
  return cat("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites ", totals,
             ">\n  <testsuite name=\"lockstep\" ", totals, ">\n", cases, "  </testsuite>\n</testsuites>\n");
}

}  // namespace lockstep::cli
