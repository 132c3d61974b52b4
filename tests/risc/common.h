#pragma once

#include <gmock/gmock.h>

#include "isel/compile.h"
#include "jit/support/strings.h"
#include "jit/text/reader.h"
#include "targets/backends.h"
#include "targets/sparc/sparc.h"
#include "tests/support/programs.h"

namespace lockstep::test {

inline const std::vector<std::string> kRiscTargets = {
    "sparc",        "sparc+popc", "sparc+vis3", "sparcv9",      "sparcv9+popc",
    "sparcv9+vis3", "mipsel",     "mipsel+dsp", "mipsel+dspr2", "mips+dspr2"};

inline std::string identifier(std::string name) {
  std::ranges::replace(name, '+', '_');
  return name;
}

inline ir::Module readText(const std::string& text) {
  Result<ir::Module> module = text::readModule(text, "test.ll");
  if (!module) throw std::runtime_error(module.error().toString());
  return *std::move(module);
}

inline isel::Image compileText(const std::string& text, const targets::TargetSpec& spec) {
  isel::Image image =
      isel::compile(readText(text), **targets::createBackend(spec), {.assembly = true, .verify = true});
  for (const isel::Refusal& refusal : image.refusals) ADD_FAILURE() << refusal.describe().cause;
  return image;
}

inline std::string output(const std::vector<std::string>& command, const std::string& input = {}) {
  const ProgramResult result = runProgram(command, input);
  EXPECT_EQ(result.status, 0) << result.err.substr(0, 2000);
  return result.out;
}

/// Has llvm-mc or llc write `object`.
inline void makeObject(const std::string& program, const targets::TargetSpec& spec, const std::string& input,
                       const std::string& object) {
  const bool isSparc = spec.family == targets::Family::Sparc;
  const std::string_view triple = spec.name.substr(0, spec.name.find('+'));
  const std::string_view cpu = !isSparc ? "mips32r2" : targets::sparc::isVersion9(spec) ? "v9" : "v8";
  const std::string_view features = spec.name.substr(triple.size());
  output({program, cat(program.starts_with("llc") ? "-mtriple=" : "-triple=", triple), cat("-mcpu=", cpu),
          cat("-mattr=", features), "-filetype=obj", "-o", object},
         input);
}

inline std::string sectionOf(const std::string& object, const std::string& name) {
  output({"llvm-objcopy-19", cat("--dump-section=", name, '=', object, name), object, object + ".copy"});
  return readFile(object + name);
}

inline std::string programs() { return readFile(LOCKSTEP_SOURCE_DIR "/tests/risc/programs.ll"); }

/// A loop that is longer than a 16-bit branch reaches, with a way round it.
inline std::string longLoop() {
  constexpr unsigned kSteps = 6000;
  std::string text = R"(
define i32 @longLoop(i32 %seed, i64 %rounds) {
entry:
  %skips = icmp eq i64 %rounds, 0
  br i1 %skips, label %end, label %loop
loop:
  %left = phi i64 [ %rounds, %entry ], [ %fewer, %loop ]
  %x0 = phi i32 [ %seed, %entry ], [ %last, %loop ]
)";
  u32 once = 1;
  u32 twice = 0;
  for (u32 i = 0; i < kSteps; ++i) {
    append(text, "  %y", i, " = mul i32 %x", i, ", ", 0x1234567 + 2 * i, "\n  %x", i + 1, " = xor i32 %y", i,
           ", ", 0x7654321 + i, '\n');
    once = once * (0x1234567 + 2 * i) ^ (0x7654321 + i);
  }
  twice = once;
  for (u32 i = 0; i < kSteps; ++i) twice = twice * (0x1234567 + 2 * i) ^ (0x7654321 + i);
  append(text, "  %last = freeze i32 %x", kSteps, R"(
  %fewer = sub i64 %left, 1
  %again = icmp ne i64 %fewer, 0
  br i1 %again, label %loop, label %end
end:
  %r = phi i32 [ %seed, %entry ], [ %last, %loop ]
  ret i32 %r
}
)");
  return text + cat("; run: @longLoop(1, 0) == 1\n; run: @longLoop(1, 1) == ", once,
                    "\n; run: @longLoop(1, 2) == ", twice, '\n');
}

}  // namespace lockstep::test
