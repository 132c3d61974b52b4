#pragma once

#include "jit/opt/folder.h"

namespace lockstep::opt {

/// The quotient by a constant other than 0, 1 and signed -1, from shifts and multiplications.
Value divideByConstant(Folder& f, Value dividend, i64 divisor, bool isSigned, bool isExact);

}  // namespace lockstep::opt
