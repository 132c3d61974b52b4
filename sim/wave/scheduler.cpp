// Threads take groups from one counter. Within a group the waves take turns, so that one which waits for
// another in a loop does not starve it. Groups may wait for each other too, if a GPU would hold them at once.
// So as soon as one takes long, that many are made resident, and they all take turns.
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
/// A group that takes more steps may be waiting for one that has not started.
constexpr u64 kPatience = 1 << 20;

class Scheduler {
 public:
  explicit Scheduler(Dispatch& dispatch)
      : dispatch_(dispatch),
        groupCount_(dispatch.launch().grid.groupCount()),
        batch_(std::clamp<u64>(groupCount_ / 64 / dispatch.residentCount(), 1, kMaxBatch)),
        seats_(dispatch.residentCount()),
        deadline_(lastProgress_ + dispatch.launch().limit) {}

  LaunchResult run() {
    const bool isCooperative = dispatch_.launch().isCooperative;
    const unsigned threads = isCooperative ? 1 : seats_.size();
    if (!isCooperative) onThreads(threads, &Scheduler::runInOrder);
    if (isCooperative || (mayBeWaiting_ && firstFailed_ == kNoGroup)) {
      dispatch_.fillGpu();
      seats_.resize(dispatch_.residentCount());
      // Any of them may be the one that is awaited.
      std::ranges::sort(skipped_, std::greater());
      onThreads(threads, &Scheduler::runTogether);
    }
    for (unsigned seat = 0; seat < seats_.size(); ++seat) {
      result_.instructions += dispatch_.group(seat).executed();
      dispatch_.group(seat).takeApproximations(result_.approximations);
    }
    return result_;
  }

 private:
  static constexpr u64 kNoGroup = ~u64{0};

  /// The place of a resident group. Its thread reads the clock only now and then.
  struct alignas(64) Seat {
    u64 number = kNoGroup;  ///< Of the group that has started there, and not finished.
    u32 turns = 0;
    u64 watched = kNoGroup;  ///< The group to which the next two belong.
    u64 stepsBefore = 0;
    Clock::time_point deadline;
  };

  void onThreads(unsigned count, void (Scheduler::*work)(unsigned thread, unsigned count)) {
    std::vector<std::jthread> helpers;
    helpers.reserve(count - 1);
    for (unsigned thread = 1; thread < count; ++thread) helpers.emplace_back(work, this, thread, count);
    (this->*work)(0, count);
  }

  /// The thread has one seat, where each group runs to its end.
  void runInOrder(unsigned thread, unsigned /*threads*/) {
    Group& group = dispatch_.group(thread);
    Seat& seat = seats_[thread];
    for (u64 first = next_.fetch_add(batch_); first < groupCount_; first = next_.fetch_add(batch_)) {
      const u64 end = std::min(first + batch_, groupCount_);
      for (u64 number = first; number < end; ++number) {
        group.start(seat.number = number);
        bool goesOn = true;
        while (goesOn && !group.isFinished()) goesOn = runRound(group, seat, number) && !mayBeWaiting_;
        if (group.isFinished()) seat.number = kNoGroup;
        if (goesOn) continue;
        finished_ += number - first + group.isFinished();
        const std::scoped_lock lock(mutex_);
        while (++number < end) skipped_.push_back(number);
        return;
      }
      finished_ += end - first;
    }
  }

  /// The groups in the thread's share of the seats take turns. Since they may wait for each other, a fault
  /// ends them all.
  void runTogether(unsigned thread, unsigned threads) {
    for (bool isRunning = true; std::exchange(isRunning, false);) {
      for (unsigned index = thread; index < seats_.size(); index += threads) {
        Group& group = dispatch_.group(index);
        Seat& seat = seats_[index];
        if (seat.number == kNoGroup) {
          if (seat.number = takeGroup(); seat.number == kNoGroup) continue;
          group.start(seat.number);
        }
        if (!runRound(group, seat, 0)) return;
        isRunning = true;
        if (!group.isFinished()) continue;
        seat.number = kNoGroup;
        ++finished_;
      }
    }
  }

  /// The first that has not started.
  u64 takeGroup() {
    const std::scoped_lock lock(mutex_);
    if (skipped_.empty()) return next_ < groupCount_ ? next_++ : kNoGroup;
    const u64 number = skipped_.back();
    skipped_.pop_back();
    return number;
  }

  /// Gives each wave a turn. False if the group must stop. Of several faults, that of the lowest `rank`
  /// counts.
  bool runRound(Group& group, Seat& seat, u64 rank) try {
    for (u32 wave = 0; wave < group.waveCount(); ++wave) {
      if (group.status(wave) != Wave::Status::Ready) continue;
      const bool tookItsTurn = group.advance(wave, kStepsInTurn) == Wave::Status::Ready;
      if ((tookItsTurn || ++seat.turns % kTurnsBetweenChecks == 0) && !mayGoOn(group, seat, rank))
        return false;
    }
    return true;
  } catch (const Fault& fault) {
    stop(rank, [&] { return dispatch_.stopAt(fault, group); });
    return false;
  }

  /// Groups below one that failed still finish, so the fault that is reported does not depend on the threads.
  bool mayGoOn(const Group& group, Seat& seat, u64 rank) {
    const Clock::time_point now = Clock::now();
    const std::chrono::milliseconds groupLimit = dispatch_.launch().groupLimit;
    if (std::exchange(seat.watched, seat.number) != seat.number) {
      seat.stepsBefore = group.executed();
      seat.deadline = groupLimit.count() == 0 ? deadline_ : std::min(deadline_, now + groupLimit);
    }
    // A group's own time limit would pass while the others have their turns.
    if (groupLimit.count() == 0 && !mayBeWaiting_ && group.executed() - seat.stepsBefore > kPatience)
      mayBeWaiting_ = true;
    if (now > seat.deadline)
      stop(rank, [&] { return Outcome{Outcome::Kind::Timeout, dispatch_.describe({"out of time"}, group)}; });
    if (dispatch_.launch().progress && std::this_thread::get_id() == caller_ &&
        now - lastProgress_ > kProgressInterval) {
      lastProgress_ = now;
      dispatch_.launch().progress(finished_);
    }
    return rank < firstFailed_;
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
  std::vector<Seat> seats_;
  std::vector<u64> skipped_;  ///< Groups of a batch whose thread did not come to them.
  std::thread::id caller_ = std::this_thread::get_id();
  Clock::time_point lastProgress_ = Clock::now();
  Clock::time_point deadline_;
  std::atomic<u64> next_ = 0;
  std::atomic<u64> finished_ = 0;
  std::atomic<u64> firstFailed_ = kNoGroup;
  alignas(64) std::atomic<bool> mayBeWaiting_ = false;  ///< Each thread reads it all the time.
  std::mutex mutex_;
  LaunchResult result_;
};

}  // namespace

LaunchResult runGroups(Dispatch& dispatch) { return Scheduler(dispatch).run(); }

}  // namespace lockstep::sim::wave
