#pragma once

#include "tools/debug/replay.h"

namespace lockstep::debug {

/// What one work-item of the current group sees.
struct View {
  sim::wave::Wave& state() const { return replay.group().wave(wave); }
  Mask active() const { return replay.track(wave).active(); }
  u32 laneCount() const {
    const u32 lanes = replay.subject().info().waveLanes;
    return std::min(lanes, replay.subject().launch.grid.groupSize() - wave * lanes);
  }
  sim::Extent globalId() const { return replay.group().globalId(wave, lane); }
  /// An id, with as many axes as the launch has.
  std::string spell(const sim::Extent& id) const;
  /// As in `group 1, wave 0, lane 3, work-item 67`.
  std::string describe() const;

  /// The same place, in a space that is not generic.
  std::pair<Space, u64> resolve(Space space, u64 address) const;
  /// Whether nothing has set any of these bytes, as far as the checks know.
  bool isUnset(Space space, u64 address, u64 size) const;
  /// Where a byte lies in `replay.memory(space)`. Private memory is a part of global memory.
  u64 locate(Space space, u64 address) const;
  /// Throws a Failure outside the allocations.
  u64 load(Space space, u64 address, Type type) const;
  /// Throws a Failure unless one allocation holds all these bytes.
  void requireWhole(Space space, u64 address, u64 size) const;
  /// As in `%out+16`, or empty.
  std::string nameOf(Space space, u64 address) const;

  const Replay& replay;
  u32 wave = 0;
  u32 lane = 0;
};

}  // namespace lockstep::debug
