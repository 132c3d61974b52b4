// Each format's fields are written down once, in `Layout`, which runs over either a writer or a reader of
// bits. Decoding ends by encoding again: if the bytes differ, they set a field that is not modelled.

#include <cstring>

#include "targets/gcn/isa/layout.h"

namespace lockstep::targets::gcn {
namespace {

constexpr unsigned kPartnerCodeShift = 17;
constexpr unsigned kPartnerCodeBits = 5;

bool exists(Operand operand, unsigned width, const InstructionSet& isa) {
  if (isVgpr(operand)) return operand % 256 + width <= 256;
  if (operand < kVcc) return operand + width <= isa.scalarOperands;
  if (operand == kVcc || operand == kExec) return width <= 2;
  if (operand == kVcc + 1 || operand == kExec + 1 || operand == kM0) return width == 1;
  if (operand == kNull) return isa.hasNull;
  if (isSgpr(operand)) return isa.hasSpecialSources && operand + width <= kM0;
  if (isAperture(operand) || isCondition(operand)) return isa.hasSpecialSources;
  return operand == kLiteral || inlineValue(operand, 32, isa).has_value();
}

bool isDppControl(const Dpp& dpp, const InstructionSet& isa) {
  const u32 control = dpp.control;
  if (dpp.isOfEight || control < Dpp::RowShiftLeft) return true;
  if (control < Dpp::WaveShiftLeft) return control % 16 != 0;
  if (control < Dpp::RowMirror) return isa.hasWaveDpp && control % 4 == 0;
  if (control < Dpp::RowShare) return control <= (isa.hasWaveDpp ? Dpp::Broadcast31 : Dpp::RowHalfMirror);
  return control < Dpp::RowXor ? isa.hasRowShare : isa.hasDpp8 && control < Dpp::RowXor + 16;
}

/// Whether the sources are registers where they must be, and scalars where they must be.
bool suitsRow(const Instruction& inst, const Row& row) {
  for (unsigned i = 0; i < row.sources.size(); ++i) {
    if ((row.sources[i] == 's' || row.sources[i] == 'm' ||
         (row.group == Group::Uniform && row.sources[i] != 0)) &&
        isVgpr(inst.sources[i]))
      return false;
  }
  if (row.has(kPermutesLanes))
    return isVgpr(inst.sources[0]) && (row.sources[1] == 's' || isVgpr(inst.sources[1]));
  if (inst.opcode == Opcode::v_permlane64_b32) return isVgpr(inst.sources[0]);
  if (row.result == 's') return isSgpr(inst.result) && isVgpr(inst.sources[0]);
  if (row.group == Group::Uniform) return row.result == 0 || isSgpr(inst.result);
  if (row.group == Group::Matrix)
    return isVgpr(inst.sources[0]) && isVgpr(inst.sources[1]) &&
           (isVgpr(inst.sources[2]) || (!row.has(kSparse) && !isSgpr(inst.sources[2])));
  return true;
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
  if (hasModifierWord(inst.encoding)) {
    const bool takesPairs = inst.encoding == Encoding::Dpp && isa.hasOneRegisterFile;
    const unsigned widest =
        std::max({widths.sources[0], widths.sources[1], row.has(kExpandsBytes) ? u8{1} : widths.result});
    valid = valid && widths.sources[0] != 0 && widest <= (takesPairs ? 2 : 1) &&
            std::ranges::count(inst.sources, kLiteral) == 0;
  }
  const Sdwa& sdwa = inst.sdwa;
  return valid && suitsRow(inst, row) && isDppControl(inst.dpp, isa) && sdwa.unused <= Sdwa::Preserve &&
         std::max({sdwa.resultPart, sdwa.sourceParts[0], sdwa.sourceParts[1]}) <= Sdwa::Dword;
}

bool suitsSegment(const Instruction& inst) {
  switch (inst.segment) {
    case Segment::Flat: return inst.sources[kScalarOffset] == kAbsent && !loadsToLocal(inst);
    case Segment::Scratch: return rowOf(inst.opcode).access.kind != MemoryAccess::Kind::Atomic;
    case Segment::Global: return true;
  }
  return false;
}

u16 dualCode(Opcode opcode, const InstructionSet& isa) {
  return std::ranges::find(isa.duals, opcode, &InstructionSet::Mapping::opcode)->code;
}

std::optional<Opcode> dualAt(u64 code, const InstructionSet& isa) {
  const auto found = std::ranges::find(isa.duals, code, &InstructionSet::Mapping::code);
  return found != isa.duals.end() ? std::optional(found->opcode) : std::nullopt;
}

Encoding encodingOf(Opcode opcode, Format found, const FieldReader& reader, const InstructionSet& isa) {
  const bool isShort = isShortVector(found);
  const u64 marker = reader.at(isShort ? 0 : 32, 9);
  if (isVectorAlu(found) && !rowOf(opcode).has(kOneEncoding)) {
    const bool marksDpp =
        marker == kDppMarker || (isa.hasDpp8 && (marker == kDpp8Marker || marker == kDpp8FetchingMarker));
    if (isShort && isa.hasSdwa && marker == kSdwaMarker) return Encoding::Sdwa;
    if (marksDpp && (isShort ? isa.hasDpp : isa.hasLongDpp))
      return isShort ? Encoding::Dpp : Encoding::LongDpp;
  }
  return found == Format::Vop3 && isa.formatOf(opcode) != found ? Encoding::Vop3 : Encoding::Native;
}

/// The operation and its encoding, without operands.
std::optional<Instruction> identify(const Envelope& envelope, const FieldReader& reader,
                                    const InstructionSet& isa) {
  const auto code = static_cast<u16>(reader.at(envelope.codeShift, envelope.codeBits));
  if (envelope.format == Format::Vopd) {
    const std::optional<Opcode> first = dualAt(code, isa);
    const std::optional<Opcode> second = dualAt(reader.at(kPartnerCodeShift, kPartnerCodeBits), isa);
    if (!first || !second) return std::nullopt;
    return Instruction{.opcode = *first, .encoding = Encoding::Dual, .partner = {*second}};
  }
  std::optional<Opcode> opcode = isa.operationAt({envelope.format, code});
  if (!opcode && envelope.format == Format::Flat && isa.segmentShift != 0 &&
      static_cast<Segment>(reader.at(isa.segmentShift, 2)) == Segment::Global)
    opcode = isa.operationAt({Format::Global, code});
  if (!opcode) return std::nullopt;
  return Instruction{.opcode = *opcode, .encoding = encodingOf(*opcode, envelope.format, reader, isa)};
}

}  // namespace

Encoded encode(const Instruction& instruction, const InstructionSet& isa) {
  FieldWriter writer{isa.swapsNullAndM0};
  Placement placement = isa.placementOf(instruction.opcode);
  const bool isLong = instruction.encoding == Encoding::Vop3 || instruction.encoding == Encoding::LongDpp;
  if (isLong && isShortVector(placement.format)) placement = isa.promoted(placement);
  if (placement.format == Format::Global) placement.format = Format::Flat;
  if (instruction.encoding == Encoding::Dual) {
    placement = {Format::Vopd, dualCode(instruction.opcode, isa)};
    writer.field(dualCode(instruction.partner.opcode, isa), kPartnerCodeShift, kPartnerCodeBits);
  }
  const Envelope& envelope = *std::ranges::find(isa.envelopes, placement.format, &Envelope::format);

  writer.field(envelope.prefix, 32 - envelope.prefixBits, envelope.prefixBits);
  writer.field(placement.code, envelope.codeShift, envelope.codeBits);
  const bool extended = Layout<FieldWriter>(writer, instruction, isa).run(envelope);
  Encoded encoded{.size = static_cast<u8>(envelope.size + (extended ? 4 : 0))};
  std::memcpy(encoded.bytes.data(), &writer.bits, encoded.bytes.size());
  return encoded;
}

std::optional<Decoded> decode(std::span<const u8> bytes, const InstructionSet& isa, u8 lanes) {
  if (bytes.size() < 4) return std::nullopt;
  FieldReader reader{isa.swapsNullAndM0};
  std::memcpy(&reader.bits, bytes.data(), std::min(bytes.size(), sizeof(Encoded::bytes)));
  const auto envelope = std::ranges::find_if(isa.envelopes, [&](const Envelope& candidate) {
    return reader.at(32 - candidate.prefixBits, candidate.prefixBits) == candidate.prefix;
  });
  if (envelope == isa.envelopes.end()) return std::nullopt;
  const std::optional<Instruction> bare = identify(*envelope, reader, isa);
  if (!bare) return std::nullopt;

  Instruction inst = *bare;
  inst.lanes = lanes;
  const bool extended = Layout<FieldReader>(reader, inst, isa).run(*envelope);
  // The fields of operands that the operation lacks may hold anything, so this comes before they are cleared.
  const Encoded again = encode(inst, isa);
  InstructionBits written = 0;
  std::memcpy(&written, again.bytes.data(), again.size);
  const InstructionBits differing = (written ^ reader.bits) & ~reader.ignoredBits;
  if (again.size > bytes.size() || differing << (128 - 8 * again.size) != 0) return std::nullopt;

  if (!settleOperands(inst, isa) || (extended && envelope->size == 8 && !isa.hasLongLiteral))
    return std::nullopt;
  if (envelope->format == Format::Flat && !suitsSegment(inst)) return std::nullopt;
  if (isVectorMemory(envelope->format) && inst.sources[kScalarOffset] == kLiteral) return std::nullopt;
  if (envelope->format == Format::Smem && inst.sources[kScalarOffset] == kLiteral) return std::nullopt;
  if (Instruction second = inst.second();
      inst.encoding == Encoding::Dual && (lanes != 32 || !settleOperands(second, isa)))
    return std::nullopt;
  return Decoded{inst, again.size};
}

}  // namespace lockstep::targets::gcn
