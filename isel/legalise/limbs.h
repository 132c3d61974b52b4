#pragma once

#include "isel/legalise/expand.h"

/// Arithmetic on integers held as lists of equal registers, least significant first.
namespace lockstep::isel::limbs {

Values add(Folder& f, const Values& a, const Values& b);
Values subtract(Folder& f, const Values& a, const Values& b);
Values multiply(Folder& f, const Values& a, const Values& b);
/// `amount` has the limbs' type.
Values shift(Folder& f, Op op, Values a, Value amount);
Value compare(Folder& f, Cond cond, const Values& a, const Values& b);

/// Two limbs as one value, and back.
Value pair(Folder& f, Value low, Value high);
Values halves(Folder& f, Value pair);

}  // namespace lockstep::isel::limbs
