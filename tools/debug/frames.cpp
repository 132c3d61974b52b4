#include "tools/debug/frames.h"

#include <algorithm>

#include "sim/wave/gcn/wave.h"

namespace lockstep::debug {

std::vector<Frame> framesOf(const Replay& replay, u32 wave) {
  const SourceMap& source = replay.subject().module.source();
  const Track& track = replay.track(wave);
  const Site& site = track.site();
  // An R600 bundle may have the code of several lines.
  const bool isOnLine = site.step && site.step->parts.size() > 1 && !site.lines.empty();
  const u32 line =
      isOnLine && std::ranges::count(site.lines, track.line()) == 0 ? site.lines[0] : track.line();
  u64 address = isOnLine ? addressOf(site, replay.sites().lines()[line], source)
                         : replay.group().wave(wave).programCounter();
  std::vector<Frame> frames;
  for (u32 depth = track.calls().size();; address = track.calls()[--depth].address) {
    for (const SourceMap::Frame& frame :
         frames.empty() ? usersFramesAt(source, address) : source.framesAt(address))
      frames.push_back({frame, address, depth});
    if (frames.empty()) frames.push_back({{}, address, depth});
    if (depth == 0) return frames;
  }
}

u64 endOfInlinedCall(const Replay& replay, u32 wave, u32 frame) {
  const SourceMap& source = replay.subject().module.source();
  const Frame own = framesOf(replay, wave)[frame];
  u64 end = 0;
  if (own.call == kNone) return end;
  for (const ListedStep& step : source.stepsOf(*source.functionAt(own.address))) {
    const auto isInside = [&](const ListedStep::Part& part) {
      return std::ranges::count(source.framesAt(part.address), own.call, &SourceMap::Frame::call) != 0;
    };
    if (step.kind != ListedStep::Kind::Clause && std::ranges::any_of(step.parts, isInside))
      end = step.address() + step.size;
  }
  return end;
}

std::optional<u32> startOfFrame(const Replay& replay, u32 wave, const Frame& frame, u32 base) {
  if (frame.realDepth == 0) return 0;
  if (base - Track::kStackPointer > 1) return std::nullopt;
  const std::span<const Track::Call> calls = replay.track(wave).calls();
  const u32 start =
      frame.realDepth < calls.size()
          ? calls[frame.realDepth].stack[base - Track::kStackPointer]
          : static_cast<sim::wave::gcn::GcnWave&>(replay.group().wave(wave)).state().scalars[base];
  // Outside the function's body, it is still or again the caller's.
  if (start < calls[frame.realDepth - 1].stack[0]) return std::nullopt;
  // Where the hardware does not set up the scratch memory, it counts the bytes of all lanes.
  const bool countsOneLane = targets::gcn::instructionSetOf(replay.subject().gpu().target).scratchBase ==
                             targets::gcn::ScratchBase::SetByHardware;
  return countsOneLane ? start : start / replay.subject().info().waveLanes;
}

}  // namespace lockstep::debug
