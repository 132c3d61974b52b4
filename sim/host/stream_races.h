#pragma once

#include <optional>

#include "sim/host/call.h"
#include "sim/host/stream.h"
#include "sim/wave/memory.h"

namespace lockstep::sim::host {

/// A command of a stream, and for a kernel one of its instructions.
struct Accessor {
  u64 stream = 0;
  u64 tick = 0;
  Site site;
  std::optional<Finding::Side> instruction;
};

/// Knows which bytes the commands have used that the host has not yet waited for. On a GPU those commands
/// could still be running, so a use by another stream that is not ordered after them is a race.
class StreamRaces {
 public:
  struct Access {
    u64 start = 0;
    u64 end = 0;
    wave::Use use = wave::Use::Read;
    std::shared_ptr<const Accessor> accessor;
  };

  /// Starts the stream's next command.
  Accessor begin(Stream& stream);
  /// Adds an access of the stream's latest command. Gives the part of an earlier one that it races with.
  std::optional<Access> add(const Stream& stream, const Access& access);
  /// The memory is gone.
  void forget(u64 start, u64 end);

  void synchronise(const Clock& clock);
  void synchroniseAll();
  bool hasEnded(const Accessor& accessor) const;

 private:
  /// Disjoint, by start. A stream runs in order, so only its latest access of each byte matters.
  using Accesses = std::map<u64, Access>;
  struct Pending {
    u64 firstTick = 0;
    u64 lastTick = 0;
    std::array<Accesses, 3> byUse;
  };

  static void cut(Accesses& accesses, u64 start, u64 end);
  void prune(Clock& clock) const;

  u64 lastTick_ = 0;  ///< All streams share the count, so a clock can drop a stream with nothing pending.
  Clock host_;
  std::map<u64, Pending> pending_;
};

}  // namespace lockstep::sim::host
