#include "jit/support/failure.h"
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
debug::Variable variableOf(const sim::device::Binary& binary, debug::Variable variable, u64 size) {
  ir::Type type;
  const ir::GlobalId id = binary.module ? binary.module->find(variable.symbol) : kNone;
  if (binary.module && id != kNone) {
    const ir::Module& module = *binary.module;
    const ir::DataLayout layout = binary.target->dataLayout();
    type = module.globals[id].valueType;
    if (module.globals[id].defined) size = ir::TypeLayout(layout, module.types).allocSize(type);
    for (; type.kind() == ir::Type::Kind::Array; type = module.types[type].members[0])
      variable.shape.push_back(module.types[type].count);
  }
  if (type.isVector()) variable.shape.push_back(std::bit_ceil(type.lanes()));
  variable.element = typeOf(type.element());
  if (debug::productOf(variable.shape) * variable.element.bytes != size)
    variable.shape = {size / variable.element.bytes};
  return variable;
}

std::vector<debug::Variable> variablesOf(const LaunchSetup& setup) {
  const sim::device::Module& module = *setup.loaded.module;
  const sim::device::Binary& binary = module.binary();
  const isel::KernelInfo& info = module.infoOf(setup.loaded.kernel);
  std::vector<debug::Variable> variables;
  variables.reserve(binary.image.symbols.size());
  for (const isel::LocalVariable& local : info.localVariables)
    variables.push_back(variableOf(binary, {local.name, debug::Space::Local, local.address},
                                   local.size != 0 ? local.size : setup.arguments.shared));
  for (const isel::LocalVariable& own : info.privateVariables)
    variables.push_back(variableOf(binary, {own.name, debug::Space::Private, own.address}, own.size));
  for (u32 i = 0; i < binary.image.symbols.size(); ++i) {
    const isel::Symbol& symbol = binary.image.symbols[i];
    const bool isOwn = symbol.name.starts_with("lockstep.") || symbol.name.ends_with(".kd");
    if (!symbol.isFunction && symbol.section != isel::SectionId::Undefined && symbol.size != 0 && !isOwn)
      variables.push_back(
          variableOf(binary, {symbol.name, debug::Space::Global, module.image().addressOf(i)}, symbol.size));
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
  if (setup.loaded.kernel.refusal) return setup.report(*setup.loaded.kernel.refusal);
  debug::Subject subject{
      .module = *setup.loaded.module,
      .kernel = setup.loaded.kernel,
      .launch = setup.launch,
      .seed = arguments.scheduleSeed,
      .types = std::vector<debug::Type>(setup.launch.arguments.size()),
      .variables = variablesOf(setup),
      .describe = [&](const sim::Finding& finding) { return setup.describe(finding); },
      .deliver = [&](std::span<const sim::LaunchArgument> results) { setup.deliver(results); }};
  for (u32 index = 0; index < subject.types.size(); ++index) subject.types[index] = typeOf(setup, index);
  const debug::Ending ending = debug::converse(subject);
  return ending.hasBadScript ? kExitBadInput : ending.hasFinding ? kExitFinding : kExitOk;
}

}  // namespace lockstep::cli
