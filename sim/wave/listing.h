#pragma once

#include <span>
#include <string>
#include <vector>

#include "jit/support/bits.h"

namespace lockstep::sim::wave {

class Wave;

/// What a wave runs in one step: an instruction, or on R600 also a whole bundle.
struct ListedStep {
  enum class Kind : u8 { Plain, Access, Barrier, Call, Return, Clause };
  /// llc turns a short `if` on R600 into bundles that set a predicate, and bundles that run under it.
  enum class Predicate : u8 { Unused, Set, WhereZero, WhereOne };

  struct Part {
    u64 address = 0;
    std::string text;
  };

  u64 address() const { return parts[0].address; }
  /// The lanes that run this step, in a wave that is about to.
  u64 lanesIn(Wave& wave) const;

  std::vector<Part> parts;  ///< One for each slot of a bundle, with its literals written in.
  u32 size = 0;
  u64 target = 0;  ///< Where a branch goes, or a clause starts.
  Kind kind = Kind::Plain;
  u8 leader = 0;  ///< The part that gives a bundle its kind.
  Predicate predicate = Predicate::Unused;
};

}  // namespace lockstep::sim::wave
