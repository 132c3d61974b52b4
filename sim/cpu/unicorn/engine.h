#pragma once

#include "sim/cpu/guest/guest_machine.h"
#include "sim/cpu/unicorn/library.h"
#include "sim/cpu/unicorn/watchdog.h"

namespace lockstep::sim::unicorn {

/// Throws a Failure unless Unicorn has succeeded.
void check(uc_err status);

/// Runs calls under Unicorn. A call goes through a stub, which ends in a trap. Unicorn's own ways to end a
/// run are slow or lose delay slots.
class Engine : public guest::GuestMachine {
 public:
  Outcome call(u32 symbol, u64 argument, unsigned lanes, std::chrono::milliseconds limit) override;

 protected:
  Engine(const targets::TargetSpec& spec, uc_arch arch, int mode, std::optional<int> model = std::nullopt);

  /// Sets the registers for the stub that calls `entry`, and returns the stub's address.
  virtual u64 prepareCall(u64 entry, u64 argument) = 0;
  virtual void handleTrap(u32 number) = 0;
  virtual u64 stackPointer() = 0;
  virtual u64 returnAddress() = 0;
  /// Puts the processor in the state that it had after starting up.
  virtual void reset() = 0;
  std::optional<Error> attach() override;

  uc_engine* engine() const { return engine_.get(); }
  /// Runs until `finish` or `fail`, or until Unicorn stops by itself.
  std::optional<guest::Fault> run(u64 start);
  /// For the trap in a stub: that of a call's end, or the one at kHostCall.
  void finish();
  void fail(guest::Fault::Kind kind, std::optional<u64> address = std::nullopt);

 private:
  struct Range {
    u64 start;
    u64 end;
  };

  void detach() override;
  void map(Range range, u32 permissions);
  template <class Callback>
  void addHook(int type, Callback* callback);

  std::unique_ptr<uc_engine, uc_err (*)(uc_engine*)> engine_{nullptr, uc_close};
  std::vector<Range> mapped_;  // The image's, the code first.
  std::optional<guest::Fault> fault_;
  bool hasFinished_ = false;
  u64 lastBlock_ = 0;
  Watchdog watchdog_{[this] { uc_emu_stop(engine()); }};
};

std::unique_ptr<Engine> openMips(const targets::TargetSpec& spec);
std::unique_ptr<Engine> openForeign(const targets::TargetSpec& spec);
std::unique_ptr<Engine> openSparc(const targets::TargetSpec& spec);

}  // namespace lockstep::sim::unicorn
