#include "sim/toolchains/toolchain.h"

#include "isel/compile.h"
#include "sim/cpu/native_machine.h"
#include "sim/toolchains/excerpt.h"
#include "targets/backends.h"

namespace lockstep::sim {
namespace {

auto compiler(bool (*isAvailable)(const std::string&), bool optimises) {
  return [=](const ir::Module& module, const targets::TargetSpec& target,
             const Roots& roots) -> Result<isel::Image> {
    const Result<std::unique_ptr<isel::Target>> backend = targets::createBackend(target);
    if (!backend) return backend.error();
    // A thunk inlines nothing, so that each function is tested as others would call it.
    isel::CompileOptions options{
        .verify = true, .roots = roots.given, .optimises = optimises, .unoptimised = roots.thunks};
    options.roots.insert(options.roots.end(), roots.thunks.begin(), roots.thunks.end());
    options.isAvailable = isAvailable;
    return isel::compile(module, **backend, options);
  };
}

auto lister(bool optimises) {
  return [=](const ir::Module& module, const targets::TargetSpec& target, ir::GlobalId thunk) -> Listing {
    const isel::CompileOptions options{
        .assembly = true, .roots = {thunk}, .optimises = optimises, .unoptimised = {thunk}};
    return {printExcerpt(module, {&thunk, 1}),
            isel::compile(module, **targets::createBackend(target), options).assembly};
  };
}

}  // namespace

Toolchain ownToolchain(bool optimises) {
  return {compiler(nullptr, optimises), sim::openMachine, lister(optimises)};
}

Toolchain processToolchain(bool optimises) {
  return {compiler(sim::processOffers, optimises), [](const targets::TargetSpec& target) {
            return sim::openNativeMachine(target, sim::HostAccess::WholeProcess);
          }};
}

}  // namespace lockstep::sim
