#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/launch.h"

namespace lockstep::sim::wave {

/// One cause of trouble in a launch, with its first occurrence.
struct Finding {
  enum class Kind : u8 { OutOfBounds, Race, Uninitialized, BarrierDivergence, MissingWait, Hazard, Timeout };

  /// An instruction that takes part.
  struct Side {
    u64 address = 0;
    std::string action;  ///< As in `read`, or `loaded`.
    std::optional<Extent> workItem;
    std::string buffer;  ///< Empty if it touches none.
    i64 offset = 0;
  };

  Kind kind = Kind::OutOfBounds;
  std::string message;
  /// The first is to blame. A second is the other access of a race, the load of an uninitialised value, the
  /// other barrier, or the instruction that had to be waited for.
  std::vector<Side> sides;
  u64 count = 0;  ///< Summed over work-items; over waves for waits and hazards.
  // It showed when `wave` ran the step that brought `Session::steps()` to `step`.
  u64 step = 0;
  u32 wave = 0;
  u32 lane = 0;
};

/// As in JSON.
constexpr std::string_view nameOf(Finding::Kind kind) {
  constexpr std::string_view kNames[] = {"out-of-bounds", "race",   "uninitialized", "barrier-divergence",
                                         "missing-wait",  "hazard", "timeout"};
  return kNames[static_cast<u8>(kind)];
}

}  // namespace lockstep::sim::wave
