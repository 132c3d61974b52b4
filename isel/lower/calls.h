#pragma once

#include <optional>
#include <utility>

#include "isel/lower/arguments.h"

namespace lockstep::isel::lower {

/// Lowers both sides of a call as the target's `Abi` says: parameters, calls and returns. Each argument and
/// result becomes scalars and vectors of the types in which they travel. The selector gives them their
/// places.
class Calls {
 public:
  explicit Calls(Context& context) : c_(context), f_(context.folder()), pieces_(context) {}

  /// Adds the hidden parameter for a result in memory, if there is one.
  void enterFunction();
  void lowerParam(Value value, const Inst& inst);
  void lowerCall(Value value, const Inst& inst);
  void lowerReturn(const Inst& inst);

  /// True from a musttail call until its return.
  bool isInTailCall() const { return tailResults_.has_value(); }
  /// Whether the invoke that ends this block has a call that can throw. Asking resets it.
  bool takeMayUnwind() { return std::exchange(mayUnwind_, false); }

 private:
  void checkConvention(ir::CallConv convention, ir::Attributes attributes) const;
  ir::Attributes loweredAttributes(ir::Attributes attributes) const;
  ir::Attributes attributesFor(const Piece& piece, const Carrier& carrier) const;
  unsigned shiftOf(const Piece& piece) const;
  u8 resultAlignLog2(Type type) const;
  Value receiveParameter(const Piece& piece);
  Value receiveResult(const Piece& piece);
  /// Returns whether it is passed by the address of a copy in this frame.
  bool appendArgument(Value part, const Piece& piece);
  bool needsCopy(ir::Attributes attributes) const;
  Value copyArgument(Value pointer, ir::Attributes attributes);
  Values copyArguments(const Inst& call, const ir::Function* callee);
  void checkMustTail(const Inst& call, const ir::Function& convention) const;

  Context& c_;
  Folder& f_;
  Pieces pieces_;
  Value resultAddress_ = ir::kNoValue;
  Value errorSlot_ = ir::kNoValue;  // What a swifterror parameter points to.
  bool mayUnwind_ = false;
  std::optional<Values> tailResults_;
  Values operands_;
  std::vector<ir::Attributes> attributes_;
};

}  // namespace lockstep::isel::lower
