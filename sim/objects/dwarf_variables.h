#pragma once

#include "isel/image/image.h"

struct Dwarf;

namespace lockstep::sim::objects {

/// What DWARF says of a function's variables in memory.
struct FunctionVariables {
  u64 start = 0;  ///< These two are addresses as the object has them.
  u64 end = 0;
  std::vector<isel::LocalVariable> local;  ///< Without their addresses.
  std::vector<isel::LocalVariable> inFrame;
};

std::vector<FunctionVariables> readVariables(Dwarf* dwarf);

/// Tells each kernel where its variables lie, as far as that is certain.
void placeVariables(const std::vector<FunctionVariables>& functions, bool isGcn, isel::Image& image);

}  // namespace lockstep::sim::objects
