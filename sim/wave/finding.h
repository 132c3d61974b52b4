#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lockstep/finding.h"
#include "sim/launch.h"
#include "sim/wave/memory.h"

namespace lockstep::sim::wave {

/// A sim::Finding before its addresses are looked up in the source, and with the step at which it showed.
struct Finding {
  using Kind = sim::Finding::Kind;

  /// An instruction that takes part.
  struct Side {
    u64 address = 0;
    std::string action;  ///< As in `read`, or `loaded`.
    std::optional<Extent> workItem;
    std::string buffer;  ///< Empty if it touches none.
    i64 offset = 0;
    u64 allocation = 0;
    std::vector<u64>
        calls;  ///< The instructions that made the real calls which led there, from the outermost.
  };

  Kind kind = Kind::OutOfBounds;
  std::string message;
  std::vector<Side> sides;
  u64 count = 0;
  // It showed when `wave` ran the step that brought `Session::steps()` to `step`.
  u64 step = 0;
  u32 wave = 0;
  u32 lane = 0;
};

/// Where a variable lies for one work-item. A private address counts from the start of the work-item's own
/// memory.
struct VariablePlace {
  enum class Space : u8 { Global, Local, Private };

  Space space = Space::Global;
  u64 address = 0;
};

/// Bytes of global memory that a launch has used in one way.
struct UsedRange {
  u64 address = 0;
  u64 size = 0;
  Use use = Use::Read;
  u64 instruction = 0;  ///< One that used the first of them.
};

}  // namespace lockstep::sim::wave
