#pragma once

#include <array>
#include <forward_list>
#include <string>

#include "jit/support/failure.h"
#include "jit/text/token.h"

namespace lockstep::text {

/// A cursor over the text with one token of look-ahead. The text must end in a newline, which stops every
/// scan, so only the skipping of blanks checks for the end.
class Lexer {
 public:
  Lexer(std::string_view text, std::string_view fileName);

  const Token& token() const { return token_; }
  Tok kind() const { return token_.kind; }
  Place place() const { return token_.place; }
  bool at(Tok kind) const { return token_.kind == kind; }
  bool atWord(std::string_view word) const { return isWord(token_.kind) && token_.text == word; }
  /// The first character after the token that is not a space.
  char peek() const;
  /// Whether only blanks stand before the token on its line.
  bool startsLine() const;

  void advance();
  void seek(Place place) {
    cursor_ = place;
    advance();
  }
  /// Advances, and gives the `number` of the token that it leaves.
  u64 take() {
    const u64 number = token_.number;
    advance();
    return number;
  }
  bool accept(Tok kind) {
    if (!at(kind)) return false;
    advance();
    return true;
  }
  void require(Tok kind, const char* what) const {
    if (!at(kind)) expected(what);
  }
  void expect(Tok kind, const char* what) {
    require(kind, what);
    advance();
  }
  void comma() { expect(Tok::Comma, "','"); }
  u64 unsignedInteger(const char* what);
  std::string string();

  /// From an opening bracket to after its partner. Gives the text passed.
  std::string_view skipGroup();
  void skipParentheses() {
    if (at(Tok::LParen)) skipGroup();
  }
  /// As `skipGroup` for a function's braces, but far faster. Calls must go forward through the text.
  std::string_view skipBody();
  /// What follows the token on its line, without the line's end.
  std::string_view restOfLine() const;
  /// Places must not decrease from call to call.
  u32 lineOf(Place place);

  [[noreturn]] void fail(Place place, std::string cause) const;
  [[noreturn]] void fail(std::string cause) const { fail(place(), std::move(cause)); }
  [[noreturn]] void expected(const char* what) const;

  /// Runs `work`, and gives that place to an error of its that has none.
  template <class Work>
  auto placing(Place place, const Work& work) const {
    try {
      return work();
    } catch (Failure& failure) {
      if (failure.error.kind != Error::Kind::BadInput || failure.error.line != 0) throw;
      fail(place, std::move(failure.error.cause));
    }
  }

  std::string_view text() const { return text_; }
  /// Keeps `name` for as long as the lexer lasts.
  std::string_view keep(std::string name) { return kept_.emplace_front(std::move(name)); }

 private:
  void finish(Tok kind, Place end) {
    token_.kind = kind;
    cursor_ = end;
  }
  Place skipBlanks(Place at) const;
  void advanceSlowly(Place at);
  void start(Tok kind, Place at);
  void quotedName(Tok kind, Place start);
  void word(Place start);
  void number(Place start);
  void name(Tok kind, Place start);
  void rare(Place start);
  void unusualNumber(Place start);
  Place quoted(Place quote);
  void unescapeName();
  Place find(char wanted, Place from) const;
  Place afterStringOrComment(Place start) const;

  std::string_view text_;
  std::string_view fileName_;
  Place end_;
  Place cursor_;
  Token token_;
  std::forward_list<std::string> kept_;
  std::array<Place, 5> nextLandmark_{};
  Place countedTo_;
  u32 line_ = 1;
};

/// Resolves `\\` and `\4f`.
std::string unescape(std::string_view text);

/// The value of a hexadecimal digit, or -1.
constexpr int hexDigit(char c) {
  if (c >= '0' && c <= '9') return c - '0';
  return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : -1;
}
constexpr bool isDigit(char c) { return c >= '0' && c <= '9'; }
constexpr bool isLetter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }
/// Whether `c` can be part of a name without quotes.
constexpr bool isNameCharacter(char c) {
  return isDigit(c) || isLetter(c) || c == '_' || c == '.' || c == '$' || c == '-';
}

/// Counts one level of nesting for as long as it lasts, and fails beyond `kMaxNesting`.
class Nesting {
 public:
  Nesting(unsigned& depth, const Lexer& lexer);
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() { --depth_; }

 private:
  unsigned& depth_;
};

}  // namespace lockstep::text
