#include "targets/x86/object_format.h"

#include <elf.h>

#include "jit/support/bytes.h"

namespace lockstep::targets::x86 {
namespace {

bool relocate(const isel::ObjectFormat& /*format*/, u32 type, u8* place, u64 address, u64 value) {
  switch (type) {
    case R_X86_64_64: storeNumber(place, value, 8, false); return true;
    case R_X86_64_32: storeNumber(place, value, 4, false); return fitsUnsigned(value, 32);
    case R_X86_64_32S: storeNumber(place, value, 4, false); return fitsSigned(value, 32);
    case R_X86_64_PC64: storeNumber(place, value - address, 8, false); return true;
    case R_X86_64_PC32:
    case R_X86_64_PLT32:
    case R_X86_64_GOTPCREL:
      storeNumber(place, value - address, 4, false);
      return fitsSigned(value - address, 32);
    default: return false;
  }
}

}  // namespace

isel::ObjectFormat objectFormat() {
  return {.relocator = relocate,
          .machine = EM_X86_64,
          .is64Bit = true,
          .absolute32 = R_X86_64_32,
          .relative32 = R_X86_64_PC32,
          .absolute64 = R_X86_64_64,
          .functionAlignment = 16,
          .padding = {0xcc}};
}

}  // namespace lockstep::targets::x86
