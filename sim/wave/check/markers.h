#pragma once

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
  bool isWatching() const { return waves_[log_.wave].misaligned != 0 || !waves_[log_.wave].copies.empty(); }
  void watch(const Place& place, u64 address, u32 bytes, Use use, unsigned lane);
  /// The marker that calls this access volatile or atomic, or null.
  const Marker* qualifierOf(const Access& access, Use use) {
    return waves_[log_.wave].bytesLeft == 0 ? nullptr : takeQualifier(access, use);
  }
  /// Which memories the barrier that now opens is for: global, and local.
  std::array<bool, 2> takeBarrier();
  void finishWave();

 private:
  /// An asynchronous one. All waves make the same copies, so each has its number in the group.
  struct Copy {
    u32 number;
    u32 event;
    u32 site;
  };
  struct WaveState {
    u32 barrierFlags = kNone;
    /// The lanes whose next access to `addresses` breaks `alignment`.
    Mask misaligned = 0;
    const Marker* alignment = nullptr;
    Row addresses;
    /// A back end may make several instructions of a qualified access.
    const Marker* qualifier = nullptr;
    u32 qualifiedAddress = 0;
    u32 bytesLeft = 0;
    u32 copyCount = 0;
    bool isCopying = false;
    std::vector<Copy> copies;  ///< Those that it has not waited for.
  };
  struct Copied {
    u32 copy;
    Use use;
  };

  const Marker* takeQualifier(const Access& access, Use use);
  void checkCopyArguments(Mask lanes, const Row& hashes);
  Record* noteOn(const Place& place, Finding::Kind kind, Use use, unsigned lane, u64 other = 0);
  void watchCopies(const Place& place, u32 bytes, Use use, unsigned lane);

  Log& log_;
  Races& races_;
  std::span<const Marker> markers_;
  u64 first_ = 0;
  std::vector<WaveState> waves_;
  std::vector<u32> copyArguments_;                          ///< By the copy's number.
  std::map<std::pair<const Object*, u64>, Copied> copied_;  ///< By allocation and byte.
};

}  // namespace lockstep::sim::wave::check
