#pragma once

#include "jit/ir/module.h"

namespace lockstep::sim::device {

/// The alloca that `pointer` is, in any address space, or else no value.
ir::Value slotOf(const ir::Function& function, ir::Value pointer);
bool startsLifetime(const ir::Inst& inst);

/// The allocas that a kernel could misuse, in the order of the text. Each of the others is only ever read and
/// written whole, and on every path written first.
std::vector<ir::Value> riskySlots(const ir::Function& function);

}  // namespace lockstep::sim::device
