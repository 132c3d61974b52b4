#pragma once

#include "isel/lower/calls.h"
#include "isel/lower/exceptions.h"

namespace lockstep::isel::lower {

/// Turns the IR as read into lowered IR (see jit/ir/lowered_ops.def): addresses become arithmetic, arrays and
/// structs their scalars, intrinsics operations or library calls, and switches branches or tables. It does
/// constants and plain operations itself, and hands each other kind of instruction to a file of this folder.
class Lowering final : public Context {
 public:
  using Context::Context;

 private:
  void enterFunction() override;
  void visit(Value value, const Inst& inst) override;

  void lowerConstant(Value value, const Inst& inst);
  Value lowerGep(const Inst& inst);
  Value lowerVaArg(const Inst& inst);
  Value lowerOperation(const Inst& inst);
  void leaveFrame();

  Calls calls_{*this};
  Exceptions exceptions_{*this};
  Value guardSlot_ = ir::kNoValue;  // The stack protector's, if there is one.
};

}  // namespace lockstep::isel::lower
