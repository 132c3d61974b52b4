#pragma once

#include <memory>
#include <unordered_map>

#include "sim/wave/finding.h"
#include "sim/wave/lanes.h"

namespace lockstep::sim::wave::check {

/// One work-item's access to a byte or a word.
struct Touch {
  enum Kind : u8 { Read, AtomicRead, Atomic, Write };

  u64 tick : 30 = 0;  ///< 0 if there was none.
  u64 site : 22 = 0;  ///< The instruction, in words from the start of the code.
  u64 item : 10 = 0;  ///< Within its group.
  u64 kind : 2 = Read;
};

/// The accesses to one allocation that a later one may race with.
class History {
 public:
  struct Cell {
    Touch write;                  ///< The last, plain or atomic.
    std::array<Touch, 2> others;  ///< Reads and earlier atomics, by two work-items where there were several.
    u32 value = 0;                ///< What `write` left.
  };

  /// The cells from `offset` to the end of its word, and how many bytes each has.
  std::pair<Cell*, u32> at(u64 offset, bool isWholeWord);
  /// Appends the runs of bytes that were used, for an allocation at `base` and code at `text`.
  void list(u64 base, u64 text, std::vector<UsedRange>& ranges) const;

 private:
  static constexpr u64 kPageBytes = 1024;
  /// A page has a cell for each word, until a part of one is accessed.
  std::vector<std::vector<Cell>> pages_;
};

/// Knows which accesses are ordered: by one work-item's program, by a barrier, or through atomics.
///
/// Groups run one after the other, and a clock ticks at each group, barrier and atomic. So a touch's tick
/// tells its group, and whether a barrier has come since. An access is ordered through atomics if its owner
/// then updated a word, and the later access's owner has since looked at what an update of that word
/// returned.
class Races {
 public:
  void startGroup(const Extent& id, u32 items);
  /// All work-items have passed a barrier for that memory.
  void separate(bool isLocal) { intervalStart_[isLocal ? 1 : 0] = ++tick_; }
  void synchronise(u32 item, u64 address, bool isLocal, bool returns);
  void endAtomic() { ++tick_; }

  /// Adds an access within one word. Gives an earlier one that it races with, if there is one.
  std::optional<Touch> add(History& history, bool isLocal, u64 offset, u32 bytes, Touch touch, u32 value);

  bool isInThisGroup(Touch touch) const { return touch.tick >= groups_.back().start; }
  Extent groupOf(Touch touch) const { return groups_[indexOfGroup(touch)].id; }

 private:
  /// The tick of the latest atomic, by a hash of its address.
  using Ticks = std::array<u32, 8>;
  struct Party {
    Ticks released{};
    Ticks acquired{};
  };
  struct Started {
    u32 start;
    Extent id;
  };

  std::size_t indexOfGroup(Touch touch) const;
  bool isConcurrent(Touch old, Touch touch, bool isLocal) const;
  bool isSynchronised(Touch old, Touch touch) const;
  void keep(History::Cell& cell, Touch touch, bool isLocal) const;

  u32 tick_ = 0;
  std::array<u32, 2> intervalStart_{};
  std::vector<Started> groups_;
  std::vector<Party> items_;
  std::unordered_map<std::size_t, Party> groupParties_;
};

}  // namespace lockstep::sim::wave::check
