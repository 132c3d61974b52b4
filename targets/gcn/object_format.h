#pragma once

#include "isel/image/object_format.h"
#include "targets/targets.h"

namespace lockstep::targets::gcn {

enum RelocationType : u8 {
  kAbs32Low = 1,
  kAbs32High = 2,
  kAbs64 = 3,
  kRel32 = 4,
  kRel64 = 5,
  kAbs32 = 6,
  kRel32Low = 10,
  kRel32High = 11
};

isel::ObjectFormat objectFormat(const TargetSpec& spec);

}  // namespace lockstep::targets::gcn
