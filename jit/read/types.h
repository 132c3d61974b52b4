#pragma once

#include "jit/ir/type.h"

/// What the readers of text and of bitcode decide alike, so that both give the same IR for one module.
namespace lockstep::read {

/// Knows which of a module's types Lockstep can take.
class TypeSupport {
 public:
  explicit TypeSupport(ir::TypeTable& table) : table_(table) {}

  /// Why Lockstep cannot take `type`. Empty if it can.
  std::string refusal(ir::Type type);
  /// Gives up on the definition being read if there is such a reason.
  void requireSupported(ir::Type type) {
    if (type.kind() >= ir::Type::Kind::Array) requireSupportedComposite(type);
  }
  /// The limit that a new array or struct passes. Empty if there is none.
  std::string excessOf(ir::Type composite);
  /// An opaque type if Lockstep has no such vector.
  ir::Type vectorOf(ir::Type element, u64 lanes, bool isScalable);

  std::string spell(ir::Type type) const { return table_.spell(type); }

 private:
  struct Facts {
    u32 depth = 0;
    u64 parts = 1;         // If it were written out in full.
    ir::Type unsupported;  // The part that is, or void.
  };

  void requireSupportedComposite(ir::Type composite);
  const Facts& factsOf(ir::Type composite);

  ir::TypeTable& table_;
  std::vector<Facts> facts_;
};

/// The number after `field`, which is "A", "G" or "P", in a data layout. 0 if there is none.
u64 addressSpaceIn(std::string_view dataLayout, std::string_view field);

/// The cause of the error for types or constants that are nested too deeply.
std::string tooDeep();

}  // namespace lockstep::read
