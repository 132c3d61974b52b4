// The MIPS DSP extension, revisions 1 and 2, after its architecture manual (MD00374).

#include "sim/reference/dsp.h"

#include <functional>

#include "jit/support/strings.h"

namespace lockstep::reference {

using enum ir::Intrinsic;

namespace {

constexpr u32 kPos = 0x3f;
constexpr u32 kCount = 0x1f80;
constexpr u32 kCarry = 1 << 13;
constexpr u32 kFailedExtract = 1 << 14;
constexpr u32 kOverflows = 0xff << 16;
constexpr unsigned kFirstCondition = 24;
constexpr u32 kConditions = 0xf << kFirstCondition;
constexpr u32 kEveryField = kPos | kCount | kCarry | kFailedExtract | kOverflows | kConditions;

/// Each accumulator has an overflow flag of its own. The intrinsics name none, and mean that of ac0.
constexpr u32 kAccumulatorOverflow = 1 << 16;
constexpr u32 kAddOverflow = 1 << 20;
constexpr u32 kMultiplyOverflow = 1 << 21;
constexpr u32 kShiftOverflow = 1 << 22;
constexpr u32 kExtractOverflow = 1 << 23;

/// The elements of a register.
struct Format {
  unsigned bits;
  bool isSigned;

  i128 least() const { return isSigned ? -(i128{1} << (bits - 1)) : 0; }
  i128 most() const { return (i128{1} << (isSigned ? bits - 1 : bits)) - 1; }
  i128 at(u64 value, unsigned position) const {
    const u64 field = value >> (position * bits) & lowMask(bits);
    return isSigned ? i128{signExtend(field, bits)} : i128{field};
  }
};
constexpr Format kByte{8, false};
constexpr Format kSignedByte{8, true};
constexpr Format kHalf{16, true};
constexpr Format kUnsignedHalf{16, false};
constexpr Format kWord{32, true};
constexpr Format kUnsignedWord{32, false};
constexpr Format kLong{64, true};

u32 fieldsOf(u64 mask) {
  constexpr u32 kFields[] = {kPos, kCount, kCarry, kOverflows, kConditions, kFailedExtract};
  u32 fields = 0;
  for (unsigned i = 0; i < std::size(kFields); ++i) fields |= (mask >> i & 1) != 0 ? kFields[i] : 0;
  return fields;
}

u64 halves(i128 high, i128 low) { return (high & 0xffff) << 16 | (low & 0xffff); }
i128 roundedShift(i128 value, unsigned by) { return ((value * 2 >> by) + 1) >> 1; }

/// One instruction on known operands.
class Instruction {
 public:
  Instruction(DspState& control, const std::array<u64, 3>& operands)
      : control_(control), a_(operands[0]), b_(operands[1]), c_(operands[2]) {}

  u64 run(ir::Intrinsic id);

  bool unpredictable = false;
  bool readUnknown = false;

 private:
  u32 read(u32 field) {
    readUnknown |= (control_.unknown & field) != 0;
    return control_.bits & field;
  }
  void write(u32 field, u32 value) {
    control_.bits = (control_.bits & ~field) | (value & field);
    control_.unknown &= ~field;
  }
  void forget(u32 field) {
    control_.bits &= ~field;
    control_.unknown |= field;
  }
  void raise(u32 flag) { write(flag, flag); }
  /// Raises `flag` if the value does not fit, and then wraps or saturates.
  i128 fit(i128 value, Format format, u32 flag, bool saturate = true) {
    const i128 nearest = std::clamp(value, format.least(), format.most());
    if (nearest != value) raise(flag);
    return saturate ? nearest : value;
  }

