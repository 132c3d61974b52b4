#pragma once

#include "sim/values/leaves.h"

namespace lockstep::compare {

using namespace values;

/// A pointer in IR has no element type, so this goes by what the function loads and stores through it. Gives
/// an error if that is all of one type, and the argument's own buffer has elements that would be misread as
/// that.
///
/// Bytes may stand for anything. Integers that the user spelled out may stand for a float's bits, or be read
/// in parts; that does not hold if `isTypeHidden`, as in a NumPy file.
std::optional<Error> checkElementTypes(const Setting& setting, const ir::Function& function, const Call& call,
                                       const std::function<bool(u32 argument)>& isTypeHidden);

}  // namespace lockstep::compare
