// The addresses of functions and variables.
#include "isel/lower/lowering.h"
#include "jit/library/library.h"
#include "jit/opt/pointers.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::isel::lower {
namespace {

/// The most restricted model that is sure to link, unless the variable asks for a more restricted one.
ir::TlsModel modelOf(const ir::Module& module, const ir::Global& global, bool isDefined,
                     ir::Linking linking) {
  using enum ir::TlsModel;
  const bool isExecutable = linking == ir::Linking::Static || !module.flag("PIE Level").empty();
  const bool isHere = isDefined && (!global.isPreemptible() || linking == ir::Linking::Static);
  return std::max(global.tlsModel, isExecutable ? (isHere ? LocalExec : InitialExec)
                                                : (isHere ? LocalDynamic : GeneralDynamic));
}

}  // namespace

void Lowering::lowerGlobal(Value value, const Inst& inst) {
  const Traits& traits = f_.traits();
  // A linker may replace an alias or its target, and not the other.
  const bool keepsAliases = traits.linking != ir::Linking::InMemory && !traits.isGpu;
  const ir::GlobalId id = keepsAliases ? inst.imm : resolveAliases(module_, inst.imm);
  const ir::Global& global = module_.globals[id];
  const bool isExternal = !global.defined || global.linkage == ir::Linkage::AvailableExternally;
  const bool isIndirect =
      isExternal || (traits.linking == ir::Linking::Pic && !traits.isGpu && global.isPreemptible());
  const Type type = lowered(inst.type);
  if (global.threadLocal && traits.threadLocals == ThreadLocals::Native) {
    return define(value,
                  f_.keep({.op = Op::ThreadLocal,
                           .aux = static_cast<u8>(modelOf(module_, global, !isExternal, traits.linking)),
                           .type = type,
                           .imm = firstGlobal_ + id}));
  }
  Value address = f_.keep({.op = Op::Global,
                           .space = ir::loweredSpace(global.addressSpace),
                           .flags = static_cast<u16>(isIndirect ? ir::kExternal : 0),
                           .type = type,
                           .imm = firstGlobal_ + id});
  if (!global.threadLocal) return define(value, address);
  if (isExternal && traits.callsExternalThreadLocals) {
    f_.keepList({.op = Op::Call}, {&address, 1}, std::array<ir::Attributes, 1>{});
    return define(value, f_.keep({.op = Op::CallResult, .type = type}));
  }
  if (isExternal || traits.threadLocals == ThreadLocals::None)
    unsupported(cat("the thread-local variable @", global.name));
  if (traits.threadLocals == ThreadLocals::Emulated)
    address = f_.callRoutine(library::support("__emutls_get_address"), type, {&address, 1});
  define(value, address);
}

}  // namespace lockstep::isel::lower
