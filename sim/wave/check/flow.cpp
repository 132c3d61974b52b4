// A result's bit is unknown if some choice of the operands' unknown bits could change it. That is exact for
// logic, shifts by known counts, sums and compares, and errs towards unknown for the rest.
#include "sim/wave/check/flow.h"

#include <algorithm>

#include "sim/wave/integers.h"

namespace lockstep::sim::wave::check {
namespace {

constexpr u64 kAll = ~u64{0};

u64 least(const Term& term) { return term.value & ~term.unknown; }
u64 most(const Term& term) { return term.value | term.unknown; }

/// `c` is a carry.
u64 unknownOfSum(const Term& a, const Term& b, const Term& c) {
  return a.unknown | b.unknown | c.unknown |
         ((least(a) + least(b) + least(c)) ^ (most(a) + most(b) + most(c)));
}

u64 unknownOfDifference(const Term& a, const Term& b, const Term& c) {
  return a.unknown | b.unknown | c.unknown |
         ((least(a) - most(b) - most(c)) ^ (most(a) - least(b) - least(c)));
}

u64 unknownOfProduct(const Term& a, const Term& b) {
  const auto from = [](const Term& x, const Term& y) {
    return std::countr_zero(x.unknown) + std::countr_zero(most(y));
  };
  return ~lowMask(std::min(from(a, b), from(b, a)));
}

/// -1 if `a` is surely less, 1 if surely greater, and else 0.
int orderOf(const FlowRule& rule, Term a, Term b) {
  const u64 sign = rule.isSigned ? u64{1} << (rule.bits - 1) : 0;
  a.value ^= sign;
  b.value ^= sign;
  return most(a) < least(b) ? -1 : most(b) < least(a) ? 1 : 0;
}

u64 shiftedRight(const FlowRule& rule, u64 bits, u64 count) {
  count %= rule.bits;
  return rule.isSigned ? signExtend(bits, rule.bits) >> count : bits >> count;
}

u64 extracted(const FlowRule& rule, u64 bits, u64 offset, u64 width) {
  const u64 moved = shiftedRight(rule, bits, offset);
  return width == 0 ? 0 : rule.isSigned ? signExtend(moved, width) : moved & lowMask(width);
}

u64 permuted(u64 bytes, u64 selectors) {
  u64 result = 0;
  for (unsigned shift = 0; shift < 32; shift += 8) {
    const u64 selector = selectors >> shift & 255;
    if (selector < 8) result |= (bytes >> 8 * selector & 255) << shift;
    if (selector >= 8 && selector < 12) result |= (bytes >> (16 * (selector - 8) + 15) & 1) * 255 << shift;
  }
  return result;
}

/// Of a select whose condition is unknown.
u64 differing(const Term& a, const Term& b) { return a.unknown | b.unknown | (a.value ^ b.value); }

u64 unknownOf(const FlowRule& rule, const Terms& in) {
  const auto& [a, b, c, d] = in;
  const auto unless = [](bool isKnown) { return isKnown ? 0 : kAll; };
  const bool knowsCount = b.unknown % rule.bits == 0;
  switch (rule.flow) {
    case Flow::Move: return a.unknown;
    case Flow::And: return (a.unknown | b.unknown) & most(a) & most(b);
    case Flow::Or: return (a.unknown | b.unknown) & ~least(a) & ~least(b);
    case Flow::Xor: return a.unknown | b.unknown;
    case Flow::Select: return differing(a, b);
    case Flow::Add: return unknownOfSum(a, b, c);
    case Flow::Subtract: return unknownOfDifference(a, b, c);
    case Flow::Carry: return unknownOfSum(a, b, c) >> 32 & 1;
    case Flow::Borrow: return unknownOfDifference(a, b, c) >> 32 & 1;
    case Flow::Multiply: {
      const u64 bits = unknownOfProduct(a, b) | c.unknown;
      return bits | -bits;
    }
    case Flow::ShiftLeft: return knowsCount ? a.unknown << b.value % rule.bits : unless(most(a) == 0);
    case Flow::ShiftRight: return knowsCount ? shiftedRight(rule, a.unknown, b.value) : unless(most(a) == 0);
    case Flow::Extract:
      return knowsCount && c.unknown % 32 == 0 ? extracted(rule, a.unknown, b.value, c.value % 32) : kAll;
    case Flow::ExtractPacked:
      return knowsCount && (b.unknown >> 16 & 127) == 0
                 ? extracted(rule, a.unknown, b.value, b.value >> 16 & 127)
                 : kAll;
    case Flow::Insert:
      return (most(a) & b.unknown) | (~least(a) & c.unknown) | (a.unknown & (b.value ^ c.value));
    case Flow::FunnelBits: return c.unknown % 32 == 0 ? alignBits(a.unknown, b.unknown, c.value) : kAll;
    case Flow::FunnelBytes: return c.unknown % 4 == 0 ? alignBits(a.unknown, b.unknown, 8 * c.value) : kAll;
    case Flow::Permute: return c.unknown == 0 ? permuted(a.unknown << 32 | b.unknown, c.value) : kAll;
    case Flow::Reverse: return reverseBits(a.unknown) >> (64 - rule.bits);
    case Flow::Pack: return (a.unknown != 0 ? 0xffff : 0) | (b.unknown != 0 ? 0xffff0000 : 0);
    case Flow::LowestOne: return unless(std::countr_zero(least(a)) <= std::countr_zero(a.unknown));
    case Flow::HighestOne: return unless(std::countl_zero(least(a)) <= std::countl_zero(a.unknown));
    case Flow::Equal: return unless(((a.value ^ b.value) & ~a.unknown & ~b.unknown) != 0);
    case Flow::Order: return unless(orderOf(rule, a, b) != 0);
    case Flow::Extreme: {
      // Either may be chosen, so only the bits above all that differ are sure.
      const int order = orderOf(rule, a, b);
      return c.unknown != 0 ? kAll
             : order != 0   ? a.unknown | b.unknown
                            : lowMask(std::bit_width(differing(a, b)));
    }
    case Flow::Opaque: break;
  }
  return kAll;
}

u32 pointerOf(const FlowRule& rule, const Terms& in) {
  constexpr u64 kAlignmentBits = 255;
  const bool isSum = rule.flow == Flow::Move || rule.flow == Flow::Add || rule.flow == Flow::Or;
  const auto tag = [&](unsigned i) {
    const bool isAddend =
        isSum || (rule.flow == Flow::Subtract && i == 0) || (rule.flow == Flow::Multiply && i == 2);
    return in[i].unknown != 0 || (in[i].tag == kChosen && !isAddend) ? 0 : in[i].tag;
  };
  if ((tag(0) | tag(1) | tag(2) | tag(3)) == 0) return 0;
  switch (rule.flow) {
    case Flow::Move: return tag(0);
    case Flow::Add: return tagSum(tag(0), tag(1));
    case Flow::ShiftLeft: return in[1].value == 0 && tag(1) == 0 ? tag(0) : kMixed;
    case Flow::Subtract: return tagSum(tag(0), -tag(1));
    case Flow::Multiply: return (tag(0) | tag(1)) == 0 ? tag(2) : kMixed;
    case Flow::Or:
      return (in[0].value & in[1].value) == 0 || (tag(0) | tag(1)) == kChosen ? tagSum(tag(0), tag(1))
                                                                              : kMixed;
    case Flow::And: {
      const Term& mask = in[tag(0) == 0 ? 0 : 1];
      return mask.tag == 0 && (mask.value | kAlignmentBits) == lowMask(32) ? tag(0) | tag(1) : kMixed;
    }
    // R600 stores to the index of a word.
    case Flow::ShiftRight: return rule.bits == 32 && in[1].value == 2 ? tag(0) : kMixed;
    case Flow::Carry:
    case Flow::Borrow:
    case Flow::Equal:
    case Flow::Order: return 0;
    case Flow::Opaque:
    case Flow::Xor:
    case Flow::Select:
    case Flow::Extract:
    case Flow::ExtractPacked:
    case Flow::Insert:
    case Flow::FunnelBits:
    case Flow::FunnelBytes:
    case Flow::Permute:
    case Flow::Reverse:
    case Flow::Pack:
    case Flow::LowestOne:
    case Flow::HighestOne:
    case Flow::Extreme: break;
  }
  return kMixed;
}

/// Whether one lane can stand for all, as it can in nearly all sums with a pointer.
bool actsAlike(const FlowRule& rule, std::span<const Feed> feeds, Mask lanes) {
  if (rule.flow == Flow::And || rule.flow == Flow::Or || rule.flow == Flow::Select || rule.then == Flow::Or)
    return false;
  if (rule.then == Flow::ShiftLeft && feeds[2].values != nullptr) return false;
  if ((rule.flow == Flow::ShiftRight || rule.flow == Flow::ShiftLeft) &&
      feeds[rule.isReversed ? 0 : 1].values != nullptr)
    return false;
  return std::ranges::all_of(feeds, [&](const Feed& feed) {
    if (!feed.shadows) return feed.uniform.unknown == 0;
    return std::ranges::all_of(std::span(feed.shadows, feed.isWide ? 2 : 1), [&](const ShadowRow& row) {
      return row.areAlike(lanes) && row[std::countr_zero(lanes)].unknown == 0;
    });
  });
}

/// The first of two operations is one of these.
u64 valueOf(const FlowRule& rule, u64 a, u64 b) {
  const u64 value = rule.flow == Flow::ShiftLeft ? a << b % rule.bits
                    : rule.flow == Flow::Add     ? a + b
                    : rule.flow == Flow::And     ? a & b
                    : rule.flow == Flow::Or      ? a | b
                                                 : a ^ b;
  return value & lowMask(rule.bits);
}

}  // namespace

Effect effectOf(const FlowRule& rule, Terms in) {
  if (rule.constantAt != 0) {
    std::shift_right(in.begin() + rule.constantAt, in.end(), 1);
    in[rule.constantAt] = {rule.constant};
  }
  if (rule.then != Flow::Move) {
    Term first =
        effectOf({.flow = rule.flow, .bits = rule.bits, .resultBits = rule.bits}, {in[0], in[1]}).result;
    first.value = valueOf(rule, in[0].value, in[1].value);
    Effect second =
        effectOf({.flow = rule.then, .bits = rule.bits, .resultBits = rule.resultBits}, {first, in[2]});
    // A carry may also come from the bits that a shift has lost.
    if (in[0].unknown != 0 && second.flag.unknown == 0) second.flag = {1, in[0].tag};
    return second;
  }
  if (rule.isReversed) std::swap(in[0], in[1]);
  if (rule.invertsB) in[1].value = ~in[1].value & lowMask(rule.bits);
  for (unsigned i = 0; i < 2; ++i) {
    in[i].value &= rule.readBits;
    if (in[i].unknown != 0 && (in[i].unknown & rule.readBits) == 0) in[i].tag = 0;
    in[i].unknown &= rule.readBits;
  }
  if (rule.flow == Flow::Select && (in[2].unknown == 0 || least(in[2]) != 0))
    return {in[in[2].value != 0 ? 1 : 0]};
  if ((in[0].unknown | in[1].unknown | in[2].unknown | in[3].unknown) == 0)
    return {{.tag = pointerOf(rule, in)}};

  u32 origin = 0;
  for (const Term& term : in) origin = term.unknown != 0 ? std::max(origin, term.tag) : origin;
  const u64 all = unknownOf(rule, in);
  const u64 unknown = all & lowMask(rule.resultBits);
  const bool carries = rule.flow == Flow::Add || rule.flow == Flow::Subtract;
  const bool knowsFlag = (carries && rule.bits < 64 ? all >> rule.bits & 1 : all) == 0;
  return {{0, unknown, unknown != 0 ? origin : pointerOf(rule, in)},
          knowsFlag ? Shadow() : Shadow{1, origin}};
}

Term Feed::at(unsigned lane) const {
  if (isMask) {
    const u64 unknown = uniform.unknown >> lane & 1;
    return {uniform.value >> lane & 1, unknown, unknown != 0 ? uniform.tag : 0};
  }
  Term term = !shadows ? uniform
              : isWide
                  ? Term::of(values[0][lane] | u64{values[1][lane]} << 32, shadows[0][lane], shadows[1][lane])
                  : Term::of(values[0][lane], shadows[0][lane]);
  if (width == 32) return term;
  const auto part = [&](u64 bits) -> u32 {
    return extendsSign ? signExtend(bits >> offset, width) : bits >> offset & lowMask(width);
  };
  const u32 unknown = part(term.unknown);
  return {part(term.value), unknown, unknown != 0 ? term.tag : isPointer(term.word(0)) ? kMixed : 0};
}

Term flowInLanes(const FlowRule& rule, std::span<const Feed> feeds, Mask lanes,
                 std::span<ShadowRow> results) {
  Mask shadowed = 0;
  for (const Feed& feed : feeds) shadowed |= feed.shadowed();
  const auto effectIn = [&](unsigned lane) {
    Terms in;
    for (std::size_t i = 0; i < feeds.size(); ++i) in[i] = feeds[i].at(lane);
    return effectOf(rule, in);
  };
  if ((shadowed & lanes) != 0 && actsAlike(rule, feeds, lanes)) {
    const Term result = effectIn(std::countr_zero(lanes)).result;
    for (unsigned i = 0; i < results.size(); ++i) results[i].fill(lanes, result.word(i));
    return {};
  }
  Term flags;
  forEachLane(shadowed & lanes, [&](unsigned lane) {
    const Effect effect = effectIn(lane);
    for (unsigned i = 0; i < results.size(); ++i) results[i].set(lane, effect.result.word(i));
    flags.unknown |= u64{effect.flag.unknown} << lane;
    flags.tag = std::max(flags.tag, effect.flag.tag);
  });
  for (ShadowRow& result : results) result.clear(lanes & ~shadowed);
  return flags;
}

}  // namespace lockstep::sim::wave::check
