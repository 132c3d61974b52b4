#pragma once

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

}  // namespace lockstep::cli
