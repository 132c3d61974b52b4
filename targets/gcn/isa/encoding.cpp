// Each format's fields are written down once, in `Layout`, which runs over either a writer or a reader of
// bits. Decoding ends by encoding again: if the bytes differ, they set a field that is not modelled.

#include <algorithm>
#include <cstring>

#include "targets/gcn/isa/instruction.h"

namespace lockstep::targets::gcn {
namespace {

constexpr Operand kSdwaMarker = 249;
constexpr Operand kDppMarker = 250;

struct Writer {
  static constexpr bool kReads = false;
  void field(auto value, unsigned shift, unsigned count) {
    bits |= (static_cast<u64>(value) & lowMask(count)) << shift;
  }
  /// The field holds `(operand - base) >> scale`.
  void operand(Operand operand, unsigned shift, unsigned count, Operand base = 0, unsigned scale = 0) {
    if (operand != kAbsent) field(static_cast<u64>(operand - base) >> scale, shift, count);
  }
  void implied(Operand /*operand*/, Operand /*value*/) {}

  u64 bits = 0;
};

struct Reader {
  static constexpr bool kReads = true;
  template <class T>
  void field(T& value, unsigned shift, unsigned count) const {
    value = static_cast<T>(bits >> shift & lowMask(count));
  }
  void operand(Operand& operand, unsigned shift, unsigned count, Operand base = 0, unsigned scale = 0) const {
    operand = base + ((bits >> shift & lowMask(count)) << scale);
  }
  void implied(Operand& operand, Operand value) const { operand = value; }

  u64 bits = 0;
};

template <class Bits>
class Layout {
 public:
  using Subject = std::conditional_t<Bits::kReads, Instruction, const Instruction>;

  Layout(Bits& bits, Subject& instruction, const InstructionSet& isa)
      : bits_(bits), inst_(instruction), row_(rowOf(instruction.opcode)), isa_(isa) {}

  /// Returns whether a second word follows a format of one.
  bool run(Format format) {
    switch (format) {
      case Format::Sop1:
      case Format::Sop2:
      case Format::Sopk:
      case Format::Sopc:
      case Format::Sopp: scalar(format); break;
      case Format::Smrd: return scalarRead();
      case Format::Smem: scalarMemory(); return false;
      case Format::Vop1:
      case Format::Vop2:
      case Format::Vopc: shortVector(format); break;
      case Format::Vop3: longVector(); return false;
      case Format::Mubuf: buffer(); return false;
      case Format::Flat: flat(); return false;
      case Format::Ds: local(); return false;
      case Format::None:
      case Format::Count: internalError("an instruction has no format");
    }
    const bool literal = std::ranges::count(inst_.sources, kLiteral) != 0;
    if (literal) bits_.field(inst_.literal, 32, 32);
    return literal || hasModifierWord(inst_.encoding);
  }

 private:
  void vgpr(auto& operand, unsigned shift) { bits_.operand(operand, shift, 8, kV0); }
  void flag(auto& value, unsigned shift) { bits_.field(value, shift, 1); }
  void vectorResult(unsigned shift) { bits_.operand(inst_.result, shift, 8, row_.result == 's' ? 0 : kV0); }

  void scalar(Format format) {
    if (row_.result != 0) bits_.operand(inst_.result, 16, 7);
    if (format == Format::Sopk || format == Format::Sopp) {
      if (row_.sources[0] == 'k') bits_.implied(inst_.sources[0], kLiteral);
      if (row_.sources[0] == '1') bits_.operand(inst_.sources[0], 16, 7);
      bits_.field(inst_.offset, 0, 16);
      return;
    }
    for (unsigned i = 0; row_.sources[i] != 0; ++i) bits_.operand(inst_.sources[i], 8 * i, 8);
  }

  bool scalarRead() {
    bits_.operand(inst_.result, 15, 7);
    if (row_.sources[0] == 0) return false;
    bits_.operand(inst_.sources[kAddress], 9, 6, 0, 1);
    u32 words = inst_.offset / 4;
    Operand offset = inst_.sources[kScalarOffset];
    if (offset == kAbsent && words > 255) offset = kLiteral;
    bool immediate = offset == kAbsent;
    flag(immediate, 8);
    immediate ? bits_.field(words, 0, 8) : bits_.operand(offset, 0, 8);
    const bool literal = !immediate && offset == kLiteral && isa_.hasLiteralScalarOffset;
    if (literal) bits_.field(words, 32, 32);
    bits_.implied(inst_.sources[kScalarOffset], immediate || literal ? kAbsent : offset);
    if constexpr (Bits::kReads) inst_.offset = words * 4;
    return literal;
  }

