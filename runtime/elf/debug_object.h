#pragma once

#include "isel/image/object_format.h"
#include "runtime/load/link.h"

namespace lockstep::runtime {

/// An ELF file that describes a loaded image to a debugger: its symbols, source lines and linked `frames`.
std::vector<u8> writeDebugObject(const isel::Image& image, const isel::ObjectFormat& format,
                                 const SectionAddresses& sections, std::span<const u8> frames);

}  // namespace lockstep::runtime
