#pragma once

#include <memory>
#include <unordered_map>

#include "sim/wave/check/releases.h"
#include "sim/wave/check/waits.h"
#include "sim/wave/finding.h"
#include "sim/wave/lanes.h"

namespace lockstep::sim::wave::check {

/// One work-item's access to a byte or a word.
struct Touch {
  enum Kind : u8 { Read, AtomicRead, Atomic, Write };

  u64 tick : 30 = 0;  ///< 0 if there was none.
  u64 site : 22 = 0;  ///< The instruction and its calls, as the Log numbers them.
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
  /// Appends the runs of bytes that were used, for an allocation at `base`. Each has a site for its
  /// instruction.
  void list(u64 base, std::vector<UsedRange>& ranges) const;

 private:
  static constexpr u64 kPageBytes = 1024;
  /// A page has a cell for each word, until a part of one is accessed.
  std::vector<std::vector<Cell>> pages_;
};

/// Knows which accesses are ordered: by one work-item's program, by a barrier, or through atomics.
///
/// Groups run one after the other, and a clock ticks at each group, barrier, fence and atomic. So a touch's
/// tick tells its group, and whether a barrier has come since.
class Races {
 public:
  enum class Model : u8 {
    Source,       ///< A wave's lanes are ordered like any others, and atomics as `Releases` says.
    MachineCode,  ///< A wave's instructions are in order, and atomics as `Waits` says.
  };

  /// What the source says of an instruction that a touch's kind does not.
  enum class Trait : u8 {
    None,
    WithinGroup,  ///< It is atomic only to its own group.
    Flag,         ///< It is a volatile store after a fence, which atomics and volatile loads may meet.
  };

  Races(Model model, u32 waveLanes)
      : model_(model), waveLanes_(waveLanes), releases_(waveLanes), waits_(waveLanes) {}

  Model model() const { return model_; }
  void startGroup(const Extent& id, u32 items);
  /// All work-items have passed a barrier, and for that memory.
  void meet() { releases_.meet(++tick_); }
  void separate(bool isLocal) { intervalStart_[isLocal ? 1 : 0] = ++tick_; }
  /// The lanes of a wave have told each other what they know.
  void meetInWave(u32 wave) { releases_.meetInWave(wave, tick_); }
  /// The same, and what they have released is ordered among them.
  void separateWave(u32 wave);
  /// With `needsAcquire`, the other side must acquire. After this and `synchronise`, `endAtomic` must come.
  void release(u32 item, bool isWithinGroup, bool needsAcquire);
  void acquire(u32 item, bool isWithinGroup) { releases_.acquire(item, isWithinGroup, tick_); }
  bool hasReleased(u32 item) const { return releases_.hasReleased(item); }
  void synchronise(u32 item, const Releases::Word& word, bool updates, bool observes);
  void endAtomic() { ++tick_; }
  void setTrait(u32 site, Trait trait) { traits_[site] = trait; }
  /// In machine code, a wave has waited for its stores, or has accessed many global words that may be flags.
  void drain(u32 wave) { tick_ += waits_.drain(wave, tick_) ? 1 : 0; }
  void synchroniseWithAny(u32 item, bool updates) {
    waits_.synchronise(item, nullptr, false, updates, !updates, tick_);
  }

  /// Adds an access within one word. Gives an earlier one that it races with, if there is one. In machine
  /// code that may be a lower lane's write by the same instruction, which the caller must rule out if it was
  /// earlier. An atomic's `value` is not zero if its result is used.
  std::optional<Touch> add(History& history, bool isLocal, u64 offset, u32 bytes, Touch touch, u32 value);

  bool isInThisGroup(Touch touch) const { return touch.tick >= groups_.back().start; }
  Extent groupOf(Touch touch) const { return groups_[indexOfGroup(touch)].id; }
  /// How many words have been touched for the first time.
  u64 firstTouches() const { return firstTouches_; }

 private:
  struct WaveState {
    u32 released = 0;
    u32 ordered = 0;
  };
  struct Started {
    u32 start;
    Extent id;
  };

  std::size_t indexOfGroup(Touch touch) const;
  bool has(Touch touch, Trait trait) const;
  bool conflict(Touch old, Touch touch) const;
  bool isConcurrent(Touch old, Touch touch, bool isLocal) const;
  bool isSynchronised(const History::Cell& cell, Touch old, Touch touch, bool isLocal);
  void keep(History::Cell& cell, Touch touch, bool isLocal) const;

  Model model_;
  u32 waveLanes_;
  u32 tick_ = 0;
  u64 firstTouches_ = 0;
  std::array<u32, 2> intervalStart_{};
  std::vector<Started> groups_;
  std::vector<WaveState> waves_;
  std::unordered_map<u32, Trait> traits_;  // By site.
  Releases releases_;
  Waits waits_;
};

}  // namespace lockstep::sim::wave::check
