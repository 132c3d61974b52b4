#pragma once

#include "jit/ir/body.h"

namespace lockstep::opt {

/// What is known of an integer of at most 64 bits, or of every lane of a vector of them.
struct Facts {
  /// Of a value with `bits` bits.
  bool isNonNegative(unsigned bits) const { return bits <= 64 && (zeros >> (bits - 1) & 1) != 0; }
  u64 maximum(unsigned bits) const { return ~zeros & lowMask(bits); }

  u64 zeros = 0;
  u64 ones = 0;
  u16 signBits = 1;  ///< How many of the top bits are equal, at least.
};

/// What holds for both.
Facts meet(const Facts& a, const Facts& b);

/// `known` holds the facts of the body's earlier values.
Facts deriveFacts(const ir::Body& body, const ir::Inst& inst, const Facts* known);

/// The scalar that a shuffle puts in every lane of `vector`, if that is evident.
ir::Value splatSource(const ir::Body& body, ir::Value vector);

/// An integer constant, or a splat of one, whose type has at most 64 bits.
inline bool isSmallConstant(const ir::Inst& inst) {
  return inst.op == ir::Op::Const && inst.type.bits() <= 64;
}

inline bool equalsConstant(const ir::Inst& inst, i64 value) {
  return inst.op == ir::Op::Const &&
         (inst.constant() == value || (value == 1 && inst.type.bits() == 1 && inst.constant() != 0));
}

}  // namespace lockstep::opt
