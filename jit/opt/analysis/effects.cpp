#include "jit/opt/analysis/effects.h"

#include <algorithm>

#include "jit/ir/attributes.h"
#include "jit/ir/x86_intrinsics.h"

namespace lockstep::opt {
namespace {

using ir::Attr;
using ir::Intrinsic;
using Reach = Effects::Reach;

/// These touch no memory but errno. So do their forms for float and long double.
constexpr std::string_view kMathFunctions[] = {
    "acos",  "asin", "atan",  "atan2", "cbrt", "cos", "cosh", "exp",  "exp2", "expm1", "fmod",
    "hypot", "log",  "log10", "log1p", "log2", "pow", "sin",  "sinh", "sqrt", "tan",   "tanh"};

bool isMathFunction(const ir::Module& module, const ir::Function& function) {
  std::string_view name = module.nameOf(function);
  const Type type = function.resultType;
  const auto isOfThatType = [&](const ir::Parameter& it) { return it.type == type; };
  if (module.globals[function.global].defined || !type.isFloat() || function.variadic ||
      function.params.empty() || !std::ranges::all_of(function.params, isOfThatType))
    return false;
  if (type != ir::kF64) {
    if (!name.ends_with(type == ir::kF32 ? 'f' : 'l')) return false;
    name.remove_suffix(1);
  }
  return std::ranges::find(kMathFunctions, name) != std::end(kMathFunctions);
}

/// Reads a list such as `read, argmem: readwrite`. Memory that only the callee knows counts as any.
void readMemoryAttribute(std::string_view list, Effects& effects) {
  effects.reads = effects.writes = Reach::None;
  while (!list.empty()) {
    const std::string_view entry = list.substr(0, list.find(','));
    list.remove_prefix(std::min(list.size(), entry.size() + 1));
    const auto says = [&](std::string_view word) { return entry.find(word) != std::string_view::npos; };
    if (says("errnomem")) {
      effects.setsErrno = says("write");
      if (!says("read")) continue;
    }
    const Reach reach = says("argmem") ? Reach::Arguments : Reach::Any;
    if (says("read")) effects.reads = std::max(effects.reads, reach);
    if (says("write")) effects.writes = std::max(effects.writes, reach);
  }
}

constexpr Effects accessing(Reach reads, Reach writes, u32 uncaptured, u32 unwritten) {
  return {reads, writes, false, false, false, uncaptured, unwritten};
}

/// Volatile and atomic accesses, assembly and the like. A volatile access may be what ends the program.
constexpr Effects kOpaque{.mayUnwind = false};

Effects effectsOfInstruction(const ir::X86Instruction& row) {
  switch (row.effect) {
    case ir::X86Effect::Pure: return Effects::none();
    case ir::X86Effect::Loads: return accessing(Reach::Arguments, Reach::None, ~0U, ~0U);
    // Its indices may be whole addresses.
    case ir::X86Effect::Gathers: return accessing(Reach::Any, Reach::None, 0, ~0U);
    case ir::X86Effect::Stores: return accessing(Reach::None, Reach::Arguments, ~0U, 0);
    case ir::X86Effect::Any: return kOpaque;
  }
  __builtin_unreachable();
}

Effects effectsOfIntrinsic(const Graph& g, Value value) {
  const Intrinsic id = intrinsicOf(g[value]);
  if (const ir::X86Instruction* row = x86Instruction(id)) return effectsOfInstruction(*row);
  if (id == Intrinsic::MaskedLoad || id == Intrinsic::ExpandLoad || isIndexedLoad(id))
    return accessing(Reach::Arguments, Reach::None, 0b1, 0b1);
  if ((info(id).traits & ir::kHasEffect) == 0) return Effects::none();
  if (isTransfer(g, value))
    return accessing(id == Intrinsic::Memset ? Reach::None : Reach::Arguments, Reach::Arguments, 0b11, 0b10);
  if (id == Intrinsic::MaskedStore || id == Intrinsic::CompressStore)
    return accessing(Reach::None, Reach::Arguments, 0b10, 0b1);
  return kOpaque;
}

Effects effectsOfCall(const Graph& g, Value call) {
  const ir::GlobalId callee = calleeOf(g, call);
  Effects effects = callee != kNone ? g.context.summaryOf(callee).effects : Effects();
  if (effects.setsErrno && !g.context.module.globals[callee].defined &&
      (g[call].has(ir::kNoBuiltinCall) ||
       disablesBuiltin(g.source().attrs, g.context.module.globals[callee].name)))
    effects = {};
  // The call itself copies what is passed by value.
  const std::span<const ir::Attributes> attributes = g.body().attributes(g[call]);
  for (std::size_t i = 1; i < attributes.size(); ++i) {
    if (attributes[i].has(ir::kByVal)) effects.reads = std::max(effects.reads, Reach::Arguments);
  }
  effects.mayStop = effects.mayStop || g[call].has(ir::kMustTailCall);
  return effects;
}

}  // namespace

bool isTransfer(const Graph& g, Value value) {
  if (g[value].op != Op::Intrinsic) return false;
  const Intrinsic id = intrinsicOf(g[value]);
  return (id == Intrinsic::Memcpy || id == Intrinsic::Memmove || id == Intrinsic::Memset) &&
         g.f.isZero(g.operands(value)[3]);
}

ir::GlobalId calleeOf(const Graph& g, Value call) {
  return g.context.functionNamedBy(g[g.operands(call)[0]]);
}

bool isSpeculatable(const Graph& g, Value value) {
  const Inst& inst = g[value];
  switch (inst.op) {
    case Op::UDiv:
    case Op::URem:
    case Op::SDiv:
    case Op::SRem: {
      const Inst& divisor = g[inst.args[1]];
      return divisor.op == Op::Const && divisor.constant() != 0 && divisor.constant() != -1;
    }
    case Op::ExtractElement:
    case Op::InsertElement: return g[g.operands(value).back()].op == Op::Const;
    // It may stand behind a test of the processor's features.
    case Op::Intrinsic: return isPure(inst) && x86Instruction(intrinsicOf(inst)) == nullptr;
    default: return isPure(inst);
  }
}

bool followsRoundingMode(const Graph& g, const Inst& inst) {
  if (inst.op != Op::Intrinsic) return inst.op == Op::Call || followsRoundingMode(inst.op);
  return intrinsicOf(inst) != Intrinsic::FAbs &&
         std::ranges::any_of(g.body().operands(inst),
                             [&](Value operand) { return g.typeOf(operand).isFloat(); });
}

bool maySetRoundingMode(const Inst& inst) {
  if (inst.op != Op::Intrinsic) return inst.op == Op::Call || inst.op == Op::Assembly;
  return intrinsicOf(inst) == Intrinsic::SetRounding || x86Instruction(intrinsicOf(inst)) != nullptr;
}

Effects effectsOf(const Graph& g, Value value) {
  const Inst& inst = g[value];
  switch (inst.op) {
    case Op::Load: return isPlainAccess(inst) ? accessing(Reach::Arguments, Reach::None, 0b1, 0b1) : kOpaque;
    case Op::Store:
      return isPlainAccess(inst) ? accessing(Reach::None, Reach::Arguments, 0b1, 0b10) : kOpaque;
    case Op::Call: return effectsOfCall(g, value);
    case Op::Intrinsic: return effectsOfIntrinsic(g, value);
    default: return hasTrait(inst.op, ir::kEffect) ? kOpaque : Effects::none();
  }
}

Effects promisedEffects(const ir::Module& module, const ir::Function& function) {
  const ir::AttributeSet& attrs = function.attrs;
  Effects effects;
  if (attrs.has(Attr::Memory)) readMemoryAttribute(attrs.value(Attr::Memory), effects);
  if (attrs.has(Attr::Argmemonly)) effects.reads = effects.writes = Reach::Arguments;
  if (attrs.has(Attr::Readonly) || attrs.has(Attr::Readnone)) effects.writes = Reach::None;
  if (attrs.has(Attr::Readnone)) effects.reads = Reach::None;
  effects.mayUnwind = !attrs.has(Attr::Nounwind);
  effects.mayStop = effects.mayUnwind || !attrs.has(Attr::Willreturn);
  if (effects.writes != Reach::None && isMathFunction(module, function)) {
    effects = Effects::none();
    effects.setsErrno = true;
  }
  // It must run with the same lanes of a wave as in the source.
  if (attrs.has(Attr::Convergent)) effects = {.mayUnwind = effects.mayUnwind};
  return effects;
}

unsigned costOf(const Graph& g, Value value) {
  const Inst& inst = g[value];
  switch (inst.op) {
    case Op::Phi:
    case Op::Param:
    case Op::Alloca:
    case Op::Br:
    case Op::Ret:
    case Op::Invoke:
    case Op::Unreachable:
    case Op::Trunc:
    case Op::Bitcast:
    case Op::Freeze:
    case Op::PtrToInt:
    case Op::IntToPtr:
    case Op::ExtractValue:
    case Op::InsertValue: return 0;
    case Op::Add: return inst.type.isPointer() && g[inst.args[1]].op == Op::Const ? 0 : 1;
    case Op::Call: return 3 + g.operands(value).size();
    case Op::Switch: return 1 + g.operands(value).size();
    case Op::Intrinsic:
      return (info(intrinsicOf(inst)).traits & (ir::kHasEffect | ir::kFromLibm)) != 0 ? 4 : 1;
    default: return 1;
  }
}

unsigned costOf(const Graph& g, std::span<const BlockId> blocks) {
  unsigned cost = 0;
  for (const BlockId block : blocks) {
    for (const Value value : g.insts(block)) cost += costOf(g, value);
  }
  return cost;
}

}  // namespace lockstep::opt
