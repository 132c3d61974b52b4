#pragma once

#include "tools/fuzz/writer.h"

namespace lockstep::fuzz {

/// A function and its helpers as a front end writes them, which is what the optimiser feeds on.
std::string generateLikeFrontEnd(const std::string& name, Writer& out);

}  // namespace lockstep::fuzz
