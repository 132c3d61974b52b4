#include "isel/abi.h"

#include "jit/opt/folder.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::isel {

ir::Value Abi::nextArgument(opt::Folder& /*f*/, ir::Value /*list*/, ir::Type type, u8 /*alignLog2*/) const {
  unsupported(cat("va_arg of ", ir::spell(type)));
}

opt::Access Abi::stackGuardOf(opt::Folder& /*f*/, const ir::Module& /*module*/) const {
  internalError("this ABI has no stack guard in a thread's control block");
}

}  // namespace lockstep::isel
