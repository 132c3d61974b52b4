#include "targets/gcn/object_format.h"

#include <elf.h>

#include <cstring>

namespace lockstep::targets::gcn {
namespace {

bool relocate(const isel::ObjectFormat& /*format*/, u32 type, u8* place, u64 address, u64 value) {
  if (type == kRel32 || type == kRel64 || type == kRel32Low || type == kRel32High) value -= address;
  switch (type) {
    case kAbs32High:
    case kRel32High:
      if (address != 0) value >>= 32;  // An object file holds the addend whole.
      [[fallthrough]];
    case kAbs32:
    case kAbs32Low:
    case kRel32:
    case kRel32Low: std::memcpy(place, &value, 4); return true;
    case kAbs64:
    case kRel64: std::memcpy(place, &value, 8); return true;
    default: return false;
  }
}

}  // namespace

isel::ObjectFormat objectFormat(const TargetSpec& spec) {
  return {.relocator = relocate,
          .machine = EM_AMDGPU,
          .flags = spec.gpu.elfMachine,
          .is64Bit = true,
          .explicitAddends = false,
          .absolute32 = kAbs32,
          .relative32 = kRel32,
          .absolute64 = kAbs64,
          .padding = {0x00, 0x00, 0x80, 0xbf},
          .comment = ";"};
}

}  // namespace lockstep::targets::gcn
