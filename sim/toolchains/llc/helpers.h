#pragma once

#include <optional>

#include "targets/targets.h"

namespace lockstep::llc {

/// What a helper's definition has in front of its name, so that Lockstep's code for it never calls itself.
inline constexpr std::string_view kHelperPrefix = "helper.";

/// What decides how llc passes values to a helper.
struct HelperAbi {
  unsigned version = 0;
  bool hasSoftFloat = false;
};

/// IR that defines a routine of libgcc, libatomic or libm as llc calls it, if it is known.
std::optional<std::string> helperText(std::string_view name, const targets::TargetSpec& target,
                                      HelperAbi abi);

}  // namespace lockstep::llc
