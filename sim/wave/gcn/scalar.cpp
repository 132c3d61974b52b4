#include <algorithm>
#include <functional>

#include "jit/support/strings.h"
#include "sim/wave/gcn/step.h"
#include "sim/wave/integers.h"

namespace lockstep::sim::wave::gcn {
namespace {

template <class T>
T get(const State& state, Operand operand) {
  return static_cast<T>(sizeof(T) == 8 ? state.pair(operand) : state.scalars[operand]);
}

template <class T>
T get(const State& state, const Input& input) {
  return input.operand < kScalarCount ? get<T>(state, input.operand) : static_cast<T>(input.constant);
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
R apply(R (*operation)(A), const State& state, const Step& step) {
  return operation(get<A>(state, step.inputs[0]));
}

template <class R, class A, class B>
R apply(R (*operation)(A, B), const State& state, const Step& step) {
  return operation(get<A>(state, step.inputs[0]), get<B>(state, step.inputs[1]));
}

template <auto kOperation>
void plain(State& state, const Step& step) {
  put(state, step.result, apply(+kOperation, state, step));
}

/// SCC says that the result is not zero.
template <auto kOperation>
void tested(State& state, const Step& step) {
  const auto result = apply(+kOperation, state, step);
  put(state, step.result, result);
  state.scc = result != 0;
}

template <auto kOperation>
void test(State& state, const Step& step) {
  state.scc = apply(+kOperation, state, step);
}

/// SCC says that the exact result does not fit a T.
template <class T, int kSign, bool kCarries>
void add(State& state, const Step& step) {
  const i64 exact = i64{get<T>(state, step.inputs[0])} +
                    kSign * (i64{get<T>(state, step.inputs[1])} + (kCarries && state.scc ? 1 : 0));
  put(state, step.result, static_cast<T>(exact));
  state.scc = exact != static_cast<T>(exact);
}

template <class T, class Better>
void choose(State& state, const Step& step) {
  state.scc = Better()(get<T>(state, step.inputs[0]), get<T>(state, step.inputs[1]));
  put(state, step.result, get<T>(state, step.inputs[state.scc ? 0 : 1]));
}

template <class T>
void select(State& state, const Step& step) {
  put(state, step.result, get<T>(state, step.inputs[state.scc ? 0 : 1]));
}

template <class T>
void moveIf(State& state, const Step& step) {
  if (state.scc) put(state, step.result, get<T>(state, step.inputs[0]));
}

template <class T, bool kSet>
void setBit(State& state, const Step& step) {
  const T bit = shiftLeft<T>(1, get<u32>(state, step.inputs[0]));
  put<T>(state, step.result, kSet ? get<T>(state, step.result) | bit : get<T>(state, step.result) & ~bit);
}

template <class T, bool kIndexesResult>
void moveRelative(State& state, const Step& step) {
  const u64 moved = u64{state.scalars[isa::kM0]} + (kIndexesResult ? step.result : step.sources[0]);
  const bool isBeyond = moved + sizeof(T) / 4 > indexableScalars(*state.instructionSet);
  if (isBeyond && state.trapsOnRegisterIndex) trapOutOfBounds(cat("out-of-bounds register s", moved));
  if (isBeyond && kIndexesResult) return;
  const auto place = static_cast<Operand>(isBeyond ? 0 : moved);
  kIndexesResult ? put(state, place, get<T>(state, step.inputs[0]))
                 : put(state, step.result, get<T>(state, place));
}

template <class T, auto kOperation, bool kGivesNew = false>
void saveExec(State& state, const Step& step) {
  const T old = get<T>(state, isa::kExec);
  const T mask = kOperation(get<T>(state, step.inputs[0]), old);
  put(state, step.result, kGivesNew ? mask : old);
  put(state, isa::kExec, mask);
  state.scc = mask != 0;
}

template <unsigned kShift>
void shiftAndAdd(State& state, const Step& step) {
  const u64 exact = (u64{get<u32>(state, step.inputs[0])} << kShift) + get<u32>(state, step.inputs[1]);
  put(state, step.result, static_cast<u32>(exact));
  state.scc = exact >> 32 != 0;
}

template <class T, class Compare>
void compare(State& state, const Step& step) {
  state.scc = Compare()(get<T>(state, step.inputs[0]), get<T>(state, step.inputs[1]));
}

i32 signedImmediate(const Step& step) { return static_cast<i16>(step.offset); }

template <class T, class Compare>
void compareImmediate(State& state, const Step& step) {
  const T immediate = std::is_signed_v<T> ? signedImmediate(step) : step.offset;
  state.scc = Compare()(get<T>(state, step.inputs[0]), immediate);
}

void addImmediate(State& state, const Step& step) {
  i32 sum = 0;
  state.scc = __builtin_add_overflow(get<i32>(state, step.result), signedImmediate(step), &sum);
  put(state, step.result, sum);
}

template <auto kTaken>
void branch(State& state, const Step& step) {
  if (kTaken(state)) state.next += 4 * i64{signedImmediate(step)};
}

void call(State& state, const Step& step) {
  const u64 target = get<u64>(state, step.inputs[0]);
  if (step.result != isa::kAbsent) state.setPair(step.result, state.next);
  state.next = target;
}

template <class T>
constexpr auto kExtract = [](T a, u32 b) { return extractField(a, b, b >> 16 & 127); };

template <class T>
T wholeQuads(T lanes) {
  const T any = (lanes | lanes >> 1 | lanes >> 2 | lanes >> 3) & ~T{0} / 15;
  return any * 15;
}

template <class T>
T quadsInUse(T lanes) {
  T quads = 0;
  for (unsigned quad = 0; quad < kBitsOf<T> / 4; ++quad) quads |= T{(lanes >> 4 * quad & 15) != 0} << quad;
  return quads;
}

u64 doubledBits(u32 bits) {
  u64 doubled = 0;
  for (unsigned bit = 0; bit < 32; ++bit) doubled |= u64{bits >> bit & 1} * 3 << 2 * bit;
  return doubled;
}

/// Time passes only when a wave looks at a clock, so that every run is the same.
u64 tick(State& state) { return state.clock += 1024; }

u32 hardwareValue(State& state, u32 id) {
  switch (state.instructionSet->hardwareRegisters[id]) {
    using enum isa::HardwareRegister;
    case Mode: return state.mode;
    case Zero: return 0;
    case Apertures: return kLocalAperture | kPrivateAperture >> 16;
    case ScratchLow: return static_cast<u32>(state.flatScratch);
    case ScratchHigh: return state.flatScratch >> 32;
    case Cycles: return static_cast<u32>(tick(state));
    case CyclesHigh: return state.clock >> 32;
    case Unknown: break;
  }
  trap(cat("hardware register ", id, " is not simulated"));
}

void readHardware(State& state, const Step& step) {
  const auto field = isa::HardwareField::unpack(step.offset);
  put<u32>(state, step.result, hardwareValue(state, field.id) >> field.offset & lowMask(field.width));
}

void setHardware(State& state, isa::HardwareField field, u32 given) {
  const u32 old = hardwareValue(state, field.id);
  const u32 value = old ^ ((old ^ given << field.offset) & lowMask(field.width) << field.offset);
  switch (state.instructionSet->hardwareRegisters[field.id]) {
    using enum isa::HardwareRegister;
    case Mode: return state.setMode(value);
    case ScratchLow: state.flatScratch ^= old ^ value; return;
    case ScratchHigh: state.flatScratch ^= u64{old ^ value} << 32; return;
    case Zero:
    case Apertures:
    case Cycles:
    case CyclesHigh:
    case Unknown: return;
  }
}

void writeHardware(State& state, const Step& step) {
  setHardware(state, isa::HardwareField::unpack(step.offset), get<u32>(state, step.inputs[0]));
}

template <u32 kOffset>
void setFloatMode(State& state, const Step& step) {
  setHardware(state, {.offset = kOffset, .width = 4}, step.offset);
}

// m0 has the index of vector registers in its low byte, and from bit 12 the operands that it moves.

void setIndex(State& state, const Step& step) {
  state.scalars[isa::kM0] = (state.scalars[isa::kM0] & ~255U) | (get<u32>(state, step.inputs[0]) & 255);
}

void setIndexed(State& state, const Step& step) {
  state.scalars[isa::kM0] = (state.scalars[isa::kM0] & ~0xf000U) | (step.offset & 15) << 12;
}

void startIndexing(State& state, const Step& step) {
  setIndex(state, step);
  setIndexed(state, step);
  state.setMode(state.mode | isa::KernelConfig::kIndexesVgprs);
}

void needGroupBarrier(i32 number) {
  if (number != -1) trap(cat("barrier ", number, "; only the work-group's is simulated"));
}

/// A wave arrives only once it waits, which is one of the orders that the hardware allows.
void signalBarrier(State& state, const Step& step) {
  needGroupBarrier(get<i32>(state, step.inputs[0]));
  state.hasSignalled = true;
  if (step.row().has(isa::kWritesScc)) state.scc = state.isFirstWave;
}

void waitAtBarrier(State& state, const Step& step) {
  needGroupBarrier(signedImmediate(step));
  if (!std::exchange(state.hasSignalled, false)) trap("a wait at a barrier that the wave has not signalled");
  state.status = Wave::Status::AtBarrier;
}

/// The wave repeats the instruction until the last one has come.
void waitForGrid(State& state, const Step& step) {
  if (state.exec() == 0) return;
  GridBarrier* barrier = state.gridBarrier;
  if (!barrier) trap("a barrier for the whole grid, in a launch that is not cooperative");
  if (step.offset != 0 || (state.scalars[isa::kM0] >> 16 & 63) != 0)
    trap("a barrier for the whole grid other than the first");
  if (state.awaitedRelease == 0) {
    state.awaitedRelease = barrier->releases + 1;
    if (barrier->arrived++ == state.vgpr(step.sources[0])[std::countr_zero(state.exec())])
      *barrier = {.releases = state.awaitedRelease};
  }
  if (barrier->releases < state.awaitedRelease) {
    state.next = step.address;
  } else {
    state.awaitedRelease = 0;
  }
}

void sendMessage(State& state, const Step& step) {
  constexpr u32 kDeallocate = 3;
  if (step.offset != kDeallocate || !state.instructionSet->deallocatesRegisters)
    trap(cat("s_sendmsg ", step.offset));
}

template <class T>
void askByMessage(State& state, const Step& step) {
  constexpr u32 kDoorbell = 128;
  constexpr u32 kRealTime = 131;
  if (step.offset != kDoorbell && step.offset != kRealTime) trap(cat("s_sendmsg_rtn ", step.offset));
  put<T>(state, step.result, step.offset == kRealTime ? tick(state) : 0);
}

// clang-format off
#define WITH_EXEC(name, expression, givesNew) \
  case s_##name##_b32: return saveExec<u32, [](u32 a, u32 b) { return expression; }, givesNew>; \
  case s_##name##_b64: return saveExec<u64, [](u64 a, u64 b) { return expression; }, givesNew>
#define LOGIC(name, expression) \
  case s_##name##_b32: return tested<[](u32 a, u32 b) { return expression; }>; \
  case s_##name##_b64: return tested<[](u64 a, u64 b) { return expression; }>; \
  WITH_EXEC(name##_saveexec, expression, false)
#define COMPARE(name, Compare) \
  case s_cmp_##name##_i32: return compare<i32, Compare>; \
  case s_cmp_##name##_u32: return compare<u32, Compare>; \
  case s_cmpk_##name##_i32: return compareImmediate<i32, Compare>; \
  case s_cmpk_##name##_u32: return compareImmediate<u32, Compare>
// clang-format on

}  // namespace

Handler scalarHandler(isa::ScalarOp op) {
  using enum isa::ScalarOp;
  using S = State;
  using I = const Step;
  switch (op) {
    LOGIC(and, (a & b));
    LOGIC(or, a | b);
    LOGIC(xor, a ^ b);
    LOGIC(andn2, a & ~b);
    LOGIC(orn2, a | ~b);
    LOGIC(nand, ~(a & b));
    LOGIC(nor, ~(a | b));
    LOGIC(xnor, ~(a ^ b));
    WITH_EXEC(andn1_saveexec, (~a & b), false);
    WITH_EXEC(orn1_saveexec, ~a | b, false);
    WITH_EXEC(andn1_wrexec, (~a & b), true);
    WITH_EXEC(andn2_wrexec, (a & ~b), true);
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
    case s_mul_hi_u32: return plain<highProduct<u32>>;
    case s_mul_hi_i32: return plain<highProduct<i32>>;
    case s_add_nc_u64: return plain<[](u64 a, u64 b) { return a + b; }>;
    case s_sub_nc_u64: return plain<[](u64 a, u64 b) { return a - b; }>;
    case s_mul_u64: return plain<[](u64 a, u64 b) { return a * b; }>;
    case s_lshl1_add_u32: return shiftAndAdd<1>;
    case s_lshl2_add_u32: return shiftAndAdd<2>;
    case s_lshl3_add_u32: return shiftAndAdd<3>;
    case s_lshl4_add_u32: return shiftAndAdd<4>;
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
    case s_wqm_b32: return tested<wholeQuads<u32>>;
    case s_wqm_b64: return tested<wholeQuads<u64>>;
    case s_quadmask_b32: return tested<quadsInUse<u32>>;
    case s_quadmask_b64: return tested<quadsInUse<u64>>;
    case s_bitreplicate_b64_b32: return plain<doubledBits>;
    case s_pack_ll_b32_b16: return plain<[](u32 a, u32 b) { return (a & 0xffff) | b << 16; }>;
    case s_pack_lh_b32_b16: return plain<[](u32 a, u32 b) { return (a & 0xffff) | (b & 0xffff0000); }>;
    case s_pack_hl_b32_b16: return plain<[](u32 a, u32 b) { return (a >> 16) | b << 16; }>;
    case s_pack_hh_b32_b16: return plain<[](u32 a, u32 b) { return (a >> 16) | (b & 0xffff0000); }>;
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

    case s_getreg_b32: return readHardware;
    case s_setreg_b32:
    case s_setreg_imm32_b32: return writeHardware;
    case s_set_gpr_idx_on: return startIndexing;
    case s_set_gpr_idx_idx: return setIndex;
    case s_sendmsg_rtn_b32: return askByMessage<u32>;
    case s_sendmsg_rtn_b64: return askByMessage<u64>;
    case s_barrier_signal:
    case s_barrier_signal_isfirst: return signalBarrier;

    case s_getpc_b64: return [](S& s, I& i) { s.setPair(i.result, s.next); };
    case s_setpc_b64:
    case s_swappc_b64: return call;
    case s_call_b64:
      return [](S& s, I& i) {
        s.setPair(i.result, std::exchange(s.next, s.next + 4 * i64{signedImmediate(i)}));
      };

    case s_memtime:
    case s_memrealtime: return [](S& s, I& i) { s.setPair(i.result, tick(s)); };
  }
  return nullptr;
}

Handler controlHandler(isa::ControlOp op) {
  using enum isa::ControlOp;
  using S = State;
  using I = const Step;
  switch (op) {
    case s_branch: return branch<[](S&) { return true; }>;
    case s_cbranch_scc0: return branch<[](S& s) { return !s.scc; }>;
    case s_cbranch_scc1: return branch<[](S& s) { return s.scc; }>;
    case s_cbranch_vccz: return branch<[](S& s) { return s.mask(isa::kVcc) == 0; }>;
    case s_cbranch_vccnz: return branch<[](S& s) { return s.mask(isa::kVcc) != 0; }>;
    case s_cbranch_execz: return branch<[](S& s) { return s.exec() == 0; }>;
    case s_cbranch_execnz: return branch<[](S& s) { return s.exec() != 0; }>;
    case s_barrier: return [](S& s, I&) { s.status = Wave::Status::AtBarrier; };
    case s_endpgm: return [](S& s, I&) { s.status = Wave::Status::Finished; };
    case s_trap: return [](S&, I& i) { trap(cat("s_trap ", i.offset)); };
    case s_barrier_wait: return waitAtBarrier;
    case ds_gws_barrier: return waitForGrid;
    case s_sendmsg: return sendMessage;
    case s_sethalt: return [](S&, I& i) { (i.offset & 1) != 0 ? trap("the wave halts") : void(); };
    case s_code_end: return [](S&, I&) { trap("the wave has run past the end of the code"); };
    case s_round_mode: return setFloatMode<0>;
    case s_denorm_mode: return setFloatMode<4>;
    case s_set_gpr_idx_mode: return setIndexed;
    case s_set_gpr_idx_off: return [](S& s, I&) { s.setMode(s.mode & ~isa::KernelConfig::kIndexesVgprs); };
  }
  return nullptr;
}

}  // namespace lockstep::sim::wave::gcn
