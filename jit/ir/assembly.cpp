#include "jit/ir/assembly.h"

#include <algorithm>
#include <charconv>

#include "jit/support/strings.h"

namespace lockstep::ir {
namespace {

bool consume(std::string_view& text, char wanted) {
  if (!text.starts_with(wanted)) return false;
  text.remove_prefix(1);
  return true;
}

/// The number that the text starts with. One that is too large names no operand.
u32 numberIn(std::string_view text) {
  u32 number = kNone - 1;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

constexpr std::string_view kDigits = "0123456789";

bool startsWithDigit(std::string_view text) { return text.find_first_of(kDigits) == 0; }

TemplatePiece firstPiece(std::string_view text) {
  using enum TemplatePiece::Kind;
  if (text[0] != '$') return {Text, text.substr(0, text.find('$'))};
  if (startsWithDigit(text.substr(1, 1)))
    return {Operand, text.substr(0, text.find_first_not_of(kDigits, 1)), numberIn(text.substr(1))};
  if (!text.starts_with("${")) return {Escape, text.substr(0, 2), 0, text.substr(1, 1)};
  const std::size_t end = text.find('}');
  if (end == std::string_view::npos) return {Escape, text, 0, "{"};
  const std::string_view inside = text.substr(2, end - 2);
  const std::size_t colon = std::min(inside.find(':'), inside.size());
  return {colon == 0 ? Special : Operand, text.substr(0, end + 1), numberIn(inside),
          inside.substr(std::min(colon + 1, inside.size()))};
}

}  // namespace

std::vector<Constraint> parseConstraints(std::string_view text) {
  using enum Constraint::Role;
  std::vector<Constraint> constraints;
  if (text.ends_with(',')) text.remove_suffix(1);
  for (std::string_view codes : split(text, ",")) {
    Constraint& constraint = constraints.emplace_back();
    constraint.role = consume(codes, '~')   ? Clobber
                      : consume(codes, '=') ? Output
                      : consume(codes, '!') ? Label
                                            : Input;
    constraint.isIndirect = consume(codes, '*');
    consume(codes, '%');
    constraint.isEarly = consume(codes, '&');
    consume(codes, '%');
    if (constraint.role == Input && startsWithDigit(codes.substr(0, 1))) constraint.tied = numberIn(codes);
    constraint.codes = codes;
  }
  return constraints;
}

std::vector<TemplatePiece> splitTemplate(std::string_view text) {
  std::vector<TemplatePiece> pieces;
  while (!text.empty()) text.remove_prefix(pieces.emplace_back(firstPiece(text)).text.size());
  return pieces;
}

}  // namespace lockstep::ir
