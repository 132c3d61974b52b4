#pragma once

#include "jit/opt/folder.h"

namespace lockstep::opt {

/// What a file of folds can say about one instruction.
class RuleVocabulary {
 public:
  RuleVocabulary(Folder& folder, const Inst& inst)
      : f_(folder), inst(inst), type(inst.type), bits(type.bits()) {}

 protected:
  // The rules call these members of the folder by their bare names.
#define FORWARD(name)                           \
  template <class... Arguments>                 \
  decltype(auto) name(Arguments... arguments) { \
    return f_.name(arguments...);               \
  }
  // clang-format off
  FORWARD(def) FORWARD(body) FORWARD(typeOf) FORWARD(bitsOf) FORWARD(facts) FORWARD(signBits) FORWARD(fitsIn)
  FORWARD(isConstant) FORWARD(isNonNegative) FORWARD(constant) FORWARD(undef) FORWARD(binary) FORWARD(unary)
  FORWARD(add) FORWARD(sub) FORWARD(mul) FORWARD(neg) FORWARD(shl) FORWARD(lshr) FORWARD(ashr) FORWARD(funnel)
  FORWARD(bitAnd) FORWARD(bitOr) FORWARD(bitXor) FORWARD(bitNot) FORWARD(signFill) FORWARD(select)
  FORWARD(resize) FORWARD(extendInPlace) FORWARD(bitcast) FORWARD(isSignFillOf)
#undef FORWARD

  Value result(Term term) { return term.value != ir::kNoValue ? term.value : f_.constant(type, term.number); }
  // clang-format on

  /// A constant of the result's type, read as unsigned.
  u64 bitsIn(u64 number) const { return number & lowMask(bits); }
  bool isBoolean(Value value) const { return f_.bitsOf(value) == 1; }

  Value compare(Cond cond, Value left, Term right) {
    return f_.emit({.op = Op::ICmp,
                    .aux = static_cast<u8>(cond),
                    .type = type,
                    .args = {left, f_.valueOf(right, left)}});
  }

  Folder& f_;
  const Inst& inst;
  const Type type;
  const unsigned bits;
};

}  // namespace lockstep::opt
