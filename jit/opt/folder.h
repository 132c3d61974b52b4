#pragma once

#include "jit/ir/builder.h"
#include "jit/ir/module.h"
#include "jit/opt/facts.h"
#include "jit/opt/legality.h"

namespace lockstep::opt {

using ir::BlockId;
using ir::Cond;
using ir::Inst;
using ir::Op;
using ir::Type;
using ir::Value;

class Folder;

/// A result with its carry, borrow or overflow.
struct Flagged {
  Value value;
  Value flag;
};

/// Rewrites the operations that a target does not keep.
class Expander {
 public:
  virtual ~Expander() = default;
  /// kNoValue leaves the instruction as it is, for the pass that legalises its types.
  virtual Value expand(Folder& folder, const Inst& inst) = 0;
  virtual Flagged expandFlagged(Folder& folder, const Inst& inst) = 0;
};

/// Owns a function that is not yet lowered, and takes what a folder builds for it.
class Editor {
 public:
  virtual ~Editor() = default;
  /// Folds of its own, which come before those of folds.rules. kNoValue if none applies.
  virtual Value combine(const Inst& inst) = 0;
  /// Adds the instruction to the function, or gives an equal one.
  virtual Value place(const Inst& inst) = 0;
};

/// A value, or a number that takes its type from the operand beside it.
struct Term {
  Term(Value value) : value(value) {}
  template <std::integral T>
  Term(T number) : number(static_cast<i64>(number)) {}

  Value value = ir::kNoValue;
  i64 number = 0;
};

/// Where a load or store goes.
struct Access {
  /// The same access, so many bytes further.
  Access plus(u64 bytes) const;

  Value address;
  i64 offset = 0;
  u8 alignLog2 = 0;
  u8 space = 0;
  u16 flags = 0;
};
inline Access accessOf(const Inst& inst, Value address) {
  return {address, inst.offset(), inst.alignLog2, inst.space, static_cast<u16>(inst.flags & ir::kVolatile)};
}

constexpr bool followsRoundingMode(Op op) {
  return (op >= Op::FAdd && op <= Op::FDiv) || op == Op::FSqrt || op == Op::Fma || op == Op::FRound ||
         op == Op::FPTrunc || op == Op::SIToFP || op == Op::UIToFP;
}

/// The passes that a finished function still needs.
enum Need : u8 { kNeedsMasks = 1, kNeedsVectors = 2, kNeedsIntegers = 4, kHasCalls = 8 };

/// Builds IR. Each instruction is evaluated if constant, rewritten by folds.rules, expanded if the target
/// lacks it, and numbered within its block. References to instructions do not outlive any call.
class Folder {
 public:
  /// Builds lowered IR for a target.
  Folder(const Legality& legality, Expander& expander) : legality_(legality), expander_(&expander) {}
  /// Builds IR that is not yet lowered, and expands nothing. The editor numbers values and gives their facts.
  /// `start`, phis, lists and memory accesses are for lowered IR alone.
  Folder(ir::Function& function, Editor& editor);

  /// Empties `function` and begins its entry block. `sizeHint` is about how many instructions will come.
  void start(ir::Function& function, std::size_t sizeHint);
  /// A set of `Need`s.
  unsigned needs() const { return needs_; }

  bool hasTarget() const { return expander_ != nullptr; }
  /// Without a target, it keeps no operation.
  const Legality& legality() const { return legality_; }
  /// Null without a target.
  Expander* expander() const { return expander_; }
  ir::Function& function() const { return *function_; }
  const ir::Body& body() const { return *function_; }
  ir::Builder& builder() { return builder_; }
  const Inst& def(Value value) const { return (*function_)[value]; }
  Type typeOf(Value value) const { return def(value).type; }
  unsigned bitsOf(Value value) const { return typeOf(value).bits(); }

  const Facts& facts(Value value) const { return facts_[index(value)]; }
  /// For an editor. The facts of values that it has not told are empty.
  void setFacts(Value value, const Facts& known);
  Facts derive(const Inst& inst) const { return deriveFacts(body(), inst, facts_.data()); }
  unsigned signBits(Value value) const { return facts(value).signBits; }
  bool isNonNegative(Value value) const { return facts(value).isNonNegative(bitsOf(value)); }
  /// Whether the value, read as unsigned, is known to need at most `bits` bits.
  bool fitsIn(Value value, unsigned bits) const {
    return bitsOf(value) <= 64 && facts(value).maximum(bitsOf(value)) <= lowMask(bits);
  }
  /// A number, or a vector of numbers.
  bool isConstant(Value value) const { return def(value).op == Op::Const || def(value).op == Op::Aggregate; }
  bool isZero(Value value) const { return equalsConstant(def(value), 0); }
  /// Whether `fill` evidently holds the sign of `value` in every bit.
  bool isSignFillOf(Value fill, Value value) const;

