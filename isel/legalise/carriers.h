#pragma once

#include "isel/legalise/expand.h"

/// Converts between a scalar or vector and the form in which the target's `Abi` passes it. Each `type` is as
/// the IR spells it, but with integers for pointers.
namespace lockstep::isel {

/// The Abi's answer, with the default filled in. Only vectors and floats without registers need to ask.
Carrier carrierOf(const Folder& f, Type type, ir::Attributes attributes = {});

Value toCarrier(Folder& f, Value value, const Carrier& carrier, ir::Attributes attributes = {});
Value fromCarrier(Folder& f, Value carried, const Carrier& carrier, Type type);

}  // namespace lockstep::isel
