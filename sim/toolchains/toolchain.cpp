#include "sim/toolchains/toolchain.h"

#include "isel/compile.h"
#include "sim/cpu/native_machine.h"
#include "sim/toolchains/excerpt.h"
#include "targets/backends.h"

namespace lockstep::sim {
namespace {

auto compiler(bool (*isAvailable)(const std::string&)) {
  return [=](const ir::Module& module, const targets::TargetSpec& target,
             const Roots& roots) -> Result<isel::Image> {
    const Result<std::unique_ptr<isel::Target>> backend = targets::createBackend(target);
    if (!backend) return backend.error();
    isel::CompileOptions options{.verify = true, .roots = roots.given};
    options.roots.insert(options.roots.end(), roots.thunks.begin(), roots.thunks.end());
    options.isAvailable = isAvailable;
    return isel::compile(module, **backend, options);
  };
}

Listing show(const ir::Module& module, const targets::TargetSpec& target, ir::GlobalId thunk) {
  return {
      printExcerpt(module, {&thunk, 1}),
      isel::compile(module, **targets::createBackend(target), {.assembly = true, .roots = {thunk}}).assembly};
}

}  // namespace

Toolchain ownToolchain() { return {compiler(nullptr), sim::openMachine, show}; }

Toolchain processToolchain() {
  return {compiler(sim::processOffers), [](const targets::TargetSpec& target) {
            return sim::openNativeMachine(target, sim::HostAccess::WholeProcess);
          }};
}

}  // namespace lockstep::sim
