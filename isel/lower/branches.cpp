// A switch becomes a binary search over its ranges of cases, with a table wherever they lie close together.
#include "isel/lower/branches.h"

#include <algorithm>
#include <optional>
#include <tuple>

namespace lockstep::isel::lower {
namespace {

using opt::equalsConstant;
using opt::Rewriter;

constexpr std::size_t kMinTableRanges = 4;
constexpr u64 kMaxEntriesPerRange = 10;
constexpr std::size_t kMaxChainedRanges = 3;

struct CaseRange {
  i64 first;
  i64 last;
  BlockId target;
};

void branchOrContinue(Rewriter& r, Value condition, BlockId target) {
  Folder& f = r.folder();
  ir::Builder& builder = f.builder();
  const BlockId next = builder.addBlock();
  builder.condBr(condition, r.edgeTo(target), next);
  builder.setBlock(next);
}

/// `subject` is known to lie between `least` and `most`.
void dispatch(Rewriter& r, Value subject, std::span<const CaseRange> ranges, i64 least, i64 most,
              bool wantsTable = false) {
  Folder& f = r.folder();
  ir::Builder& builder = f.builder();
  const BlockId otherwise = r.successors()[0];
  const auto spanOf = [](i64 first, i64 last) { return static_cast<u64>(last) - first; };
  if (ranges.size() <= kMaxChainedRanges) {
    for (const auto& [first, last, target] : ranges) {
      if (first <= least && last >= most) {
        builder.br(r.edgeTo(target));
        return;
      }
      branchOrContinue(r,
                       first == last ? f.icmp(Cond::Eq, subject, first)
                                     : f.icmp(Cond::Ule, f.sub(subject, first), spanOf(first, last)),
                       target);
    }
    builder.br(r.edgeTo(otherwise));
    return;
  }

  // Starting a table at zero saves the subtraction.
  const i64 first = ranges.front().first > 0 && ranges.front().first < 4 ? 0 : ranges.front().first;
  const u64 span = spanOf(first, ranges.back().last);
  if (f.legality().keeps(Op::JumpTable, ir::kVoid) && ranges.size() >= kMinTableRanges &&
      (wantsTable || span < kMaxEntriesPerRange * ranges.size())) {
    const Value position = f.sub(subject, first);
    if (least < first || most > ranges.back().last)
      branchOrContinue(r, f.icmp(Cond::Ugt, position, span), otherwise);
    std::vector<BlockId> table;
    for (const CaseRange& range : ranges) {
      if (table.size() < spanOf(first, range.first))
        table.resize(spanOf(first, range.first), r.edgeTo(otherwise));
      table.resize(spanOf(first, range.last) + 1, r.edgeTo(range.target));
    }
    builder.terminate({.op = Op::JumpTable, .args = {f.resize(position, f.legality().registerType())}},
                      table);
    return;
  }

  const std::size_t half = ranges.size() / 2;
  const i64 pivot = ranges[half].first;
  const BlockId below = builder.addBlock();
  const BlockId above = builder.addBlock();
  builder.condBr(f.icmp(Cond::Slt, subject, pivot), below, above);
  builder.setBlock(below);
  dispatch(r, subject, ranges.first(half), least, pivot - 1);
  builder.setBlock(above);
  dispatch(r, subject, ranges.subspan(half), pivot, most);
}

/// The two sides of an `and` or `or` that nothing else uses, written as such or as a select.
std::optional<std::array<Value, 2>> splitCondition(const Rewriter& r, Value condition, Op logic) {
  const Inst& inst = r.source()[condition];
  if (r.useCount(condition) != 1 || inst.block == kNone) return std::nullopt;
  const bool isAnd = logic == Op::And;
  const bool isSelect =
      inst.op == Op::Select && equalsConstant(r.source()[inst.args[isAnd ? 2 : 1]], isAnd ? 0 : -1);
  if (inst.op != logic && !isSelect) return std::nullopt;
  return std::array{inst.args[0], inst.args[isSelect && !isAnd ? 2 : 1]};
}

}  // namespace

bool splitBranch(Rewriter& r, const Inst& inst) {
  Folder& f = r.folder();
  const std::span<const BlockId> targets = r.successors();
  const Op logic = splitCondition(r, inst.args[0], Op::And) ? Op::And : Op::Or;
  Values tests;
  Value rest = inst.args[0];
  while (const auto sides = splitCondition(r, rest, logic)) {
    tests.push_back(r.get((*sides)[1]));
    rest = (*sides)[0];
  }
  if (tests.empty() || environmentOf(f).runsInWaves || targets[0] == targets[1]) return false;
  tests.push_back(r.get(rest));
  if (std::ranges::any_of(tests, [&](Value test) { return f.def(test).block == kNone; })) return false;

  ir::Builder& builder = f.builder();
  for (std::size_t i = tests.size(); i-- > 0;) {
    const BlockId next = i == 0 ? r.edgeTo(targets[logic == Op::And ? 0 : 1]) : builder.addBlock();
    const BlockId settled = r.edgeTo(targets[logic == Op::And ? 1 : 0]);
    builder.condBr(tests[i], logic == Op::And ? next : settled, logic == Op::And ? settled : next,
                   static_cast<ir::Likely>(inst.aux));
    if (i != 0) builder.setBlock(next);
  }
  return true;
}

void lowerIndirectBranch(Rewriter& r, const Inst& inst) {
  Folder& f = r.folder();
  const Value number = f.resize(r.get(inst.args[0]), f.legality().registerType());
  std::vector<BlockId> targets(r.successors().begin(), r.successors().end());
  std::ranges::sort(targets);
  targets.erase(std::unique(targets.begin(), targets.end()), targets.end());
  if (targets.empty()) {
    f.builder().unreachable();
  } else if (f.legality().keeps(Op::JumpTable, ir::kVoid)) {
    std::vector<BlockId> table;
    for (const BlockId target : targets) table.resize(ir::numberOfBlock(target) + 1, r.edgeTo(target));
    f.builder().terminate({.op = Op::JumpTable, .args = {number}}, table);
  } else {
    std::vector<CaseRange> ranges;
    ranges.reserve(targets.size());
    for (const BlockId target : targets)
      ranges.push_back({ir::numberOfBlock(target), ir::numberOfBlock(target), target});
    dispatch(r, number, ranges, ranges.front().first, ranges.back().last);
  }
}

void lowerSwitch(Rewriter& r, const Inst& inst) {
  Folder& f = r.folder();
  const std::span<const Value> operands = r.source().operands(inst);
  const std::span<const BlockId> targets = r.successors();
  const Value subject = r.get(operands[0]);
  const unsigned bits = f.bitsOf(subject);
  if (bits > 64) {
    for (std::size_t i = 1; i < operands.size(); ++i)
      branchOrContinue(r, f.icmp(Cond::Eq, subject, r.get(operands[i])), targets[i]);
    f.builder().br(r.edgeTo(targets[0]));
    return;
  }

  std::vector<CaseRange> cases;
  for (std::size_t i = 1; i < operands.size(); ++i) {
    const i64 number = r.source()[operands[i]].constant();
    if (equalsConstant(f.def(subject), number)) return r.jumpTo(targets[i]);
    if (targets[i] != targets[0]) cases.push_back({number, number, targets[i]});
  }
  if (cases.empty() || f.isConstant(subject)) return r.jumpTo(targets[0]);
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
  if (f.isNonNegative(subject)) std::tie(least, most) = std::pair(0, f.facts(subject).maximum(bits));
  if (r.source()[r.source().instsOf(targets[0])[0]].op == Op::Unreachable)
    std::tie(least, most) = std::pair(ranges.front().first, ranges.back().last);
  dispatch(r, subject, ranges, least, most, inst.aux != 0);
}

}  // namespace lockstep::isel::lower
