// Each format's fields are written down once, in `Layout`, which runs over either a writer or a reader of
// bits. Decoding ends by encoding again: bytes that do not come back hold something that the table lacks.

#include <algorithm>
#include <cstring>
#include <vector>

#include "targets/gcn/instruction.h"

namespace lockstep::targets::gcn {
namespace {

constexpr Operand kSdwaMarker = 249;
constexpr Operand kDppMarker = 250;
constexpr unsigned kMaxCodes = 1024;

/// The fixed high bits of a format's first word, and where its opcode lies.
struct Envelope {
  Format format;
  u32 prefix;
  u8 prefixBits;
  u8 codeShift;
  u8 codeBits;
  u8 size;
};

// Longer prefixes come before those that they extend.
constexpr std::array<Envelope, 13> envelopes(Generation generation) {
  const bool late = generation >= 3;
  return {
      {{Format::Vop1, 0b0111111, 7, 9, 8, 4},
       {Format::Vopc, 0b0111110, 7, 17, 8, 4},
       {Format::Vop2, 0b0, 1, 25, 6, 4},
       {Format::Sop1, 0b101111101, 9, 8, 8, 4},
       {Format::Sopc, 0b101111110, 9, 16, 7, 4},
       {Format::Sopp, 0b101111111, 9, 16, 7, 4},
       {Format::Sopk, 0b1011, 4, 23, 5, 4},
       {Format::Sop2, 0b10, 2, 23, 7, 4},
       late ? Envelope{Format::Smem, 0b110000, 6, 18, 8, 8} : Envelope{Format::Smem, 0b11000, 5, 22, 5, 4},
       late ? Envelope{Format::Vop3, 0b110100, 6, 16, 10, 8} : Envelope{Format::Vop3, 0b110100, 6, 17, 9, 8},
       late ? Envelope{Format::Ds, 0b110110, 6, 17, 8, 8} : Envelope{Format::Ds, 0b110110, 6, 18, 8, 8},
       {Format::Flat, 0b110111, 6, 18, 7, 8},
       {Format::Mubuf, 0b111000, 6, 18, 7, 8}}};
}
constexpr std::array kEnvelopes{envelopes(1), envelopes(2), envelopes(3)};

Placement promoted(Placement native, Generation generation) {
  const u16 vop1Base = generation >= 3 ? 320 : 384;
  const u16 base = native.format == Format::Vop1 ? vop1Base : native.format == Format::Vop2 ? 256 : 0;
  return {Format::Vop3, static_cast<u16>(base + native.code)};
}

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

  Layout(Bits& bits, Subject& instruction, Generation generation)
      : bits_(bits), inst_(instruction), row_(rowOf(instruction.opcode)), generation_(generation) {}

