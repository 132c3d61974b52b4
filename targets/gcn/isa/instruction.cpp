#include "targets/gcn/isa/instruction.h"

#include "targets/gcn/isa/matrix_layout.h"

namespace lockstep::targets::gcn {
namespace {

struct InlineFloat {
  u16 half;
  u32 single;
  u64 twice;
};
constexpr Operand kFirstInlineFloat = 240;
// 0.5, 1, 2 and 4 with both signs, then 1/2π.
constexpr InlineFloat kInlineFloats[] = {
    {0x3800, 0x3f000000, 0x3fe0000000000000}, {0xb800, 0xbf000000, 0xbfe0000000000000},
    {0x3c00, 0x3f800000, 0x3ff0000000000000}, {0xbc00, 0xbf800000, 0xbff0000000000000},
    {0x4000, 0x40000000, 0x4000000000000000}, {0xc000, 0xc0000000, 0xc000000000000000},
    {0x4400, 0x40800000, 0x4010000000000000}, {0xc400, 0xc0800000, 0xc010000000000000},
    {0x3118, 0x3e22f983, 0x3fc45f306dc9c882}};

constexpr unsigned inlineFloatCount(const InstructionSet& isa) { return isa.hasInlineInverseTwoPi ? 9 : 8; }

}  // namespace

Operand constantOperand(u32 bits, const InstructionSet& isa) {
  if (isInlineInteger(static_cast<i32>(bits))) return inlineInteger(static_cast<i32>(bits));
  for (unsigned i = 0; i < inlineFloatCount(isa); ++i) {
    if (kInlineFloats[i].single == bits) return kFirstInlineFloat + i;
  }
  return kLiteral;
}

std::optional<u64> inlineValue(Operand operand, unsigned bits, const InstructionSet& isa) {
  if (operand >= kZero && operand <= inlineInteger(-16))
    return static_cast<u64>(operand <= inlineInteger(64) ? operand - kZero : 192 - operand) & lowMask(bits);
  if (operand < kFirstInlineFloat || operand >= kFirstInlineFloat + inlineFloatCount(isa))
    return std::nullopt;
  const InlineFloat& number = kInlineFloats[operand - kFirstInlineFloat];
  return bits == 16 ? number.half : bits == 32 ? number.single : number.twice;
}

Instruction Instruction::second() const {
  return {.opcode = partner.opcode,
          .result = partner.result,
          .sources = partner.sources,
          .literal = literal,
          .encoding = encoding,
          .lanes = lanes};
}

Widths widthsOf(const Instruction& instruction, const InstructionSet& isa) {
  const Row& row = rowOf(instruction.opcode);
  if (row.group == Group::Matrix) {
    const MatrixLayout layout(row, isa.matrixStyle, instruction.lanes);
    const u8 sums = layout.resultRegisters();
    return {sums,
            0,
            {layout.factorRegisters(false), layout.factorRegisters(true), row.has(kSparse) ? u8{1} : sums}};
  }
  const Format format = isa.formatOf(instruction.opcode);
  const auto maskWidth = static_cast<u8>(instruction.lanes / 32);
  Widths widths{registersOf(row.result), row.writesMask ? maskWidth : u8{0}};
  for (unsigned i = 0; i < 3; ++i)
    widths.sources[i] = row.sources[i] == 'm' ? maskWidth : registersOf(row.sources[i]);
  const bool hasScalar = instruction.sources[kScalarOffset] != kAbsent;
  if (isScalarMemory(format) && (row.sources[0] != 0 || row.has(kPrefetches)) && hasScalar)
    widths.sources[kScalarOffset] = 1;
  if (format == Format::Ds && row.group == Group::Control) widths.sources[0] = 1;
  if (!isVectorMemory(format) || (row.result == 0 && row.sources[0] == 0)) return widths;

  const bool hasAddress = !row.has(kAddsLane) && !row.has(kCountsLanes);
  widths.sources = {hasAddress, widths.sources[0], widths.sources[1]};
  if (format == Format::Ds) return widths;
  if ((row.access.returns == MemoryAccess::Returns::IfGlc && !instruction.glc) || loadsToLocal(instruction))
    widths.result = 0;
  if (row.has(kTransposes)) widths.result /= maskWidth;
  if (format == Format::Mubuf) {
    widths.sources[kAddress] = instruction.addr64 ? 2 : instruction.offen + instruction.idxen;
    widths.sources[kResource] = 4;
    widths.sources[kScalarOffset] = 1;
  } else if (instruction.segment == Segment::Scratch) {
    widths.sources[kAddress] = instruction.offen;
    widths.sources[kScalarOffset] = hasScalar;
  } else {
    if (hasAddress && !hasScalar) widths.sources[kAddress] = 2;
    if (hasScalar) widths.sources[kScalarOffset] = 2;
  }
  return widths;
}

Outstanding outstandingAfter(const Instruction& wait, const InstructionSet& isa) {
  // A counter cannot exceed its field, so the largest count waits for nothing.
  const auto count = [&](unsigned shift, unsigned bits) -> u32 {
    const u32 value = wait.offset >> shift & lowMask(bits);
    return value == lowMask(bits) ? kNone : value;
  };
  switch (rowOf(wait.opcode).counters) {
    case Counters::None: return {};
    case Counters::All: return {0, 0, 0, 0, 0};
    case Counters::Loads: return {.loads = count(0, 6)};
    case Counters::Stores: return {.stores = count(0, 6)};
    case Counters::Exports: return {.exports = count(0, 3)};
    case Counters::Local: return {.local = count(0, 6)};
    case Counters::Scalar: return {.scalar = count(0, 5)};
    case Counters::LocalAndScalar: return {.local = count(0, 6), .scalar = count(0, 6)};
    case Counters::LoadsAndLocal: return {.loads = count(8, 6), .local = count(0, 6)};
    case Counters::StoresAndLocal: return {.stores = count(8, 6), .local = count(0, 6)};
    case Counters::Fields: break;
  }
  // Where each kind has its own counter, the old instruction waits for all of them.
  if (isa.countsScalarsApart) return {0, 0, 0, 0, 0};
  const WaitFields& at = isa.waitFields;
  u32 vm = count(at.vmShift, at.vmBits);
  if (at.vmHighShift != 0) {
    vm = (wait.offset & 15) | (wait.offset >> at.vmHighShift & 3) << 4;
    if (vm == 63) vm = kNone;
  }
  const u32 lgkm = count(at.lgkmShift, at.lgkmBits);
  return {vm, isa.countsStoresApart ? kNone : vm, count(at.expShift, 3), lgkm, lgkm};
}

}  // namespace lockstep::targets::gcn
