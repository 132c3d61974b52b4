#include "targets/backends.h"

#include "jit/support/strings.h"
#include "targets/gcn/target.h"
#include "targets/mips/mips.h"
#include "targets/r600/target.h"
#include "targets/sparc/sparc.h"
#include "targets/x86/target.h"

namespace lockstep::targets {
namespace {

std::unique_ptr<isel::Target> createTarget(const TargetSpec& spec) {
  switch (spec.family) {
    case Family::X86: return x86::createTarget(spec);
    case Family::Sparc: return sparc::createTarget(spec);
    case Family::Mips: return mips::createTarget(spec);
    case Family::Gcn: return gcn::createTarget(spec);
    case Family::R600: return r600::createTarget(spec);
    case Family::Aarch64:
    case Family::RiscV: break;
  }
  __builtin_unreachable();
}

}  // namespace

Result<std::unique_ptr<isel::Target>> createBackend(const TargetSpec& spec) {
  if (!spec.hasBackEnd) {
    return Error(Error::Kind::Unsupported,
                 cat("Lockstep has no back end for ", spec.isGpu() ? spec.gpu.processor : spec.name,
                     ", and runs only other compilers' code there"));
  }
  std::unique_ptr<isel::Target> target = createTarget(spec);
  isel::Environment& environment = target->environment;
  environment.linking = spec.linking;
  if (spec.linking != Linking::InMemory && environment.stackGuard == isel::StackGuard::Constant)
    environment.stackGuard = isel::StackGuard::Variable;
  return target;
}

}  // namespace lockstep::targets
