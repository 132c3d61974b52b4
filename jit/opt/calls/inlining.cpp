// Callees come optimised, so their size is what inlining costs. It is held against a threshold that grows
// with what the call's place and arguments promise.
#include "jit/opt/calls/inlining.h"

#include <algorithm>
#include <ranges>

#include "jit/ir/attributes.h"
#include "jit/opt/analysis/effects.h"
#include "jit/opt/callees.h"
#include "jit/opt/graph/combine.h"

namespace lockstep::opt {
namespace {

using ir::Attr;

// In the units of `costOf`.
constexpr unsigned kThreshold = 24;
constexpr unsigned kHintBonus = 24;
constexpr unsigned kLoopBonus = 40;
constexpr unsigned kConstantBonus = 6;
constexpr unsigned kSteeringBonus = 40;
constexpr unsigned kVariableBonus = 16;
constexpr unsigned kOnlyCallThreshold = 1000;
/// A caller grows no further than this, but by callees that are smaller than their calls.
constexpr unsigned kMaxCallerSize = 6000;

/// Inlined variables share no stack, and recursion multiplies them.
constexpr u64 kMaxAddedFrameBytes = 2048;
constexpr u64 kMaxRecursiveFrameBytes = 64;

/// These change what a body's instructions mean, or how its frame is made.
constexpr Attr kMustAgree[] = {Attr::NoBuiltins, Attr::NoBuiltinNamed,  Attr::StackRealign,
                               Attr::AlignStack, Attr::DenormalFpMath,  Attr::DenormalFpMathF32,
                               Attr::AmdgpuIeee, Attr::AmdgpuDx10Clamp, Attr::DisableTailCalls};
constexpr Attr kGuardFrame[] = {Attr::Ssp, Attr::SspStrong, Attr::SspReq, Attr::ProbeStack,
                                Attr::StackProbeSize};
constexpr Attr kPassVectors[] = {Attr::TargetCpu, Attr::TargetFeatures, Attr::MinLegalVectorWidth,
                                 Attr::PreferVectorWidth};

bool agree(const ir::AttributeSet& a, const ir::AttributeSet& b, std::span<const Attr> attributes) {
  return std::ranges::all_of(attributes, [&](Attr attribute) {
    if (!a.has(attribute) || !b.has(attribute)) return a.has(attribute) == b.has(attribute);
    const auto isThis =
        std::views::filter([&](const ir::AttributeSet::Entry& it) { return it.attribute == attribute; });
    return std::ranges::equal(a.entries() | isThis, b.entries() | isThis, {}, &ir::AttributeSet::Entry::value,
                              &ir::AttributeSet::Entry::value);
  });
}

class Inlining {
 public:
  Inlining(Graph& graph, InliningState& state) : g_(graph), state_(state) {}

  bool run() {
    if (g_.personality != kNoValue) personality_ = g_[g_.personality];
    isRecursive_ = std::ranges::any_of(g_.source().insts, [&](const Inst& inst) {
      return inst.op == Op::Global && inst.imm == g_.source().global;
    });
    for (const BlockId block : g_.order()) {
      for (const Value value : g_.insts(block)) {
        if (g_[value].op == Op::Call && !g_.note(value).isDecided) consider(value);
      }
    }
    if (!sites_.empty()) expandCalls(g_, sites_);
    return !sites_.empty();
  }

 private:
  void consider(Value call) {
    const ir::GlobalId id = calleeOf(g_, call);
    if (id == kNone) return;
    g_.note(call).isDecided = true;
    const Summary& summary = g_.context.summaryOf(id);
    if (summary.inlinable == nullptr || !isAllowed(call, summary)) return;
    // A GPU's back end inlines what is left, and needs chains of exported functions as they are to cut them.
    if (g_.context.machine.runsInWaves && !g_.context.module.globals[id].isLocal()) return;
    const ir::Function& callee = *summary.inlinable;
    if (summary.size > costOf(g_, call) + 2 || summary.frameBytes != 0) {
      if (size_ == 0) size_ = costOf(g_, g_.order());
      const bool isForced = callee.attrs.has(Attr::AlwaysInline);
      if (summary.size > state_.budget || size_ + summary.size > (isForced ? 8 : 1) * kMaxCallerSize) return;
      if (!isForced &&
          (summary.size - summary.coldSize * 3 / 4 > thresholdFor(call, id, summary) ||
           addedBytes_ + summary.frameBytes > (isRecursive_ ? kMaxRecursiveFrameBytes : kMaxAddedFrameBytes)))
        return;
      state_.budget -= summary.size;
      size_ += summary.size;
      addedBytes_ += summary.frameBytes;
    }
    if (callee.personality != kNoValue) personality_ = callee[callee.personality];
    sites_.push_back({call, &callee});
  }

