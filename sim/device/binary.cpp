#include "sim/device/binary.h"

#include <algorithm>

#include "jit/ir/kernel_abi.h"
#include "jit/support/failure.h"
#include "sim/device/source_names.h"
#include "sim/values/suggestions.h"

namespace lockstep::sim::device {
namespace {

std::string listOf(std::span<const std::string> names) {
  std::string list;
  for (const std::string& name : names) append(list, list.empty() ? "" : ", ", name);
  return list;
}

}  // namespace

const std::string& chooseKernel(std::span<const std::string> symbols, std::string_view name) {
  if (name.starts_with('@')) name.remove_prefix(1);
  if (const auto exact = std::ranges::find(symbols, name); exact != symbols.end()) return *exact;
  if (symbols.empty()) badInput("it has no kernel");
  std::vector<std::string> plain;
  std::vector<std::string> matches;
  for (const std::string& symbol : symbols) {
    if (plain.emplace_back(plainName(symbol)) == name) matches.push_back(symbol);
  }
  if (matches.size() == 1) return *std::ranges::find(symbols, matches[0]);
  if (!matches.empty()) badInput("several kernels are named '", name, "'; choose among ", listOf(matches));
  const std::string hint = values::suggestion(name, plain);
  badInput("there is no kernel '", name, '\'', hint.empty() ? "; it has " + listOf(plain) : hint);
}

const Kernel& Binary::kernel(std::string_view name) const {
  const auto exact = kernels.find(name);
  return exact != kernels.end() ? exact->second : kernels.at(chooseKernel(symbols, name));
}

Extent Binary::groupSizeFor(const Kernel& kernel, const Extent& global) const {
  constexpr u32 kUsualSize = 256;
  Extent size{};
  u32 most = 0;
  if (module) {
    size = module->functionOf(kernel.function).requiredGroupSize;
    most = maxGroupSizeOf(module->functionOf(kernel.function));
  } else {
    size = image.kernels.at(kernel.info).requiredGroupSize;
    most = image.kernels.at(kernel.info).maxGroupSize;
  }
  if (size[0] != 0) return size;
  u32 room = most == 0 ? kUsualSize : std::min(most, kUsualSize);
  for (unsigned axis = 0; axis < 3; room /= size[axis++]) {
    for (size[axis] = room; global[axis] % size[axis] != 0;) --size[axis];
  }
  return size;
}

void Binary::checkGrid(const Kernel& kernel, const Grid& grid) const {
  std::optional<Error> error = sim::checkGrid(grid);
  if (!error && module) error = checkLaunch(*module, module->functionOf(kernel.function), grid);
  if (error) throwError(*std::move(error));
}

}  // namespace lockstep::sim::device
