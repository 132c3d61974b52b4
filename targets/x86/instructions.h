#pragma once

#include <string_view>

#include "isel/machine_ir.h"

namespace lockstep::targets::x86 {

using isel::MachineFunction;
using isel::MachineInst;
using isel::Operand;
using isel::PhysReg;

/// In the order of use: those that calls clobber first, and last among them those with special duties.
enum Register : u8 {
  Rax,
  Rsi,
  Rdi,
  R8,
  R9,
  R10,
  R11,
  Rdx,
  Rcx,
  Rbx,
  Rbp,
  R14,
  R15,
  R12,
  R13,
  Rsp,
  Xmm0,
  St0 = Xmm0 + 16,  ///< To the allocator the first x87 register, and afterwards the top of that stack.
};

/// One place of the x87 stack stays free for a copy.
inline constexpr unsigned kX87Registers = 7;
inline constexpr u8 kExtendedBytes = 10;
constexpr bool isX87(PhysReg reg) { return reg >= St0 && reg != isel::kNoReg; }

/// The number that encodes a register.
constexpr u8 hardwareNumber(PhysReg reg) {
  return reg >= Xmm0 ? (reg - Xmm0) % 16
                     : std::array<u8, 16>{0, 6, 7, 8, 9, 10, 11, 2, 1, 3, 5, 14, 15, 12, 13, 4}[reg];
}

enum RegisterClass : u8 { kGeneral, kXmm, kYmm, kX87 };

/// In the order of their encoding, so that neighbours are each other's negation.
enum class Condition : u8 { O, No, B, Ae, E, Ne, Be, A, S, Ns, P, Np, L, Ge, Le, G };
constexpr Condition negated(Condition condition) {
  return static_cast<Condition>(static_cast<u8>(condition) ^ 1);
}

enum Property : u16 {
  kDefines = 1 << 0,  ///< The first operand is a result.
  kTies = 1 << 1,     ///< That takes the second operand's register.
  kCommutative = 1 << 2,
  kTakesMemory = 1 << 3,  ///< As its last source that is not an immediate.
  kTakesImmediate = 1 << 4,
  kReadsFlags = 1 << 5,
  kWritesFlags = 1 << 6,
  kBecomesLea = 1 << 7,  ///< Has another form for when the tie would cost a move.
  kCountsInCl = 1 << 8,
  kNoSuffix = 1 << 9,
  kVector = 1 << 10,
  kHasVexForm = 1 << 11,
  kScalarResult = 1 << 12,
  kHalfResult = 1 << 13,
  kLocked = 1 << 14,
  kOnX87 = 1 << 15,

  kInPlace = kDefines | kTies,
  kArithmetic = kInPlace | kTakesMemory | kTakesImmediate | kWritesFlags,
  kShift = kInPlace | kCountsInCl | kWritesFlags,
  kVectorUnary = kDefines | kTakesMemory,
  kVectorBinary = kInPlace | kTakesMemory,
  kX87Result = kDefines | kOnX87,
};

#define ROW(name, operands, properties) AS(name, name, operands, properties)
#define SSE(name, operands, properties) SSE_AS(name, name, operands, properties)

enum Opcode : u16 {
  kLastCommonOpcode = isel::kFirstTargetOpcode - 1,
#define AS(name, base, operands, properties) name,
#define SSE_AS AS
#include "targets/x86/instructions.def"
#undef SSE_AS
#undef AS
};

struct Row {
  bool has(unsigned property) const { return (properties & property) != 0; }

  std::string_view name;
  const char* operands;
  u16 properties;
};

inline constexpr Row kRows[] = {
#define AS(name, base, operands, properties) {#base, operands, properties},
#define SSE_AS(name, base, operands, properties) {#base, operands, (properties) | kVector | kHasVexForm},
#include "targets/x86/instructions.def"
#undef SSE_AS
#undef AS
};
constexpr const Row& rowOf(u16 opcode) { return kRows[opcode - isel::kFirstTargetOpcode]; }

/// What a MachineInst keeps in `aux`. Sizes are in bytes.
struct Details {
  u32 packed() const { return std::bit_cast<u32>(*this); }

  u8 size = 8;
  u8 secondSize = 0;
  Condition condition = Condition::O;
  bool hasYmmOperands = false;  ///< Of a call or a return.
};
inline Details detailsOf(const MachineInst& inst) { return std::bit_cast<Details>(inst.aux); }

/// The `secondSize` of a call whose block ends in Unwinds.
inline constexpr u8 kInvokedCall = 1;

/// The allocator has no class for a register that is wider than the target's vectors. A call or a return
/// fills one from a slot, and names it with two operands: this one, and the slot.
inline Operand wideRegister(PhysReg reg, u8 bytes) {
  return {.kind = Operand::Kind::Phys, .reg = reg, .value = bytes};
}

/// A memory operand is three operands: this header, the base, and the index or None.
inline Operand memoryHeader(i64 displacement, unsigned scaleLog2, u8 space = 0) {
  return {.id = scaleLog2 | space << 8U, .value = displacement};
}
inline u8 scaleOf(const Operand& header) { return header.id & 3; }
inline u8 spaceOf(const Operand& header) { return header.id >> 8; }

/// An instruction with its operands resolved, ready to encode or print.
struct Instruction {
  struct Argument {
    enum class Kind : u8 { Register, Immediate, Memory };
    Kind kind = Kind::Immediate;
    u8 size = 8;
    u8 scaleLog2 = 0;
    PhysReg reg = isel::kNoReg;  ///< Or the base; none for an address relative to rip.
    PhysReg index = isel::kNoReg;
    i64 value = 0;
    u8 space = 0;  ///< May name a segment.
  };

  void add(const Argument& argument) { arguments[count++] = argument; }

  Opcode opcode;
  Details details;
  bool usesVex = false;
  u8 count = 0;
  std::array<Argument, 4> arguments;
  Operand symbol;  ///< The Global or Pool that rip reaches, or that a call names.
  bool throughGot = false;
};

constexpr bool isTransfer(Opcode opcode) {
  return opcode == Call || opcode == JumpThrough || opcode == TailJump;
}

/// AT&T syntax.
std::string print(const Instruction& instruction, std::string_view symbol);
std::string printAddress(const Instruction::Argument& argument, std::string_view symbol, bool throughGot);
std::string_view spelling(Condition condition);
std::string registerName(PhysReg reg, unsigned size);

}  // namespace lockstep::targets::x86
