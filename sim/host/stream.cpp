#include "sim/host/stream.h"

#include <algorithm>
#include <atomic>

namespace lockstep::sim::host {

void Clock::join(const Clock& other) {
  for (const auto& [stream, tick] : other.ticks_) ticks_[stream] = std::max(ticks_[stream], tick);
}

u64 Clock::operator[](u64 stream) const {
  const auto found = ticks_.find(stream);
  return found == ticks_.end() ? 0 : found->second;
}

Stream::Stream() {
  static std::atomic<u64> made;
  id_ = ++made;
}

}  // namespace lockstep::sim::host
