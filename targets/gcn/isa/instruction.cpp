#include "targets/gcn/isa/instruction.h"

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

Widths widthsOf(const Instruction& instruction, const InstructionSet& isa) {
  const Row& row = rowOf(instruction.opcode);
  const Format format = isa.formatOf(instruction.opcode);
  Widths widths{registersOf(row.result),
                static_cast<u8>(row.writesMask ? 2 : 0),
                {registersOf(row.sources[0]), registersOf(row.sources[1]), registersOf(row.sources[2])}};
  if (isScalarMemory(format) && row.sources[0] != 0 && instruction.sources[kScalarOffset] != kAbsent)
    widths.sources[kScalarOffset] = 1;
  if (!isVectorMemory(format) || (row.result == 0 && row.sources[0] == 0)) return widths;

  widths.sources = {1, widths.sources[0], widths.sources[1]};
  if (format == Format::Ds) return widths;
  if (row.access.returns == MemoryAccess::Returns::IfGlc && !instruction.glc) widths.result = 0;
  widths.sources[kAddress] = 2;
  if (format == Format::Mubuf) {
    if (!instruction.addr64) widths.sources[kAddress] = instruction.offen + instruction.idxen;
    widths.sources[kResource] = 4;
    widths.sources[kScalarOffset] = 1;
  }
  return widths;
}

}  // namespace lockstep::targets::gcn
