#include "targets/r600/object_format.h"

#include <elf.h>

#include <cstring>

namespace lockstep::targets::r600 {
namespace {

constexpr u32 kRel32 = 4;  // R_AMDGPU_REL32

bool relocate(const isel::ObjectFormat& /*format*/, u32 type, u8* place, u64 address, u64 value) {
  if (type != kAbs32 && type != kRel32) return false;
  if (type == kRel32) value -= address;
  std::memcpy(place, &value, 4);
  return true;
}

}  // namespace

isel::ObjectFormat objectFormat(const TargetSpec& spec) {
  return {.relocator = relocate,
          .machine = EM_AMDGPU,
          .flags = spec.gpu.elfMachine,
          .explicitAddends = false,
          .absolute32 = kAbs32,
          .relative32 = kRel32,
          .comment = ";"};
}

}  // namespace lockstep::targets::r600
