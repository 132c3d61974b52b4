#include "tools/debug/subject.h"
#include "tools/debug/expression.h"

namespace lockstep::debug {
namespace {

using Kind = Type::Kind;

/// `size` counts where the module does not give one.
Variable variableOf(const sim::device::Binary& binary, Variable variable, u64 size) {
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
  if (productOf(variable.shape) * variable.element.bytes != size)
    variable.shape = {size / variable.element.bytes};
  return variable;
}

}  // namespace

Type typeOf(ir::Type scalar, bool isUnsigned) {
  if ((!scalar.isInt() && !scalar.isFloat()) || scalar.bits() > 64) return {Kind::Raw};
  return {scalar.isFloat() ? Kind::Float
          : isUnsigned     ? Kind::Unsigned
                           : Kind::Signed,
          static_cast<u8>(std::bit_ceil(divideUp(scalar.bits(), 8)))};
}

std::vector<Variable> variablesOf(const sim::device::Module& module, const sim::device::Kernel& kernel,
                                  u32 sharedBytes) {
  const sim::device::Binary& binary = module.binary();
  const isel::KernelInfo& info = module.infoOf(kernel);
  std::vector<Variable> variables;
  variables.reserve(binary.image.symbols.size());
  for (const isel::LocalVariable& local : info.localVariables)
    variables.push_back(variableOf(binary, {local.name, Space::Local, local.address},
                                   local.size != 0 ? local.size : sharedBytes));
  for (const isel::LocalVariable& own : info.privateVariables)
    variables.push_back(variableOf(binary, {own.name, Space::Private, own.address}, own.size));
  for (u32 i = 0; i < binary.image.symbols.size(); ++i) {
    const isel::Symbol& symbol = binary.image.symbols[i];
    const bool isOwn = symbol.name.starts_with("lockstep.") || symbol.name.ends_with(".kd");
    if (!symbol.isFunction && symbol.section != isel::SectionId::Undefined && symbol.size != 0 && !isOwn)
      variables.push_back(
          variableOf(binary, {symbol.name, Space::Global, module.image().addressOf(i)}, symbol.size));
  }
  return variables;
}

}  // namespace lockstep::debug
