#pragma once

#include <array>
#include <csignal>

namespace lockstep::cli {

/// Makes a closed pipe, or a file past its size limit, end the command with an error.
void reportLostOutput();

/// While it lasts, an interrupt waits, and a file past its size limit is a failed write.
class Uninterrupted {
 public:
  Uninterrupted();
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
  ~Uninterrupted();

 private:
  sigset_t before_{};
  void (*onLargeFile_)(int);
};

/// While it lasts, the first interrupt is only noted, so that the command can save what it has.
class DeferredInterrupt {
 public:
  DeferredInterrupt();
  DeferredInterrupt(const DeferredInterrupt&) = delete;
  DeferredInterrupt& operator=(const DeferredInterrupt&) = delete;
  /// Delivers the interrupt, if there was one.
  ~DeferredInterrupt();

  static bool hasCome();

 private:
  std::array<struct sigaction, 3> before_{};
};

}  // namespace lockstep::cli
