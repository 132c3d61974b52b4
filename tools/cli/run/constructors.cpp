#include "tools/cli/run/constructors.h"

#include "jit/ir/builder.h"
#include "jit/ir/sections.h"
#include "jit/opt/pointers.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::cli {

ir::GlobalId withConstructors(ir::Module& module, ir::GlobalId id, bool destroys) {
  const auto constructors = hooksOf(module, ir::HookKind::Constructor);
  auto destructors = hooksOf(module, ir::HookKind::Destructor);
  if (!destroys) destructors.clear();
  for (const ir::Global& global : module.globals) {
    if (hookKindOf(global) && !global.unsupported.empty())
      unsupported(cat(global.unsupported, ", in @", global.name));
  }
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
  const auto callHook = [&](ir::GlobalId named) {
    const ir::GlobalId hook = opt::resolveAliases(module, named);
    if (module.globals[hook].function == kNone)
      unsupported(cat("the constructor or destructor @", module.globals[hook].name));
    std::vector<ir::Value> zeros;
    zeros.reserve(module.functionOf(hook).params.size());
    for (const ir::Parameter& param : module.functionOf(hook).params)
      zeros.push_back(builder.zero(param.type));
    builder.call(module.functionOf(hook), zeros);
  };
  for (const auto& [priority, hook, isListed] : constructors) callHook(hook);
  const ir::Value result = builder.call(inner, arguments);
  for (auto entry = destructors.rbegin(); entry != destructors.rend(); ++entry) callHook(entry->function);
  builder.ret({&result, inner.resultType.isVoid() ? 0U : 1U});
  outer.seal();

  std::string name = module.globals[id].name + ".constructed";
  while (module.find(name) != kNone) name += '_';
  return module.addFunction(std::move(name), std::move(outer));
}

}  // namespace lockstep::cli
