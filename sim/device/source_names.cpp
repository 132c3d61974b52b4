#include "sim/device/source_names.h"

#include <cxxabi.h>

#include <algorithm>
#include <memory>

namespace lockstep::sim::device {

using ir::Type;

std::string demangled(const std::string& symbol) {
  const std::unique_ptr<char, void (*)(void*)> name(
      symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr) : nullptr,
      std::free);
  return name ? name.get() : symbol;
}

std::string plainName(const std::string& symbol) {
  const std::string name = demangled(symbol);
  const std::size_t start = name.starts_with("void ") ? 5 : 0;
  return name.substr(start, name.rfind('(') - start);
}

Type scalarNamed(std::string_view name) {
  constexpr std::pair<std::string_view, Type> kScalars[] = {{"bool", ir::kI8},
                                                            {"char", ir::kI8},
                                                            {"uchar", ir::kI8},
                                                            {"short", ir::kI16},
                                                            {"ushort", ir::kI16},
                                                            {"int", ir::kI32},
                                                            {"uint", ir::kI32},
                                                            {"long", ir::kI64},
                                                            {"ulong", ir::kI64},
                                                            {"long long", ir::kI64},
                                                            {"half", Type::floating(16)},
                                                            {"__half", Type::floating(16)},
                                                            {"_Float", Type::floating(16)},
                                                            {"float", Type::floating(32)},
                                                            {"double", Type::floating(64)}};
  for (const std::string_view prefix : {"HIP_vector_type<", "unsigned ", "signed "}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  name = name.substr(0, name.find_first_of(",0123456789"));
  const auto* found = std::ranges::find(kScalars, name, [](const auto& scalar) { return scalar.first; });
  return found == std::end(kScalars) ? Type() : found->second;
}

std::string_view pointeeOf(std::string_view pointer) {
  std::size_t end = pointer.size() - 1;
  for (const std::string_view qualifier : {" const", " volatile", " AS", " __vector", " vector["})
    end = std::min(end, pointer.find(qualifier));
  return pointer.substr(0, end);
}

std::vector<std::string> parameterTypes(const std::string& symbol) {
  const std::string name = demangled(symbol);
  std::vector<std::string> types(1);
  int depth = 0;
  for (std::size_t at = name.rfind('(') + 1; at != 0 && at + 1 < name.size(); ++at) {
    depth += name[at] == '<' ? 1 : name[at] == '>' ? -1 : 0;
    if (name[at] == ',' && depth == 0) {
      types.emplace_back();
    } else if (name[at] != ' ' || !types.back().empty()) {
      types.back() += name[at];
    }
  }
  return types;
}

bool pointsToPadding(std::string_view pointer) {
  return scalarNamed(pointeeOf(pointer)).isVoid() || pointeeOf(pointer).ends_with('3');
}

}  // namespace lockstep::sim::device
