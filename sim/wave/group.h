#pragma once

#include "sim/wave/fault.h"
#include "sim/wave/wave.h"

namespace lockstep::sim::wave {

/// The waves and the local memory of one work-group at a time. Each thread has one, in cache lines of its
/// own. It keeps the rule of barriers, and leaves the order of waves to its caller.
class alignas(64) Group {
 public:
  explicit Group(std::unique_ptr<Program> program) : program_(std::move(program)) {}

  /// Takes on a launch, with a position for each wave.
  void prepare(const KernelStart& kernel, const Grid& grid, std::vector<WavePosition> positions);
  /// Starts the group with this number, counting x first.
  void start(u64 number);
  /// Runs a wave that is ready for at most `steps` instructions. A barrier opens when all waves have
  /// reached it or finished, as in hardware. Throws a Fault.
  Wave::Status advance(u32 wave, u32 steps);

  u32 waveLanes() const { return kernel_.info->waveLanes; }
  u32 waveCount() const { return positions_.size(); }
  Wave& wave(u32 index) const { return *waves_[index]; }
  const WavePosition& position(u32 wave) const { return positions_[wave]; }
  Wave::Status status(u32 wave) const { return statuses_[wave]; }
  bool isFinished() const { return unfinished_ == 0; }
  /// The wave that ran last.
  u32 current() const { return current_; }
  const Extent& id() const { return id_; }
  Extent globalId(u32 wave, u32 lane) const;
  u64 executed() const;
  void takeApproximations(Approximations& counts) { program_->takeApproximations(counts); }

 private:
  void resize(const Extent& size);

  std::unique_ptr<Program> program_;
  std::vector<std::unique_ptr<Wave>> waves_;
  std::vector<WavePosition> positions_;
  std::array<Wave::Status, kMaxGroupSize / kNarrowLanes> statuses_{};
  Grid grid_;
  Extent groups_{};
  Extent id_{};
  KernelStart kernel_;
  Extent size_{};  ///< The last group along an axis may be smaller than the others.
  u32 ready_ = 0;
  u32 unfinished_ = 0;
  u32 current_ = 0;
};

/// The positions of a group's waves, without their memories.
std::vector<WavePosition> positionWaves(const Grid& grid, u32 lanes);

}  // namespace lockstep::sim::wave
