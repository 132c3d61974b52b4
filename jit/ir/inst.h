#pragma once

#include <array>
#include <string_view>

#include "jit/ir/type.h"

namespace lockstep::ir {

/// An index into a body's instructions. Index 0 is no value.
enum class Value : u32 {};
inline constexpr Value kNoValue{};
constexpr u32 index(Value value) { return static_cast<u32>(value); }

using BlockId = u32;
using GlobalId = u32;

/// What a block's address is in compiled code.
constexpr i64 numberOfBlock(i64 block) { return block + 1; }

enum class Op : u8 {
#define OP(name, spelling, operands, traits) name,
#include "jit/ir/ops.def"
#undef OP
};

enum OpTrait : u8 {
  kCommutative = 1,  ///< In its first two operands.
  kLanewise = 2,     ///< On vectors it is the scalar operation on each lane.
  kReadsMemory = 4,
  kEffect = 8,   ///< Writes memory or other state.
  kPinned = 16,  ///< Has no effect, but is never merged with another or dropped.
  kTerminator = 32,
};

inline constexpr u8 kList = 0xff;

struct OpInfo {
  u8 operands;
  u8 traits;
};

inline constexpr OpInfo kOpInfo[] = {
#define OP(name, spelling, operands, traits) {operands, traits},
#include "jit/ir/ops.def"
#undef OP
};
inline constexpr std::size_t kOpCount = std::size(kOpInfo);

constexpr const OpInfo& info(Op op) { return kOpInfo[static_cast<u8>(op)]; }
constexpr bool hasTrait(Op op, unsigned traits) { return (info(op).traits & traits) != 0; }
/// Whether Flag can take a second result from it.
constexpr bool hasFlag(Op op) { return op >= Op::AddCarry && op < Op::Flag; }
std::string_view spelling(Op op);

/// Neighbours are each other's negation.
enum class Cond : u8 { Eq, Ne, Ult, Uge, Ugt, Ule, Slt, Sge, Sgt, Sle };
constexpr Cond negated(Cond cond) { return static_cast<Cond>(static_cast<u8>(cond) ^ 1); }
constexpr bool isSigned(Cond cond) { return cond >= Cond::Slt; }
constexpr bool isEquality(Cond cond) { return cond <= Cond::Ne; }
/// The condition that holds for the operands in the other order.
constexpr Cond swapped(Cond cond) {
  using enum Cond;
  return std::array{Eq, Ne, Ugt, Ule, Ult, Uge, Sgt, Sle, Slt, Sge}[static_cast<u8>(cond)];
}
std::string_view spelling(Cond cond);

/// A set of outcomes: 1 equal, 2 greater, 4 less, 8 unordered.
enum class FloatCond : u8 {
  False,
  Oeq,
  Ogt,
  Oge,
  Olt,
  Ole,
  One,
  Ord,
  Uno,
  Ueq,
  Ugt,
  Uge,
  Ult,
  Ule,
  Une,
  True
};
std::string_view spelling(FloatCond cond);

enum class AtomicOp : u8 {
  Xchg,
  Add,
  Sub,
  And,
  Nand,
  Or,
  Xor,
  Max,
  Min,
  UMax,
  UMin,
  FAdd,
  FSub,
  FMax,
  FMin,
  UIncWrap,
  UDecWrap
};
std::string_view spelling(AtomicOp op);

/// The `aux` of Load, Store, AtomicRmw, CmpXchg and Fence.
enum class Ordering : u8 { NotAtomic, Unordered, Monotonic, Acquire, Release, AcqRel, SeqCst };
std::string_view spelling(Ordering ordering);

/// What branch weights say about a condition.
enum class Likely : u8 { Unknown, True, False };

/// The `aux` of Call. Other conventions make their function unsupported.
enum class CallConv : u8 { C, Fast, Cold, Tail, Swift, PreserveMost, PreserveAll, PreserveNone, Kernel };

/// The bits of Assembly's `aux`.
enum AssemblyOption : u8 { kIntelSyntax = 1, kAlignsStack = 2 };

enum InstFlag : u16 {
  kNuw = 1 << 0,
  kNsw = 1 << 1,  ///< On Gep: nusw.
  kExact = 1 << 2,
  kDisjoint = 1 << 3,
  kNonNeg = 1 << 4,
  kSameSign = 1 << 5,
  kInBounds = 1 << 6,
  kVolatile = 1 << 7,  ///< On Asm and Assembly: sideeffect.
  kHasAttributes = 1 << 8,
  kNoNans = 1 << 9,
  kNoInfs = 1 << 10,
  kNoSignedZeros = 1 << 11,
  kContract = 1 << 12,
  kInexactMath = 1 << 13,  ///< Any of reassoc, arcp and afn.
  kRelaxed = 1 << 14,      ///< `!fpmath` lets a quotient be 2.5 units off, and a root as many.
  kWithinGroup = 1 << 15,  ///< A Fence whose scope is at most a GPU's work-group.

