#pragma once

#include "jit/ir/module.h"

namespace lockstep::opt {

/// The function that `call` names, if the call has its type.
const ir::Function* directCallee(const ir::Module& module, const ir::Body& caller, const ir::Inst& call);

/// How `call` passes its result, at position 0, or an argument. A direct call need not repeat what its
/// `callee` says, and a declaration may say less than the call.
ir::Attributes agreedAttributes(const ir::Module& module, const ir::Body& caller, const ir::Inst& call,
                                const ir::Function* callee, std::size_t position);

}  // namespace lockstep::opt
