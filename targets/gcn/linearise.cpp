// The allocator saw one control-flow graph, and it is right for both units: each lane follows a path through
// it, and so does the wave, which skips a region only when all its lanes do. So on an edge out of a divergent
// branch, the vector moves run for the lanes that take the edge, and the scalar moves when the wave does.

#include <algorithm>
#include <utility>

#include "targets/gcn/frame.h"

namespace lockstep::targets::gcn {
namespace {

using enum Opcode;
using isel::MachineInst;
using Kind = MachineOperand::Kind;
using Insts = std::vector<MachineInst>;

class Lineariser {
 public:
  Lineariser(const isel::MachineFunction& machine, const FunctionInfo& info, Code& code)
      : machine_(machine), code_(code), frame_(machine, info, code) {}

  const Frame& frame() const { return frame_; }

  void run() {
    code_.labelCount = machine_.blocks.size();
    frame_.enter();
    Insts insts;
    for (u32 block = 0; block < machine_.blocks.size() && machine_.blocks[block].source != kNone; ++block) {
      code_.label(block);
      for (const MachineInst& inst : machine_.instsOf(block)) {
        // What the allocator put before the mask is restored is meant for all the lanes.
        const Insts deferred = inst.opcode == kRestoreExec ? takeVectorMoves(insts) : Insts();
        insts.push_back(inst);
        insts.insert(insts.end(), deferred.begin(), deferred.end());
      }
      const MachineInst last = insts.back();
      insts.pop_back();
      addAll(insts);
      insts = leaveBlock(block, last);
    }
    for (const auto& [label, edge] : detours_) {
      code_.label(label);
      addAll(edge.moves);
      code_.branch(s_branch, edge.target);
    }
  }

 private:
  struct Edge {
    u32 target;
    Insts moves;
  };

  /// For an instruction of the allocator's.
  bool isVectorMove(const MachineInst& inst) const {
    return std::ranges::any_of(machine_.operandsOf(inst),
                               [](const MachineOperand& operand) { return isVgpr(operand.reg); });
  }

  Insts takeVectorMoves(Insts& moves) const {
    Insts taken;
    for (const MachineInst& move : std::exchange(moves, {}))
      (isVectorMove(move) ? taken : moves).push_back(move);
    return taken;
  }

  Edge edgeTo(const MachineOperand& block) const {
    if (machine_.blocks[block.id].source != kNone) return {block.id};
    Edge edge{machine_.edgesOf(block.id)[0].target};
    for (const MachineInst& inst : machine_.instsOf(block.id)) {
      if (inst.opcode >= isel::kMove) edge.moves.push_back(inst);
    }
    return edge;
  }

  /// Returns the moves with which the next block must start.
  Insts leaveBlock(u32 block, const MachineInst& terminator) {
    if (terminator.location != 0) code_.location = terminator.location;
    if (terminator.opcode == kReturn) frame_.leave();
    if (terminator.opcode == kReturn || terminator.opcode == isel::kJump) return {};
    const std::span<const MachineOperand> operands = machine_.operandsOf(terminator);
    const bool isDivergent = terminator.opcode == kBranchOnMask;
    Edge taken = edgeTo(operands.last(2)[0]);
    Edge other = edgeTo(operands.last(2)[1]);
    const Opcode whenTrue = isDivergent ? s_cbranch_execnz : s_cbranch_scc1;
    const Opcode whenFalse = isDivergent ? s_cbranch_execz : s_cbranch_scc0;

    if (taken.target <= block) {
      if (isDivergent) code_.add(s_and_b64, {kExec, kExec, operandOf(operands[0])});
      if (!taken.moves.empty()) code_.branch(whenFalse, other.target);
      addAll(taken.moves);
      code_.branch(taken.moves.empty() ? whenTrue : s_branch, taken.target);
      return std::move(other.moves);
    }
    if (isDivergent) narrowExec(operandOf(operands[0]), other.moves);
    if (other.moves.empty()) {
      code_.branch(whenFalse, other.target);
    } else {
      code_.branch(whenFalse, code_.labelCount);
      detours_.emplace_back(code_.labelCount++, std::move(other));
    }
    return std::move(taken.moves);
  }

