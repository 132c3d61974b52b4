// Selects for the x87 unit, which reaches other registers only through memory.
#include <algorithm>
#include <cstdlib>

#include "targets/x86/select/selector.h"

namespace lockstep::targets::x86 {

void Selector::selectX87(const Inst& inst) {
#include "targets/x86/select/x87.rules.inc"
  noRule(inst);
}

void Selector::materializeOnX87(VReg reg, const Inst& constant) {
  std::array words = {static_cast<u64>(constant.constant()), static_cast<u64>(constant.constant() >> 63)};
  if (constant.op == Op::WideConst) std::ranges::copy(body().words(constant), words.begin());
  const u64 significand = words[0];
  const u64 signAndExponent = words[1] & 0xffff;
  constexpr u64 kLeadingBit = u64{1} << 63;
  constexpr i64 kBias = 0x3fff;
  if (significand == 0 ? signAndExponent == 0 : significand == kLeadingBit && signAndExponent == kBias) {
    emit(significand == 0 ? Fldz : Fld1, {isel::defOf(reg)});
    return;
  }
  // A double loads several times as fast.
  const i64 exponent = static_cast<i64>(signAndExponent & 0x7fff) - kBias;
  const bool isDouble = (significand & (kLeadingBit | 0x7ff)) == kLeadingBit && std::abs(exponent) < 1023;
  if (isDouble) words[0] = signAndExponent >> 15 << 63 | (exponent + 1023) << 52 | significand << 1 >> 12;
  const auto bytes = std::bit_cast<std::array<u8, 16>>(words);
  const unsigned size = isDouble ? 8 : 16;
  emit(Fld,
       {isel::defOf(reg), memoryHeader(0, 0), machine().addToPool(std::span(bytes).first(size), size),
        Operand()},
       Details{isDouble ? u8{8} : kExtendedBytes}.packed());
}

/// One slot serves all conversions, since each reads it straight after writing it.
Selector::Address Selector::conversionSlot() {
  if (!conversionSlot_.is(Operand::Kind::Slot)) conversionSlot_ = newSlot(8);
  return {conversionSlot_};
}

VReg Selector::loadIntoX87(Opcode opcode, Value value) {
  const unsigned size = bytesOf(typeOf(value));
  if (isFoldableLoad(value, size)) return make({opcode, size}, accessed(def(value)));
  storeTo(conversionSlot(), value);
  return make({opcode, size}, conversionSlot());
}

VReg Selector::convertFromX87(Opcode opcode, Value value) {
  make({opcode, bytesOf(typeOf(root()))}, conversionSlot(), value);
  return loadFrom(conversionSlot(), root());
}

VReg Selector::chooseOnX87(Condition condition, Value ifTrue, Value ifFalse) {
  using enum Condition;
  constexpr std::pair<Condition, Opcode> kMoves[] = {{B, Fcmovb},   {Ae, Fcmovnb}, {E, Fcmove},
                                                     {Ne, Fcmovne}, {Be, Fcmovbe}, {A, Fcmovnbe},
                                                     {P, Fcmovu},   {Np, Fcmovnu}};
  for (const auto& [tested, opcode] : kMoves) {
    if (tested == condition) return make(opcode, ifFalse, ifTrue);
  }
  // It cannot read the sign and overflow flags.
  const VReg holds = make({Set, 1, 0, condition});
  make({Test, 1}, holds, holds);
  return make(Fcmovne, ifFalse, ifTrue);
}

}  // namespace lockstep::targets::x86
