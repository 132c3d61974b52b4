#include <algorithm>
#include <charconv>
#include <tuple>

#include "jit/support/strings.h"
#include "targets/x86/assembler/syntax.h"

namespace lockstep::targets::x86::syntax {
namespace {

constexpr unsigned kMaxDepth = 64;

/// Intel's dialect binds as C does, and the GNU assembler has an order of its own.
struct Operator {
  std::string_view spelling;
  u8 precedence;
  u8 intelPrecedence;
};

/// Each comes before any that is its prefix.
constexpr Operator kOperators[] = {{"||", 1, 1}, {"&&", 2, 2}, {"==", 3, 6}, {"!=", 3, 6}, {"<=", 3, 6},
                                   {">=", 3, 6}, {"<<", 6, 7}, {">>", 6, 7}, {"<", 3, 6},  {">", 3, 6},
                                   {"+", 4, 8},  {"-", 4, 8},  {"|", 5, 3},  {"^", 5, 4},  {"&", 5, 5},
                                   {"*", 6, 9},  {"/", 6, 9},  {"%", 6, 9}};

std::optional<i64> evaluate(std::string_view operation, i64 a, i64 b) {
  const auto truth = [](bool holds) { return holds ? -1 : 0; };
  if (operation == "||" || operation == "&&")
    return (operation == "||" ? a != 0 || b != 0 : a != 0 && b != 0) ? 1 : 0;
  if (operation == "<<") return static_cast<u64>(a) << (b & 63);
  if (operation == ">>") return static_cast<u64>(a) >> (b & 63);
  switch (operation[0]) {
    case '=': return truth(a == b);
    case '!': return truth(a != b);
    case '<': return truth(a < b || (a == b && operation.size() == 2));
    case '>': return truth(a > b || (a == b && operation.size() == 2));
    case '|': return a | b;
    case '^': return a ^ b;
    case '&': return a & b;
    case '*': return static_cast<u64>(a) * b;
    default:
      if (b == 0 || (b == -1 && a == INT64_MIN)) return std::nullopt;
      return operation == "/" ? a / b : a % b;
  }
}

std::optional<u64> parseDigits(std::string_view digits, int base) {
  u64 number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number, base);
  return error == std::errc() && end == digits.end() ? std::optional(number) : std::nullopt;
}

}  // namespace

Expression Parser::expression() {
  const Sum whole = sum();
  if (whole.registers[0].second != 0) refuse("a register in an expression");
  return whole.value;
}

i64 Parser::number() {
  const Expression value = expression();
  if (!value.isNumber() || value.isPending) refuse("a value that is not a known number");
  return value.number;
}

Parser::Sum Parser::sum(unsigned lowestPrecedence) {
  Sum left = unary();
  for (;;) {
    if (isIntel_ && peek() == '[') {
      left = add(left, unary());
      continue;
    }
    peek();
    const Operator* next =
        std::ranges::find_if(kOperators, [&](const Operator& it) { return rest_.starts_with(it.spelling); });
    if (next == std::end(kOperators)) return left;
    const unsigned precedence = isIntel_ ? next->intelPrecedence : next->precedence;
    if (precedence <= lowestPrecedence) return left;
    accept(next->spelling);
    // A memory operand without a displacement may follow an offset, as in `8+(%rax)`.
    if (next->spelling == "+" && peek() == '(' && rest_.starts_with("(%")) return left;
    left = combine(next->spelling, left, sum(precedence));
  }
}

Parser::Sum Parser::unary() {
  if (++depth_ > kMaxDepth) refuse("an expression that is nested too deeply");
  const Sum made = accept("+")   ? unary()
                   : accept("-") ? subtract({}, unary())
                   : accept("~") ? combine("^", unary(), {{-1}})
                   : accept("!") ? combine("&", combine("==", unary(), {}), {{1}})
                                 : primary();
  --depth_;
  return made;
}

