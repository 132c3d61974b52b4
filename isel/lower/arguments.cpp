// The pieces and the types in which arguments and results travel. A `convention` is the function whose
// attributes say which vector registers there are.
#include <algorithm>

#include "isel/lower/abi.h"
#include "isel/lower/lowering.h"

namespace lockstep::isel::lower {
namespace {

constexpr Type kQuad = Type::floating(128);
/// No ABI has registers for more.
constexpr unsigned kMaxBitsInRegisters = 1024;

}  // namespace

Type Lowering::partOf(Type leaf, const ir::Function& convention) const {
  if (leaf.isPointer()) leaf = lowered(leaf);
  return leaf.isVector() ? f_.traits().abi->partOf(leaf, convention) : leaf;
}

VectorPieces Lowering::cut(Type vector, const ir::Function& convention) const {
  return {f_, lowered(vector), lowered(partOf(vector, convention))};
}

/// Fills `pieces_`.
void Lowering::findPieces(Type type, ir::Attributes attributes, const ir::Function& convention) {
  pieces_.clear();
  const auto add = [&](Type leaf) {
    if (!isCut(leaf)) return pieces_.push_back({leaf, attributes});
    const VectorPieces pieces = cut(leaf, convention);
    for (unsigned i = 0; i < pieces.count(); ++i)
      pieces_.push_back({pieces.type().isVector() ? pieces.type() : leaf.element(), pieces.attributes(i)});
  };
  if (type.isVoid()) return;
  if (!type.isAggregate()) return add(type);
  for (const Leaf& leaf : leavesOf(type)) add(leaf.original);
}

/// Fills `pieces_`. False if the result goes through memory instead.
bool Lowering::findResultPieces(Type type, ir::Attributes attributes, const ir::Function& convention,
                                ir::CallConv callConv) {
  const Abi* abi = f_.traits().abi;
  findPieces(type, attributes, convention);
  if (abi == nullptr) return !returnsInMemory(type, attributes);
  if (type.isVoid() || (!type.isVector() && (type.isPointer() || f_.traits().isLegal(type)))) return true;
  // A register's later slices take no further one.
  const auto takesPlace = [](const Piece& piece) {
    return !piece.original.isVector() || !piece.attributes.has(ir::kLaterPiece);
  };
  std::vector<Type> parts;
  for (const Piece& piece : pieces_) {
    if (takesPlace(piece))
      parts.push_back(piece.original.isPointer() ? lowered(piece.original) : piece.original);
  }
  if (!abi->placeResult(parts, callConv)) return false;
  auto part = parts.begin();
  for (Piece& piece : pieces_) {
    const Type placed = takesPlace(piece) ? *part++ : piece.original;
    if (placed.isFloat() && placed != piece.original) piece.widened = placed;
  }
  return true;
}

/// The `detail` of a result in `pieces_`.
u32 Lowering::continuedResults() const {
  u32 continued = 0;
  unsigned position = 0;
  for (const Piece& piece : pieces_) {
    if (f_.traits().abi != nullptr && abiType(piece.original, {}).isVector())
      continued |= (piece.attributes.has(ir::kLaterPiece) ? 1U : 0U) << position++;
  }
  return continued;
}

/// Fills `pieceValues_`.
void Lowering::splitIntoPieces(Value value, const ir::Function& convention) {
  pieceValues_.clear();
  const auto add = [&](Value part, Type leaf) {
    if (!isCut(leaf)) return pieceValues_.push_back(part);
    for (const Value piece : cut(leaf, convention).split(part)) pieceValues_.push_back(piece);
  };
  const Type type = source().typeOf(value);
  if (!type.isAggregate()) return add(get(value), type);
  const std::vector<Leaf> leaves = leavesOf(type);
  for (std::size_t i = 0; i < leaves.size(); ++i) add(parts(value)[i], leaves[i].original);
}

/// Defines `value` from `pieceValues_`.
void Lowering::joinPieces(Value value, const ir::Function& convention) {
  auto next = pieceValues_.begin();
  const auto take = [&](Type leaf) {
    if (!isCut(leaf)) return *next++;
    const VectorPieces pieces = cut(leaf, convention);
    next += pieces.count();
    return pieces.join({next - pieces.count(), next});
  };
  const Type type = source().typeOf(value);
  if (!type.isAggregate()) return define(value, take(type));
  Values leaves;
  for (const Leaf& leaf : leavesOf(type)) leaves.push_back(take(leaf.original));
  define(value, leaves);
}

bool Lowering::fitsResultRegisters(Type type, ir::Attributes attributes) const {
  const Traits& traits = f_.traits();
  std::vector<Type> scalars;
  for (const Leaf& leaf : leavesOf(type)) {
    const bool isFloatVector = leaf.original.isVector() && leaf.original.isFloat();
    if (travelsByAddress(leaf.original) || (isFloatVector && traits.passesVectorsAsIntegers) ||
        leaf.type.totalBits() > kMaxBitsInRegisters) {
      return false;
    }
    const Type passed = abiType(leaf.original, {});
    const Type lane = passed.element();
    if (lane.isFloat() || lane.bits() <= 32) {
      scalars.insert(scalars.end(), passed.lanes(), lane.isFloat() ? lane : ir::kI32);
    } else {
      scalars.insert(scalars.end(), passed.lanes() * divideUp(lane.bits(), traits.registerBits),
                     traits.registerType());
    }
  }
  return traits.fitsResultRegisters(scalars, attributes);
}

/// For a target without an `Abi`.
bool Lowering::returnsInMemory(Type type, ir::Attributes attributes) const {
  const Traits& traits = f_.traits();
  if (type.isVoid() || type.isPointer() ? !type.isVector() : traits.isLegal(type)) return false;
  if (traits.fitsResultRegisters != nullptr) return !fitsResultRegisters(type, attributes);
  u64 registers = 0;
  for (const Leaf& leaf : leavesOf(type)) {
    const Type passed = abiType(leaf.original, {});
    registers += passed.lanes() * divideUp(passed.bits(), traits.registerBits);
  }
  return registers > traits.resultRegisters;
}

u8 Lowering::resultAlignLog2(Type type) const {
  return std::min<u8>(floorLog2(layout_.alignment(type)), f_.traits().stackAlignLog2);
}

bool Lowering::travelsByAddress(Type type) const {
  return type == kQuad && f_.traits().quadAbi == QuadAbi::Memory;
}

/// The type in which a scalar or vector of the IR travels.
Type Lowering::abiType(Type original, ir::Attributes attributes) const {
  const Traits& traits = f_.traits();
  const Type type = lowered(original);
  if (type.isVector()) {
    const bool isWhole =
        traits.passesVectorsAsIntegers && type.bits() % 8 == 0 && type.totalBits() <= kMaxBitsInRegisters;
    return isWhole ? Type::integer(type.totalBits()) : type;
  }
  if (original == kQuad && traits.quadAbi != QuadAbi::Integer)
    return traits.quadAbi == QuadAbi::Memory ? traits.addressType() : Type::vector(ir::kF64, 2);
  if (original.isFloat() && type.isInt() && traits.abi != nullptr) return traits.abi->carrierOf(original);
  if (type.isInt() && (attributes.has(ir::kZeroExt) || attributes.has(ir::kSignExt))) {
    return Type::integer(type.bits() <= traits.extendedBits ? traits.extendedBits
                                                            : alignUp(type.bits(), traits.registerBits));
  }
  return type == ir::kI1 ? Type::integer(traits.narrowestBits) : type;
}

Value Lowering::toAbiType(Value part, Type original, ir::Attributes attributes) {
  const Type type = abiType(original, attributes);
  if (type == f_.typeOf(part)) return part;
  if (original.isVector()) return f_.bitcast(part, type);
  if (!travelsByAddress(original))
    return f_.bitcast(f_.resize(part, Type::integer(type.totalBits()), attributes.has(ir::kSignExt)), type);
  const u8 alignLog2 = f_.traits().stackAlignLog2;
  const Value copy = f_.addSlot({kQuad.bits() / 8, alignLog2});
  f_.store(part, {copy, 0, alignLog2});
  return copy;
}

Value Lowering::fromAbiType(Value piece, Type original) {
  const Type type = lowered(original);
  if (type == f_.typeOf(piece)) return piece;
  if (original.isVector()) return f_.bitcast(piece, type);
  return travelsByAddress(original)
             ? f_.load(type, {piece, 0, f_.traits().stackAlignLog2})
             : f_.resize(f_.bitcast(piece, Type::integer(f_.typeOf(piece).totalBits())), type);
}

ir::Attributes Lowering::abiAttributes(Type original, ir::Attributes attributes) const {
  if (original == kQuad && f_.traits().quadAbi == QuadAbi::Doubles) return {.alignLog2 = 4};
  const Type pointee = module_.attributeDetails[attributes.detail].pointee;
  attributes.detail = pointee.isVoid() ? 0 : std::min(layout_.allocSize(pointee), kMaxFrameBytes);
  if (attributes.alignLog2 == ir::kNaturalAlign && !pointee.isVoid())
    attributes.alignLog2 = floorLog2(layout_.alignment(pointee));
  return attributes;
}

}  // namespace lockstep::isel::lower
