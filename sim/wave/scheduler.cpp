// Threads take groups from one counter. Within a group the waves take turns, so that one which waits for
// another in a loop does not starve it.
#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>
#include <utility>

#include "sim/wave/dispatch.h"

namespace lockstep::sim::wave {
namespace {

using Clock = std::chrono::steady_clock;

constexpr u32 kTurnsBetweenChecks = 128;
constexpr u64 kMaxBatch = 16;
constexpr std::chrono::milliseconds kProgressInterval{100};

class Scheduler {
 public:
  explicit Scheduler(Dispatch& dispatch)
      : dispatch_(dispatch),
        groupCount_(dispatch.launch().grid.groupCount()),
        batch_(std::clamp<u64>(groupCount_ / 64 / dispatch.threadCount(), 1, kMaxBatch)),
        deadline_(lastProgress_ + dispatch.launch().limit) {}

  LaunchResult run() {
    if (dispatch_.launch().isCooperative) {
      runTogether();
    } else {
      std::vector<std::jthread> helpers;
      helpers.reserve(dispatch_.threadCount());
      for (unsigned thread = 1; thread < dispatch_.threadCount(); ++thread)
        helpers.emplace_back([this, thread] { work(thread); });
      work(0);
    }
    for (unsigned thread = 0; thread < dispatch_.threadCount(); ++thread) {
      result_.instructions += dispatch_.group(thread).executed();
      dispatch_.group(thread).takeApproximations(result_.approximations);
    }
    return result_;
  }

 private:
  /// What one thread keeps. It reads the clock only now and then.
  struct Watch {
    unsigned thread;
    u32 turns = 0;
    u64 group = ~u64{0};
    Clock::time_point groupDeadline;
  };

  void work(unsigned thread) {
    Group& group = dispatch_.group(thread);
    Watch watch{thread};
    for (u64 first = next_.fetch_add(batch_); first < groupCount_; first = next_.fetch_add(batch_)) {
      const u64 end = std::min(first + batch_, groupCount_);
      for (u64 number = first; number < end; ++number) {
        try {
          if (!runGroup(group, number, watch)) return;
        } catch (const Fault& fault) {
          return stop(number, [&] { return dispatch_.stopAt(fault, group); });
        }
      }
      finished_ += end - first;
    }
  }

  /// The waves of all groups take turns.
  void runTogether() {
    for (u64 number = 0; number < groupCount_; ++number) dispatch_.group(number).start(number);
    Watch watch{0};
    for (bool isRunning = true; std::exchange(isRunning, false);) {
      for (u64 number = 0; number < groupCount_; ++number) {
        Group& group = dispatch_.group(number);
        try {
          for (u32 wave = 0; wave < group.waveCount(); ++wave) {
            if (group.status(wave) == Wave::Status::Ready) group.advance(wave, kStepsInTurn);
          }
        } catch (const Fault& fault) {
          return stop(0, [&] { return dispatch_.stopAt(fault, group); });
        }
        isRunning |= !group.isFinished();
        if (!group.isFinished() && !mayGoOn(group, 0, watch)) return;
      }
    }
  }

  bool runGroup(Group& group, u64 number, Watch& watch) {
    group.start(number);
    while (!group.isFinished()) {
      for (u32 wave = 0; wave < group.waveCount(); ++wave) {
        if (group.status(wave) != Wave::Status::Ready) continue;
        const bool tookItsTurn = group.advance(wave, kStepsInTurn) == Wave::Status::Ready;
        if ((tookItsTurn || ++watch.turns % kTurnsBetweenChecks == 0) && !mayGoOn(group, number, watch))
          return false;
      }
    }
    return true;
  }

  /// Groups below one that failed still finish, so the fault that is reported does not depend on the threads.
  bool mayGoOn(const Group& group, u64 number, Watch& watch) {
    const Clock::time_point now = Clock::now();
    const std::chrono::milliseconds groupLimit = dispatch_.launch().groupLimit;
    if (std::exchange(watch.group, number) != number)
      watch.groupDeadline = groupLimit.count() == 0 ? deadline_ : std::min(deadline_, now + groupLimit);
    if (now > watch.groupDeadline)
      stop(number,
           [&] { return Outcome{Outcome::Kind::Timeout, dispatch_.describe({"out of time"}, group)}; });
    if (watch.thread == 0 && dispatch_.launch().progress && now - lastProgress_ > kProgressInterval) {
      lastProgress_ = now;
      dispatch_.launch().progress(finished_);
    }
    return number < firstFailed_;
  }

  void stop(u64 number, const std::function<Outcome()>& outcome) {
    const std::scoped_lock lock(mutex_);
    if (number >= firstFailed_) return;
    firstFailed_ = number;
    result_.outcome = outcome();
  }

  Dispatch& dispatch_;
  u64 groupCount_;
  u64 batch_;
  Clock::time_point lastProgress_ = Clock::now();
  Clock::time_point deadline_;
  std::atomic<u64> next_ = 0;
  std::atomic<u64> finished_ = 0;
  std::atomic<u64> firstFailed_ = ~u64{0};
  std::mutex mutex_;
  LaunchResult result_;
};

}  // namespace

LaunchResult runGroups(Dispatch& dispatch) { return Scheduler(dispatch).run(); }

}  // namespace lockstep::sim::wave
