#pragma once

#include <functional>
#include <future>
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
  std::promise<int> listener_;
  std::promise<int> spawned_;
  std::promise<void> released_;
  std::thread thread_;  // The child is told to die with it.
};

}  // namespace lockstep::sim::qemu
