#pragma once

#include <utility>
#include "sim/wave/check/bounds.h"

namespace lockstep::sim::wave::check {

/// Acts on what instrumented code tells of its source, by its stores to the markers' words.
class Markers {
 public:
  Markers(const Dispatch& dispatch, Log& log, Races& races);

  void startGroup();
  bool holds(u64 address) const { return address - first_ < 4 * markers_.size(); }
  void run(u64 address, Mask lanes, const Row& operands);

  /// Whether `watch` must see the running wave's accesses.
  bool isWatching() const {
    return waves_[log_.wave].misaligned != 0 || waves_[log_.wave].copies != waves_[log_.wave].awaited;
  }
  void watch(const Place& place, u64 address, u32 bytes, Use use, unsigned lane);
  /// Whether the running load is volatile in the source.
  bool takeVolatile() { return std::exchange(waves_[log_.wave].isVolatile, false); }
  /// Which memories the barrier that now opens is for: global, and local.
  std::array<bool, 2> takeBarrier();
  void finishWave();

 private:
  struct WaveState {
    u32 barrierFlags = kNone;
    bool isVolatile = false;
    /// The lanes whose next access to `addresses` breaks `alignment`.
    Mask misaligned = 0;
    const Marker* alignment = nullptr;
    Row addresses;
    /// Asynchronous copies count from 1, and all waves make the same ones.
    u32 copies = 0;
    u32 awaited = 0;
    bool isCopying = false;
    u32 copySite = 0;
  };
  struct Copied {
    u32 copy;
    u32 site;
  };

  void checkIndex(const Marker& marker, Mask lanes, const Row& indices);

  Log& log_;
  Races& races_;
  std::span<const Marker> markers_;
  u64 first_ = 0;
  std::vector<WaveState> waves_;
  std::map<std::pair<const Object*, u64>, Copied> copied_;  ///< By allocation and byte.
};

}  // namespace lockstep::sim::wave::check
