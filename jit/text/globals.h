#pragma once

#include "jit/read/module_reader.h"
#include "jit/text/lexer.h"
#include "jit/text/name_table.h"

namespace lockstep::text {

/// The names of a module's globals, and the uses that cannot be settled where they stand.
struct Globals {
  /// In an initializer, of a global that may come later.
  struct EarlyUse {
    ir::Value value;
    Token name;
  };

  /// Fails if there is no such global.
  ir::GlobalId use(const Token& name, const Lexer& lexer);

  read::Uses& uses;
  NameTable names;
  std::vector<EarlyUse> earlyUses;
  std::vector<Token> blockNames;  ///< The `block` of a block address is an index into these.
  bool allDeclared = false;
};

}  // namespace lockstep::text
