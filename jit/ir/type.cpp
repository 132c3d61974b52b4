#include "jit/ir/type.h"

#include "jit/support/strings.h"

namespace lockstep::ir {

Type TypeTable::array(Type element, u64 count) {
  return intern({.kind = Type::Kind::Array, .count = count, .members = {element}});
}

Type TypeTable::structure(std::vector<Type> fields, bool packed) {
  const u64 count = fields.size();
  return intern({.kind = Type::Kind::Struct, .packed = packed, .count = count, .members = std::move(fields)});
}

Type TypeTable::opaque(std::string spelling) { return intern({.spelling = std::move(spelling)}); }

Type TypeTable::intern(CompositeType type) {
  const auto [entry, isNew] = indices_.try_emplace(std::move(type), types_.size());
  if (isNew) types_.push_back(entry->first);
  return {entry->first.kind, entry->second};
}

std::string TypeTable::spell(Type type) const {
  if (type.kind() < Type::Kind::Array) return ir::spell(type);
  const CompositeType& composite = (*this)[type];
  if (type.kind() == Type::Kind::Opaque) return composite.spelling;
  if (type.kind() == Type::Kind::Array)
    return cat('[', composite.count, " x ", spell(composite.members[0]), ']');
  std::string fields;
  for (const Type field : composite.members) append(fields, fields.empty() ? " " : ", ", spell(field));
  if (!fields.empty()) fields += ' ';
  return composite.packed ? cat("<{", fields, "}>") : cat('{', fields, '}');
}

std::string spell(Type type) {
  if (type.isVector()) return cat('<', type.lanes(), " x ", spell(type.element()), '>');
  if (type.isInt()) return cat('i', type.bits());
  if (type.isPointer()) return type == kPtr ? "ptr" : cat("ptr addrspace(", type.addressSpace(), ')');
  if (!type.isFloat()) return type.isVoid() ? "void" : "aggregate";
  switch (type.bits()) {
    case 16: return type.isBfloat() ? "bfloat" : "half";
    case 32: return "float";
    case 64: return "double";
    case 80: return "x86_fp80";
    default: return "fp128";
  }
}

}  // namespace lockstep::ir
