#pragma once

#include <map>
#include <string>
#include <vector>

#include "jit/support/bits.h"

namespace lockstep::ir {

inline constexpr unsigned kMaxIntegerBits = 4096;
inline constexpr unsigned kMaxVectorLanes = 4096;
inline constexpr unsigned kMaxAddressSpace = 8191;
inline constexpr unsigned kMaxNesting = 256;  ///< Of types and constants, so walks may recurse on them.

/// A type in one word. Scalars and vectors describe themselves, so the back end needs no table; arrays,
/// structs and opaque types are indices into their module's `TypeTable`.
class Type {
 public:
  enum class Kind : u8 { Void, Int, Float, Pointer, Array, Struct, Opaque };

  constexpr Type() = default;
  static constexpr Type integer(unsigned bits) { return {Kind::Int, bits}; }
  /// half, float, double, x86_fp80 or fp128, by width.
  static constexpr Type floating(unsigned bits) { return {Kind::Float, bits}; }
  /// The upper half of a float. Its width is half's, so code that goes by width must ask `isBfloat` first.
  static constexpr Type bfloat() { return fromRaw(floating(16).raw_ | kBfloatBit); }
  static constexpr Type pointer(unsigned addressSpace = 0) { return {Kind::Pointer, addressSpace}; }
  static constexpr Type vector(Type element, unsigned lanes) {
    return fromRaw(element.raw_ | lanes << kLaneShift);
  }
  static constexpr Type fromRaw(u32 raw) { return std::bit_cast<Type>(raw); }

  /// For a vector, the kind of its elements.
  constexpr Kind kind() const { return static_cast<Kind>(raw_ & lowMask(kKindBits)); }
  constexpr bool isVoid() const { return raw_ == 0; }
  /// These four also hold for vectors of the kind.
  constexpr bool isInt() const { return kind() == Kind::Int; }
  constexpr bool isFloat() const { return kind() == Kind::Float; }
  constexpr bool isBfloat() const { return (raw_ & kBfloatBit) != 0 && isFloat(); }
  constexpr bool isPointer() const { return kind() == Kind::Pointer; }
  constexpr bool isAggregate() const { return kind() == Kind::Array || kind() == Kind::Struct; }
  constexpr bool isVector() const { return kind() < Kind::Array && raw_ >> kLaneShift != 0; }

  /// The width of an integer or float, or of one lane.
  constexpr unsigned bits() const { return (raw_ >> kKindBits) & lowMask(kPayloadBits); }
  constexpr unsigned addressSpace() const { return bits(); }
  /// 1 for a scalar.
  constexpr unsigned lanes() const { return isVector() ? raw_ >> kLaneShift : 1; }
  constexpr unsigned totalBits() const { return bits() * lanes(); }
  /// A scalar is its own element.
  constexpr Type element() const { return isVector() ? fromRaw(raw_ & lowMask(kLaneShift)) : *this; }
  /// The same shape with other elements.
  constexpr Type withElement(Type scalar) const { return isVector() ? vector(scalar, lanes()) : scalar; }
  constexpr Type withIntBits(unsigned width) const { return withElement(integer(width)); }
  constexpr Type withLanes(unsigned count) const { return vector(element(), count); }

  constexpr u32 tableIndex() const { return raw_ >> kKindBits; }
  constexpr u32 raw() const { return raw_; }
  constexpr auto operator<=>(const Type&) const = default;

 private:
  friend class TypeTable;
  static constexpr unsigned kKindBits = 3;
  static constexpr unsigned kPayloadBits = 13;
  static constexpr u32 kBfloatBit = 1 << (kKindBits + kPayloadBits);
  static constexpr unsigned kLaneShift = kKindBits + kPayloadBits + 1;
  constexpr Type(Kind kind, u32 payload) : raw_(static_cast<u32>(kind) | payload << kKindBits) {}

  u32 raw_ = 0;
};

inline constexpr Type kVoid;
inline constexpr Type kI1 = Type::integer(1);
inline constexpr Type kI8 = Type::integer(8);
inline constexpr Type kI16 = Type::integer(16);
inline constexpr Type kI32 = Type::integer(32);
inline constexpr Type kI64 = Type::integer(64);
inline constexpr Type kF32 = Type::floating(32);
inline constexpr Type kF64 = Type::floating(64);
inline constexpr Type kBfloat = Type::bfloat();
inline constexpr Type kPtr = Type::pointer();

struct CompositeType {
  Type::Kind kind = Type::Kind::Opaque;
  bool packed = false;
  u64 count = 0;              ///< Elements of an array, or fields of a struct.
  std::vector<Type> members;  ///< A struct's fields, or an array's one element type.
  std::string spelling;       ///< Of an opaque type: `%name`, `token`, `<vscale x 4 x i32>`.

  Type member(u64 index) const { return members[kind == Type::Kind::Array ? 0 : index]; }
  auto operator<=>(const CompositeType&) const = default;
};

/// Interns composite types by structure: pointers are opaque, so a struct's name means nothing. A type's
/// members always have smaller indices than the type.
class TypeTable {
 public:
  Type array(Type element, u64 count);
  Type structure(std::vector<Type> fields, bool packed = false);
  /// A type without a body, or one that Lockstep does not support.
  Type opaque(std::string spelling);

  const CompositeType& operator[](Type type) const { return types_[type.tableIndex()]; }
  const std::vector<CompositeType>& all() const { return types_; }

  /// LLVM's spelling.
  std::string spell(Type type) const;

 private:
  Type intern(CompositeType type);

  std::vector<CompositeType> types_;
  std::map<CompositeType, u32> indices_;
};

/// LLVM's spelling of a scalar or vector type.
std::string spell(Type type);

}  // namespace lockstep::ir
