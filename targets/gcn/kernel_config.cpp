#include "targets/gcn/kernel_config.h"

#include <algorithm>

namespace lockstep::targets::gcn {

KernelConfig KernelConfig::unpack(const Registers& registers, const InstructionSet& isa, u32 lanes) {
  KernelConfig config;
  u32 firstAccumulator = 0;
  for (const auto& [address, value] : registers) {
    const auto field = [bits = value](unsigned shift, unsigned count) -> u32 {
      return bits >> shift & lowMask(count);
    };
    if (address == kResources1) {
      config.vgprs = (isa.hasOneRegisterFile || lanes == 32 ? 8 : 4) * (field(0, 6) + 1);
      // Where waves can be narrow, each has all scalar registers.
      config.sgprs = isa.hasNarrowWaves ? isa.scalarOperands : 8 * (field(6, 4) + 1);
      config.mode =
          field(12, 8) | (isa.hasIeeeMode ? field(21, 1) << 8 | field(23, 1) << 9 : u32{kClampNanToZero});
      if (isa.hasOpSel && field(26, 1) != 0) config.mode |= kClampHalfOverflow;
    } else if (address == kResources3) {
      firstAccumulator = 4 * (field(0, 6) + 1);
    } else if (address == kResources2) {
      config.scratch = field(0, 1) != 0;
      config.userSgprs = field(1, 5);
      for (unsigned axis = 0; axis < 3; ++axis) config.groupIds[axis] = field(7 + axis, 1) != 0;
      config.groupSize = field(10, 1) != 0;
      config.localIds = std::min(field(11, 2) + 1, 3U);
      config.localBytes = field(15, 9) * isa.localGranule;
    } else if (address == kScratchSize) {
      config.scratchBytesPerWave = field(12, 18) * isa.scratchGranule;
    }
  }
  if (isa.matrixStyle == MatrixStyle::Blocks) config.agprs = config.vgprs;
  if (isa.hasOneRegisterFile && firstAccumulator != 0) {
    config.vgprs = std::min(config.vgprs, firstAccumulator);
    config.agprs -= config.vgprs;
  }
  config.vgprs = std::min(config.vgprs, 256U);
  config.agprs = std::min(config.agprs, 256U);
  return config;
}

KernelConfig::Registers KernelConfig::pack(const InstructionSet& isa) const {
  const u32 first = (std::max(vgprs, 1U) - 1) / 4 | (std::max(sgprs, 1U) - 1) / 8 << 6 | (mode & 255) << 12 |
                    (mode >> 8 & 1) << 21 | (mode >> 9 & 1) << 23;
  u32 second = u32{scratch} | userSgprs << 1 | u32{groupSize} << 10 | (localIds - 1) << 11 |
               divideUp(localBytes, isa.localGranule) << 15;
  for (unsigned axis = 0; axis < 3; ++axis) second |= u32{groupIds[axis]} << (7 + axis);
  const u32 third = divideUp(scratchBytesPerWave, isa.scratchGranule) << 12;
  return {{kResources1, first}, {kResources2, second}, {kScratchSize, third}};
}

}  // namespace lockstep::targets::gcn
