#pragma once

#include <map>
#include <memory>

#include "jit/ir/module.h"
#include "sim/launch.h"
#include "sim/wave/debug_info.h"
#include "sim/wave/variable_descriptor.h"

namespace lockstep::sim::device {

struct Parameter {
  isel::KernelArgument place;  ///< Its kind, size and name.
  std::string sourceType;      ///< As OpenCL C or C++ spells it, such as `float4*`. Empty if unknown.
  ir::Type scalar;             ///< Its type, if it is known to be one number. Else void.
  u32 alignment = 0;           ///< 0 if unknown.
};

struct Kernel {
  std::string symbol;
  std::string name;  ///< As in the source, without parameters.
  /// Nothing for a mesa3d, bare or R600 object, which does not list them.
  std::optional<std::vector<Parameter>> parameters;
  ir::GlobalId function = kNone;  ///< In the binary's module.
  u32 info = kNone;               ///< Among the image's kernels.
  std::optional<Error> refusal;   ///< Why it could not be compiled. The other kernels still run.
};

/// Kernels that are compiled for one GPU, and not yet loaded. Any number of devices can share it.
struct Binary {
  /// By its symbol, or by its name in the source. Throws a Failure that lists the kernels.
  const Kernel& kernel(std::string_view name) const;
  /// Throws a Failure if the kernel's IR rules out such a launch. A launch checks this too.
  void checkGrid(const Kernel& kernel, const Grid& grid) const;
  /// The size that the kernel requires, or else the largest that divides the grid, up to a usual one.
  Extent groupSizeFor(const Kernel& kernel, const Extent& global) const;
  /// Whether the input is IR without debug information, whose lines are then those of its own text.
  bool hasLinesOfIr() const { return module && module->sourceFiles.size() == 1; }

  std::string path;  ///< Of the input.
  const targets::TargetSpec* target = nullptr;
  std::map<std::string, Kernel, std::less<>> kernels;  ///< By symbol.
  std::vector<std::string> symbols;                    ///< Of the kernels, in the order of the input.
  isel::Image image;
  wave::Instrumentation instrumentation;
  wave::DebugInfo debug;
  std::optional<ir::Module> module;   ///< Unless the input was machine code.
  std::optional<std::string> source;  ///< The input, if it has lines and there is no file to read them from.
};

/// The kernel that runs an object's global constructors.
inline constexpr std::string_view kConstructorKernel = "amdgcn.device.init";

/// The symbol among `symbols` that a user means by `name`. Throws a Failure unless there is exactly one.
const std::string& chooseKernel(std::span<const std::string> symbols, std::string_view name);

}  // namespace lockstep::sim::device
