#include "isel/risc/abi.h"

#include "jit/opt/folder.h"

namespace lockstep::isel::risc {

using ir::Type;
using ir::Value;

WordAbi::WordAbi(const Convention& convention) : convention_(convention) {
  hasTailCalls = true;
  extendedBits = 8 * convention.wordBytes;
  resultRegisters = convention.resultRegisters;
  copiesByVal = convention.copiesByVal;
  vaListBytes = convention.wordBytes;
}

bool WordAbi::placeResult(std::span<Type> parts, ir::Attributes attributes,
                          ir::CallConv /*convention*/) const {
  const Type word = Type::integer(8 * convention_.wordBytes);
  Placer placer(convention_);
  for (const Type part : parts) {
    const Carrier carrier = carrierOf(part);
    if (carrier.isIndirect || part.totalBits() > kMaxBitsInRegisters) return false;
    const Type passed = carrier.type.isVoid() ? part : carrier.type;
    const Type lane = passed.element();
    const Type unit = lane == ir::kF32 || lane == ir::kF64 ? lane : lane.bits() <= 32 ? ir::kI32 : word;
    for (u64 count = passed.lanes() * divideUp(lane.bits(), unit.bits()); count > 0; --count)
      placer.result(unit, attributes);
  }
  return placer.resultsFit();
}

/// Each lane has words of its own, and lies at their least significant end.
Value WordAbi::nextArgument(opt::Folder& f, Value list, Type type, u8 alignLog2) const {
  const u8 wordLog2 = floorLog2(convention_.wordBytes);
  const Type element = type.element();
  const u32 size = alignUp(divideUp(element.bits(), 8), convention_.wordBytes);
  const u32 alignment = alignLog2 != ir::kNaturalAlign        ? 1U << alignLog2
                        : convention_.alignsPairs && size > 4 ? 8
                                                              : 1;
  const opt::Access cursor{list, 0, wordLog2};
  const Value start =
      f.bitAnd(f.add(f.load(f.legality().addressType(), cursor), alignment - 1), -i64{alignment});
  f.store(f.add(start, size * type.lanes()), cursor);
  std::vector<Value> lanes(type.lanes());
  for (unsigned i = 0; i < lanes.size(); ++i) {
    const opt::Access place{start, i64{i} * size, wordLog2};
    lanes[i] =
        element.bits() == 8 * size
            ? f.load(element, place)
            : f.bitcast(f.resize(f.load(Type::integer(8 * size), place), Type::integer(element.bits())),
                        element);
  }
  return type.isVector() ? f.vector(type, lanes) : lanes[0];
}

}  // namespace lockstep::isel::risc
