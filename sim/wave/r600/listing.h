#pragma once

#include "sim/wave/listing.h"

namespace lockstep::sim::wave::r600 {

/// Disassembles a function whose `bytes` lie at `address`. The steps are sorted by address.
std::vector<ListedStep> listR600(std::span<const u8> bytes, u64 address);

}  // namespace lockstep::sim::wave::r600
