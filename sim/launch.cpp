#include "sim/launch.h"

#include "jit/support/strings.h"

namespace lockstep::sim {

std::optional<Error> checkGrid(const Grid& grid) {
  constexpr u64 kMaxGroups = u64{1} << 32;
  const auto refuse = [](const auto&... pieces) { return Error(Error::Kind::BadInput, cat(pieces...)); };
  u64 items = 1;
  u64 groups = 1;
  for (unsigned axis = 0; axis < 3; ++axis) {
    const char name = "xyz"[axis];
    if (grid.global[axis] == 0) return refuse("the global size is 0 in ", name);
    if (grid.local[axis] == 0) return refuse("the local size is 0 in ", name);
    if (grid.global[axis] % grid.local[axis] != 0) {
      return refuse("in ", name, ", the global size ", grid.global[axis],
                    " is not a multiple of the local size ", grid.local[axis]);
    }
    items *= grid.local[axis];
    groups *= grid.global[axis] / grid.local[axis];
    if (items > kMaxGroupSize)
      return refuse("the local size is more than ", kMaxGroupSize, " work-items (the limit on group size)");
    if (groups >= kMaxGroups)
      return refuse("the global size makes ", kMaxGroups, " work-groups or more (the limit on launch size)");
  }
  return std::nullopt;
}

}  // namespace lockstep::sim
