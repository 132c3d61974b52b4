#include "sim/device/parameters.h"

#include "jit/ir/kernel_abi.h"
#include "sim/device/source_names.h"
#include "sim/values/launch_arguments.h"

namespace lockstep::sim::device {
namespace {

using Kind = isel::KernelArgument::Kind;

/// The compiler may split or drop parameters, and then the source's types do not line up with them.
void addSourceTypes(std::vector<Parameter>& parameters, std::vector<std::string> types) {
  if (types.size() != parameters.size()) return;
  for (std::size_t i = 0; i < types.size(); ++i) parameters[i].sourceType = std::move(types[i]);
}

}  // namespace

std::vector<Parameter> parametersOf(const ir::Module& module, ir::GlobalId kernel,
                                    const ir::DataLayout& data) {
  const ir::TypeLayout layout(data, module.types);
  const ir::Function signature = values::launchSignature(module, kernel);
  std::vector<Parameter> parameters;
  for (const ir::Parameter& param : signature.params) {
    const ir::Type type = param.type;
    const Kind kind = !type.isPointer() || type.isVector()         ? Kind::Value
                      : type.addressSpace() == values::kLocalSpace ? Kind::LocalPointer
                                                                   : Kind::GlobalPointer;
    // clang renames HIP's pointers so.
    const std::string name =
        param.name.ends_with(".coerce") ? param.name.substr(0, param.name.rfind('.')) : param.name;
    parameters.push_back(
        {.place = {.kind = kind, .size = static_cast<u32>(layout.allocSize(type)), .name = name},
         .scalar = (type.isInt() || type.isFloat()) && !type.isVector() ? type : ir::Type(),
         .alignment = static_cast<u32>(layout.alignment(type))});
  }
  const std::vector<std::string> types = ir::sourceTypesOf(module, module.functionOf(kernel));
  addSourceTypes(parameters, types.empty() ? parameterTypes(module.globals[kernel].name) : types);
  return parameters;
}

std::optional<std::vector<Parameter>> parametersOf(const std::string& symbol, const isel::KernelInfo& info) {
  if (!info.listsArguments) return std::nullopt;
  std::vector<Parameter> parameters;
  for (const isel::KernelArgument& place : info.arguments) {
    if (!place.isHidden()) parameters.push_back({place});
  }
  addSourceTypes(parameters, parameterTypes(symbol));
  for (Parameter& parameter : parameters) {
    if (!parameter.place.typeName.empty()) parameter.sourceType = parameter.place.typeName;
    const ir::Type scalar = scalarNamed(parameter.sourceType);
    if (parameter.place.kind == Kind::Value && !scalar.isVoid() && scalar.bits() == 8 * parameter.place.size)
      parameter.scalar = scalar;
  }
  return parameters;
}

}  // namespace lockstep::sim::device
