#include "isel/legalise/carriers.h"

namespace lockstep::isel {

Carrier carrierOf(const Folder& f, Type type, ir::Attributes attributes) {
  const opt::Legality& legality = f.legality();
  const Abi& abi = abiOf(f);
  const Type lowered = legality.loweredNumber(type);
  if (type.isVector() || lowered != type) {
    const Carrier carrier = abi.carrierOf(type);
    return carrier.type.isVoid() ? Carrier{lowered} : carrier;
  }
  if (type.isInt() && (attributes.has(ir::kZeroExt) || attributes.has(ir::kSignExt))) {
    return {Type::integer(type.bits() <= abi.extendedBits ? abi.extendedBits
                                                          : alignUp(type.bits(), legality.registerBits))};
  }
  return {type == ir::kI1 ? Type::integer(legality.narrowestBits) : type};
}

Value toCarrier(Folder& f, Value value, const Carrier& carrier, ir::Attributes attributes) {
  const Type type = f.typeOf(value);
  if (carrier.isIndirect) {
    const u8 alignLog2 = f.legality().stackAlignLog2;
    const Value copy = f.addSlot({type.totalBits() / 8, alignLog2});
    f.store(value, {copy, 0, alignLog2});
    return copy;
  }
  if (carrier.type == type) return value;
  if (!type.isVector())
    value = f.resize(value, Type::integer(carrier.type.totalBits()), attributes.has(ir::kSignExt));
  return f.bitcast(value, carrier.type);
}

Value fromCarrier(Folder& f, Value carried, const Carrier& carrier, Type type) {
  type = f.legality().loweredNumber(type);
  if (carrier.isIndirect) return f.load(type, {carried, 0, f.legality().stackAlignLog2});
  if (carrier.type == type) return carried;
  if (type.isVector()) return f.bitcast(carried, type);
  return f.resize(f.bitcast(carried, Type::integer(carrier.type.totalBits())), type);
}

}  // namespace lockstep::isel
