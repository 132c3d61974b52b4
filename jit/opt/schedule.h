#pragma once

#include "jit/opt/calls/inlining.h"

namespace lockstep::opt {

/// The passes that make a function smaller or plainer, after which it may be inlined.
void simplifyFunction(Graph& g, InliningState& inlining, bool verifies);
bool hasLoopsToTune(Graph& g);
/// The passes that make its loops faster, and larger.
void tuneLoops(Graph& g, bool verifies);

}  // namespace lockstep::opt