  template <class Operation>
  u64 each(Format format, const Operation& operation) {
    u64 result = 0;
    for (unsigned i = 0; i < 32 / format.bits; ++i) {
      result |= static_cast<u64>(operation(format.at(a_, i), format.at(b_, i), i) & lowMask(format.bits))
                << (i * format.bits);
    }
    return result;
  }
  u64 add(Format format, int sign, bool saturate) {
    return each(format,
                [&](i128 a, i128 b, unsigned) { return fit(a + sign * b, format, kAddOverflow, saturate); });
  }
  u64 absolute(Format format) {
    return each(format, [&](i128 a, i128, unsigned) { return fit(a < 0 ? -a : a, format, kAddOverflow); });
  }
  u64 shiftLeft(Format format, bool saturate) {
    const i128 factor = i128{1} << (b_ % format.bits);
    return each(format,
                [&](i128 a, i128, unsigned) { return fit(a * factor, format, kShiftOverflow, saturate); });
  }
  u64 shiftRight(Format format, bool round) {
    const unsigned by = b_ % format.bits;
    return each(format, [&](i128 a, i128, unsigned) { return round ? roundedShift(a, by) : a >> by; });
  }
  u64 pick(Format format) {
    return each(format,
                [&](i128 a, i128 b, unsigned i) { return read(1U << (kFirstCondition + i)) != 0 ? a : b; });
  }
  template <class Relation>
  u64 relate(Format format, const Relation& relation) {
    u64 outcomes = 0;
    for (unsigned i = 0; i < 32 / format.bits; ++i)
      outcomes |= relation(format.at(a_, i), format.at(b_, i)) ? 1 << i : 0;
    return outcomes;
  }
  template <class Relation>
  u64 setConditions(Format format, const Relation& relation) {
    write(lowMask(32 / format.bits) << kFirstCondition, relate(format, relation) << kFirstCondition);
    return relate(format, relation);
  }
  u64 widenBytes(unsigned high, unsigned low, unsigned by) const {
    return halves(kByte.at(a_, high) << by, kByte.at(a_, low) << by);
  }
  u64 scaleByBytes(unsigned first) {
    return each(kUnsignedHalf, [&](i128, i128 b, unsigned i) {
      return fit(kByte.at(a_, first + i) * b, kUnsignedHalf, kMultiplyOverflow);
    });
  }
  /// The Q31 product of two Q15 halves, for an accumulator.
  i128 product(unsigned half) {
    return fit(kHalf.at(b_, half) * kHalf.at(c_, half) * 2, kWord, kAccumulatorOverflow);
  }
  i128 byteProducts(unsigned first) const {
    return kByte.at(b_, first) * kByte.at(c_, first) + kByte.at(b_, first + 1) * kByte.at(c_, first + 1);
  }
  u64 accumulateLong(int sign) {
    const i128 term = fit(kWord.at(b_, 0) * kWord.at(c_, 0) * 2, kLong, kAccumulatorOverflow);
    return fit(kLong.at(a_, 0) + sign * term, kLong, kAccumulatorOverflow);
  }
  /// Only bits 32 and 31 of the sum decide whether it saturates.
  u64 accumulateSaturating(unsigned half) {
    return fit(signExtend(a_ + product(half), 33), kWord, kAccumulatorOverflow);
  }
  u64 halve(Format format, int sign, bool round) {
    return each(format, [&](i128 a, i128 b, unsigned) { return (a + sign * b + (round ? 1 : 0)) >> 1; });
  }
  u64 multiply(bool saturate) {
    return each(kHalf,
                [&](i128 a, i128 b, unsigned) { return fit(a * b, kHalf, kMultiplyOverflow, saturate); });
  }
  u64 multiplyFractions(Format format, bool round) {
    const unsigned by = format.bits - 1;
    return each(format, [&](i128 a, i128 b, unsigned) {
      return fit(round ? roundedShift(a * b, by) : a * b >> by, format, kMultiplyOverflow);
    });
  }
  i128 plainProduct(unsigned left, unsigned right) const { return kHalf.at(b_, left) * kHalf.at(c_, right); }
  u64 accumulateCrossed(int sign, bool saturate) {
    const i128 first = fit(plainProduct(1, 0) * 2, kWord, kAccumulatorOverflow);
    const u64 sum = a_ + sign * (first + fit(plainProduct(0, 1) * 2, kWord, kAccumulatorOverflow));
    return saturate ? fit(kLong.at(sum, 0), kWord, kAccumulatorOverflow) : sum;
  }
  u64 narrowShifted(bool round) const {
    const auto shifted = [&](u64 word) {
      return round ? roundedShift(kWord.at(word, 0), c_ % 32) : kWord.at(word, 0) >> (c_ % 32);
    };
    return halves(shifted(a_), shifted(b_));
  }
  u64 insertField();
  u64 runRevision2(ir::Intrinsic id);
  u64 narrowToBytes();
  u64 extractWord(bool round, bool saturate);
  u64 extractAtPos(bool movePos);
  u64 addWithCarry();
  u64 moveToAccumulator();

