#include "sim/machine.h"

#include "sim/cpu/native_machine.h"
#include "sim/cpu/qemu/qemu.h"
#include "sim/cpu/unicorn/unicorn.h"
#include "sim/wave/wave_machine.h"

namespace lockstep::sim {

Result<std::unique_ptr<Machine>> openMachine(const targets::TargetSpec& target) {
  if (target.family == targets::Family::X86) return openNativeMachine(target, HostAccess::PureRoutines);
  if (target.family == targets::Family::Sparc || target.family == targets::Family::Mips)
    return unicorn::openMachine(target);
  return {std::make_unique<wave::WaveMachine>(target)};
}

Result<std::unique_ptr<Machine>> openMachineWithQemu(const targets::TargetSpec& target) {
  const bool isGuest = target.family == targets::Family::Sparc || target.family == targets::Family::Mips;
  return isGuest ? qemu::openMachine(target) : openMachine(target);
}

}  // namespace lockstep::sim
