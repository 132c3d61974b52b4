#pragma once

#include <functional>

#include "jit/ir/module.h"
#include "sim/machine.h"

namespace lockstep::sim {

struct Roots {
  std::vector<ir::GlobalId> thunks;
  std::vector<ir::GlobalId> given;  ///< The globals whose addresses the calls take as arguments.
  u32 passLimit = kNone;  ///< For a compiler that lists its passes: it skips the optional ones after so many.
};

/// What a report shows of a failure: the module that was compiled, and the code.
struct Listing {
  std::string ir;
  std::string assembly;
};

/// Where code comes from, and where it runs. All but `layoutOf` are called in worker processes.
struct Toolchain {
  /// Gives an image that holds `roots` and what they use, or says why not in its refusals.
  std::function<Result<isel::Image>(const ir::Module&, const targets::TargetSpec&, const Roots& roots)>
      compile;
  std::function<Result<std::unique_ptr<sim::Machine>>(const targets::TargetSpec&)> open;
  /// The listing of one thunk and what it uses.
  std::function<Listing(const ir::Module&, const targets::TargetSpec&, ir::GlobalId thunk)> show;
  std::function<ir::DataLayout(const targets::TargetSpec&)> layoutOf = &targets::TargetSpec::dataLayout;
  /// If given, it marks what this compiler may approximate, in the module that the reference runs.
  std::function<void(ir::Module&, const targets::TargetSpec&)> loosen;
  /// If given, whether native code may be right although this processor lacks one of its instructions.
  std::function<bool(const ir::Module&, const targets::TargetSpec&)> mayExceedHost;
  /// If given, the optional passes that compiling `roots` runs, in order.
  std::function<std::vector<std::string>(const ir::Module&, const targets::TargetSpec&, const Roots&)>
      passesFor;
  /// If given, the flags with which plain llc compiles as this does.
  std::function<std::string(const targets::TargetSpec&)> llcFlags;
  std::string version;  ///< Such as `LLVM version 19.1.7`. Empty for Lockstep's own.
};

/// Lockstep's back end, with its allocation checker on, and Lockstep's machines.
Toolchain ownToolchain(bool optimises = true);
/// The same for x86-64 alone, where the code may use every symbol of this process.
Toolchain processToolchain(bool optimises = true);

}  // namespace lockstep::sim
