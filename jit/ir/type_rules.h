#pragma once

#include "jit/ir/module.h"

namespace lockstep::ir {

/// The verifier's rules for one instruction at a time. A broken rule throws a `Complaint`.
class TypeRules {
 public:
  /// `sized` says of each composite type whether it has a size. `function` is null for a module's constants.
  TypeRules(const Module& module, const std::vector<bool>& sized, const Body& body, const Function* function)
      : module_(module), sized_(sized), body_(body), function_(function) {}

  void checkAll();
  void checkAttributes(const Attributes& attributes, Type type) const;
  void requireSized(Type type) const;

 private:
  static bool isScalarInt(Type type) { return type.isInt() && !type.isVector(); }
  static bool isScalarPointer(Type type) { return type.isPointer() && !type.isVector(); }
  static bool sameShape(Type a, Type b) { return a.isVector() == b.isVector() && a.lanes() == b.lanes(); }
  static bool within(u64 start, u64 count, std::size_t size) {
    return start <= size && count <= size - start;
  }

  void checkOperands(const Inst& inst) const;
  void check(const Inst& inst) const;
  void checkConstant(const Inst& inst) const;
  void checkCast(const Inst& inst) const;
  void checkVectorOperation(const Inst& inst) const;
  void checkGep(const Inst& inst) const;
  void checkMemory(const Inst& inst) const;
  void checkCall(const Inst& inst) const;
  void checkIntrinsic(const Inst& inst) const;
  bool fitsLetter(char letter, Type type, Type overloaded) const;
  void checkTerminator(const Inst& inst) const;
  void checkCases(const Inst& inst) const;

  bool isWellFormed(Type type) const;
  bool isPair(Type type, Type first, Type second) const;
  Type memberOf(Type aggregate, u64 position) const;
  Type operandType(const Inst& inst, unsigned position) const { return body_.typeOf(inst.args[position]); }
  void require(bool holds, const char* cause) const {
    if (!holds) fail(cause);
  }
  /// Unless `holds`, says that the instruction needs `what` and not `actual`.
  void need(bool holds, const char* what, Type actual) const {
    if (!holds) failNeeding(what, actual);
  }
  void needSame(Type wanted, Type actual) const {
    if (wanted != actual) failNeeding(wanted, actual);
  }
  [[noreturn]] void failNeeding(std::string_view what, Type actual) const;
  [[noreturn]] void failNeeding(Type wanted, Type actual) const;
  [[noreturn]] void fail(std::string_view cause) const;

  const Module& module_;
  const std::vector<bool>& sized_;
  const Body& body_;
  const Function* function_;
  Value current_ = kNoValue;
};

}  // namespace lockstep::ir
