#include "jit/opt/callees.h"

#include <algorithm>

#include "jit/opt/pointers.h"

namespace lockstep::opt {

using ir::Inst;
using ir::Op;
using ir::Value;

const ir::Function* directCallee(const ir::Module& module, const ir::Body& caller, const Inst& call) {
  const Inst& target = caller[caller.operands(call)[0]];
  if (target.op != Op::Global) return nullptr;
  const ir::Global& global = module.globals[resolveAliases(module, target.imm)];
  if (global.function == kNone) return nullptr;
  const ir::Function& callee = module.functions[global.function];
  std::span<const Value> fixed = caller.arguments(call);
  if (call.has(ir::kVariadicCall)) fixed = fixed.first(call.imm);
  const auto typeOf = [&](Value argument) { return caller.typeOf(argument); };
  const bool matches = callee.resultType == call.type &&
                       std::ranges::equal(callee.params, fixed, {}, &ir::Parameter::type, typeOf);
  return matches ? &callee : nullptr;
}

ir::Attributes agreedAttributes(const ir::Module& module, const ir::Body& caller, const Inst& call,
                                const ir::Function* callee, std::size_t position) {
  const ir::Attributes atCall =
      call.has(ir::kHasAttributes) ? caller.attributes(call)[position] : ir::Attributes();
  if (callee == nullptr || position > callee->params.size()) return atCall;
  const ir::Attributes declared =
      position == 0 ? callee->resultAttributes : callee->params[position - 1].attributes;
  const bool differs = ((atCall.flags ^ declared.flags) & ir::kAbiAttributes) != 0;
  return differs && (module.globals[callee->global].defined || (declared.flags & ir::kAbiAttributes) != 0)
             ? declared
             : atCall;
}

}  // namespace lockstep::opt
