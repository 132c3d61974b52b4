#include "targets/mips/abi.h"

#include <algorithm>

namespace lockstep::targets::mips {

isel::risc::Location placeO32Argument(isel::risc::Placer& placer, ir::Type type, ir::Attributes attributes,
                                      bool isNamed) {
  constexpr u32 kFloatArguments = 2;
  isel::risc::Location location = placeInWords(placer, type, attributes, isNamed);
  const bool followsOnlyFloats = placer.floats == placer.arguments;
  if (type.isFloat() && !placer.isVariadic && followsOnlyFloats && placer.floats < kFloatArguments)
    location.floatRegister = kO32.inFloats.firstArgument + placer.floats++;
  return location;
}

/// A vector travels as the integer with its bytes.
isel::Carrier Abi::carrierOf(ir::Type type) const {
  if (!type.isVector() || type.bits() % 8 != 0 || type.totalBits() > kMaxBitsInRegisters) return {};
  return {ir::Type::integer(type.totalBits())};
}

/// A vector of floats is returned in memory.
bool Abi::placeResult(std::span<ir::Type> parts, ir::Attributes attributes, ir::CallConv convention) const {
  return std::ranges::none_of(parts, [](ir::Type part) { return part.isVector() && part.isFloat(); }) &&
         WordAbi::placeResult(parts, attributes, convention);
}

/// A structure's last bytes lie in their word as they would in memory.
unsigned Abi::shiftOfPiece(ir::Type integer) const {
  return isBigEndian_ && integer.bits() < 32 ? 32 - integer.bits() : 0;
}

}  // namespace lockstep::targets::mips
