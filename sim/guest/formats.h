#pragma once

#include "sim/guest/request.h"

namespace lockstep::sim::guest {

/// What `vsprintf` gives. `arguments` is the guest's va_list.
std::string printFormat(const Request& request, Pointer format, Pointer arguments);
/// As `vfscanf`.
int scanFormat(const Request& request, std::FILE* input, Pointer format, Pointer arguments);

}  // namespace lockstep::sim::guest