  void scalarMemory() {
    bits_.operand(inst_.result, 6, 7);
    if (row_.sources[0] == 0) return;
    bits_.operand(inst_.sources[kAddress], 0, 6, 0, 1);
    bool immediate = inst_.sources[kScalarOffset] == kAbsent;
    flag(immediate, 17);
    flag(inst_.glc, 16);
    immediate ? bits_.field(inst_.offset, 32, 20) : bits_.operand(inst_.sources[kScalarOffset], 32, 8);
  }

  void shortVector(Format format) {
    if (row_.result != 0) vectorResult(17);
    if (row_.writesMask) bits_.implied(inst_.maskResult, kVcc);
    for (unsigned i = 1; i < 3 && row_.sources[i] != 0; ++i) {
      switch (row_.sources[i]) {
        case 'm': bits_.implied(inst_.sources[i], kVcc); break;
        case 'k': bits_.implied(inst_.sources[i], kLiteral); break;
        case 's': bits_.operand(inst_.sources[i], 9, 8); break;
        default: vgpr(inst_.sources[i], 9); break;
      }
    }
    if (inst_.encoding == Encoding::Sdwa) {
      subDword(format);
    } else if (inst_.encoding == Encoding::Dpp) {
      dataParallel(format);
    } else if (row_.sources[0] != 0) {
      bits_.operand(inst_.sources[0], 0, 9);
    }
  }

  void subDword(Format format) {
    Operand marker = kSdwaMarker;
    bits_.operand(marker, 0, 9);
    vgpr(inst_.sources[0], 32);
    if (format != Format::Vopc) {
      bits_.field(inst_.sdwa.resultPart, 40, 3);
      bits_.field(inst_.sdwa.unused, 43, 2);
    }
    flag(inst_.clamp, 45);
    for (unsigned i = 0; i < (format == Format::Vop1 ? 1 : 2); ++i) {
      bits_.field(inst_.sdwa.sourceParts[i], 48 + 8 * i, 3);
      flag(inst_.sdwa.signExtend[i], 51 + 8 * i);
      flag(inst_.negate[i], 52 + 8 * i);
      flag(inst_.absolute[i], 53 + 8 * i);
    }
  }

  void dataParallel(Format format) {
    Operand marker = kDppMarker;
    bits_.operand(marker, 0, 9);
    vgpr(inst_.sources[0], 32);
    bits_.field(inst_.dpp.control, 40, 9);
    flag(inst_.dpp.zeroesUnbound, 51);
    for (unsigned i = 0; i < (format == Format::Vop1 ? 1 : 2); ++i) {
      flag(inst_.negate[i], 52 + 2 * i);
      flag(inst_.absolute[i], 53 + 2 * i);
    }
    bits_.field(inst_.dpp.bankMask, 56, 4);
    bits_.field(inst_.dpp.rowMask, 60, 4);
  }

  void longVector() {
    const bool carries = row_.writesMask && row_.result != 0;
    if (row_.result != 0) vectorResult(0);
    if (row_.writesMask) bits_.operand(inst_.maskResult, carries ? 8 : 0, 7);
    if (isa_.hasIntegerClamp || !carries) flag(inst_.clamp, isa_.vop3ClampBit);
    if (isFloat(row_.result)) bits_.field(inst_.omod, 59, 2);
    for (unsigned i = 0; i < 3 && row_.sources[i] != 0; ++i) {
      bits_.operand(inst_.sources[i], 32 + 9 * i, 9);
      if (!carries) flag(inst_.absolute[i], 8 + i);
      flag(inst_.negate[i], 61 + i);
    }
  }

  void buffer() {
    bits_.field(inst_.offset, 0, 12);
    flag(inst_.offen, 12);
    flag(inst_.idxen, 13);
    flag(inst_.glc, 14);
    if (isa_.hasAddr64) flag(inst_.addr64, 15);
    flag(inst_.slc, isa_.bufferSlcBit);
    vgpr(inst_.sources[kAddress], 32);
    vgpr(inst_.sources[kData], 40);  // An atomic's result replaces its data.
    vgpr(inst_.result, 40);
    bits_.operand(inst_.sources[kResource], 48, 5, 0, 2);
    bits_.operand(inst_.sources[kScalarOffset], 56, 8);
  }

  void flat() {
    flag(inst_.glc, 16);
    flag(inst_.slc, 17);
    vgpr(inst_.sources[kAddress], 32);
    vgpr(inst_.sources[kData], 40);
    vgpr(inst_.result, 56);
  }

  void local() {
    bits_.field(inst_.offset, 0, 16);
    for (unsigned i = 0; i < 3; ++i) vgpr(inst_.sources[i], 32 + 8 * i);
    vgpr(inst_.result, 56);
  }

