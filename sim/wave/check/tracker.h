#pragma once

#include "sim/wave/check/memory_checks.h"

namespace lockstep::sim::wave::check {

/// Follows the steps of one wave, and keeps the shadows of its registers.
class Tracker {
 public:
  /// What a step means to the checks that are common to both families.
  struct Event {
    u64 address = 0;
    Mask lanes = 0;
    bool closesLoop = false;  ///< If it jumps back.
    bool testsLoop = true;    ///< Such a jump may be the test of whether the loop goes on.
    bool calls = false;
  };

  virtual ~Tracker() = default;
  /// The wave has been started anew.
  virtual void start() = 0;
  /// These two come around each step.
  virtual Event before() = 0;
  virtual void after() = 0;
};

/// What a compiler may have left of a barrier, in a group that has one wave.
enum class LostBarriers : u8 {
  None,
  LeaveWaits,       ///< A wait for all accesses to a memory.
  LeaveLocalWaits,  ///< The same for local memory, and nothing for global memory.
};

std::unique_ptr<Tracker> trackGcn(Wave& wave, Log& log, MemoryChecks& memory, LostBarriers lost);
std::unique_ptr<Tracker> trackR600(Wave& wave, Log& log, MemoryChecks& memory);

}  // namespace lockstep::sim::wave::check
