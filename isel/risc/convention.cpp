#include "isel/risc/convention.h"

namespace lockstep::isel::risc {

Location placeInWords(Placer& placer, ir::Type type, ir::Attributes attributes, bool /*isNamed*/) {
  const u32 word = placer.convention.wordBytes;
  const bool isCopied = attributes.has(ir::kByVal) && placer.convention.copiesByVal;
  const bool isPair =
      isCopied ? attributes.alignLog2 > 2 : type.bits() == 64 || attributes.has(ir::kFirstPiece);
  return placer.take(alignUp(isCopied ? attributes.detail : divideUp(type.bits(), 8), word),
                     isPair && placer.convention.alignsPairs ? 2 * word : word);
}

Location placeInResultRegisters(Placer& placer, ir::Type type, ir::Attributes /*attributes*/) {
  const Convention& convention = placer.convention;
  if (!type.isFloat()) return placer.take(convention.wordBytes, convention.wordBytes);
  u32& takenUnits = placer.floats;
  const u32 width = type.bits() == 64 ? convention.unitsInDouble : 1;
  for (u32 unit = 0; unit < convention.floatResultUnits; unit += width) {
    if ((takenUnits >> unit & lowMask(width)) != 0) continue;
    takenUnits |= lowMask(width) << unit;
    return {.floatRegister = static_cast<PhysReg>(convention.inFloats.firstResult + unit)};
  }
  return {.offset = kNone};
}

Location Placer::take(u32 size, u32 alignment) {
  const u32 offset = alignUp(end_, alignment);
  end_ = offset + size;
  return {offset, size};
}

Location Placer::argument(ir::Type type, ir::Attributes attributes, bool isNamed) {
  const Location location = convention.placeArgument(*this, type, attributes, isNamed);
  ++arguments;
  return location;
}

Location Placer::result(ir::Type type, ir::Attributes attributes) {
  const Location location = convention.placeResult(*this, type, attributes);
  if (location.floatRegister == kNoReg &&
      location.offset >= convention.resultRegisters * convention.wordBytes)
    resultsFit_ = false;
  return location;
}

}  // namespace lockstep::isel::risc
