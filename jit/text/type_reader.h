#pragma once

#include <optional>

#include "jit/ir/module.h"
#include "jit/read/types.h"
#include "jit/text/lexer.h"
#include "jit/text/name_table.h"

namespace lockstep::text {

/// What a function type says beside its result.
struct FunctionShape {
  bool present = false;
  bool variadic = false;
  std::vector<ir::Type> params;
};

/// Reads types. A named type's definition is read when the name is first used, so order does not matter.
class TypeReader : public read::TypeSupport {
 public:
  TypeReader(Lexer& lexer, ir::Module& module) : TypeSupport(module.types), lex_(lexer), module_(module) {}

  /// The type of a value. Gives up on the definition being read if the type is unsupported.
  ir::Type read() {
    const Place place = lex_.place();
    const ir::Type type = readAny();
    if (type.isVoid() || type.kind() >= ir::Type::Kind::Array) checkValueType(type, place);
    return type;
  }
  /// Any type, void and unsupported ones too. With `shape` also a function type, whose result it gives.
  ir::Type readAny(FunctionShape* shape = nullptr) {
    ir::Type type = ir::kPtr;
    if (lex_.at(Tok::IntType) && lex_.token().number - 1 < ir::kMaxIntegerBits) {
      type = ir::Type::integer(lex_.take());
    } else if (!lex_.accept(Tok::Ptr)) {
      type = readBase();
    }
    pointee_ = {};
    return atSuffix() ? readSuffixes(type, shape) : type;
  }
  /// What the type just read points to, if it was written as a typed pointer; or else void.
  ir::Type pointee() const { return pointee_; }
  /// `addrspace(N)`, or 0 if that does not follow.
  u32 readAddressSpace();

  /// At `%name = type`: notes the definition and passes it.
  void noteDefinition();
  /// Reads the definitions that nothing used, for their errors.
  void readUnusedDefinitions();

 private:
  struct Definition {
    std::string_view name;
    Place place;
    std::optional<ir::Type> type;
    bool beingRead = false;
  };

  bool atSuffix() const { return lex_.at(Tok::Star) || lex_.at(Tok::LParen) || lex_.at(Tok::AddrSpace); }
  void checkValueType(ir::Type type, Place place);
  ir::Type readBase();
  ir::Type readSuffixes(ir::Type type, FunctionShape* shape);
  void readParameters(FunctionShape& shape);
  ir::Type readMember();
  ir::Type readStruct(bool packed);
  ir::Type readVector();
  ir::Type readNamed();
  ir::Type resolve(u32 definition, Place use);
  void findAllDefinitions();
  void skipBase();
  ir::Type checked(ir::Type composite);

  Lexer& lex_;
  ir::Module& module_;
  NameTable names_;
  std::vector<Definition> definitions_;
  ir::Type pointee_;
  unsigned depth_ = 0;
  unsigned openDefinitions_ = 0;
  bool foundAll_ = false;
};

}  // namespace lockstep::text
