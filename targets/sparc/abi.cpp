#include "targets/sparc/abi.h"

namespace lockstep::targets::sparc {
namespace {

using isel::risc::Location;
using isel::risc::Placer;

constexpr u32 kMirroredBytes = 128;
constexpr u8 kQuadAlignLog2 = 4;

/// A `float` or `i32` that `isPacked` is a member of a structure, and takes half a word.
Location placeByOffset(Placer& placer, ir::Type type, bool isPacked, u32 alignment, bool isNamed) {
  Location location = isPacked && type.bits() == 32 ? placer.take(4, 4) : placer.take(8, alignment);
  if (type.isFloat() && isNamed && location.offset < kMirroredBytes)
    location.floatRegister = kF0 + (location.offset + location.size - type.bits() / 8) / 4;
  return location;
}

}  // namespace

Location placeV9Argument(Placer& placer, ir::Type type, ir::Attributes attributes, bool isNamed) {
  // Both doubles of an fp128 carry its alignment, which applies only to the first.
  const bool startsQuad =
      type.isFloat() && attributes.alignLog2 == kQuadAlignLog2 && placer.floats++ % 2 == 0;
  return placeByOffset(placer, type, attributes.has(ir::kInReg), startsQuad ? 16 : 8, isNamed);
}

Location placeV9Result(Placer& placer, ir::Type type, ir::Attributes attributes) {
  return placeByOffset(placer, type, type.isFloat() || attributes.has(ir::kInReg), 8, true);
}

/// V8 passes an fp128 by the address of a copy, and V9 as an aligned pair of doubles.
isel::Carrier Abi::carrierOf(ir::Type type) const {
  if (type != ir::Type::floating(128)) return {};
  if (convention_.wordBytes == 4) return {.type = ir::kI32, .isIndirect = true};
  return {.type = ir::Type::vector(ir::kF64, 2), .alignLog2 = kQuadAlignLog2};
}

}  // namespace lockstep::targets::sparc
