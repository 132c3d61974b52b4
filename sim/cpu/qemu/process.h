#pragma once

#include <sys/types.h>

#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "jit/support/bits.h"
#include "sim/cpu/qemu/confinement.h"

namespace lockstep::sim::qemu {

/// An open file descriptor.
class File {
 public:
  /// Throws a Failure if `descriptor` is a failed call's result.
  explicit File(int descriptor);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

/// An empty file that lives in memory.
File temporaryFile();

/// A QEMU that runs `executable`, with a socket for its standard input. It is killed with the object.
class Process {
 public:
  /// Returns when the program has sent its first byte, or has ended. Throws a Failure if it cannot be
  /// started.
  Process(std::vector<std::string> command, std::span<const u8> executable, const File& memory);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  void send();
  void signal(int number) const;
  /// Whether a byte came, or the process ended, before the deadline.
  bool waitUntil(std::chrono::steady_clock::time_point deadline);
  /// Nothing if the process has ended.
  std::optional<u8> receive();
  /// Since it sent its first byte.
  std::chrono::nanoseconds processorTime() const;
  /// The start of what it wrote to its standard error.
  std::string complaint() const;

 private:
  File log_ = temporaryFile();
  std::unique_ptr<File> socket_;
  std::unique_ptr<Confinement> confinement_;
  pid_t id_ = 0;
  std::chrono::nanoseconds startTime_{};
};

}  // namespace lockstep::sim::qemu
