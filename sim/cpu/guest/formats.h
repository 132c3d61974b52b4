#pragma once

#include "sim/cpu/guest/request.h"

namespace lockstep::sim::guest {

/// The bits of the word at kDialect, which say how the module differs from the library.
enum Dialect : u8 { kLongHas64Bits = 1, kLongDoubleIsByAddress = 2, kLongDoubleIsForeign = 4 };

/// What `vsprintf` gives. `arguments` is the guest's va_list.
std::string printFormat(const Request& request, Pointer format, Pointer arguments);
/// As `vfscanf`.
int scanFormat(const Request& request, std::FILE* input, Pointer format, Pointer arguments);

}  // namespace lockstep::sim::guest
