#pragma once

#include <array>
#include <queue>
#include <unordered_map>
#include <vector>

#include "jit/support/bits.h"

namespace lockstep::sim::wave::check {

/// The order that fences and atomics give to plain accesses, by the languages' rules.
///
/// A release stands for all that its work-item has done or come to know of. An atomic update leaves the
/// work-item's releases at its word, where a later atomic read finds them, and an acquire makes them known.
/// Vector clocks would need an entry for every work-item of the launch. So a set of releases is a node in a
/// graph, made in constant time from two older ones, and only a question walks the graph.
class Releases {
 public:
  /// The ticks of the latest accesses that are ordered before a work-item without any atomic.
  struct Past {
    u32 groupStart = 0;
    u32 item = 0;
    u32 own = 0;
    u32 ofWave = 0;
    std::array<u32, 2> ofGroup{};  ///< In global and in local memory.
  };

  /// An atomic's address.
  struct Word {
    u64 address;
    bool isLocal;
    bool isWithinGroup;  ///< The atomic's scope.
  };

  explicit Releases(u32 waveLanes) : waveLanes_(waveLanes) {}

  void startGroup(u32 items, u32 tick);
  /// All work-items meet, and pool what they know and what they have released to other groups.
  void meet(u32 tick);
  /// The same for the lanes of a wave, and only for what they know.
  void meetInWave(u32 wave, u32 tick);
  void release(const Past& past, bool isWithinGroup, bool needsAcquire);
  void acquire(u32 item, bool isWithinGroup, u32 tick);
  void publish(u32 item, const Word& word, u32 tick);
  void observe(u32 item, const Word& word, u32 tick);

  /// Whether an update by `item` would now tell other groups of something.
  bool hasReleased(u32 item) const { return items_[item].fences[kDevice].past.own != 0 || pooled_ != 0; }
  /// Whether `item` knows of what work-item `owner` did at `tick`, in the group that started at `groupStart`.
  bool knows(u32 item, u32 groupStart, u32 owner, u32 tick, bool isLocal);

 private:
  /// A set of releases. 0 is the empty one.
  using Set = u32;
  enum Scope : u8 { kGroup, kDevice };

  struct Node {
    u32 tick = 0;  ///< Nothing in it is later.
    std::array<Set, 2> parts{};
    u32 past = kNone;
  };
  /// Most fences are part of a barrier and are never published, so each gets its node only when needed.
  struct Fence {
    Past past;
    Set known = 0;
    Set node = 0;
  };
  struct Item {
    Set known = 0;
    std::array<Set, 2> observed{};  ///< Not yet acquired. These three are by scope.
    std::array<Fence, 2> fences;
    std::array<bool, 2> waivesAcquire{};
  };
  struct Left {
    u32 groupStart = 0;  ///< Of the latest update.
    std::array<Set, 2> sets{};
    std::array<bool, 2> waivesAcquire{};
  };

  Set add(const Node& node);
  Set joined(Set a, Set b, u32 tick);
  Set setOf(Fence& fence, u32 tick);
  void pool(std::size_t first, std::size_t end, u32 tick);
  void visitNext();

  u32 waveLanes_;
  u32 groupStart_ = 0;
  u32 barrier_ = 0;
  std::vector<Node> nodes_{1};
  std::vector<Past> pasts_;
  std::vector<Item> items_;
  Set pooled_ = 0;        // What the group's work-items had released to others by its latest barrier.
  bool hasNews_ = false;  // Some work-item has something to pool.
  bool poolWaivesAcquire_ = false;
  std::unordered_map<u64, Left> words_;

  // The walk from `asked_`, which goes on with the next question about that set.
  Set asked_ = 0;
  u32 visited_ = 0;
  std::priority_queue<Set> frontier_;
  std::unordered_map<u64, u32> latest_;  // By a group's start, and a work-item, a wave or a memory.
};

}  // namespace lockstep::sim::wave::check
