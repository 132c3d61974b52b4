#include "sim/wave/gcn/arithmetic.h"
#include "sim/wave/gcn/state.h"

namespace lockstep::sim::wave::gcn {
namespace {

using isa::Sdwa;

constexpr u32 kSignBit = u32{1} << 31;

struct Field {
  u32 offset;
  u32 width;
};

Field fieldOf(u8 part) {
  if (part == Sdwa::Dword) return {0, 32};
  return part >= Sdwa::Word0 ? Field{16U * (part - Sdwa::Word0), 16} : Field{8U * part, 8};
}

u32 extend(u32 bits, Field field, bool isSigned) {
  return isSigned ? extractField<i32>(bits, field.offset, field.width)
                  : extractField(bits, field.offset, field.width);
}

}  // namespace

bool hasModifiers(const Instruction& inst) {
  constexpr std::array<bool, 3> kNoSource{};
  return inst.encoding == isa::Encoding::Sdwa || inst.absolute != kNoSource || inst.negate != kNoSource;
}

void runModified(State& state, const Instruction& inst, Handler plain) {
  const bool subDword = inst.encoding == isa::Encoding::Sdwa;
  Instruction staged = inst;
  for (unsigned i = 0; i < 3; ++i) {
    const Operand source = inst.sources[i];
    const bool selects = subDword && i < 2 && source != isa::kAbsent;
    if (!selects && !inst.absolute[i] && !inst.negate[i]) continue;
    const Field field = fieldOf(selects ? inst.sdwa.sourceParts[i] : u8{Sdwa::Dword});
    const bool isSigned = selects && inst.sdwa.signExtend[i];
    const u32 kept = inst.absolute[i] ? ~kSignBit : ~u32{0};
    const u32 flipped = inst.negate[i] ? kSignBit : 0;
    const Row raw =
        isa::isVgpr(source) ? state.vgpr(source) : mapLanes([&](unsigned) { return state.scalars[source]; });
    staged.sources[i] = kStaging + i;
    state.vgpr(kStaging + i) =
        mapLanes([&](unsigned lane) { return (extend(raw[lane], field, isSigned) & kept) ^ flipped; });
  }
  if (!subDword || inst.result == isa::kAbsent || inst.sdwa.resultPart == Sdwa::Dword)
    return plain(state, staged);

  staged.result = kStaging + 3;
  plain(state, staged);
  const Field field = fieldOf(inst.sdwa.resultPart);
  const u32 kept = inst.sdwa.unused == Sdwa::Preserve ? ~fieldMask<u32>(field.width, field.offset) : 0;
  const bool isSigned = inst.sdwa.unused == Sdwa::SignExtend;
  Row& result = state.vgpr(inst.result);
  const Row merged = mapLanes([&](unsigned lane) {
    return extend(state.vgpr(staged.result)[lane], {0, field.width}, isSigned) << field.offset |
           (result[lane] & kept);
  });
  writeLanes(result, merged, state.exec());
}

}  // namespace lockstep::sim::wave::gcn
