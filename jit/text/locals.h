#pragma once

#include "jit/ir/body.h"
#include "jit/text/lexer.h"
#include "jit/text/name_table.h"

namespace lockstep::text {

/// The names of one function's values and blocks.
///
/// Until `resolve`, a use that comes before its definition is a stand-in that indexes no instruction, and
/// the body's block lists hold labels in place of blocks. So blocks are numbered in the order of the text.
class Locals {
 public:
  Locals(Lexer& lexer, const ir::TypeTable& types) : lex_(lexer), types_(types) {}

  /// `textSize` bounds how many values the function can have.
  void reset(std::size_t textSize);

  /// Both read a `%name`.
  ir::Value readValue(ir::Type type) {
    const u32 id = lookUp(lex_.token());
    const Local& local = locals_[id];
    const ir::Value value =
        local.defined && local.type == type ? ir::Value{local.index} : useEarlyOrWrongly(id, type);
    lex_.advance();
    return value;
  }
  u32 readLabel();
  /// The type of the local that the token names, if it is defined; or else void.
  ir::Type definedType() {
    const Local& local = locals_[lookUp(lex_.token())];
    return local.defined ? local.type : ir::kVoid;
  }

  /// A `name` without text takes the next number.
  void defineValue(const Token& name, ir::Value value, ir::Type type) { define(name, index(value), type); }
  void defineBlock(const Token& name, ir::BlockId block) { define(name, block, ir::kVoid); }
  /// kNone if there is no such block.
  ir::BlockId findBlock(const Token& name);
  /// A word that the caller may keep for each label; kNone at first.
  u32& noteOn(u32 label) { return locals_[label].note; }

  /// Says that the instructions from `first` to the end of `body` are complete.
  void noteUsers(u32 first, const ir::Body& body) {
    if (!madeStandIn_) return;
    madeStandIn_ = false;
    for (u32 i = first; i < body.insts.size(); ++i) earlyUsers_.push_back(ir::Value{i});
  }
  void resolve(ir::Body& body);

 private:
  struct Local {
    Place firstUse = nullptr;  // If that came before the definition.
    u32 index = 0;             // A value or a block.
    ir::Type type;             // Void for a block.
    u32 note = kNone;
    bool defined = false;
  };

  u32 lookUp(const Token& name) {
    if (name.number >= numberLimit_) return lookUpByText(name);
    if (name.number >= numbered_.size()) numbered_.resize(name.number + 64, kNone);
    u32& id = numbered_[name.number];
    if (id == kNone) {
      id = locals_.size();
      locals_.emplace_back();
    }
    return id;
  }
  u32 lookUpByText(const Token& name);
  void define(const Token& name, u32 index, ir::Type type);
  ir::Value useEarlyOrWrongly(u32 id, ir::Type type);
  void use(Local& local, ir::Type type);
  [[noreturn]] void mismatch(Place use, ir::Type actual, ir::Type wanted);

  Lexer& lex_;
  const ir::TypeTable& types_;
  std::vector<Local> locals_;
  std::vector<u32> numbered_;
  NameTable named_;
  std::vector<ir::Value> earlyUsers_;
  u64 numberLimit_ = 0;
  u64 nextNumber_ = 0;
  u32 undefinedCount_ = 0;
  bool madeStandIn_ = false;
};

}  // namespace lockstep::text
