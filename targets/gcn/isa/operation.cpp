#include "targets/gcn/isa/operation.h"

#include <algorithm>

namespace lockstep::targets::gcn {
namespace {

using namespace access_column;

constexpr Row plainRow(std::string_view name, Group group, std::string_view signature, u16 traits) {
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

constexpr u8 bitsOf(char letter) { return letter == 'h' || letter == 'e' ? 16 : 32 * registersOf(letter); }

/// Completes `flow` with the widths that the signature gives.
constexpr Row withFlow(Row row, FlowRule flow) {
  if (!flow.isWordwise()) {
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

// clang-format off
#define ARITHMETIC(group, name, signature, traits, ...) \
  withFlow(plainRow(#name, Group::group, signature, traits), {.flow = Flow::__VA_ARGS__})
#define SCALAR(...) ARITHMETIC(Scalar, __VA_ARGS__),
#define INTEGER(...) ARITHMETIC(Integer, __VA_ARGS__),
#define FLOAT(...) ARITHMETIC(Float, __VA_ARGS__),
#define CONVERSION(...) ARITHMETIC(Conversion, __VA_ARGS__),
#define DIVISION(...) ARITHMETIC(Division, __VA_ARGS__),
#define COMPARE(name, signature, traits, type, relations, ...) \
  withComparison(ARITHMETIC(Compare, name, signature, traits, __VA_ARGS__), {Comparison::Type::type, relations}),
#define MEMORY(name, signature, addressing, access) \
  withAccess(plainRow(#name, Group::Memory, signature, 0), Addressing::addressing, access),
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
      return given == (access.atomic == CompareSwap || access.atomic == MaskOr ? 2 : 1) * words;
  }
  return true;
}
static_assert(std::ranges::all_of(kRows, [](const Row& row) {
  return row.group != Group::Memory || (row.addressing != Addressing::None && accessFitsSignature(row));
}));

}  // namespace

std::span<const Row> rows() { return kRows; }

}  // namespace lockstep::targets::gcn
