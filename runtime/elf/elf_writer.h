#pragma once

#include "isel/image/image.h"

namespace lockstep::isel {
class Target;
}

namespace lockstep::runtime {

/// `image` as a relocatable ELF object.
std::vector<u8> writeElf(const isel::Image& image, const isel::Target& target);

}  // namespace lockstep::runtime
