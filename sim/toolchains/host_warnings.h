#pragma once

#include "sim/toolchains/clang.h"

namespace lockstep::sim {

/// clang warns about a HIP file's host code even when it compiles only the kernels. This keeps those of its
/// `messages` that are about lines within device functions.
std::string withoutHostWarnings(std::string_view messages, const Input& input, FrontEndOptions options);

}  // namespace lockstep::sim
