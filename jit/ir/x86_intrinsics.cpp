#include "jit/ir/x86_intrinsics.h"

#include <algorithm>

namespace lockstep::ir {

const X86Intrinsic& x86Intrinsic(Intrinsic id) {
  static constexpr X86Intrinsic kRows[] = {
#define X86(name, spelling, signature, operation, ...) \
  {Intrinsic::name, X86Operation::operation, __VA_ARGS__},
#include "jit/ir/x86_intrinsics.def"
  };
  return *std::ranges::find(kRows, id, &X86Intrinsic::id);
}

}  // namespace lockstep::ir
