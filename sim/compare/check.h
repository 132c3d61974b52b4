#pragma once

#include "sim/compare/verdict.h"
#include "sim/reference/interpreter.h"
#include "sim/toolchains/toolchain.h"

namespace lockstep::compare {

/// How one `RUN:` line has its file compiled.
struct Configuration {
  u32 line = 0;
  std::string name;      ///< Of the target, or of the line's architecture if no target runs it.
  std::string obstacle;  ///< Why the line cannot be followed, if so. The rest is then unset.
  const targets::TargetSpec* target = nullptr;
  const sim::Toolchain* toolchain = nullptr;
};

struct Source {
  std::string text;
  ir::Module module;
  std::vector<const targets::TargetSpec*>
      targets;  ///< If not empty, the only ones of the options' for this source.
  /// If not empty, they stand in for the options' targets and toolchain, and a verdict's `target` indexes
  /// them.
  std::vector<Configuration> configurations;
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
  bool bisects = false;
  /// If given, its functions run in the place of those of the same names, on the inputs that those define.
  const ir::Module* against = nullptr;
  unsigned parallel = 1;
  sim::Toolchain toolchain = sim::ownToolchain();
  std::function<void(std::size_t done, std::size_t total)> progress;
};

struct Report {
  std::vector<Verdict> verdicts;  ///< By file, then by the function's line, then by target.
  std::vector<Error> errors;      ///< At most one for each file.
};

/// Is told of results as they come, in no particular order.
struct Listener {
  std::function<void(Verdict)> verdict;
  std::function<void(u32 source, std::optional<Error>)> finished;  ///< Once for each, after all its verdicts.
  std::function<void()> tick;                                      ///< As in `Jobs`.
};

/// By file, then by the function's line, then by target.
void sortVerdicts(std::span<Verdict> verdicts, std::span<const Source> sources);

/// Null is the reference.
reference::Platform platformOf(const targets::TargetSpec* target);

/// Holds each function of each source against the reference, or against its `; run:` lines, on each target.
void check(std::span<const Source> sources, const CheckOptions& options, const Listener& listener);
/// The same, with all results at the end.
Report check(std::span<const Source> sources, const CheckOptions& options);

}  // namespace lockstep::compare
