#include "jit/text/locals.h"

#include "jit/read/body_builder.h"
#include "jit/support/strings.h"

namespace lockstep::text {

using ir::Type;
using ir::Value;
using read::isStandIn;
using read::kStandIn;

void Locals::reset(std::size_t textSize) {
  locals_.clear();
  locals_.reserve(40);
  numbered_.clear();
  named_.clear();
  earlyUsers_.clear();
  numberLimit_ = textSize;
  nextNumber_ = 0;
  undefinedCount_ = 0;
  madeStandIn_ = false;
}

u32 Locals::lookUpByText(const Token& name) {
  // Numbers may have gaps, so a huge one is kept as a name. No other name holds a zero byte.
  const std::string_view key = name.number == kNoNumber ? name.text : lex_.keep(cat('\0', name.number));
  const u32 id = named_.insert(key, locals_.size());
  if (id == locals_.size()) locals_.emplace_back();
  return id;
}

void Locals::mismatch(Place use, Type actual, Type wanted) {
  lex_.seek(use);
  const std::string name = cat("'%", lex_.token().text, '\'');
  if (wanted.isVoid()) lex_.fail(cat(name, " is a value, but is used as a block"));
  if (actual.isVoid()) lex_.fail(cat(name, " is a block, but is used as a value"));
  lex_.fail(cat(name, " has type ", types_.spell(actual), ", but is used as ", types_.spell(wanted)));
}

void Locals::use(Local& local, Type type) {
  if (!local.defined && !local.firstUse) {
    local.firstUse = lex_.place();
    local.type = type;
    ++undefinedCount_;
  }
  if (local.type != type) mismatch(lex_.place(), local.type, type);
}

Value Locals::useEarlyOrWrongly(u32 id, Type type) {
  use(locals_[id], type);
  madeStandIn_ = true;
  return Value{id | kStandIn};
}

u32 Locals::readLabel() {
  lex_.require(Tok::Local, "a block's name");
  const u32 id = lookUp(lex_.token());
  use(locals_[id], ir::kVoid);
  lex_.advance();
  return id;
}

void Locals::define(const Token& name, u32 index, Type type) {
  const bool unnamed = name.text.empty();
  const u64 number = unnamed ? nextNumber_ : name.number;
  Local& local = locals_[lookUp({.number = number, .text = name.text})];
  if (local.defined) lex_.fail(name.place, cat("'%", name.text, "' is defined twice"));
  if (number != kNoNumber) {
    if (number < nextNumber_) {
      lex_.fail(name.place, cat("'%", name.text, "' is out of order: the next free number is ", nextNumber_));
    }
    nextNumber_ = number + 1;
  }
  if (local.firstUse) {
    if (local.type != type) mismatch(local.firstUse, type, local.type);
    --undefinedCount_;
  }
  local.index = index;
  local.type = type;
  local.defined = true;
}

ir::BlockId Locals::findBlock(const Token& name) {
  const Local& local = locals_[lookUp(name)];
  return local.defined && local.type.isVoid() ? local.index : kNone;
}

void Locals::resolve(ir::Body& body) {
  for (std::size_t i = 0; undefinedCount_ != 0; ++i) {
    if (locals_[i].defined || !locals_[i].firstUse) continue;
    lex_.seek(locals_[i].firstUse);
    lex_.fail(cat(locals_[i].type.isVoid() ? "the block '%" : "'%", lex_.token().text, "' is not defined"));
  }
  for (const Value user : earlyUsers_) {
    for (Value& operand : body.operands(body[user])) {
      if (isStandIn(operand)) operand = Value{locals_[index(operand) & ~kStandIn].index};
    }
  }
  for (ir::BlockId& label : body.blockLists) label = locals_[label].index;
}

}  // namespace lockstep::text
