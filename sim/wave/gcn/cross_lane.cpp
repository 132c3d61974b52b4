#include "sim/wave/gcn/step.h"

namespace lockstep::sim::wave::gcn {
namespace {

using isa::Dpp;

/// The lane that `lane` reads. Beyond the wave if there is none.
unsigned dppSource(u32 control, unsigned lane) {
  if (control < Dpp::RowShiftLeft) return (lane & ~3U) | (control >> 2 * (lane % 4) & 3);
  const unsigned row = lane & ~15U;
  const unsigned column = lane % 16;
  const unsigned distance = control % 16;
  switch (control < Dpp::WaveShiftLeft ? control - distance : control) {
    case Dpp::RowShiftLeft: return column + distance < 16 ? lane + distance : kLanes;
    case Dpp::RowShiftRight: return column >= distance ? lane - distance : kLanes;
    case Dpp::RowRotateRight: return row + (column - distance) % 16;
    case Dpp::WaveShiftLeft: return lane + 1;
    case Dpp::WaveRotateLeft: return (lane + 1) % kLanes;
    case Dpp::WaveShiftRight: return lane - 1;
    case Dpp::WaveRotateRight: return (lane - 1) % kLanes;
    case Dpp::RowMirror: return lane ^ 15;
    case Dpp::RowHalfMirror: return lane ^ 7;
    case Dpp::Broadcast15: return row - 1;
    default: return lane >= 32 ? 31 : kLanes;
  }
}

bool isActive(Mask exec, unsigned lane) { return lane < kLanes && (exec >> lane & 1) != 0; }

unsigned swizzleSource(u32 pattern, unsigned lane) {
  if ((pattern & 0x8000) != 0) return dppSource(pattern & 255, lane);
  return (lane & 32) | ((((lane & pattern) | pattern >> 5) ^ pattern >> 10) & 31);
}

void permute(State& state, const Step& step) {
  Row moved;
  permuteLanes(moved,
               state.vgpr(step.sources[step.opcode == Opcode::ds_swizzle_b32 ? isa::kAddress : isa::kData]),
               state, step);
  kRows.blend(state.vgpr(step.result), moved, state.exec());
}

Row& indexed(State& state, Operand first, Row& beyond) {
  const u32 number = state.scalars[isa::kM0] + first - isa::kV0;
  if (isa::isVgpr(first) && number < state.vgprCount) return state.vgprs[number];
  if (state.trapsOnRegisterIndex) trapOutOfBounds("out-of-bounds relative register");
  return beyond;
}

template <bool kIndexesSource, bool kIndexesResult>
void moveRelative(State& state, const Step& step) {
  Row value;
  if (kIndexesSource) {
    value = indexed(state, step.sources[0], state.vgprs[0]);
  } else if (isa::isVgpr(step.sources[0])) {
    value = state.vgpr(step.sources[0]);
  } else {
    value.fill(step.inputs[0].scalar(state));
  }
  kRows.blend(kIndexesResult ? indexed(state, step.result, value) : state.vgpr(step.result), value,
              state.exec());
}

void readFirstLane(State& state, const Step& step) {
  state.scalars[step.result] = state.vgpr(step.sources[0])[std::countr_zero(state.exec()) % kLanes];
}

void readLane(State& state, const Step& step) {
  state.scalars[step.result] = state.vgpr(step.sources[0])[step.inputs[1].scalar(state) % kLanes];
}

void writeLane(State& state, const Step& step) {
  state.vgpr(step.result)[step.inputs[1].scalar(state) % kLanes] = step.inputs[0].scalar(state);
}

}  // namespace

void permuteLanes(Row& to, const Row& from, State& state, const Step& step) {
  to.fill(0);
  forEachLane(state.exec(), [&](unsigned lane) {
    const unsigned other = step.opcode == Opcode::ds_swizzle_b32
                               ? swizzleSource(step.offset, lane)
                               : (state.vgpr(step.sources[isa::kAddress])[lane] + step.offset) / 4 % kLanes;
    if (step.opcode == Opcode::ds_permute_b32) {
      to[other] = from[lane];
    } else if (isActive(state.exec(), other)) {
      to[lane] = from[other];
    }
  });
}

Mask moveAcrossLanes(Row& to, const Row& from, const Dpp& dpp, Mask exec) {
  Mask written = 0;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    const unsigned source = dppSource(dpp.control, lane);
    const bool isBound = isActive(exec, source);
    to[lane] = isBound ? from[source] : 0;
    const bool isEnabled = (dpp.rowMask >> lane / 16 & dpp.bankMask >> lane / 4 % 4 & 1) != 0;
    written |= Mask{isEnabled && (isBound || dpp.zeroesUnbound)} << lane;
  }
  return written & exec;
}

Handler crossLaneHandler(isa::CrossLaneOp op) {
  using enum isa::CrossLaneOp;
  switch (op) {
    case v_readfirstlane_b32: return readFirstLane;
    case v_readlane_b32: return readLane;
    case v_writelane_b32: return writeLane;
    case v_movrels_b32: return moveRelative<true, false>;
    case v_movreld_b32: return moveRelative<false, true>;
    case v_movrelsd_b32: return moveRelative<true, true>;
    case ds_swizzle_b32:
    case ds_permute_b32:
    case ds_bpermute_b32: return permute;
  }
  return nullptr;
}

}  // namespace lockstep::sim::wave::gcn
