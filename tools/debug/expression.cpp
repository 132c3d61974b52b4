// The parser makes closures, and knows every type as it goes.
#include "tools/debug/expression.h"

#include <algorithm>
#include <charconv>
#include <numeric>
#include <utility>

#include "jit/support/failure.h"
#include "tools/debug/names.h"
#include "tools/debug/source_types.h"
#include "tools/debug/source_values.h"

namespace lockstep::debug {
namespace {

using Kind = Type::Kind;

constexpr Type kInt{};
constexpr Type kLong{Kind::Signed, 8};
constexpr std::size_t kMaxLength = 1000;  // It bounds the recursion.
constexpr u64 kMaxElements = u64{1} << 31;

// clang-format off
enum class Operator : u8 {
  OrElse, AndThen, ShiftLeft, ShiftRight, Equal, Unequal, AtMost, AtLeast, Less, Greater,
  Or, Xor, And, Repeat, Add, Subtract, Multiply, Divide, Remainder,
};
/// In the same order, which has the longer spellings first. Each has its precedence.
constexpr std::pair<std::string_view, int> kOperators[] = {
    {"||", 1}, {"&&", 2}, {"<<", 8}, {">>", 8}, {"==", 6}, {"!=", 6}, {"<=", 7}, {">=", 7}, {"<", 7}, {">", 7},
    {"|", 3}, {"^", 4}, {"&", 5}, {"@", 9}, {"+", 10}, {"-", 10}, {"*", 11}, {"/", 11}, {"%", 11}};
// clang-format on

bool compares(Operator op) { return op >= Operator::Equal && op <= Operator::Greater; }

template <class Number>
Number calculate(Operator op, Number a, Number b) {
  switch (op) {
    case Operator::Equal: return a == b;
    case Operator::Unequal: return a != b;
    case Operator::AtMost: return a <= b;
    case Operator::AtLeast: return a >= b;
    case Operator::Less: return a < b;
    case Operator::Greater: return a > b;
    case Operator::Add: return a + b;
    case Operator::Subtract: return a - b;
    case Operator::Multiply: return a * b;
    default: return a / b;
  }
}

u64 calculateInteger(Operator op, u64 a, u64 b, bool isSigned) {
  const auto wide = [&](u64 bits) { return isSigned ? __int128{static_cast<i64>(bits)} : __int128{bits}; };
  if (op >= Operator::Divide && b == 0) badInput("division by zero");
  switch (op) {
    case Operator::ShiftLeft: return a << b % 64;
    case Operator::ShiftRight: return wide(a) >> b % 64;
    case Operator::Or: return a | b;
    case Operator::Xor: return a ^ b;
    case Operator::And: return a & b;
    case Operator::Multiply: return a * b;
    case Operator::Remainder: return wide(a) % wide(b);
    default: return calculate(op, wide(a), wide(b));
  }
}

Expression derived(const Expression& a, const Expression& b, Type type, std::function<u64(const View&)> run) {
  return {std::move(run), type, a.varies || b.varies, a.changes || b.changes};
}

bool holds(const Expression& it, const View& view) {
  return it.type.isFloat() ? toDouble(it(view), it.type) != 0 : it(view) != 0;
}

Type commonType(Type a, Type b) {
  if (a.isFloat() || b.isFloat())
    return {Kind::Float, std::max<u8>(a.isFloat() ? a.bytes : 4, b.isFloat() ? b.bytes : 4)};
  if (a.isPointer() || b.isPointer()) return {Kind::Unsigned, 8};
  if (a.kind == Kind::Code || b.kind == Kind::Code) return {Kind::Code, 8};
  const u8 bytes = std::max({a.bytes, b.bytes, u8{4}});
  const bool isUnsigned = (a.bytes == bytes && !a.isSigned()) || (b.bytes == bytes && !b.isSigned());
  return {isUnsigned ? Kind::Unsigned : Kind::Signed, bytes};
}

u64 strideOf(const Expression& pointer) {
  return pointer.pointee != kNone ? std::max<u64>(pointer.debug->types[pointer.pointee].size, 1)
                                  : pointer.type.bytes * productOf(pointer.rows);
}

Expression movedPointer(const Expression& pointer, const Expression& index, i64 direction) {
  if (index.type.isFloat() || index.type.isPointer()) badInput("an index must be an integer");
  const u64 stride = direction * strideOf(pointer);
  Expression moved = derived(pointer, index, pointer.type,
                             [=](const View& view) { return pointer(view) + stride * index(view); });
  moved.rows = pointer.rows;
  moved.debug = pointer.debug;
  moved.pointee = pointer.pointee;
  moved.showsUnset = pointer.showsUnset;
  return moved;
}

Expression combined(Operator op, const Expression& a, const Expression& b) {
  if (a.whole != kNone || b.whole != kNone) return combined(op, decayed(a), decayed(b));
  if (op <= Operator::AndThen) {
    return derived(a, b, kInt, [=](const View& view) {
      return holds(a, view) == (op == Operator::OrElse) ? op == Operator::OrElse : holds(b, view);
    });
  }
  if ((op == Operator::Add || op == Operator::Subtract) && a.type.isPointer() && !b.type.isPointer())
    return movedPointer(a, b, op == Operator::Add ? 1 : -1);
  if (op == Operator::Add && b.type.isPointer()) return movedPointer(b, a, 1);
  if (op == Operator::Subtract && a.type.isPointer())
    return derived(a, b, kLong, [=](const View& view) {
      return static_cast<i64>(a(view) - b(view)) / static_cast<i64>(strideOf(a));
    });
  const Type common = commonType(a.type, op <= Operator::ShiftRight && !b.type.isFloat() ? kInt : b.type);
  const Type result = compares(op) ? kInt : common;
  if (!common.isFloat()) {
    return derived(a, b, result, [=](const View& view) {
      return normalised(
          calculateInteger(op, normalised(a(view), common), normalised(b(view), common), common.isSigned()),
          result);
    });
  }
  if (!compares(op) && (op < Operator::Add || op == Operator::Remainder))
    badInput(kOperators[static_cast<u8>(op)].first, " takes no float");
  return derived(a, b, result, [=](const View& view) {
    return fromDouble(calculate(op, toDouble(a(view), a.type), toDouble(b(view), b.type)), result);
  });
}

Expression pointee(const Expression& pointer) {
  if (pointer.whole != kNone) return pointee(decayed(pointer));
  if (pointer.pointee != kNone) return objectAt(pointer, pointer.pointee);
  if (!pointer.type.isPointer()) badInput("that is not a pointer; cast it, as in *(local int*)16");
  if (!pointer.rows.empty())
    return {pointer,
            pointer.type,
            pointer.varies,
            pointer.changes,
            Space::None,
            productOf(pointer.rows),
            pointer.rows.subspan(1)};
  return {pointer, pointer.type.element(), pointer.varies || pointer.type.pointsInto == Space::Private, true,
          pointer.type.pointsInto};
}

/// A register's bits are taken as they are.
Expression converted(const Expression& from, Type type) {
  const bool keepsBits =
      (from.type.kind == Kind::Raw && !from.type.isPointer()) || from.type.isFloat() == type.isFloat();
  return derived(from, from, type, [=](const View& view) {
    if (keepsBits && !from.type.isFloat()) return normalised(from(view), type);
    return fromDouble(toDouble(from(view), from.type), type);
  });
}

class Parser {
 public:
  Parser(std::string_view text, const Replay& replay, const Scope& scope)
      : rest_(text), replay_(replay), scope_(scope) {}

