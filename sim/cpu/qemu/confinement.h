#pragma once

#include <functional>
#include <latch>
#include <thread>

namespace lockstep::sim::qemu {

/// Keeps a child process from the host's files and from other processes, once it has started up.
///
/// QEMU passes a guest's system calls on to the kernel, and needs files itself as it starts. So a seccomp
/// filter lets through only what touches the process's own memory, signals and open descriptors, and holds
/// any other call for this process to approve. After `seal` nobody does, and such a call fails.
class Confinement {
 public:
  /// Runs `spawn` on a thread that has the filter, for the child to inherit.
  explicit Confinement(std::function<int()> spawn);
  Confinement(const Confinement&) = delete;
  Confinement& operator=(const Confinement&) = delete;
  ~Confinement();

  /// Approves calls until `descriptor` can be read, and then no more. Returns what `spawn` did.
  int seal(int descriptor);

 private:
  // Nobody can approve a call before the listener is handed over, so that must take no more than a futex.
  std::latch hasListener_{1};
  std::latch hasSpawned_{1};
  std::latch released_{1};
  int listener_ = -1;
  int spawned_ = 0;
  std::thread thread_;  // The child is told to die with it.
};

}  // namespace lockstep::sim::qemu
