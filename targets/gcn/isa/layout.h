#pragma once

#include <algorithm>

#include "targets/gcn/isa/bit_fields.h"
#include "targets/gcn/isa/instruction.h"

namespace lockstep::targets::gcn {

/// In place of the first source, these say that a further word follows.
inline constexpr Operand kDpp8Marker = 233;
inline constexpr Operand kDpp8FetchingMarker = 234;
inline constexpr Operand kSdwaMarker = 249;
inline constexpr Operand kDppMarker = 250;

/// The fields of each format, other than its opcode. `Bits` is a FieldWriter or a FieldReader.
template <class Bits>
class Layout {
 public:
  using Subject = std::conditional_t<Bits::kReads, Instruction, const Instruction>;

  Layout(Bits& bits, Subject& instruction, const InstructionSet& isa)
      : bits_(bits), inst_(instruction), row_(rowOf(instruction.opcode)), isa_(isa) {}

  /// Returns whether a further word follows those of the envelope.
  bool run(const Envelope& envelope) {
    const Format format = envelope.format;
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
      case Format::Vop3: longVector(); break;
      case Format::Vop3p: packedVector(); break;
      case Format::Vopd: dual(); break;
      case Format::Mubuf: isa_.hasScopes ? scopedBuffer() : buffer(); return false;
      case Format::Flat:
      case Format::Global: isa_.hasScopes ? scopedFlat() : flat(); return false;
      case Format::Ds: local(envelope); return false;
      case Format::None:
      case Format::Count: internalError("an instruction has no format");
    }
    if (hasModifierWord(inst_.encoding)) return true;
    const bool literal =
        std::ranges::count(inst_.sources, kLiteral) + std::ranges::count(inst_.partner.sources, kLiteral) !=
        0;
    if (literal) bits_.field(inst_.literal, 8 * envelope.size, 32);
    return literal;
  }

 private:
  static constexpr Operand kNoScalarAddress = 127;

  void vgpr(auto& operand, unsigned shift) { bits_.operand(operand, shift, 8, kV0); }
  void flag(auto& value, unsigned shift) { bits_.field(value, shift, 1); }
  void flagIfAny(auto& value, unsigned shift) {
    if (shift != 0) flag(value, shift);
  }
  void vectorResult(unsigned shift) {
    bits_.operand(inst_.result, shift, 8, row_.result == 's' || row_.group == Group::Uniform ? 0 : kV0);
    if (row_.result == 'a') bits_.accumulator(inst_.result);
  }

  // The scalar unit.

  void scalar(Format format) {
    if (row_.result != 0) bits_.operand(inst_.result, 16, 7);
    if (format == Format::Sopk || format == Format::Sopp) {
      if (row_.sources[0] == 'k') bits_.implied(inst_.sources[0], kLiteral);
      if (row_.sources[0] == '1') bits_.operand(inst_.sources[0], 16, 7);
      bits_.field(inst_.offset, 0, 16);
      return;
    }
    unsigned shift = 0;
    for (unsigned i = 0; i < 3 && row_.sources[i] != 0; ++i) {
      row_.sources[i] == 'k' ? bits_.implied(inst_.sources[i], kLiteral)
                             : bits_.operand(inst_.sources[i], std::exchange(shift, shift + 8), 8);
    }
    if (row_.has(kImmediate)) bits_.field(inst_.offset, shift, 8);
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
    row_.has(kPrefetches) ? bits_.field(inst_.literal, 6, 7) : bits_.operand(inst_.result, 6, 7);
    if (row_.sources[0] == 0 && !row_.has(kPrefetches)) return bits_.ignored(57, 7);
    bits_.operand(inst_.sources[kAddress], 0, 6, 0, 1);
    cacheFlags(isa_.scalarBits);
    auto& offset = inst_.sources[kScalarOffset];
    if (isa_.scalarOffsets == ScalarOffsets::Both) {
      bits_.optional(offset, 57, kNull);
      return bits_.signedField(inst_.offset, 32, isa_.scalarOffsetBits);
    }
    bool immediate = offset == kAbsent || inst_.offen;
    flag(immediate, 17);
    if (!immediate) {
      bits_.ignored(57, 7);
      return bits_.operand(offset, 32, 8);
    }
    if (isa_.scalarOffsets == ScalarOffsets::One) return bits_.field(inst_.offset, 32, isa_.scalarOffsetBits);
    bits_.signedField(inst_.offset, 32, isa_.scalarOffsetBits);
    flag(inst_.offen, 14);
    inst_.offen ? bits_.operand(offset, 57, 7) : bits_.ignored(57, 7);
  }

