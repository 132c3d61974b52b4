#include "sim/host/stream_races.h"

#include <algorithm>

namespace lockstep::sim::host {
namespace {

using wave::Use;

/// The first that ends after the address.
template <class Accesses>
auto firstAfter(Accesses& accesses, u64 address) {
  const auto after = accesses.upper_bound(address);
  return after != accesses.begin() && std::prev(after)->second.end > address ? std::prev(after) : after;
}

}  // namespace

void StreamRaces::prune(Clock& clock) const {
  std::erase_if(clock.ticks_, [&](const auto& entry) { return !pending_.contains(entry.first); });
}

Accessor StreamRaces::begin(Stream& stream) {
  prune(stream.clock_);
  ++lastTick_;
  pending_.try_emplace(stream.id_, Pending{lastTick_}).first->second.lastTick = lastTick_;
  stream.clock_.ticks_[stream.id_] = lastTick_;
  return {stream.id_, lastTick_, Call::site()};
}

bool StreamRaces::hasEnded(const Accessor& accessor) const {
  const auto pending = pending_.find(accessor.stream);
  return pending == pending_.end() || accessor.tick <= host_[accessor.stream] ||
         accessor.tick < pending->second.firstTick;
}

void StreamRaces::cut(Accesses& accesses, u64 start, u64 end) {
  for (auto it = firstAfter(accesses, start); it != accesses.end() && it->first < end;) {
    const Access whole = std::move(it->second);
    it = accesses.erase(it);
    if (whole.start < start)
      accesses.emplace(whole.start, Access{whole.start, start, whole.use, whole.accessor});
    if (whole.end > end) it = accesses.emplace(end, Access{end, whole.end, whole.use, whole.accessor}).first;
  }
}

std::optional<StreamRaces::Access> StreamRaces::add(const Stream& stream, const Access& access) {
  std::optional<Access> rival;
  for (const auto& [id, pending] : pending_) {
    const u64 ordered = std::max(stream.clock_[id], host_[id]);
    if (pending.lastTick <= ordered) continue;
    for (const Use use : {Use::Write, Use::Atomic, Use::Read}) {
      if (use == access.use && use != Use::Write) continue;
      const Accesses& others = pending.byUse[static_cast<u8>(use)];
      for (auto it = firstAfter(others, access.start); !rival && it != others.end() && it->first < access.end;
           ++it) {
        if (it->second.accessor->tick > ordered)
          rival = {std::max(it->first, access.start), std::min(it->second.end, access.end), use,
                   it->second.accessor};
      }
    }
  }
  Accesses& own = pending_.at(stream.id_).byUse[static_cast<u8>(access.use)];
  cut(own, access.start, access.end);
  own.emplace(access.start, access);
  return rival;
}

void StreamRaces::forget(u64 start, u64 end) {
  for (auto& [id, pending] : pending_) {
    for (Accesses& accesses : pending.byUse) cut(accesses, start, end);
  }
}

void StreamRaces::synchronise(const Clock& clock) {
  host_.join(clock);
  std::erase_if(pending_, [&](const auto& entry) { return entry.second.lastTick <= host_[entry.first]; });
  prune(host_);
}

void StreamRaces::synchroniseAll() {
  pending_.clear();
  host_ = {};
}

}  // namespace lockstep::sim::host