  bool isAllowed(Value call, const Summary& summary) const {
    const ir::Function& callee = *summary.inlinable;
    const ir::AttributeSet& own = g_.source().attrs;
    const Inst& inst = g_[call];
    if (inst.has(ir::kMustTailCall) || inst.has(ir::kNoInlineCall) || inst.has(ir::kVariadicCall) ||
        directCallee(g_.context.module, g_.body(), inst) == nullptr)
      return false;
    if (const Inst& theirs = callee[callee.personality];
        callee.personality != kNoValue && personality_.op != Op::None &&
        (theirs.op != Op::Global || personality_.op != Op::Global || theirs.imm != personality_.imm))
      return false;
    return agree(own, callee.attrs, kMustAgree) &&
           (summary.frameBytes == 0 || agree(own, callee.attrs, kGuardFrame)) &&
           (!summary.passesVectors || agree(own, callee.attrs, kPassVectors)) &&
           (!summary.hasMultiplyAdd || lacksFma(own) == lacksFma(callee.attrs)) &&
           (!callee.attrs.has(Attr::SspReq) || own.has(Attr::SspReq));
  }

  bool isCold(Value call, const ir::Function& callee) const {
    const BlockId block = g_[call].block;
    const Op last = g_[g_.terminator(block)].op;
    if (last == Op::Unreachable || last == Op::Resume || g_[g_.firstAfterPhis(block)].op == Op::LandingPad ||
        callee.attrs.has(Attr::Cold) || callee.attrs.has(Attr::Noreturn) || g_.source().attrs.has(Attr::Cold))
      return true;
    const std::span<const BlockId> sources = g_.cfg().predecessors(block);
    if (sources.size() != 1) return false;
    const Inst& branch = g_[g_.terminator(sources[0])];
    return branch.op == Op::CondBr && branch.aux != 0 && g_.successors(sources[0])[branch.aux - 1] != block;
  }

  unsigned thresholdFor(Value call, ir::GlobalId id, const Summary& summary) {
    const ir::Function& callee = *summary.inlinable;
    unsigned variables = 0;
    unsigned constants = 0;
    const std::span<const Value> arguments = g_.operands(call).subspan(1);
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const Op op = g_[splitDisplacement(g_, arguments[i]).base].op;
      if (op == Op::Alloca) variables += kVariableBonus;
      if (op == Op::Const || op == Op::Global)
        constants += i < 32 && (summary.steering >> i & 1) != 0 ? kSteeringBonus : kConstantBonus;
    }
    // Even a cold call keeps the variables that it is given in memory.
    if (isCold(call, callee) || g_.source().attrs.has(Attr::MinSize)) return variables;
    if (id < state_.hasOneUse.size() && state_.hasOneUse[id]) return kOnlyCallThreshold;
    if (g_.source().attrs.has(Attr::OptSize)) return variables + constants;
    const bool isInLoop = isRecursive_ || (g_.hasCycles() && g_.loops().innermost(g_[call].block) != kNone);
    return kThreshold + variables + constants + (callee.attrs.has(Attr::Inlinehint) ? kHintBonus : 0) +
           (isInLoop ? kLoopBonus : 0);
  }

  Graph& g_;
  InliningState& state_;
  std::vector<CallSite> sites_;
  Inst personality_;
  bool isRecursive_ = false;
  unsigned size_ = 0;
  u64 addedBytes_ = 0;
};

}  // namespace

bool inlineCalls(Graph& g, InliningState& state) { return Inlining(g, state).run(); }

}  // namespace lockstep::opt
