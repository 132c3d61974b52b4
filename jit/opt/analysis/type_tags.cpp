// A tag is a base type, an access type and an offset. A type is a name, and then pairs of a member's type and
// its offset; a scalar's one member is its parent. From the base type, the member at the offset leads down to
// the access type and on to the root. Two accesses alias if one's path meets the other's base type at its
// offset.
#include "jit/opt/analysis/type_tags.h"

#include <algorithm>
#include <optional>

namespace lockstep::opt {
namespace {

using Kind = ir::MetadataOperand::Kind;

/// Types may form a cycle.
constexpr unsigned kMaxPath = 64;

struct Place {
  u64 type;
  u64 offset;
};

/// LLVM makes one node of all that are spelt alike, so text may give a type twice. Members' types are not
/// compared.
bool mayBeSame(const ir::Module& module, u64 a, u64 b) {
  const auto agree = [](const ir::MetadataOperand& x, const ir::MetadataOperand& y) {
    return x.kind == y.kind && (x.kind == Kind::Node || (x.number == y.number && x.text == y.text));
  };
  return std::ranges::equal(module.metadata[a], module.metadata[b], agree);
}

std::optional<Place> baseOf(const ir::Module& module, u32 tag) {
  const ir::MetadataNode& node = module.metadata[tag];
  // An old tag is its own scalar type.
  if (node.size() >= 2 && node[0].kind == Kind::String) return Place{tag, 0};
  if (node.size() < 3 || node[0].kind != Kind::Node || node[2].kind != Kind::Number) return std::nullopt;
  return Place{node[0].number, node[2].number};
}

/// Whether it accesses its base type as such, and so every member.
bool isWhole(const ir::Module& module, u32 tag) {
  const ir::MetadataNode& node = module.metadata[tag];
  return node[0].kind == Kind::String || node[1].kind != Kind::Node ||
         mayBeSame(module, node[0].number, node[1].number);
}

struct Walk {
  std::optional<u64> offsetInOther;  // Where it met the other's base type.
  std::optional<u64> root;
};

Walk walk(const ir::Module& module, Place place, u64 otherType) {
  for (unsigned step = 0; step < kMaxPath; ++step) {
    if (place.type == otherType) return {place.offset};
    if (mayBeSame(module, place.type, otherType)) break;
    const ir::MetadataNode& node = module.metadata[place.type];
    if (node.empty() || node[0].kind != Kind::String) break;
    if (node.size() == 1) return {std::nullopt, place.type};
    std::optional<Place> member;
    for (std::size_t i = 1; i < node.size(); i += 2) {
      const u64 start = i + 1 < node.size() ? node[i + 1].number : 0;
      if (node[i].kind == Kind::Node && start <= place.offset)
        member = {node[i].number, place.offset - start};
    }
    if (!member) break;
    place = *member;
  }
  return {};
}

}  // namespace

bool typeTagsMayAlias(const ir::Module& module, u32 a, u32 b) {
  const std::optional<Place> first = baseOf(module, a);
  const std::optional<Place> second = baseOf(module, b);
  if (!first || !second) return true;
  const Walk down = walk(module, *first, second->type);
  if (down.offsetInOther) return down.offsetInOther == second->offset || isWhole(module, b);
  const Walk up = walk(module, *second, first->type);
  if (up.offsetInOther) return up.offsetInOther == first->offset || isWhole(module, a);
  return !down.root || down.root != up.root;
}

}  // namespace lockstep::opt
