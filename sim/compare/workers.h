#pragma once

#include <array>
#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "jit/support/bits.h"

namespace lockstep::compare {

using Message = std::vector<std::string>;

/// What a worker was doing. It lies in memory that the parent shares, and so survives a crash.
struct Progress {
  u32 stage = 0;
  u32 item = 0;
  u32 variant = 0;
  u32 input = 0;
};

/// A worker process's line to its parent.
class Worker {
 public:
  Worker(int pipe, Progress& progress) : pipe_(pipe), progress_(&progress) {}

  void send(const Message& message) const;
  /// The process ends unless it marks its progress again within `limit` of processor time; 0 is no limit.
  void mark(const Progress& progress, std::chrono::milliseconds limit) const;

 private:
  int pipe_;
  Progress* progress_;
};

struct Ending {
  enum class Kind : u8 { Finished, Crashed, TimedOut };
  Kind kind = Kind::Finished;
  std::string detail;
  Progress progress;
  std::optional<int> exitStatus;  ///< If the work itself called `exit`.
};

struct Jobs {
  std::size_t count = 1;
  unsigned parallel = 1;
  std::function<void(std::size_t job, const Worker&)>
      work;  ///< Runs in a forked process; the rest in this one.
  std::function<void(std::size_t job, Message)> receive;
  std::function<void(std::size_t job, const Ending&)> end;
  /// If given, it is called several times a second, and at once after a signal.
  std::function<void()> tick;
};

/// Runs each job in a process of its own, which dies with this one. Throws `std::system_error` if the
/// system refuses a process.
void runJobs(const Jobs& jobs);
Ending runIsolated(const std::function<void(const Worker&)>& work,
                   const std::function<void(Message)>& receive);

}  // namespace lockstep::compare
