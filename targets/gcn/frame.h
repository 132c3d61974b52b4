#pragma once

#include "targets/gcn/code.h"

namespace lockstep::targets::gcn {

/// Where an allocated function keeps its slots, and the registers that it needs beside the allocated ones.
/// Spilled scalars live in the lanes of vector registers, and everything else in scratch memory.
///
/// A plain function follows LLVM's convention: s[0:3] describe scratch memory, s32 is the wave's offset in
/// it, and it returns through s[30:31]. It keeps those, the scalars above them, and every other eight vector
/// registers from v40. A kernel that makes calls has the same registers for the same uses.
class Frame {
 public:
  Frame(const isel::MachineFunction& machine, const FunctionInfo& info, Code& code);

  /// The hardware's register for an allocated unit.
  Operand registerOf(isel::PhysReg unit) const;
  Operand descriptor() const { return descriptor_; }
  /// Without the vector registers and the stack, which depend on the callees.
  isel::KernelInfo kernelInfo() const;
  isel::CallSummary callSummary() const;

  void enter();
  void leave();
  void spill(u32 slot, Operand reg, unsigned width, bool isReload);
  /// Completes and adds a buffer instruction for the place that `slot` names.
  void access(Instruction inst, const MachineOperand& slot);
  void slotAddress(Operand result, const MachineOperand& slot);
  void stackEnd(Operand result);
  /// Loads or stores at an offset from a plain function's stack pointer. It may change SCC.
  void accessStack(Operand vgpr, u32 offset, bool isLoad);
  void storeOutgoing(Operand vgpr, u32 offset) {
    accessStack(vgpr, stackBytes_ + frameBytes_ + offset, false);
  }
  void call(Operand callee);

 private:
  void countRegisters(const isel::MachineFunction& machine);
  void placeScalarSlots(const isel::MachineFunction& machine);
  void placeMemorySlots(const isel::MachineFunction& machine);
  void moveLane(Operand sgpr, u32 lane, bool isRead);
  void transferKeptVgprs(bool isLoad);
  Operand takeVgpr();
  void receiveScratch();
  void describeScratch(Operand first, bool isSwizzled);
  void restoreAfterCall();

  const FunctionInfo& info_;
  Code& code_;
  bool hasCalls_;
  bool followsConvention_;
  u32 sgprCount_ = 0;
  u32 vgprCount_ = 0;
  Operand descriptor_ = 0;
  Operand frameVgpr_ = kAbsent;
  std::vector<Operand> laneVgprs_;
  std::vector<u32> hosts_;   // By slot: the one whose place it has.
  std::vector<u32> places_;  // By host: a lane, or an offset in the frame.
  std::vector<Operand> keptSgprs_;
  std::vector<Operand> keptVgprs_;
  bool usesScratch_ = false;
  u32 stackBytes_ = 0;  // Of arguments and kept registers, before the frame.
  u32 frameBytes_ = 0;
};

}  // namespace lockstep::targets::gcn
