#pragma once

#include <string>

namespace lockstep::test {

/// C with `count` functions of random signatures, to be compiled twice: with SELF and PEER defined as `left`
/// and `right`, and the other way round. Each half calls the other's functions, and counts the arguments and
/// results that arrive intact and those that do not. The `left` half has `main`, which prints both counts.
std::string randomSignatures(unsigned seed, unsigned count, bool hasAvx);

}  // namespace lockstep::test
