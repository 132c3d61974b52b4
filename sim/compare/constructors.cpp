#include "sim/compare/constructors.h"

#include <algorithm>

#include "jit/ir/sections.h"
#include "sim/compare/runner.h"
#include "sim/toolchains/excerpt.h"

namespace lockstep::compare {

Constructors::Constructors(const ir::Module& module) : module_(module) {
  for (const ir::Hook& hook : hooksOf(module, ir::HookKind::Constructor)) {
    Constructor& constructor = all_.emplace_back(Constructor{hook.function});
    const std::vector<bool> reached = sim::reachedFrom(module, {&hook.function, 1});
    // Without a body, nothing says what it writes.
    const bool isOpaque = !module.globals[hook.function].unsupported.empty();
    for (ir::GlobalId id = 0; id < reached.size(); ++id) {
      const ir::Global& global = module.globals[id];
      if ((reached[id] || isOpaque) && global.kind == ir::Global::Kind::Variable && !global.constant)
        constructor.variables.push_back(id);
    }
  }
}

std::vector<ir::GlobalId> Constructors::neededBy(std::span<const ir::GlobalId> roots) const {
  if (all_.empty()) return {};
  std::vector<bool> matters = sim::reachedFrom(module_, roots);
  std::vector<ir::GlobalId> needed;
  for (std::size_t before = kNone; needed.size() != before;) {
    before = needed.size();
    needed.clear();
    for (const auto& [id, variables] : all_) {
      if (std::ranges::none_of(variables, [&](ir::GlobalId variable) -> bool { return matters[variable]; }))
        continue;
      needed.push_back(id);
      for (const ir::GlobalId variable : variables) matters[variable] = true;
    }
  }
  return needed;
}

std::vector<ir::GlobalId> Constructors::neededBy(ir::GlobalId function, const Call& call) const {
  std::vector<ir::GlobalId> roots{function};
  appendGlobalsIn(call, roots);
  return neededBy(roots);
}

}  // namespace lockstep::compare
