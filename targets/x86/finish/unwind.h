#pragma once

#include "isel/image/emission.h"

namespace lockstep::targets::x86 {

/// A change in how the caller's frame is found.
struct FrameStep {
  enum class Kind : u8 {
    Depth,     ///< The caller's stack pointer is `bytes` above the base register.
    Base,      ///< The base register is `reg`.
    Saved,     ///< The caller's `reg` is `bytes` below its stack pointer.
    Remember,  ///< Keeps the state for Restore.
    Restore,
  };
  Kind kind = Kind::Depth;
  isel::PhysReg reg = isel::kNoReg;
  u32 bytes = 0;
};

/// Places are offsets in the function's code, and rise.
struct Unwinding {
  struct Site {
    u32 start;
    u32 end;
    u32 landing;
    u32 pad;
  };

  std::vector<std::pair<u32, FrameStep>> steps;
  std::vector<Site> sites;  ///< The invoked calls.
};

/// The step for an assembler.
std::string directive(const FrameStep& step);

/// Gives finished code its entry in `.eh_frame`, and if it has landing pads, the table that its personality
/// routine reads. That goes into the pool.
void writeUnwindTables(const Unwinding& unwinding, const ir::Handlers& handlers, isel::Emission& emission);

}  // namespace lockstep::targets::x86
