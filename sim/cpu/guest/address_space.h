#pragma once

#include <optional>

#include "jit/support/bits.h"
#include "lockstep/error.h"

namespace lockstep::sim::guest {

/// Whether this process could still reserve so many bytes, and some for its own work.
bool hasAddressSpace(u64 bytes);

/// An error that names `user`, unless it could.
std::optional<Error> checkAddressSpace(u64 bytes, std::string_view user);

}  // namespace lockstep::sim::guest
