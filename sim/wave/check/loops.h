#pragma once

#include "sim/wave/check/log.h"

namespace lockstep::sim::wave::check {

/// Notices that a group will not end. A wave is in a cycle if it comes back to an earlier state, and no
/// shared memory has changed meanwhile. The state that it is compared with is taken anew after 1, 2, 4...
/// turns.
class Loops {
 public:
  explicit Loops(Log& log) : log_(log) {}

  void startGroup();
  void jumpedBack(u64 from, u64 to, Mask lanes, bool isTest);
  void reachedBarrier() { waves_[log_.wave].hasWaited = true; }
  /// Comes after a turn of the running wave. Reports the loop if no wave can ever leave its cycle.
  bool isStuck(u64 memoryChanges, u64 privateDigest);
  /// Reports the loop that the group has been in for the last half of its steps, as in "has not ended" +
  /// `why`.
  void giveUp(std::string_view why);

 private:
  struct Jump {
    u64 from;
    u64 to;
    u64 step;
    Mask lanes;
    bool isTest;
  };
  struct Watch {
    std::vector<Jump> jumps;  ///< The latest of each.
    u64 fingerprint = 0;
    u64 memoryChanges = 0;
    u64 step = 0;  ///< When those two were taken.
    u64 turns = 0;
    u64 patience = 0;
    bool hasWaited = false;
    bool isInCycle = false;
  };

  u64 statementOf(const Jump& jump) const;
  void report(u64 since, std::string_view message);

  Log& log_;
  std::vector<Watch> waves_;
  u64 firstStep_ = 0;
};

}  // namespace lockstep::sim::wave::check
