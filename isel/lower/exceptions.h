#pragma once

#include "isel/lower/context.h"

namespace lockstep::isel::lower {

/// invoke, landingpad and resume. The unwinder leaves an exception and its selector in one slot of the frame,
/// so a landing pad is two loads, and no later pass knows of it.
class Exceptions {
 public:
  explicit Exceptions(Context& context) : c_(context), f_(context.folder()) {}

  void enterFunction() { slot_ = ir::kNoValue; }
  /// `mayUnwind` is false if the call before it cannot throw, or was replaced by instructions.
  void lowerInvoke(bool mayUnwind);
  void lowerLandingPad(Value value);
  void lowerResume(const Inst& inst);
  /// The selector that a landing pad gets for this type. kNoValue stands for null.
  u32 typeId(Value constant);

 private:
  ir::GlobalId namedGlobal(Value constant) const;
  Value slot();

  Context& c_;
  Folder& f_;
  Value slot_ = ir::kNoValue;
};

}  // namespace lockstep::isel::lower
