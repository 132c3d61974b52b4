#include "isel/risc/convention.h"

#include <algorithm>

namespace lockstep::isel::risc {
namespace {

constexpr u32 kMirroredBytes = 128;
constexpr u32 kLeadingFloats = 2;

}  // namespace

Location Placer::take(u32 size, u32 alignment) {
  const u32 offset = alignUp(end_, alignment);
  end_ = offset + size;
  return {offset, size};
}

/// A `float` or `i32` that `isPacked` is a member of a structure, and takes half a word.
Location Placer::byPlace(ir::Type type, bool isPacked, u32 alignment, bool isNamed) {
  Location location = isPacked && type.bits() == 32 ? take(4, 4) : take(8, alignment);
  if (type.isFloat() && isNamed && location.offset < kMirroredBytes) {
    location.floatRegister =
        convention_.inFloats.firstArgument + (location.offset + location.size - type.bits() / 8) / 4;
  }
  return location;
}

Location Placer::argument(ir::Type type, ir::Attributes attributes, bool isNamed) {
  const u32 word = convention_.wordBytes;
  if (convention_.floats == Convention::Floats::ByPlace) {
    // Both doubles of an fp128 carry its alignment.
    isInQuad_ = !isInQuad_ && type.isFloat() && attributes.alignLog2 == 4;
    return byPlace(type, attributes.has(ir::kInReg), isInQuad_ ? 16 : word, isNamed);
  }
  const bool hasLeadingFloats = convention_.floats == Convention::Floats::Leading;
  const bool isCopied = attributes.has(ir::kByVal) && hasLeadingFloats;
  const bool isPair =
      isCopied ? attributes.alignLog2 > 2 : type.bits() == 64 || attributes.has(ir::kFirstPiece);
  Location location = take(alignUp(isCopied ? attributes.detail : divideUp(type.bits(), 8), word),
                           isPair && convention_.alignsPairs ? 2 * word : word);
  allowsFloats_ = allowsFloats_ && hasLeadingFloats && type.isFloat() && floats_ < kLeadingFloats;
  if (allowsFloats_) location.floatRegister = convention_.inFloats.firstArgument + floats_++;
  return location;
}

Location Placer::result(ir::Type type, ir::Attributes attributes) {
  const u32 word = convention_.wordBytes;
  Location location;
  if (convention_.floats == Convention::Floats::ByPlace) {
    location = byPlace(type, type.isFloat() || attributes.has(ir::kInReg), word, true);
  } else if (!type.isFloat()) {
    location = take(word, word);
  } else {
    const u32 width = type.bits() == 64 ? convention_.unitsInDouble : 1;
    for (u32 unit = 0; unit < convention_.floatResultUnits; unit += width) {
      if ((floats_ >> unit & lowMask(width)) != 0) continue;
      floats_ |= lowMask(width) << unit;
      return {.floatRegister = static_cast<PhysReg>(convention_.inFloats.firstResult + unit)};
    }
    resultsFit_ = false;
  }
  if (location.floatRegister == kNoReg && location.offset >= convention_.resultRegisters * word)
    resultsFit_ = false;
  return location;
}

}  // namespace lockstep::isel::risc