  /// Returns whether a second word follows a format of one.
  bool run(Format format) {
    switch (format) {
      case Format::Smem: return scalarMemory();
      case Format::Vop1:
      case Format::Vop2:
      case Format::Vopc: shortVector(format); break;
      case Format::Vop3: longVector(); return false;
      case Format::Mubuf: buffer(); return false;
      case Format::Flat: flat(); return false;
      case Format::Ds: local(); return false;
      default: scalar(format); break;
    }
    const bool literal = std::ranges::count(inst_.sources, kLiteral) != 0;
    if (literal) bits_.field(inst_.literal, 32, 32);
    return literal || inst_.encoding >= Encoding::Sdwa;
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

  // Before GCN 3 the offset counts dwords, and on GCN 2 a large one is a literal.
  bool scalarMemory() {
    const bool late = generation_ >= 3;
    bits_.operand(inst_.result, late ? 6 : 15, 7);
    if (row_.sources[0] == 0) return false;
    bits_.operand(inst_.sources[kAddress], late ? 0 : 9, 6, 0, 1);
    u32 units = late ? inst_.offset : inst_.offset / 4;
    Operand offset = inst_.sources[kScalarOffset];
    if (offset == kAbsent && !late && units > 255) offset = kLiteral;
    bool immediate = offset == kAbsent;
    flag(immediate, late ? 17 : 8);
    if (late) flag(inst_.glc, 16);
    if (immediate) {
      bits_.field(units, late ? 32 : 0, late ? 20 : 8);
    } else {
      bits_.operand(offset, late ? 32 : 0, 8);
    }
    const bool literal = !immediate && offset == kLiteral && generation_ == 2;
    if (literal) bits_.field(units, 32, 32);
    bits_.implied(inst_.sources[kScalarOffset], immediate || literal ? kAbsent : offset);
    if constexpr (Bits::kReads) inst_.offset = late ? units : units * 4;
    return literal;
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
    if (generation_ >= 3 || !carries) flag(inst_.clamp, generation_ >= 3 ? 15 : 11);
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
    if (generation_ < 3) flag(inst_.addr64, 15);
    flag(inst_.slc, generation_ < 3 ? 54 : 17);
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
  Generation generation_;
};

struct Meaning {
  Opcode opcode{};
  Encoding encoding{};
  bool known = false;
};

std::size_t meaningIndex(Placement placement, Generation generation) {
  return (static_cast<std::size_t>(placement.format) * kGenerations + generation - 1) * kMaxCodes +
         placement.code;
}

std::vector<Meaning> listMeanings() {
  std::vector<Meaning> meanings(meaningIndex({Format::Ds, kMaxCodes}, kGenerations));
  for (Generation generation = 1; generation <= kGenerations; ++generation) {
    for (std::size_t i = 0; i < rows().size(); ++i) {
      const Placement native = rows()[i].on(generation);
      const auto opcode = static_cast<Opcode>(i);
      meanings[meaningIndex(native, generation)] = {opcode, Encoding::Native, true};
      if (isVectorAlu(native.format) && native.format != Format::Vop3 && !rows()[i].has(kOneEncoding))
        meanings[meaningIndex(promoted(native, generation), generation)] = {opcode, Encoding::Vop3, true};
    }
  }
  return meanings;
}

bool exists(Operand operand, unsigned width, Generation generation) {
  if (isVgpr(operand)) return operand + width <= kOperandCount;
  if (operand < kVcc) return operand + width <= (generation == 2 ? kVcc : kScalarRegisters);
  if (operand == kVcc || operand == kExec) return width <= 2;
  if (operand == kVcc + 1 || operand == kExec + 1 || operand == kM0) return width == 1;
  return operand == kLiteral || inlineValue(operand, 32, generation).has_value();
}

bool isDppControl(u16 control) {
  if (control < Dpp::RowShiftLeft) return true;
  if (control < Dpp::WaveShiftLeft) return control % 16 != 0;
  return control < Dpp::RowMirror ? control % 4 == 0 : control <= Dpp::Broadcast31;
}

/// Clears the operands that the instruction does not have, and checks the others.
bool settleOperands(Instruction& inst, Generation generation) {
  const Widths widths = widthsOf(inst, generation);
  const auto settle = [&](Operand& operand, unsigned width) {
    if (width == 0) operand = kAbsent;
    return width == 0 || exists(operand, width, generation);
  };
  bool valid = settle(inst.result, widths.result) && settle(inst.maskResult, widths.maskResult);
  for (unsigned i = 0; i < inst.sources.size(); ++i)
    valid = valid && settle(inst.sources[i], widths.sources[i]);

  const Row& row = rowOf(inst.opcode);
  for (unsigned i = 0; i < row.sources.size(); ++i) {
    if (row.sources[i] == 's' || row.sources[i] == 'm') valid = valid && !isVgpr(inst.sources[i]);
  }
  if (row.result == 's') valid = valid && isSgpr(inst.result) && isVgpr(inst.sources[0]);
  if (inst.encoding >= Encoding::Sdwa)
    valid = valid && widths.sources[0] == 1 && widths.result <= 1 && widths.sources[1] <= 1;
  const Sdwa& sdwa = inst.sdwa;
  return valid && isDppControl(inst.dpp.control) && sdwa.unused <= Sdwa::Preserve &&
         std::max({sdwa.resultPart, sdwa.sourceParts[0], sdwa.sourceParts[1]}) <= Sdwa::Dword;
}

}  // namespace

Encoded encode(const Instruction& instruction, Generation generation) {
  Placement placement = rowOf(instruction.opcode).on(generation);
  if (instruction.encoding == Encoding::Vop3) placement = promoted(placement, generation);
  const Envelope& envelope =
      *std::ranges::find(kEnvelopes[generation - 1], placement.format, &Envelope::format);

  Writer writer;
  writer.field(envelope.prefix, 32 - envelope.prefixBits, envelope.prefixBits);
  writer.field(placement.code, envelope.codeShift, envelope.codeBits);
  const bool extended = Layout<Writer>(writer, instruction, generation).run(placement.format);
  return {std::bit_cast<std::array<u8, 8>>(writer.bits), extended ? u8{8} : envelope.size};
}

std::optional<Decoded> decode(std::span<const u8> bytes, Generation generation) {
  static const std::vector<Meaning> meanings = listMeanings();
  if (bytes.size() < 4) return std::nullopt;
  Reader reader;
  std::memcpy(&reader.bits, bytes.data(), std::min<std::size_t>(bytes.size(), 8));
  const auto word = static_cast<u32>(reader.bits);
  const auto& known = kEnvelopes[generation - 1];
  const auto* envelope = std::ranges::find_if(known, [&](const Envelope& candidate) {
    return word >> (32 - candidate.prefixBits) == candidate.prefix;
  });
  if (envelope == known.end()) return std::nullopt;
  Placement placement{envelope->format};
  reader.field(placement.code, envelope->codeShift, envelope->codeBits);
  const Meaning meaning = meanings[meaningIndex(placement, generation)];
  if (!meaning.known) return std::nullopt;

  Instruction inst{.opcode = meaning.opcode, .encoding = meaning.encoding};
  if (generation >= 3 && isVectorAlu(envelope->format) && envelope->size == 4 &&
      !rowOf(inst.opcode).has(kOneEncoding)) {
    if ((word & 511) == kSdwaMarker) inst.encoding = Encoding::Sdwa;
    if ((word & 511) == kDppMarker) inst.encoding = Encoding::Dpp;
  }
  Layout<Reader>(reader, inst, generation).run(envelope->format);
  if (!settleOperands(inst, generation)) return std::nullopt;
  if (envelope->size == 8 && std::ranges::count(inst.sources, kLiteral) != 0) return std::nullopt;

  const Encoded again = encode(inst, generation);
  if (again.size > bytes.size() || !std::ranges::equal(again.view(), bytes.first(again.size)))
    return std::nullopt;
  return Decoded{inst, again.size};
}

}  // namespace lockstep::targets::gcn
