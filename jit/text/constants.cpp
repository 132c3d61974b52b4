#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "jit/text/literals.h"
#include "jit/text/value_reader.h"

namespace lockstep::text {

using namespace ir;

void ValueReader::requireType(bool fits, const char* what, Type type) const {
  if (!fits) lex_.fail(cat(what, " cannot have type ", types_.spell(type)));
}

Value ValueReader::readConstant(Type type) {
  switch (lex_.kind()) {
    case Tok::Integer:
    case Tok::HexInteger: return readInteger(type);
    case Tok::Float: return readFloat(type);
    case Tok::Boolean:
      requireType(type == kI1, "'true' and 'false'", type);
      return builder_.constant(type, lex_.take());
    case Tok::Null: requireType(type.isPointer() && !type.isVector(), "'null'", type); [[fallthrough]];
    case Tok::ZeroInitializer: lex_.advance(); return builder_.zero(type);
    case Tok::Undef: lex_.advance(); return builder_.undef(type);
    case Tok::Poison: lex_.advance(); return builder_.poison(type);
    case Tok::GlobalWrapper: lex_.advance(); [[fallthrough]];
    case Tok::Global: return readGlobal(Op::Global, type);
    case Tok::BlockAddress: return readBlockAddress(type);
    case Tok::Bytes: return readBytes(type);
    case Tok::Splat: return readSplat(type);
    case Tok::LSquare:
    case Tok::LBrace:
    case Tok::Less: return readAggregate(type);
    case Tok::UnsupportedConstant: unsupported(cat("the constant '", lex_.token().text, '\''));
    case Tok::Local: lex_.expected("a constant");
    default: break;
  }
  if (!isExpression(lex_.kind())) lex_.expected("a value");
  const Place place = lex_.place();
  const Value value = readConstantExpression();
  if (const Type actual = builder_.body().typeOf(value); actual != type) {
    lex_.fail(place, cat("this expression has type ", types_.spell(actual), ", but is used as ",
                         types_.spell(type)));
  }
  return value;
}

Value ValueReader::readConstantExpression() {
  const Nesting nesting(depth_, lex_);
  const Value value = readOperation();
  lex_.expect(Tok::RParen, "')'");
  return value;
}

void ValueReader::skipConstant() {
  lex_.accept(Tok::GlobalWrapper);
  if (isExpression(lex_.kind()) || lex_.at(Tok::Splat) || lex_.at(Tok::BlockAddress) ||
      lex_.at(Tok::UnsupportedConstant)) {
    while (isWord(lex_.kind())) {
      const bool hasArguments = lex_.at(Tok::InRange);
      lex_.advance();
      if (hasArguments) lex_.skipParentheses();
    }
  }
  if (isOpening(lex_.kind())) {
    lex_.skipGroup();
  } else {
    lex_.advance();
  }
}

Value ValueReader::readInteger(Type type) {
  requireType(type.isInt() && !type.isVector(), "an integer literal", type);
  if (lex_.at(Tok::Integer) && lex_.token().number != kNoNumber) return builder_.constant(type, lex_.take());
  const auto words = parseInteger(lex_.token().text, type.bits());
  if (!words) lex_.expected("an integer");
  lex_.advance();
  return builder_.wideConstant(type, *words);
}

Value ValueReader::readFloat(Type type) {
  const std::string_view literal = lex_.token().text;
  if (type.isInt() && literal.starts_with("0x")) lex_.fail("a hexadecimal integer is written with 'u0x'");
  const auto bits = type == kBfloat                      ? parseBfloat(literal)
                    : type.isFloat() && !type.isVector() ? parseFloat(literal, type.bits())
                                                         : std::nullopt;
  if (!bits) lex_.fail(cat('\'', literal, "' is not exactly a value of type ", types_.spell(type)));
  lex_.advance();
  return builder_.wideConstant(type, *bits);
}

Value ValueReader::readGlobal(Op op, Type type) {
  lex_.require(Tok::Global, "a global's name");
  requireType(type.isPointer() && !type.isVector(), "an address", type);
  const GlobalId id = globals_.allDeclared ? globals_.use(lex_.token(), lex_) : kNone;
  const Value value = builder_.appendFloating({.op = op, .type = type, .imm = id});
  if (id == kNone) globals_.earlyUses.push_back({value, lex_.token()});
  lex_.advance();
  return value;
}

Value ValueReader::readBlockAddress(Type type) {
  lex_.advance();
  lex_.expect(Tok::LParen, "'('");
  const Value value = readGlobal(Op::BlockAddress, type);
  lex_.comma();
  lex_.require(Tok::Local, "a block's name");
  globals_.uses.blockAddresses.push_back({globals_.uses.current, value, globals_.blockNames.size()});
  globals_.blockNames.push_back(lex_.token());
  lex_.advance();
  lex_.expect(Tok::RParen, "')'");
  return value;
}

Value ValueReader::readBytes(Type type) {
  const std::string bytes = unescape(lex_.token().text);
  if (type.kind() != Type::Kind::Array || module_.types[type].members[0] != kI8 ||
      module_.types[type].count != bytes.size()) {
    lex_.fail(cat("this string has type [", bytes.size(), " x i8], but is used as ", types_.spell(type)));
  }
  lex_.advance();
  return builder_.bytes(type, bytes);
}

Value ValueReader::readMember(Type type) {
  const Place place = lex_.place();
  if (const Type written = types_.read(); written != type) {
    lex_.fail(place, cat("expected a member of type ", types_.spell(type), ", not ", types_.spell(written)));
  }
  return readConstant(type);
}

Value ValueReader::readAggregate(Type type) {
  const Nesting nesting(depth_, lex_);
  const Place start = lex_.place();
  const bool angled = lex_.accept(Tok::Less);
  Tok close = Tok::Greater;
  if (lex_.at(Tok::LBrace)) {
    close = Tok::RBrace;
    requireType(type.kind() == Type::Kind::Struct && module_.types[type].packed == angled,
                angled ? "a packed struct" : "a struct", type);
    lex_.advance();
  } else if (angled) {
    requireType(type.isVector(), "a vector", type);
  } else {
    close = Tok::RSquare;
    requireType(type.kind() == Type::Kind::Array, "an array", type);
    lex_.advance();
  }

  const u64 count = type.isVector() ? type.lanes() : module_.types[type].count;
  const std::size_t first = stack_.size();
  u64 given = 0;
  if (!lex_.at(close)) {
    do {
      if (given == count) lex_.fail(cat("too many members for ", types_.spell(type)));
      const Value member = readMember(type.isVector() ? type.element() : module_.types[type].member(given));
      stack_.push_back(member);
      ++given;
    } while (lex_.accept(Tok::Comma));
  }
  lex_.expect(close, "',' or the end of the list");
  if (given != count) lex_.fail(start, cat(types_.spell(type), " needs ", count, " members, not ", given));
  if (angled && close == Tok::RBrace) lex_.expect(Tok::Greater, "'>'");
  return finishAggregate(type, first);
}

Value ValueReader::readSplat(Type type) {
  requireType(type.isVector(), "a splat", type);
  const Nesting nesting(depth_, lex_);
  lex_.advance();
  lex_.expect(Tok::LParen, "'('");
  const Value lane = readMember(type.element());
  lex_.expect(Tok::RParen, "')'");
  stack_.insert(stack_.end(), type.lanes(), lane);
  return finishAggregate(type, stack_.size() - type.lanes());
}

Value ValueReader::finishAggregate(Type type, std::size_t firstMember) {
  const Value value = read::addAggregate(builder_, type, std::span(stack_).subspan(firstMember));
  stack_.resize(firstMember);
  return value;
}

}  // namespace lockstep::text
