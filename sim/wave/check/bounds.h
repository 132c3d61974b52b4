#pragma once

#include "sim/wave/check/objects.h"

namespace lockstep::sim::wave::check {

/// Where one lane's access lies.
struct Place {
  Object* holder = nullptr;  ///< The allocation. Null if the access must not take place.
  u64 inHolder = 0;
  u32 object = kNone;  ///< The variable if it is known, and else the allocation.
  i64 offset = 0;
  u64 size = 0;
  bool declares = false;
  bool isStray = false;  ///< It is inside the object, but not in the member or row that it indexes.
};

/// Finds the object that an access means, and whether it stays inside.
class Bounds {
 public:
  Bounds(Objects& objects, Log& log) : objects_(objects), log_(log) {}

  /// Comes before the lanes of each access, and then `watchForOverrun` if a register has its address.
  void begin(Memory& memory, u32 bytes, Use use, bool isInterleaved);
  void watchForOverrun(const Access& access, const ShadowRow& addresses);
  Place locate(u64 address, u32 tag, unsigned lane) {
    if (tag != windowTag_ || address - windowStart_ >= windowStarts_) return search(address, tag, lane);
    Place place = window_;
    place.offset = static_cast<i64>(address - windowStart_);
    place.inHolder = address - place.holder->allocation->base;
    return place;
  }
  void refuse(const Place& place, Mask lanes);
  /// For llc's private memory on R600, where register `index` holds that word of the frame. Other values have
  /// been seen in register `firstOther`. Reports an index that is in no variable.
  bool admitIndex(u32 index, Use use, unsigned lane, u32 firstOther);
  /// Where the last variable in the frame ends.
  u32 describedWords() const;
  /// A pointer has been stored to global memory, which keeps no tags.
  void losePointer() { hasLostPointers_ = true; }

 private:
  using Described = Objects::Described;

  /// The latest places that one instruction has accessed, without repeats.
  struct Trail {
    u64 interval = 0;
    u32 length = 0;
    std::array<i64, 2> positions{};
    u32 wave = 0;  ///< These two are of the latest access.
    u64 step = 0;
    u64 period = 0;                   ///< The wave's steps between the last two.
    const Described* home = nullptr;  ///< The variable that it has run out of.
  };

  i64 positionOf(u64 address) const;
  Place search(u64 address, u32 tag, unsigned lane);
  void placeInInstrumented(Place& place, i64 position, unsigned lane);
  void declare(const Place& place, i64 position, unsigned lane);
  u32 allocationMeant(u64 address, u32 tag, const Place& place);
  void placeInDescribed(Place& place, i64 position) const;
  const Described* describedAt(i64 position) const;
  const Described* describedBefore(i64 position) const;
  bool describesFrame(u64 size) const;
  bool fits(const Place& place) const;

  Objects& objects_;
  Log& log_;
  bool hasLostPointers_ = false;
  std::map<std::pair<u64, u32>, Trail> trails_;  ///< By instruction and piece.

  // Of the present access.
  Memory* memory_ = nullptr;
  u32 bytes_ = 0;
  Use use_ = Use::Read;
  bool isLocal_ = false;
  u64 frames_ = 0;  ///< The wave's private memory, if the access is interleaved.
  bool isIndexed_ = false;
  const Described* home_ = nullptr;
  // The addresses at which the next lane needs no search.
  Place window_;
  u32 windowTag_ = 0;
  u64 windowStart_ = 0;
  u64 windowStarts_ = 0;
};

}  // namespace lockstep::sim::wave::check
