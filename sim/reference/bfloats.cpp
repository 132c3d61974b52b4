#include "sim/reference/bfloats.h"

namespace lockstep::reference {
namespace {

constexpr unsigned kFractionBits = 7;
constexpr u64 kExponentField = 0x7f80;

}  // namespace

Lane inFormat(ir::Type type, const Lane& stored) {
  if (!type.isBfloat()) return stored;
  if (stored.poison) return Lane::poisonous(ieee::kBfloatWidth, stored.doubt);
  const auto spread = [](u64 bits, bool leading) {
    return Integer(ieee::kBfloatWidth, ((bits >> kFractionBits) << 1 | (leading ? 1 : 0)) << kFractionBits |
                                           (bits & lowMask(kFractionBits)));
  };
  const bool isNormal = (stored.bits.low() & kExponentField) != 0;
  return {spread(stored.bits.low(), isNormal),
          spread(stored.unknown.low(), !isNormal && (stored.unknown.low() & kExponentField) != 0),
          stored.doubt};
}

Lane asStored(ir::Type type, const Lane& number) {
  if (!type.isBfloat()) return number;
  if (number.poison) return Lane::poisonous(16, number.doubt);
  const auto joined = [](u64 bits) {
    return Integer(16, bits >> (kFractionBits + 1) << kFractionBits | (bits & lowMask(kFractionBits)));
  };
  return {joined(number.bits.low()), joined(number.unknown.low()), number.doubt};
}

}  // namespace lockstep::reference
