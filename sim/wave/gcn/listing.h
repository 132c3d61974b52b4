#pragma once

#include "sim/wave/listing.h"
#include "targets/gcn/isa/instruction_set.h"

namespace lockstep::sim::wave::gcn {

/// Disassembles a function whose `bytes` lie at `address`. The steps are sorted by address.
std::vector<ListedStep> listGcn(std::span<const u8> bytes, u64 address,
                                const targets::gcn::InstructionSet& set, u8 lanes);

}  // namespace lockstep::sim::wave::gcn
