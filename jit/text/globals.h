#pragma once

#include "jit/ir/module.h"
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
  struct BlockAddressUse {
    ir::GlobalId user;
    ir::Value value;
    Token block;
  };

  /// Fails if there is no such global.
  ir::GlobalId use(const Token& name, const Lexer& lexer);

  NameTable names;
  std::vector<bool> used;
  std::vector<EarlyUse> earlyUses;
  std::vector<BlockAddressUse> blockAddresses;
  /// The global whose definition is being read.
  ir::GlobalId current = kNone;
  bool allDeclared = false;
  /// Whether `llvm.AMDGPU.*` is called, which dates the module to before kernels were marked.
  bool hasUnmarkedKernels = false;
};

}  // namespace lockstep::text
