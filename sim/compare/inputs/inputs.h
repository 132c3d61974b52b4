#pragma once

#include "sim/compare/inputs/float_numbers.h"
#include "sim/compare/inputs/survey.h"

namespace lockstep::compare {

/// Invents calls of one function.
///
/// Each argument grows from a small recipe. Equal recipes give equal operands, and changing one recipe of
/// a call that was defined finds more such calls when, say, one argument must stay small.
class InputGenerator {
 public:
  /// If no more than `wanted` calls exist, they come first.
  InputGenerator(const Setting& setting, const ir::Function& function, u64 seed, u64 wanted);

  Call next();
  /// Says whether the last call was of use.
  void report(bool useful);
  /// Multiplies the room that buffers have for indices.
  void setScale(u64 scale) { scale_ = scale; }

 private:
  /// A number's part in a fused multiply-add whose product is a tie.
  enum class Role : u8 { None, Factor, Addend, Either };
  struct Recipe {
    u64 seed = 0;
    Style style = Style::Any;
    u64 notable = kNone;  ///< If set, every number is this one.
    u32 aliasOf = kNone;  ///< An earlier parameter whose buffer it shares.
    Role role = Role::None;
  };
  struct Grower {
    Call& call;
    Recipe recipe;
    Random random;
  };

  Recipe freshRecipe(bool cautious);
  void pairLimits();
  void arrangeTie();
  void chooseRecipes();
  std::optional<Integer> partOfTie(Grower& grower, const Leaf& leaf) const;
  Integer number(Grower& grower, const Leaf& leaf) const;
  void point(Grower& grower, const Leaf& leaf, const Shape& shape, Contents& holder,
             const std::string& name) const;
  void fill(Grower& grower, const Shape& shape, u64 origin, Buffer& buffer) const;
  ir::Type elementOf(const Shape& shape) const;

  const Setting& setting_;
  const ir::Function& function_;
  Survey survey_;
  Numbers numbers_;
  FloatNumbers floats_;
  Random random_;
  u64 scale_ = 1;
  u64 enumerable_ = 0;
  u64 attempts_ = 0;
  u64 swept_ = 0;
  u64 firstPair_ = 0;
  u64 paired_ = 0;
  u64 ties_ = 0;
  u64 recentFailures_ = 0;  // One bit for each of the last calls.
  std::vector<Recipe> recipes_;
  std::vector<std::vector<Recipe>> useful_;
};

}  // namespace lockstep::compare
