#pragma once

#include "tools/debug/replay.h"

namespace lockstep::debug {

struct Frame : SourceMap::Frame {
  u64 address = 0;
  u32 realDepth = 0;  ///< How many calls that were not inlined lie outside it.
};

/// A wave's open calls, from the innermost.
std::vector<Frame> framesOf(const Replay& replay, u32 wave);

/// The address after the last instruction of a frame that was inlined, or else 0.
u64 endOfInlinedCall(const Replay& replay, u32 wave, u32 frame);

/// In the work-item's private memory, if the scalar register `base` has it by now.
std::optional<u32> startOfFrame(const Replay& replay, u32 wave, const Frame& frame, u32 base);

/// Where names are looked up.
struct Scope {
  u32 scope = kNone;  ///< Of the debug information.
  u32 line = 0;
  u32 frame = 0;  ///< A variable is taken from this frame, or from the next one outwards that has it.
};

}  // namespace lockstep::debug
