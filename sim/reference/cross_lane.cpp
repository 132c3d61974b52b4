// From AMD's manuals for GCN 3 and RDNA.
#include "sim/reference/cross_lane.h"

namespace lockstep::reference {
namespace {

using enum ir::Intrinsic;
using Wave = std::array<Participant, kWaveLanes>;

constexpr unsigned kRowLanes = 16;
constexpr unsigned kNoLane = kWaveLanes;

bool isActive(const Participant& item) { return !item.arguments.empty(); }

unsigned swizzleSource(unsigned lane, u64 pattern) {
  if ((pattern & 0x8000) != 0) return (lane & ~3U) | (pattern >> 2 * (lane % 4) & 3);
  return (lane & 32) | (((lane & pattern) | pattern >> 5) ^ pattern >> 10) % 32;
}

unsigned dppSource(unsigned lane, u64 control) {
  const unsigned row = lane - lane % kRowLanes;
  const unsigned column = lane % kRowLanes;
  const unsigned count = control % 16;
  if (control < 0x100) return swizzleSource(lane, control | 0x8000);
  if (control < 0x110) return column + count < kRowLanes ? lane + count : kNoLane;
  if (control < 0x120) return column >= count ? lane - count : kNoLane;
  if (control < 0x130) return row + (column - count) % kRowLanes;
  if (control / 16 == 0x15) return row + count;
  if (control / 16 == 0x16) return lane ^ count;
  switch (control) {
    case 0x130: return lane + 1;
    case 0x134: return (lane + 1) % kWaveLanes;
    case 0x138: return lane == 0 ? kNoLane : lane - 1;
    case 0x13c: return (lane - 1) % kWaveLanes;
    case 0x140: return lane ^ 15;
    case 0x141: return lane ^ 7;
    case 0x142: return row == 0 ? kNoLane : row - 1;
    case 0x143: return lane < 32 ? kNoLane : 31;
    default: notSupported("an unknown DPP control");
  }
}

Lane ballot(const Wave& wave, unsigned width) {
  Integer bits(width, 0);
  Integer unknown(width, 0);
  Doubt why = Doubt::Choice;
  for (unsigned lane = 0; lane < kWaveLanes; ++lane) {
    if (!isActive(wave[lane])) continue;
    const Lane& vote = wave[lane].arguments[0];
    if (vote.poison) return Lane::poisonous(width, Doubt::Choice);
    bits = bits | vote.bits.zext(width).shl(lane);
    unknown = unknown | vote.unknown.zext(width).shl(lane);
    why = worse(why, vote.doubt);
  }
  return {bits, unknown, why};
}

/// Element `element` of the result of `lane`.
Lane resultOf(ir::Intrinsic id, unsigned width, const Wave& wave, unsigned lane, std::size_t element,
              const WaveModel& model) {
  const std::span<const Lane> own = wave[lane].arguments;
  const std::size_t count = wave[lane].result.size();
  const Participant& first = *std::ranges::find_if(wave, isActive);
  const auto numberAt = [](const Participant& item, std::size_t i) {
    return definite(item.arguments[i], "a lane's number").low();
  };
  const auto valueIn = [&](unsigned source, std::size_t i, const Lane& otherwise) {
    return source != kNoLane && isActive(wave[source]) ? wave[source].arguments[i] : otherwise;
  };
  const auto addressedBy = [&](unsigned from) -> unsigned {
    return from - from % model.permuteReach + numberAt(wave[from], 0) / 4 % model.permuteReach;
  };
  const Lane zero(Integer(width, 0));
  Lane anything = Lane::anything(width, Doubt::Choice);
  switch (id) {
    case ReadFirstLane: return first.arguments[element];
    case ReadLane: return valueIn(numberAt(first, count) % model.lanes, element, anything);
    case WriteLane:
      return numberAt(first, count) % model.lanes == lane ? first.arguments[element]
                                                          : own[count + 1 + element];
    case PullLanes: return valueIn(addressedBy(lane), 1, zero);
    case PushLanes:
      for (unsigned source = kWaveLanes; source-- > 0;) {
        if (isActive(wave[source]) && addressedBy(source) == lane) return wave[source].arguments[1];
      }
      return Lane(Integer(width, 0));
    case SwapHalves: return model.lanes == kWaveLanes ? valueIn(lane ^ 32, element, anything) : anything;
    case PermuteEights:
      return valueIn(lane / 8 * 8 + (own[count].bits.low() >> 3 * (lane % 8) & 7), element, zero);
    case PermuteRow:
    case PermuteOtherRow:
    case PermuteRowByLane:
    case PermuteOtherRowByLane: {
      const bool isByLane = id == PermuteRowByLane || id == PermuteOtherRowByLane;
      const u64 column =
          isByLane ? numberAt(wave[lane], 2) : numberAt(first, 2 * count + lane / 8 % 2) >> 4 * (lane % 8);
      const unsigned row = lane / kRowLanes ^ (id == PermuteOtherRow || id == PermuteOtherRowByLane ? 1 : 0);
      const bool fetchesInactive = !own.end()[-2].bits.isZero();
      return valueIn(row * kRowLanes + column % kRowLanes, count + element,
                     fetchesInactive            ? anything
                     : own.back().bits.isZero() ? own[element]
                                                : zero);
    }
    case SwizzleLanes:
      // Later GPUs read these as a rotation or the order of an FFT.
      if (own[1].bits.low() % 0x10000 >= 0xc000) return anything;
      return valueIn(swizzleSource(lane, own[1].bits.low()), 0, zero);
    default: {
      const std::span<const Lane> controls = own.subspan(2 * count);
      if (!controls[1].bits.bit(lane / kRowLanes) || !controls[2].bits.bit(lane % kRowLanes / 4))
        return own[element];
      const u64 control = controls[0].bits.low();
      const unsigned source = dppSource(lane, control);
      // The manual does not say what a broadcast gives the rows before its source.
      if (source == kNoLane && control >= 0x142) return anything;
      return valueIn(source, count + element, controls[3].bits.isZero() ? own[element] : zero);
    }
  }
}

}  // namespace

void runCrossLane(ir::Intrinsic id, unsigned width, const Wave& wave, const WaveModel& model) {
  const Lane votes = id == Ballot ? ballot(wave, width) : Lane();
  for (unsigned lane = 0; lane < kWaveLanes; ++lane) {
    for (std::size_t element = 0; element < wave[lane].result.size(); ++element)
      wave[lane].result[element] = id == Ballot ? votes : resultOf(id, width, wave, lane, element, model);
  }
}

}  // namespace lockstep::reference
