#include "sim/wave/gcn/step.h"
#include "sim/wave/integers.h"

namespace lockstep::sim::wave::gcn {
namespace {

using isa::Dpp;

/// The lane that `lane` reads. Beyond the wave if there is none.
unsigned dppSource(u32 control, unsigned lane) {
  if (control < Dpp::RowShiftLeft) return (lane & ~3U) | (control >> 2 * (lane % 4) & 3);
  const unsigned row = lane & ~15U;
  const unsigned column = lane % 16;
  const unsigned distance = control % 16;
  switch (control < Dpp::WaveShiftLeft || control >= Dpp::RowShare ? control - distance : control) {
    case Dpp::RowShare: return row + distance;
    case Dpp::RowXor: return lane ^ distance;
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
  const u32 kept = pattern & 31;
  if (pattern >= 0xe000)  // The order of an FFT.
    return (lane & (32 | kept)) | reverseBits<u32>(lane) >> 27 >> std::popcount(kept);
  if (pattern >= 0xc000) {
    const u32 distance = pattern >> 5 & 31;
    return (lane & (32 | kept)) | ((lane + ((pattern & 0x400) != 0 ? -distance : distance)) & ~kept & 31);
  }
  if ((pattern & 0x8000) != 0) return dppSource(pattern & 255, lane);
  return (lane & 32) | ((((lane & pattern) | pattern >> 5) ^ pattern >> 10) & 31);
}

void permute(State& state, const Step& step) {
  Row moved;
  const Mask written = permuteLanes(moved, state.vgpr(step.sources[permutedSource(step)]), state, step);
  state.rows->blend(state.vgpr(step.result), moved, written);
}

/// Fills `to` from the lanes that `sourceOf` names, and returns the active lanes that have a source. The
/// others get zero.
template <class SourceOf>
Mask gather(Row& to, const Row& from, Mask exec, Mask readable, SourceOf sourceOf) {
  const Row values = from;
  Mask bound = 0;
  to.fill(0);
  forEachLane(exec, [&](unsigned lane) {
    const unsigned source = sourceOf(lane);
    if (!isActive(readable, source)) return;
    to[lane] = values[source];
    bound |= Mask{1} << lane;
  });
  return bound;
}

/// Within each row of 16 lanes, or from the row beside it.
Mask permuteRows(Row& to, const Row& from, State& state, const Step& step, bool crosses) {
  const bool fetchesInactive = (step.opSel & 1) != 0;
  const bool zeroesUnbound = (step.opSel & 2) != 0;
  const bool isByLane = step.inputs[1].kind == Input::Kind::Vector;
  const u64 selectors =
      isByLane ? 0 : static_cast<u32>(step.inputs[1].scalar(state)) | step.inputs[2].scalar(state) << 32;
  const Mask bound =
      gather(to, from, state.exec(), fetchesInactive ? kAllLanes : state.exec(), [&](unsigned lane) {
        const u32 column = isByLane ? state.vgpr(step.sources[1])[lane] : selectors >> 4 * (lane % 16);
        return ((lane & ~15U) ^ (crosses ? 16 : 0)) | (column & 15);
      });
  return zeroesUnbound ? state.exec() : bound;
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
  state.scalars[step.result] = state.vgpr(step.sources[0])[step.inputs[1].scalar(state) % state.lanes];
}

void writeLane(State& state, const Step& step) {
  state.vgpr(step.result)[step.inputs[1].scalar(state) % state.lanes] = step.inputs[0].scalar(state);
}

}  // namespace

unsigned permutedSource(const Step& step) {
  return step.format == isa::Format::Ds && step.opcode != Opcode::ds_swizzle_b32 ? isa::kData : 0;
}

Mask permuteLanes(Row& to, const Row& from, State& state, const Step& step) {
  const Mask exec = state.exec();
  const auto addressed = [&](unsigned lane) {
    const u32 reach = state.instructionSet->permutesInHalves ? kNarrowLanes : state.lanes;
    return (lane & ~(reach - 1)) |
           ((state.vgpr(step.sources[isa::kAddress])[lane] + step.offset) / 4 & (reach - 1));
  };
  switch (static_cast<isa::CrossLaneOp>(step.opcode)) {
    using enum isa::CrossLaneOp;
    case v_permlane16_b32:
    case v_permlane16_var_b32: return permuteRows(to, from, state, step, false);
    case v_permlanex16_b32:
    case v_permlanex16_var_b32: return permuteRows(to, from, state, step, true);
    case v_permlane64_b32:
      return gather(to, from, exec, state.allLanes, [](unsigned lane) { return lane ^ 32; });
    case ds_swizzle_b32:
      gather(to, from, exec, exec, [&](unsigned lane) { return swizzleSource(step.offset, lane); });
      break;
    case ds_bpermute_b32: gather(to, from, exec, exec, addressed); break;
    case ds_bpermute_fi_b32: gather(to, from, exec, kAllLanes, addressed); break;
    case ds_permute_b32:
      to.fill(0);
      forEachLane(exec, [&](unsigned lane) { to[addressed(lane)] = from[lane]; });
      break;
    case v_readfirstlane_b32:
    case v_readlane_b32:
    case v_writelane_b32:
    case v_movrels_b32:
    case v_movreld_b32:
    case v_movrelsd_b32: return 0;
  }
  return exec;
}

Mask moveAcrossLanes(Row& to, const Row& from, const Dpp& dpp, Mask exec) {
  const Mask readable = dpp.fetchesInactive ? kAllLanes : exec;
  if (dpp.isOfEight) {
    gather(to, from, exec, readable,
           [&](unsigned lane) { return (lane & ~7U) | (dpp.control >> 3 * (lane % 8) & 7); });
    return exec;
  }
  const Mask bound =
      gather(to, from, exec, readable, [&](unsigned lane) { return dppSource(dpp.control, lane); });
  Mask enabled = 0;
  for (unsigned quad = 0; quad < kLanes / 4; ++quad)
    enabled |= Mask{15} * (dpp.rowMask >> quad / 4 & dpp.bankMask >> quad % 4 & 1) << 4 * quad;
  return enabled & (dpp.zeroesUnbound ? exec : bound);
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
    case v_permlane16_b32:
    case v_permlane16_var_b32:
    case v_permlanex16_b32:
    case v_permlanex16_var_b32:
    case v_permlane64_b32:
    case ds_swizzle_b32:
    case ds_permute_b32:
    case ds_bpermute_fi_b32:
    case ds_bpermute_b32: return permute;
  }
  return nullptr;
}

}  // namespace lockstep::sim::wave::gcn
