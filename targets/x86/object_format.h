#pragma once

#include "isel/image/object_format.h"

namespace lockstep::targets::x86 {

isel::ObjectFormat objectFormat();

}  // namespace lockstep::targets::x86
