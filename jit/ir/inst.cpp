#include "jit/ir/inst.h"

namespace lockstep::ir {

std::string_view spelling(Op op) {
  static constexpr const char* kNames[] = {
#define OP(name, spelling, operands, traits) spelling,
#include "jit/ir/ops.def"
#undef OP
  };
  return kNames[static_cast<u8>(op)];
}

std::string_view spelling(Cond cond) {
  static constexpr const char* kNames[] = {"eq",  "ne",  "ult", "uge", "ugt",
                                           "ule", "slt", "sge", "sgt", "sle"};
  return kNames[static_cast<u8>(cond)];
}

std::string_view spelling(FloatCond cond) {
  static constexpr const char* kNames[] = {"false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord",
                                           "uno",   "ueq", "ugt", "uge", "ult", "ule", "une", "true"};
  return kNames[static_cast<u8>(cond)];
}

std::string_view spelling(AtomicOp op) {
  static constexpr const char* kNames[] = {"xchg", "add",  "sub",  "and",       "nand",     "or",
                                           "xor",  "max",  "min",  "umax",      "umin",     "fadd",
                                           "fsub", "fmax", "fmin", "uinc_wrap", "udec_wrap"};
  return kNames[static_cast<u8>(op)];
}

std::string_view spelling(Ordering ordering) {
  static constexpr const char* kNames[] = {"",        "unordered", "monotonic", "acquire",
                                           "release", "acq_rel",   "seq_cst"};
  return kNames[static_cast<u8>(ordering)];
}

}  // namespace lockstep::ir