  Value emit(Inst inst);
  Flagged emitFlagged(Inst inst);
  /// Adds the instruction without folding or expanding it.
  Value keep(const Inst& inst);
  Flagged keepFlagged(const Inst& inst);
  /// Adds a list operation: a call, an intrinsic or inline assembly.
  Value keepList(Inst inst, std::span<const Value> operands, std::span<const ir::Attributes> attributes = {});
  Value phi(Type type, const Facts& known = {});
  Value parameter(Inst inst, ir::Attributes attributes);

  Value constant(Type type, i64 number);
  Value wideConstant(Type type, std::span<const u64> words);
  /// The number whose low `count` bits are set, at any width.
  Value lowBits(Type type, unsigned count);
  Value signedMaximum(Type type) { return lowBits(type, type.bits() - 1); }
  Value undef(Type type) { return keep({.op = Op::Undef, .type = type}); }
  Value global(ir::GlobalId id, Type type) { return keep({.op = Op::Global, .type = type, .imm = id}); }
  Value addSlot(ir::StackSlot slot);
  Value vector(Type type, std::span<const Value> lanes);
  Value splat(Type type, Value scalar);

  Value binary(Op op, Term a, Term b);
  Value unary(Op op, Value a, u8 aux = 0) {
    return emit({.op = op, .aux = aux, .type = typeOf(a), .args = {a}});
  }
  Value cast(Op op, Type type, Value a) { return emit({.op = op, .type = type, .args = {a}}); }
  Value add(Term a, Term b) { return binary(Op::Add, a, b); }
  Value sub(Term a, Term b) { return binary(Op::Sub, a, b); }
  Value mul(Term a, Term b) { return binary(Op::Mul, a, b); }
  Value shl(Term a, Term b) { return binary(Op::Shl, a, b); }
  Value lshr(Term a, Term b) { return binary(Op::LShr, a, b); }
  Value ashr(Term a, Term b) { return binary(Op::AShr, a, b); }
  Value bitAnd(Term a, Term b) { return binary(Op::And, a, b); }
  Value bitOr(Term a, Term b) { return binary(Op::Or, a, b); }
  Value bitXor(Term a, Term b) { return binary(Op::Xor, a, b); }
  Value bitNot(Value a) { return bitXor(a, -1); }
  Value neg(Value a) { return sub(0, a); }
  /// All ones if `a` is negative, else zero.
  Value signFill(Value a) { return ashr(a, bitsOf(a) - 1); }
  Value funnel(Op op, Value high, Value low, Term amount);
  /// Extends or truncates.
  Value resize(Value a, Type type, bool bySign = false);
  /// Extends the low `bits` of `a` over the rest.
  Value extendInPlace(Value a, unsigned bits, bool bySign);
  Value bitcast(Value a, Type type) { return cast(Op::Bitcast, type, a); }
  /// In lowered IR, vectors give a mask of their own type.
  Value icmp(Cond cond, Term a, Term b);
  Value select(Value condition, Term a, Term b);
  /// `carry` serves AddCarry and SubBorrow, and is false if absent.
  Flagged flagged(Op op, Value a, Value b, Value carry = ir::kNoValue);

  Value extract(Value vector, unsigned lane);
  Value insert(Value vector, Value element, unsigned lane);
  Value shuffle(Value first, Value second, std::span<const i32> mask);
  /// `count` lanes from `first` on.
  Value slice(Value vector, unsigned first, unsigned count);
  Value concat(Value low, Value high);

  /// With `memoryBits` less than the type's, the load extends and the store truncates.
  Value load(Type type, const Access& access, unsigned memoryBits = 0, bool bySign = false);
  Value store(Value value, const Access& access, unsigned memoryBits = 0);

 private:
  friend class RuleVocabulary;
  Value evaluateConstant(const Inst& inst);
  Value applyRules(const Inst& inst);
  Value emitAccess(Inst inst, i64 offset);
  bool isKept(const Inst& inst) const;
  bool isArithmetic(const Inst& inst) const;
  Value append(const Inst& inst, const Facts& known);
  Value valueOf(Term term, Term beside) {
    return term.value != ir::kNoValue ? term.value : constant(typeOf(beside.value), term.number);
  }
  Value& numberingEntry(const Inst& inst);
  void growNumbering();

  const Legality& legality_;
  Expander* expander_ = nullptr;
  Editor* editor_ = nullptr;
  ir::Function* function_ = nullptr;
  ir::Body unstarted_;
  ir::Builder builder_{unstarted_};
  std::vector<Facts> facts_;
  std::vector<Value> numbering_;
  std::size_t numbered_ = 0;
  unsigned needs_ = 0;
  Value latestCall_ = ir::kNoValue;
};

}  // namespace lockstep::opt
