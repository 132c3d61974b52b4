#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lockstep/error.h"

namespace lockstep::sim {

/// One bug that the checks found, as it first showed.
struct Finding {
  enum class Kind : std::uint8_t {
    OutOfBounds,
    Race,
    Uninitialized,
    BarrierDivergence,
    MissingWait,
    Hazard,
    Timeout,
    Misaligned,
    UseAfterFree,
    BadFree,
    Leak,
    Assertion,
    ApiError
  };

  /// A function of the source, at one of its lines.
  struct Frame {
    std::string function;
    std::string file;
    std::uint32_t line = 0;
    std::uint32_t column = 0;
  };

  /// An instruction of a kernel that takes part, or a call of the host.
  struct Side {
    std::string file;
    std::uint32_t line = 0;  ///< The line and the column count from 1, and are 0 if unknown.
    std::uint32_t column = 0;
    std::string text;         ///< The source line without its indentation, if the file can be read.
    std::string address;      ///< As in `saxpy+0x1c`.
    std::string instruction;  ///< Empty on the host.
    std::string action;       ///< As in `read`.
    std::optional<std::array<std::uint32_t, 3>> workItem;
    std::string buffer;  ///< The buffer or variable. Empty if it touches none.
    std::int64_t offset = 0;
    std::vector<Frame> stack;      ///< From the innermost outwards.
    std::uint64_t allocation = 0;  ///< Where that buffer starts, if it is of the device's heap.
  };

  /// The lines that `lockstep launch --check` prints.
  [[nodiscard]] LOCKSTEP_API std::string toString() const;

  Kind kind = Kind::OutOfBounds;
  std::string message;
  /// The first is to blame. A second is the other access of a race, the load of an uninitialised value, the
  /// other barrier, or the instruction that had to be waited for.
  std::vector<Side> sides;
  std::uint64_t count = 0;       ///< Of work-items; of waves for waits and hazards.
  std::uint32_t dimensions = 1;  ///< Of the launch.
};

/// As in JSON, such as `out-of-bounds`.
LOCKSTEP_API std::string_view nameOf(Finding::Kind kind);

}  // namespace lockstep::sim
