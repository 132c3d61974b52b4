#pragma once

#include <algorithm>
#include <array>
#include <set>

#include "jit/ir/type.h"
#include "jit/support/strings.h"
#include "sim/compare/inputs/numbers.h"
#include "tools/fuzz/generator.h"

namespace lockstep::fuzz {

using ir::Type;

struct Named {
  std::string typed() const { return cat(spell(type), ' ', name); }

  Type type;
  std::string name;
};

/// Writes the text of a function's body, and knows which values are in reach.
///
/// C++ leaves the order of a call's arguments open and fixes that of a braced list. So that a seed means the
/// same under every compiler, at most one argument of any call draws random numbers or writes text.
class Writer {
 public:
  Writer(u64 seed, Dialect dialect);

  u64 below(u64 limit) { return random_.below(limit); }
  bool oneIn(u64 odds) { return random_.oneIn(odds); }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  bool isFor(std::initializer_list<Dialect> some) const { return std::ranges::count(some, dialect) != 0; }
  bool isForGpu() const { return isFor({Dialect::Gcn, Dialect::R600}); }

  /// One of the few types that this function is made of.
  Type anyType() { return palette_[below(palette_.size())]; }
  Type intType();
  Type floatType();
  Type vectorType();
  bool hasFloats() const { return std::ranges::any_of(palette_, &Type::isFloat); }

  static Named number(Type type, i64 value);
  Named constant(Type type);
  Named variable(Type type);
  Named operand(Type type) { return oneIn(constantOdds_) ? constant(type) : variable(type); }
  /// An integer below `limit`.
  Named bounded(Type type, u64 limit);
  /// A comparison with the lanes of `shape`.
  Named condition(Type shape);

  std::string freshName() { return cat("%v", next_++); }
  template <class... Pieces>
  void line(const Pieces&... pieces) {
    append(text, "  ", pieces..., '\n');
  }
  template <class... Pieces>
  Named emit(Type type, const Pieces&... pieces) {
    Named made{type, freshName()};
    line(made.name, " = ", pieces...);
    return made;
  }
  Named binary(std::string_view op, const std::array<Named, 2>& operands);
  Named compare(std::string_view condition, const std::array<Named, 2>& operands);
  Named select(const std::array<Named, 3>& operands);
  Named cast(std::string_view op, const Named& value, Type type);
  Named call(Type result, std::string_view callee, const std::vector<Named>& arguments);
  /// Calls an intrinsic that is overloaded on the type of its first argument.
  Named intrinsic(Type result, std::string_view name, const std::vector<Named>& arguments);
  Named resize(const Named& value, unsigned bits);
  Named shuffle(const std::array<Named, 2>& operands, unsigned lanes);
  Named convert(const Named& value, Type type);

  const Dialect dialect;
  std::string text;
  std::vector<Named> live;
  std::set<std::string> used;

 private:
  Type inventType(bool floats, bool vectors);
  Type inventFloat();
  std::string scalarConstant(Type type);
  Named bitsOf(const Named& value);

  compare::Random random_;
  std::vector<Type> palette_;
  unsigned constantOdds_;
  unsigned next_ = 0;
};

/// As in the names of intrinsics: `v4i32`.
std::string suffixOf(Type type);

}  // namespace lockstep::fuzz
