#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "jit/support/bits.h"

/// The GNU assembler's language for x86-64, in both of its dialects.
namespace lockstep::targets::x86::syntax {

struct Register {
  enum class Kind : u8 { None, General, HighByte, Vector, Mmx, X87, Segment, Rip };
  bool operator==(const Register&) const = default;

  Kind kind = Kind::None;
  u8 number = 0;  ///< As it is encoded.
  u8 bytes = 0;
};

/// The name has no `%`, and any case.
std::optional<Register> findRegister(std::string_view name);
bool isNameCharacter(char c);
std::string lowerCase(std::string_view text);

/// A number, perhaps plus an address, and perhaps minus the start of a section.
struct Expression {
  bool hasAddress() const { return section != kNone || !symbol.empty(); }
  bool isNumber() const { return !hasAddress() && minusSection == kNone; }
  bool operator==(const Expression&) const = default;

  i64 number = 0;
  u32 section = kNone;
  std::string_view symbol;
  u32 minusSection = kNone;
  bool throughGot = false;
  bool isPending = false;  ///< It needs a label that the first pass has yet to reach.
};

struct Argument {
  enum class Kind : u8 { Register, Immediate, Memory };

  Kind kind = Kind::Memory;
  Register reg;  ///< Or the base.
  Register index;
  Register segment;
  u8 scaleLog2 = 0;
  u8 bytes = 0;         ///< Of memory, if it says.
  bool isBare = false;  ///< Only an expression, which to a branch is its target.
  Expression value;
};

/// What names mean.
class Scope {
 public:
  virtual ~Scope() = default;
  /// Also knows `.`.
  virtual Expression valueOf(std::string_view name) = 0;
  /// As in `1b` and `1f`.
  virtual Expression localLabel(u64 number, bool isForward) = 0;
};

/// Splits at newlines and semicolons, and blanks out the comments. The statements point into `text`.
std::vector<std::string_view> splitStatements(std::string& text);

/// Reads one statement from left to right.
class Parser {
 public:
  Parser(std::string_view statement, Scope& scope, bool isIntel)
      : statement_(statement), rest_(statement), scope_(scope), isIntel_(isIntel) {}

  bool atEnd() { return peek() == 0 && rest_.empty(); }
  /// The next character that is not a blank, or 0.
  char peek();
  bool accept(std::string_view token);
  void expect(std::string_view token);
  /// A symbol, a mnemonic or a number as it is written, or the inside of quotes. Empty if there is none.
  std::string_view name();
  /// The name, if `token` follows it.
  std::string_view nameBefore(std::string_view token);
  /// Up to the next comma that is not in parentheses, or the inside of quotes.
  std::string_view field();
  std::string string();
  Expression expression();
  /// An expression that is a number already in the first pass.
  i64 number();
  /// To the statement's end, as they are written.
  std::vector<Argument> arguments();

  /// Refuses the statement, with `what` as the cause.
  [[noreturn]] void refuse(std::string_view what) const;

 private:
  /// Intel's syntax has registers within expressions.
  struct Sum {
    Expression value;
    std::array<std::pair<Register, i64>, 2> registers{};
  };

  // expressions.cpp
  Sum sum(unsigned lowestPrecedence = 0);
  Sum unary();
  Sum primary();
  Expression literal(std::string_view word);
  u8 character();
  Sum add(Sum left, const Sum& right) const;
  Sum subtract(Sum left, const Sum& right) const;
  Sum combine(std::string_view operation, Sum left, Sum right) const;

  // arguments.cpp
  std::optional<Register> acceptRegister();
  bool acceptWord(std::string_view word);
  u8 scaleLog2(i64 scale) const;
  Argument attArgument();
  Argument intelArgument();

  std::string_view statement_;
  std::string_view rest_;
  Scope& scope_;
  bool isIntel_;
  unsigned depth_ = 0;
  bool sawBrackets_ = false;
  Register segment_;
};

}  // namespace lockstep::targets::x86::syntax
