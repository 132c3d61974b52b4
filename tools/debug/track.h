#pragma once

#include "sim/wave/lanes.h"
#include "tools/debug/sites.h"

namespace lockstep::debug {

using sim::wave::kLanes;
using sim::wave::Mask;

/// Follows one wave through the source.
///
/// Compilers mix the instructions of neighbouring lines, and a debugger that stopped at each change of line
/// would jump to and fro. So a wave's run is cut into passes, at the heads of loops, at barriers and at
/// calls, and a lane arrives at a line only once in each pass.
class Track {
 public:
  static constexpr u32 kStackPointer = 32;  ///< A scalar register, and the frame pointer is the next.

  struct Call {
    u64 address;  ///< Of the instruction that called.
    u64 returnAddress;
    u64 pass;
    u32 line;
    u32 depth;                 ///< Of the callee.
    Mask lanes;                ///< That called. The callee turns the others on only to save their registers.
    std::array<u32, 2> stack;  ///< The stack and frame pointers then.
  };

  explicit Track(const Sites& sites) : sites_(&sites), visits_(sites.lines().size()) {}

  void start(sim::wave::Wave& wave);
  /// The wave has made one step.
  void moveTo(sim::wave::Wave& wave);

  const Site& site() const { return *site_; }
  /// The lanes that will run it.
  Mask active() const { return active_; }
  /// The lanes that arrive at this line here.
  Mask arrivalsAt(u32 line) const;
  /// Whether `step` stops here: lanes arrive at a line, or come back to one for its access or barrier.
  bool isStop() const { return isStop_; }
  /// The line of the latest stop, or kNone.
  u32 line() const { return line_; }
  bool hasMoved() const { return hasMoved_; }
  std::span<const Call> calls() const { return calls_; }
  /// How many calls are open, real or inlined.
  u32 depth() const { return (calls_.empty() ? 0 : calls_.back().depth) + site_->depth; }

 private:
  struct Visit {
    u64 pass = 0;
    Mask lanes = 0;
    u32 call = kNone;
  };

  void arrive(Mask active);

  const Sites* sites_;
  const Site* site_ = nullptr;
  std::vector<Visit> visits_;
  std::vector<Call> calls_;
  std::array<Mask, kMaxSiteLines> arrivals_{};
  Mask active_ = 0;
  u64 pass_ = 0;
  u64 passCount_ = 0;
  u32 line_ = kNone;
  u32 inlinedDepth_ = 0;           ///< Of the latest site with a line.
  std::vector<u32> callingLines_;  ///< The latest line at each depth.
  bool isStop_ = false;
  bool hasMoved_ = false;
  bool leavesBarrier_ = false;
};

}  // namespace lockstep::debug
