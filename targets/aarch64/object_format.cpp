#include "targets/aarch64/object_format.h"

#include <elf.h>

#include "jit/support/bytes.h"

namespace lockstep::targets::aarch64 {
namespace {

bool relocate(const isel::ObjectFormat& /*format*/, u32 type, u8* place, u64 address, u64 value) {
  const auto patch = [&](u64 field, unsigned low, unsigned bits) {
    const u64 mask = lowMask(bits) << low;
    storeNumber(place, (loadNumber(place, 4, false) & ~mask) | (field << low & mask), 4, false);
    return true;
  };
  const auto patchAdr = [&](i64 field) {
    return patch(field, 29, 2) && patch(field >> 2, 5, 19) && fitsSigned(field, 21);
  };
  const auto patchOffset = [&](unsigned scale) { return patch((value & 0xfff) >> scale, 10, 12); };
  const i64 distance = static_cast<i64>(value - address);
  const auto patchBranch = [&](unsigned low, unsigned bits) {
    return patch(distance >> 2, low, bits) && fitsSigned(distance, bits + 2);
  };
  switch (type) {
    case R_AARCH64_ABS64: storeNumber(place, value, 8, false); return true;
    case R_AARCH64_PREL64: storeNumber(place, distance, 8, false); return true;
    case R_AARCH64_ABS32: return patch(value, 0, 32);
    case R_AARCH64_PREL32: return patch(distance, 0, 32);
    case R_AARCH64_CALL26:
    case R_AARCH64_JUMP26: return patchBranch(0, 26);
    case R_AARCH64_CONDBR19:
    case R_AARCH64_LD_PREL_LO19: return patchBranch(5, 19);
    case R_AARCH64_TSTBR14: return patchBranch(5, 14);
    case R_AARCH64_ADR_PREL_LO21: return patchAdr(distance);
    case R_AARCH64_ADR_PREL_PG_HI21: return patchAdr(static_cast<i64>((value >> 12) - (address >> 12)));
    case R_AARCH64_ADD_ABS_LO12_NC:
    case R_AARCH64_LDST8_ABS_LO12_NC: return patchOffset(0);
    case R_AARCH64_LDST16_ABS_LO12_NC: return patchOffset(1);
    case R_AARCH64_LDST32_ABS_LO12_NC: return patchOffset(2);
    case R_AARCH64_LDST64_ABS_LO12_NC: return patchOffset(3);
    case R_AARCH64_LDST128_ABS_LO12_NC: return patchOffset(4);
    case R_AARCH64_MOVW_UABS_G0_NC: return patch(value, 5, 16);
    case R_AARCH64_MOVW_UABS_G1_NC: return patch(value >> 16, 5, 16);
    case R_AARCH64_MOVW_UABS_G2_NC: return patch(value >> 32, 5, 16);
    case R_AARCH64_MOVW_UABS_G3: return patch(value >> 48, 5, 16);
    default: return false;
  }
}

}  // namespace

isel::ObjectFormat objectFormat() { return {.relocator = relocate, .machine = EM_AARCH64, .is64Bit = true}; }

}  // namespace lockstep::targets::aarch64
