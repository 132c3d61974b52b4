#pragma once

#include "isel/image/image.h"
#include "isel/image/object_format.h"

namespace lockstep::runtime {

/// `image` as a relocatable ELF object.
std::vector<u8> writeElf(const isel::Image& image, const isel::ObjectFormat& format);

}  // namespace lockstep::runtime
