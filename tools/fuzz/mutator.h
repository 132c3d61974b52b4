#pragma once

#include "tools/fuzz/judge.h"

namespace lockstep::fuzz {

/// The functions of a module that are worth varying, each with what it uses.
std::vector<Specimen> seedsIn(const ir::Module& module);

/// A valid variation of the seed, called `name`. Its other definitions' names start with `name.`.
Specimen mutate(const Specimen& seed, const std::string& name, u64 randomSeed);

}  // namespace lockstep::fuzz
