#pragma once

#include <optional>
#include <span>

#include <string>
#include <vector>
#include "jit/ir/intrinsics.h"

namespace lockstep::ir {

struct Function;
struct Module;
enum class Attr : u8;

/// The lanes of a wave, as the intrinsics see it. IR for narrower waves is refused.
inline constexpr u32 kWaveLanes = 64;

/// How a kernel learns of its launch. Code-object version 6 is the same as 5 in this.
enum class KernelAbi : u8 { Bare, Mesa, HsaV4, HsaV5 };

/// By the triple. A module that names no system, but asks for the dispatch packet, is taken for amdhsa.
KernelAbi kernelAbiOf(const Module& module);

/// Of amdhsa's code objects, as the module's flag says.
u32 codeObjectVersionOf(const Module& module);

/// One of the numbers in an attribute such as "amdgpu-flat-work-group-size"="1,256", or 0 if it is absent.
u32 numberOf(const Function& function, Attr attribute, unsigned position);
/// The most work-items in a group that the function was written for, or 0 if it does not say.
u32 maxGroupSizeOf(const Function& function);
/// Whether it was written for a processor, or a mode of one, whose waves have 32 lanes.
/// `processor` counts if the function names none.
bool hasNarrowWaves(const Function& function, std::string_view processor = {});

/// An OpenCL kernel's parameter types, such as `float4*`, with typedefs resolved. Empty if it does not say.
std::vector<std::string> sourceTypesOf(const Module& module, const Function& kernel);

/// Where a kernel's own arguments start. They are aligned relative to it.
constexpr u32 firstArgumentByte(KernelAbi abi) { return abi == KernelAbi::Bare ? 36 : 0; }

/// Memory that a launch fills in.
struct LaunchRecord {
  struct Field {
    u8 offset;
    u8 bytes;
    std::optional<Intrinsic> value;  ///< Nothing for one that is always zero.
  };

  u32 size = 0;
  u32 alignment = 4;
  std::span<const Field> fields;
};

/// What DispatchPacket or ImplicitArguments points to; for KernelArguments, what precedes the arguments.
LaunchRecord launchRecord(Intrinsic pointer, KernelAbi abi);

/// The intrinsic for another axis than X.
constexpr Intrinsic onAxis(Intrinsic x, unsigned axis) {
  return static_cast<Intrinsic>(static_cast<unsigned>(x) + axis);
}
/// Of an intrinsic from WorkItemX to GlobalOffsetZ.
constexpr unsigned axisOf(Intrinsic id) {
  return (static_cast<unsigned>(id) - static_cast<unsigned>(Intrinsic::WorkItemX)) % 3;
}
constexpr Intrinsic withoutAxis(Intrinsic id) { return onAxis(id, -axisOf(id)); }

/// One of OpenCL's work-item functions that take an axis.
struct AxisQuery {
  Intrinsic id;
  Intrinsic onX;  ///< What it gives for axis 0. The global id adds the group's start and the offset to that.
  u8 beyond;      ///< What it gives for a fourth axis.
};
/// Null for any other intrinsic.
const AxisQuery* axisQueryOf(Intrinsic id);

}  // namespace lockstep::ir
