#include "isel/lower/globals.h"

#include "isel/legalise/library_calls.h"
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

Value lowerGlobal(Context& c, const Inst& inst) {
  Folder& f = c.folder();
  const Environment& environment = c.environment;
  // A linker may replace an alias without its target, or the reverse.
  const bool keepsAliases = environment.usesSystemLinker();
  const ir::GlobalId id = keepsAliases ? inst.imm : resolveAliases(c.module, inst.imm);
  const ir::Global& global = c.module.globals[id];
  const bool isExternal = !global.defined || global.linkage == ir::Linkage::AvailableExternally;
  const bool mayBeShared = environment.usesSystemLinker() && environment.linking == ir::Linking::Pic;
  const bool isIndirect = isExternal || (global.isIfunc && environment.usesSystemLinker()) ||
                          (mayBeShared && global.isPreemptible());
  const Type type = c.lowered(inst.type);
  if (global.threadLocal && environment.threadLocals == ThreadLocals::Native) {
    return f.keep({.op = Op::ThreadLocal,
                   .aux = static_cast<u8>(modelOf(c.module, global, !isExternal, environment.linking)),
                   .type = type,
                   .imm = c.firstGlobal + id});
  }
  const Value address = f.keep({.op = Op::Global,
                                .space = ir::loweredSpace(global.addressSpace),
                                .flags = static_cast<u16>(isIndirect ? ir::kExternal : 0),
                                .type = type,
                                .imm = c.firstGlobal + id});
  if (!global.threadLocal) return address;
  if (isExternal && environment.callsExternalThreadLocals) {
    f.keepList({.op = Op::Call}, {&address, 1}, std::array<ir::Attributes, 1>{});
    return f.keep({.op = Op::CallResult, .type = type});
  }
  if (isExternal || environment.threadLocals == ThreadLocals::None)
    unsupported(cat("the thread-local variable @", global.name));
  if (environment.threadLocals != ThreadLocals::Emulated) return address;
  const Value copy = expansionsOf(f).findThreadCopy(f, address);
  return copy != ir::kNoValue ? copy
                              : callRoutine(f, library::support("__emutls_get_address"), type, {&address, 1});
}

}  // namespace lockstep::isel::lower
