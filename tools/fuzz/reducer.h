#pragma once

#include <chrono>
#include <functional>
#include <set>

#include "sim/compare/check.h"
#include "tools/fuzz/judge.h"

namespace lockstep::fuzz {

using Clock = std::chrono::steady_clock;

/// The simplest witness it finds, by the deadline, that fails in the same way. `onProgress` sees each better
/// one.
Witness reduce(Witness witness, Oracle& judge, const std::function<void(const Witness&)>& onProgress,
               Clock::time_point deadline = Clock::time_point::max());

/// The first failure of a file that also shows alone, or else why there is none. One of a `; run:` line comes
/// before one on invented inputs, and wrong code before a refusal.
Result<Witness> findWitness(const compare::Source& source, compare::CheckOptions options, Oracle& judge);

/// Of the function and all that it uses.
u64 instructionCount(const ir::Module& module, ir::GlobalId function);

/// Operations, each with the class of its type, as in `fshl narrow`. A fault is known by those of its reduced
/// function.
using Traits = std::set<std::string>;
/// With `essential`, leaves out those that only carry values about, unless there are no others.
Traits traitsOf(const ir::Module& module, ir::GlobalId function, bool essential);

}  // namespace lockstep::fuzz
