// A switch becomes a binary search over its ranges of cases, with a table wherever they lie close together.
#include <algorithm>
#include <tuple>

#include "isel/lower/lowering.h"

namespace lockstep::isel::lower {
namespace {

constexpr std::size_t kMinTableRanges = 4;
constexpr u64 kMaxEntriesPerRange = 10;
constexpr std::size_t kMaxChainedRanges = 3;

}  // namespace

struct Lowering::CaseRange {
  i64 first;
  i64 last;
  BlockId target;
};

void Lowering::branchOrContinue(Value condition, BlockId target) {
  ir::Builder& builder = f_.builder();
  const BlockId next = builder.addBlock();
  builder.condBr(condition, edgeTo(target), next);
  builder.setBlock(next);
}

/// `subject` is known to lie between `least` and `most`.
void Lowering::dispatch(Value subject, std::span<const CaseRange> ranges, i64 least, i64 most) {
  ir::Builder& builder = f_.builder();
  const BlockId otherwise = successors()[0];
  const auto spanOf = [](i64 first, i64 last) { return static_cast<u64>(last) - first; };
  if (ranges.size() <= kMaxChainedRanges) {
    for (const auto& [first, last, target] : ranges) {
      if (first <= least && last >= most) {
        builder.br(edgeTo(target));
        return;
      }
      branchOrContinue(first == last ? f_.icmp(Cond::Eq, subject, first)
                                     : f_.icmp(Cond::Ule, f_.sub(subject, first), spanOf(first, last)),
                       target);
    }
    builder.br(edgeTo(otherwise));
    return;
  }

  // Starting a table at zero saves the subtraction.
  const i64 first = ranges.front().first > 0 && ranges.front().first < 4 ? 0 : ranges.front().first;
  const u64 span = spanOf(first, ranges.back().last);
  if (f_.traits().keeps(Op::JumpTable, ir::kVoid) && ranges.size() >= kMinTableRanges &&
      span < kMaxEntriesPerRange * ranges.size()) {
    const Value position = f_.sub(subject, first);
    if (least < first || most > ranges.back().last)
      branchOrContinue(f_.icmp(Cond::Ugt, position, span), otherwise);
    std::vector<BlockId> table;
    for (const CaseRange& range : ranges) {
      if (table.size() < spanOf(first, range.first))
        table.resize(spanOf(first, range.first), edgeTo(otherwise));
      table.resize(spanOf(first, range.last) + 1, edgeTo(range.target));
    }
    builder.terminate({.op = Op::JumpTable, .args = {f_.resize(position, f_.traits().registerType())}},
                      table);
    return;
  }

  const std::size_t half = ranges.size() / 2;
  const i64 pivot = ranges[half].first;
  const BlockId below = builder.addBlock();
  const BlockId above = builder.addBlock();
  builder.condBr(f_.icmp(Cond::Slt, subject, pivot), below, above);
  builder.setBlock(below);
  dispatch(subject, ranges.first(half), least, pivot - 1);
  builder.setBlock(above);
  dispatch(subject, ranges.subspan(half), pivot, most);
}

/// The two sides of an `and` or `or` that nothing else uses, written as such or as a select.
std::optional<std::array<Value, 2>> Lowering::splitCondition(Value condition, Op logic) const {
  const Inst& inst = source()[condition];
  if (useCount(condition) != 1 || inst.block == kNone) return std::nullopt;
  const bool isAnd = logic == Op::And;
  const bool isSelect =
      inst.op == Op::Select && equalsConstant(source()[inst.args[isAnd ? 2 : 1]], isAnd ? 0 : -1);
  if (inst.op != logic && !isSelect) return std::nullopt;
  return std::array{inst.args[0], inst.args[isSelect && !isAnd ? 2 : 1]};
}

/// On a CPU, two branches cost less than turning two compares into numbers and combining them.
void Lowering::lowerBranch(Value value, const Inst& inst) {
  const std::span<const BlockId> targets = successors();
  const Op logic = splitCondition(inst.args[0], Op::And) ? Op::And : Op::Or;
  Values tests;
  Value rest = inst.args[0];
  while (const auto sides = splitCondition(rest, logic)) {
    tests.push_back(get((*sides)[1]));
    rest = (*sides)[0];
  }
  if (tests.empty() || f_.traits().isGpu || targets[0] == targets[1]) return Rewriter::visit(value, inst);
  tests.push_back(get(rest));
  if (std::ranges::any_of(tests, [&](Value test) { return f_.def(test).block == kNone; }))
    return Rewriter::visit(value, inst);

  ir::Builder& builder = f_.builder();
  for (std::size_t i = tests.size(); i-- > 0;) {
    const BlockId next = i == 0 ? edgeTo(targets[logic == Op::And ? 0 : 1]) : builder.addBlock();
    const BlockId settled = edgeTo(targets[logic == Op::And ? 1 : 0]);
    builder.condBr(tests[i], logic == Op::And ? next : settled, logic == Op::And ? settled : next,
                   static_cast<ir::Likely>(inst.aux));
    if (i != 0) builder.setBlock(next);
  }
}

void Lowering::lowerIndirectBranch(const Inst& inst) {
  const Value number = f_.resize(get(inst.args[0]), f_.traits().registerType());
  std::vector<BlockId> targets(successors().begin(), successors().end());
  std::ranges::sort(targets);
  targets.erase(std::unique(targets.begin(), targets.end()), targets.end());
  if (targets.empty()) {
    f_.builder().unreachable();
  } else if (f_.traits().keeps(Op::JumpTable, ir::kVoid)) {
    std::vector<BlockId> table;
    for (const BlockId target : targets) table.resize(target + 2, edgeTo(target));
    f_.builder().terminate({.op = Op::JumpTable, .args = {number}}, table);
  } else {
    std::vector<CaseRange> ranges;
    ranges.reserve(targets.size());
    for (const BlockId target : targets) ranges.push_back({target + 1, target + 1, target});
    dispatch(number, ranges, ranges.front().first, ranges.back().last);
  }
}

void Lowering::lowerSwitch(const Inst& inst) {
  const std::span<const Value> operands = source().operands(inst);
  const std::span<const BlockId> targets = successors();
  const Value subject = get(operands[0]);
  const unsigned bits = f_.bitsOf(subject);
  if (bits > 64) {
    for (std::size_t i = 1; i < operands.size(); ++i)
      branchOrContinue(f_.icmp(Cond::Eq, subject, get(operands[i])), targets[i]);
    f_.builder().br(edgeTo(targets[0]));
    return;
  }

  std::vector<CaseRange> cases;
  for (std::size_t i = 1; i < operands.size(); ++i) {
    const i64 number = source()[operands[i]].constant();
    if (equalsConstant(f_.def(subject), number)) return jumpTo(targets[i]);
    if (targets[i] != targets[0]) cases.push_back({number, number, targets[i]});
  }
  if (cases.empty() || f_.isConstant(subject)) return jumpTo(targets[0]);
  std::ranges::sort(cases, {}, &CaseRange::first);
  std::vector<CaseRange> ranges{cases[0]};
  for (const CaseRange& next : std::span(cases).subspan(1)) {
    if (ranges.back().target == next.target && ranges.back().last + 1 == next.first) {
      ranges.back().last = next.last;
    } else {
      ranges.push_back(next);
    }
  }

  i64 most = static_cast<i64>(lowMask(bits - 1));
  i64 least = -most - 1;
  if (f_.isNonNegative(subject)) std::tie(least, most) = std::pair(0, f_.facts(subject).maximum(bits));
  if (source()[source().instsOf(targets[0])[0]].op == Op::Unreachable)
    std::tie(least, most) = std::pair(ranges.front().first, ranges.back().last);
  dispatch(subject, ranges, least, most);
}

}  // namespace lockstep::isel::lower