  // Each of these shares a bit with a flag that its instruction cannot have.
  kVariadicCall = kNuw,
  kTailCall = kNsw,
  kMustTailCall = kExact,
  kInvoked = kDisjoint,
  kReturnsTwiceCall = kVolatile,
  kNoBuiltinCall = kWithinGroup,
  kNoInlineCall = kRelaxed,
  kWeakExchange = kNuw,
  kSignExtended = kNsw,
  kExternal = kNuw,
  // Which of the three kInexactMath stands for.
  kReassociates = kNonNeg,
  kUsesReciprocal = kSameSign,
  kApproximates = kInBounds,
};

inline constexpr u8 kNaturalAlign = 0xff;

/// Lowered IR keeps an address space in a byte. These are x86's 256 and 257, and any other that does not fit.
inline constexpr u8 kGsSpace = 253;
inline constexpr u8 kFsSpace = 254;
inline constexpr u8 kOtherSpace = 255;
constexpr u8 loweredSpace(u32 space) {
  return space < kGsSpace ? space : space == 256 ? kGsSpace : space == 257 ? kFsSpace : kOtherSpace;
}
constexpr bool isSegment(u8 space) { return space == kGsSpace || space == kFsSpace; }

/// See ops.def for what each operation keeps in `aux` and `imm`.
struct Inst {
  Op op = Op::None;
  u8 aux = 0;
  u8 alignLog2 = kNaturalAlign;
  u8 space = 0;  ///< Lowered only: the address space that a memory access reaches.
  u16 flags = 0;
  u16 memoryBits = 0;  ///< Lowered only: the width in memory, where it is less than the value's.
  Type type;
  /// Operands. A list operation holds its list's start and length here, and a constant its payload. The
  /// third also serves as the start of the attributes or of a phi's blocks.
  std::array<Value, 3> args{};
  u32 imm = 0;
  BlockId block = kNone;

  i64 constant() const { return static_cast<i64>(index(args[0]) | u64{index(args[1])} << 32); }
  void setConstant(i64 value) {
    args[0] = static_cast<Value>(value);
    args[1] = static_cast<Value>(value >> 32);
  }
  Cond cond() const { return static_cast<Cond>(aux); }
  i64 offset() const { return static_cast<i32>(imm); }
  Type immType() const { return Type::fromRaw(imm); }
  bool has(InstFlag flag) const { return (flags & flag) != 0; }
};
static_assert(sizeof(Inst) == 32);

enum AttributeFlag : u16 {
  kZeroExt = 1 << 0,
  kSignExt = 1 << 1,
  kInReg = 1 << 2,
  kByVal = 1 << 3,
  kStructRet = 1 << 4,
  kNoUndef = 1 << 5,
  kNonNull = 1 << 6,
  kNoAlias = 1 << 7,
  kReadOnly = 1 << 8,  ///< Also readnone.
  kByRef = 1 << 9,
  kFirstPiece = 1 << 10,  ///< Lowered only: starts an integer or a register that was split.
  kLaterPiece = 1 << 11,  ///< Lowered only: continues it.
  kOrNull = 1 << 12,      ///< Weakens dereferenceable.
  kDeadOnReturn = 1 << 13,
  kSwiftSelf = 1 << 14,
  kSwiftError = 1 << 15,  ///< Once lowered, on a result: an error travels back before the other results.
  kAbiAttributes = kZeroExt | kSignExt | kInReg | kByVal | kStructRet | kSwiftSelf | kSwiftError,
};

/// What is said of a parameter, an argument, a result or a loaded value.
struct Attributes {
  u16 flags = 0;
  u8 alignLog2 = kNaturalAlign;
  /// An index into the module's `attributeDetails`, where 0 is empty. Once lowered: the size of an sret.
  u32 detail = 0;

  bool has(AttributeFlag flag) const { return (flags & flag) != 0; }
};

}  // namespace lockstep::ir
