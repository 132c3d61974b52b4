#pragma once

#include <span>

#include "jit/ir/module.h"
#include "lockstep/error.h"

namespace lockstep::values {

/// How many letters must be added, dropped, changed or swapped with their neighbour. Case does not count.
std::size_t editDistance(std::string_view a, std::string_view b);

/// "; did you mean 'name'?"
std::string didYouMean(std::string_view name);
/// The same for the candidate nearest to `name`, or nothing if none is near.
std::string suggestion(std::string_view name, std::span<const std::string> candidates);

/// The definition of this name, or an error that suggests another.
Result<ir::GlobalId> findFunction(const ir::Module& module, std::string_view name);

}  // namespace lockstep::values
