#pragma once

#include "sim/toolchains/toolchain.h"

/// LLVM's llc as the compiler under test.
namespace lockstep::llc {

struct Options {
  std::string program;
  std::vector<std::string> arguments;  ///< They replace Lockstep's own flags of the same names.
  bool isWholeCommand = false;         ///< They are a `RUN:` line's, and Lockstep adds none of its own.
  unsigned version = 0;                ///< Of LLVM, if it is known already.
  bool caches = false;                 ///< What `compileToObject` makes is kept, by its content.
  unsigned seconds = 0;                ///< The time limit of each run, if not the usual one.
};

/// Fails if the program is not a usable llc.
Result<unsigned> versionOf(const std::string& program);

/// Such as `LLVM version 19.1.7`.
Result<std::string> versionTextOf(const std::string& program);

/// The object that llc makes of a whole module. `triple` is the module's own, if it has one.
Result<std::string> compileToObject(const Options& options, std::string_view text, const std::string& triple,
                                    const targets::TargetSpec& target);

/// Asks llc its version and these targets' data layouts, so it fails if the program is not a usable llc.
/// `open` is left to the caller.
Result<sim::Toolchain> createToolchain(const Options& options,
                                       std::span<const targets::TargetSpec* const> targets);

}  // namespace lockstep::llc
