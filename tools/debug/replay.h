#pragma once

#include "tools/debug/subject.h"
#include "tools/debug/track.h"

namespace lockstep::debug {

using sim::wave::Finding;
using sim::wave::Memory;

class Replay;

class Watcher : public sim::wave::Observer {
 public:
  /// Null while nothing is to be noted.
  const Replay* watching = nullptr;
  /// The step that it saw has been taken back.
  virtual void forget() = 0;
};

/// The one run of a launch, which can be visited at any time. Time counts the steps of all waves. The order
/// of waves is the session's whatever the user looks at, so this is the very run that `launch --check`
/// reports.
class Replay {
 public:
  /// `watcher` is told of the accesses of each `step`, and not of those that are only replayed.
  Replay(const Subject& subject, Watcher& watcher);

  u64 time() const { return time_; }
  /// Takes one step. If that reveals a new finding, it takes the step back and returns false; the next call
  /// then takes it.
  bool step();
  /// Goes to a time that has been reached before.
  void seek(u64 time);

  bool isOver() const { return session_->isOver(); }
  sim::Outcome outcome() const { return session_->result().outcome; }
  /// The assertion that has failed, if one has.
  std::optional<sim::Finding> assertion() const;
  /// Those that are known so far, which may lie ahead.
  std::span<const Finding> findings() const { return findings_; }
  /// When it started, if it has ever.
  std::optional<u64> startOf(const sim::Extent& group) const;

  const Subject& subject() const { return subject_; }
  const Sites& sites() const { return sites_; }
  sim::wave::Group& group() const { return session_->group(); }
  u32 nextWave() const { return session_->nextWave(); }
  const Track& track(u32 wave) const { return tracks_[wave]; }
  u32 privateBytes() const { return session_->dispatch().start().privateBytes; }
  Memory& memory(Space space) const;
  const sim::wave::Session& session() const { return *session_; }
  /// The address in a pointer argument.
  u64 valueOf(u32 argument) const { return session_->dispatch().valueOf(argument); }
  /// The arguments, with their buffers as they are now.
  std::vector<sim::LaunchArgument> arguments() const;

 private:
  void restart();
  void enterGroup();
  void advance();

  const Subject& subject_;
  Watcher& watcher_;
  Sites sites_;
  Memory::Snapshot start_;  ///< The device's memory before the launch. Going back starts again from here.
  sim::device::Services::State services_;
  u64 printed_ = 0;  ///< How many calls of `printf` have been shown. A replay repeats them.
  sim::Launch launch_;
  std::unique_ptr<sim::wave::Session> session_;
  std::vector<Track> tracks_;
  sim::Extent groupId_{};
  std::map<sim::Extent, u64> starts_;
  std::vector<u64> startTimes_;
  std::vector<Finding> findings_;
  u64 checkedUntil_ = 0;
  u64 time_ = 0;
};

}  // namespace lockstep::debug