  Bits& bits_;
  Subject& inst_;
  const Row& row_;
  const InstructionSet& isa_;
};

bool exists(Operand operand, unsigned width, const InstructionSet& isa) {
  if (isVgpr(operand)) return operand + width <= kOperandCount;
  if (operand < kVcc) return operand + width <= isa.scalarOperands;
  if (operand == kVcc || operand == kExec) return width <= 2;
  if (operand == kVcc + 1 || operand == kExec + 1 || operand == kM0) return width == 1;
  return operand == kLiteral || inlineValue(operand, 32, isa).has_value();
}

bool isDppControl(u16 control) {
  if (control < Dpp::RowShiftLeft) return true;
  if (control < Dpp::WaveShiftLeft) return control % 16 != 0;
  return control < Dpp::RowMirror ? control % 4 == 0 : control <= Dpp::Broadcast31;
}

/// Clears the operands that the instruction does not have, and checks the others.
bool settleOperands(Instruction& inst, const InstructionSet& isa) {
  const Widths widths = widthsOf(inst, isa);
  const auto settle = [&](Operand& operand, unsigned width) {
    if (width == 0) operand = kAbsent;
    return width == 0 || exists(operand, width, isa);
  };
  bool valid = settle(inst.result, widths.result) && settle(inst.maskResult, widths.maskResult);
  for (unsigned i = 0; i < inst.sources.size(); ++i)
    valid = valid && settle(inst.sources[i], widths.sources[i]);

  const Row& row = rowOf(inst.opcode);
  for (unsigned i = 0; i < row.sources.size(); ++i) {
    if (row.sources[i] == 's' || row.sources[i] == 'm') valid = valid && !isVgpr(inst.sources[i]);
  }
  if (row.result == 's') valid = valid && isSgpr(inst.result) && isVgpr(inst.sources[0]);
  if (hasModifierWord(inst.encoding))
    valid = valid && widths.sources[0] == 1 && widths.result <= 1 && widths.sources[1] <= 1;
  const Sdwa& sdwa = inst.sdwa;
  return valid && isDppControl(inst.dpp.control) && sdwa.unused <= Sdwa::Preserve &&
         std::max({sdwa.resultPart, sdwa.sourceParts[0], sdwa.sourceParts[1]}) <= Sdwa::Dword;
}

}  // namespace

Encoded encode(const Instruction& instruction, const InstructionSet& isa) {
  Placement placement = isa.placementOf(instruction.opcode);
  if (instruction.encoding == Encoding::Vop3) placement = isa.promoted(placement);
  const Envelope& envelope = *std::ranges::find(isa.envelopes, placement.format, &Envelope::format);

  Writer writer;
  writer.field(envelope.prefix, 32 - envelope.prefixBits, envelope.prefixBits);
  writer.field(placement.code, envelope.codeShift, envelope.codeBits);
  const bool extended = Layout<Writer>(writer, instruction, isa).run(placement.format);
  return {std::bit_cast<std::array<u8, 8>>(writer.bits), extended ? u8{8} : envelope.size};
}

std::optional<Decoded> decode(std::span<const u8> bytes, const InstructionSet& isa) {
  if (bytes.size() < 4) return std::nullopt;
  Reader reader;
  std::memcpy(&reader.bits, bytes.data(), std::min<std::size_t>(bytes.size(), 8));
  const auto word = static_cast<u32>(reader.bits);
  const auto envelope = std::ranges::find_if(isa.envelopes, [&](const Envelope& candidate) {
    return word >> (32 - candidate.prefixBits) == candidate.prefix;
  });
  if (envelope == isa.envelopes.end()) return std::nullopt;
  Placement placement{envelope->format};
  reader.field(placement.code, envelope->codeShift, envelope->codeBits);
  const std::optional<Opcode> opcode = isa.operationAt(placement);
  if (!opcode) return std::nullopt;

  Instruction inst{*opcode};
  if (isa.formatOf(*opcode) != placement.format) inst.encoding = Encoding::Vop3;
  if (isVectorAlu(envelope->format) && envelope->size == 4 && !rowOf(inst.opcode).has(kOneEncoding)) {
    if (isa.hasSdwa && (word & 511) == kSdwaMarker) inst.encoding = Encoding::Sdwa;
    if (isa.hasDpp && (word & 511) == kDppMarker) inst.encoding = Encoding::Dpp;
  }
  Layout<Reader>(reader, inst, isa).run(envelope->format);
  if (!settleOperands(inst, isa)) return std::nullopt;
  if (envelope->size == 8 && std::ranges::count(inst.sources, kLiteral) != 0) return std::nullopt;

  const Encoded again = encode(inst, isa);
  if (again.size > bytes.size() || !std::ranges::equal(again.view(), bytes.first(again.size)))
    return std::nullopt;
  return Decoded{inst, again.size};
}

}  // namespace lockstep::targets::gcn
