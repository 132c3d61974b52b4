#include "sim/compare/toolchain.h"

#include "isel/compile.h"
#include "sim/native/native_machine.h"
#include "targets/backends.h"

namespace lockstep::compare {
namespace {

auto compiler(bool (*isAvailable)(const std::string&)) {
  return [=](const ir::Module& module, const targets::TargetSpec& target,
             std::vector<ir::GlobalId> roots) -> Result<isel::Image> {
    const Result<std::unique_ptr<isel::Target>> backend = targets::createBackend(target);
    if (!backend) return backend.error();
    isel::CompileOptions options{.checkAllocation = true, .roots = std::move(roots)};
    options.isAvailable = isAvailable;
    return isel::compile(module, **backend, options);
  };
}

}  // namespace

Toolchain ownToolchain() { return {compiler(nullptr), sim::openMachine}; }

Toolchain processToolchain() {
  return {compiler(sim::processOffers), [](const targets::TargetSpec& target) {
            return sim::openNativeMachine(target, sim::HostAccess::WholeProcess);
          }};
}

}  // namespace lockstep::compare
