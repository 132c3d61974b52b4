#pragma once

#include <map>

#include "jit/support/bits.h"

namespace lockstep::sim::host {

/// A vector clock: how many commands of each stream are certain to have ended. An event holds one.
class Clock {
 public:
  void join(const Clock& other);
  u64 operator[](u64 stream) const;

 private:
  friend class Stream;
  friend class StreamRaces;
  std::map<u64, u64> ticks_;
};

/// Commands that a GPU would run in order. Here each runs at once, when it is given to the Runtime. The
/// stream only records what order the program has asked for, so that the checks can tell what it has not.
class Stream {
 public:
  Stream();

  /// Stands for all of its commands so far, and all that they wait for.
  const Clock& now() const { return clock_; }
  /// Its later commands come after those.
  void waitFor(const Clock& clock) { clock_.join(clock); }

 private:
  friend class StreamRaces;
  u64 id_;
  Clock clock_;
};

}  // namespace lockstep::sim::host
