#pragma once

#include "sim/wave/session.h"
#include "tools/cli/launch/setup.h"
#include "tools/debug/profile.h"

namespace lockstep::cli {

/// Runs a session, step by step for as long as `--trace` or `--profile` needs that.
class Follower {
 public:
  explicit Follower(const LaunchSetup& setup);

  /// For the session.
  sim::wave::Observer* observer() { return setup_.arguments.profile ? &profile_ : nullptr; }
  sim::Outcome run(sim::wave::Session& session);
  void printProfile() const;

 private:
  void chooseWave(const std::string& text);
  std::optional<sim::Outcome> follow(sim::wave::Session& session);
  void trace(const sim::wave::ListedStep& step, u64 lanes);
  std::string placeOf(u64 address) const;

  const LaunchSetup& setup_;
  const sim::wave::SourceMap& source_;
  debug::Profile profile_;
  u32 waveLanes_;
  sim::Extent tracedGroup_{};
  u32 tracedWave_ = kNone;
  sim::wave::SourceLine tracedLine_;
};

}  // namespace lockstep::cli
