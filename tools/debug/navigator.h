#pragma once

#include <csignal>

#include "tools/debug/breakpoints.h"

namespace lockstep::debug {

/// Where the user wants to get. One wave's goal is reached only when that wave is about to run.
struct Goal {
  /// Null to run until something else stops it.
  std::function<bool()> isReached;
  u32 wave = kNone;  ///< Of the current group. The other waves' breakpoints do not stop it.
  u64 times = 1;
  bool isDeaf = false;  ///< To breakpoints and findings.
};

/// Why time stopped. There may be several reasons at once.
struct Stop {
  enum class Edge : u8 { None, Interrupt, WaveStart, WaveEnd, LaunchStart, LaunchEnd };

  u32 wave = 0;
  std::vector<Hit> hits;
  std::vector<Finding> findings;
  Edge edge = Edge::None;
  bool isGoal = false;
};

/// Moves a replay forwards and backwards, to the next reason to stop.
class Navigator {
 public:
  /// A move ends when `interrupt` is set.
  Navigator(Replay& replay, Breakpoints& breakpoints, const volatile std::sig_atomic_t& interrupt)
      : replay_(replay), breakpoints_(breakpoints), interrupt_(interrupt) {}

  /// `shown` is the wave that the user has seen stand where it is, or kNone.
  Stop forwards(const Goal& goal, u32 shown);
  /// Stops before the access that a watchpoint sees.
  Stop backwards(const Goal& goal);

 private:
  struct Moment {
    u64 time;
    Stop stop;
  };

  Stop standing(const Goal& goal, const sim::Extent& group);
  void addFindings(Stop& stop) const;
  bool count(std::vector<Hit>& hits);
  std::optional<Moment> lastStop(const Goal& goal, u64 start, u64 end);

  Replay& replay_;
  Breakpoints& breakpoints_;
  const volatile std::sig_atomic_t& interrupt_;
};

}  // namespace lockstep::debug