  /// Enters a divergent if. The vector moves among `skipping` are done here, and removed.
  void narrowExec(Operand mask, Insts& skipping) {
    const Insts vectorMoves = takeVectorMoves(skipping);
    if (!vectorMoves.empty()) {
      code_.add(s_and_b64, {kVcc, kExec, mask});
      code_.add(s_xor_b64, {kExec, kExec, kVcc});
      addAll(vectorMoves);
      code_.add(s_mov_b64, {kExec, kVcc});
    } else if (Instruction& save = code_.lines.back().inst;
               save.opcode == s_mov_b64 && save.sources[0] == kExec) {
      save.opcode = s_and_saveexec_b64;
      save.sources[0] = mask;
    } else {
      code_.add(s_and_b64, {kExec, kExec, mask});
    }
  }

  Operand operandOf(const MachineOperand& operand) {
    switch (operand.kind) {
      case Kind::Reg: return frame_.registerOf(operand.reg);
      case Kind::Phys:
        return (operand.reg & ~3) == kScratchDescriptor ? frame_.descriptor() + operand.reg % 4
                                                        : frame_.registerOf(operand.reg);
      case Kind::Imm: return code_.number(operand.value);
      default: return kAbsent;
    }
  }

  void addAll(std::span<const MachineInst> insts) {
    for (const MachineInst& inst : insts) add(inst, machine_.operandsOf(inst));
  }

  void add(const MachineInst& inst, std::span<const MachineOperand> operands) {
    if (inst.location != 0) code_.location = inst.location;
    const unsigned width = inst.aux == kDescriptor ? 4 : inst.aux == kMask ? 2 : 1;
    switch (inst.opcode) {
      case isel::kEntry:
      case isel::kUndef: return;
      case isel::kMove: return move(operandOf(operands[0]), operandOf(operands[1]), width);
      case isel::kSpill: return frame_.spill(operands[0].id, operandOf(operands[1]), width, false);
      case isel::kReload: return frame_.spill(operands[1].id, operandOf(operands[0]), width, true);
      case kRestoreExec: return move(kExec, operandOf(operands[0]), 2);
      case kSlotAddress: return frame_.slotAddress(operandOf(operands[0]), operands[1]);
      case kStackEnd: return frame_.stackEnd(operandOf(operands[0]));
      case kLoadIncoming: return frame_.accessStack(operandOf(operands[0]), operands[1].value, true);
      case kStoreOutgoing: return frame_.storeOutgoing(operandOf(operands[0]), operands[1].value);
      case kCall: return frame_.call(operandOf(operands[0]));
      case kGlobalAddress: return findGlobal(operandOf(operands[0]), operands[2]);
      case kPairConstant:
        for (const unsigned i : {0, 1})
          move(operandOf(operands[0]) + i, code_.number(operands[1].value >> 32 * i), 1);
        return;
      case kShiftLanes: return shiftLanes(operands);
      case kSetDenormals:
        code_.pendingLiteral = operands[0].value;
        code_.add(s_setreg_imm32_b32, {kLiteral}).offset = HardwareField{.offset = 4, .width = 2}.pack();
        return;
      case kFlatDescriptor: return describe(operandOf(operands[0]), kZero, kZero);
      case kBufferDescriptor:
        return describe(operandOf(operands[0]), operandOf(operands[1]), operandOf(operands[2]));
      default: return addInstruction(inst, operands);
    }
  }

  void move(Operand to, Operand from, unsigned width) {
    code_.add(isVgpr(to) ? v_mov_b32 : width == 1 ? s_mov_b32 : s_mov_b64, {to, from});
    if (width > 2) move(to + 2, from + 2, 2);
  }

