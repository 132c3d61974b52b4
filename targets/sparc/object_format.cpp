#include "targets/sparc/object_format.h"

#include <elf.h>

#include "isel/risc/rows.h"
#include "jit/support/bytes.h"
#include "targets/sparc/sparc.h"

namespace lockstep::targets::sparc {
namespace {

bool patchDistance(u8* place, u64 bytes, unsigned bits) {
  isel::risc::patchWord(place, bytes >> 2, bits, true);
  return fitsSigned(bytes, bits + 2);
}

bool relocate(const isel::ObjectFormat& format, u32 type, u8* place, u64 address, u64 value) {
  const bool isLow = !format.is64Bit || fitsUnsigned(value, 32);
  switch (type) {
    case R_SPARC_64:
    case R_SPARC_UA64: storeNumber(place, value, 8, true); return true;
    case R_SPARC_32:
    case R_SPARC_UA32: isel::risc::patchWord(place, value, 32, true); return isLow;
    case R_SPARC_DISP32:
      isel::risc::patchWord(place, value - address, 32, true);
      return !format.is64Bit || fitsSigned(value - address, 32);
    case R_SPARC_HI22: isel::risc::patchWord(place, value >> 10, 22, true); return isLow;
    case R_SPARC_H44: isel::risc::patchWord(place, value >> 22, 22, true); return fitsUnsigned(value, 44);
    case R_SPARC_M44: isel::risc::patchWord(place, value >> 12, 10, true); return true;
    case R_SPARC_L44: isel::risc::patchWord(place, value, 12, true); return true;
    case R_SPARC_HH22: isel::risc::patchWord(place, value >> 42, 22, true); return true;
    case R_SPARC_HM10: isel::risc::patchWord(place, value >> 32, 10, true); return true;
    case R_SPARC_LM22: isel::risc::patchWord(place, value >> 10, 22, true); return true;
    case R_SPARC_13: isel::risc::patchWord(place, value, 13, true); return fitsSigned(value, 13);
    case R_SPARC_DISP64: storeNumber(place, value - address, 8, true); return true;
    case R_SPARC_WDISP19: return patchDistance(place, value - address, 19);
    case R_SPARC_WDISP22: return patchDistance(place, value - address, 22);
    case R_SPARC_LO10: isel::risc::patchWord(place, value, 10, true); return true;
    case R_SPARC_WPLT30:
    case R_SPARC_WDISP30: return patchDistance(place, value - address, 30) || !format.is64Bit;
    default: return false;
  }
}

}  // namespace

isel::ObjectFormat objectFormat(const TargetSpec& spec) {
  const bool is64Bit = spec.has(kSparc64);
  isel::ObjectFormat format{.relocator = relocate, .isBigEndian = true};
  format.is64Bit = is64Bit;
  format.machine = is64Bit ? EM_SPARCV9 : isVersion9(spec) ? EM_SPARC32PLUS : EM_SPARC;
  format.flags = format.machine == EM_SPARC32PLUS ? EF_SPARC_32PLUS : 0;
  format.absolute32 = R_SPARC_UA32;
  format.relative32 = R_SPARC_DISP32;
  format.absolute64 = R_SPARC_UA64;
  format.relativeCall = R_SPARC_WDISP30;
  format.comment = "!";
  if (is64Bit) format.preamble = "\t.register %g2, #scratch\n\t.register %g3, #scratch\n";
  return format;
}

}  // namespace lockstep::targets::sparc
