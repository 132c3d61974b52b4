#pragma once

#include "jit/ir/module.h"
#include "jit/opt/legality.h"

namespace lockstep::isel {

/// Throws an internal error that names `pass` if it has left `function` as anything but valid lowered IR.
/// With `legality`, the function must also have no type that the target's selector cannot take.
void verifyAfter(std::string_view pass, const ir::Function& function,
                 const opt::Legality* legality = nullptr);

}  // namespace lockstep::isel
