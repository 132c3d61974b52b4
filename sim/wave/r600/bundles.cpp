#include "jit/support/strings.h"
#include "sim/wave/r600/state.h"

namespace lockstep::sim::wave::r600 {
namespace {

u32& indexed(State& state, u32 row, unsigned lane, u32& beyond) {
  const u32 number = row / isa::kChannels + state.addressRegister[lane];
  if (number < isa::kGprs) return state.gpr(number, row % isa::kChannels)[lane];
  if (state.trapsOnRegisterIndex)
    trapOutOfBounds(cat("out-of-bounds access to register ", static_cast<i32>(number)), lane);
  return beyond;
}

void modify(Row& to, const Row& from, u32 kept, u32 flipped) {
  Row row;
  for (unsigned lane = 0; lane < kLanes; ++lane) row[lane] = (from[lane] & kept) ^ flipped;
  for (unsigned lane = 0; lane < kLanes; ++lane) to[lane] = row[lane];
}

[[gnu::noinline]] const Row* read(State& state, const Input& input, const isa::Alu& inst, Row& spare) {
  u32 value = input.value;
  switch (input.kind) {
    case Input::Kind::Register: return &state.gprs[value];
    case Input::Kind::Previous: return &state.results[state.current ^ 1][value];
    case Input::Kind::Neighbour: return &state.results[state.current][value];
    case Input::Kind::Constant: return input.row;
    case Input::Kind::Indexed:
      kRows.fill(spare, 0);
      forEachLane(lanesOf(state, inst), [&](unsigned lane) {
        spare[lane] = indexed(state, value, lane, state.gpr(0, value % isa::kChannels)[lane]);
      });
      return &spare;
    case Input::Kind::Queue:
      if (state.queueHead == state.queue.size()) trapOnHazard("a read of the empty local-memory queue");
      kRows.blend(spare, state.queue[state.queueHead++], kAllLanes);
      return &spare;
    case Input::Kind::Argument: state.global.loadUniform(state.arguments + input.value, {&value, 1}); break;
    case Input::Kind::Frames: value = state.frames; break;
    case Input::Kind::WaveId: value = state.waveId; break;
  }
  kRows.fill(spare, value);
  return &spare;
}

[[gnu::always_inline]] inline void compute(State& state, const Operation& operation, Row& result) {
  std::array<Row, 3> spares;
  LaneOperands operands{.result = &result};
  for (unsigned i = 0; i < operation.inputCount; ++i) {
    const Input& input = operation.inputs[i];
    operands.sources[i] = input.kind == Input::Kind::Register ? &state.gprs[input.value]
                          : input.row                         ? input.row
                                                              : read(state, input, operation.inst, spares[i]);
    if (!operation.isModified || (input.kept == ~u32{0} && input.flipped == 0)) continue;
    kVectorised<modify>(spares[i], *operands.sources[i], input.kept, input.flipped);
    operands.sources[i] = &spares[i];
  }
  if (operation.compute != nullptr) {
    operation.compute(operands);
  } else if (operation.inputCount != 0) {
    accessLocal(state, operation.inst.opcode, operands, lanesOf(state, operation.inst));
  }
}

void sumProducts(std::array<Row, isa::kSlots>& results) {
  const auto sum = [](float x, float y, float z, float w) { return x + y + z + w; };
  laneByLane<sum>()({{results.data(), &results[1], &results[2], &results[3]}, results.data()});
  results[1] = results[2] = results[3] = results[0];
}

void finish(State& state, const isa::Alu& inst, Row& result, Mask& predicate) {
  const Mask lanes = lanesOf(state, inst);
  if (inst.clamp || inst.omod != isa::OutputScale::One) {
    const Detail how{static_cast<u32>(inst.omod) | (inst.clamp ? kClampResult | kClampNan : 0)};
    laneByLane<scaledAndClamped<float>>()({{&result}, &result, nullptr, {}, how});
  }
  if (inst.opcode == isa::Opcode::MOVA_INT) kRows.blend(state.addressRegister, result, lanes);
  if (inst.updatesMask || inst.updatesPredicate) {
    const Mask holds = kRows.lanesWith(result, 0);
    if (inst.updatesMask) state.activeAfterClause &= holds | ~lanes;
    if (inst.updatesPredicate) predicate ^= (predicate ^ holds) & lanes;
  }
  if (!inst.writes) return;
  const u32 row = inst.result.select * isa::kChannels + inst.result.channel;
  if (!inst.result.relative) return kRows.blend(state.gprs[row], result, lanes);
  forEachLane(lanes, [&](unsigned lane) { indexed(state, row, lane, result[lane]) = result[lane]; });
}

}  // namespace

void execute(State& state, const DecodedBundle& bundle) {
  state.current ^= 1;
  std::array<Row, isa::kSlots>& results = state.results[state.current];
  const bool isFull = state.active == kAllLanes;
  for (const Operation& operation : bundle.operations)
    compute(state, operation,
            isFull && operation.isDirect ? state.gprs[operation.row] : results[operation.slot]);
  if (isFull && bundle.isDirect) return;
  if (bundle.isDotProduct) sumProducts(results);
  Mask predicate = state.predicate;
  for (const Operation& operation : bundle.operations) {
    if (isFull && operation.isDirect) continue;
    operation.isPlain ? kRows.blend(state.gprs[operation.row], results[operation.slot], state.active)
                      : finish(state, operation.inst, results[operation.slot], predicate);
  }
  state.predicate = predicate;
}

}  // namespace lockstep::sim::wave::r600
