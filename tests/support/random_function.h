#pragma once

#include <cstdint>
#include <string>

namespace lockstep::test {

/// The text of a function that is defined on every input, with `@name.helper` before it. It mixes odd and
/// wide integers, vectors, intrinsics, memory, calls, branches and loops, and keeps many values alive.
std::string randomFunction(const std::string& name, std::uint64_t seed);

}  // namespace lockstep::test
