#include "sim/wave/session.h"

#include <algorithm>
#include <numeric>
#include <random>
#include <set>

#include "sim/wave/check/checker.h"

namespace lockstep::sim::wave {
namespace {

using Clock = std::chrono::steady_clock;

constexpr u64 kStepsBetweenClocks = 1 << 16;
constexpr std::chrono::milliseconds kProgressInterval{100};

Launch& onOneThread(Launch& launch) {
  launch.threads = 1;
  return launch;
}

}  // namespace

/// A shuffled launch strides through the groups by a number that has no factor in common with their count.
class Session::Order {
 public:
  Order(u64 groups, std::optional<u64> seed)
      : random_(seed.value_or(0)), count_(groups), isShuffled_(seed.has_value()) {
    if (!isShuffled_) return;
    next_ = random_() % count_;
    do {
      stride_ = 1 + random_() % count_;
    } while (std::gcd(stride_, count_) != 1);
  }

  /// The first group that has not run. There must be one.
  u64 due() {
    for (; early_.erase(next_) != 0; ++passed_) next_ = (next_ + stride_) % count_;
    return next_;
  }
  void take(u64 number) { early_.insert(number); }
  bool hasRun(u64 number) const {
    u64 earlier = next_;
    for (u64 i = 0; i < passed_; ++i) {
      earlier = (earlier + count_ - stride_) % count_;
      if (earlier == number) return true;
    }
    return early_.contains(number);
  }

  u32 waveAfter(u32 wave, const Group& group) {
    const u32 count = group.waveCount();
    wave = (isShuffled_ ? random_() : wave + 1) % count;
    while (group.status(wave) != Wave::Status::Ready) wave = (wave + 1) % count;
    return wave;
  }
  /// A length in steps. Each power of two is equally likely, so that short turns are common.
  u32 turn() {
    if (!isShuffled_) return kStepsInTurn;
    const u32 longest = kStepsInTurn >> random_() % 12;
    return 1 + random_() % longest;
  }

  u64 current = 0;

 private:
  std::mt19937_64 random_;
  std::set<u64> early_;
  u64 count_;
  u64 next_ = 0;
  u64 stride_ = 1;
  u64 passed_ = 0;
  bool isShuffled_;
};

Session::Session(LoadedImage& image, Launch& launch, const SessionOptions& options)
    : checker_(options.checks ? std::make_unique<check::Checker>(options.source) : nullptr),
      dispatch_(image, image.findKernel(launch.kernel), onOneThread(launch), options.observer,
                checker_.get()),
      group_(dispatch_.group(0)),
      order_(std::make_unique<Order>(launch.grid.groupCount(), options.seed)) {
  if (checker_) checker_->watch(dispatch_);
  startGroup(order_->due());
}

Session::~Session() = default;

void Session::startGroup(u64 number) {
  order_->current = number;
  stepsBeforeGroup_ = steps_;
  group_.start(number);
  if (checker_) checker_->startGroup();
  chooseWave(order_->waveAfter(group_.waveCount() - 1, group_));
}

void Session::chooseWave(u32 wave) {
  wave_ = wave;
  leftInTurn_ = order_->turn();
}

bool Session::chooseGroup(u64 number) {
  if (isOver_ || steps_ != stepsBeforeGroup_ || number >= dispatch_.launch().grid.groupCount() ||
      order_->hasRun(number))
    return false;
  startGroup(number);
  return true;
}

void Session::end(Outcome outcome) {
  outcome_ = std::move(outcome);
  isOver_ = true;
}

void Session::passTurn() {
  if (!group_.isFinished()) {
    if (checker_ && checker_->isEndless()) return end({Outcome::Kind::Timeout});
    return chooseWave(order_->waveAfter(wave_, group_));
  }
  if (++groupsDone_ == dispatch_.launch().grid.groupCount()) return end({});
  order_->take(order_->current);
  startGroup(order_->due());
}

void Session::runTurn(u32 steps) {
  const Wave& wave = group_.wave(wave_);
  const u64 before = wave.stepsTaken;
  try {
    const Wave::Status status =
        checker_ ? checker_->advance(wave_, steps, steps_) : group_.advance(wave_, steps);
    steps_ += wave.stepsTaken - before;
    leftInTurn_ -= wave.stepsTaken - before;
    if (status != Wave::Status::Ready || leftInTurn_ == 0) passTurn();
  } catch (const Fault& fault) {
    steps_ += wave.stepsTaken - before + 1;
    end(checker_ && checker_->recordFault(fault) ? Outcome{Outcome::Kind::Trap}
                                                 : dispatch_.stopAt(fault, group_));
  }
}

bool Session::isLate(Clock::time_point start, Clock::time_point groupStart) const {
  const Launch& launch = dispatch_.launch();
  const Clock::time_point now = Clock::now();
  // Under the checks, a budget of steps replaces the group's time limit.
  return now - start > launch.limit ||
         (!checker_ && launch.groupLimit.count() != 0 && now - groupStart > launch.groupLimit);
}

void Session::run(u64 until) {
  const Clock::time_point start = Clock::now();
  Clock::time_point groupStart = start;
  Clock::time_point lastProgress = start;
  u64 timedGroup = groupsDone_;
  for (u64 lastClock = steps_; !isOver_ && steps_ < until;) {
    runTurn(std::min<u64>(leftInTurn_, until - steps_));
    if (isOver_ || steps_ - lastClock < kStepsBetweenClocks) continue;
    lastClock = steps_;
    const Clock::time_point now = Clock::now();
    if (std::exchange(timedGroup, groupsDone_) != groupsDone_) groupStart = now;
    if (isLate(start, groupStart)) {
      if (checker_) checker_->reportTimeout();
      end({Outcome::Kind::Timeout, checker_ ? "" : dispatch_.describe({"out of time"}, group_)});
    } else if (dispatch_.launch().progress && now - lastProgress > kProgressInterval) {
      lastProgress = now;
      dispatch_.launch().progress(groupsDone_);
    }
  }
}

std::vector<Finding> Session::findings() const {
  return checker_ ? checker_->findings() : std::vector<Finding>();
}

std::vector<UsedRange> Session::footprint() const {
  return checker_ ? checker_->footprint() : std::vector<UsedRange>();
}

std::optional<VariablePlace> Session::placeOf(u64 descriptor, u32 wave, u32 lane, u32 depth) const {
  return checker_->memory().placeOf(descriptor, wave, lane, depth);
}

bool Session::hasContiguousFrames() const { return checker_ && checker_->memory().hasContiguousFrames(); }

bool Session::isUnset(Memory& memory, u64 address) const {
  return checker_->memory().isUnset(memory, address);
}

std::size_t Session::findingsVersion() const { return checker_ ? checker_->version() : 0; }

}  // namespace lockstep::sim::wave
