#pragma once

#include "isel/image/image.h"

namespace lockstep::sim::objects {

/// Puts the other's sections and symbols after the image's own, which keep their places. It resolves nothing.
void appendImage(isel::Image& image, const isel::Image& other);

}  // namespace lockstep::sim::objects
