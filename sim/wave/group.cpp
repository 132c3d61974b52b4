#include "sim/wave/group.h"

#include <algorithm>

namespace lockstep::sim::wave {

std::vector<WaveSeat> seatWaves(const Grid& grid) {
  const u32 items = grid.groupSize();
  std::vector<WaveSeat> seats(divideUp(items, kLanes));
  Extent id{};
  for (u32 index = 0; index < seats.size(); ++index) {
    WaveSeat& seat = seats[index];
    seat.index = index;
    seat.waveCount = seats.size();
    seat.active = lowMask(items - index * kLanes);
    forEachLane(seat.active, [&](unsigned lane) {
      for (unsigned axis = 0; axis < 3; ++axis) seat.localIds[axis][lane] = id[axis];
      for (unsigned axis = 0; axis < 3 && ++id[axis] == grid.local[axis]; ++axis) id[axis] = 0;
    });
  }
  return seats;
}

void Group::prepare(const KernelStart& kernel, const Grid& grid, std::vector<WaveSeat> seats) {
  grid_ = grid;
  groups_ = grid.groups();
  seats_ = std::move(seats);
  while (waves_.size() < seats_.size()) waves_.push_back(program_->createWave());
  for (const WaveSeat& seat : seats_) {
    waves_[seat.index]->executed = 0;
    waves_[seat.index]->prepare(kernel, seat);
  }
}

void Group::start(u64 number) {
  for (unsigned axis = 0; axis < 3; ++axis) {
    id_[axis] = number % groups_[axis];
    number /= groups_[axis];
  }
  ready_ = unfinished_ = waveCount();
  statuses_.fill(Wave::Status::Ready);
  for (u32 index = 0; index < waveCount(); ++index) waves_[index]->start(id_);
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
    id[axis] = grid_.offset[axis] + id_[axis] * grid_.local[axis] + seats_[wave].localIds[axis][lane];
  return id;
}

u64 Group::executed() const {
  u64 count = 0;
  for (u32 index = 0; index < waveCount(); ++index) count += waves_[index]->executed;
  return count;
}

}  // namespace lockstep::sim::wave
