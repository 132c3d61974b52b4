#pragma once

#include "sim/wave/check/log.h"
#include "sim/wave/gcn/step.h"

namespace lockstep::sim::wave::check {

/// Holds a wave's instructions to the manuals' rules for `s_waitcnt` and for wait states.
class GcnTiming {
 public:
  GcnTiming(Log& log, const gcn::State& state)
      : log_(log),
        set_(*state.instructionSet),
        maskWidth_(state.lanes / 32),
        registers_(state.agprCount != 0 ? gcn::isa::kA0 + state.agprCount : gcn::isa::kV0 + state.vgprCount) {
  }

  void start();
  /// `reachesLocal` is for a flat access.
  void check(const gcn::Step& step, bool reachesLocal);

 private:
  /// Accesses finish in order within each queue, except in kUnordered. Stores that have their own
  /// counter are in none.
  enum Queue : u8 { kVectorMemory, kLocal, kStoreData, kUnordered, kQueues };

  /// The last instruction that loaded, stored or wrote a register.
  struct Event {
    u64 address = 0;
    u64 number = 0;  ///< Its position in its queue; for a hazard, the time just after it.
    Queue queue = kVectorMemory;
  };
  struct Register {
    Event load;
    Event store;  ///< Only if the hardware reads a store's data late.
    u64 storeAsAccess = 0;
    Event vectorWrite;
    Event wideStore;
    Event matrixWrite;
    u8 matrixStates = 0;      ///< That a use of it needs.
    u8 forwardingStates = 0;  ///< That a vector instruction needs after `vectorWrite`.
    bool isTranscendental = false;
  };

  void checkWaits(const gcn::Step& step, Queue queue);
  void checkArrived(const Event& event, gcn::Operand operand, std::string_view verb);
  void checkWaitStates(const gcn::Step& step, gcn::isa::Format format);
  void checkForwarding(const gcn::Step& step);
  void checkMatrices(const gcn::Step& step);
  void recordVector(const gcn::Step& step, const Event& here);
  Queue queueOf(const gcn::Step& step, bool reachesLocal) const;
  u64 capacityOf(Queue queue) const;
  std::string spellWait(Queue queue, u64 allowed) const;
  void needStates(const Event& event, u64 states, std::string_view rule, gcn::Operand operand);
  void leave(Queue queue, u64 outstanding);
  void wait(const gcn::isa::Outstanding& counts);
  void record(const gcn::Step& step, gcn::isa::Format format, Queue queue);

  Log& log_;
  const gcn::isa::InstructionSet& set_;
  unsigned maskWidth_;
  std::vector<Register> registers_;
  std::array<Event, 64> hardwareWrites_;
  std::array<u64, kQueues> issued_{};
  std::array<u64, kQueues> done_{};
  u64 now_ = 0;  ///< In wait states.
  u64 lastAddress_ = 0;
};

}  // namespace lockstep::sim::wave::check
