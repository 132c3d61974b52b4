#pragma once

#include <chrono>
#include <string>

#include "jit/support/bits.h"
#include "sim/machine.h"

namespace lockstep::sim::wave {

/// Ends a launch. It is thrown inside a wave, and the machine returns it as the outcome.
struct Fault {
  Outcome::Kind kind;
  std::string what;
};

[[noreturn]] void trap(std::string what);

/// Reports bytes that the interpreter cannot run.
[[noreturn]] void unknownInstruction(std::span<const u8> bytes);

/// The time that a launch may take. Waves call `step` at each backward or computed jump.
class Budget {
 public:
  explicit Budget(std::chrono::milliseconds limit) : deadline_(std::chrono::steady_clock::now() + limit) {}

  void step() {
    if (++steps_ % kStepsBetweenChecks == 0) check();
  }

 private:
  static constexpr u64 kStepsBetweenChecks = 256;
  void check() const;

  std::chrono::steady_clock::time_point deadline_;
  u64 steps_ = 0;
};

}  // namespace lockstep::sim::wave
