#include "targets/backends.h"

#include "targets/gcn/target.h"
#include "targets/mips/mips.h"
#include "targets/r600/target.h"
#include "targets/sparc/sparc.h"
#include "targets/x86/target.h"

namespace lockstep::targets {

Result<std::unique_ptr<isel::Target>> createBackend(const TargetSpec& spec) {
  if (spec.family == Family::X86) return x86::createTarget(spec);
  if (spec.family == Family::Sparc) return sparc::createTarget(spec);
  if (spec.family == Family::Mips) return mips::createTarget(spec);

  if (spec.family == Family::Gcn) return gcn::createTarget(spec);
  return r600::createTarget(spec);
}

}  // namespace lockstep::targets
