#include "sim/launch.h"

#include "jit/ir/attributes.h"
#include "jit/ir/kernel_abi.h"
#include "jit/ir/module.h"
#include "jit/support/strings.h"

namespace lockstep::sim {
namespace {

Error refuse(const auto&... pieces) { return {Error::Kind::BadInput, cat(pieces...)}; }

}  // namespace

std::string spell(const Extent& extent, unsigned dimensions) {
  std::string text;
  for (unsigned axis = 0; axis < dimensions; ++axis) append(text, axis == 0 ? "" : ",", extent[axis]);
  return text;
}

std::optional<Error> checkGrid(const Grid& grid) {
  constexpr u64 kMaxGroups = u64{1} << 32;
  u64 items = 1;
  u64 groups = 1;
  for (unsigned axis = 0; axis < 3; ++axis) {
    const char name = "xyz"[axis];
    if (grid.global[axis] == 0) return refuse("the global size is 0 in ", name);
    if (grid.local[axis] == 0) return refuse("the local size is 0 in ", name);
    if (grid.isUniform && grid.global[axis] % grid.local[axis] != 0) {
      return refuse("in ", name, ", the global size ", grid.global[axis],
                    " is not a multiple of the local size ", grid.local[axis]);
    }
    items *= grid.local[axis];
    groups *= grid.groupsAlong(axis);
    if (items > kMaxGroupSize)
      return refuse("the local size is more than ", kMaxGroupSize, " work-items (the limit on group size)");
    if (groups >= kMaxGroups)
      return refuse("the global size makes ", kMaxGroups, " work-groups or more (the limit on launch size)");
  }
  return std::nullopt;
}

std::optional<Error> checkGroupSize(std::string_view kernel, const Extent& required, u32 most,
                                    const Grid& grid) {
  if (required[0] != 0 && required != grid.local)
    return refuse(kernel, " requires the local size ", spell(required), ", not ", spell(grid.local));
  if (most != 0 && grid.groupSize() > most)
    return refuse(kernel, " was compiled for a local size of at most ", most, " work-items, not ",
                  grid.groupSize());
  return std::nullopt;
}

std::optional<Error> checkLaunch(const ir::Module& module, const ir::Function& kernel, const Grid& grid) {
  const std::string& name = module.nameOf(kernel);
  for (unsigned axis = 0; axis < 3; ++axis) {
    const u32 most = numberOf(kernel, ir::Attr::AmdgpuMaxNumWorkgroups, axis);
    if (most != 0 && grid.groups()[axis] > most) {
      return refuse(name, " was compiled for at most ", most, " work-groups in ", "xyz"[axis], ", not ",
                    grid.groups()[axis]);
    }
  }
  if (const ir::GlobalId list = module.find("llvm.global_ctors"); list != kNone) {
    const ir::Type type = module.globals[list].valueType;
    if (!type.isAggregate() || module.types[type].count != 0)
      return Error(Error::Kind::Unsupported, "a launch does not run the constructors in @llvm.global_ctors");
  }
  return checkGroupSize(name, kernel.requiredGroupSize, maxGroupSizeOf(kernel), grid);
}

}  // namespace lockstep::sim
