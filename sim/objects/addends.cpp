#include "sim/objects/addends.h"

#include <elf.h>

#include <algorithm>

#include "jit/support/bytes.h"
#include "sim/objects/amdgpu_relocations.h"

namespace lockstep::sim::objects {
namespace {

// <elf.h> lacks these.
enum MipsRelocation : u8 { kMipsPc21 = 60, kMipsPc26 = 61, kMipsPc19 = 63, kMipsPc32 = 248 };

/// The bits of the place that hold an addend, and by how much they are scaled.
struct Field {
  unsigned bits;
  unsigned shift = 0;
};

Field fieldOf(u16 machine, u32 type) {
  if (machine != EM_MIPS) return {8 * patchedBytes(machine, type)};
  switch (type) {
    case R_MIPS_NONE:
    case R_MIPS_JALR: return {0};
    case R_MIPS_32:
    case R_MIPS_REL32:
    case kMipsPc32:
    case R_MIPS_GPREL32: return {32};
    case R_MIPS_26: return {26, 2};
    case R_MIPS_PC16: return {16, 2};
    case kMipsPc19: return {19, 2};
    case kMipsPc21: return {21, 2};
    case kMipsPc26: return {26, 2};
    case R_MIPS_GOT16:
    case R_MIPS_HI16: return {16, 16};
    default: return {16};
  }
}

/// A high half's addend goes on in the next low half of the same symbol.
void joinMipsHalves(const isel::Image& image, std::span<isel::Relocation> relocations) {
  for (auto high = relocations.begin(); high != relocations.end(); ++high) {
    const bool isPage =
        high->type == R_MIPS_GOT16 && image.symbols[high->symbol].binding == isel::Symbol::Binding::Local;
    if (high->type != R_MIPS_HI16 && !isPage) continue;
    const auto low = std::find_if(high, relocations.end(), [&](const isel::Relocation& other) {
      return other.type == R_MIPS_LO16 && other.symbol == high->symbol;
    });
    if (low != relocations.end()) high->addend += low->addend;
  }
}

}  // namespace

unsigned patchedBytes(u16 machine, u32 type) {
  const auto isOneOf = [&](std::initializer_list<u32> types) {
    return std::ranges::find(types, type) != types.end();
  };
  switch (machine) {
    case EM_AMDGPU: return isOneOf({kAmdgpuAbs64, kAmdgpuRel64, kAmdgpuRelative64}) ? 8 : 4;
    case EM_X86_64:
      return isOneOf({R_X86_64_64, R_X86_64_PC64, R_X86_64_GOTOFF64, R_X86_64_GOT64, R_X86_64_GOTPC64,
                      R_X86_64_GLOB_DAT, R_X86_64_JUMP_SLOT, R_X86_64_RELATIVE})
                 ? 8
                 : 4;
    case EM_SPARCV9: return isOneOf({R_SPARC_64, R_SPARC_UA64, R_SPARC_DISP64}) ? 8 : 4;
    case EM_MIPS: return (type & 0xff) == R_MIPS_64 || type >> 8 == R_MIPS_64 ? 8 : 4;
    case EM_AARCH64: return isOneOf({R_AARCH64_ABS64, R_AARCH64_PREL64}) ? 8 : 4;
    case EM_RISCV:
      if (isOneOf({R_RISCV_64, R_RISCV_ADD64, R_RISCV_SUB64, R_RISCV_CALL, R_RISCV_CALL_PLT})) return 8;
      if (isOneOf({R_RISCV_RVC_BRANCH, R_RISCV_RVC_JUMP})) return 2;
      return type <= R_RISCV_SUB32 && !isOneOf({R_RISCV_SUB8, R_RISCV_SUB16}) ? 4
             : isOneOf({R_RISCV_SET32, R_RISCV_32_PCREL})                     ? 4
                                                                              : 0;
    default: return 4;
  }
}

void extractAddends(const Object& object, std::span<isel::Relocation> relocations, std::span<u8> bytes) {
  for (isel::Relocation& relocation : relocations) {
    const unsigned size = patchedBytes(object.machine, relocation.type);
    const Field field = fieldOf(object.machine, relocation.type);
    if (field.bits == 0) continue;
    u8* place = &bytes[relocation.offset];
    const u64 bits = loadNumber(place, size, object.isBigEndian);
    relocation.addend = signExtend(bits, field.bits) * (i64{1} << field.shift);
    storeNumber(place, bits & ~lowMask(field.bits), size, object.isBigEndian);
  }
  if (object.machine == EM_MIPS) joinMipsHalves(object.image, relocations);
}

}  // namespace lockstep::sim::objects
