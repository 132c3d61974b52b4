#pragma once

#include "sim/wave/check/loops.h"
#include "sim/wave/check/tracker.h"

namespace lockstep::sim::wave::check {

/// All checks of one launch. It runs the waves a step at a time, and looks at them in between.
class Checker final : public Guard {
 public:
  explicit Checker(const SourceMap* source) : loops_(log_) { log_.source = source; }

  /// Must be called first, with the dispatch whose guard this is.
  void watch(const Dispatch& dispatch);
  void startGroup();
  /// As `Group::advance`. The launch has taken `stepsBefore` steps.
  Wave::Status advance(u32 wave, u32 steps, u64 stepsBefore);

  /// Records the fault that ends the launch as a finding. False if no kind of finding suits it.
  bool recordFault(const Fault& fault);
  /// Whether the group will never end, or has used up its budget. If so, that is recorded as a finding.
  bool isEndless();
  void reportTimeout() { loops_.giveUp("within the time limit"); }

  std::vector<Finding> findings() const {
    return causesOf(log_.records(), memory_->seedLoads(), log_.source);
  }
  std::vector<UsedRange> footprint() const { return memory_->footprint(); }
  MemoryChecks& memory() const { return *memory_; }
  std::size_t version() const { return log_.records().size() + memory_->seedLoads().size(); }

  Mask admit(Memory& memory, const Access& access, const Intent& intent) override {
    return memory_->admit(memory, access, intent);
  }
  bool admitUniform(Memory& /*memory*/, u64 address, u32 bytes) override {
    return memory_->admitUniform(address, bytes);
  }

 private:
  /// A call that has not returned.
  struct Call {
    bool operator==(const Call&) const = default;

    u64 address = 0;
    u64 blamed = 0;  ///< If the callee is in a library, the user's call, which its findings name.
  };
  struct Arrival {
    u64 address = 0;
    Mask lanes = 0;
    std::vector<Call> calls;
  };

  void enter(u64 call, u64 callee);
  void showCalls();
  void createTrackers(const Dispatch& dispatch);
  void arrive(const Tracker::Event& barrier);
  void openBarrier();
  void reportAbsent(u32 present, u32 wave, Mask lanes, u64 elsewhere);

  Group* group_ = nullptr;
  Log log_;
  Loops loops_;
  std::unique_ptr<MemoryChecks> memory_;
  std::vector<std::unique_ptr<Tracker>> trackers_;
  std::vector<std::vector<Call>> calls_;  ///< By wave.
  std::vector<Arrival> arrivals_;         ///< By wave, at the barrier that has not yet opened.
  bool hasBudget_ = false;
  u64 workBeforeGroup_ = 0;
  u64 stepsBeforeGroup_ = 0;
  u64 firstTouches_ = 0;
};

}  // namespace lockstep::sim::wave::check
