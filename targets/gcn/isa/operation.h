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
  Uniform,
  Control,
  Wait,
  Integer,
  Float,
  Conversion,
  Division,
  Dot,
  Compare,
  Packed,
  Composite,
  Matrix,
  CrossLane,
  Memory,
  NoEffect
};

/// Whether its operations are functions of one lane's operands.
constexpr bool isLanewise(Group group) {
  using enum Group;
  return group == Uniform || group == Integer || group == Float || group == Conversion || group == Division ||
         group == Dot || group == Compare;
}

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
enum class DotOp : u16 {
#define DOT LOCKSTEP_SAME_OPCODE
#include "targets/gcn/isa/operations.def"
};
enum class CompositeOp : u16 {
#define COMPOSITE LOCKSTEP_SAME_OPCODE
#include "targets/gcn/isa/operations.def"
};
enum class CrossLaneOp : u16 {
#define CROSS_LANE LOCKSTEP_SAME_OPCODE
#include "targets/gcn/isa/operations.def"
};
// NOLINTEND(performance-enum-size)
#undef LOCKSTEP_SAME_OPCODE

enum Trait : u32 {
  kWritesScc = 1 << 0,
  kReadsScc = 1 << 1,
  kWritesExec = 1 << 2,
  kReadsM0 = 1 << 3,
  kReadsResult = 1 << 4,
  kBranch = 1 << 5,               ///< `offset` counts words from the next instruction.
  kImmediate = 1 << 6,            ///< Its `offset` is an operand, in a format that need not have one.
  kOneEncoding = 1 << 7,          ///< A vector operation without a choice of encodings.
  kReadsVcc = 1 << 8,             ///< Each lane's bit of vcc is an implicit operand.
  kTestsVcc = 1 << 9,             ///< It branches on whether vcc is zero.
  kReadsLaneNumber = 1 << 10,     ///< The lane's number is an implicit operand.
  kHardwareRegister = 1 << 11,    ///< `offset` is a HardwareField.
  kSignExtendsLiteral = 1 << 12,  ///< To 64 bits, where other integer operations extend it with zeros.
  kGivesNewExec = 1 << 13,        ///< As its result, where others that write exec give the old one.
  kWritesIndex = 1 << 14,         ///< The bits of m0 that index vector registers.
  kArrivesLate = 1 << 15,         ///< Its result needs a wait, as a scalar load's does.
  kApproximate = 1 << 16,         ///< The hardware's result may differ from the simulator's.
  kSumsFloats = 1 << 17,          ///< It rounds as the instruction set's Summation says.
  kClearsHighHalf = 1 << 18,      ///< Of a 16-bit result's register, where its like keep that.
  kUsesHighHalf = 1 << 19,        ///< For its only 16-bit operand.
  kExpandsBytes = 1 << 20,        ///< From 8-bit floats. SDWA selects only its source.
  kNegationIsSign = 1 << 21,      ///< The first two `negate` bits say that the integers are signed.
  kSparse = 1 << 22,              ///< A holds two of each four elements, and the third source says which.
  kPermutesLanes = 1 << 23,       ///< `opSel` says what becomes of lanes whose source is inactive.
  kPrefetches = 1 << 24,          ///< `literal` says how much.
  kAddsLane = 1 << 25,            ///< In place of an address register, four times the lane's number.
  kCountsLanes = 1 << 26,         ///< One update for the wave, by the number of active lanes.
  kLoadsToLocal = 1 << 27,        ///< The data goes to local memory at m0, and to no register.
  kDataComesFirst = 1 << 28,      ///< Among a local atomic's two operands.
  kTransposes = 1 << 29,          ///< Each eight lanes load eight elements each, and exchange them.
  kCountsAsLoad = 1 << 30,        ///< For the wait counters.
};

/// What a wait counts. With two kinds, the first has the high byte of the operand.
enum class Counters : u8 {
  None,
  Fields,  ///< Three counters, where the instruction set has them.
  All,
  Loads,
  Stores,
  Exports,
  Local,
  Scalar,
  LocalAndScalar,  ///< These share one.
  LoadsAndLocal,
  StoresAndLocal,
};

/// Xf32 is a float of which only ten fraction bits count.
enum class Element : u8 { I4, I8, I32, Fp8, Bf8, F16, Bf16, Xf32, F32, F64 };

/// `blocks` independent products of a `size` by `depth` matrix A and a `depth` by `size` matrix B.
struct MatrixShape {
  u8 size = 0;
  u8 depth = 0;
  u8 blocks = 0;
  Element a{};
  Element b{};
  Element result{};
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
  return letter == 0 ? 0 : letter == 'x' ? 16 : letter == 'm' || letter == 'd' || letter == 'F' ? 2 : 1;
}
constexpr bool isHalf(char letter) { return letter == 'h' || letter == 'e' || letter == 'b'; }
constexpr bool isPairOfHalves(char letter) { return letter == 'H' || letter == 'E' || letter == 'B'; }

/// A row of operations.def. The columns that its group does not have are empty.
struct Row {
  constexpr bool has(Trait trait) const { return (traits & trait) != 0; }

  std::string_view name;  ///< Also the mnemonic, unless an instruction set gives another.
  Group group;
  char result = 0;  ///< The signature's letters, or 0.
  bool writesMask = false;
  std::array<char, 3> sources{};
  u32 traits = 0;
  FlowRule flow;
  Comparison comparison;
  Addressing addressing = Addressing::None;
  MemoryAccess access;
  Opcode base{};
  Counters counters = Counters::None;
  MatrixShape matrix;
};

/// Indexed by Opcode.
std::span<const Row> rows();
inline const Row& rowOf(Opcode opcode) { return rows()[static_cast<u16>(opcode)]; }

}  // namespace lockstep::targets::gcn
