#pragma once

#include <map>

#include "isel/image/emission.h"
#include "targets/x86/finish/encoder.h"
#include "targets/x86/finish/frame.h"
#include "targets/x86/finish/landings.h"
#include "targets/x86/finish/unwind.h"

namespace lockstep::targets::x86 {

/// Takes an allocated function to bytes: the frame, each block's body, then the jumps between them.
class Finisher {
 public:
  explicit Finisher(bool hasAvx) : hasAvx_(hasAvx) {}
  void run(MachineFunction& function, isel::Emission& emission);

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
    enum class Kind : u8 { Location, Frame, InvokedCall };
    Kind kind;
    u32 at;
    u32 value = 0;  ///< The location, or the call's length.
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
  void putInst(const MachineInst& inst, std::span<const MachineInst> rest);
  void putAll(std::span<const MachineInst> insts);
  void putBlock(u32 block, u32 next);

  // jumps.cpp
  void sizeJumps();
  void placeMarks(const Body& body, u32 end);
  void joinBodies();

  bool hasAvx_;
  Encoder encoder_;
  MachineFunction* function_ = nullptr;
  isel::Emission* emission_ = nullptr;
  std::vector<u64> slotOffsets_;
  std::vector<PhysReg> saved_;
  u64 frameBytes_ = 0;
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
  std::map<u32, u64> tables_;  // By the jump's first operand: where its table is in the pool.
};

}  // namespace lockstep::targets::x86
