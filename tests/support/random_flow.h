#pragma once

#include <string>

namespace lockstep::test {

/// The text of `i32 @flow<seed>(i32, i32)`, with random edges between its blocks: irreducible and endless
/// loops, several returns and dead ends. Blocks use their phis and the values of their dominators, of types
/// i32 and i1. Some values start from constants alone, so a GPU finds both uniform and divergent branches.
std::string randomFlow(unsigned seed, unsigned blocks);

}  // namespace lockstep::test
