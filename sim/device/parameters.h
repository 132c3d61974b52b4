#pragma once

#include "sim/device/binary.h"

namespace lockstep::sim::device {

std::vector<Parameter> parametersOf(const ir::Module& module, ir::GlobalId kernel,
                                    const ir::DataLayout& layout);
/// From an object's metadata. Nothing if it has no list of them.
std::optional<std::vector<Parameter>> parametersOf(const std::string& symbol, const isel::KernelInfo& info);

}  // namespace lockstep::sim::device
