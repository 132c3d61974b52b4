#pragma once

#include "sim/objects/elf.h"

namespace lockstep::sim::objects {

/// How many bytes a relocation of this type patches.
unsigned patchedBytes(u16 machine, u32 type);

/// Moves the addends of REL relocations out of the section's bytes, and into the relocations.
void extractAddends(const Object& object, std::span<isel::Relocation> relocations, std::span<u8> bytes);

}  // namespace lockstep::sim::objects
