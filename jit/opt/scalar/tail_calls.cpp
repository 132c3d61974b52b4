#include <algorithm>

#include "jit/ir/attributes.h"
#include "jit/opt/analysis/aliasing.h"
#include "jit/opt/callees.h"
#include "jit/opt/scalar/passes.h"

namespace lockstep::opt {
namespace {

/// Whether no callee can have a pointer into the frame.
bool hasHiddenFrame(const Graph& g) {
  const ir::Function& source = g.source();
  const auto isCopied = [](const ir::Parameter& it) { return it.attributes.has(ir::kByVal); };
  return g.allocaCount() == 0 && !source.variadic && std::ranges::none_of(source.params, isCopied) &&
         source.attrs.value(ir::Attr::DisableTailCalls) != "true" && !g.context.machine.runsInWaves;
}

/// The return that follows a block, with nothing between but phis and the making of a struct.
class Exit {
 public:
  Exit(Graph& graph, BlockId block) : g_(graph), block_(block), return_(graph.terminator(block)) {
    if (g_[return_].op != Op::Br) return;
    next_ = g_.successors(block)[0];
    for (return_ = g_.firstAfterPhis(next_); g_[return_].op == Op::InsertValue;) return_ = g_.next(return_);
  }

  bool returns(Value value) {
    if (g_[return_].op != Op::Ret) return false;
    if (g_.operands(return_).empty()) return true;
    Value result = onEdge(g_.operands(return_)[0]);
    if (result == value || !g_.typeOf(value).isAggregate()) return result == value;
    // It may have been taken apart and put together again.
    for (u64 member = g_.context.module.types[g_.typeOf(value)].count; member-- > 0;
         result = g_[result].args[0]) {
      if (g_[result].op != Op::InsertValue || g_[result].imm != member) return false;
      const Inst& part = g_[onEdge(g_[result].args[1])];
      if (part.op != Op::ExtractValue || part.imm != member || part.args[0] != value) return false;
    }
    return true;
  }

 private:
  Value onEdge(Value value) {
    return g_[value].op == Op::Phi && g_[value].block == next_ ? g_.incoming(value, block_) : value;
  }

  Graph& g_;
  BlockId block_;
  BlockId next_ = kNone;
  Value return_;
};

/// A call of the function itself, whose result is returned as it is or after one commutative operation.
struct TailCall {
  Value call = kNoValue;
  Value accumulation = kNoValue;
};

TailCall findTailCall(Graph& g, BlockId block) {
  const Value last = g.previous(g.terminator(block));
  const bool accumulates = (g[last].op == Op::Add || g[last].op == Op::Mul) && g.typeOf(last).isInt();
  Value call = accumulates ? g.previous(last) : last;
  while (!accumulates && (g[call].op == Op::ExtractValue || g[call].op == Op::InsertValue))
    call = g.previous(call);
  if (g[call].op != Op::Call || calleeOf(g, call) != g.source().global ||
      directCallee(g.context.module, g.body(), g[call]) == nullptr)
    return {};
  if (!accumulates) return Exit(g, block).returns(call) ? TailCall{call} : TailCall();
  const bool isLinear =
      std::ranges::count(g.operands(last), call) == 1 && g.typeOf(last) == g.source().resultType;
  return isLinear && Exit(g, block).returns(last) ? TailCall{call, last} : TailCall();
}

}  // namespace

bool loopTailRecursion(Graph& g) {
  std::vector<TailCall> calls;
  Op accumulator = Op::None;
  for (const BlockId block : g.order()) {
    const TailCall found = findTailCall(g, block);
    const Op op = g[found.accumulation].op;
    if (found.call == kNoValue || (op != Op::None && accumulator != Op::None && op != accumulator)) continue;
    accumulator = std::max(accumulator, op);
    calls.push_back(found);
  }
  if (calls.empty() || !hasHiddenFrame(g) ||
      g.context.mayBeReplaced(g.context.module.globals[g.source().global]))
    return false;
  const auto mustBeTail = [&](BlockId block) {
    const Inst& call = g[g.previous(g.terminator(block))];
    return call.op == Op::Call && call.has(ir::kMustTailCall);
  };
  if (accumulator != Op::None && std::ranges::any_of(g.order(), mustBeTail)) return false;

  // Each parameter becomes a phi of a new one.
  const BlockId header = g.addBlock();
  std::vector<Value> parameters;
  for (Value value = g.first(0); g[value].op == Op::Param; value = g.next(value)) parameters.push_back(value);
  g.moveTail(parameters.empty() ? g.first(0) : g.next(parameters.back()), header);
  g.jump(0, header);
  g.settle();
  g.moveToEnd(0);
  std::vector<Value> phis;
  for (const Value parameter : parameters) {
    g.addIncoming(phis.emplace_back(g.addPhi(header, g.typeOf(parameter))), g.insertCopy(parameter), 0);
    g.replace(parameter, phis.back());
  }
  const Type type = g.source().resultType;
  const Value total = accumulator != Op::None ? g.addPhi(header, type) : kNoValue;
  if (total != kNoValue) g.addIncoming(total, g.f.constant(type, accumulator == Op::Mul ? 1 : 0), 0);
  const auto accumulate = [&](Value term) {
    return g.insert({.op = accumulator, .type = type, .args = {total, term}});
  };

  for (const auto& [call, accumulation] : calls) {
    const BlockId block = g[call].block;
    g.moveBefore(call);
    for (std::size_t i = 0; i < phis.size(); ++i) g.addIncoming(phis[i], g.operands(call)[i + 1], block);
    if (accumulation != kNoValue) {
      const std::array operands = g[accumulation].args;
      g.addIncoming(total, accumulate(operands[operands[0] == call ? 1 : 0]), block);
    } else if (total != kNoValue) {
      g.addIncoming(total, total, block);
    }
    for (Value value = call; value != g.terminator(block); value = g.next(value)) g.remove(value);
    g.jump(block, header);
  }
  g.settle();
  for (const BlockId block : g.order()) {
    const Value exit = g.terminator(block);
    if (total == kNoValue || g[exit].op != Op::Ret) continue;
    g.moveBefore(exit);
    const Value result = accumulate(g.operands(exit)[0]);
    g.operands(exit)[0] = result;
  }
  return true;
}

bool markTailCalls(Graph& g) {
  if (!hasHiddenFrame(g)) return false;
  for (const BlockId block : g.order()) {
    Inst& call = g[g.previous(g.terminator(block))];
    if (call.op == Op::Call && !call.has(ir::kInvoked) && !call.has(ir::kMustTailCall))
      call.flags |= ir::kTailCall;
  }
  return true;
}

}  // namespace lockstep::opt
