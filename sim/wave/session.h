#pragma once

#include "sim/wave/dispatch.h"
#include "sim/wave/finding.h"

namespace lockstep::sim::wave {

class SourceMap;
namespace check {
class Checker;
}

struct SessionOptions {
  bool checks = false;
  /// Shuffles the groups, the waves and the lengths of their turns. Without it the order is `runGroups`'s.
  std::optional<u64> seed;
  Observer* observer = nullptr;
  const SourceMap* source = nullptr;  ///< With it, findings on one line count as one.
};

/// A launch on one thread that can be stepped. What runs next depends only on the seed, the number of steps
/// so far and what memory held at the start. A GPU has one session at a time, and its writes stay.
class Session {
 public:
  /// Throws a Failure if the launch does not suit the kernel.
  Session(LoadedImage& image, Launch& launch, const SessionOptions& options = {});
  ~Session();

  /// Runs one step of `nextWave()`. When a group ends, the next starts at once.
  void step() { run(steps_ + 1); }
  /// Runs until `steps()` is `until`, or the launch is over. The launch's time limits hold for each call.
  void run(u64 until = ~u64{0});

  /// Gives the turn to a wave that is ready. A replay must repeat this call, and `chooseGroup`, at the same
  /// steps.
  void chooseWave(u32 wave);
  /// Runs this group next, out of order. False if it has run, or the current one has taken a step.
  bool chooseGroup(u64 number);

  /// It has finished, trapped or run out of time. The waves stay as they were then.
  bool isOver() const { return isOver_; }
  LaunchResult result() const { return {outcome_, group_.executed()}; }
  u64 steps() const { return steps_; }
  u32 nextWave() const { return wave_; }
  Group& group() const { return group_; }
  Dispatch& dispatch() { return dispatch_; }

  /// Root causes come first. One may prove to follow from a later one, as an uninitialised read does from a
  /// race, and then leaves the list. A fault that ends the launch is listed if it has a finding's kind.
  std::vector<Finding> findings() const;
  /// What the launch has used of memory that outlives it. Empty without the checks.
  std::vector<UsedRange> footprint() const;
  /// These two need the checks. Where the code has last declared the variable of the descriptor at this
  /// address, with so many real calls open.
  std::optional<VariablePlace> placeOf(u64 descriptor, u32 wave, u32 lane, u32 depth) const;
  /// Whether the private variables so far lie in one piece for each lane, where they could take turns by
  /// words.
  bool hasContiguousFrames() const;
  bool isUnset(Memory& memory, u64 address) const;
  /// Grows whenever `findings()` may have changed in more than its counts.
  std::size_t findingsVersion() const;

 private:
  class Order;

  void startGroup(u64 number);
  void passTurn();
  void runTurn(u32 steps);
  void end(Outcome outcome);
  bool isLate(std::chrono::steady_clock::time_point start,
              std::chrono::steady_clock::time_point groupStart) const;

  std::unique_ptr<check::Checker> checker_;
  Dispatch dispatch_;
  Group& group_;
  std::unique_ptr<Order> order_;
  Outcome outcome_;
  u64 steps_ = 0;
  u64 stepsBeforeGroup_ = 0;
  u64 groupsDone_ = 0;
  u32 wave_ = 0;
  u32 leftInTurn_ = 0;
  bool isOver_ = false;
};

}  // namespace lockstep::sim::wave
