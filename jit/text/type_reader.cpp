#include "jit/text/type_reader.h"

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "jit/text/keywords.h"

namespace lockstep::text {

using ir::Type;

void TypeReader::checkValueType(Type type, Place place) {
  if (type.isVoid()) lex_.fail(place, "a value cannot have type void");
  requireSupported(type);
}

Type TypeReader::checked(Type composite) {
  if (std::string excess = excessOf(composite); !excess.empty()) lex_.fail(std::move(excess));
  return composite;
}

u32 TypeReader::readAddressSpace() {
  if (!lex_.accept(Tok::AddrSpace)) return 0;
  lex_.expect(Tok::LParen, "'('");
  const Place place = lex_.place();
  const u64 space = lex_.at(Tok::String) ? read::addressSpaceIn(module_.dataLayout, lex_.string())
                                         : lex_.unsignedInteger("an address space");
  if (space > ir::kMaxAddressSpace) lex_.fail(place, cat("address spaces end at ", ir::kMaxAddressSpace));
  lex_.expect(Tok::RParen, "')'");
  return space;
}

Type TypeReader::readBase() {
  const Token token = lex_.token();
  switch (token.kind) {
    case Tok::Void: lex_.advance(); return ir::kVoid;
    case Tok::FloatType: return floatTypeOf(lex_.take());
    case Tok::IntType:
      if (token.number == 0) lex_.fail("an integer type needs at least one bit");
      [[fallthrough]];
    case Tok::LabelType:
    case Tok::UnsupportedType: lex_.advance(); return module_.types.opaque(std::string(token.text));
    case Tok::Target:
      lex_.advance();
      lex_.require(Tok::LParen, "'('");
      return module_.types.opaque(cat("target", lex_.skipGroup()));
    case Tok::Local:
    case Tok::LSquare:
    case Tok::LBrace:
    case Tok::Less: break;
    default: lex_.expected("a type");
  }

  // A definition may point to itself, so there a pointer's target is passed over unread.
  if (openDefinitions_ != 0) {
    skipBase();
    if (atSuffix()) return ir::kI8;
    lex_.seek(token.place);
  }
  if (token.kind == Tok::Local) return readNamed();
  const Nesting nesting(depth_, lex_);
  if (token.kind == Tok::LBrace) return readStruct(false);
  lex_.advance();
  if (token.kind == Tok::Less) {
    const Type type = lex_.at(Tok::LBrace) ? readStruct(true) : readVector();
    lex_.expect(Tok::Greater, "'>'");
    return type;
  }
  const u64 count = lex_.unsignedInteger("the number of elements");
  lex_.expect(Tok::X, "'x'");
  const Type array = checked(module_.types.array(readMember(), count));
  lex_.expect(Tok::RSquare, "']'");
  return array;
}

void TypeReader::skipBase() {
  if (lex_.at(Tok::End)) lex_.expected("a type");
  if (isOpening(lex_.kind())) {
    lex_.skipGroup();
  } else {
    lex_.advance();
  }
}

Type TypeReader::readSuffixes(Type type, FunctionShape* shape) {
  if (type == ir::kPtr && lex_.at(Tok::AddrSpace)) type = Type::pointer(readAddressSpace());
  Type pointee;
  while (atSuffix()) {
    pointee = type;
    if (lex_.at(Tok::LParen)) {
      const Place parameters = lex_.place();
      lex_.skipGroup();
      if (!lex_.at(Tok::Star) && !lex_.at(Tok::AddrSpace)) {
        if (!shape) lex_.fail(parameters, "a function type cannot stand here; use 'ptr'");
        lex_.seek(parameters);
        readParameters(*shape);
        return type;
      }
    }
    type = Type::pointer(readAddressSpace());
    lex_.expect(Tok::Star, "'*'");
  }
  pointee_ = pointee;
  return type;
}

void TypeReader::readParameters(FunctionShape& shape) {
  shape.present = true;
  shape.params.clear();
  lex_.advance();
  if (lex_.accept(Tok::RParen)) return;
  do {
    shape.variadic = lex_.accept(Tok::Ellipsis);
    if (!shape.variadic) shape.params.push_back(readMember());
  } while (!shape.variadic && lex_.accept(Tok::Comma));
  lex_.expect(Tok::RParen, "')'");
}

Type TypeReader::readMember() {
  const Place place = lex_.place();
  const Type type = readAny();
  if (type.isVoid()) lex_.fail(place, "a value cannot have type void");
  return type;
}

Type TypeReader::readStruct(bool packed) {
  lex_.advance();
  std::vector<Type> fields;
  if (!lex_.at(Tok::RBrace)) {
    do fields.push_back(readMember());
    while (lex_.accept(Tok::Comma));
  }
  const Type type = checked(module_.types.structure(std::move(fields), packed));
  lex_.expect(Tok::RBrace, "',' or '}'");
  return type;
}

Type TypeReader::readVector() {
  const bool scalable = lex_.atWord("vscale");
  if (scalable) {
    lex_.advance();
    lex_.expect(Tok::X, "'x'");
  }
  const Place start = lex_.place();
  const u64 lanes = lex_.unsignedInteger("the number of lanes");
  if (lanes == 0) lex_.fail(start, "a vector needs at least one lane");
  lex_.expect(Tok::X, "'x'");
  const Place place = lex_.place();
  const Type element = readMember();
  if (element.isVector() || element.isAggregate()) {
    lex_.fail(place, cat("a vector cannot hold ", spell(element)));
  }
  return vectorOf(element, lanes, scalable);
}

Type TypeReader::readNamed() {
  const Token name = lex_.token();
  u32 definition = names_.find(name.text);
  if (definition == kNone && !foundAll_) {
    findAllDefinitions();
    lex_.seek(name.place);
    definition = names_.find(name.text);
  }
  if (definition == kNone) lex_.fail(cat("expected a type, but no type is named '%", name.text, '\''));
  lex_.advance();
  return resolve(definition, name.place);
}

Type TypeReader::resolve(u32 definition, Place use) {
  if (const std::optional<Type> known = definitions_[definition].type) return *known;
  const std::string_view name = definitions_[definition].name;
  if (definitions_[definition].beingRead) lex_.fail(use, cat("the type '%", name, "' contains itself"));
  definitions_[definition].beingRead = true;
  const Place resume = lex_.place();
  lex_.seek(definitions_[definition].place);
  // Brackets count towards the nesting limit by themselves; a chain of type aliases must too.
  std::optional<Nesting> nesting;
  if (lex_.at(Tok::Local)) nesting.emplace(depth_, lex_);
  ++openDefinitions_;
  FunctionShape shape;
  Type type = lex_.at(Tok::Opaque) ? Type() : readAny(&shape);
  if (type.isVoid() || shape.present) type = module_.types.opaque(cat('%', name));
  --openDefinitions_;
  definitions_[definition].type = type;
  lex_.seek(resume);
  return type;
}

void TypeReader::noteDefinition() {
  const Token name = lex_.token();
  lex_.advance();
  lex_.expect(Tok::Equal, "'='");
  if (!lex_.accept(Tok::Type)) lex_.fail(name.place, "an instruction must be inside a function");
  const u32 definition = names_.insert(name.text, definitions_.size());
  if (definition == definitions_.size()) definitions_.push_back({name.text, lex_.place()});
  if (definitions_[definition].place != lex_.place()) {
    lex_.fail(name.place, cat("the type '%", name.text, "' is defined twice"));
  }
  skipBase();
  while (atSuffix()) skipBase();
}

void TypeReader::findAllDefinitions() {
  foundAll_ = true;
  for (lex_.seek(&lex_.text().front()); !lex_.at(Tok::End);) {
    const Token name = lex_.token();
    lex_.advance();
    if (name.kind != Tok::Local || !lex_.accept(Tok::Equal) || !lex_.at(Tok::Type)) continue;
    lex_.seek(name.place);
    noteDefinition();
  }
}

void TypeReader::readUnusedDefinitions() {
  for (u32 i = 0; i < definitions_.size(); ++i) resolve(i, definitions_[i].place);
}

}  // namespace lockstep::text
