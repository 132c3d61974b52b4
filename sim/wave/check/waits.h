#pragma once

#include <array>
#include <unordered_map>
#include <vector>

#include "jit/support/bits.h"

namespace lockstep::sim::wave::check {

/// The order that atomics give in machine code, where only waits are left of the fences.
///
/// An access is ordered before another if its owner then waited for it and updated a word, and the other's
/// owner has since looked at that word. Any store may be such an update, so words are only told apart by a
/// hash. Between groups, what any wave does counts for its group.
class Waits {
 public:
  /// A work-item's access.
  struct Moment {
    std::size_t group;
    u32 item;
    u32 tick;
  };

  explicit Waits(u32 waveLanes) : waveLanes_(waveLanes) {}

  void startGroup(std::size_t number, u32 items);
  void noteStore(u32 item) { waves_[item / waveLanes_].hasStored = true; }
  /// A wave has waited for its stores. Until one has, all stores count as done. True if it had any.
  bool drain(u32 wave, u32 tick);
  /// Without an address, it is an access to many words.
  void synchronise(u32 item, const u64* address, bool isLocal, bool updates, bool observes, u32 tick);
  bool orders(const Moment& old, u32 item) const;

 private:
  /// By a hash of the word's address.
  using Ticks = std::array<u32, 8>;
  struct Party {
    Ticks published{};  ///< What had been waited for at its latest update.
    Ticks seen{};       ///< When it last looked.
    bool hasLooked = false;
  };
  struct WaveState : Party {
    bool hasStored = false;
  };

  u32 waveLanes_;
  std::size_t group_ = 0;
  std::vector<WaveState> waves_;
  std::unordered_map<std::size_t, Party> groups_;
  Ticks relayed_{};  // The latest update by a party that had looked at a word, and may be passing that on.
  u32 drained_ = 0;
};

}  // namespace lockstep::sim::wave::check
