#include "tools/cli/launch/kernel.h"

#include "jit/support/guarded.h"
#include "sim/device/build.h"
#include "tools/cli/io.h"

namespace lockstep::cli {
namespace {

using sim::device::Binary;

std::shared_ptr<const Binary> build(const LaunchArguments& arguments) {
  const sim::device::BuildOptions options{
      .target = arguments.target.empty() ? nullptr : targetNamed(arguments.target),
      .kernel = arguments.function,
      .defines = arguments.defines,
      .includes = arguments.includes,
      .flags = arguments.clangArguments,
      .checks = arguments.check,
      .keepsLines = arguments.check || arguments.trace || arguments.profile,
      .keepsVariables = arguments.isForDebugger,
      .isForReference = arguments.target == "ref",
      .threads = arguments.jobs};
  if (options.isForReference && (options.keepsLines || arguments.scheduleSeed))
    badInput("ref has no waves to check, follow or reorder; choose a GPU with -t");
  if (options.target && !options.target->isGpu())
    badInput("launch takes tahiti, hawaii, tonga, redwood or ref, not ", arguments.target);
  std::string log;
  Result<std::shared_ptr<const Binary>> binary =
      guarded([&] { return Result(sim::device::build({arguments.file}, options, log)); });
  printError(log);
  return orThrow(std::move(binary));
}

}  // namespace

LoadedKernel::LoadedKernel(const LaunchArguments& arguments)
    : isOnReference(arguments.target == "ref"),
      binary(build(arguments)),
      kernel(binary->kernel(binary->symbols[0])) {
  if (isOnReference || kernel.refusal) return;
  device = std::make_unique<sim::device::Device>(*binary->target);
  module = std::make_unique<sim::device::Module>(*device, binary);
}

}  // namespace lockstep::cli
