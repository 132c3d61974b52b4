#pragma once

#include "jit/bitcode/bitstream.h"
#include "jit/ir/inst.h"

/// The operations that are both instructions and constant expressions. Each function here takes LLVM's
/// number for the operation, or its flags, and fills them into `inst`.
namespace lockstep::bitcode {

/// `inst.type` tells integers from floats.
void setBinaryOp(ir::Inst& inst, u64 number, u64 flags, const Record& record);
void setCastOp(ir::Inst& inst, u64 number, u64 flags, const Record& record);
void setUnaryOp(ir::Inst& inst, u64 number, u64 flags, const Record& record);
void setComparison(ir::Inst& inst, u64 predicate, u64 flags, const Record& record);

u16 fastMathFlags(u64 flags);

inline u16 gepFlags(u64 flags) {
  // `inbounds` implies `nusw`, which text then leaves out.
  return ((flags & 1) != 0   ? ir::kInBounds
          : (flags & 2) != 0 ? ir::kNsw
                             : 0) |
         ((flags & 4) != 0 ? ir::kNuw : 0);
}

}  // namespace lockstep::bitcode
