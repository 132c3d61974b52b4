#pragma once

#include "isel/legalise/expand.h"
#include "isel/machine_ir.h"
#include "jit/ir/loops.h"
#include "jit/opt/facts.h"

namespace lockstep::isel {

/// The greedy matcher's frame. It walks a legal function backwards and asks the target to select each
/// instruction that has an effect or whose register someone asked for. A rule that looks through an operand
/// does not ask for it, so that operand is selected only if another user does.
///
/// A target includes its generated rules in `select`. They call `def`, `body`, `root`, `canAbsorb`, and the
/// target's `make` and `result`.
class Selector {
 public:
  Selector() = default;
  Selector(const Selector&) = delete;
  Selector& operator=(const Selector&) = delete;
  virtual ~Selector() = default;

  void run(const ir::Function& function, MachineFunction& machine);

 protected:
  /// Emits `root()`'s code in its forward order, and calls `define` if it has a value. Phis, parameters, call
  /// results, Br, Freeze, Pin and Flag do not come here.
  virtual void select(const Inst& inst) = 0;
  /// Emits a kEntry for the parameters in registers, then the loads of the others. Defines each that
  /// `isWanted`.
  virtual void selectEntry() = 0;
  /// Called before anything is selected.
  virtual void startFunction() {}
  /// Emits what comes before the block's own instructions.
  virtual void selectBlockStart(ir::BlockId /*block*/) {}
  virtual u8 classOf(Value value) = 0;
  /// Emits the one instruction whose first operand defines `reg` as `constant`, and which uses no register.
  virtual void materialize(VReg reg, const Inst& constant) = 0;
  /// The register that passes `input` to a phi of this class. It may emit code, before the terminator.
  virtual VReg phiInput(Value input, u8 /*regClass*/) { return reg(input); }

  const ir::Function& body() const { return *function_; }
  MachineFunction& machine() const { return *machine_; }
  const Inst& def(Value value) const { return (*function_)[value]; }
  Type typeOf(Value value) const { return def(value).type; }
  bool isConstant(Value value) const { return def(value).block == kNone; }
  Value root() const { return root_; }
  u32 useCount(Value value) const { return uses_[index(value)]; }
  /// Whether code selected so far, which is all that comes later, uses the value's register.
  bool isWanted(Value value) const { return values_[index(value)].wanted; }
  /// Whether the root may do the work of `value` too: that is its only use, they share a block, and nothing
  /// between them could change what a load reads.
  bool canAbsorb(Value value) const;
  /// Whether no code will come between `value` and the root, so that condition codes survive.
  bool directlyPrecedes(Value value) const;
  /// The instruction just before the root, if any. The root may `define` that one too.
  Value previous() const {
    return position_ == 0 ? ir::kNoValue : function_->instsOf(def(root_).block)[position_ - 1];
  }
  /// Whether `value` is computed in the same innermost loop as the root.
  bool inSameLoop(Value value) const;
  bool inHotLoop() const { return constantHome_ != block_; }

  /// Asks for the register that holds `value`.
  VReg reg(Value value);
  /// A constant in a class of the caller's choice.
  VReg constantReg(Value constant, u8 regClass);
  /// A register for a constant that the IR does not have. `inst` defines its first operand.
  VReg constantReg(u16 opcode, Operand source, u8 regClass, u32 aux = 0);
  VReg newReg(u8 regClass);
  u8 classOf(VReg reg) const { return machine_->vregs[index(reg)].regClass; }
  /// Says that `value` is what `reg` holds. The two have the same bank and width.
  void define(Value value, VReg reg);
  /// The register of a further result of `value`, such as its flag (0) or its halves (0 and 1). The user,
  /// which is selected first, names the class; `wantedPart` then tells the producer what to define.
  VReg part(Value value, unsigned which, u8 regClass);
  VReg wantedPart(Value value, unsigned which) const { return values_[index(value)].parts[which]; }

  MachineInst& emit(u16 opcode, std::initializer_list<Operand> operands, u32 aux = 0) {
    return emitList(opcode, operands, aux);
  }
  MachineInst& emitList(u16 opcode, std::span<const Operand> operands, u32 aux = 0);

  /// A Slot or Global instruction as an operand.
  Operand addressOperand(const Inst& inst, i64 offset = 0);
  /// The root's successor with this position.
  Operand successor(unsigned position) const {
    return blockOperand(numbers_[function_->successors(def(root_).block)[position]]);
  }
  /// The CallResults of the root, which is a call or assembly.
  std::vector<Value> callResults() const;
  /// The call whose results `ret` passes on, if nothing happens between the two.
  Value callReturnedBy(const Inst& ret) const;
  [[noreturn]] void noRule(const Inst& inst) const;

 private:
  struct ValueState {
    bool wanted = false;
    u32 effectsBefore = 0;        // In its block.
    std::array<VReg, 2> parts{};  // For a constant: its latest register.
  };

  void prepareBlock(u32 block);
  void gatherEdgeInputs();
  void selectBlock(u32 block);
  void selectShared(const Inst& inst);
  VReg makeConstant(u8 regClass);
  void closeChunk();
  VReg resolve(VReg reg) const;

  const ir::Function* function_ = nullptr;
  MachineFunction* machine_ = nullptr;
  ir::Cfg cfg_;
  ir::Loops loops_;
  std::vector<u32> numbers_;
  std::vector<u32> uses_;
  std::vector<ValueState> values_;
  std::vector<VReg> aliases_;
  std::vector<u32> slotNumbers_;
  std::vector<Value> edgeInputs_;  // Parallel to the machine function's `valueLists`.
  std::vector<Value> scratch_;
  std::vector<bool> loopHoldsConstants_;
  u32 block_ = 0;
  u32 constantHome_ = 0;
  u32 position_ = 0;
  Value root_ = ir::kNoValue;
  std::size_t chunkStart_ = 0;
};

}  // namespace lockstep::isel