  // The vector unit.

  void half(char letter, auto& operand, unsigned index, unsigned fieldShift) {
    if (isa_.hasHalfRegisters && isHalf(letter)) bits_.half(operand, inst_.opSel, index, fieldShift + 7);
  }

  void shortVector(Format format) {
    const bool isSdwa = inst_.encoding == Encoding::Sdwa;
    if (row_.result != 0) vectorResult(17);
    half(row_.result, inst_.result, 3, 17);
    const bool goesToExec = row_.has(kWritesExec) && isa_.comparesOnlyToExec;
    if (row_.writesMask && isSdwa && isa_.hasScalarSdwa && format == Format::Vopc && !goesToExec) {
      bool isChosen = inst_.maskResult != kVcc;
      flag(isChosen, 47);
      isChosen ? bits_.operand(inst_.maskResult, 40, 7) : bits_.implied(inst_.maskResult, kVcc);
    } else if (row_.writesMask) {
      bits_.implied(inst_.maskResult, goesToExec ? kExec : kVcc);
    }
    for (unsigned i = 1; i < 3 && row_.sources[i] != 0; ++i) {
      switch (row_.sources[i]) {
        case 'm': bits_.implied(inst_.sources[i], kVcc); break;
        case 'k': bits_.implied(inst_.sources[i], kLiteral); break;
        case 's': bits_.operand(inst_.sources[i], 9, 8); break;
        default:
          isSdwa ? subDwordSource(i, 9) : vgpr(inst_.sources[i], 9);
          half(row_.sources[i], inst_.sources[i], i, 9);
          break;
      }
    }
    if (isSdwa) return subDword(format);
    if (inst_.encoding == Encoding::Dpp) {
      dataParallel(0, 32);
      for (unsigned i = 0; !inst_.dpp.isOfEight && i < (format == Format::Vop1 ? 1 : 2); ++i) {
        flag(inst_.negate[i], 52 + 2 * i);
        flag(inst_.absolute[i], 53 + 2 * i);
      }
    } else if (row_.sources[0] != 0) {
      bits_.operand(inst_.sources[0], 0, 9);
    }
    half(row_.sources[0], inst_.sources[0], 0, inst_.encoding == Encoding::Dpp ? 32 : 0);
    if (row_.sources[0] == 'a') bits_.accumulator(inst_.sources[0]);
  }

  void subDwordSource(unsigned i, unsigned shift) {
    bool isScalar = isa_.hasScalarSdwa && inst_.sources[i] < kV0;
    if (isa_.hasScalarSdwa) flag(isScalar, 55 + 8 * i);
    bits_.operand(inst_.sources[i], shift, 8, isScalar ? 0 : kV0);
  }

  void subDword(Format format) {
    Operand marker = kSdwaMarker;
    bits_.operand(marker, 0, 9);
    subDwordSource(0, 32);
    if (format != Format::Vopc) {
      bits_.field(inst_.sdwa.resultPart, 40, 3);
      bits_.field(inst_.sdwa.unused, 43, 2);
      if (isa_.hasScalarSdwa && isFloat(row_.result)) bits_.field(inst_.omod, 46, 2);
    }
    if (format != Format::Vopc || !isa_.hasScalarSdwa) flag(inst_.clamp, 45);
    for (unsigned i = 0; i < (format == Format::Vop1 ? 1 : 2); ++i) {
      bits_.field(inst_.sdwa.sourceParts[i], 48 + 8 * i, 3);
      flag(inst_.sdwa.signExtend[i], 51 + 8 * i);
      flag(inst_.negate[i], 52 + 8 * i);
      flag(inst_.absolute[i], 53 + 8 * i);
    }
  }

  void dataParallel(unsigned markerShift, unsigned word) {
    auto& dpp = inst_.dpp;
    Operand marker = !dpp.isOfEight ? kDppMarker : dpp.fetchesInactive ? kDpp8FetchingMarker : kDpp8Marker;
    bits_.operand(marker, markerShift, 9);
    vgpr(inst_.sources[0], word);
    if constexpr (Bits::kReads) {
      dpp.isOfEight = marker != kDppMarker;
      dpp.fetchesInactive = marker == kDpp8FetchingMarker;
    }
    if (dpp.isOfEight) return bits_.field(dpp.control, word + 8, 24);
    bits_.field(dpp.control, word + 8, 9);
    if (isa_.hasDpp8) flag(dpp.fetchesInactive, word + 18);
    flag(dpp.zeroesUnbound, word + 19);
    bits_.field(dpp.bankMask, word + 24, 4);
    bits_.field(dpp.rowMask, word + 28, 4);
  }

