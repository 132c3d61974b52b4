#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "targets/gcn/isa/instruction_set.h"

namespace lockstep::targets::gcn {

/// The loader gives these two symbols the first words of the scratch buffer's descriptor.
inline constexpr std::array<std::string_view, 2> kScratchSymbols{"SCRATCH_RSRC_DWORD0",
                                                                 "SCRATCH_RSRC_DWORD1"};

/// What the registers in `.AMDGPU.config` say of a kernel. A wave starts with these scalars, in order: the
/// user's, the chosen group ids, the group's size, and its offset into the scratch buffer.
struct KernelConfig {
  using Registers = std::vector<std::array<u32, 2>>;

  /// The bits of the MODE register. The low four choose the rounding, where 0 is to nearest.
  enum Mode : u32 {
    kKeepSingleDenormals = 3 << 4,  ///< The low bit is for operands, and the high one for results.
    kKeepWideDenormals = 3 << 6,    ///< The same for double and half precision.
    kClampNanToZero = 1 << 8,
    kIeee = 1 << 9,
    kClampHalfOverflow = 1 << 23,  ///< To the largest finite number. Also for 8-bit floats.
    kIndexesVgprs = 1 << 27,
  };

  static constexpr u32 kResources1 = 0xb848;
  static constexpr u32 kResources2 = 0xb84c;
  static constexpr u32 kScratchSize = 0xb860;
  static constexpr u32 kResources3 = 0xb8a0;

  static KernelConfig unpack(const Registers& registers, const InstructionSet& isa, u32 lanes = 64);
  /// Rounds each amount up to the hardware's unit.
  Registers pack(const InstructionSet& isa) const;

  u32 vgprs = 0;
  u32 agprs = 0;
  u32 sgprs = 0;
  u32 userSgprs = 0;
  std::array<bool, 3> groupIds{};
  bool groupSize = false;
  bool scratch = false;
  u32 localIds = 1;  ///< How many axes arrive, from v0.
  u32 localBytes = 0;
  u32 scratchBytesPerWave = 0;
  u32 mode = kKeepWideDenormals | kClampNanToZero | kIeee;
};

}  // namespace lockstep::targets::gcn
