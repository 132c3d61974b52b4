#include "tools/debug/source_types.h"

#include "jit/support/strings.h"

namespace lockstep::debug {
namespace {

using sim::wave::DebugInfo;
using Kind = DebugInfo::Type::Kind;

constexpr unsigned kMaxNesting = 64;

/// `declarator` is what C writes around a name, as in `(*rows)[4]`.
std::string declaration(const DebugInfo& info, u32 index, std::string declarator, bool expands,
                        unsigned depth = 0) {
  const auto with = [&](const std::string& name) {
    return cat(name, declarator.empty() || declarator.find_first_of("*&[") == 0 ? "" : " ", declarator);
  };
  if (index == kNone || depth == kMaxNesting) return with("void");
  const DebugInfo::Type& type = info.types[index];
  if (type.kind == Kind::Pointer) {
    declarator.insert(0, type.isReference ? "&" : "*");
    if (type.element != kNone && info.types[type.element].kind == Kind::Array)
      declarator = cat('(', declarator, ')');
    return declaration(info, type.element, declarator, expands, depth + 1);
  }
  if (type.kind == Kind::Array || (type.kind == Kind::Vector && type.name.empty()))
    return declaration(info, type.element, cat(declarator, '[', type.count, ']'), expands, depth + 1);
  if (type.kind == Kind::Struct && (expands || type.name.empty())) {
    std::string text = cat("struct ", type.name, type.name.empty() ? "{" : " {");
    for (const DebugInfo::Type::Member& member : type.members) {
      append(text, ' ', declaration(info, member.type, member.name, false, depth + 1),
             member.bitWidth == 0 ? "" : cat(" : ", member.bitWidth), ';');
    }
    return with(text + " }");
  }
  if (!expands || type.constants.empty() || type.name == "bool") return with(type.name);
  std::string constants;
  for (const auto& [name, value] : type.constants)
    append(constants, constants.empty() ? "" : ", ", name, " = ", static_cast<i64>(value));
  return with(cat("enum ", type.name, " {", constants, '}'));
}

}  // namespace

std::string typeOf(const Expression& expression, bool expands) {
  if (expression.declared != kNone) return declaration(*expression.debug, expression.declared, "", expands);
  if (expression.pointee != kNone)
    return declaration(*expression.debug, expression.pointee, "", expands) + '*';
  return nameOf(expression.type);
}

u64 sizeOf(const Expression& expression) {
  if (expression.declared != kNone && expression.debug->types[expression.declared].size != 0)
    return expression.debug->types[expression.declared].size;
  const Space space = expression.type.pointsInto;
  return space == Space::None                               ? expression.type.bytes
         : space == Space::Local || space == Space::Private ? 4
                                                            : 8;
}

std::string spellAs(const Expression& expression, u64 bits, char format) {
  if (format == 0 && expression.declared != kNone) {
    for (const auto& [name, value] : expression.debug->types[expression.declared].constants) {
      if (normalised(value, expression.type) == bits) return name;
    }
  }
  return spell(bits, expression.type, format);
}

}  // namespace lockstep::debug
