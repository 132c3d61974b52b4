#include "targets/gcn/instruction.h"

namespace lockstep::targets::gcn {
namespace {

template <Format kFormat>
constexpr Placement place(u16 code) {
  return {kFormat, code};
}
constexpr Placement none;
constexpr auto sop1 = place<Format::Sop1>, sop2 = place<Format::Sop2>, sopk = place<Format::Sopk>,
               sopc = place<Format::Sopc>, sopp = place<Format::Sopp>, smem = place<Format::Smem>,
               vop1 = place<Format::Vop1>, vop2 = place<Format::Vop2>, vopc = place<Format::Vopc>,
               vop3 = place<Format::Vop3>, mubuf = place<Format::Mubuf>, flat = place<Format::Flat>,
               ds = place<Format::Ds>;

constexpr Row makeRow(std::string_view mnemonic, std::string_view signature,
                      std::array<Placement, kGenerations> placements, u16 traits) {
  Row row{mnemonic, 0, false, {}, placements, traits};
  std::size_t i = 0;
  for (; signature[i] != ':'; ++i) {
    if (signature[i] == 'm') {
      row.writesMask = true;
    } else {
      row.result = signature[i];
    }
  }
  for (std::size_t source = 0; ++i < signature.size(); ++source) row.sources[source] = signature[i];
  return row;
}

constexpr Row kRows[] = {
#define ROW(name, signature, gcn1, gcn2, gcn3, traits) makeRow(#name, signature, {gcn1, gcn2, gcn3}, traits),
#include "targets/gcn/instructions.def"
#undef ROW
};

struct InlineFloat {
  u16 half;
  u32 single;
  u64 twice;
};
constexpr Operand kFirstInlineFloat = 240;
// 0.5, 1, 2 and 4 with both signs, then 1/2π, which came with GCN 3.
constexpr InlineFloat kInlineFloats[] = {
    {0x3800, 0x3f000000, 0x3fe0000000000000}, {0xb800, 0xbf000000, 0xbfe0000000000000},
    {0x3c00, 0x3f800000, 0x3ff0000000000000}, {0xbc00, 0xbf800000, 0xbff0000000000000},
    {0x4000, 0x40000000, 0x4000000000000000}, {0xc000, 0xc0000000, 0xc000000000000000},
    {0x4400, 0x40800000, 0x4010000000000000}, {0xc400, 0xc0800000, 0xc010000000000000},
    {0x3118, 0x3e22f983, 0x3fc45f306dc9c882}};

constexpr unsigned inlineFloatCount(Generation generation) { return generation >= 3 ? 9 : 8; }

u8 widthOf(char letter) {
  if (letter >= '1' && letter <= '8') return letter - '0';
  return letter == 0 ? 0 : letter == 'x' ? 16 : letter == 'm' || letter == 'd' ? 2 : 1;
}

}  // namespace

std::span<const Row> rows() { return kRows; }

Operand constantOperand(u32 bits, Generation generation) {
  if (isInlineInteger(static_cast<i32>(bits))) return inlineInteger(static_cast<i32>(bits));
  for (unsigned i = 0; i < inlineFloatCount(generation); ++i) {
    if (kInlineFloats[i].single == bits) return kFirstInlineFloat + i;
  }
  return kLiteral;
}

std::optional<u64> inlineValue(Operand operand, unsigned bits, Generation generation) {
  if (operand >= kZero && operand <= inlineInteger(-16))
    return static_cast<u64>(operand <= inlineInteger(64) ? operand - kZero : 192 - operand) & lowMask(bits);
  if (operand < kFirstInlineFloat || operand >= kFirstInlineFloat + inlineFloatCount(generation))
    return std::nullopt;
  const InlineFloat& number = kInlineFloats[operand - kFirstInlineFloat];
  return bits == 16 ? number.half : bits == 32 ? number.single : number.twice;
}

Widths widthsOf(const Instruction& instruction, Generation generation) {
  const Row& row = rowOf(instruction.opcode);
  const Format format = row.on(generation).format;
  Widths widths{widthOf(row.result),
                static_cast<u8>(row.writesMask ? 2 : 0),
                {widthOf(row.sources[0]), widthOf(row.sources[1]), widthOf(row.sources[2])}};
  if (format == Format::Smem && row.sources[0] != 0 && instruction.sources[kScalarOffset] != kAbsent)
    widths.sources[kScalarOffset] = 1;
  if (!isVectorMemory(format) || (row.result == 0 && row.sources[0] == 0)) return widths;

  widths.sources = {1, widths.sources[0], widths.sources[1]};
  if (format == Format::Ds) return widths;
  if (row.has(kAtomic) && !instruction.glc) widths.result = 0;
  widths.sources[kAddress] = 2;
  if (format == Format::Mubuf) {
    if (!instruction.addr64) widths.sources[kAddress] = instruction.offen + instruction.idxen;
    widths.sources[kResource] = 4;
    widths.sources[kScalarOffset] = 1;
  }
  return widths;
}

}  // namespace lockstep::targets::gcn
