#include "jit/support/failure.h"
#include "sim/wave/wave_machine.h"
#include "tools/cli/io.h"
#include "tools/cli/launch/setup.h"
#include "tools/debug/expression.h"
#include "tools/debug/terminal.h"

namespace lockstep::cli {
namespace {

using Kind = debug::Type::Kind;

/// Raw words stand for anything but a number.
debug::Type typeOf(ir::Type scalar, bool isUnsigned = false) {
  if ((!scalar.isInt() && !scalar.isFloat()) || scalar.bits() > 64) return {Kind::Raw};
  return {scalar.isFloat() ? Kind::Float
          : isUnsigned     ? Kind::Unsigned
                           : Kind::Signed,
          static_cast<u8>(std::bit_ceil(divideUp(scalar.bits(), 8)))};
}

debug::Type typeOf(const LaunchSetup& setup, u32 index) {
  const debug::Type type = typeOf(setup.values.scalarOf(index), setup.values.isUnsigned(index));
  const bool isValue = setup.launch.arguments[index].kind == sim::LaunchArgument::Kind::Value;
  return type.kind == Kind::Raw && isValue ? debug::Type{.bytes = 0} : type;
}

/// `size` counts where the module does not give one.
debug::Variable variableOf(const LoadedKernel& kernel, debug::Variable variable, u64 size) {
  const ir::GlobalId id = kernel.module.find(variable.symbol);
  ir::Type type = id == kNone ? ir::Type() : kernel.module.globals[id].valueType;
  if (id != kNone && kernel.module.globals[id].defined)
    size = ir::TypeLayout(kernel.layout, kernel.module.types).allocSize(type);
  for (; type.kind() == ir::Type::Kind::Array; type = kernel.module.types[type].members[0])
    variable.shape.push_back(kernel.module.types[type].count);
  if (type.isVector()) variable.shape.push_back(std::bit_ceil(type.lanes()));
  variable.element = typeOf(type.element());
  if (debug::productOf(variable.shape) * variable.element.bytes != size)
    variable.shape = {size / variable.element.bytes};
  return variable;
}

std::vector<debug::Variable> variablesOf(const LaunchSetup& setup) {
  const LoadedKernel& kernel = setup.kernel;
  std::vector<debug::Variable> variables;
  variables.reserve(kernel.image.symbols.size());
  for (const isel::LocalVariable& local : kernel.machine->kernelOf(kernel.entry).localVariables)
    variables.push_back(variableOf(kernel, {local.name, debug::Space::Local, local.address},
                                   local.size != 0 ? local.size : setup.arguments.shared));
  for (const isel::LocalVariable& own : kernel.machine->kernelOf(kernel.entry).privateVariables)
    variables.push_back(variableOf(kernel, {own.name, debug::Space::Private, own.address}, own.size));
  for (u32 i = 0; i < kernel.image.symbols.size(); ++i) {
    const isel::Symbol& symbol = kernel.image.symbols[i];
    const bool isOwn = symbol.name.starts_with("lockstep.") || symbol.name.ends_with(".kd");
    if (!symbol.isFunction && symbol.section != isel::SectionId::Undefined && symbol.size != 0 && !isOwn)
      variables.push_back(
          variableOf(kernel, {symbol.name, debug::Space::Global, kernel.machine->addressOf(i)}, symbol.size));
  }
  return variables;
}

}  // namespace

int debug(const LaunchArguments& arguments) {
  if (arguments.file == "-")
    badInput("debug reads its commands from standard input, so the kernel needs a file");
  LaunchArguments checked = arguments;
  checked.check = true;
  const LaunchSetup setup(checked);
  if (setup.kernel.refusal) return setup.report(*setup.kernel.refusal);
  debug::Subject subject{
      .machine = *setup.kernel.machine,
      .source = *setup.kernel.source,
      .entry = setup.kernel.entry,
      .launch = setup.launch,
      .seed = arguments.scheduleSeed,
      .types = std::vector<debug::Type>(setup.launch.arguments.size()),
      .variables = variablesOf(setup),
      .plainName = plainName,
      .describe = [&](const sim::wave::Finding& finding) { return setup.describe(finding); },
      .deliver = [&](std::span<const sim::LaunchArgument> results) { setup.deliver(results); }};
  for (u32 index = 0; index < subject.types.size(); ++index) subject.types[index] = typeOf(setup, index);
  const debug::Ending ending = debug::converse(subject);
  return ending.hasBadScript ? kExitBadInput : ending.hasFinding ? kExitFinding : kExitOk;
}

}  // namespace lockstep::cli