  DspState& control_;
  u64 a_, b_, c_;
};

u64 Instruction::narrowToBytes() {
  u64 result = 0;
  for (unsigned i = 0; i < 4; ++i) {
    const i128 half = kHalf.at(a_ << 32 | b_, i);
    const i128 nearest = std::clamp<i128>(half, 0, 0x7f80);
    if (nearest != half) raise(kShiftOverflow);
    result |= static_cast<u64>(nearest >> 7) << (8 * i);
  }
  return result;
}

u64 Instruction::extractWord(bool round, bool saturate) {
  // Each form raises the flag if either the rounded or the plain value overflows.
  const i128 plain = fit(kLong.at(a_, 0) >> (b_ % 32), kWord, kExtractOverflow, false);
  const i128 rounded = fit(roundedShift(kLong.at(a_, 0), b_ % 32), kWord, kExtractOverflow, saturate);
  return round ? rounded : plain;
}

u64 Instruction::extractAtPos(bool movePos) {
  const u32 pos = read(kPos);
  const u32 size = b_ % 32;
  if (readUnknown) {
    forget(kFailedExtract);
    return 0;
  }
  unpredictable = pos < size;
  write(kFailedExtract, unpredictable ? kFailedExtract : 0);
  if (unpredictable) return 0;
  if (movePos) write(kPos, pos - size - 1);
  return a_ >> (pos - size) & lowMask(size + 1);
}

u64 Instruction::addWithCarry() {
  const i128 sum = kWord.at(a_, 0) + kWord.at(b_, 0) + (read(kCarry) != 0 ? 1 : 0);
  if (!readUnknown) return fit(sum, kWord, kAddOverflow, false);
  forget(kAddOverflow);
  return 0;
}

u64 Instruction::moveToAccumulator() {
  const u32 pos = control_.bits & kPos;
  if (pos >= 32 || (control_.unknown & kPos) != 0) {
    forget(kPos);
  } else {
    write(kPos, pos + 32);
  }
  return a_ << 32 | b_;
}

u64 Instruction::insertField() {
  const u32 pos = read(kPos);
  const u32 size = read(kCount) >> 7;
  unpredictable = !readUnknown && (size == 0 || pos + size > 32);
  const u64 field = lowMask(size) << pos;
  return (a_ & ~field) | (b_ << pos & field);
}

u64 Instruction::run(ir::Intrinsic id) {
  switch (id) {
    case MipsAddqPh: return add(kHalf, 1, false);
    case MipsAddqSPh: return add(kHalf, 1, true);
    case MipsSubqPh: return add(kHalf, -1, false);
    case MipsSubqSPh: return add(kHalf, -1, true);
    case MipsAdduQb: return add(kByte, 1, false);
    case MipsAdduSQb: return add(kByte, 1, true);
    case MipsSubuQb: return add(kByte, -1, false);
    case MipsSubuSQb: return add(kByte, -1, true);
    case MipsAddqSW: return add(kWord, 1, true);
    case MipsSubqSW: return add(kWord, -1, true);
    case MipsAddsc: write(kCarry, (a_ + b_) >> 32 != 0 ? kCarry : 0); return a_ + b_;
    case MipsAddwc: return addWithCarry();
    case MipsModsub: return a_ == 0 ? b_ >> 8 & 0xffff : a_ - (b_ & 0xff);
    case MipsRadduWQb: return kByte.at(a_, 0) + kByte.at(a_, 1) + kByte.at(a_, 2) + kByte.at(a_, 3);
    case MipsAbsqSPh: return absolute(kHalf);
    case MipsAbsqSW: return absolute(kWord);

    case MipsPrecrqQbPh:
      return (a_ & 0xff000000) | (a_ & 0xff00) << 8 | (b_ >> 16 & 0xff00) | (b_ >> 8 & 0xff);
    case MipsPrecrquSQbPh: return narrowToBytes();
    case MipsPrecrqPhW: return halves(a_ >> 16, b_ >> 16);
    case MipsPrecrqRsPhW:
      return halves(fit(roundedShift(kWord.at(a_, 0), 16), kHalf, kShiftOverflow),
                    fit(roundedShift(kWord.at(b_, 0), 16), kHalf, kShiftOverflow));
    case MipsPreceqWPhl: return halves(a_ >> 16, 0);
    case MipsPreceqWPhr: return halves(a_, 0);
    case MipsPrecequPhQbl: return widenBytes(3, 2, 7);
    case MipsPrecequPhQbr: return widenBytes(1, 0, 7);
    case MipsPrecequPhQbla: return widenBytes(3, 1, 7);
    case MipsPrecequPhQbra: return widenBytes(2, 0, 7);
    case MipsPreceuPhQbl: return widenBytes(3, 2, 0);
    case MipsPreceuPhQbr: return widenBytes(1, 0, 0);
    case MipsPreceuPhQbla: return widenBytes(3, 1, 0);
    case MipsPreceuPhQbra: return widenBytes(2, 0, 0);
    case MipsPackrlPh: return halves(a_, b_ >> 16);
    case MipsReplQb: return (a_ & 0xff) * 0x01010101;
    case MipsReplPh: return halves(a_, a_);
    case MipsBitrev: {
      u64 result = 0;
      for (unsigned i = 0; i < 16; ++i) result = result << 1 | (a_ >> i & 1);
      return result;
    }

    case MipsShllQb: return shiftLeft(kByte, false);
    case MipsShllPh: return shiftLeft(kHalf, false);
    case MipsShllSPh: return shiftLeft(kHalf, true);
    case MipsShllSW: return shiftLeft(kWord, true);
    case MipsShrlQb: return shiftRight(kByte, false);
    case MipsShraPh: return shiftRight(kHalf, false);
    case MipsShraRPh: return shiftRight(kHalf, true);
    case MipsShraRW: return shiftRight(kWord, true);

    case MipsMulqRsPh: return multiplyFractions(kHalf, true);
    case MipsMuleuSPhQbl: return scaleByBytes(2);
    case MipsMuleuSPhQbr: return scaleByBytes(0);
    case MipsMuleqSWPhl: return fit(kHalf.at(a_, 1) * kHalf.at(b_, 1) * 2, kWord, kMultiplyOverflow);
    case MipsMuleqSWPhr: return fit(kHalf.at(a_, 0) * kHalf.at(b_, 0) * 2, kWord, kMultiplyOverflow);
    case MipsDpauHQbl: return a_ + byteProducts(2);
    case MipsDpauHQbr: return a_ + byteProducts(0);
    case MipsDpsuHQbl: return a_ - byteProducts(2);
    case MipsDpsuHQbr: return a_ - byteProducts(0);
    case MipsDpaqSWPh: return a_ + product(1) + product(0);
    case MipsDpsqSWPh: return a_ - product(1) - product(0);
    case MipsMulsaqSWPh: return a_ + product(1) - product(0);
    case MipsMaqSWPhl: return a_ + product(1);
    case MipsMaqSWPhr: return a_ + product(0);
    case MipsMaqSaWPhl: return accumulateSaturating(1);
    case MipsMaqSaWPhr: return accumulateSaturating(0);
    case MipsDpaqSaLW: return accumulateLong(1);
    case MipsDpsqSaLW: return accumulateLong(-1);
    case MipsMadd: return a_ + kWord.at(b_, 0) * kWord.at(c_, 0);
    case MipsMsub: return a_ - kWord.at(b_, 0) * kWord.at(c_, 0);
    case MipsMaddu: return a_ + b_ * c_;
    case MipsMsubu: return a_ - b_ * c_;
    case MipsMult: return kWord.at(a_, 0) * kWord.at(b_, 0);
    case MipsMultu: return kUnsignedWord.at(a_, 0) * kUnsignedWord.at(b_, 0);

    case MipsShilo: return signExtend(b_, 6) < 0 ? a_ << -signExtend(b_, 6) : a_ >> signExtend(b_, 6);
    case MipsMthlip: return moveToAccumulator();
    case MipsExtrW: return extractWord(false, false);
    case MipsExtrRW: return extractWord(true, false);
    case MipsExtrRsW: return extractWord(true, true);
    case MipsExtrSH: return fit(kLong.at(a_, 0) >> (b_ % 32), kHalf, kExtractOverflow);
    case MipsExtp: return extractAtPos(false);
    case MipsExtpdp: return extractAtPos(true);

    case MipsCmpuEqQb: return setConditions(kByte, std::equal_to());
    case MipsCmpuLtQb: return setConditions(kByte, std::less());
    case MipsCmpuLeQb: return setConditions(kByte, std::less_equal());
    case MipsCmpEqPh: return setConditions(kHalf, std::equal_to());
    case MipsCmpLtPh: return setConditions(kHalf, std::less());
    case MipsCmpLePh: return setConditions(kHalf, std::less_equal());
    case MipsCmpguEqQb: return relate(kByte, std::equal_to());
    case MipsCmpguLtQb: return relate(kByte, std::less());
    case MipsCmpguLeQb: return relate(kByte, std::less_equal());
    case MipsPickQb: return pick(kByte);
    case MipsPickPh: return pick(kHalf);
    case MipsBposge32: return read(32) != 0 ? 1 : 0;
    case MipsWrdsp: write(fieldsOf(b_), a_); return 0;
    case MipsInsv: return insertField();
    default: return runRevision2(id);
  }
}

u64 Instruction::runRevision2(ir::Intrinsic id) {
  switch (id) {
    case MipsAbsqSQb: return absolute(kSignedByte);
    case MipsAdduPh: return add(kUnsignedHalf, 1, false);
    case MipsAdduSPh: return add(kUnsignedHalf, 1, true);
    case MipsSubuPh: return add(kUnsignedHalf, -1, false);
    case MipsSubuSPh: return add(kUnsignedHalf, -1, true);
    case MipsAdduhQb: return halve(kByte, 1, false);
    case MipsAdduhRQb: return halve(kByte, 1, true);
    case MipsSubuhQb: return halve(kByte, -1, false);
    case MipsSubuhRQb: return halve(kByte, -1, true);
    case MipsAddqhPh: return halve(kHalf, 1, false);
    case MipsAddqhRPh: return halve(kHalf, 1, true);
    case MipsSubqhPh: return halve(kHalf, -1, false);
    case MipsSubqhRPh: return halve(kHalf, -1, true);
    case MipsAddqhW: return halve(kWord, 1, false);
    case MipsAddqhRW: return halve(kWord, 1, true);
    case MipsSubqhW: return halve(kWord, -1, false);
    case MipsSubqhRW: return halve(kWord, -1, true);

    case MipsMulPh: return multiply(false);
    case MipsMulSPh: return multiply(true);
    case MipsMulqSPh: return multiplyFractions(kHalf, false);
    case MipsMulqSW: return multiplyFractions(kWord, false);
    case MipsMulqRsW: return multiplyFractions(kWord, true);
    case MipsDpaWPh: return a_ + plainProduct(1, 1) + plainProduct(0, 0);
    case MipsDpsWPh: return a_ - plainProduct(1, 1) - plainProduct(0, 0);
    case MipsMulsaWPh: return a_ + plainProduct(1, 1) - plainProduct(0, 0);
    case MipsDpaxWPh: return a_ + plainProduct(1, 0) + plainProduct(0, 1);
    case MipsDpsxWPh: return a_ - plainProduct(1, 0) - plainProduct(0, 1);
    case MipsDpaqxSWPh: return accumulateCrossed(1, false);
    case MipsDpsqxSWPh: return accumulateCrossed(-1, false);
    case MipsDpaqxSaWPh: return accumulateCrossed(1, true);
    case MipsDpsqxSaWPh: return accumulateCrossed(-1, true);

    case MipsCmpgduEqQb: return setConditions(kByte, std::equal_to());
    case MipsCmpgduLtQb: return setConditions(kByte, std::less());
    case MipsCmpgduLeQb: return setConditions(kByte, std::less_equal());
    case MipsShraQb: return shiftRight(kSignedByte, false);
    case MipsShraRQb: return shiftRight(kSignedByte, true);
    case MipsShrlPh: return shiftRight(kUnsignedHalf, false);
    case MipsPrecrQbPh:
      return kByte.at(a_, 2) << 24 | kByte.at(a_, 0) << 16 | kByte.at(b_, 2) << 8 | kByte.at(b_, 0);
    case MipsPrecrSraPhW: return narrowShifted(false);
    case MipsPrecrSraRPhW: return narrowShifted(true);
    case MipsAppend: return a_ << (c_ % 32) | (b_ & lowMask(c_ % 32));
    case MipsPrepend: return (b_ << 32 | a_) >> (c_ % 32);
    case MipsBalign: return (a_ << 32 | b_) >> (32 - 8 * (c_ % 4));
    default: notSupported(cat("llvm.", info(id).spelling));
  }
}

}  // namespace

Lane runDsp(ir::Intrinsic id, std::span<const Lane> operands, unsigned width, DspState& control) {
  std::array<u64, 3> values{};
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Lane& operand = operands[i];
    values[i] = operand.bits.low();
    if (operand.isKnown()) continue;
    if ((info(id).traits & ir::kHasEffect) != 0) control = {.unknown = kEveryField};
    const bool poison = std::ranges::any_of(operands, &Lane::poison);
    return poison ? Lane::poisonous(width, operand.doubt) : Lane::anything(width, operand.doubt);
  }
  if (id == MipsRddsp) {
    const u32 fields = fieldsOf(values[0]);
    return {Integer(width, control.bits & fields), Integer(width, control.unknown & fields), Doubt::Choice};
  }
  Instruction instruction(control, values);
  const u64 result = instruction.run(id);
  if (instruction.unpredictable) return Lane::poisonous(width);
  return instruction.readUnknown ? Lane::anything(width, Doubt::Choice) : Lane(Integer(width, result));
}

}  // namespace lockstep::reference
