#pragma once

#include "sim/compare/toolchain.h"
#include "sim/compare/verdict.h"
#include "sim/reference/interpreter.h"

namespace lockstep::compare {

struct Source {
  std::string text;
  ir::Module module;
  std::vector<const targets::TargetSpec*> targets;  ///< If not empty, the only ones for this source.
};

struct CheckOptions {
  enum class Inputs : u8 { RunLines, Invented };

  Inputs inputs = Inputs::Invented;
  std::vector<const targets::TargetSpec*> targets;  ///< Null is the reference.
  std::string function;                             ///< If not empty, the only one to check.
  u32 inputCount = 256;
  u64 seed = 0;
  bool fold = false;
  bool wantsListings = false;
  /// If given, its functions run in the place of those of the same names, on the inputs that those define.
  const ir::Module* against = nullptr;
  unsigned parallel = 1;
  Toolchain toolchain = ownToolchain();
  std::function<void(std::size_t done, std::size_t total)> progress;
};

struct Report {
  std::vector<Verdict> verdicts;  ///< By file, then by the function's line, then by target.
  std::vector<Error> errors;      ///< At most one for each file.
};

/// Null is the reference.
reference::Platform platformOf(const targets::TargetSpec* target);

/// Holds each function of each source against the reference, or against its `; run:` lines, on each target.
Report check(std::span<const Source> sources, const CheckOptions& options);

}  // namespace lockstep::compare
