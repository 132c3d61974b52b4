// First each call is made the end of its block, and then the bodies are put in. Where the call was invoked,
// the body's own calls unwind to its landing pad, the body's pads also catch what that one does, and a
// `resume` goes on just behind it.
#include <algorithm>
#include <ranges>
#include <set>

#include "jit/opt/analysis/effects.h"
#include "jit/opt/calls/inlining.h"
#include "jit/opt/graph/copying.h"
#include "jit/opt/graph/variables.h"

namespace lockstep::opt {
namespace {

/// Where allocas belong.
void moveToFrame(Graph& g) {
  Value first = g.first(0);
  while (g[first].op == Op::Param) first = g.next(first);
  g.moveBefore(first);
}

Value copyByValue(Graph& g, Value pointer, const ir::Attributes& attributes) {
  const Type type = g.context.module.attributeDetails[attributes.detail].pointee;
  const u8 given = attributes.alignLog2 != ir::kNaturalAlign ? attributes.alignLog2 : 0;
  const u8 alignLog2 = std::max<u8>(given, floorLog2(g.context.layout.alignment(type)));
  const Graph::Cursor here = g.cursor();
  moveToFrame(g);
  const Value copy = g.insert({.op = Op::Alloca,
                               .alignLog2 = alignLog2,
                               .type = g.typeOf(pointer),
                               .args = {g.f.constant(ir::kI32, 1)},
                               .imm = type.raw()});
  g.restore(here);
  g.insertList({.op = Op::Intrinsic, .imm = static_cast<u32>(ir::Intrinsic::Memcpy)},
               std::array{copy, pointer, g.f.constant(ir::kI64, g.context.layout.allocSize(type)),
                          g.f.constant(ir::kI1, 0)},
               std::array<ir::Attributes, 5>{{{}, {.alignLog2 = alignLog2}, {.alignLog2 = given}}});
  return copy;
}

class Expansion {
 public:
  explicit Expansion(Graph& graph) : g_(graph) {}

  void run(std::span<const CallSite> sites) {
    for (const CallSite& site : std::views::reverse(sites)) isolate(site);
    g_.settle();
    for (const CallSite& site : sites) expand(site.call, *site.callee);
    duplicator_.finish();
  }

 private:
  void isolate(const CallSite& site) {
    const BlockId block = g_[site.call].block;
    g_.setLocation(g_.note(site.call).location);
    const auto endBlockAt = [&](Value last) {
      const BlockId rest = g_.addBlock();
      g_.moveTail(g_.next(last), rest);
      g_.jump(g_[last].block, rest);
    };
    if (!g_[site.call].has(ir::kInvoked)) return endBlockAt(site.call);
    g_.gatherEdges({&block, 1}, g_.successors(block)[0]);
    const BlockId pad = g_.successors(block)[1];
    if (site.callee->personality != kNoValue && splitPads_.insert(pad).second)
      endBlockAt(g_.firstAfterPhis(pad));
  }

  void expand(Value call, const ir::Function& callee) {
    const BlockId block = g_[call].block;
    const BlockId rest = g_.successors(block)[0];
    pad_ = g_[call].has(ir::kInvoked) ? g_.successors(block)[1] : kNone;
    padInputs_.clear();
    if (pad_ != kNone) {
      for (const Value phi : g_.phis(pad_)) padInputs_.emplace_back(phi, g_.incoming(phi, block));
    }
    g_.moveBefore(call);
    arguments_.clear();
    for (const ir::Parameter& param : callee.params) {
      const Value given = g_.resolve(g_.operands(call)[arguments_.size() + 1]);
      arguments_.push_back(param.attributes.has(ir::kByVal) ? copyByValue(g_, given, param.attributes)
                                                            : given);
    }
    const BlockId entry = g_.blockCount();
    appendBody(g_, callee, arguments_);
    g_.jump(block, entry);
    const Value result = callee.resultType.isVoid() ? kNoValue : g_.addPhi(rest, callee.resultType);
    result != kNoValue ? g_.replace(call, result) : g_.remove(call);
    for (BlockId copied = entry; copied < g_.blockCount(); ++copied) {
      for (const Value value : g_.insts(copied)) {
        if (g_[value].op == Op::Ret) {
          if (result != kNoValue) g_.addIncoming(result, g_.operands(value)[0], copied);
          g_.jump(copied, rest);
        } else if (adopt(value)) {
          break;
        }
      }
    }
    // It may never return.
    if (result != kNoValue && g_.operands(result).empty()) g_.replace(result, g_.f.undef(callee.resultType));
  }

  /// Whether the rest of its block has moved to a new one.
  bool adopt(Value value) {
    const Inst inst = g_[value];
    if (inst.op == Op::Alloca) {
      moveToFrame(g_);
      g_.move(value);
    } else if (inst.op == Op::Call) {
      g_[value].flags &= ~ir::kTailCall;
      g_.note(value).isDecided =
          g_[g_.operands(value)[0]].op == Op::Global && !isArgument(g_.operands(value)[0]);
      if (pad_ != kNone && !inst.has(ir::kInvoked) && effectsOf(g_, value).mayUnwind) {
        makeInvoke(value);
        return true;
      }
    } else if (inst.op == Op::LandingPad && pad_ != kNone) {
      addClauses(value);
    } else if (inst.op == Op::Resume && pad_ != kNone) {
      std::vector<std::pair<Value, Value>> inputs = padInputs_;
      inputs.emplace_back(g_.firstAfterPhis(pad_), inst.args[0]);
      g_.moveBefore(value);
      duplicator_.redefine(inputs);
      g_.jump(inst.block, g_.successors(pad_)[0]);
    }
    return false;
  }

  bool isArgument(Value value) const { return std::ranges::count(arguments_, value) != 0; }

  void makeInvoke(Value call) {
    const BlockId block = g_[call].block;
    const BlockId rest = g_.splitBefore(g_.next(call));
    g_[call].flags |= ir::kInvoked;
    g_.setLocation(g_.note(call).location);
    g_.terminate(block, {.op = Op::Invoke}, std::array{rest, pad_});
    for (const auto& [phi, input] : padInputs_) g_.addIncoming(phi, input, block);
  }

  void addClauses(Value landing) {
    const Value outer = g_.firstAfterPhis(pad_);
    std::vector<Value> clauses(g_.operands(landing).begin(), g_.operands(landing).end());
    for (const Value clause : g_.operands(outer)) {
      if (std::ranges::find(clauses, clause) == clauses.end()) clauses.push_back(clause);
    }
    g_.f.builder().setOperandList(g_[landing], clauses);
    g_[landing].aux |= g_[outer].aux;
  }

  Graph& g_;
  Duplicator duplicator_{g_};
  std::set<BlockId> splitPads_;
  std::vector<Value> arguments_;
  BlockId pad_ = kNone;
  std::vector<std::pair<Value, Value>> padInputs_;  // Each of its phis, and what the invoke gave it.
};

}  // namespace

void expandCalls(Graph& g, std::span<const CallSite> sites) { Expansion(g).run(sites); }

}  // namespace lockstep::opt