  void longSource(unsigned i) {
    i == 0 && inst_.encoding == Encoding::LongDpp ? dataParallel(32, 64)
                                                  : bits_.operand(inst_.sources[i], 32 + 9 * i, 9);
    if (row_.sources[i] == 'a') bits_.accumulator(inst_.sources[i]);
  }

  void longVector() {
    const bool carries = row_.writesMask && row_.result != 0;
    if (row_.result != 0) vectorResult(0);
    if (row_.writesMask) bits_.operand(inst_.maskResult, carries ? 8 : 0, 7);
    if (isa_.hasIntegerClamp || !carries) flag(inst_.clamp, isa_.vop3ClampBit);
    if (isa_.hasOpSel && !carries) bits_.field(inst_.opSel, 11, 4);
    if (isFloat(row_.result)) bits_.field(inst_.omod, 59, 2);
    for (unsigned i = 0; i < 3 && row_.sources[i] != 0; ++i) {
      longSource(i);
      if (!carries) flag(inst_.absolute[i], 8 + i);
      flag(inst_.negate[i], 61 + i);
    }
    for (unsigned i = 0; i < 3; ++i) {
      if (row_.sources[i] == 0) bits_.ignored(32 + 9 * i, 9);
    }
  }

  void packedVector() {
    vectorResult(0);
    for (unsigned i = 0; i < 3 && row_.sources[i] != 0; ++i) longSource(i);
    if (row_.group == Group::Matrix && isa_.matrixStyle == MatrixStyle::Blocks) return matrixBlocks();
    for (unsigned i = 0; i < 3 && row_.sources[i] != 0; ++i) {
      flag(inst_.absolute[i], 8 + i);
      flag(inst_.negate[i], 61 + i);
    }
    bits_.field(inst_.opSel, 11, 3);
    for (unsigned i = 0; i < 3; ++i) bits_.member(inst_.opSelHigh, i, i == 2 ? 14 : 59 + i);
    flag(inst_.clamp, 15);
  }

  void matrixBlocks() {
    bits_.field(inst_.broadcast.size, 8, 3);
    bits_.field(inst_.broadcast.block, 11, 4);
    bits_.field(inst_.broadcast.pattern, 61, 3);
    bits_.accumulators(59, inst_.sources[0]);
    bits_.accumulators(60, inst_.sources[1]);
    if (!isa_.hasOneRegisterFile) {
      bits_.accumulator(inst_.result);
      return bits_.accumulator(inst_.sources[2]);
    }
    row_.has(kSparse) ? bits_.accumulators(15, inst_.result)
                      : bits_.accumulators(15, inst_.result, inst_.sources[2]);
  }

  /// A third source that is not implied is the result, as in a dot product that accumulates.
  void dualSources(auto& operation, unsigned word) {
    const Row& row = rowOf(operation.opcode);
    bits_.operand(operation.sources[0], word, 9);
    if (row.sources[1] == 0) bits_.ignored(word + 9, 8);
    for (unsigned i = 1; i < 3 && row.sources[i] != 0; ++i) {
      if (row.sources[i] == 'm' || row.sources[i] == 'k') {
        bits_.implied(operation.sources[i], row.sources[i] == 'm' ? kVcc : kLiteral);
      } else if (row.group == Group::Dot && i == 2) {
        bits_.implied(operation.sources[i], operation.result);
      } else {
        vgpr(operation.sources[i], word + 9);
      }
    }
  }

  /// One result is an even register, and the other an odd one.
  void dual() {
    vgpr(inst_.result, 56);
    bits_.operand(inst_.partner.result, 49, 7, kV0 + (~inst_.result & 1), 1);
    dualSources(inst_, 0);
    dualSources(inst_.partner, 32);
  }

  // Vector memory.

  void cacheFlags(const MemoryBits& at) {
    flagIfAny(inst_.glc, at.glc);
    flagIfAny(inst_.slc, at.slc);
    flagIfAny(inst_.dlc, at.dlc);
    if (at.scope != 0) bits_.field(inst_.scope, at.scope, isa_.hasScopes ? 2 : 1);
    const bool mayGoToLocal = row_.access.kind == MemoryAccess::Kind::Load && row_.access.bytes <= 4;
    if (mayGoToLocal) flagIfAny(inst_.toLocal, at.toLocal);
  }

