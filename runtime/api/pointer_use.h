#pragma once

#include <functional>

#include "jit/ir/module.h"

namespace lockstep::runtime {

/// What a function and its callees do with a pointer parameter. IR does not say what a pointer points to, so
/// this is how a binding notices an array of the wrong type.
struct PointerUse {
  ir::Type element;  ///< The one kind of number that they take its elements for. Void if that is not clear.
  bool mayWrite = false;
};

/// `readBody` is for a module whose bodies are read on request. It must not move the functions.
PointerUse useOfParameter(const ir::Module& module, ir::GlobalId function, u32 position,
                          const std::function<void(ir::GlobalId)>& readBody = {});

}  // namespace lockstep::runtime
