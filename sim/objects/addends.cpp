#include "sim/objects/addends.h"

#include <elf.h>

#include <algorithm>

#include "jit/support/bytes.h"
#include "sim/objects/amdgpu_relocations.h"

namespace lockstep::sim::objects {
namespace {

constexpr u32 kMipsPc32 = 248;  // <elf.h> lacks it.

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
    case R_MIPS_HI16: return {16, 16};
    default: return {16};
  }
}

/// A high half's addend goes on in the next low half of the same symbol.
void joinMipsHalves(std::span<isel::Relocation> relocations) {
  for (auto high = relocations.begin(); high != relocations.end(); ++high) {
    if (high->type != R_MIPS_HI16) continue;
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
  if (object.machine == EM_MIPS) joinMipsHalves(relocations);
}

}  // namespace lockstep::sim::objects
