#pragma once

#include <string>
#include <vector>

#include "tests/support/programs.h"

namespace lockstep::test {

using Words = std::vector<std::string>;

/// A file of tests/x86/programs.
std::string x86Program(const std::string& name);
/// Runs clang 19 on the two lists of words.
void clang(Words words, const Words& more = {});

/// Expects the C program to print what clang's build of it does, which is given. It runs from optimised and
/// unoptimised IR: in memory on both targets, lazily, as an object and from its assembly.
std::string expectAsClang(const std::string& source, const Words& flags = {});

}  // namespace lockstep::test
