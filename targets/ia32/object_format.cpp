#include "targets/ia32/object_format.h"

#include <elf.h>

#include "jit/support/bytes.h"

namespace lockstep::targets::ia32 {
namespace {

bool relocate(const isel::ObjectFormat& /*format*/, u32 type, u8* place, u64 address, u64 value) {
  const bool isRelative = type == R_386_PC32 || type == R_386_PLT32;
  storeNumber(place, isRelative ? value - address : value, 4, false);
  return isRelative || type == R_386_32;
}

}  // namespace

isel::ObjectFormat objectFormat() {
  return {.relocator = relocate, .machine = EM_386, .explicitAddends = false};
}

}  // namespace lockstep::targets::ia32
