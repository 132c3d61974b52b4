#pragma once

#include <set>

#include "jit/text/spelling.h"

namespace lockstep::text {

/// Appends the values and instructions of one body to `out`.
class BodyPrinter {
 public:
  BodyPrinter(std::string& out, Speller& speller, const ir::Body& body, bool isForGpuCompiler = false)
      : out_(out),
        speller_(speller),
        module_(speller.module()),
        body_(body),
        names_(body.insts.size()),
        isForGpuCompiler_(isForGpuCompiler) {}

  /// Prints `function`, which is the body, from the result's attributes on. A dump keeps the values' ids.
  void function(const ir::Function& function, bool isDump);
  void typed(ir::Value value);
  void value(ir::Value value);

 private:
  template <class... Pieces>
  void put(const Pieces&... pieces);
  void type(ir::Type type) { out_ += speller_.type(type); }
  void typedList(std::span<const ir::Value> values);
  void label(ir::BlockId block);
  void attributes(const ir::Attributes& attributes, ir::Type type);
  void ranges(const ir::Attributes& attributes);

  void scalar(const ir::Inst& inst);
  void aggregate(const ir::Inst& inst);
  void global(const ir::Inst& inst);

  void nameValues(const ir::Function& function);
  void signature(const ir::Function& function);
  void hoisted(ir::Value value, u64 number);
  void instruction(ir::Value value);
  void operation(const ir::Inst& inst, bool isConstant);
  void generic(const ir::Inst& inst);
  void memory(const ir::Inst& inst);
  void call(const ir::Inst& inst);
  void assembly(const ir::Inst& inst);
  void asmStrings(const ir::Inst& inst);
  void terminator(const ir::Inst& inst);

  std::string& out_;
  Speller& speller_;
  const ir::Module& module_;
  const ir::Body& body_;
  std::vector<std::string> names_;  // Empty for a constant that is written in place.
  /// Constant expressions that LLVM no longer has, with their numbers. They are computed on entry.
  std::vector<std::pair<ir::Value, u64>> hoisted_;
  std::set<const ir::Inst*>
      errorSlots_;  // What calls take as `swifterror`. LLVM wants an alloca to say so too.
  std::string blockPrefix_;
  bool isForGpuCompiler_;
  bool isDump_ = false;
};

}  // namespace lockstep::text
