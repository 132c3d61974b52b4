#pragma once

#include <vector>

#include "jit/support/bits.h"
#include "sim/cpu/unicorn/library.h"

namespace lockstep::sim::unicorn {

/// A copy of the SPARC state that Unicorn's API does not reach. Its layout is private to Unicorn, and this
/// class alone knows it.
class SparcState {
 public:
  static constexpr unsigned kWindows = 8;

  /// Throws a Failure if the layout is not the known one.
  SparcState(uc_engine* engine, bool isVersion9);

  void save() { uc_context_save(engine_, context()); }
  void restore() { uc_context_restore(engine_, context()); }

  /// Enters supervisor mode. On version 9 it also turns the FPU on, and may cut addresses to 32 bits.
  void raisePrivilege(bool cutsAddresses);
  void dropPrivilege();
  u64 pc() const;
  /// Goes on to the next instruction, which after a delay slot is the branch's target.
  void step();

  /// Register `number` (8 to 31) of the window that is `saves` calls deeper than the current one.
  u64 windowRegister(int saves, unsigned number) const { return get(offsetOf(saves, number), wordBytes()); }
  void setWindowRegister(int saves, unsigned number, u64 value) {
    put(offsetOf(saves, number), value, wordBytes());
  }
  /// Notes that the oldest window has gone to memory, or else that the caller's has come back.
  void noteTransfer(bool isSpill);

 private:
  struct Layout;

  uc_context* context() { return reinterpret_cast<uc_context*>(bytes_.data()); }
  unsigned wordBytes() const { return isVersion9_ ? 8 : 4; }
  u64 get(std::size_t offset, unsigned size) const;
  void put(std::size_t offset, u64 value, unsigned size);
  unsigned window(int saves) const;
  std::size_t offsetOf(int saves, unsigned number) const;

  uc_engine* engine_;
  bool isVersion9_;
  const Layout* layout_;
  std::vector<u8> bytes_;
  std::size_t header_ = 0;
};

}  // namespace lockstep::sim::unicorn
