#include "jit/opt/inliner.h"

#include <algorithm>

#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::opt {
namespace {

bool matches(const ir::Function& callee, const ir::Body& caller, std::span<const Value> arguments,
             std::span<const Type> results) {
  const auto typeInCaller = [&](Value value) { return caller.typeOf(value); };
  const auto typeInCallee = [&](Value value) { return callee.typeOf(value); };
  if (!std::ranges::equal(callee.params, arguments, {}, &ir::Parameter::type, typeInCaller)) return false;
  return results.empty() || std::ranges::all_of(callee.insts, [&](const Inst& inst) {
           return inst.op != Op::Ret || std::ranges::equal(callee.operands(inst), results, {}, typeInCallee);
         });
}

}  // namespace

const ir::Function* Inliner::calleeOf(const ir::Function& caller, const Inst& call) const {
  const Inst& target = caller[caller.operands(call)[0]];
  const bool isDirect = target.op == Op::Global && target.constant() == 0;
  return isDirect && !call.has(ir::kInvoked) ? bodies_(target.imm) : nullptr;
}

void Inliner::visit(Value value, const Inst& inst) {
  if (inst.op == Op::CallResult && !results_.empty()) {
    define(value, results_.back());
    return results_.pop_back();
  }
  const ir::Function* callee = inst.op == Op::Call ? calleeOf(source(), inst) : nullptr;
  if (callee == nullptr) return Rewriter::visit(value, inst);

  std::vector<Type> resultTypes;
  for (const Value next : following()) {
    if (source()[next].op == Op::Call) break;
    if (source()[next].op == Op::CallResult) resultTypes.push_back(source().typeOf(next));
  }
  if (!matches(*callee, source(), source().arguments(inst), resultTypes)) {
    unsupported("a call whose signature differs from its callee's");
  }
  if (f_.body().insts.size() + callee->insts.size() > kMaxInlinedSize) {
    unsupported(cat("more than ", kMaxInlinedSize, " instructions after inlining"));
  }
  Values arguments;
  for (const Value argument : source().arguments(inst)) arguments.push_back(get(argument));
  results_ = callee_.runInline(*callee, arguments, resultTypes);
  results_.resize(resultTypes.size());
  std::ranges::reverse(results_);
}

}  // namespace lockstep::opt
