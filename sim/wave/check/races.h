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
/// tick tells its group, and whether a barrier has come since. An access is ordered through atomics if its
/// owner then released it and updated a word, and the later access's owner has since looked at what an update
/// of that word returned. Between groups, what any work-item does counts for its group.
class Races {
 public:
  enum class Model : u8 {
    Source,  ///< Only a fence or an atomic's ordering releases, and a wave's lanes are ordered like any
             ///< others.
    /// A wave's instructions are in order. A wait for its stores releases them, and any store may be an
    /// atomic one.
    MachineCode,
  };

  Races(Model model, u32 waveLanes) : model_(model), waveLanes_(waveLanes) {}

  Model model() const { return model_; }
  void startGroup(const Extent& id, u32 items);
  /// All work-items have passed a barrier for that memory.
  void separate(bool isLocal) { intervalStart_[isLocal ? 1 : 0] = ++tick_; }
  /// The same for the lanes of a wave, and for what they have released.
  void separateWave(u32 wave) { waves_[wave].ordered = waves_[wave].released; }
  /// With `needsAcquire`, the other side must acquire. After these, `endAtomic` must come.
  void release(u32 item, bool isWithinGroup, bool needsAcquire);
  void acquire(u32 item);
  void synchronise(u32 item, u64 address, bool isLocal, bool updates, bool observes);
  void endAtomic() { ++tick_; }
  /// In machine code, a wave has waited for its stores. Until one has, all stores count as done.
  void drain(u32 wave);

  /// Adds an access within one word. Gives an earlier one that it races with, if there is one. In machine
  /// code that may be a lower lane's write by the same instruction, which the caller must rule out if it was
  /// earlier.
  std::optional<Touch> add(History& history, bool isLocal, u64 offset, u32 bytes, Touch touch, u32 value);

  bool isInThisGroup(Touch touch) const { return touch.tick >= groups_.back().start; }
  Extent groupOf(Touch touch) const { return groups_[indexOfGroup(touch)].id; }
  /// How many words have been touched for the first time.
  u64 firstTouches() const { return firstTouches_; }

 private:
  /// By a hash of an atomic's address.
  using Ticks = std::array<u32, 8>;
  /// Of each pair, the second is for releases that need an acquire.
  struct Party {
    std::array<u32, 2> released{};
    std::array<Ticks, 2> published{};  ///< What had been released at its latest update.
    std::array<Ticks, 2> seen{};       ///< When it last looked.
  };
  struct WaveState {
    u32 released = 0;
    u32 ordered = 0;
    bool hasStored = false;
  };
  struct Started {
    u32 start;
    Extent id;
  };

  std::size_t indexOfGroup(Touch touch) const;
  u32 partyOf(u32 item) const { return model_ == Model::Source ? item : item - item % waveLanes_; }
  Party& ownGroup() { return groupParties_[groups_.size() - 1]; }
  bool conflict(Touch a, Touch b) const;
  bool isConcurrent(Touch old, Touch touch, bool isLocal) const;
  bool isSynchronised(Touch old, Touch touch) const;
  void keep(History::Cell& cell, Touch touch, bool isLocal) const;

  Model model_;
  u32 waveLanes_;
  u32 tick_ = 0;
  u64 firstTouches_ = 0;
  std::array<u32, 2> intervalStart_{};
  std::vector<Started> groups_;
  std::vector<Party> items_;
  std::vector<WaveState> waves_;
  u32 groupDrained_ = 0;
  bool hasWaits_ = false;
  std::unordered_map<std::size_t, Party> groupParties_;
};

}  // namespace lockstep::sim::wave::check
