#pragma once

#include <set>
#include <string>

#include "jit/ir/module.h"

namespace lockstep::text {

/// Between double quotes, with escapes.
std::string quote(std::string_view bytes);
/// With quotes if it needs them.
std::string spellName(char sigil, std::string_view name);
/// Each of these ends in a space, unless it is empty.
std::string_view spell(ir::Linkage linkage);
std::string_view spell(ir::CallConv callConv);
/// Each of these starts with a space, unless it is empty.
std::string spellFlags(const ir::Inst& inst);
std::string spellAddressSpace(u32 space);

/// Spells one module's types and intrinsics, and gathers the lines that must introduce them.
class Speller {
 public:
  /// With `namesLongTypes`, a long struct gets a name, so that the text stays in proportion.
  Speller(const ir::Module& module, bool namesLongTypes);

  const ir::Module& module() const { return module_; }
  std::string type(ir::Type type);
  /// The name with its type suffixes.
  std::string intrinsic(const ir::Body& body, const ir::Inst& call);

  const std::string& typeDefinitions() const { return typeDefinitions_; }
  const std::string& declarations() const { return declarations_; }

 private:
  std::string spellComposite(ir::Type composite);
  std::string suffix(ir::Type type) const;

  const ir::Module& module_;
  bool namesLongTypes_;
  std::vector<std::string> composites_;
  std::set<std::string> opaqueNames_;
  unsigned namedCount_ = 0;
  std::set<std::string> declared_;
  std::string typeDefinitions_;
  std::string declarations_;
};

/// Whether LLVM 19 wants a size before the intrinsic's pointer. Later versions accept one.
bool takesSize(const ir::Inst& call);

}  // namespace lockstep::text
