#include "jit/support/failure.h"
#include "tools/cli/io.h"
#include "tools/cli/launch/setup.h"
#include "tools/debug/expression.h"
#include "tools/debug/terminal.h"

namespace lockstep::cli {
namespace {

using Kind = debug::Type::Kind;

debug::Type typeOf(const LaunchSetup& setup, u32 index) {
  const debug::Type type = debug::typeOf(setup.values.scalarOf(index), setup.values.isUnsigned(index));
  const bool isValue = setup.launch.arguments[index].kind == sim::LaunchArgument::Kind::Value;
  return type.kind == Kind::Raw && isValue ? debug::Type{.bytes = 0} : type;
}

}  // namespace

int debug(const LaunchArguments& arguments) {
  if (arguments.file == "-")
    badInput("debug reads its commands from standard input, so the kernel needs a file");
  LaunchArguments checked = arguments;
  checked.check = checked.isForDebugger = true;
  const LaunchSetup setup(checked);
  if (setup.loaded.kernel.refusal) return setup.report(*setup.loaded.kernel.refusal);
  debug::Subject subject{
      .module = *setup.loaded.module,
      .kernel = setup.loaded.kernel,
      .launch = setup.launch,
      .seed = arguments.scheduleSeed,
      .types = std::vector<debug::Type>(setup.launch.arguments.size()),
      .variables = debug::variablesOf(*setup.loaded.module, setup.loaded.kernel, arguments.shared),
      .describe = [&](const sim::Finding& finding) { return setup.describe(finding); },
      .deliver = [&](std::span<const sim::LaunchArgument> results) { setup.deliver(results); }};
  for (u32 index = 0; index < subject.types.size(); ++index) subject.types[index] = typeOf(setup, index);
  const debug::Ending ending = debug::converse(subject);
  return ending.hasBadScript ? kExitBadInput : ending.hasFinding ? kExitFinding : kExitOk;
}

}  // namespace lockstep::cli
