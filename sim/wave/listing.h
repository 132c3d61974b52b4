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
  /// llc turns a short `if` on R600 into bundles that set a predicate, and then obey it.
  enum class Predicate : u8 { Unused, Set, WhereZero, WhereOne };

  struct Part {
    u64 address = 0;
    std::string text;
  };

  u64 address() const { return parts[0].address; }
  /// Those for which a wave that stands here runs it.
  u64 lanesIn(Wave& wave) const;

  std::vector<Part> parts;  ///< One for each slot of a bundle, with its literals written in.
  u32 size = 0;
  u64 target = 0;  ///< Where a branch goes, or a clause starts.
  Kind kind = Kind::Plain;
  u8 leader = 0;  ///< The part that gives a bundle its kind.
  Predicate predicate = Predicate::Unused;
};

/// These disassemble a function whose `bytes` lie at `address`. The steps come by address.
std::vector<ListedStep> listGcn(std::span<const u8> bytes, u64 address, u8 generation);
std::vector<ListedStep> listR600(std::span<const u8> bytes, u64 address);

}  // namespace lockstep::sim::wave
