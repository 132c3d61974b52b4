#pragma once

#include <unordered_map>

#include <optional>
#include "jit/opt/analysis/effects.h"

namespace lockstep::opt {

/// The bytes that an access touches.
struct Location {
  static constexpr u64 kUnknownSize = ~u64{0};  ///< It may also reach below its start.

  /// Whether it evidently holds all of `other`.
  bool covers(const Location& other) const {
    return base == other.base && size != kUnknownSize && other.size <= size &&
           static_cast<u64>(other.offset) - offset <= size - other.size;
  }

  Value base = kNoValue;
  i64 offset = 0;
  u64 size = kUnknownSize;
  Value origin = kNoValue;  ///< What `base` was derived from. kNoValue if it could be anything.
  u32 tag = kNone;
};

/// Which accesses may touch the same memory. It stays right while passes replace and add instructions, but
/// knows less of the new ones.
class Aliasing {
 public:
  /// With `followsParameters`, `isCaptured` also knows of parameters that may alias.
  explicit Aliasing(const Graph& graph, bool followsParameters = false);

  Location locate(Value pointer, u64 size = Location::kUnknownSize, u32 tag = kNone) const;
  /// Of a load or store, or of what a memcpy, memmove or memset writes.
  Location accessedBy(Value access) const;

  bool mayAlias(const Location& a, const Location& b) const;
  bool mayWrite(Value inst, const Location& location) const;
  bool mayRead(Value inst, const Location& location) const;

  /// Whether it is memory that only this call can reach, and only through pointers of a known origin.
  bool isPrivate(Value origin) const;
  /// Whether a copy of a pointer from `origin` may be kept where the function does not see it.
  bool isCaptured(Value origin) const {
    return index(origin) >= captured_.size() || captured_[index(origin)];
  }
  /// An alloca, or a parameter that is passed by value.
  bool isInFrame(Value origin) const;

 private:
  enum class Kind : u8 {
    Unknown,
    Outside,    // A pointer that was loaded or returned, or made of an integer.
    Parameter,  // Unless it is Local.
    Declared,   // A variable of another module. Two may be the same.
    Global,
    Local,  // In the frame, fresh from the heap, or a noalias parameter.
  };

  Kind kindOf(Value origin) const;
  Value originOf(Value pointer) const;
  void findOrigins(std::span<const Value> merges, std::span<const Value> sums);
  void noteCaptures(Value user);
  bool tagsMayAlias(u32 a, u32 b) const;
  bool mayReach(Value inst, const Effects& effects, bool writes, const Location& location) const;

  const Graph& g_;
  std::vector<Value> origins_;
  std::vector<bool> captured_;
  mutable std::unordered_map<u64, bool> tagPairs_;
};

/// If `size` bytes at the pointer can be read wherever it is defined: the logarithm of its sure alignment.
std::optional<u8> readableAlignment(const Graph& g, Value pointer, u64 size);
/// The size of an alloca whose count is constant.
std::optional<u64> sizeOfAlloca(const Graph& g, Value alloca);

}  // namespace lockstep::opt
