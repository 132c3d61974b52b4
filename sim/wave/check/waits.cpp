#include "sim/wave/check/waits.h"

#include <algorithm>
#include <utility>

namespace lockstep::sim::wave::check {

void Waits::startGroup(std::size_t number, u32 items) {
  group_ = number;
  waves_.assign(divideUp(items, waveLanes_), {});
}

bool Waits::drain(u32 wave, u32 tick) {
  drained_ = tick;
  return std::exchange(waves_[wave].hasStored, false);
}

void Waits::synchronise(u32 item, const u64* address, bool isLocal, bool updates, bool observes, u32 tick) {
  const std::size_t first = address ? *address / 4 * 0x9e3779b97f4a7c15 >> 61 : 0;
  const std::size_t end = address ? first + 1 : relayed_.size();
  const auto note = [&](Party& party, u32 done) {
    for (std::size_t i = first; i < end; ++i) {
      if (updates) party.published[i] = done;
      if (updates && party.hasLooked) relayed_[i] = tick;
      if (observes) party.seen[i] = tick;
    }
    party.hasLooked |= observes;
  };
  WaveState& wave = waves_[item / waveLanes_];
  // One compute unit keeps its accesses in order without a wait.
  note(wave, tick);
  if (!isLocal)
    note(groups_[group_], drained_ == 0 ? tick : drained_ - (wave.hasStored && drained_ == tick ? 1 : 0));
}

bool Waits::orders(const Moment& old, u32 item) const {
  const Party* earlier = &waves_[old.item / waveLanes_];
  const Party* later = &waves_[item / waveLanes_];
  if (old.group != group_) {
    const auto own = groups_.find(group_);
    const auto other = own == groups_.end() ? own : groups_.find(old.group);
    if (other == groups_.end()) return false;
    earlier = &other->second;
    later = &own->second;
  }
  const bool isPublished = std::ranges::max(earlier->published) >= old.tick;
  // Within one instruction, lower lanes come first.
  const u32 soonest = old.tick + (old.item < item ? 0 : 1);
  for (std::size_t i = 0; isPublished && i < relayed_.size(); ++i) {
    if (later->seen[i] >= soonest && (earlier->published[i] >= old.tick || relayed_[i] > old.tick))
      return true;
  }
  return false;
}

}  // namespace lockstep::sim::wave::check
