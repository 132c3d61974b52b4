// A mnemonic is its unit, a stem, and types: `v_lshlrev_b16`. The stem gives the flow and the types the
// widths.
#include "sim/wave/check/gcn_rules.h"

#include <algorithm>
#include <vector>

namespace lockstep::sim::wave::check {
namespace {

namespace isa = targets::gcn;

struct Stem {
  std::string_view text;
  Flow flow;
};

/// The first that fits counts.
constexpr Stem kStems[] = {{"mov", Flow::Move},
                           {"and", Flow::And},
                           {"nand", Flow::And},
                           {"or", Flow::Or},
                           {"nor", Flow::Or},
                           {"xor", Flow::Xor},
                           {"xnor", Flow::Xor},
                           {"not", Flow::Xor},
                           {"cndmask", Flow::Select},
                           {"cselect", Flow::Select},
                           {"cmov", Flow::Select},
                           {"add", Flow::Add},
                           {"sub", Flow::Subtract},
                           {"mul_hi", Flow::Opaque},
                           {"mul", Flow::Multiply},
                           {"mad", Flow::Multiply},
                           {"lshl", Flow::ShiftLeft},
                           {"lshr", Flow::ShiftRight},
                           {"ashr", Flow::ShiftRight},
                           {"bfe", Flow::Extract},
                           {"sext", Flow::Extract},
                           {"bfi", Flow::Insert},
                           {"alignbit", Flow::FunnelBits},
                           {"alignbyte", Flow::FunnelBytes},
                           {"perm", Flow::Permute},
                           {"bfrev", Flow::Reverse},
                           {"brev", Flow::Reverse},
                           {"cvt_pk_u8", Flow::Opaque},
                           {"cvt_pk", Flow::Pack},
                           {"ffbl", Flow::LowestOne},
                           {"ff1", Flow::LowestOne},
                           {"ffbh_u", Flow::HighestOne},
                           {"flbit_i32_b", Flow::HighestOne},
                           {"bitcmp", Flow::ShiftRight},
                           {"bitset", Flow::Move},
                           {"cmp", Flow::Order},
                           {"min_", Flow::Extreme},
                           {"max_", Flow::Extreme}};

unsigned bitsOf(char letter) {
  return letter == 'h' || letter == 'e' ? 16 : letter == '2' || letter == 'd' ? 64 : 32;
}

Rule ruleFor(const isa::Row& row) {
  const std::string_view name = row.mnemonic.substr(2);
  const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  const auto* stem = std::ranges::find_if(kStems, [&](const Stem& it) { return name.starts_with(it.text); });
  Rule rule{stem == std::end(kStems) ? Flow::Opaque : stem->flow};
  if (isa::isFloat(row.sources[0]) && rule.flow != Flow::Pack) rule.flow = Flow::Opaque;
  if (rule.flow == Flow::Order && (has("_eq_") || has("_ne_") || has("_lg_"))) rule.flow = Flow::Equal;
  if (name.starts_with("bfe") && row.sources[2] == 0) rule.flow = Flow::ExtractPacked;
  rule.isSigned = has("_i");
  rule.isReversed = (has("rev_") && rule.flow != Flow::Reverse) || name.starts_with("cselect");
  rule.invertsB = has("n2_");
  rule.bits = std::max(bitsOf(row.sources[0]), row.sources[1] == 0 ? 0 : bitsOf(row.sources[1]));
  if (rule.isWordwise()) rule.bits = 32;
  const bool isHalf = row.result == 'e' || (row.result == '1' && rule.bits == 16 && !has("32"));
  rule.resultBits = name.starts_with("bitcmp") ? 1
                    : isHalf                   ? 16
                    : rule.isWordwise()        ? 32
                                               : bitsOf(row.result);
  if (rule.bits == 16) rule.readBits = 0xffff;
  if (name.ends_with("24")) rule.readBits = 0xffffff;
  if (has("_ubyte") && has("cvt")) rule.readBits = u64{255} << 8 * (name.back() - '0');
  return rule;
}

}  // namespace

const Rule& ruleOf(isa::Opcode opcode) {
  static const std::vector<Rule> kRules = [] {
    std::vector<Rule> rules(isa::rows().size());
    std::ranges::transform(isa::rows(), rules.begin(), ruleFor);
    return rules;
  }();
  return kRules[static_cast<u16>(opcode)];
}

}  // namespace lockstep::sim::wave::check
