#pragma once

#include <gmock/gmock.h>

#include "isel/compile.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "jit/text/reader.h"
#include "sim/compare/check.h"
#include "targets/backends.h"

namespace lockstep::test {

using testing::HasSubstr;
using testing::Not;

/// What the optimiser makes of `@f`, as text.
inline std::string simplified(const std::string& text, const char* target = "x86-64+avx2") {
  std::string result;
  const ir::Module module = orThrow(text::readModule(text, "test.ll"));
  const isel::Image image = isel::compile(
      module, *orThrow(targets::createBackend(*targets::find(target))),
      {.verify = true, .optimises = true, .printAfter = "simplify", .print = [&](std::string_view dump) {
         if (dump.starts_with("; @f ")) result = dump;
       }});
  for (const isel::Refusal& refusal : image.refusals) ADD_FAILURE() << refusal.describe().toString();
  return result;
}

/// The same, once the code has agreed with the reference on a little-endian and a big-endian target.
inline std::string checked(const std::string& text) {
  const std::vector<const targets::TargetSpec*> targets{&targets::host(), targets::find("sparcv9")};
  std::vector<compare::Source> sources;
  sources.push_back({text, orThrow(text::readModule(text, "test.ll")), targets});
  const compare::Report report = compare::check(sources, {.targets = targets, .inputCount = 64});
  EXPECT_THAT(report.verdicts, Not(testing::IsEmpty()));
  for (const compare::Verdict& verdict : report.verdicts) {
    if (sources[0].module.globals[verdict.function].name != "f") continue;
    EXPECT_EQ(verdict.kind, compare::Verdict::Kind::Ok) << verdict.detail;
  }
  return simplified(text);
}

inline std::size_t countOf(std::string_view text, std::string_view word) {
  std::size_t count = 0;
  for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) ++count;
  return count;
}

}  // namespace lockstep::test
