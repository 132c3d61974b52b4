#pragma once

#include <map>

#include "isel/image/emission.h"
#include "targets/x86/assembler/assembler.h"
#include "targets/x86/finish/encoder.h"
#include "targets/x86/finish/frame.h"
#include "targets/x86/finish/landings.h"
#include "targets/x86/finish/template.h"
#include "targets/x86/finish/unwind.h"

namespace lockstep::targets::x86 {

/// Takes an allocated function to bytes: the frame, each block's body, then the jumps between them.
class Finisher {
 public:
  Finisher(bool hasAvx, const Statements& statements) : hasAvx_(hasAvx), statements_(statements) {}
  void run(MachineFunction& function, isel::Emission& emission);
  void makeIfunc(ir::GlobalId resolver, isel::Emission& emission);

 private:
  using Argument = Instruction::Argument;

  struct Jump {
    u32 target = kNone;
    bool isShort = true;
  };
  /// A block's bytes in the encoder, and the jumps that follow them.
  struct Body {
    u32 block;
    u32 start;
    u32 end;
    u32 firstLine;
    u32 firstReference;
    u32 firstMark;
    bool aligned = false;
    Condition condition = Condition::O;
    Jump taken;
    Jump otherwise;
  };
  struct Line {
    std::string text;
    u32 end;
  };
  /// Something that holds from a place in the encoder on.
  struct Mark {
    enum class Kind : u8 { Location, Frame, InvokedCall, Label };
    Kind kind;
    u32 at;
    u32 value = 0;  ///< The location, the call's length, or an index into `labelUses_`.
    FrameStep step;
  };

  /// Where a part of the frame starts.
  struct Anchor {
    PhysReg reg = Rsp;
    i64 offset = 0;
  };

  // frame.cpp
  void planFrame();
  void noteFrame(FrameStep step);
  void noteDepth(u64 depth);
  void putPrologue();
  void putProbe();
  void putProbes(u64 bytes, u64 depth);
  void putGrowStack(PhysReg result, PhysReg bytes);
  u32 putLoopLabel();
  void putLoopJump(Condition condition, u32 start);
  void putEpilogue();
  void putSlidingEpilogue(i64 calleePops);

  // assembly.cpp
  std::vector<std::optional<PlacedOperand>> placeOperands(const MachineInst& inst);
  ir::GlobalId findSymbol(const std::string& name);
  isel::Reference referToSymbol(const Fixup& fixup);
  void linkOpenUses();
  void linkSections(const std::vector<AssembledSection>& sections);
  /// kNone is the code.
  std::vector<isel::Reference>& referencesOf(u32 fragment);
  void putAssembly(const MachineInst& inst);

  // thread_locals.cpp
  void putThreadAddress(std::span<const Operand> operands);

  // finisher.cpp
  void putBytes(std::span<const u8> bytes, std::string text);
  void put(const Instruction& instruction);
  void put(Opcode opcode, u8 size, std::initializer_list<Argument> arguments);
  Argument slotArgument(u32 slot, i64 offset, u8 size) const;
  Argument memoryArgument(std::span<const Operand> parts, u8 size, Instruction& instruction) const;
  Instruction resolve(const MachineInst& inst) const;
  void putCommon(const MachineInst& inst);
  void putVectorConstant(const MachineInst& inst);
  void putJumpTable(const MachineInst& inst);
  void fillWideRegisters(const MachineInst& inst);
  void putCall(const MachineInst& inst);
  void putExit(const MachineInst& inst);
  void putInst(const MachineInst& inst, std::span<const MachineInst> rest);
  void putAll(std::span<const MachineInst> insts);
  void putBlock(u32 block, u32 next);

  // jumps.cpp
  void sizeJumps();
  void placeMarks(const Body& body, u32 end);
  void joinBodies();

  bool hasAvx_;
  const Statements& statements_;
  Encoder encoder_;
  Assembler assembler_;
  MachineFunction* function_ = nullptr;
  isel::Emission* emission_ = nullptr;
  std::vector<u64> slotOffsets_;
  std::vector<PhysReg> saved_;
  u64 frameBytes_ = 0;
  u32 poppedBytes_ = 0;  // Of its stack arguments, by its return.
  FrameRequest request_;
  bool hasFramePointer_ = false;
  Anchor slots_;
  Anchor incoming_;
  bool usesYmm_ = false;
  std::vector<Body> bodies_;
  std::vector<Line> lines_;
  std::vector<Mark> marks_;
  std::map<u32, Landing> landings_;
  Unwinding unwinding_;
  std::vector<u32> addresses_;
  u32 statementCount_ = 0;
  std::map<std::string, ir::GlobalId> namedSymbols_;  // Those among the latest statement's operands.
  /// A fragment and its reference, which counts from a statement's start.
  std::vector<std::pair<u32, u32>> labelUses_;
  /// The same, to a symbol that only another statement's fragment can define.
  std::vector<std::tuple<u32, u32, std::string>> openUses_;
  std::map<u32, u64> tables_;  // By the jump's first operand: where its table is in the pool.
};

}  // namespace lockstep::targets::x86
