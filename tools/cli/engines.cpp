#include "tools/cli/engines.h"

#include "jit/support/failure.h"
#include "sim/qemu/qemu.h"

namespace lockstep::cli {

MachineOpener engineNamed(const std::string& name, std::span<const targets::TargetSpec* const> targets) {
  if (name != "qemu") return sim::openMachine;
  for (const targets::TargetSpec* target : targets) {
    if (std::optional<Error> error = target ? sim::qemu::checkInstalled(*target) : std::nullopt)
      throw Failure{*error};
  }
  return sim::openMachineWithQemu;
}

}  // namespace lockstep::cli
