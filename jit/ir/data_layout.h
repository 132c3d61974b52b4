#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "jit/ir/type.h"

namespace lockstep::ir {

/// Byte order, pointer widths and alignments, as LLVM's `target datalayout` string gives them.
class DataLayout {
 public:
  /// Empty if the string is malformed.
  static std::optional<DataLayout> parse(std::string_view text);

  bool bigEndian() const { return bigEndian_; }
  unsigned pointerBits(unsigned addressSpace = 0) const;
  /// The width of a scalar or of one lane, pointers included.
  unsigned scalarBits(Type type) const {
    return type.isPointer() ? pointerBits(type.addressSpace()) : type.bits();
  }
  /// Of a scalar or vector, in bytes.
  u64 alignment(Type type) const { return entryOf(type).alignment; }
  /// Any struct counts as one type here.
  u64 preferredAlignment(Type type) const {
    return type.kind() >= Type::Kind::Array ? preferredForStructs_ : entryOf(type).preferred;
  }

  bool operator==(const DataLayout&) const = default;

 private:
  struct Entry {
    char kind;  // i, f, v or p
    u32 key;    // The width, or a pointer's address space.
    u32 bits;
    u32 alignment;
    u32 preferred = alignment;

    bool operator==(const Entry&) const = default;
  };
  const Entry* find(char kind, u32 key) const;
  const Entry& pointerEntry(unsigned addressSpace) const;
  Entry entryOf(Type type) const;

  bool bigEndian_ = false;
  u32 preferredForStructs_ = 8;
  std::vector<Entry> entries_;  // Later entries override earlier ones.
};

/// Sizes and offsets of one module's types under one data layout. Sizes saturate at `kHugeSize`.
class TypeLayout {
 public:
  static constexpr u64 kHugeSize = u64{1} << 62;

  TypeLayout(const DataLayout& data, const TypeTable& types);

  /// Needed once the table has grown.
  void addNewTypes();

  const DataLayout& data() const { return *data_; }
  /// The bytes that a store writes.
  u64 storeSize(Type type) const;
  /// The distance between array elements.
  u64 allocSize(Type type) const;
  u64 alignment(Type type) const;
  /// What LLVM gives a variable whose definition states no alignment. Its optimiser relies on that.
  u64 variableAlignment(Type type) const;
  u64 memberOffset(Type aggregate, u64 index) const;

 private:
  struct Composite {
    u64 size = 0;
    u64 alignment = 1;
    u32 firstOffset = 0;
  };

  const DataLayout* data_;
  const TypeTable* types_;
  std::vector<Composite> composites_;
  std::vector<u64> offsets_;
};

}  // namespace lockstep::ir
