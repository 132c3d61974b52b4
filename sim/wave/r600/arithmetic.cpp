#include <algorithm>

#include "sim/wave/r600/state.h"

namespace lockstep::sim::wave::r600 {
namespace {

template <class Compute>
void onLanes(Row& __restrict result, const Row& a, const Row& b, const Row& c) {
  for (unsigned lane = 0; lane < kLanes; ++lane) result[lane] = Compute()(a[lane], b[lane], c[lane]);
}

constexpr i32 sign(u32 bits) { return static_cast<i32>(bits); }
constexpr u32 truth(bool holds) { return holds ? ~u32{0} : 0; }

/// `Word` decides whether the field's sign is extended.
template <class Word>
constexpr u32 extract(u32 bits, u32 offset, u32 width) {
  const u32 rest = (32 - width) % 32;
  const u32 shifted = static_cast<Word>(bits) >> offset;
  return width == 0 ? 0 : static_cast<Word>(shifted << rest) >> rest;
}

constexpr u32 reverse(u32 bits) {
  u32 reversed = 0;
  for (unsigned bit = 0; bit < 32; ++bit) reversed |= (bits >> bit & 1) << (31 - bit);
  return reversed;
}

template <class Compute>
Arithmetic vectorised(Compute /*compute*/) {
  return Vectorised<onLanes<Compute>>::best();
}

}  // namespace

#define COMPUTE(opcode, expression)                                                                       \
  case isa::Opcode::opcode:                                                                               \
    return vectorised([]([[maybe_unused]] u32 a, [[maybe_unused]] u32 b, [[maybe_unused]] u32 c) -> u32 { \
      return expression;                                                                                  \
    })

Arithmetic arithmeticOf(isa::Opcode opcode) {
  switch (opcode) {
    COMPUTE(ASHR, sign(a) >> b % 32);
    COMPUTE(LSHR, a >> b % 32);
    COMPUTE(LSHL, a << b % 32);
    COMPUTE(MOV, a);
    COMPUTE(AND_INT, (a & b));
    COMPUTE(OR_INT, a | b);
    COMPUTE(XOR_INT, a ^ b);
    COMPUTE(NOT_INT, ~a);
    COMPUTE(ADD_INT, a + b);
    COMPUTE(SUB_INT, a - b);
    COMPUTE(MAX_INT, std::max(sign(a), sign(b)));
    COMPUTE(MIN_INT, std::min(sign(a), sign(b)));
    COMPUTE(MAX_UINT, std::max(a, b));
    COMPUTE(MIN_UINT, std::min(a, b));
    COMPUTE(SETE_INT, truth(a == b));
    COMPUTE(SETNE_INT, truth(a != b));
    COMPUTE(SETGT_INT, truth(sign(a) > sign(b)));
    COMPUTE(SETGE_INT, truth(sign(a) >= sign(b)));
    COMPUTE(SETGT_UINT, truth(a > b));
    COMPUTE(SETGE_UINT, truth(a >= b));
    // These give zero where they hold, and else 1.0.
    COMPUTE(PRED_SETE_INT, a == b ? 0 : std::bit_cast<u32>(1.0F));
    COMPUTE(PRED_SETNE_INT, a != b ? 0 : std::bit_cast<u32>(1.0F));
    COMPUTE(BFREV_INT, reverse(a));
    COMPUTE(ADDC_UINT, a + b < a ? 1 : 0);
    COMPUTE(SUBB_UINT, a < b ? 1 : 0);
    COMPUTE(MULLO_INT, (a * b));
    COMPUTE(MULHI_INT, i64{sign(a)} * sign(b) >> 32);
    COMPUTE(MULHI, u64{a} * b >> 32);
    COMPUTE(RECIP_UINT, ~u32{0} / std::max(a, 1U));
    COMPUTE(BCNT_INT, std::popcount(a));
    COMPUTE(FFBH_UINT, a == 0 ? -1 : std::countl_zero(a));
    COMPUTE(FFBL_INT, a == 0 ? -1 : std::countr_zero(a));
    COMPUTE(BFE_UINT, extract<u32>(a, b % 32, c % 32));
    COMPUTE(BFE_INT, extract<i32>(a, b % 32, c % 32));
    COMPUTE(BFI_INT, (a & b) | (~a & c));
    COMPUTE(BIT_ALIGN_INT, (u64{a} << 32 | b) >> c % 32);
    COMPUTE(MULADD_UINT24, (a & 0xffffff) * (b & 0xffffff) + c);
    COMPUTE(CNDE_INT, a == 0 ? b : c);
    COMPUTE(CNDGT_INT, sign(a) > 0 ? b : c);
    COMPUTE(CNDGE_INT, sign(a) >= 0 ? b : c);
    default: return nullptr;
  }
}

}  // namespace lockstep::sim::wave::r600