  void describe(Operand first, Operand low, Operand high) {
    const bool isPair = low == kZero || (low % 2 == 0 && high == low + 1);
    move(first, low, isPair ? 2 : 1);
    if (!isPair) move(first + 1, high, 1);
    move(first + 2, kZero, 1);
    move(first + 3, code_.number(kPlainBufferFormat), 1);
  }

  /// Each literal holds the distance from itself, and the program counter is that of the first sum.
  void findGlobal(Operand low, const MachineOperand& global) {
    code_.add(s_getpc_b64, {low});
    for (const unsigned i : {0, 1}) {
      const Operand word = low + i;
      code_.add(i == 0 ? s_add_u32 : s_addc_u32, {word, word, kLiteral}).literal = global.value + 4 + 8 * i;
      code_.lines.back().global = global.id;
      code_.lines.back().relocation = kRel32Low + i;
    }
  }

  void shiftLanes(std::span<const MachineOperand> operands) {
    Instruction& inst = code_.add(v_mov_b32, {operandOf(operands[0]), operandOf(operands[2])});
    inst.encoding = Encoding::Dpp;
    inst.dpp = {static_cast<u16>(operands[3].value & 0x1ff), static_cast<u8>(operands[4].value & 15),
                static_cast<u8>(operands[5].value & 15), operands[6].value != 0};
  }

  void addInstruction(const MachineInst& machineInst, std::span<const MachineOperand> operands) {
    const u32 aux = machineInst.aux;
    Instruction inst{.opcode = static_cast<Opcode>(machineInst.opcode - kFirstInstruction),
                     .offset = aux & kAuxValue,
                     .offen = (aux & kAuxOffen) != 0,
                     .addr64 = (aux & kAuxAddr64) != 0,
                     .glc = (aux & kAuxGlc) != 0};
    for (unsigned i = 0; i < 3; ++i) {
      inst.negate[i] = (aux & kAuxNegate << i) != 0;
      inst.absolute[i] = (aux & kAuxAbsolute << i) != 0;
    }
    const Row& row = rowOf(inst.opcode);
    std::array fields{&inst.result, &inst.maskResult};
    std::span results = std::span(fields).first(row.writesMask ? 2 : 1).subspan(row.result != 0 ? 0 : 1);
    Operand* source = inst.sources.data();
    const MachineOperand* slot = nullptr;
    for (const MachineOperand& operand : operands) {
      if (operand.has(isel::kNext)) continue;
      if (operand.is(Kind::Slot)) slot = &operand;
      *(results.empty() ? source++ : results[0]) =
          operand.is(Kind::Pool) ? inst.sources[operand.value] : operandOf(operand);
      if (!results.empty()) results = results.subspan(1);
    }
    if (slot) return frame_.access(inst, *slot);
    if (row.addressing == Addressing::Buffer && row.access.kind == MemoryAccess::Kind::Atomic && inst.glc) {
      for (unsigned i = 0; i < widthsOf(inst, code_.isa).sources[kData]; ++i)
        move(inst.result + i, inst.sources[kData] + i, 1);
      inst.sources[kData] = inst.result;
    }
    code_.add(inst);
  }

  const isel::MachineFunction& machine_;
  Code& code_;
  Frame frame_;
  std::vector<std::pair<u32, Edge>> detours_;  // Skip edges with moves, and their labels.
};

}  // namespace

Code linearise(const isel::MachineFunction& machine, const FunctionInfo& info, const InstructionSet& isa,
               isel::Emission& emission) {
  Code code{isa};
  Lineariser lineariser(machine, info, code);
  lineariser.run();
  if (info.isKernel) emission.kernel = lineariser.frame().kernelInfo();
  emission.calls = lineariser.frame().callSummary();
  return code;
}

}  // namespace lockstep::targets::gcn
