#pragma once

#include <string>

namespace lockstep::test {

/// Which types C has: those of x86-64, or of SPARC or MIPS with words of so many bits.
enum class Dialect : unsigned char { X86, Guest32, Guest64 };

/// C with `count` functions of random signatures, to be compiled twice: with SELF and PEER defined as `left`
/// and `right`, and the other way round. Each half calls the other's functions, and counts the arguments and
/// results that arrive intact and those that do not. The `left` half has `main`, which prints both counts.
///
/// For x86-64 there are also functions for vectors of each length, and some that hand their arguments on in
/// another order. TAIL is the attribute of those calls, if it is defined.
std::string randomSignatures(unsigned seed, unsigned count, Dialect dialect);

}  // namespace lockstep::test
