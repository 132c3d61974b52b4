#pragma once

#include <span>

#include "sim/wave/check/shadow.h"

/// How unknown bits and pointers pass through arithmetic, for the instructions of both families.
namespace lockstep::sim::wave::check {

/// What an instruction does with its operands `a`, `b` and `c`.
enum class Flow : u8 {
  Opaque,  ///< Any unknown bit makes all unknown.
  Move,
  And,
  Or,
  Xor,     ///< Also `not`.
  Select,  ///< `c ? b : a`
  Add,     ///< `c` is a carry, and the flag is another.
  Subtract,
  Carry,  ///< These two have the flag for their result.
  Borrow,
  Multiply,   ///< `a * b + c`
  ShiftLeft,  ///< These three move `a` by `b`.
  ShiftRight,
  Extract,        ///< `c` is the width.
  ExtractPacked,  ///< `b` has the width from bit 16.
  Insert,         ///< `b` where `a` has ones, and else `c`.
  FunnelBits,     ///< `a` above `b`, moved right by `c`.
  FunnelBytes,
  Permute,
  Reverse,
  Pack,  ///< `a` decides the low half and `b` the high one.
  LowestOne,
  HighestOne,
  Equal,  ///< These two give a truth, as the result and as the flag.
  Order,
  Extreme,  ///< The least or the greatest.
};

struct Rule {
  /// Whether it treats a pair of registers as two words.
  bool isWordwise() const { return flow >= Flow::Move && flow <= Flow::Select; }

  Flow flow = Flow::Opaque;
  bool isSigned = false;
  bool isReversed = false;  ///< `a` and `b` come in the other order.
  bool invertsB = false;
  u8 bits = 32;  ///< Of the arithmetic.
  u8 resultBits = 32;
  u64 readBits = ~u64{0};  ///< What it sees of `a` and `b`.
};

/// An operand or a result, of up to two words.
struct Term {
  static Term of(u64 value, Shadow low, Shadow high = {}) {
    return {value, low.unknown | u64{high.unknown} << 32, joined(low, high).tag};
  }
  Shadow word(unsigned which) const {
    const auto bits = static_cast<u32>(unknown >> 32 * which);
    return {bits, bits != 0 || (unknown == 0 && (which == 0 || tag == kMixed)) ? tag : 0};
  }

  u64 value = 0;
  u64 unknown = 0;
  u32 tag = 0;
};
using Terms = std::array<Term, 4>;

struct Effect {
  Term result;  ///< Without its value.
  Shadow flag;  ///< Of one bit.
};

Effect effectOf(const Rule& rule, Terms in);

/// An operand in all lanes: rows, or else one term. A mask gives each lane its bit.
struct Feed {
  Mask shadowed() const {
    if (shadows) return shadows[0].shadowed() | (isWide ? shadows[1].shadowed() : 0);
    return isMask ? uniform.unknown : (uniform.unknown | uniform.tag) != 0 ? kAllLanes : 0;
  }
  Term at(unsigned lane) const;

  const Row* values = nullptr;
  const ShadowRow* shadows = nullptr;
  Term uniform;
  bool isWide = false;
  bool isMask = false;
  // The part of a word that is read.
  bool extendsSign = false;
  u8 offset = 0;
  u8 width = 32;
};

/// Sets `lanes` of the results, which may be among the feeds. Returns the flags, as a mask of lanes.
Term flowInLanes(const Rule& rule, std::span<const Feed> feeds, Mask lanes, std::span<ShadowRow> results);

}  // namespace lockstep::sim::wave::check
