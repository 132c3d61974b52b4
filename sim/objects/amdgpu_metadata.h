#pragma once

#include <map>
#include <span>

#include "isel/image/kernel.h"

namespace lockstep::sim::objects {

/// Adds what a code object's note says of its kernels, which go by their descriptors' names: the arguments,
/// and the limits on a group's size. Throws a Failure.
void readMetadata(std::span<const u8> note,
                  const std::map<std::string, isel::KernelInfo*, std::less<>>& kernels);

}  // namespace lockstep::sim::objects
