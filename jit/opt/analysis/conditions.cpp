#include "jit/opt/analysis/conditions.h"

#include <algorithm>

namespace lockstep::opt {
namespace {

constexpr unsigned kMaxRelations = 6;  // That a query reads, for one value.
constexpr unsigned kMaxLogicDepth = 4;
constexpr std::size_t kMaxCases = 256;

/// Two numbers are equal, or in one of four orders: the signed one, and then the unsigned.
enum Outcome : u8 {
  kEqual = 1,
  kLessBelow = 2,
  kLessAbove = 4,
  kGreaterBelow = 8,
  kGreaterAbove = 16,
  kAny = 31
};

unsigned outcomesOf(Cond cond) {
  switch (cond) {
    case Cond::Eq: return kEqual;
    case Cond::Ult: return kLessBelow | kGreaterBelow;
    case Cond::Ugt: return kLessAbove | kGreaterAbove;
    case Cond::Slt: return kLessBelow | kLessAbove;
    case Cond::Sgt: return kGreaterBelow | kGreaterAbove;
    default: return kAny & ~outcomesOf(negated(cond));
  }
}

}  // namespace

void Conditions::enter(BlockId block) {
  for (; !scopes_.empty() && !g_.cfg().dominates(scopes_.back().first, block); scopes_.pop_back()) {
    for (; relations_.size() > scopes_.back().second; relations_.pop_back())
      latest_[index(relations_.back().subject)] = relations_.back().previous;
  }
  const std::span<const BlockId> sources = g_.cfg().predecessors(block);
  if (sources.size() != 1) return;
  const Value branch = g_.terminator(sources[0]);
  const std::span<const BlockId> targets = g_.successors(sources[0]);
  if (targets.size() < 2 || targets.size() > kMaxCases || std::ranges::count(targets, block) != 1) return;
  scopes_.emplace_back(block, relations_.size());
  const std::size_t edge = std::ranges::find(targets, block) - targets.begin();
  if (g_[branch].op == Op::CondBr) assume(g_[branch].args[0], edge == 0, 0);
  if (g_[branch].op == Op::Switch && edge != 0)
    relate(g_.operands(branch)[0], Cond::Eq, g_.operands(branch)[edge]);
}

void Conditions::assume(Value condition, bool holds, unsigned depth) {
  relate(condition, Cond::Eq, g_.f.constant(ir::kI1, holds ? 1 : 0));
  const Inst inst = g_[condition];
  if (inst.op == Op::ICmp) {
    const Cond cond = holds ? inst.cond() : negated(inst.cond());
    relate(inst.args[0], cond, inst.args[1]);
    relate(inst.args[1], swapped(cond), inst.args[0]);
  } else if (inst.op == (holds ? Op::And : Op::Or) && depth < kMaxLogicDepth) {
    assume(inst.args[0], holds, depth + 1);
    assume(inst.args[1], holds, depth + 1);
  }
}

void Conditions::relate(Value subject, Cond cond, Value other) {
  if (g_[subject].block == kNone) return;
  if (index(subject) >= latest_.size()) latest_.resize(2 * g_.valueCount(), kNone);
  relations_.push_back({subject, cond, other, latest_[index(subject)]});
  latest_[index(subject)] = relations_.size() - 1;
}

Conditions::Range Conditions::rangeFromFacts(Value value) const {
  const Type type = g_.typeOf(value);
  const unsigned bits = type.isInt() ? type.bits() : 64;
  const Facts& known = g_.f.facts(value);
  if (g_[value].op == Op::Const) {
    const i64 number = g_[value].constant();
    return {number, number, number & lowMask(bits), number & lowMask(bits)};
  }
  const auto size = static_cast<i64>(lowMask(bits - known.signBits));
  Range range{-size - 1, size, known.ones, known.maximum(bits)};
  if (known.isNonNegative(bits))
    range = {static_cast<i64>(range.low), static_cast<i64>(range.high), range.low, range.high};
  return range;
}

Conditions::Range Conditions::rangeOf(Value value) const {
  const Type type = g_.typeOf(value);
  if (!type.isInt() || type.isVector() || type.bits() > 64) return {INT64_MIN, INT64_MAX, 0, UINT64_MAX};
  Range range = rangeFromFacts(value);
  u32 next = index(value) < latest_.size() ? latest_[index(value)] : kNone;
  for (unsigned step = 0; step < kMaxRelations && next != kNone; ++step, next = relations_[next].previous) {
    const Range other = rangeFromFacts(relations_[next].other);
    const unsigned possible = outcomesOf(relations_[next].cond);
    // In a block that cannot be reached, a bound may wrap. Any range is right there.
    const u64 gap = (possible & kEqual) == 0 ? 1 : 0;
    if ((possible & outcomesOf(Cond::Sgt)) == 0) range.most = std::min<i64>(range.most, other.most - gap);
    if ((possible & outcomesOf(Cond::Slt)) == 0) range.least = std::max<i64>(range.least, other.least + gap);
    if ((possible & outcomesOf(Cond::Ugt)) == 0) range.high = std::min(range.high, other.high - gap);
    if ((possible & outcomesOf(Cond::Ult)) == 0) range.low = std::max(range.low, other.low + gap);
    if (gap != 0 && other.high == 0) range.low = std::max<u64>(range.low, 1);
  }
  if (range.least >= 0 || range.high <= lowMask(type.bits() - 1)) {
    range.low = std::max<u64>(range.low, std::max<i64>(range.least, 0));
    range.high = std::min<u64>(range.high, range.most);
    range.least = static_cast<i64>(range.low);
    range.most = static_cast<i64>(range.high);
  }
  return range;
}

std::optional<bool> Conditions::decide(Cond cond, Value left, Value right) const {
  if (g_.typeOf(left).isVector()) return std::nullopt;
  unsigned possible = kAny;
  u32 next = index(left) < latest_.size() ? latest_[index(left)] : kNone;
  for (unsigned step = 0; step < kMaxRelations && next != kNone; ++step, next = relations_[next].previous) {
    if (relations_[next].other == right) possible &= outcomesOf(relations_[next].cond);
  }
  const Range a = rangeOf(left);
  const Range b = rangeOf(right);
  if (a.most <= b.least) possible &= outcomesOf(a.most < b.least ? Cond::Slt : Cond::Sle);
  if (a.least >= b.most) possible &= outcomesOf(a.least > b.most ? Cond::Sgt : Cond::Sge);
  if (a.high <= b.low) possible &= outcomesOf(a.high < b.low ? Cond::Ult : Cond::Ule);
  if (a.low >= b.high) possible &= outcomesOf(a.low > b.high ? Cond::Ugt : Cond::Uge);
  // The two orders differ only if one number is negative, and that one is then the lesser.
  if (a.least >= 0) possible &= ~kLessAbove;
  if (b.least >= 0) possible &= ~kGreaterBelow;
  if ((possible & ~outcomesOf(cond)) == 0) return true;
  if ((possible & outcomesOf(cond)) == 0) return false;
  return std::nullopt;
}

u16 Conditions::wrapFlags(Value value, i64 addend) const {
  const unsigned bits = g_.f.bitsOf(value);
  const Range range = rangeOf(value);
  i64 extreme = 0;
  u64 highest = 0;
  const bool keepsSigned = !__builtin_add_overflow(addend < 0 ? range.least : range.most, addend, &extreme) &&
                           fitsSigned(extreme, bits);
  const bool keepsUnsigned =
      addend >= 0 && !__builtin_add_overflow(range.high, addend, &highest) && fitsUnsigned(highest, bits);
  return (keepsSigned ? ir::kNsw : 0) | (keepsUnsigned ? ir::kNuw : 0);
}

}  // namespace lockstep::opt