Parser::Sum Parser::primary() {
  if (const bool isAddress = isIntel_ && accept("["); isAddress || accept("(")) {
    sawBrackets_ |= isAddress;
    const Sum inside = sum();
    expect(isAddress ? "]" : ")");
    return inside;
  }
  if (accept("'")) {
    const u8 code = character();
    accept("'");
    return {{code}};
  }
  if (const std::optional<Register> reg = isIntel_ ? acceptRegister() : std::nullopt) {
    if (reg->kind != Register::Kind::Segment || !accept(":")) return {{}, {std::pair(*reg, 1)}};
    segment_ = *reg;
    return unary();
  }
  const bool isLiteral = peek() >= '0' && peek() <= '9';
  const std::string_view word = name();
  if (word.empty()) refuse("a malformed operand");
  Expression value = isLiteral ? literal(word) : scope_.valueOf(word);
  if (!accept("@")) return {value};
  const std::string variant = lowerCase(name());
  if (variant != "plt" && variant != "gotpcrel") refuse(cat("the relocation @", variant));
  value.throughGot = variant != "plt";
  return {value};
}

Expression Parser::literal(std::string_view word) {
  const std::string lower = lowerCase(word);
  // A macro may bring C's suffixes along. The first character is a digit.
  const std::string_view text = std::string_view(lower).substr(0, lower.find_last_not_of("ul") + 1);
  const std::string_view stem = text.substr(0, text.size() - 1);
  if (const std::optional<u64> label = parseDigits(stem, 10);
      label && (text.back() == 'f' || text.back() == 'b'))
    return scope_.localLabel(*label, text.back() == 'f');
  const std::optional<u64> number = isIntel_ && text.back() == 'h' ? parseDigits(stem, 16)
                                    : text.starts_with("0x")       ? parseDigits(text.substr(2), 16)
                                    : text.starts_with("0b")       ? parseDigits(text.substr(2), 2)
                                                             : parseDigits(text, text[0] == '0' ? 8 : 10);
  if (!number) refuse(cat("the number ", word));
  return {static_cast<i64>(*number)};
}

Parser::Sum Parser::add(Sum left, const Sum& right) const {
  Expression& a = left.value;
  const Expression& b = right.value;
  if ((a.hasAddress() && b.hasAddress()) || (a.minusSection != kNone && b.minusSection != kNone))
    refuse("a sum of addresses");
  a.number = static_cast<i64>(static_cast<u64>(a.number) + b.number);
  if (b.hasAddress())
    std::tie(a.section, a.symbol, a.throughGot) = std::tie(b.section, b.symbol, b.throughGot);
  a.minusSection = std::min(a.minusSection, b.minusSection);
  if (a.section == a.minusSection) a.section = a.minusSection = kNone;
  a.isPending |= b.isPending;
  for (const auto& term : right.registers) {
    if (term.second == 0) continue;
    if (left.registers[1].second != 0) refuse("an address with more than two registers");
    left.registers[left.registers[0].second != 0 ? 1 : 0] = term;
  }
  return left;
}

Parser::Sum Parser::subtract(Sum left, const Sum& right) const {
  const Expression& b = right.value;
  if (!b.symbol.empty() || right.registers[0].second != 0) refuse("a symbol or register that is subtracted");
  return add(left, {{.number = static_cast<i64>(-static_cast<u64>(b.number)),
                     .section = b.minusSection,
                     .minusSection = b.section,
                     .isPending = b.isPending}});
}

Parser::Sum Parser::combine(std::string_view operation, Sum left, Sum right) const {
  if (operation == "+") return add(left, right);
  if (operation == "-") return subtract(left, right);
  if (operation == "*" && right.registers[0].second != 0) std::swap(left, right);
  const bool isPending = left.value.isPending || right.value.isPending;
  if (isPending) return {{.isPending = true}, left.registers};
  if (!left.value.isNumber() || !right.value.isNumber() || right.registers[0].second != 0 ||
      (left.registers[0].second != 0 && (operation != "*" || right.value.number == 0)))
    refuse(cat("the operator ", operation, " on an address"));
  const std::optional<i64> number = evaluate(operation, left.value.number, right.value.number);
  if (!number) refuse("a division that has no result");
  left.value.number = *number;
  for (auto& [reg, scale] : left.registers)
    scale = static_cast<i64>(static_cast<u64>(scale) * right.value.number);
  return left;
}

}  // namespace lockstep::targets::x86::syntax
