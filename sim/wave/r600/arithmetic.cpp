// Floats have no denormals. Where the hardware gives an approximation, these give the nearest float.
#include "sim/wave/integers.h"
#include "sim/wave/r600/state.h"

namespace lockstep::sim::wave::r600 {
namespace {

constexpr u32 kOne = std::bit_cast<u32>(1.0F);

/// A compare gives `kHolds` or `kFails`.
template <class T, class Relation, u32 kHolds = ~u32{0}, u32 kFails = 0>
LaneFunction compare() {
  return vectorised<[](T a, T b) { return Relation()(a, b) ? kHolds : kFails; }>();
}

template <class T, class Relation>
LaneFunction predicate() {
  return compare<T, Relation, 0, kOne>();
}

template <class T, class Relation>
LaneFunction select() {
  return vectorised<[](T a, u32 b, u32 c) { return Relation()(a, T{0}) ? b : c; }>();
}

using Equal = std::equal_to<>;
using Unequal = std::not_equal_to<>;
using Greater = std::greater<>;
using AtLeast = std::greater_equal<>;

}  // namespace

LaneFunction arithmeticOf(isa::Opcode opcode) {
  if (isa::rowOf(opcode).format == isa::AluRow::Format::Lds) return nullptr;
  using enum isa::ArithmeticOp;
  switch (static_cast<isa::ArithmeticOp>(opcode)) {
    case MOV:
    case MOVA_INT: return vectorised<[](u32 a) { return a; }>();
    case ASHR: return vectorised<shiftRight<i32>>();
    case LSHR: return vectorised<shiftRight<u32>>();
    case LSHL: return vectorised<shiftLeft<u32>>();
    case AND_INT: return vectorised<[](u32 a, u32 b) { return a & b; }>();
    case OR_INT: return vectorised<[](u32 a, u32 b) { return a | b; }>();
    case XOR_INT: return vectorised<[](u32 a, u32 b) { return a ^ b; }>();
    case NOT_INT: return vectorised<[](u32 a) { return ~a; }>();
    case ADD_INT: return vectorised<[](u32 a, u32 b) { return a + b; }>();
    case SUB_INT: return vectorised<[](u32 a, u32 b) { return a - b; }>();
    case MAX_INT: return vectorised<[](i32 a, i32 b) { return std::max(a, b); }>();
    case MIN_INT: return vectorised<[](i32 a, i32 b) { return std::min(a, b); }>();
    case MAX_UINT: return vectorised<[](u32 a, u32 b) { return std::max(a, b); }>();
    case MIN_UINT: return vectorised<[](u32 a, u32 b) { return std::min(a, b); }>();
    case ADDC_UINT: return vectorised<[](u32 a, u32 b) -> u32 { return ~a < b ? 1 : 0; }>();
    case SUBB_UINT: return vectorised<[](u32 a, u32 b) -> u32 { return a < b ? 1 : 0; }>();
    case MULLO_INT:
    case MULLO_UINT: return vectorised<[](u32 a, u32 b) { return a * b; }>();
    case MULHI_INT: return vectorised<highProduct<i32>>();
    case MULHI: return vectorised<highProduct<u32>>();
    case MUL_UINT24: return vectorised<[](u32 a, u32 b) { return low24(a) * low24(b); }>();
    case MULHI_UINT24: return vectorised<[](u32 a, u32 b) { return highProduct(low24(a), low24(b)); }>();
    case MULADD_UINT24: return vectorised<[](u32 a, u32 b, u32 c) { return low24(a) * low24(b) + c; }>();
    case RECIP_UINT:
      return vectorised<[](u32 a) { return static_cast<u32>(0xffffffff.p0 / std::max(a, 1U)); }>();
    case BFREV_INT: return vectorised<reverseBits<u32>>();
    case BCNT_INT: return vectorised<[](u32 a) { return std::popcount(a); }>();
    case FFBH_UINT: return vectorised<leadingZeros<u32>>();
    case FFBH_INT: return vectorised<leadingSigns<u32>>();
    case FFBL_INT: return vectorised<lowestOne<u32>>();
    case BFM_INT: return vectorised<fieldMask<u32>>();
    case BFE_UINT: return vectorised<[](u32 a, u32 b, u32 c) { return extractField(a, b, c % 32); }>();
    case BFE_INT: return vectorised<[](i32 a, u32 b, u32 c) { return extractField(a, b, c % 32); }>();
    case BFI_INT: return vectorised<[](u32 a, u32 b, u32 c) { return (a & b) | (~a & c); }>();
    case BIT_ALIGN_INT: return vectorised<alignBits>();
    case MBCNT_32HI_INT:
      return laneByLane<[](u32 a, u32 lane) { return std::popcount(a & lowMask(lane) >> 32); }>();
    case MBCNT_32LO_ACCUM_PREV_INT:
      return laneByLane<[](u32 a, u32 lane, u32 sum) { return std::popcount(a & lowMask(lane)) + sum; }>();

    case SETE_INT: return compare<u32, Equal>();
    case SETNE_INT: return compare<u32, Unequal>();
    case SETGT_INT: return compare<i32, Greater>();
    case SETGE_INT: return compare<i32, AtLeast>();
    case SETGT_UINT: return compare<u32, Greater>();
    case SETGE_UINT: return compare<u32, AtLeast>();
    case SETE_DX10: return compare<float, Equal>();
    case SETNE_DX10: return compare<float, Unequal>();
    case SETGT_DX10: return compare<float, Greater>();
    case SETGE_DX10: return compare<float, AtLeast>();
    case SETE: return compare<float, Equal, kOne>();
    case SETNE: return compare<float, Unequal, kOne>();
    case SETGT: return compare<float, Greater, kOne>();
    case SETGE: return compare<float, AtLeast, kOne>();
    case PRED_SETE_INT: return predicate<u32, Equal>();
    case PRED_SETNE_INT: return predicate<u32, Unequal>();
    case PRED_SETGT_INT: return predicate<i32, Greater>();
    case PRED_SETGE_INT: return predicate<i32, AtLeast>();
    case PRED_SETGT_UINT: return predicate<u32, Greater>();
    case PRED_SETGE_UINT: return predicate<u32, AtLeast>();
    case PRED_SETE: return predicate<float, Equal>();
    case PRED_SETNE: return predicate<float, Unequal>();
    case PRED_SETGT: return predicate<float, Greater>();
    case PRED_SETGE: return predicate<float, AtLeast>();
    case CNDE_INT: return select<i32, Equal>();
    case CNDGT_INT: return select<i32, Greater>();
    case CNDGE_INT: return select<i32, AtLeast>();
    case CNDE: return select<float, Equal>();
    case CNDGT: return select<float, Greater>();
    case CNDGE: return select<float, AtLeast>();

    case ADD: return vectorised<[](float a, float b) { return a + b; }>();
    case MUL_IEEE: return vectorised<[](float a, float b) { return a * b; }>();
    case MULADD_IEEE: return vectorised<[](float a, float b, float c) { return flushed(a * b) + c; }>();
    case MUL:
    case DOT4: return vectorised<legacyProduct>();
    case MULADD:
      return vectorised<[](float a, float b, float c) { return flushed(legacyProduct(a, b)) + c; }>();
    case MAX: return vectorised<[](float a, float b) { return a >= b ? a : b; }>();
    case MIN: return vectorised<[](float a, float b) { return a < b ? a : b; }>();
    case MAX_DX10: return vectorised<extreme<true, float>>();
    case MIN_DX10: return vectorised<extreme<false, float>>();
    case FRACT: return vectorised<fraction<float>>();
    case TRUNC: return vectorised<[](float a) { return std::trunc(a); }>();
    case CEIL: return vectorised<[](float a) { return std::ceil(a); }>();
    case FLOOR: return vectorised<[](float a) { return std::floor(a); }>();
    case RNDNE: return vectorised<[](float a) { return std::nearbyint(a); }>();
    case RECIP_IEEE: return vectorised<[](float a) { return 1 / a; }>();
    case RECIPSQRT_IEEE: return vectorised<reciprocalRoot>();
    case SQRT_IEEE: return vectorised<[](float a) { return std::sqrt(a); }>();
    case EXP_IEEE: return laneByLane<[](float a) { return std::exp2(a); }>();
    case LOG_IEEE: return laneByLane<[](float a) { return std::log2(a); }>();
    case RECIP_CLAMPED: return laneByLane<[](float a) { return finite(1 / a); }>();
    case RECIPSQRT_CLAMPED: return laneByLane<[](float a) { return finite(reciprocalRoot(a)); }>();
    case LOG_CLAMPED: return laneByLane<[](float a) { return finite(std::log2(a)); }>();
    case SIN: return laneByLane<[](float a) { return static_cast<float>(sineOfTurns(a)); }>();
    case COS: return laneByLane<[](float a) { return static_cast<float>(cosineOfTurns(a)); }>();
    case FLT_TO_INT: return vectorised<saturated<i32, float>>();
    case FLT_TO_UINT: return vectorised<saturated<u32, float>>();
    case INT_TO_FLT: return vectorised<[](i32 a) { return static_cast<float>(a); }>();
    case UINT_TO_FLT: return vectorised<[](u32 a) { return static_cast<float>(a); }>();
    case FLT32_TO_FLT16: return laneByLane<[](float a) { return Raw<Half>{static_cast<Half>(a)}; }>();
    case FLT16_TO_FLT32: return laneByLane<[](Raw<Half> a) { return static_cast<float>(a.value); }>();
    case GROUP_BARRIER: break;
  }
  return nullptr;
}

}  // namespace lockstep::sim::wave::r600
