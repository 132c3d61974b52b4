#pragma once

#include <deque>
#include <map>

#include "sim/wave/check/shadow.h"
#include "sim/wave/finding.h"
#include "sim/wave/group.h"

namespace lockstep::sim::wave {
class SourceMap;
}

namespace lockstep::sim::wave::check {

/// What one instruction, or one pair, did wrong. Several records may have one cause.
struct Record : Finding {
  u64 group = 0;          ///< These two count from the start of the launch.
  u64 interval = 0;       ///< A new one starts with each group and after each barrier.
  u32 object = kNone;     ///< What was accessed, or where uninitialised bits were loaded.
  bool isShared = false;  ///< That lies in local memory.
  bool writes = false;
  bool lacksBarrier = false;  ///< A race that a barrier between its sides would cure.
  bool isOnScalar = false;
  u64 readAgainstAtomic = 0;  ///< In a race between a plain read and an atomic, the read's address.

  u64 countedStep = 0;  ///< These three are of the latest occurrence.
  u64 countedInterval = 0;
  Mask countedLanes = 0;
};

/// A load that gave unknown bits.
struct Origin {
  enum class Kind : u8 {
    Unwritten,
    PastEnd,       ///< It began in bounds. Compilers widen loads, so it is wrong only if the rest is used.
    Refused,       ///< It has been reported.
    InactiveLane,  ///< No load, but a shuffle. Its offset is the lane that it asked for.
  };
  struct Load {
    Extent workItem{};
    u32 object = kNone;
    i64 offset = 0;
    u32 bytes = 0;
  };

  Kind kind = Kind::Unwritten;
  u64 address = 0;
  std::vector<u64> calls;
  std::array<Load, kLanes> loads;  ///< The latest of each lane.
  unsigned latest = 0;
};

/// Where unknown bits do harm.
enum class Sink : u8 { Store, Address, Branch };

/// Where the launch is, and what has gone wrong so far.
class Log {
 public:
  /// What messages say of a buffer or variable.
  struct Subject {
    std::string name;
    u64 size = 0;
    bool isShared = false;
    u64 allocation = 0;  ///< Its address, if it is of the heap.
  };

  /// Counts `lanes` of the running instruction. Gives a record to fill in if this is the first such, or null.
  Record* note(Finding::Kind kind, Mask lanes, u64 other = 0) { return noteAt(address, kind, lanes, other); }
  Record* noteAt(u64 blamed, Finding::Kind kind, Mask lanes, u64 other);
  /// The tag for unknown bits that the running instruction loads.
  u32 originOf(Origin::Kind kind, unsigned lane, u32 object, i64 offset, u32 bytes);
  /// The shadow of what a refused access loads. It causes no further finding.
  Shadow reportedShadow() { return {~u32{0}, originOf(Origin::Kind::Refused, 0, kNone, 0, 0)}; }
  bool isReported(Shadow shadow) const {
    return shadow.unknown != 0 && shadow.tag >= kFirstLoadOrigin &&
           origins_[shadow.tag - kFirstLoadOrigin].kind == Origin::Kind::Refused;
  }
  /// Unknown bits from `origin` have come to a sink.
  Record* reach(Sink sink, u32 origin, Mask lanes);
  /// Reports the lanes of `row` that have unknown bits, and returns them.
  Mask reach(Sink sink, const ShadowRow& row, Mask lanes);
  void describeBounds(Record& record, Use use, u32 bytes, u32 object, i64 offset) const;
  static void describeRegisterIndex(Record& record, Use use, i32 index);
  /// A number of 22 bits for the running instruction, with the calls that led there.
  u32 site() { return calls.empty() ? (address - text) / 4 : siteInCall(); }
  Finding::Side sideAt(u32 site) const;
  Extent workItem(unsigned lane) const { return group->globalId(wave, lane); }

  const std::deque<Record>& records() const { return records_; }

  std::vector<Subject> subjects;  ///< By object.
  const SourceMap* source = nullptr;
  const Group* group = nullptr;
  u64 groupsStarted = 0;
  u64 interval = 0;
  u64 step = 0;
  u64 address = 0;  ///< Of the running instruction.
  u64 text = 0;
  std::vector<u64> calls;  ///< As in a finding's side.
  u32 wave = 0;

 private:
  static constexpr u32 kFirstSiteInCall = 1 << 21;

  u32 siteInCall();
  using Key = std::tuple<Finding::Kind, u64, u64>;

  std::deque<Record> records_;
  std::map<Key, Record*> byKey_;
  std::pair<Key, Record*> last_{};
  std::map<std::vector<u64>, u32> siteNumbers_;  ///< By the calls and then the address.
  std::vector<const std::vector<u64>*> sites_;
  std::deque<Origin> origins_;
  std::map<std::pair<u64, Origin::Kind>, u32> originsByLoad_;
};

std::string_view nameOf(Use use);

/// One finding for each cause. `seedLoads` are the reads that only start a loop around a compare-and-swap.
std::vector<Finding> causesOf(const std::deque<Record>& records, std::span<const u64> seedLoads,
                              const SourceMap* source);

}  // namespace lockstep::sim::wave::check
