#include "tools/cli/constructors.h"

#include <map>

#include "jit/ir/builder.h"

namespace lockstep::cli {
namespace {

using ir::Op;

/// The functions of a list, by priority and then in order.
std::multimap<i64, ir::GlobalId> listed(const ir::Module& module, std::string_view name) {
  std::multimap<i64, ir::GlobalId> functions;
  const ir::GlobalId list = module.find(name);
  if (list == kNone || module.globals[list].initializer == ir::kNoValue) return functions;
  const ir::Body& constants = module.constants;
  for (const ir::Value entry : constants.operands(constants[module.globals[list].initializer])) {
    const std::span<const ir::Value> fields = constants.operands(constants[entry]);
    if (fields.size() < 2) continue;
    const ir::Inst* function = &constants[fields[1]];
    while (function->op == Op::Bitcast) function = &constants[function->args[0]];
    if (function->op == Op::Global && module.globals[function->imm].kind == ir::Global::Kind::Function)
      functions.emplace(constants[fields[0]].constant(), function->imm);
  }
  return functions;
}

}  // namespace

ir::GlobalId withConstructors(ir::Module& module, ir::GlobalId id, bool destroys) {
  const auto constructors = listed(module, "llvm.global_ctors");
  auto destructors = listed(module, "llvm.global_dtors");
  if (!destroys) destructors.clear();
  const ir::Function& inner = module.functionOf(id);
  if ((constructors.empty() && destructors.empty()) || inner.callConv == ir::CallConv::Kernel ||
      inner.variadic || !inner.hasBody()) {
    return id;
  }

  ir::Function outer;
  outer.resultType = inner.resultType;
  outer.resultAttributes = inner.resultAttributes;
  ir::Builder builder(outer);
  builder.setBlock(builder.addBlock());
  std::vector<ir::Value> arguments;
  arguments.reserve(inner.params.size());
  for (const ir::Parameter& param : inner.params)
    arguments.push_back(addParameter(outer, param.type, param.attributes, param.name));
  const auto callHook = [&](ir::GlobalId hook) {
    std::vector<ir::Value> zeros;
    zeros.reserve(module.functionOf(hook).params.size());
    for (const ir::Parameter& param : module.functionOf(hook).params)
      zeros.push_back(builder.zero(param.type));
    builder.call(module.functionOf(hook), zeros);
  };
  for (const auto& [priority, hook] : constructors) callHook(hook);
  const ir::Value result = builder.call(inner, arguments);
  for (auto entry = destructors.rbegin(); entry != destructors.rend(); ++entry) callHook(entry->second);
  builder.ret({&result, inner.resultType.isVoid() ? 0U : 1U});
  outer.seal();

  std::string name = module.globals[id].name + ".constructed";
  while (module.find(name) != kNone) name += '_';
  return module.addFunction(std::move(name), std::move(outer));
}

}  // namespace lockstep::cli
