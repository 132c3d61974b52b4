#pragma once

#include "sim/cpu/guest/guest_machine.h"

namespace lockstep::sim::guest {

/// Writes the few steps that an engine's own code is made of, for any guest. Every number has at most 31
/// bits.
class Coder {
 public:
  static std::unique_ptr<Coder> create(const GuestMachine& machine);
  explicit Coder(const GuestMachine& machine) : machine_(machine) {}
  virtual ~Coder() = default;

  u64 here() const { return here_; }
  void moveTo(u64 address) { here_ = address; }

  virtual void setStack(u64 address) = 0;
  /// Calls the function at kEntry with kArgument.
  virtual void callEntry() = 0;
  /// The instruction that enters the kernel, in four bytes.
  virtual void trap() = 0;
  /// With up to three arguments, it keeps the registers that a function must.
  virtual void systemCall(u32 number, std::span<const u64> arguments) = 0;
  virtual void jump(u64 address) = 0;
  virtual void jumpIfCallGaveZero(u64 address) = 0;
  virtual void leave() = 0;
  /// For a signal's handler: stores its three arguments as words, and on SPARC the window after them.
  virtual void saveArguments(u64 address, u64 window) = 0;
  virtual void restoreWindow(u64 /*window*/) {}

 protected:
  void put(u64 bits, unsigned size = 4) {
    machine_.put(here_, bits, size);
    here_ += size;
  }

  const GuestMachine& machine_;
  u64 here_ = kStubs;
};

}  // namespace lockstep::sim::guest
