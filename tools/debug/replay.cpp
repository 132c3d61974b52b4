#include "tools/debug/replay.h"
#include "tools/debug/words.h"

#include <algorithm>

namespace lockstep::debug {
namespace {

/// A finding may prove to follow from a later one, so the run goes this much further before any is shown.
constexpr u64 kLookAhead = u64{1} << 20;

}  // namespace

Replay::Replay(const Subject& subject, Watcher& watcher)
    : subject_(subject),
      watcher_(watcher),
      sites_(subject.module.source(), subject.kernel.symbol),
      start_(subject.gpu().global),
      services_(subject.module.device().services().state) {
  restart();
  tracks_.assign(group().waveCount(), Track(sites_));
  enterGroup();
}

void Replay::restart() {
  session_.reset();
  start_.restore();
  subject_.module.device().services().state = services_;
  launch_ = subject_.launch;
  launch_.print = [this, count = u64{0}](std::string_view text, bool isError) mutable {
    if (++count <= printed_) return;
    printed_ = count;
    subject_.launch.print ? subject_.launch.print(text, isError) : say(text);
  };
  session_ = subject_.module.start(subject_.kernel, launch_,
                                   {.checks = true, .seed = subject_.seed, .observer = &watcher_});
}

void Replay::enterGroup() {
  groupId_ = group().id();
  if (starts_.try_emplace(groupId_, time_).second) startTimes_.push_back(time_);
  for (u32 index = 0; index < tracks_.size(); ++index) tracks_[index].start(group().wave(index));
}

void Replay::advance() {
  const u32 index = nextWave();
  session_->step();
  ++time_;
  if (group().id() != groupId_) return enterGroup();
  if (!isOver()) tracks_[index].moveTo(group().wave(index));
}

bool Replay::step() {
  const u64 before = time_;
  const std::size_t version = session_->findingsVersion();
  watcher_.watching = this;
  advance();
  watcher_.watching = nullptr;
  if (before < checkedUntil_ || session_->findingsVersion() == version) return true;
  watcher_.forget();
  checkedUntil_ = time_ + kLookAhead;
  if (!isOver()) session_->run(checkedUntil_);
  findings_ = session_->findings();
  time_ = checkedUntil_;
  seek(before);
  return false;
}

void Replay::seek(u64 time) {
  // Only the last group needs to be followed step by step.
  const u64 start = std::ranges::upper_bound(startTimes_, time)[-1];
  const bool goesBack = time < time_;
  if (goesBack) restart();
  if (goesBack || time_ < start) {
    if (start != 0) session_->run(start);
    time_ = start;
    enterGroup();
  }
  while (time_ < time && !isOver()) advance();
}

std::optional<sim::Finding> Replay::assertion() const {
  std::optional<sim::Finding> fault = subject_.module.describeStop(session_->dispatch());
  return fault && fault->kind == sim::Finding::Kind::Assertion ? fault : std::nullopt;
}

std::optional<u64> Replay::startOf(const sim::Extent& group) const {
  const auto found = starts_.find(group);
  return found == starts_.end() ? std::nullopt : std::optional(found->second);
}

Memory& Replay::memory(Space space) const {
  return space == Space::Local ? subject_.gpu().local : subject_.gpu().global;
}

std::vector<sim::LaunchArgument> Replay::arguments() const {
  std::vector<sim::LaunchArgument> arguments = launch_.arguments;
  // The running launch has padded its buffers.
  for (std::size_t i = 0; i < arguments.size(); ++i)
    arguments[i].bytes.resize(subject_.launch.arguments[i].bytes.size());
  return arguments;
}

}  // namespace lockstep::debug