  void dataRegisters(unsigned data, unsigned result, unsigned accumulatorBit) {
    vgpr(inst_.sources[kData], data);
    vgpr(inst_.result, result);
    if (accumulatorBit != 0) bits_.accumulators(accumulatorBit, inst_.result, inst_.sources[kData]);
  }

  void buffer() {
    bits_.field(inst_.offset, 0, 12);
    flag(inst_.offen, isa_.bufferBits.hasAddress);
    flag(inst_.idxen, isa_.bufferBits.hasAddress + 1);
    if (isa_.hasAddr64) flag(inst_.addr64, 15);
    cacheFlags(isa_.bufferBits);
    vgpr(inst_.sources[kAddress], 32);
    dataRegisters(40, 40, isa_.bufferBits.accumulator);  // An atomic's result replaces its data.
    bits_.operand(inst_.sources[kResource], 48, 5, 0, 2);
    bits_.operand(inst_.sources[kScalarOffset], 56, 8);
  }

  void scopedBuffer() {
    bool hasFormat = true;
    bits_.operand(inst_.sources[kScalarOffset], 0, 7);
    dataRegisters(32, 32, 0);
    bits_.operand(inst_.sources[kResource], 43, 5, 0, 2);
    cacheFlags(isa_.bufferBits);
    flag(hasFormat, 55);
    flag(inst_.offen, 62);
    flag(inst_.idxen, 63);
    vgpr(inst_.sources[kAddress], 64);
    bits_.signedField(inst_.offset, 72, 24);
  }

  void flat() {
    if (isa_.segmentShift != 0) flatAddressing();
    cacheFlags(isa_.flatBits);
    vgpr(inst_.sources[kAddress], 32);
    dataRegisters(40, 56, isa_.flatBits.accumulator);
  }

  void flatAddressing() {
    bits_.field(inst_.segment, isa_.segmentShift, 2);
    const bool isGeneric = inst_.segment == Segment::Flat;
    isGeneric ? bits_.field(inst_.offset, 0, isa_.flatOffsetBits - 1)
              : bits_.signedField(inst_.offset, 0, isa_.flatOffsetBits);
    if (isGeneric && !isa_.hasNull) return;
    auto& base = inst_.sources[kScalarOffset];
    const Operand none = isa_.hasNull ? kNull : kNoScalarAddress;
    if (inst_.segment != Segment::Scratch) return bits_.optional(base, 48, none);
    if (isa_.flatBits.hasAddress != 0) {
      flag(inst_.offen, isa_.flatBits.hasAddress);
      return bits_.optional(base, 48, none);
    }
    // Here the vector address counts if there is no scalar one, and a further code says that neither does.
    Operand code = base != kAbsent ? base : inst_.offen ? none : kNoScalarAddress;
    bits_.operand(code, 48, 7);
    if constexpr (Bits::kReads) {
      inst_.offen = code == none;
      base = code == none || code == kNoScalarAddress ? kAbsent : code;
    }
  }

  void scopedFlat() {
    bits_.optional(inst_.sources[kScalarOffset], 0, kNull);
    bits_.field(inst_.segment, isa_.segmentShift, 2);
    dataRegisters(55, 32, 0);
    if (inst_.segment == Segment::Scratch) flag(inst_.offen, isa_.flatBits.hasAddress);
    cacheFlags(isa_.flatBits);
    vgpr(inst_.sources[kAddress], 64);
    bits_.signedField(inst_.offset, 72, isa_.flatOffsetBits);
  }

  void local(const Envelope& envelope) {
    // Only the barrier for a whole launch uses the global data share.
    bool isGlobal = row_.group == Group::Control;
    if (isGlobal) bits_.field(isGlobal, envelope.codeShift - 1, 1);
    bits_.field(inst_.offset, 0, 16);
    for (unsigned i = 0; i < 3; ++i) vgpr(inst_.sources[i], 32 + 8 * i);
    vgpr(inst_.result, 56);
    if (isa_.localAccumulatorBit != 0)
      bits_.accumulators(isa_.localAccumulatorBit, inst_.result, inst_.sources[kData],
                         inst_.sources[kSecondData]);
  }

  Bits& bits_;
  Subject& inst_;
  const Row& row_;
  const InstructionSet& isa_;
};

}  // namespace lockstep::targets::gcn
