#include "isel/lower/arguments.h"

#include <algorithm>
#include "isel/legalise/carriers.h"

namespace lockstep::isel::lower {

/// Void for what is passed whole.
Type Pieces::partOf(Type leaf, const ir::Function& convention) const {
  return leaf.isVector() ? c_.abi.partOf(withoutPointers(leaf), convention) : ir::kVoid;
}

std::optional<VectorPieces> Pieces::cut(Type leaf, const ir::Function& convention) const {
  const Type part = partOf(leaf, convention);
  if (part.isVoid()) return std::nullopt;
  return VectorPieces(c_.folder(), c_.lowered(leaf), c_.lowered(part));
}

bool Pieces::differ(Type type, const ir::Function& first, const ir::Function& second) const {
  return std::ranges::any_of(c_.leavesOf(type), [&](const Leaf& leaf) {
    return partOf(leaf.original, first) != partOf(leaf.original, second);
  });
}

void Pieces::find(Type type, ir::Attributes attributes, const ir::Function& convention) {
  list.clear();
  const auto add = [&](Type leaf) {
    // This also refuses the types that Lockstep lacks.
    const Type lowered = c_.lowered(leaf);
    if (leaf.isPointer()) leaf = lowered;
    const std::optional<VectorPieces> pieces = cut(leaf, convention);
    if (!pieces) return list.push_back({leaf, attributes});
    for (unsigned i = 0; i < pieces->count(); ++i)
      list.push_back({pieces->type().isVector() ? pieces->type() : leaf.element(), pieces->attributes(i)});
  };
  if (type.isVoid()) return;
  if (!type.isAggregate()) return add(type);
  for (const Leaf& leaf : c_.leavesOf(type)) add(leaf.original);
}

bool Pieces::findForResult(Type type, ir::Attributes attributes, const ir::Function& convention,
                           ir::CallConv callConv) {
  find(type, attributes, convention);
  if (type.isVoid() || (!type.isVector() && (type.isPointer() || c_.folder().legality().isLegal(type))))
    return true;
  // The later slices of a wide register need no register of their own.
  const auto takesPlace = [](const Piece& piece) {
    return !piece.type.isVector() || !piece.attributes.has(ir::kLaterPiece);
  };
  std::vector<Type> parts;
  for (const Piece& piece : list) {
    if (takesPlace(piece)) parts.push_back(piece.type);
  }
  if (!c_.abi.placeResult(parts, attributes, callConv)) return false;
  auto part = parts.begin();
  for (Piece& piece : list) {
    const Type placed = takesPlace(piece) ? *part++ : piece.type;
    if (placed != piece.type) piece.widened = placed;
  }
  return true;
}

u32 Pieces::continuedResults() const {
  if (list.size() < 2) return 0;
  u32 continued = 0;
  unsigned position = 0;
  for (const Piece& piece : list) {
    if (!carrierOf(c_.folder(), piece.type).type.isVector()) continue;
    if (piece.attributes.has(ir::kLaterPiece)) continued |= 1U << position;
    ++position;
  }
  return continued;
}

void Pieces::split(Value value, const ir::Function& convention) {
  values.clear();
  const auto add = [&](Value part, Type leaf) {
    const std::optional<VectorPieces> pieces = cut(leaf, convention);
    if (!pieces) return values.push_back(part);
    for (const Value piece : pieces->split(part)) values.push_back(piece);
  };
  const Type type = c_.source().typeOf(value);
  if (!type.isAggregate()) return add(c_.get(value), type);
  const std::vector<Leaf> leaves = c_.leavesOf(type);
  for (std::size_t i = 0; i < leaves.size(); ++i) add(c_.parts(value)[i], leaves[i].original);
}

void Pieces::join(Value value, const ir::Function& convention) {
  auto next = values.begin();
  const auto take = [&](Type leaf) {
    const std::optional<VectorPieces> pieces = cut(leaf, convention);
    if (!pieces) return *next++;
    next += pieces->count();
    return pieces->join({next - pieces->count(), next});
  };
  const Type type = c_.source().typeOf(value);
  if (!type.isAggregate()) return c_.define(value, take(type));
  Values leaves;
  for (const Leaf& leaf : c_.leavesOf(type)) leaves.push_back(take(leaf.original));
  c_.define(value, leaves);
}

}  // namespace lockstep::isel::lower
