#include "jit/read/types.h"

#include <algorithm>
#include <charconv>

#include "jit/support/failure.h"

namespace lockstep::read {

using ir::Type;

namespace {

/// Named types can double at each level, so a short input can describe a type that no walk would finish.
constexpr u64 kMaxTypeParts = u64{1} << 20;

/// What to add of an unsupported type, such as `i5000` or `<5000 x i8>`, if only its size is at fault.
std::string limitPassedBy(std::string_view name) {
  u64 lanes = 0;
  if (name.starts_with('<')) std::from_chars(name.begin() + 1, name.end(), lanes);
  if (lanes > ir::kMaxVectorLanes)
    return cat(", with more than ", ir::kMaxVectorLanes, " lanes (the limit on vector length)");
  if (name.starts_with('i') || (lanes != 0 && name.find(" x i") != std::string_view::npos))
    return cat(", with more than ", ir::kMaxIntegerBits, " bits (the limit on integer width)");
  return {};
}

}  // namespace

u64 addressSpaceIn(std::string_view dataLayout, std::string_view field) {
  u64 space = 0;
  for (const std::string_view part : split(dataLayout, "-")) {
    if (part.starts_with(field)) std::from_chars(part.begin() + field.size(), part.end(), space);
  }
  return space;
}

std::string tooDeep() {
  return cat("nested more than ", ir::kMaxNesting, " levels deep (the limit on nesting)");
}

void TypeSupport::requireSupportedComposite(Type composite) {
  if (!factsOf(composite).unsupported.isVoid()) unsupported(refusal(composite));
}

std::string TypeSupport::refusal(Type type) {
  if (type.kind() < Type::Kind::Array || factsOf(type).unsupported.isVoid()) return {};
  const std::string name(spell(factsOf(type).unsupported));
  return cat("the type ", name, limitPassedBy(name));
}

const TypeSupport::Facts& TypeSupport::factsOf(Type composite) {
  while (facts_.size() <= composite.tableIndex()) {
    const ir::CompositeType& type = table_.all()[facts_.size()];
    Facts facts;
    if (type.kind == Type::Kind::Opaque && !type.spelling.starts_with('%'))
      facts.unsupported = table_.opaque(type.spelling);
    for (const Type member : type.members) {
      const Facts inner = member.kind() >= Type::Kind::Array ? facts_[member.tableIndex()] : Facts{};
      facts.depth = std::max(facts.depth, inner.depth + 1);
      facts.parts += inner.parts;
      if (facts.unsupported.isVoid()) facts.unsupported = inner.unsupported;
    }
    facts_.push_back(facts);
  }
  return facts_[composite.tableIndex()];
}

std::string TypeSupport::excessOf(Type composite) {
  const Facts& facts = factsOf(composite);
  if (facts.depth > ir::kMaxNesting) return tooDeep();
  if (facts.parts > kMaxTypeParts)
    return cat("a type has more than ", kMaxTypeParts, " parts (the limit on type size)");
  return {};
}

Type TypeSupport::vectorOf(Type element, u64 lanes, bool isScalable) {
  if (isScalable || lanes > ir::kMaxVectorLanes || element.kind() == Type::Kind::Opaque)
    return table_.opaque(cat(isScalable ? "<vscale x " : "<", lanes, " x ", spell(element), '>'));
  return Type::vector(element, lanes);
}

}  // namespace lockstep::read
