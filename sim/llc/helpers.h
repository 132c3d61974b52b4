#pragma once

#include <optional>

#include "targets/targets.h"

namespace lockstep::llc {

/// What a helper's definition has in front of its name, so that Lockstep's code for it never calls itself.
inline constexpr std::string_view kHelperPrefix = "helper.";

/// IR that defines a routine of libgcc, libatomic or libm as this version of llc calls it, if it is known.
std::optional<std::string> helperText(std::string_view name, const targets::TargetSpec& target,
                                      unsigned version);

}  // namespace lockstep::llc
