#include "sim/wave/group.h"

#include <algorithm>

namespace lockstep::sim::wave {

std::vector<WavePosition> positionWaves(const Grid& grid, u32 lanes) {
  const u32 items = grid.groupSize();
  std::vector<WavePosition> positions(divideUp(items, lanes));
  Extent id{};
  for (u32 index = 0; index < positions.size(); ++index) {
    WavePosition& position = positions[index];
    position.index = index;
    position.waveCount = positions.size();
    position.active = lowMask(std::min(items - index * lanes, lanes));
    forEachLane(position.active, [&](unsigned lane) {
      for (unsigned axis = 0; axis < 3; ++axis) position.localIds[axis][lane] = id[axis];
      for (unsigned axis = 0; axis < 3 && ++id[axis] == grid.local[axis]; ++axis) id[axis] = 0;
    });
  }
  return positions;
}

void Group::prepare(const KernelStart& kernel, const Grid& grid, std::vector<WavePosition> positions) {
  kernel_ = kernel;
  size_ = grid.local;
  grid_ = grid;
  groups_ = grid.groups();
  positions_ = std::move(positions);
  while (waves_.size() < positions_.size()) waves_.push_back(program_->createWave());
  for (const WavePosition& position : positions_) {
    waves_[position.index]->executed = 0;
    waves_[position.index]->prepare(kernel, position);
  }
}

/// The work-items of a smaller group fill its first waves, and the others have no lanes.
void Group::resize(const Extent& size) {
  size_ = size;
  const std::vector<WavePosition> packed = positionWaves({.local = size}, waveLanes());
  for (WavePosition& position : positions_) {
    const WavePosition& from = position.index < packed.size() ? packed[position.index] : WavePosition{};
    position.localIds = from.localIds;
    position.active = from.active;
    position.waveCount = packed.size();
    waves_[position.index]->prepare(kernel_, position);
  }
}

void Group::start(u64 number) {
  Extent size{};
  for (unsigned axis = 0; axis < 3; ++axis) {
    id_[axis] = number % groups_[axis];
    number /= groups_[axis];
    size[axis] = std::min(grid_.local[axis], grid_.global[axis] - id_[axis] * grid_.local[axis]);
  }
  if (size != size_) resize(size);
  ready_ = unfinished_ = positions_[0].waveCount;
  for (u32 index = 0; index < waveCount(); ++index) {
    statuses_[index] = index < ready_ ? Wave::Status::Ready : Wave::Status::Finished;
    waves_[index]->start(id_);
  }
}

Wave::Status Group::advance(u32 wave, u32 steps) {
  current_ = wave;
  const Wave::Status status = statuses_[wave] = waves_[wave]->run(steps);
  if (status == Wave::Status::Ready) return status;
  if (status == Wave::Status::Finished) --unfinished_;
  if (--ready_ == 0) {
    std::ranges::replace(statuses_, Wave::Status::AtBarrier, Wave::Status::Ready);
    ready_ = unfinished_;
  }
  return status;
}

Extent Group::globalId(u32 wave, u32 lane) const {
  Extent id{};
  for (unsigned axis = 0; axis < 3; ++axis)
    id[axis] = grid_.offset[axis] + id_[axis] * grid_.local[axis] + positions_[wave].localIds[axis][lane];
  return id;
}

u64 Group::executed() const {
  u64 count = 0;
  for (u32 index = 0; index < waveCount(); ++index) count += waves_[index]->executed;
  return count;
}

}  // namespace lockstep::sim::wave
