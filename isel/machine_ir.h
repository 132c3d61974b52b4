#pragma once

#include <span>
#include <string>
#include <vector>

#include "isel/registers.h"
#include "jit/ir/module.h"

namespace lockstep::isel {

/// A virtual register, in SSA form. Number 0 is none.
enum class VReg : u32 {};
inline constexpr VReg kNoVReg{};
constexpr u32 index(VReg reg) { return static_cast<u32>(reg); }

enum OperandFlag : u8 {
  kDef = 1 << 0,
  kEarly = 1 << 1,     ///< A definition that is written before all uses are read.
  kFixed = 1 << 2,     ///< In the register `value`.
  kTied = 1 << 3,      ///< A definition in the register of operand number `value`.
  kCommutes = 1 << 4,  ///< With kTied: that operand may change places with the one after it.
  kNext = 1 << 5,  ///< In the unit after the previous operand's. Such a group is all uses or all definitions.
  kMaySpill = 1 << 6,    ///< A use that can be read from its spill slot.
  kLast = 1 << 7,        ///< Set by the allocator: the value is dead after this instruction.
  kLoosely = kMaySpill,  ///< With kTied: only if that costs no move.
};

struct Operand {
  enum class Kind : u8 {
    None,
    Reg,       ///< Virtual register `id`, which the allocator places in `reg`.
    Phys,      ///< The register `reg`, of which the allocator takes no notice.
    Imm,       ///< `value`.
    Block,     ///< Block `id`.
    Global,    ///< The address of global `id`, plus `value`.
    Slot,      ///< The address of stack slot `id`, plus `value`.
    Incoming,  ///< The address `value` bytes into the caller's stack arguments.
    Pool,      ///< The address `value` bytes into the function's constants.
    Spilled,   ///< Virtual register `id`, read from stack slot `value`.
  };

  bool is(Kind other) const { return kind == other; }
  bool has(unsigned flag) const { return (flags & flag) != 0; }
  bool isUse() const { return kind == Kind::Reg && !has(kDef); }
  bool isDef() const { return kind == Kind::Reg && has(kDef); }
  VReg vreg() const { return VReg{id}; }
  Operand with(unsigned more) const {
    Operand copy = *this;
    copy.flags |= more;
    return copy;
  }
  Operand fixedTo(PhysReg place) const { return Operand{kind, flags, reg, id, place}.with(kFixed); }
  Operand tiedTo(unsigned operand) const { return Operand{kind, flags, reg, id, operand}.with(kTied); }

