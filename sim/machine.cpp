#include "sim/machine.h"

#include "sim/native/native_machine.h"
#include "sim/unicorn/unicorn.h"
#include "sim/wave/gcn/gcn_machine.h"
#include "sim/wave/r600/r600_machine.h"

namespace lockstep::sim {

Result<std::unique_ptr<Machine>> openMachine(const targets::TargetSpec& target) {
  if (target.family == targets::Family::X86) return openNativeMachine(target, HostAccess::PureRoutines);
  if (target.family == targets::Family::Sparc || target.family == targets::Family::Mips)
    return unicorn::openMachine(target);
  if (target.family == targets::Family::Gcn) return {wave::gcn::createMachine(target)};
  return {wave::r600::createMachine(target)};
}

}  // namespace lockstep::sim
