#pragma once

#include <csignal>
#include <deque>

#include "sim/host/stream_races.h"

namespace lockstep::sim::host {

/// Catches the host when it touches memory that a command may still be using. Such pages are protected, and
/// the first fault on one is the race. Bytes that share a page with other data cannot be, since a system call
/// would then fail on that data; they are hashed, which still shows a write.
class HostWatch {
 public:
  using Access = StreamRaces::Access;
  /// `host` has no frames if only the hash showed the race.
  using Report = std::function<void(const Access& pending, u64 address, bool writes, const Site& host)>;

  explicit HostWatch(Report report) : report_(std::move(report)) {}

  /// While one lives, the runtime itself may touch what is watched.
  class Pause {
   public:
    explicit Pause(HostWatch& watch) : watch_(watch) { watch.lift(); }
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause() { watch_.protect(); }

   private:
    HostWatch& watch_;
  };

  /// These two need a Pause. `ownsPages` says that its first and last page hold nothing for a system call.
  void add(const Access& access, bool ownsPages);
  void removeIf(const std::function<bool(const Access&)>& isOver);

 private:
  struct Watched {
    Access access;
    u64 firstPage;
    u64 endPage;
    u64 hash = 0;
  };

  static void handleFault(int signal, siginfo_t* info, void* context);
  bool takeFault(u64 address, bool writes);
  void lift();
  void protect();

  Report report_;
  std::deque<Watched> watched_;
  u64 generation_ = 0;  ///< Grows whenever protections change.
};

}  // namespace lockstep::sim::host
