#include "jit/text/globals.h"

#include "jit/support/strings.h"

namespace lockstep::text {

ir::GlobalId Globals::use(const Token& name, const Lexer& lexer) {
  const ir::GlobalId id = names.find(name.text);
  if (id == kNone) {
    lexer.fail(name.place, name.text.starts_with("llvm.")
                               ? cat("the intrinsic '@", name.text, "' can only be called")
                               : cat("'@", name.text, "' is neither defined nor declared"));
  }
  uses.isUsed[id] = true;
  return id;
}

}  // namespace lockstep::text
