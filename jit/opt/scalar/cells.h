#pragma once

#include "jit/opt/graph/graph.h"

namespace lockstep::opt {

/// Some bytes of a variable, and the type that they are accessed as. A copy or a fill has no type.
struct Slice {
  u32 end() const { return offset + size; }
  bool operator==(const Slice&) const = default;

  u32 offset = 0;
  u32 size = 0;
  Type type;
};

/// Divides the bytes that `accesses` touch into cells with a type each, in order. The choice only affects
/// speed.
std::vector<Slice> chooseCells(const Context& context, std::span<const Slice> accesses);

/// The bytes `part` of a value that stands for `whole`, as the part's type.
Value extractSlice(Graph& g, Value value, const Slice& whole, const Slice& part);
/// `value` with the bytes `part` replaced.
Value insertSlice(Graph& g, Value value, const Slice& whole, Value member, const Slice& part);

}  // namespace lockstep::opt
