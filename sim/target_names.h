#pragma once

#include <string>
#include <vector>

#include "targets/targets.h"

/// An unknown name throws a `Failure`.
namespace lockstep::sim {

/// A target by name, or null for `ref`.
const targets::TargetSpec* targetNamed(const std::string& name);
/// Also takes the groups; no names means `all`.
std::vector<const targets::TargetSpec*> targetsNamed(std::span<const std::string> names);
std::string_view nameOf(const targets::TargetSpec* target);

}  // namespace lockstep::sim
