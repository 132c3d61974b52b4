#pragma once

#include <optional>

#include "jit/ir/builder.h"
#include "jit/ir/module.h"

/// Calls in GPU code that are read as other instructions.
namespace lockstep::text {

struct GpuCall {
  std::string_view name;
  ir::Type result;
  std::span<const ir::Value> arguments;  ///< Some may not be defined yet.
  std::span<const ir::Type> types;
};

/// OpenCL's work-item, barrier, fence and atomic functions, by their mangled names. Nothing for another call.
std::optional<ir::Value> expandOpenClBuiltin(ir::Builder& builder, ir::Module& module, const GpuCall& call);

/// The intrinsics whose meaning is Composite. `name` comes without `llvm.`. Nothing if the types are wrong.
std::optional<ir::Value> expandComposite(ir::Builder& builder, const ir::Module& module, const GpuCall& call);

}  // namespace lockstep::text
