#include <cstring>

#include "jit/support/strings.h"
#include "sim/wave/fault.h"
#include "sim/wave/r600/state.h"

namespace lockstep::sim::wave::r600 {
namespace {

using isa::Opcode;

Mask lanesOf(const State& state, const isa::Alu& inst) {
  if (inst.predication == isa::Predication::Off) return state.active;
  return state.active & (inst.predication == isa::Predication::WhereOne ? state.predicate : ~state.predicate);
}

u32& indexed(State& state, const isa::Source& gpr, unsigned lane) {
  const u32 number = gpr.select + state.addressRegister[lane];
  if (number >= isa::kGprs) trap(cat("out-of-bounds access to register ", static_cast<i32>(number)));
  return state.gpr(number, gpr.channel)[lane];
}

u32 cachedConstant(State& state, const isa::Source& source) {
  const isa::CacheLock& lock = state.locks[(source.select - isa::kCache0) / 32];
  const unsigned place = source.select % 32;
  if (place >= 16U * lock.lines) trap("a read of a constant that the clause has not locked");
  const u32 offset = 16 * (16 * lock.firstLine + place) + 4 * source.channel;
  if (lock.buffer == isa::kFrameBuffer && offset == 0) return state.frames;
  if (lock.buffer != 0) trap(cat("a read of constant buffer ", u32{lock.buffer}));
  u32 word = 0;
  std::memcpy(&word, state.global.read(state.arguments + offset, 4), 4);
  return word;
}

/// A source that is the same in all lanes.
u32 uniformSource(State& state, const DecodedBundle& bundle, const isa::Source& source) {
  if (source.isCached()) return cachedConstant(state, source);
  switch (source.select) {
    case isa::kWaveId: return state.waveId;
    case isa::kZero: return 0;
    case isa::kFloatOne: return std::bit_cast<u32>(1.0F);
    case isa::kOne: return 1;
    case isa::kMinusOne: return ~u32{0};
    case isa::kFloatHalf: return std::bit_cast<u32>(0.5F);
    case isa::kLiteral: return bundle.literals[source.channel];
    default: trap(cat("unknown source ", source.select));
  }
}

const Row& read(State& state, const DecodedBundle& bundle, const isa::Source& source, Mask lanes,
                Row& spare) {
  if (source.isGpr() && !source.relative) return state.gpr(source.select, source.channel);
  if (source.select == isa::kPreviousVector) return state.results[state.current ^ 1][source.channel];
  if (source.select == isa::kPreviousScalar) return state.results[state.current ^ 1][isa::kTransSlot];
  if (source.relative) {
    if (!source.isGpr()) trap("an indexed source that is not a register");
    spare.fill(0);
    forEachLane(lanes, [&](unsigned lane) { spare[lane] = indexed(state, source, lane); });
  } else if (source.select == isa::kQueuePop) {
    if (state.queue.empty()) trap("a read of the empty local-memory queue");
    spare = state.queue.front();
    state.queue.pop_front();
  } else {
    spare.fill(uniformSource(state, bundle, source));
  }
  return spare;
}

void compute(State& state, const DecodedBundle& bundle, const Operation& operation) {
  const isa::Alu& inst = operation.inst;
  const Mask lanes = lanesOf(state, inst);
  std::array<Row, 3> spares;
  std::array<const Row*, 3> sources{state.gprs.data(), state.gprs.data(), state.gprs.data()};
  for (unsigned i = 0; i < isa::rowOf(inst.opcode).sources; ++i)
    sources[i] = &read(state, bundle, inst.sources[i], lanes, spares[i]);
  const Row& a = *sources[0];
  std::array<Row, isa::kSlots>& results = state.results[state.current];
  Row& result = results[operation.slot];
  if (operation.arithmetic != nullptr) return operation.arithmetic(result, a, *sources[1], *sources[2]);
  switch (inst.opcode) {
    case Opcode::GROUP_BARRIER: return;
    case Opcode::MOVA_INT: result = a; return;
    case Opcode::MBCNT_32HI_INT:
      result = mapLanes([&](unsigned lane) { return std::popcount(a[lane] & lowMask(lane) >> 32); });
      return;
    case Opcode::MBCNT_32LO_ACCUM_PREV_INT:
      result = mapLanes([&](unsigned lane) {
        return std::popcount(a[lane] & lowMask(lane)) + results[operation.slot + 1][lane];
      });
      return;
    default: return accessLocal(state, inst.opcode, a, *sources[1], lanes);
  }
}

void run(State& state, const DecodedBundle& bundle) {
  state.current ^= 1;
  for (const Operation& operation : bundle.operations) compute(state, bundle, operation);
  Mask predicate = state.predicate;
  for (const Operation& operation : bundle.operations) {
    const isa::Alu& inst = operation.inst;
    const Row& result = state.results[state.current][operation.slot];
    const Mask lanes = lanesOf(state, inst);
    if (inst.opcode == Opcode::MOVA_INT) writeLanes(state.addressRegister, result, lanes);
    if (inst.updatesMask || inst.updatesPredicate) {
      const Mask holds = maskWhere([&](unsigned lane) { return result[lane] == 0; });
      if (inst.updatesMask) state.activeAfterClause &= holds | ~lanes;
      if (inst.updatesPredicate) predicate ^= (predicate ^ holds) & lanes;
    }
    if (!inst.writes) continue;
    if (inst.result.relative) {
      forEachLane(lanes, [&](unsigned lane) { indexed(state, inst.result, lane) = result[lane]; });
    } else {
      writeLanes(state.gpr(inst.result.select, inst.result.channel), result, lanes);
    }
  }
  state.predicate = predicate;
}

}  // namespace

void execute(State& state, const DecodedBundle& bundle) {
  static const auto best = Vectorised<run>::best();
  best(state, bundle);
}

}  // namespace lockstep::sim::wave::r600
