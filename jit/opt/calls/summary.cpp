#include <algorithm>

#include "jit/ir/attributes.h"
#include "jit/opt/analysis/aliasing.h"
#include "jit/opt/calls/inlining.h"

namespace lockstep::opt {
namespace {

using Reach = Effects::Reach;

/// Adds what an instruction does to what its function does.
void addEffects(const Graph& g, const Aliasing& aliasing, Value value, Effects& whole) {
  const Effects own = effectsOf(g, value);
  whole.setsErrno = whole.setsErrno || own.setsErrno;
  whole.mayStop = whole.mayStop || own.mayStop;
  // A pad that catches only some exceptions lets the others pass.
  whole.mayUnwind = whole.mayUnwind || own.mayUnwind;
  if (own.reads == Reach::Any) whole.reads = Reach::Any;
  if (own.writes == Reach::Any) whole.writes = Reach::Any;
  const std::span<const Value> arguments = g.body().arguments(g[value]);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (!g.typeOf(arguments[i]).isPointer() || (g[value].op == Op::Store && i == 1)) continue;
    const Value origin = aliasing.locate(arguments[i]).origin;
    const Inst& source = g[origin];
    if (aliasing.isInFrame(origin) ||
        (source.op == Op::Global && g.context.module.globals[source.imm].constant))
      continue;
    const Reach reach = source.op == Op::Param ? Reach::Arguments : Reach::Any;
    if (own.reads != Reach::None) whole.reads = std::max(whole.reads, reach);
    if (own.writes == Reach::None || !own.writesThrough(i)) continue;
    whole.writes = std::max(whole.writes, reach);
    if (source.op == Op::Param && source.imm < 32) whole.unwritten &= ~(1U << source.imm);
  }
}

void noteSteering(const Graph& g, Value value, Summary& summary) {
  const Inst& inst = g[value];
  const bool steers = inst.op == Op::CondBr || inst.op == Op::Switch || inst.op == Op::Call ||
                      (inst.op == Op::ICmp && g[inst.args[1]].op == Op::Const) ||
                      (inst.op >= Op::UDiv && inst.op <= Op::SRem);
  if (!steers) return;
  const Inst& subject = g[g.operands(value)[inst.op >= Op::UDiv && inst.op <= Op::SRem ? 1 : 0]];
  if (subject.op == Op::Param && subject.imm < 32) summary.steering |= 1U << subject.imm;
}

}  // namespace

Summary summarise(Graph& g) {
  const Aliasing aliasing(g, true);
  Summary summary{Effects::none()};
  Effects& effects = summary.effects;
  effects.unwritten = ~0U;
  effects.mayStop = g.hasCycles();
  const auto isVector = [&](Value value) {
    return g.typeOf(value).isVector() || g.typeOf(value).isAggregate();
  };
  for (const BlockId block : g.order()) {
    const Op last = g[g.terminator(block)].op;
    const bool isCold =
        last == Op::Unreachable || last == Op::Resume || g[g.firstAfterPhis(block)].op == Op::LandingPad;
    for (const Value value : g.insts(block)) {
      const Inst& inst = g[value];
      summary.size += costOf(g, value);
      summary.coldSize += isCold ? costOf(g, value) : 0;
      noteSteering(g, value, summary);
      if (hasTrait(inst.op, ir::kEffect | ir::kReadsMemory)) addEffects(g, aliasing, value, effects);
      if (inst.op == Op::Alloca) summary.frameBytes += std::max<u64>(sizeOfAlloca(g, value).value_or(0), 1);
      if (inst.op == Op::Unreachable || inst.op == Op::Resume) effects.mayStop = true;
      if (inst.op == Op::Resume) effects.mayUnwind = true;
      if (inst.op == Op::Call && (isVector(value) || std::ranges::any_of(g.operands(value), isVector)))
        summary.passesVectors = true;
      if (inst.op == Op::Intrinsic && intrinsicOf(inst) == ir::Intrinsic::FMulAdd)
        summary.hasMultiplyAdd = true;
      if (inst.op == Op::Intrinsic && (info(intrinsicOf(inst)).traits & ir::kCrossLane) != 0)
        effects = {.mayUnwind = effects.mayUnwind};
      if (inst.op == Op::Param && inst.imm < 32 && inst.type.isPointer() && !inst.type.isVector() &&
          !aliasing.isCaptured(value))
        effects.uncaptured |= 1U << inst.imm;
    }
  }
  if (std::ranges::any_of(g.source().params,
                          [](const ir::Parameter& it) { return it.attributes.has(ir::kByVal); }))
    effects.reads = std::max(effects.reads, Reach::Arguments);
  // What is captured may be written through the copy.
  effects.unwritten &= effects.uncaptured;
  if (g.source().variadic) effects = {.mayUnwind = effects.mayUnwind};
  effects.mayUnwind = effects.mayUnwind && !g.source().attrs.has(ir::Attr::Nounwind);
  return summary;
}

bool isInlinable(const Graph& g) {
  const ir::Function& source = g.source();
  if (source.variadic || source.callConv == ir::CallConv::Kernel || source.attrs.has(ir::Attr::NoInline))
    return false;
  for (const BlockId block : g.order()) {
    for (const Value value : g.insts(block)) {
      const Inst& inst = g[value];
      if (inst.op == Op::Alloca && (block != 0 || !sizeOfAlloca(g, value))) return false;
      if (inst.op != Op::Call) continue;
      const bool mustJump =
          inst.has(ir::kMustTailCall) || (inst.has(ir::kTailCall) && source.callConv == ir::CallConv::Tail &&
                                          inst.aux == static_cast<u8>(source.callConv));
      if (mustJump || calleeOf(g, value) == source.global) return false;
    }
  }
  return true;
}

}  // namespace lockstep::opt
