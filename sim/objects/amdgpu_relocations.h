#pragma once

#include "sim/objects/elf.h"

namespace lockstep::sim::objects {

enum AmdgpuRelocation : u8 {
  kAmdgpuAbs64 = 3,
  kAmdgpuRel64 = 5,
  kAmdgpuGotLow = 8,
  kAmdgpuGotHigh = 9,
  kAmdgpuRel32Low = 10,
  kAmdgpuRel32High = 11,
  kAmdgpuRelative64 = 13,
};

/// Does a linker's part: makes the table of addresses, and places variables that lie in local memory.
/// What remains are relocations that a back end knows. Throws a Failure.
void settleAmdgpuRelocations(Object& object);

}  // namespace lockstep::sim::objects