  Kind kind = Kind::None;
  u8 flags = 0;
  PhysReg reg = kNoReg;
  u32 id = 0;
  i64 value = 0;
};
static_assert(sizeof(Operand) == 16);

inline Operand useOf(VReg reg) { return {.kind = Operand::Kind::Reg, .id = index(reg)}; }
inline Operand defOf(VReg reg) { return useOf(reg).with(kDef); }
inline Operand phys(PhysReg reg) { return {.kind = Operand::Kind::Phys, .reg = reg}; }
inline Operand imm(i64 value) { return {.kind = Operand::Kind::Imm, .value = value}; }
inline Operand blockOperand(u32 block) { return {.kind = Operand::Kind::Block, .id = block}; }

/// The opcodes that every target has. Those of the allocator have the register class in `aux`.
enum CommonOpcode : u8 {
  kEntry,   ///< Defines the parameters that come in registers. It has no code.
  kUndef,   ///< Defines its operand as anything. It has no code.
  kJump,    ///< block
  kMove,    ///< Phys to, Phys from
  kSpill,   ///< Slot to, Phys from
  kReload,  ///< Phys to, Slot from
  kFirstTargetOpcode,
};

/// A spill slot has this, plus its register class, for its `space`.
inline constexpr u8 kSpillSpace = 0xf0;

struct MachineInst {
  u16 opcode = 0;
  u8 clobbers = 0;  ///< An index into the register file's sets.
  u32 aux = 0;      ///< The target's own.
  u32 firstOperand = 0;
  u32 operandCount = 0;
  u32 location = 0;  ///< As in the IR. 0, as on the allocator's moves, continues the line before.
};

struct MachineEdge {
  u32 target = 0;
  u32 firstArgument = 0;  ///< Into `valueLists`: one for each of the target's parameters.
  float frequency = 0;
};

/// Ends in exactly one terminator, whose Block operands name all successors. It defines nothing that lives.
struct MachineBlock {
  u32 firstInst = 0;
  u32 instCount = 0;
  u32 firstEdge = 0;  ///< One edge for each distinct successor.
  u32 edgeCount = 0;
  u32 firstParam = 0;  ///< Into `valueLists`: the phis.
  u32 paramCount = 0;
  u32 loop = kNone;            ///< The innermost.
  ir::BlockId source = kNone;  ///< kNone for a block that the allocator put on an edge.
  float frequency = 1;         ///< For each entry to the function.
};

/// The blocks from `header` up to `end`. Inner loops come before the loops that hold them.
struct Loop {
  u32 header = 0;
  u32 end = 0;
  u32 parent = kNone;
};

struct VRegInfo {
  u8 regClass = 0;
  /// A constant has no definition in the code. The allocator copies this instruction from `constants`
  /// wherever it needs the value, within the blocks that `home` dominates.
  u32 constant = kNone;
  u32 home = 0;
};

/// Blocks are numbered so that loops are contiguous and only cycles have edges that go back. The allocator
/// adds blocks after those, on edges that need moves.
struct MachineFunction {
  std::span<Operand> operandsOf(const MachineInst& inst) {
    return {operands.data() + inst.firstOperand, inst.operandCount};
  }
  std::span<const Operand> operandsOf(const MachineInst& inst) const {
    return {operands.data() + inst.firstOperand, inst.operandCount};
  }
  std::span<const MachineInst> instsOf(u32 block) const {
    return {insts.data() + blocks[block].firstInst, blocks[block].instCount};
  }
  std::span<const MachineEdge> edgesOf(u32 block) const {
    return {edges.data() + blocks[block].firstEdge, blocks[block].edgeCount};
  }
  std::span<const VReg> paramsOf(u32 block) const {
    return {valueLists.data() + blocks[block].firstParam, blocks[block].paramCount};
  }
  std::span<const VReg> argumentsOf(const MachineEdge& edge) const {
    return {valueLists.data() + edge.firstArgument, blocks[edge.target].paramCount};
  }

  /// An instruction with these operands, which the caller then places.
  MachineInst makeInst(u16 opcode, std::span<const Operand> list, u32 aux = 0) {
    const MachineInst inst{opcode, 0, aux, static_cast<u32>(operands.size()), static_cast<u32>(list.size())};
    for (const Operand& operand : list) operands.push_back(operand);
    return inst;
  }
  /// Adds to the function's constants, unless they hold these bytes already.
  Operand addToPool(std::span<const u8> bytes, u32 alignment);
  void clear();

  std::vector<MachineBlock> blocks;
  std::vector<Loop> loops;
  std::vector<MachineEdge> edges;
  std::vector<MachineInst> insts;
  std::vector<Operand> operands;
  std::vector<VReg> valueLists;
  std::vector<VRegInfo> vregs;
  std::vector<MachineInst> constants;  ///< Each defines its first operand and uses no register.

  const ir::Function* source = nullptr;
  std::vector<ir::StackSlot> slots;
  std::vector<u8> pool;
  u32 poolAlignment = 1;
  u32 outgoingBytes = 0;  ///< The most that a call passes on the stack.
  bool hasCalls = false;
  PhysReg framePointer = kNoReg;  ///< If the selector sets one, the allocator leaves it alone.
  PhysReg basePointer = kNoReg;   ///< The same, for a frame that is both realigned and grown.
  RegSet usedRegisters;           ///< Set by the allocator.
};

/// Where each stack slot lies, counted upwards from `start`. Small slots come first, to keep offsets short.
struct FrameLayout {
  FrameLayout(const MachineFunction& function, u64 start);

  std::vector<u64> offsets;
  u64 end = 0;
  u64 alignment = 1;
};

/// A dump for `--print-after`.
std::string print(const MachineFunction& function, std::string_view (*opcodeName)(u16));

}  // namespace lockstep::isel
