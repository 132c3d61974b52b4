#include "sim/machine.h"

#include "sim/cpu/foreign.h"
#include "sim/cpu/native_machine.h"
#include "sim/cpu/qemu/qemu.h"
#include "sim/cpu/unicorn/unicorn.h"
#include "sim/wave/wave_machine.h"

namespace lockstep::sim {

Result<std::unique_ptr<Machine>> openMachine(const targets::TargetSpec& target) {
  switch (target.engine) {
    case targets::Engine::Native: return openNativeMachine(target, HostAccess::PureRoutines);
    case targets::Engine::Emulator:
      return target.isForeignCpu() ? openForeignMachine(target) : unicorn::openMachine(target);
    case targets::Engine::Wave: return {std::make_unique<wave::WaveMachine>(target)};
  }
  __builtin_unreachable();
}

Result<std::unique_ptr<Machine>> openMachineWithQemu(const targets::TargetSpec& target) {
  return target.isGuest() ? qemu::openMachine(target) : openMachine(target);
}

}  // namespace lockstep::sim
