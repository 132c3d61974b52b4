#pragma once

#include "targets/gcn/isa/operand.h"

/// A writer and a reader of an instruction's bits. They have the same methods, so that one description of a
/// format serves both.
namespace lockstep::targets::gcn {

using InstructionBits = unsigned __int128;

/// From an operand to its code and back, in an instruction set that has these two the other way round.
constexpr Operand withNullAndM0Swapped(Operand operand) {
  return (operand | 1) == kNull ? operand ^ 1 : operand;
}

struct FieldWriter {
  static constexpr bool kReads = false;
  void field(auto value, unsigned shift, unsigned count) {
    bits |= InstructionBits{static_cast<u64>(value) & lowMask(count)} << shift;
  }
  void signedField(u32 value, unsigned shift, unsigned count) { field(value, shift, count); }
  /// Bit `index` of `set`.
  void member(u8 set, unsigned index, unsigned shift) { field(set >> index, shift, 1); }
  /// The field holds `(operand - base) >> scale`.
  void operand(Operand operand, unsigned shift, unsigned count, Operand base = 0, unsigned scale = 0) {
    if (operand == kAbsent) return;
    if (isAgpr(operand)) operand -= kA0 - kV0;
    if (swapsNullAndM0 && scale == 0) operand = withNullAndM0Swapped(operand);
    field(static_cast<u64>(operand - base) >> scale, shift, count);
  }
  /// A scalar register in seven bits, or `none` in its place.
  void optional(Operand given, unsigned shift, Operand none) {
    operand(given == kAbsent ? none : given, shift, 7);
  }
  void implied(Operand /*operand*/, Operand /*value*/) {}
  /// The bit says that the vector registers among the operands are accumulators.
  void accumulators(unsigned shift, auto... operands) { field((isAgpr(operands) || ...), shift, 1); }
  void accumulator(Operand /*operand*/) {}
  /// The hardware does not look at this field.
  void ignored(unsigned /*shift*/, unsigned /*count*/) {}
  /// The top bit of a register's number, at `shift`, is bit `index` of `halves` instead.
  void half(Operand operand, u8 halves, unsigned index, unsigned shift) {
    if (isVgpr(operand)) member(halves, index, shift);
  }

  bool swapsNullAndM0 = false;
  InstructionBits bits = 0;
};

struct FieldReader {
  static constexpr bool kReads = true;
  u64 at(unsigned shift, unsigned count) const { return static_cast<u64>(bits >> shift) & lowMask(count); }
  template <class T>
  void field(T& value, unsigned shift, unsigned count) const {
    value = static_cast<T>(at(shift, count));
  }
  void signedField(u32& value, unsigned shift, unsigned count) const {
    value = signExtend(at(shift, count), count);
  }
  void member(u8& set, unsigned index, unsigned shift) const {
    set = (set & ~(1 << index)) | at(shift, 1) << index;
  }
  void operand(Operand& operand, unsigned shift, unsigned count, Operand base = 0, unsigned scale = 0) const {
    operand = base + (at(shift, count) << scale);
    if (swapsNullAndM0 && scale == 0) operand = withNullAndM0Swapped(operand);
  }
  void optional(Operand& given, unsigned shift, Operand none) const {
    operand(given, shift, 7);
    if (given == none) given = kAbsent;
  }
  void ignored(unsigned shift, unsigned count) { ignoredBits |= InstructionBits{lowMask(count)} << shift; }
  static void implied(Operand& operand, Operand value) { operand = value; }
  void accumulators(unsigned shift, auto&... operands) const {
    if (at(shift, 1) != 0) (accumulator(operands), ...);
  }
  static void accumulator(Operand& operand) {
    if (isVgpr(operand)) operand += kA0 - kV0;
  }
  void half(Operand& operand, u8& halves, unsigned index, unsigned shift) const {
    if (!isVgpr(operand)) return;
    member(halves, index, shift);
    operand &= ~128;
  }

  bool swapsNullAndM0 = false;
  InstructionBits bits = 0;
  InstructionBits ignoredBits = 0;
};

}  // namespace lockstep::targets::gcn
