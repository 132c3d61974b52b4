#include "sim/compare/toolchain.h"

#include "isel/compile.h"
#include "targets/backends.h"

namespace lockstep::compare {
namespace {

Result<isel::Image> compileRoots(const ir::Module& module, const targets::TargetSpec& target,
                                 std::vector<ir::GlobalId> roots) {
  const Result<std::unique_ptr<isel::Target>> backend = targets::createBackend(target);
  if (!backend) return backend.error();
  return isel::compile(module, **backend, {.checkAllocation = true, .roots = std::move(roots)});
}

}  // namespace

Toolchain ownToolchain() { return {compileRoots, sim::openMachine}; }

}  // namespace lockstep::compare
