#pragma once

#include <array>
#include <string>
#include <vector>

#include "jit/support/bits.h"

namespace lockstep::isel {

/// A place in a kernel's argument segment, and what the launch puts there.
struct KernelArgument {
  enum class Kind : u8 {
    // The kernel's own parameters.
    Value,
    GlobalPointer,  ///< Also constant and generic.
    LocalPointer,
    // Hidden ones. Those up to GlobalOffset have an axis.
    GroupCount,
    GlobalSize,
    GroupSize,
    Remainder,  ///< The size of a last, smaller group. 0 if there is none.
    GlobalOffset,
    Dimensions,
    DynamicLocalBytes,
    LocalAperture,  ///< The high word of a generic pointer into local memory.
    PrivateAperture,
    Queue,
    PrintfBuffer,
    HostcallBuffer,
    Heap,
    GridSync,  ///< The state of a cooperative launch's barrier.
    Zero,      ///< A service that no launch offers, such as a queue for child kernels.
  };

  bool isHidden() const { return kind > Kind::LocalPointer; }

  Kind kind = Kind::Value;
  u8 axis = 0;
  u32 offset = 0;
  u32 size = 0;
  u32 pointeeAlignment = 0;  ///< Of a local pointer, or 0 if unknown.
  std::string name;          ///< If known.
  std::string typeName;      ///< As OpenCL spells it, such as `uint4` or `float*`, if known.
};

struct LocalVariable {
  std::string name;  ///< As in the IR.
  u32 address = 0;
  u32 size = 0;  ///< 0 if unknown.
};

/// What the loader of a GPU kernel must set up. The kernel's symbol is its first instruction.
struct KernelInfo {
  /// Says where the arguments of a kernel without a list lie.
  enum class Abi : u8 {
    Bare,  ///< From byte 36, after the group counts, global sizes and local sizes.
    Mesa,  ///< From byte 0, and then the dimensions and the global offset.
    Hsa,   ///< From byte 0.
  };

  /// GCN's first scalar registers, in their order. The bits are those of a code object's descriptor.
  enum UserRegisters : u8 {
    kScratchDescriptor = 1 << 0,  ///< Four registers.
    kDispatchPacket = 1 << 1,     ///< Two, as are the next four.
    kQueue = 1 << 2,
    kArguments = 1 << 3,
    kDispatchId = 1 << 4,
    kFlatScratch = 1 << 5,
    kPrivateSize = 1 << 6,  ///< One.
  };

  /// The size of the largest group that it was asked to suit, or 0.
  u32 largestGroup() const {
    const u32 required = requiredGroupSize[0] * requiredGroupSize[1] * requiredGroupSize[2];
    return maxGroupSize != 0 ? maxGroupSize : required;
  }

  u32 scalarRegisters = 0;
  u32 vectorRegisters = 0;
  u32 localBytes = 0;                         ///< Of the kernel's own variables. Local arguments follow them.
  u32 privateBytes = 0;                       ///< Of each work-item.
  std::vector<LocalVariable> localVariables;  ///< Those that are known.
  std::vector<LocalVariable> privateVariables;
  /// Pairs of a hardware register's address and its value, as in `.AMDGPU.config`. Under every ABI, these
  /// hold the float modes and say which ids a wave is given.
  std::vector<std::array<u32, 2>> config;

  Abi abi = Abi::Bare;
  u8 userRegisters = 0;  ///< A bare object does not say; then every pair points to the arguments.
  u8 waveLanes = 64;
  u8 preloadedWords = 0;  ///< Of the arguments. They follow the other user registers.
  u16 firstPreloadedWord = 0;
  bool hasDynamicStack = false;  ///< It needs more than `privateBytes`, by an amount that nobody knows.
  bool listsArguments = false;
  std::vector<KernelArgument> arguments;   ///< The parameters in their order, and hidden ones anywhere.
  u32 argumentBytes = 0;                   ///< The size of the segment, or 0 if unknown.
  u32 argumentAlignment = 16;              ///< That the segment needs.
  std::array<u32, 3> requiredGroupSize{};  ///< Zeros if any will do.
  u32 maxGroupSize = 0;                    ///< 0 for the hardware's limit.
  bool hasUniformGroups = false;           ///< No group is smaller than the others.
  std::vector<std::string> printfFormats;  ///< Of its object, as the metadata spells them.
  bool keepsBarriers = false;              ///< Also where a group can only have one wave.
};

}  // namespace lockstep::isel
