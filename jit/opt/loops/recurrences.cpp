#include "jit/opt/loops/recurrences.h"

#include <cstdlib>
#include <utility>

namespace lockstep::opt {
namespace {

constexpr unsigned kMaxDepth = 8;

}  // namespace

std::optional<Recurrence> Recurrences::of(Value value) {
  g_.moveToEnd(home);
  const Type type = g_.typeOf(value);
  if (type.isVector() || (!type.isPointer() && (!type.isInt() || type.bits() > 64 || type.bits() == 1)))
    return std::nullopt;
  return find(value, 0);
}

std::optional<Recurrence> Recurrences::find(Value value, unsigned depth) {
  if (forest_.isInvariant(loop_, value))
    return Recurrence{value, g_.f.constant(g_.context.indexType(g_.typeOf(value)), 0)};
  if (const auto known = known_.find(value); known != known_.end()) return known->second;
  const std::optional<Recurrence> found = depth < kMaxDepth ? derive(value, depth + 1) : std::nullopt;
  if (found) known_.emplace(value, *found);
  return found;
}

std::optional<Recurrence> Recurrences::ofPhi(Value phi) {
  if (g_[phi].block != loop_.header) return std::nullopt;
  const Inst next = g_[g_.incoming(phi, loop_.latch)];
  if (next.op != Op::Add && next.op != Op::Sub) return std::nullopt;
  const bool isFirst = next.args[0] == phi;
  const Value step = next.args[isFirst ? 1 : 0];
  if ((!isFirst && (next.args[1] != phi || next.op == Op::Sub)) || !forest_.isInvariant(loop_, step))
    return std::nullopt;
  return Recurrence{g_.incoming(phi, loop_.preheader), next.op == Op::Sub ? g_.f.neg(step) : step};
}

std::optional<Recurrence> Recurrences::derive(Value value, unsigned depth) {
  Folder& f = g_.f;
  const Inst inst = g_[value];
  if (inst.op == Op::Phi) return ofPhi(value);
  const bool extends = (inst.op == Op::SExt || inst.op == Op::ZExt) && assumptions != nullptr;
  const bool converts =
      (inst.op == Op::Trunc && f.bitsOf(inst.args[0]) <= 64) ||
      (inst.op == Op::PtrToInt && inst.type == g_.context.indexType(g_.typeOf(inst.args[0])));
  const bool adds = inst.op == Op::Add || inst.op == Op::Sub;
  if (!extends && !converts && !adds && inst.op != Op::Mul && inst.op != Op::Shl) return std::nullopt;
  const std::optional<Recurrence> a = find(inst.args[0], depth);
  if (!a) return std::nullopt;
  if (extends && constantStep(g_, *a) == 0) return std::nullopt;
  if (extends) assumptions->push_back({*a, inst.op == Op::SExt});
  if (extends || converts)
    return Recurrence{f.cast(inst.op, inst.type, a->start), f.resize(a->step, inst.type, true)};

  const std::optional<Recurrence> b = find(inst.args[1], depth);
  if (!b || (!adds && !f.isZero(b->step) && (inst.op == Op::Shl || !f.isZero(a->step)))) return std::nullopt;
  const Value start = f.emit({.op = inst.op, .type = inst.type, .args = {a->start, b->start}});
  if (adds) return Recurrence{start, f.binary(inst.op, a->step, b->step)};
  return Recurrence{start,
                    f.isZero(b->step) ? f.binary(inst.op, a->step, b->start) : f.mul(a->start, b->step)};
}

Value Recurrences::at(const Recurrence& recurrence, Value round) {
  Folder& f = g_.f;
  const Value distance = f.mul(f.resize(round, g_.typeOf(recurrence.step)), recurrence.step);
  return f.emit({.op = Op::Add, .type = g_.typeOf(recurrence.start), .args = {recurrence.start, distance}});
}

// If the whole distance fits the type, the value wraps at most once, and then ends on the wrong side of its
// start.
Value Recurrences::staysInRange(const Recurrence& recurrence, Value steps, bool bySign) {
  Folder& f = g_.f;
  const i64 step = constantStep(g_, recurrence);
  const u64 most = std::min(lowMask(f.bitsOf(recurrence.step)) / std::abs(step), lowMask(f.bitsOf(steps)));
  const Cond onward = bySign ? Cond::Sge : Cond::Uge;
  const Value fits = f.icmp(Cond::Ule, steps, most);
  return f.bitAnd(fits, f.icmp(step > 0 ? onward : swapped(onward), at(recurrence, steps), recurrence.start));
}

std::optional<TripCount> Recurrences::tripCount() {
  Folder& f = g_.f;
  const Inst branch = g_[g_.terminator(loop_.latch)];
  if (branch.op != Op::CondBr || !forest_.isExiting(loop_, loop_.latch) || g_[branch.args[0]].op != Op::ICmp)
    return std::nullopt;
  const Inst test = g_[branch.args[0]];
  Cond cond = g_.successors(loop_.latch)[0] == loop_.header ? test.cond() : negated(test.cond());
  Value counter = test.args[0];
  Value limit = test.args[1];
  if (forest_.isInvariant(loop_, counter)) {
    std::swap(counter, limit);
    cond = swapped(cond);
  }
  const std::optional<Recurrence> counting = forest_.isInvariant(loop_, limit) ? of(counter) : std::nullopt;
  const i64 step = counting ? constantStep(g_, *counting) : 0;
  if (!counting || step == 0) return std::nullopt;

  // Counting down is counting up with the ends exchanged.
  const auto asInteger = [&](Value value) {
    return g_.typeOf(value).isPointer() ? f.cast(Op::PtrToInt, g_.typeOf(counting->step), value) : value;
  };
  Value low = asInteger(counting->start);
  Value high = asInteger(limit);
  if (step < 0) {
    std::swap(low, high);
    cond = swapped(cond);
  }
  const u64 stride = std::abs(step);
  const Value distance = f.sub(high, low);
  if (cond == Cond::Ne) {
    const bool isMultiple = isPowerOfTwo(stride) && (~f.facts(distance).zeros & (stride - 1)) == 0;
    return TripCount{f.binary(Op::UDiv, distance, stride), isMultiple};
  }
  const bool isStrict = cond == Cond::Ult || cond == Cond::Slt;
  if (!isStrict && cond != Cond::Ule && cond != Cond::Sle) return std::nullopt;
  const Value rounds = isStrict && stride == 1
                           ? distance
                           : f.add(f.binary(Op::UDiv, f.sub(distance, isStrict ? 1 : 0), stride), 1);
  // The flag must be that of the counter's own step.
  const Inst& increment = g_[counter];
  const bool isStep = increment.op == Op::Add && g_[increment.args[0]].op == Op::Phi &&
                      g_[increment.args[0]].block == loop_.header &&
                      g_.incoming(increment.args[0], loop_.latch) == counter;
  const bool cannotWrap =
      isStep && (isSigned(cond) ? increment.has(ir::kNsw) : increment.has(ir::kNuw) && step > 0);
  return TripCount{f.select(f.icmp(cond, low, high), rounds, 0), (isStrict && stride == 1) || cannotWrap};
}

}  // namespace lockstep::opt
