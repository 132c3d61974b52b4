#pragma once

#include "sim/opencl/buffer.h"
#include "sim/opencl/program.h"

namespace lockstep::sim::opencl {

struct Kernel : Handled<Kernel, cl_kernel> {
  static constexpr ObjectKind kKind{"kernel", CL_INVALID_KERNEL};

  struct Argument {
    bool isSet = false;
    LaunchArgument value;
    std::weak_ptr<Buffer> buffer;  ///< Being an argument does not keep it.
    bool isBuffer = false;
  };

  Kernel(Ref<Program> owner, const device::Kernel& code);
  ~Kernel();

  u32 maxGroupSize() const { return info.largestGroup() != 0 ? info.largestGroup() : Device::kGroupSize; }
  /// Of its variables and its arguments so far.
  u64 localBytes() const;

  const Ref<Program> program;
  const Ref<Context> context;
  const device::Kernel& code;
  const isel::KernelInfo& info;
  const std::span<const device::Parameter> parameters;
  std::vector<Argument> arguments;
};

}  // namespace lockstep::sim::opencl
