#pragma once

#include "jit/read/body_builder.h"
#include "jit/text/globals.h"
#include "jit/text/locals.h"
#include "jit/text/type_reader.h"

namespace lockstep::text {

using read::Operand;

/// Reads values into one body: operands, constants, and the operations that are written both as
/// instructions and as constant expressions. A value may be one of `Locals`' stand-ins, so types come from
/// the text and never from the body.
class ValueReader {
 public:
  /// Without `locals`, only constants are accepted.
  ValueReader(Lexer& lexer, TypeReader& types, Globals& globals, ir::Module& module, ir::Builder& builder,
              Locals* locals)
      : lex_(lexer), types_(types), globals_(globals), module_(module), builder_(builder), locals_(locals) {}

  ir::Value read(ir::Type type) {
    return lex_.at(Tok::Local) && locals_ && depth_ == 0 ? locals_->readValue(type) : readConstant(type);
  }
  Operand readTyped() {
    const ir::Type type = types_.read();
    return {type, read(type)};
  }
  ir::Value readConstant(ir::Type type);
  ir::Value readConstantExpression();
  /// Passes a constant without reading it.
  void skipConstant();

  /// At a word for which `isExpression` holds.
  ir::Value readOperation();
  u16 readFlags(u16 allowed);
  /// Accepts a comma that leads to another operand, and not to metadata.
  bool acceptOperandComma();

 private:
  ir::Value readInteger(ir::Type type);
  ir::Value readFloat(ir::Type type);
  ir::Value readGlobal(ir::Op op, ir::Type type);
  ir::Value readBlockAddress(ir::Type type);
  ir::Value readBytes(ir::Type type);
  ir::Value readAggregate(ir::Type type);
  ir::Value readMember(ir::Type type);
  ir::Value readSplat(ir::Type type);
  ir::Value finishAggregate(ir::Type type, std::size_t firstMember);
  void requireType(bool fits, const char* what, ir::Type type) const;

  u8 readCondition(ir::Op op);
  ir::Value readSecond(ir::Type type);
  void readShuffleMask(ir::Inst& inst);
  void readGep(ir::Inst& inst);
  ir::Value readMemberAccess(ir::Op op);
  ir::Value emit(const ir::Inst& inst) {
    return depth_ == 0 ? builder_.append(inst) : builder_.appendFloating(inst);
  }

  Lexer& lex_;
  TypeReader& types_;
  Globals& globals_;
  ir::Module& module_;
  ir::Builder& builder_;
  Locals* locals_;
  std::vector<ir::Value> stack_;  // The operands of the lists being read.
  unsigned depth_ = 0;            // Of constants; 0 in an instruction.
};

}  // namespace lockstep::text
