#pragma once

#include <array>
#include <span>
#include <string_view>

#include "targets/gpu_semantics.h"

/// The table of operations, which all instruction sets share.
namespace lockstep::targets::gcn {

enum class Opcode : u16 {
#define OPERATION(name) name,
#include "targets/gcn/isa/operations.def"
};

inline constexpr std::size_t kOperationCount = std::size({
#define OPERATION(name) Opcode::name,
#include "targets/gcn/isa/operations.def"
});

/// Which macro of operations.def a row uses.
enum class Group : u8 {
  Scalar,
  Control,
  Integer,
  Float,
  Conversion,
  Division,
  Compare,
  CrossLane,
  Memory,
  NoEffect
};

// The opcodes of one group, with the values that they have as an Opcode. A switch over one of these without a
// `default` stops compiling when the group gains a row.
#define LOCKSTEP_SAME_OPCODE(name, ...) name = static_cast<u16>(Opcode::name),
// NOLINTBEGIN(performance-enum-size): a group's values depend on where its rows stand.
enum class ScalarOp : u16 {
#define SCALAR LOCKSTEP_SAME_OPCODE
#include "targets/gcn/isa/operations.def"
};
enum class ControlOp : u16 {
#define CONTROL LOCKSTEP_SAME_OPCODE
#include "targets/gcn/isa/operations.def"
};
enum class IntegerOp : u16 {
#define INTEGER LOCKSTEP_SAME_OPCODE
#include "targets/gcn/isa/operations.def"
};
enum class FloatOp : u16 {
#define FLOAT LOCKSTEP_SAME_OPCODE
#include "targets/gcn/isa/operations.def"
};
enum class ConversionOp : u16 {
#define CONVERSION LOCKSTEP_SAME_OPCODE
#include "targets/gcn/isa/operations.def"
};
enum class DivisionOp : u16 {
#define DIVISION LOCKSTEP_SAME_OPCODE
#include "targets/gcn/isa/operations.def"
};
enum class CrossLaneOp : u16 {
#define CROSS_LANE LOCKSTEP_SAME_OPCODE
#include "targets/gcn/isa/operations.def"
};
// NOLINTEND(performance-enum-size)
#undef LOCKSTEP_SAME_OPCODE

enum Trait : u16 {
  kWritesScc = 1 << 0,
  kReadsScc = 1 << 1,
  kWritesExec = 1 << 2,
  kReadsM0 = 1 << 3,
  kReadsResult = 1 << 4,
  kBranch = 1 << 5,               ///< `offset` counts words from the next instruction.
  kImmediate = 1 << 6,            ///< A SOPP whose `offset` is an operand.
  kOneEncoding = 1 << 7,          ///< A vector operation without a choice of encodings.
  kReadsVcc = 1 << 8,             ///< Each lane's bit of vcc is an implicit operand.
  kTestsVcc = 1 << 9,             ///< It branches on whether vcc is zero.
  kReadsLaneNumber = 1 << 10,     ///< The lane's number is an implicit operand.
  kHardwareRegister = 1 << 11,    ///< `offset` is a HardwareField.
  kSignExtendsLiteral = 1 << 12,  ///< To 64 bits, where other integer operations extend it with zeros.
};

/// How a memory operation forms its address, and so which memory it reaches.
enum class Addressing : u8 {
  None,
  Scalar,        ///< One global address for the wave.
  ScalarBuffer,  ///< The same, through a buffer descriptor.
  Buffer,
  Flat,
  Local,
};

/// The possible outcomes of comparing two numbers.
enum Relation : u8 { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };

struct Comparison {
  enum class Type : u8 { I16, U16, I32, U32, I64, U64, F16, F32, F64 };

  Type type{};
  u8 relations = 0;  ///< Those for which it is true.
};

constexpr bool isFloat(char letter) { return letter == 'e' || letter == 'f' || letter == 'd'; }
/// How many registers a letter of a signature stands for.
constexpr u8 registersOf(char letter) {
  if (letter >= '1' && letter <= '8') return letter - '0';
  return letter == 0 ? 0 : letter == 'x' ? 16 : letter == 'm' || letter == 'd' ? 2 : 1;
}

/// A row of operations.def. The columns that its group does not have are empty.
struct Row {
  constexpr bool has(Trait trait) const { return (traits & trait) != 0; }

  std::string_view name;  ///< Also the mnemonic, unless an instruction set gives another.
  Group group;
  char result = 0;  ///< The signature's letters, or 0.
  bool writesMask = false;
  std::array<char, 3> sources{};
  u16 traits = 0;
  FlowRule flow;
  Comparison comparison;
  Addressing addressing = Addressing::None;
  MemoryAccess access;
};

/// Indexed by Opcode.
std::span<const Row> rows();
inline const Row& rowOf(Opcode opcode) { return rows()[static_cast<u16>(opcode)]; }

}  // namespace lockstep::targets::gcn
