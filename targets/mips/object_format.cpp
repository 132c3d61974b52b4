#include "targets/mips/object_format.h"

#include <elf.h>

#include "isel/risc/rows.h"
#include "jit/support/bytes.h"
#include "jit/support/strings.h"

namespace lockstep::targets::mips {
namespace {

constexpr u32 kO32Flag = 0x1000;
constexpr u32 kRelative32 = 248;  // R_MIPS_PC32, which <elf.h> lacks.
enum Release6Relocation : u8 { kRelative21 = 60, kRelative26, kRelative18, kRelative19 };
constexpr u32 kArchitecture32r6 = 0x9000'0000;
constexpr u32 kArchitecture64r6 = 0xa000'0000;

bool relocate(const isel::ObjectFormat& format, u32 type, u8* place, u64 address, u64 value) {
  const auto patch = [&](u64 field, unsigned bits) {
    isel::risc::patchWord(place, field, bits, format.isBigEndian);
  };
  switch (type) {
    case R_MIPS_32: patch(value, 32); return true;
    case kRelative32: patch(value - address, 32); return true;
    case R_MIPS_HI16: patch((value + 0x8000) >> 16, 16); return true;
    case R_MIPS_LO16: patch(value, 16); return true;
    case R_MIPS_26: patch(value >> 2, 26); return (address + 4) >> 28 == value >> 28;
    case R_MIPS_PC16: patch((value - address) >> 2, 16); return fitsSigned(value - address, 18);
    case R_MIPS_64: storeNumber(place, value, 8, format.isBigEndian); return true;
    // Every address of a guest is a small one.
    case R_MIPS_HIGHER:
    case R_MIPS_HIGHEST: return fitsSigned(value + 0x8000, 32);
    case kRelative18: patch((value - (address & ~u64{7})) >> 3, 18); return fitsSigned(value - address, 20);
    case kRelative19: patch((value - address) >> 2, 19); return fitsSigned(value - address, 21);
    case kRelative21: patch((value - address) >> 2, 21); return fitsSigned(value - address, 23);
    case kRelative26: patch((value - address) >> 2, 26); return fitsSigned(value - address, 28);
    // An object leaves these to its linker, and has no addend for them.
    case R_MIPS_TLS_TPREL_HI16:
    case R_MIPS_TLS_TPREL_LO16:
    case R_MIPS_TLS_GOTTPREL: return address == 0 && value == 0;
    case R_MIPS_NONE:
    case R_MIPS_JALR: return true;
    default: return false;
  }
}

}  // namespace

isel::ObjectFormat objectFormat(const TargetSpec& spec) {
  isel::ObjectFormat format{.relocator = relocate, .isBigEndian = spec.isBigEndian()};
  format.machine = EM_MIPS;
  format.flags = EF_MIPS_ARCH_32R2 | kO32Flag | EF_MIPS_NOREORDER | EF_MIPS_CPIC;
  format.is64Bit = spec.dataLayout().pointerBits() == 64;
  if (format.is64Bit) format.flags = EF_MIPS_ARCH_64R2;
  if (spec.has(kMipsRelease6))
    format.flags = EF_MIPS_NAN2008 | (format.is64Bit ? kArchitecture64r6 : kArchitecture32r6 | kO32Flag);
  format.explicitAddends = format.is64Bit;
  format.absolute32 = R_MIPS_32;
  format.relative32 = kRelative32;
  format.preamble = cat("\t.set mips32r2\n",
                        spec.has(kDspR2) ? "\t.set dspr2\n"
                        : spec.has(kDsp) ? "\t.set dsp\n"
                                         : "",
                        "\t.set noreorder\n\t.set nomacro\n\t.set noat\n");
  return format;
}

}  // namespace lockstep::targets::mips
