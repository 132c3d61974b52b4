#include "targets/gcn/isa/operation.h"

#include <algorithm>

namespace lockstep::targets::gcn {
namespace {

using namespace access_column;

constexpr Row plainRow(std::string_view name, Group group, std::string_view signature, u32 traits = 0) {
  Row row{.name = name, .group = group, .traits = traits};
  std::size_t i = 0;
  for (; signature[i] != ':'; ++i) {
    if (signature[i] == 'm') {
      row.writesMask = true;
    } else {
      row.result = signature[i];
    }
  }
  for (std::size_t source = 0; ++i < signature.size(); ++source) row.sources[source] = signature[i];
  return row;
}

constexpr u8 bitsOf(char letter) { return isHalf(letter) ? 16 : 32 * registersOf(letter); }

/// Completes `flow` with the widths that the signature gives.
constexpr Row withFlow(Row row, FlowRule flow) {
  if (!flow.isWordwise() || row.group != Group::Scalar) {
    if (row.sources[0] != 0) flow.bits = std::max(bitsOf(row.sources[0]), bitsOf(row.sources[1]));
    if (row.result != 0) flow.resultBits = bitsOf(row.result);
  }
  if (flow.bits == 16) flow.readBits = 0xffff;
  row.flow = flow;
  return row;
}

constexpr Row withComparison(Row row, Comparison comparison) {
  row.comparison = comparison;
  return row;
}

constexpr Row withAccess(Row row, Addressing addressing, MemoryAccess access) {
  row.addressing = addressing;
  row.access = access;
  return row;
}

constexpr Row withBase(Row row, Opcode base) {
  row.base = base;
  return row;
}

constexpr Row waitRow(Row row, Counters counters) {
  row.counters = counters;
  if (counters != Counters::All) row.traits |= kImmediate;
  return row;
}

constexpr Row withShape(Row row, MatrixShape shape) {
  row.matrix = shape;
  return row;
}

// clang-format off
#define ARITHMETIC(group, name, signature, traits, ...) \
  withFlow(plainRow(#name, Group::group, signature, traits), {.flow = Flow::__VA_ARGS__})
#define SCALAR(...) ARITHMETIC(Scalar, __VA_ARGS__),
#define INTEGER(...) ARITHMETIC(Integer, __VA_ARGS__),
#define FLOAT(...) ARITHMETIC(Float, __VA_ARGS__),
#define CONVERSION(...) ARITHMETIC(Conversion, __VA_ARGS__),
#define DIVISION(...) ARITHMETIC(Division, __VA_ARGS__),
#define DOT(...) ARITHMETIC(Dot, __VA_ARGS__),
#define PACKED(name, signature, traits, base) withBase(plainRow(#name, Group::Packed, signature, traits), Opcode::base),
#define UNIFORM(name, signature, traits, base) \
  withBase(ARITHMETIC(Uniform, name, signature, traits, Opaque), Opcode::base),
#define COMPOSITE(name, signature, traits) plainRow(#name, Group::Composite, signature, traits),
#define MATRIX(name, size, depth, blocks, a, b, result, traits) \
  withShape(plainRow(#name, Group::Matrix, "1:111", traits), {size, depth, blocks, Element::a, Element::b, Element::result}),
#define WAIT(name, signature, counters) waitRow(plainRow(#name, Group::Wait, signature), Counters::counters),
#define HINT(name, signature, traits) plainRow(#name, Group::NoEffect, signature, traits),
#define COMPARE(name, signature, traits, type, relations, ...) \
  withComparison(ARITHMETIC(Compare, name, signature, traits, __VA_ARGS__), {Comparison::Type::type, relations}),
#define MEMORY(name, signature, addressing, access, ...) \
  withAccess(plainRow(#name, Group::Memory, signature __VA_OPT__(,) __VA_ARGS__), Addressing::addressing, access),
#define CROSS_LANE(name, signature, traits) plainRow(#name, Group::CrossLane, signature, traits),
#define CONTROL(name, traits) plainRow(#name, Group::Control, ":", traits),
#define NO_EFFECT(name, traits) plainRow(#name, Group::NoEffect, ":", traits),
// clang-format on

constexpr Row kRows[] = {
#include "targets/gcn/isa/operations.def"
};
#undef ARITHMETIC

/// Whether a memory row has an access, and registers for just the data that it moves.
constexpr bool accessFitsSignature(const Row& row) {
  const MemoryAccess& access = row.access;
  const unsigned words = (access.bytes + 3) / 4 * (access.pairStride != 0 ? 2 : 1);
  if (registersOf(row.result) != (access.returns == Never ? 0 : words)) return false;
  // The simulator's scalar unit only loads.
  if (row.addressing == Addressing::Scalar || row.addressing == Addressing::ScalarBuffer)
    return access.kind == MemoryAccess::Kind::Load;
  const unsigned given = registersOf(row.sources[0]) + registersOf(row.sources[1]);
  switch (access.kind) {
    case MemoryAccess::Kind::None: return false;
    case MemoryAccess::Kind::Load: break;
    case MemoryAccess::Kind::Store: return given == words;
    case MemoryAccess::Kind::Atomic:
      if (row.has(kCountsLanes)) return given == 0;
      if (access.atomic == WrappedSub) return given == words || given == 2 * words;
      return given == (comparesAtomically(access.atomic) || access.atomic == MaskOr ? 2 : 1) * words;
  }
  return true;
}
static_assert(std::ranges::all_of(kRows, [](const Row& row) {
  return row.group != Group::Memory || (row.addressing != Addressing::None && accessFitsSignature(row));
}));

}  // namespace

std::span<const Row> rows() { return kRows; }

}  // namespace lockstep::targets::gcn
