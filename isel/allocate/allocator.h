#pragma once

#include "isel/allocate/liveness.h"

namespace lockstep::isel {

/// The register allocator for every target.
///
/// It walks the blocks once, in order, knowing which value each register holds. When registers run out it
/// evicts the value whose next use is furthest away, counting the way round and out of loops (Braun and
/// Hack). A block starts from its likeliest predecessor's registers; a loop header picks the values that the
/// loop uses most. Afterwards each edge gets the moves that make its two ends agree, phis included.
///
/// The invariant is that a live value is in a register, in its own spill slot, or a constant. Because values
/// are in SSA form a slot never goes stale, so a value is stored either at each eviction or once after its
/// definition, whichever runs less often. Since a value may change register anywhere, fixed registers, groups
/// and wide classes need nothing but a parallel move before the instruction.
class Allocator {
 public:
  explicit Allocator(const RegisterFile& registers);

  void run(MachineFunction& function);
  const Liveness& liveness() const { return live_; }

 private:
  struct State {
    PhysReg reg = kNoReg;
    bool inSlot = false;  // While in a register: whether the slot holds it too.
    u8 regClass = 0;
    u32 slot = kNone;
    u32 nextUse = 0;  // Into its list of uses. Only grows.
    u32 stamp = 0;
    float storeCost = 0;      // Of the stores at its evictions.
    u32 afterDefinition = 0;  // The place in `code_`.
    PhysReg definedIn = kNoReg;
  };
  /// A value in a register, at a block's start or end.
  struct Held {
    VReg value;
    PhysReg reg;
    bool inSlot;
  };
  struct Range {
    u32 first = 0;
    u32 count = 0;
  };
  struct BlockState {
    Range entry;
    Range exit;
    Range code;
    Range tail;               // Moves before the terminator.
    u32 latestEdgeBlock = 0;  // The last that was put on an edge to this block.
  };
  /// A register or a slot. With neither, the source is a constant.
  struct Place {
    PhysReg reg = kNoReg;
    u32 slot = kNone;
    bool operator==(const Place&) const = default;
  };
  struct Move {
    Place to;
    Place from;
    VReg value;
  };
  struct Candidate {
    VReg value;
    PhysReg reg;  // Where it comes from.
    bool inSlot;
    float weight = 0;
    bool keptByCalls = false;
  };

  State& state(VReg value) { return states_[index(value)]; }
  const RegClass& classOf(VReg value) const { return registers_.classes[states_[index(value)].regClass]; }
  bool isConstant(VReg value) const { return function_->vregs[index(value)].constant != kNone; }
  std::span<const Held> held(Range range) const { return {held_.data() + range.first, range.count}; }

  // allocator.cpp: registers and single instructions.
  void reserve(std::array<PhysReg, 2> reserved);
  void occupy(VReg value, PhysReg reg);
  void release(VReg value);
  void evict(VReg value);
  void noteDefinition(VReg value, PhysReg reg);
  float distanceToNextUse(VReg value);
  bool crossesCalls(VReg value) const;
  bool isAvailable(PhysReg reg, const RegClass& regClass) const;
  PhysReg hintFor(VReg value, bool keptByCalls);
  PhysReg groupHint(VReg value);
  PhysReg findFree(u8 regClass, bool keptByCalls) const;
  PhysReg takeRegister(VReg value, PhysReg fallback = kNoReg);
  void allocateUses(std::span<Operand> operands);
  void allocateTied(std::span<Operand> operands, Operand& def);
  void allocate(const MachineInst& inst);

  // constraints.cpp: fixed registers, groups and clobbers.
  void placeGroup(std::span<Operand> group, const RegSet& forbidden);
  void satisfyConstraints(const MachineInst& inst);

  // edges.cpp: the starts and ends of blocks.
  Range saveRegisters();
  void clearRegisters();
  void stampLiveIn(u32 block);
  Liveness::Source likeliestSource(u32 block) const;
  void gatherCandidates(u32 block, Liveness::Source source);
  void keepCommonValues(u32 block);
  void lookAheadToHeader(u32 block);
  void chooseLoopValues(u32 loop);
  void enterBlock(u32 block);
  void resolveEdges(u32 block);
  void resolveEdge(u32 block, u32 edge);
  void assemble();

  // moves.cpp
  u32 slotOf(VReg value);
  u32 newSlot(u8 regClass);
  u8 widestClassLike(u8 regClass) const;
  Place placeOf(VReg value);
  void emitStore(VReg value, PhysReg reg, float frequency);
  void emitTransfer(Place to, Place from, VReg value);
  void emitParallelMoves(const RegSet& busy);

  const RegisterFile& allRegisters_;
  RegisterFile registers_;  // Without `reserved_`.
  std::array<PhysReg, 2> reserved_{kNoReg, kNoReg};
  RegSet keptByCalls_;
  std::vector<std::pair<u8, u8>> classWords_;  // The words of a RegSet in which each class has units.

  MachineFunction* function_ = nullptr;
  Liveness live_;
  std::vector<State> states_;
  std::array<VReg, kMaxUnits> occupant_{};
  RegSet occupied_;
  RegSet blocked_;   // Spoken for by the current instruction.
  RegSet promised_;  // Free, perhaps, but wanted back soon.
  u32 stamp_ = 0;
  u32 block_ = 0;
  u32 position_ = 0;

  std::vector<MachineInst> code_;
  std::vector<std::pair<u32, VReg>> stores_;  // The places in `code_` of the stores at evictions.
  std::vector<Held> held_;
  std::vector<BlockState> blocks_;
  std::vector<Operand> operands_;
  std::vector<Move> moves_;
  std::vector<Candidate> candidates_;
  std::vector<u32> readers_;  // By unit, then by slot.
};

}  // namespace lockstep::isel
