#pragma once

#include <span>

#include "sim/wave/check/shadow.h"
#include "targets/gpu_semantics.h"

/// How unknown bits and pointers pass through arithmetic, for the instructions of both families.
namespace lockstep::sim::wave::check {

using targets::Flow;
using targets::FlowRule;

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

Effect effectOf(const FlowRule& rule, Terms in);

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
Term flowInLanes(const FlowRule& rule, std::span<const Feed> feeds, Mask lanes, std::span<ShadowRow> results);

}  // namespace lockstep::sim::wave::check
