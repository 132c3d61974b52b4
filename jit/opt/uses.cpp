#include "jit/opt/uses.h"

#include "jit/ir/intrinsics.h"

namespace lockstep::opt {

bool mustRun(const ir::Inst& inst) {
  if (inst.op == ir::Op::Intrinsic) return (info(intrinsicOf(inst)).traits & ir::kHasEffect) != 0;
  if (inst.op == ir::Op::Load) return inst.has(ir::kVolatile) || inst.aux != 0;
  return inst.op != ir::Op::Alloca && hasTrait(inst.op, ir::kEffect | ir::kPinned | ir::kTerminator);
}

void countUses(const ir::Body& body, const ir::Cfg& cfg, std::vector<u32>& uses,
               std::vector<ir::Value>& scratch) {
  uses.assign(body.insts.size(), 0);
  // Walking backwards meets every use before its definition, but for a phi's. Those get a worklist.
  std::vector<ir::Value>& late = scratch;
  late.clear();
  late.reserve(16);
  for (std::size_t b = cfg.order().size(); b-- > 0;) {
    const std::span<const ir::Value> values = body.instsOf(cfg.order()[b]);
    for (std::size_t i = values.size(); i-- > 0;) {
      const ir::Inst& inst = body[values[i]];
      if (mustRun(inst)) ++uses[index(values[i])];
      if (uses[index(values[i])] == 0) continue;
      if (inst.op == ir::Op::Phi) {
        late.push_back(values[i]);
      } else {
        for (const ir::Value operand : body.operands(inst)) ++uses[index(operand)];
      }
    }
  }
  while (!late.empty()) {
    const ir::Inst& inst = body[late.back()];
    late.pop_back();
    for (const ir::Value operand : body.operands(inst)) {
      if (uses[index(operand)]++ == 0) late.push_back(operand);
    }
  }
}

}  // namespace lockstep::opt
