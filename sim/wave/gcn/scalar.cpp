#include <algorithm>
#include <functional>

#include "jit/support/strings.h"
#include "sim/wave/gcn/arithmetic.h"
#include "sim/wave/gcn/state.h"

namespace lockstep::sim::wave::gcn {
namespace {

template <class T>
T get(const State& state, Operand operand) {
  return static_cast<T>(sizeof(T) == 8 ? state.wide(operand) : state.scalars[operand]);
}

template <class T>
void put(State& state, Operand operand, T value) {
  if constexpr (sizeof(T) == 8) {
    state.setPair(operand, value);
  } else {
    state.scalars[operand] = value;
  }
}

// An operation's parameter types say how wide its sources are, and its result type how wide the result is.

template <class R, class A>
R apply(R (*operation)(A), const State& state, const Instruction& inst) {
  return operation(get<A>(state, inst.sources[0]));
}

template <class R, class A, class B>
R apply(R (*operation)(A, B), const State& state, const Instruction& inst) {
  return operation(get<A>(state, inst.sources[0]), get<B>(state, inst.sources[1]));
}

template <auto kOperation>
void plain(State& state, const Instruction& inst) {
  put(state, inst.result, apply(+kOperation, state, inst));
}

/// SCC says that the result is not zero.
template <auto kOperation>
void tested(State& state, const Instruction& inst) {
  const auto result = apply(+kOperation, state, inst);
  put(state, inst.result, result);
  state.scc = result != 0;
}

template <auto kOperation>
void test(State& state, const Instruction& inst) {
  state.scc = apply(+kOperation, state, inst);
}

/// SCC says that the exact result does not fit a T.
template <class T, int kSign, bool kCarries>
void add(State& state, const Instruction& inst) {
  const i64 exact = i64{get<T>(state, inst.sources[0])} +
                    kSign * (i64{get<T>(state, inst.sources[1])} + (kCarries && state.scc ? 1 : 0));
  put(state, inst.result, static_cast<T>(exact));
  state.scc = exact != static_cast<T>(exact);
}

template <class T, class Better>
void choose(State& state, const Instruction& inst) {
  state.scc = Better()(get<T>(state, inst.sources[0]), get<T>(state, inst.sources[1]));
  put(state, inst.result, get<T>(state, inst.sources[state.scc ? 0 : 1]));
}

template <class T>
void select(State& state, const Instruction& inst) {
  put(state, inst.result, get<T>(state, inst.sources[state.scc ? 0 : 1]));
}

template <class T>
void moveIf(State& state, const Instruction& inst) {
  if (state.scc) put(state, inst.result, get<T>(state, inst.sources[0]));
}

template <class T, bool kSet>
void setBit(State& state, const Instruction& inst) {
  const T bit = shiftLeft<T>(1, state.scalars[inst.sources[0]]);
  put<T>(state, inst.result, kSet ? get<T>(state, inst.result) | bit : get<T>(state, inst.result) & ~bit);
}

template <class T, bool kIndexesResult>
void moveRelative(State& state, const Instruction& inst) {
  const u64 moved = u64{state.scalars[isa::kM0]} + (kIndexesResult ? inst.result : inst.sources[0]);
  if (moved + sizeof(T) / 4 > isa::kScalarRegisters) trap(cat("out-of-bounds register s", moved));
  put(state, kIndexesResult ? moved : inst.result, get<T>(state, kIndexesResult ? inst.sources[0] : moved));
}

template <auto kOperation>
void saveExec(State& state, const Instruction& inst) {
  const Mask old = state.exec();
  const Mask mask = kOperation(state.wide(inst.sources[0]), old);
  state.setPair(inst.result, old);
  state.setPair(isa::kExec, mask);
  state.scc = mask != 0;
}

template <class T, class Compare>
void compare(State& state, const Instruction& inst) {
  state.scc = Compare()(get<T>(state, inst.sources[0]), get<T>(state, inst.sources[1]));
}

i32 signedImmediate(const Instruction& inst) { return static_cast<i16>(inst.offset); }

template <class T, class Compare>
void compareImmediate(State& state, const Instruction& inst) {
  const T immediate = std::is_signed_v<T> ? signedImmediate(inst) : inst.offset;
  state.scc = Compare()(get<T>(state, inst.sources[0]), immediate);
}

void addImmediate(State& state, const Instruction& inst) {
  i32 sum = 0;
  state.scc = __builtin_add_overflow(get<i32>(state, inst.result), signedImmediate(inst), &sum);
  put(state, inst.result, sum);
}

void jump(State& state, u64 target) {
  if (target < state.next) state.budget->step();
  state.next = target;
}

template <auto kTaken>
void branch(State& state, const Instruction& inst) {
  if (kTaken(state)) jump(state, state.next + 4 * i64{signedImmediate(inst)});
}

void call(State& state, const Instruction& inst) {
  const u64 target = state.wide(inst.sources[0]);
  if (inst.result != isa::kAbsent) state.setPair(inst.result, state.next);
  jump(state, target);
}

template <class T>
constexpr auto kExtract = [](T a, u32 b) { return extractField(a, b, b >> 16 & 127); };

}  // namespace

// clang-format off
#define LOGIC(name, expression) \
  case s_##name##_b32: return tested<[](u32 a, u32 b) { return expression; }>; \
  case s_##name##_b64: return tested<[](u64 a, u64 b) { return expression; }>; \
  case s_##name##_saveexec_b64: return saveExec<[](u64 a, u64 b) { return expression; }>
#define COMPARE(name, Compare) \
  case s_cmp_##name##_i32: return compare<i32, Compare>; \
  case s_cmp_##name##_u32: return compare<u32, Compare>; \
  case s_cmpk_##name##_i32: return compareImmediate<i32, Compare>; \
  case s_cmpk_##name##_u32: return compareImmediate<u32, Compare>
// clang-format on

Handler scalarHandler(Opcode opcode) {
  using enum Opcode;
  using S = State;
  using I = const Instruction;
  switch (opcode) {
    LOGIC(and, (a & b));
    LOGIC(or, a | b);
    LOGIC(xor, a ^ b);
    LOGIC(andn2, a & ~b);
    LOGIC(orn2, a | ~b);
    LOGIC(nand, ~(a & b));
    LOGIC(nor, ~(a | b));
    LOGIC(xnor, ~(a ^ b));
    COMPARE(eq, std::equal_to<>);
    COMPARE(lg, std::not_equal_to<>);
    COMPARE(gt, std::greater<>);
    COMPARE(ge, std::greater_equal<>);
    COMPARE(lt, std::less<>);
    COMPARE(le, std::less_equal<>);
    case s_cmp_eq_u64: return compare<u64, std::equal_to<>>;
    case s_cmp_lg_u64: return compare<u64, std::not_equal_to<>>;
    case s_bitcmp0_b32: return test<[](u32 a, u32 b) { return (shiftRight(a, b) & 1) == 0; }>;
    case s_bitcmp1_b32: return test<[](u32 a, u32 b) { return (shiftRight(a, b) & 1) != 0; }>;
    case s_bitcmp0_b64: return test<[](u64 a, u32 b) { return (shiftRight(a, b) & 1) == 0; }>;
    case s_bitcmp1_b64: return test<[](u64 a, u32 b) { return (shiftRight(a, b) & 1) != 0; }>;

    case s_add_u32: return add<u32, 1, false>;
    case s_sub_u32: return add<u32, -1, false>;
    case s_add_i32: return add<i32, 1, false>;
    case s_sub_i32: return add<i32, -1, false>;
    case s_addc_u32: return add<u32, 1, true>;
    case s_subb_u32: return add<u32, -1, true>;
    case s_mul_i32: return plain<[](u32 a, u32 b) { return a * b; }>;
    case s_min_i32: return choose<i32, std::less<>>;
    case s_min_u32: return choose<u32, std::less<>>;
    case s_max_i32: return choose<i32, std::greater<>>;
    case s_max_u32: return choose<u32, std::greater<>>;
    case s_abs_i32: return tested<[](u32 a) { return std::min(a, -a); }>;
    case s_absdiff_i32: return tested<[](u32 a, u32 b) { return std::min(a - b, b - a); }>;
    case s_cselect_b32: return select<u32>;
    case s_cselect_b64: return select<u64>;

    case s_lshl_b32: return tested<shiftLeft<u32>>;
    case s_lshl_b64: return tested<shiftLeft<u64>>;
    case s_lshr_b32: return tested<shiftRight<u32>>;
    case s_lshr_b64: return tested<shiftRight<u64>>;
    case s_ashr_i32: return tested<shiftRight<i32>>;
    case s_ashr_i64: return tested<shiftRight<i64>>;
    case s_bfm_b32: return plain<fieldMask<u32>>;
    case s_bfm_b64: return plain<fieldMask<u64>>;
    case s_bfe_u32: return tested<kExtract<u32>>;
    case s_bfe_i32: return tested<kExtract<i32>>;
    case s_bfe_u64: return tested<kExtract<u64>>;
    case s_bfe_i64: return tested<kExtract<i64>>;
    case s_not_b32: return tested<[](u32 a) { return ~a; }>;
    case s_not_b64: return tested<[](u64 a) { return ~a; }>;
    case s_brev_b32: return plain<reverseBits<u32>>;
    case s_brev_b64: return plain<reverseBits<u64>>;
    case s_bcnt0_i32_b32: return tested<[](u32 a) { return std::popcount(~a); }>;
    case s_bcnt0_i32_b64: return tested<[](u64 a) { return std::popcount(~a); }>;
    case s_bcnt1_i32_b32: return tested<[](u32 a) { return std::popcount(a); }>;
    case s_bcnt1_i32_b64: return tested<[](u64 a) { return std::popcount(a); }>;
    case s_ff0_i32_b32: return plain<[](u32 a) { return lowestOne(~a); }>;
    case s_ff0_i32_b64: return plain<[](u64 a) { return lowestOne(~a); }>;
    case s_ff1_i32_b32: return plain<lowestOne<u32>>;
    case s_ff1_i32_b64: return plain<lowestOne<u64>>;
    case s_flbit_i32_b32: return plain<leadingZeros<u32>>;
    case s_flbit_i32_b64: return plain<leadingZeros<u64>>;
    case s_flbit_i32: return plain<leadingSigns<u32>>;
    case s_flbit_i32_i64: return plain<leadingSigns<u64>>;
    case s_sext_i32_i8: return plain<[](i32 a) { return extractField(a, 0, 8); }>;
    case s_sext_i32_i16: return plain<[](i32 a) { return extractField(a, 0, 16); }>;
    case s_bitset0_b32: return setBit<u32, false>;
    case s_bitset0_b64: return setBit<u64, false>;
    case s_bitset1_b32: return setBit<u32, true>;
    case s_bitset1_b64: return setBit<u64, true>;

    case s_mov_b32: return plain<[](u32 a) { return a; }>;
    case s_mov_b64: return plain<[](u64 a) { return a; }>;
    case s_cmov_b32: return moveIf<u32>;
    case s_cmov_b64: return moveIf<u64>;
    case s_movrels_b32: return moveRelative<u32, false>;
    case s_movrels_b64: return moveRelative<u64, false>;
    case s_movreld_b32: return moveRelative<u32, true>;
    case s_movreld_b64: return moveRelative<u64, true>;
    case s_movk_i32: return [](S& s, I& i) { put(s, i.result, signedImmediate(i)); };
    case s_cmovk_i32:
      return [](S& s, I& i) { put<u32>(s, i.result, s.scc ? signedImmediate(i) : s.scalars[i.result]); };
    case s_addk_i32: return addImmediate;
    case s_mulk_i32: return [](S& s, I& i) { s.scalars[i.result] *= signedImmediate(i); };

    case s_getpc_b64: return [](S& s, I& i) { s.setPair(i.result, s.next); };
    case s_setpc_b64:
    case s_swappc_b64: return call;
    case s_branch: return branch<[](S&) { return true; }>;
    case s_cbranch_scc0: return branch<[](S& s) { return !s.scc; }>;
    case s_cbranch_scc1: return branch<[](S& s) { return s.scc; }>;
    case s_cbranch_vccz: return branch<[](S& s) { return s.pair(isa::kVcc) == 0; }>;
    case s_cbranch_vccnz: return branch<[](S& s) { return s.pair(isa::kVcc) != 0; }>;
    case s_cbranch_execz: return branch<[](S& s) { return s.exec() == 0; }>;
    case s_cbranch_execnz: return branch<[](S& s) { return s.exec() != 0; }>;
    case s_barrier: return [](S& s, I&) { s.status = State::Status::AtBarrier; };
    case s_endpgm: return [](S& s, I&) { s.status = State::Status::Finished; };
    case s_trap: return [](S&, I& i) { trap(cat("s_trap ", i.offset)); };
    case s_nop:
    case s_waitcnt:
    case s_sleep:
    case s_setprio: return [](S&, I&) {};
    default: return nullptr;
  }
}

}  // namespace lockstep::sim::wave::gcn