  Expression whole() {
    if (rest_.size() > kMaxLength) badInput("an expression may have ", kMaxLength, " characters");
    Expression expression = conditional();
    if (peek() == '=') badInput("nothing can be changed in a run that is replayed; == compares");
    if (peek() != 0) unexpected();
    return expression;
  }

 private:
  char peek() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size()));
    return rest_.empty() ? '\0' : rest_[0];
  }
  bool accept(char mark) {
    if (peek() != mark) return false;
    rest_.remove_prefix(1);
    return true;
  }
  void expect(char mark) {
    if (!accept(mark)) unexpected();
  }
  [[noreturn]] void unexpected() {
    if (peek() == 0) badInput("the expression ends too soon");
    badInput("a syntax error in the expression, near '", rest_, '\'');
  }

  std::string_view word() {
    const bool hasSigil = peek() == '$' || peek() == '%';
    const auto* end = std::find_if(rest_.begin() + (hasSigil ? 1 : 0), rest_.end(),
                                   [](u8 c) { return std::isalnum(c) == 0 && c != '_' && c != '.'; });
    const std::string_view taken(rest_.begin(), end);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  Expression conditional() {
    Expression test = binary(1);
    if (!accept('?')) return test;
    const Expression first = decayed(conditional());
    expect(':');
    const Expression second = decayed(conditional());
    if (first.type.isPointer() || second.type.isPointer()) badInput("?: chooses between numbers");
    const Type type = commonType(first.type, second.type);
    return derived(test, derived(first, second, type, {}), type,
                   [test, a = converted(first, type), b = converted(second, type)](const View& view) {
                     return holds(test, view) ? a(view) : b(view);
                   });
  }

  Expression binary(int lowest) {
    Expression left = unary();
    while (peek() != 0) {
      const auto* found =
          std::ranges::find_if(kOperators, [&](const auto& op) { return rest_.starts_with(op.first); });
      if (found == std::end(kOperators) || found->second < lowest) break;
      rest_.remove_prefix(found->first.size());
      const auto op = static_cast<Operator>(found - kOperators);
      const Expression right = binary(found->second + 1);
      left = op == Operator::Repeat ? repeated(left, right) : combined(op, left, right);
    }
    return left;
  }

  u64 constant(const Expression& expression, std::string_view what, u64 least, u64 most) const {
    const u64 number = expression.varies || expression.changes ? ~u64{0} : expression({replay_});
    if (number < least || number > most) badInput(what, " must be a constant from ", least, " to ", most);
    return number;
  }

  Expression repeated(Expression first, const Expression& count) const {
    if (first.home == Space::None || first.whole != kNone)
      badInput("only what lies in memory can be repeated with @");
    first.count = constant(count, "the count after @", 1, kMaxElements);
    return first;
  }

  Expression unary() {
    if (accept('*')) return pointee(unary());
    if (accept('+')) return unary();
    if (accept('-')) return combined(Operator::Multiply, unary(), constantOf(~u64{0}, kInt));
    if (accept('~')) return combined(Operator::Xor, unary(), constantOf(~u64{0}, kInt));
    if (accept('!')) return combined(Operator::Equal, unary(), constantOf(0, kInt));
    if (accept('&')) {
      Expression place = unary();
      if (place.home == Space::None && place.count != 0) return place;
      if (place.home == Space::None) badInput("only what lies in memory has an address");
      return {.run = place.run,
              .type = place.type.pointerInto(place.home),
              .varies = place.varies,
              .changes = place.changes,
              .debug = place.debug,
              .pointee = place.declared};
    }
    const std::string_view before = rest_;
    if (accept('(')) {
      if (const std::optional<Expression> result = cast()) return *result;
      rest_ = before;
    }
    Expression expression = primary();
    for (;;) {
      if (accept('[')) {
        expression = indexed(decayed(expression), conditional());
        expect(']');
      } else if (accept('.')) {
        expression = memberOf(expression, identifier());
      } else if (rest_.starts_with("->")) {
        rest_.remove_prefix(2);
        expression = memberOf(pointee(expression), identifier());
      } else {
        return expression;
      }
    }
  }

  /// A word up to its first dot.
  std::string_view identifier() {
    const std::string_view whole = word();
    const std::string_view name = whole.substr(0, whole.find('.'));
    rest_ = {name.end(), rest_.end()};
    return name;
  }

  /// After the parenthesis.
  std::optional<Expression> cast() {
    std::string_view name = word();
    if (name.starts_with("__")) name.remove_prefix(2);
    Space space = name == "global"    ? Space::Global
                  : name == "local"   ? Space::Local
                  : name == "private" ? Space::Private
                                      : Space::None;
    const Type type = typeNamed(space == Space::None ? name : word());
    if (type.bytes == 0) return std::nullopt;
    const bool isPointer = accept('*');
    expect(')');
    const Expression from = decayed(unary());
    if (!isPointer) return converted(from, type);
    if (space == Space::None) space = from.type.isPointer() ? from.type.pointsInto : Space::Global;
    const u64 kept = from.type.isPointer() ? ~u64{0} : lowMask(8 * from.type.bytes);
    Expression pointer =
        derived(from, from, type.pointerInto(space), [=](const View& view) { return from(view) & kept; });
    if (from.type.isPointer()) pointer.count = from.count * from.type.bytes / type.bytes;
    return pointer;
  }

  static Expression indexed(const Expression& whole, const Expression& index) {
    if (whole.type.isPointer()) return pointee(movedPointer(whole, index, 1));
    if (!whole.varies)
      badInput("only a pointer has elements, and only a value that differs by lane has lanes");
    return {[=](const View& view) {
              const u64 lane = index(view);
              if (lane >= view.laneCount()) badInput("there is no lane ", static_cast<i64>(lane));
              return whole({view.replay, view.wave, static_cast<u32>(lane)});
            },
            whole.type, index.varies, whole.changes || index.changes};
  }

  Expression primary() {
    if (accept('(')) {
      Expression inner = conditional();
      expect(')');
      return inner;
    }
    if (rest_.size() >= 3 && rest_[0] == '\'' && rest_[2] == '\'')
      return constantOf(static_cast<u8>(std::exchange(rest_, rest_.substr(3))[1]), kInt);
    if (std::isdigit(static_cast<u8>(peek())) != 0 || peek() == '.') return number();
    const std::string_view before = rest_;
    // Debug information is kept without namespaces.
    std::string_view last = identifier();
    for (; rest_.starts_with("::"); last = identifier()) rest_.remove_prefix(2);
    if (const std::optional<Expression> variable = sourceVariable(last, replay_, scope_)) return *variable;
    rest_ = before;
    std::string name(word());
    if (name.empty()) unexpected();
    if (accept('(')) return called(name);
    // As in s[4:5].
    if (const std::size_t end = rest_.find(']');
        peek() == '[' && rest_.find(':') < end && end != std::string_view::npos) {
      name += rest_.substr(0, end + 1);
      rest_.remove_prefix(end + 1);
    }
    return meaningOf(name, replay_);
  }

  Expression called(const std::string& name) {
    const Expression argument = conditional();
    expect(')');
    if (name == "sizeof") return constantOf(sizeOf(argument), {Kind::Unsigned, 8});
    const Type type = name.starts_with("as_") ? typeNamed(name.substr(3)) : Type{.bytes = 0};
    if (type.bytes == 0)
      return meaningOf(cat(name, '.', "xyz"[constant(argument, "the axis", 0, 2)]), replay_);
    return derived(argument, argument, type,
                   [=](const View& view) { return normalised(argument(view), type); });
  }

  Expression number() {
    const bool isHex = rest_.starts_with("0x") || rest_.starts_with("0X");
    u64 integer = 0;
    double real = 0;
    const auto [integerEnd, error] =
        std::from_chars(rest_.begin() + (isHex ? 2 : 0), rest_.end(), integer, isHex ? 16 : 10);
    const char* realEnd = std::from_chars(rest_.begin(), rest_.end(), real).ptr;
    const bool isReal = !isHex && realEnd > integerEnd;
    if (!isReal && error != std::errc()) unexpected();
    rest_ = {isReal ? realEnd : integerEnd, rest_.end()};
    const std::string_view suffix = rest_.substr(0, rest_.find_first_not_of("fFuUlL"));
    rest_.remove_prefix(suffix.size());
    const auto has = [&](const char* letters) {
      return suffix.find_first_of(letters) != std::string_view::npos;
    };
    if (isReal) {
      const Type type{Kind::Float, static_cast<u8>(has("fF") ? 4 : 8)};
      return constantOf(fromDouble(real, type), type);
    }
    const u8 bytes = !has("lL") && fitsUnsigned(integer, isHex || has("uU") ? 32 : 31) ? 4 : 8;
    return constantOf(integer,
                      {has("uU") || integer >> (8 * bytes - 1) != 0 ? Kind::Unsigned : Kind::Signed, bytes});
  }

  std::string_view rest_;
  const Replay& replay_;
  Scope scope_;
};

}  // namespace

u64 productOf(std::span<const u64> shape) {
  return std::accumulate(shape.begin(), shape.end(), u64{1}, std::multiplies());
}

u64 Expression::operator()(const View& view) const {
  const u64 result = run(view);
  if (home == Space::None) return result;
  const u64 value = view.load(home, result, type);
  if (showsUnset && view.isUnset(home, result, type.bytes)) badInput(kUnset);
  return value;
}

Expression parseExpression(std::string_view text, const Replay& replay, const Scope& scope) {
  return Parser(text, replay, scope).whole();
}

Mask lanesWhere(const Expression& condition, const Replay& replay, u32 wave, Mask lanes) {
  const auto holdsIn = [&](u32 lane) {
    try {
      return holds(condition, {replay, wave, lane});
    } catch (const Failure&) {
      return false;
    }
  };
  if (!condition.varies) return lanes != 0 && holdsIn(0) ? lanes : 0;
  Mask found = 0;
  sim::wave::forEachLane(lanes, [&](unsigned lane) { found |= Mask{holdsIn(lane)} << lane; });
  return found;
}

}  // namespace lockstep::debug
