// Nothing is relaxed. A low half that is relative to the program counter must name the high half's symbol,
// with the distance between the two in its addend.
#include "targets/riscv/object_format.h"

#include <elf.h>

#include "jit/support/bytes.h"

namespace lockstep::targets::riscv {
namespace {

// <elf.h> lacks these.
constexpr u32 kSetUleb128 = 60;
constexpr u32 kSubUleb128 = 61;

/// `bits` of an immediate, from bit `from`, lie in the instruction from bit `to`.
struct Slice {
  u8 from, bits, to;
};

void scatter(u8* place, unsigned size, u64 immediate, std::initializer_list<Slice> slices) {
  u64 word = loadNumber(place, size, false);
  for (const auto& [from, bits, to] : slices)
    word = (word & ~(lowMask(bits) << to)) | (immediate >> from & lowMask(bits)) << to;
  storeNumber(place, word, size, false);
}

bool relocate(const isel::ObjectFormat& /*format*/, u32 type, u8* place, u64 address, u64 value) {
  const auto patch = [&](unsigned size, u64 immediate, std::initializer_list<Slice> slices,
                         unsigned reach = 64) {
    scatter(place, size, immediate, slices);
    return reach == 64 || fitsSigned(static_cast<i64>(immediate), reach);
  };
  const auto high = [&](u64 number) { return patch(4, number + 0x800, {{12, 20, 12}}); };
  const auto lowI = [&](u64 number) { return patch(4, number, {{0, 12, 20}}); };
  const auto lowS = [&](u64 number) { return patch(4, number, {{0, 5, 7}, {5, 7, 25}}); };
  const auto set = [&](unsigned size, u64 number) {
    storeNumber(place, number, size, false);
    return true;
  };
  const auto add = [&](unsigned size, u64 number) {
    return set(size, loadNumber(place, size, false) + number);
  };
  const u64 distance = value - address;
  switch (type) {
    case R_RISCV_32:
    case R_RISCV_SET32: return set(4, value);
    case R_RISCV_64: return set(8, value);
    case R_RISCV_32_PCREL: return set(4, distance);
    case R_RISCV_HI20: return high(value);
    case R_RISCV_LO12_I: return lowI(value);
    case R_RISCV_LO12_S: return lowS(value);
    case R_RISCV_PCREL_HI20: return high(distance);
    case R_RISCV_PCREL_LO12_I: return lowI(distance);
    case R_RISCV_PCREL_LO12_S: return lowS(distance);
    case R_RISCV_CALL:
    case R_RISCV_CALL_PLT: scatter(place + 4, 4, distance, {{0, 12, 20}}); return high(distance);
    case R_RISCV_BRANCH: return patch(4, distance, {{11, 1, 7}, {1, 4, 8}, {5, 6, 25}, {12, 1, 31}}, 13);
    case R_RISCV_JAL: return patch(4, distance, {{12, 8, 12}, {11, 1, 20}, {1, 10, 21}, {20, 1, 31}}, 21);
    case R_RISCV_RVC_BRANCH:
      return patch(2, distance, {{5, 1, 2}, {1, 2, 3}, {6, 2, 5}, {3, 2, 10}, {8, 1, 12}}, 9);
    case R_RISCV_RVC_JUMP:
      return patch(
          2, distance,
          {{5, 1, 2}, {1, 3, 3}, {7, 1, 6}, {6, 1, 7}, {10, 1, 8}, {8, 2, 9}, {4, 1, 11}, {11, 1, 12}}, 12);
    case R_RISCV_ADD32: return add(4, value);
    case R_RISCV_SUB32: return add(4, -value);
    case R_RISCV_ADD64: return add(8, value);
    case R_RISCV_SUB64: return add(8, -value);
    // Hints, and the small distances in tables for unwinding, which no guest does.
    case R_RISCV_RELAX:
    case R_RISCV_ALIGN:
    case R_RISCV_SET6:
    case R_RISCV_SUB6:
    case R_RISCV_SET8:
    case R_RISCV_SUB8:
    case R_RISCV_SET16:
    case R_RISCV_SUB16:
    case kSetUleb128:
    case kSubUleb128: return true;
    default: return false;
  }
}

}  // namespace

isel::ObjectFormat objectFormat(const TargetSpec& spec) {
  return {.relocator = relocate, .machine = EM_RISCV, .is64Bit = spec.dataLayout().pointerBits() == 64};
}

}  // namespace lockstep::targets::riscv
