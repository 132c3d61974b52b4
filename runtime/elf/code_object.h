#pragma once

#include "isel/image/image.h"
#include "isel/image/object_format.h"

namespace lockstep::runtime {

/// Whether the image follows the amdhsa or the mesa3d ABI.
bool isCodeObject(const isel::Image& image);

/// Such an image as a relocatable ELF object, with the descriptors and metadata by which its ABI knows
/// kernels.
std::vector<u8> writeCodeObject(isel::Image image, const isel::ObjectFormat& format);

}  // namespace lockstep::runtime
