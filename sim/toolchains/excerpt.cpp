#include "sim/toolchains/excerpt.h"

#include "jit/text/printer.h"

namespace lockstep::sim {

std::vector<bool> reachedFrom(const ir::Module& module, std::span<const ir::GlobalId> roots) {
  std::vector<bool> reached(module.globals.size());
  std::vector<ir::GlobalId> work(roots.begin(), roots.end());
  const auto note = [&](const ir::Inst& inst) {
    if (inst.op == ir::Op::Global || inst.op == ir::Op::BlockAddress) work.push_back(inst.imm);
  };
  while (!work.empty()) {
    const ir::GlobalId id = work.back();
    work.pop_back();
    if (reached[id]) continue;
    reached[id] = true;
    const ir::Global& global = module.globals[id];
    if (global.function != kNone) {
      for (const ir::Inst& inst : module.functionOf(id).insts) note(inst);
    }
    for (std::vector parts{global.initializer}; !parts.empty();) {
      const ir::Inst& inst = module.constants[parts.back()];
      parts.pop_back();
      note(inst);
      for (const ir::Value part : module.constants.operands(inst)) parts.push_back(part);
    }
  }
  return reached;
}

std::string printExcerpt(const ir::Module& module, std::span<const ir::GlobalId> roots) {
  return text::printModule(module, reachedFrom(module, roots));
}

}  // namespace lockstep::sim
