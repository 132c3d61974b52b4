#include "tools/cli/engines.h"

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "sim/cpu/qemu/qemu.h"
#include "sim/cpu/unicorn/unicorn.h"
#include "sim/toolchains/cc.h"
#include "sim/toolchains/llc/toolchain.h"
#include "tools/cli/io.h"

namespace lockstep::cli {

MachineOpener engineNamed(const std::string& name, std::span<const targets::TargetSpec* const> targets) {
  const bool isQemu = name == "qemu";
  for (const targets::TargetSpec* target : targets) {
    if (!target || !target->isGuest()) continue;
    if (std::optional<Error> error = isQemu ? sim::qemu::checkInstalled(*target) : sim::unicorn::checkRoom())
      throwError(*error);
  }
  return isQemu ? sim::openMachineWithQemu : sim::openMachine;
}

sim::Toolchain toolchainFor(const ToolchainArguments& arguments,
                            std::span<const targets::TargetSpec* const> targets) {
  lockstep::llc::Options options{
      .program = arguments.llc, .arguments = arguments.llcArguments, .seconds = arguments.compilerSeconds};
  std::erase(options.arguments, "");
  sim::Toolchain toolchain =
      !arguments.cc.empty()   ? cc::createToolchain(arguments.cc, arguments.compilerSeconds)
      : arguments.llc.empty() ? sim::ownToolchain(arguments.optimises)
                              : orThrow(lockstep::llc::createToolchain(options, targets));
  toolchain.open = engineNamed(arguments.engine, targets);
  return toolchain;
}

std::vector<std::string> flagsOf(const ToolchainArguments& arguments) {
  std::vector<std::string> words;
  if (arguments.engine != ToolchainArguments().engine)
    words.insert(words.end(), {"--engine", arguments.engine});
  if (!arguments.optimises) words.emplace_back("-O0");
  if (!arguments.llc.empty()) words.insert(words.end(), {"--llc", arguments.llc});
  if (!arguments.llcArguments.empty()) words.push_back("--llc-args=" + joined(arguments.llcArguments, " "));
  if (!arguments.cc.empty()) words.insert(words.end(), {"--cc", joined(arguments.cc, " ")});
  if (arguments.compilerSeconds != 0) words.push_back(cat("--llc-timeout=", arguments.compilerSeconds));
  return words;
}

}  // namespace lockstep::cli
