#pragma once

#include <optional>

#include "isel/lower/context.h"
#include "isel/lower/vector_pieces.h"

namespace lockstep::isel::lower {

/// A scalar or vector that is passed by itself.
struct Piece {
  Type type;  ///< As the IR spells it, but with integers for pointers.
  ir::Attributes attributes;
  Type widened;  ///< The format in which a float is returned, if that is not its own.
};

/// Splits one argument or result into the pieces in which it travels, and joins them again. Each
/// `convention` is the function whose attributes say which vector registers there are.
class Pieces {
 public:
  explicit Pieces(Context& context) : c_(context) {}

  /// Fills `list`.
  void find(Type type, ir::Attributes attributes, const ir::Function& convention);
  /// The same for a result. False if it goes through memory instead.
  bool findForResult(Type type, ir::Attributes attributes, const ir::Function& convention,
                     ir::CallConv callConv);
  /// The `detail` in the attributes of the result in `list`: see lowered_ops.def.
  u32 continuedResults() const;
  /// Whether the two functions cut the vectors in `type` in different ways.
  bool differ(Type type, const ir::Function& first, const ir::Function& second) const;

  /// Fills `values` from the source's `value`.
  void split(Value value, const ir::Function& convention);
  /// Defines the source's `value` from `values`.
  void join(Value value, const ir::Function& convention);

  std::vector<Piece> list;
  Values values;

 private:
  Type withoutPointers(Type leaf) const { return leaf.isPointer() ? c_.lowered(leaf) : leaf; }
  Type partOf(Type leaf, const ir::Function& convention) const;
  std::optional<VectorPieces> cut(Type leaf, const ir::Function& convention) const;

  Context& c_;
};

}  // namespace lockstep::isel::lower
