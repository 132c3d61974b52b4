#pragma once

#include "isel/legalise/expand.h"

/// The passes that make types legal, in their order. Each returns the `Need`s of its output.
namespace lockstep::isel {

/// For targets with vectors: replaces each vector of i1 by a mask with wide lanes.
unsigned widenMasks(Folder& folder, const ir::Function& from, ir::Function& to);

/// Splits each illegal vector into legal ones, or else into its lanes.
unsigned splitVectors(Folder& folder, const ir::Function& from, ir::Function& to);

/// Widens each illegal integer to a register, or splits it into several.
unsigned splitIntegers(Folder& folder, const ir::Function& from, ir::Function& to);

}  // namespace lockstep::isel
