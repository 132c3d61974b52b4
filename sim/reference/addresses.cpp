#include "sim/reference/addresses.h"

#include "sim/reference/arithmetic.h"

namespace lockstep::reference {

using ir::Op;

namespace {

bool shareBase(const Memory& memory, const Lane& a, const Lane& b) {
  return memory.baseOf(a.object) == memory.baseOf(b.object) && a.space == b.space;
}

/// Equal constants and functions may be merged, and a dead object's place reused.
bool lieApart(const Memory& memory, const Lane& a, const Lane& b) {
  const auto isSolid = [&](const Lane& lane) {
    const Object& object = memory[lane.object];
    return object.live && object.kind != Object::Kind::External && memory.inBounds(lane, false);
  };
  const Object& first = memory[a.object];
  const Object& second = memory[b.object];
  const bool mayMerge =
      first.kind == second.kind && first.kind != Object::Kind::Buffer && first.readOnly && second.readOnly;
  return a.object != b.object && a.space == b.space && isSolid(a) && isSolid(b) && !mayMerge;
}

/// `address op number`, where that is again an address in the same object.
std::optional<Lane> moved(const Memory& memory, Op op, u16 flags, const Lane& address,
                          const Integer& number) {
  const u64 alignment = memory[address.object].alignment;
  const bool staysInLowBits = ((op == Op::Or || op == Op::Xor) && number.clamped() < alignment) ||
                              (op == Op::And && (~number).clamped() < alignment);
  if (op != Op::Add && op != Op::Sub && !staysInLowBits) return {};
  const Lane offset = binary(op, flags, Lane(address.bits), Lane(number));
  if (offset.poison) return {};
  Lane result = Lane::address(address.object, address.space, offset.bits);
  // No object wraps around the address space, but one may lie across its signed middle.
  if ((flags & ir::kNsw) != 0) return {};
  if ((flags & ir::kNuw) != 0 && !(memory.inBounds(address, true) && memory.inBounds(result, true)))
    return {};
  return result;
}

}  // namespace

Lane binaryOnAddresses(const Memory& memory, Op op, u16 flags, const Lane& a, const Lane& b) {
  if (op == Op::Sub && shareBase(memory, a, b) && (flags & ir::kNsw) == 0) {
    if (flags == 0 || (memory.inBounds(a, true) && memory.inBounds(b, true))) {
      return binary(op, flags, Lane(a.bits), Lane(b.bits));
    }
  }
  std::optional<Lane> result;
  if (b.isKnown()) result = moved(memory, op, flags, a, b.bits);
  if (a.isKnown() && op != Op::Sub) result = moved(memory, op, flags, b, a.bits);
  return result ? *result : binary(op, flags, memory.number(a), memory.number(b));
}

Lane compareAddresses(const Memory& memory, ir::Cond cond, u16 flags, const Lane& a, const Lane& b) {
  const auto standIns = [&](bool first, bool second) {
    return compare(cond, 0, Lane::boolean(first), Lane::boolean(second));
  };
  if (flags == 0 && !ir::isSigned(cond)) {
    if (a.object == kNoObject || b.object == kNoObject) {
      const bool firstIsAddress = a.object != kNoObject;
      const Lane& other = firstIsAddress ? b : a;
      if (other.isKnown() && other.bits.isZero() && memory.isNeverNull(firstIsAddress ? a : b)) {
        return standIns(firstIsAddress, !firstIsAddress);
      }
    } else if (shareBase(memory, a, b)) {
      if (ir::isEquality(cond) || (memory.inBounds(a, true) && memory.inBounds(b, true))) {
        return compare(cond, 0, Lane(a.bits), Lane(b.bits));
      }
    } else if (ir::isEquality(cond) && lieApart(memory, a, b)) {
      return standIns(false, true);
    }
  }
  return compare(cond, flags, memory.number(a), memory.number(b));
}

Lane resizeAddress(const Memory& memory, const Lane& lane, unsigned width) {
  if (lane.object != kNoObject && (width <= lane.width() || memory.inBounds(lane, true))) {
    return Lane::address(lane.object, lane.space, lane.bits.zext(width));
  }
  return convert(Op::ZExt, 0, memory.number(lane), width);
}

Lane castAddressSpace(const Memory& memory, const Lane& pointer, unsigned space) {
  const unsigned width = memory.data().pointerBits(space);
  if (pointer.poison) return Lane::poisonous(width, pointer.doubt);
  if (pointer.object != kNoObject) {
    const Object& object = memory[pointer.object];
    if (space == 0 || memory.sharesAddresses(object, object.space, space)) {
      if (width == pointer.width() || memory.inBounds(pointer, true)) {
        return Lane::address(pointer.object, space, pointer.bits.zext(width));
      }
    }
  }
  return Lane::anything(width, worse(pointer.doubt, Doubt::Address));
}

Lane advance(const Memory& memory, const Lane& pointer, const Lane& index, u64 stride, u16 flags) {
  const unsigned width = pointer.width();
  const bool inBounds = (flags & ir::kInBounds) != 0;
  const u16 wrapFlags = (flags & (ir::kNuw | ir::kNsw)) | (inBounds ? ir::kNsw : 0);
  const Lane count =
      convert(index.width() > width ? Op::Trunc : Op::SExt, wrapFlags, memory.number(index), width);
  const Lane offset = binary(Op::Mul, wrapFlags, count, Lane(Integer(width, stride)));
  if (offset.isKnown() && offset.bits.isZero()) return pointer;
  if (!offset.isKnown() || pointer.object == kNoObject) {
    // Any number but null may be the address of something that LLVM did not allocate.
    const Doubt ofBase = pointer.isKnown() && !pointer.bits.isZero() ? Doubt::Address : pointer.doubt;
    if (inBounds) return Lane::poisonous(width, offset.poison ? offset.doubt : worse(ofBase, offset.doubt));
    const Lane base = memory.number(pointer);
    Lane sum = binary(Op::Add, wrapFlags & ir::kNuw, base, offset);
    if ((wrapFlags & ir::kNsw) == 0 || sum.poison) return sum;
    // The address is unsigned and the offset signed.
    const bool wraps = !sum.isKnown() || sum.bits.ult(base.bits) != offset.bits.isNegative();
    return wraps ? Lane::poisonous(width, sum.doubt) : sum;
  }

  Lane result = Lane::address(pointer.object, pointer.space, pointer.bits + offset.bits);
  if (wrapFlags == 0) return result;
  if ((flags & ir::kNuw) != 0 && offset.bits.isNegative()) return Lane::poisonous(width);
  // The size of what another module defines is not known, and no access to it goes ahead.
  if (memory[pointer.object].kind == Object::Kind::External) return result;
  if (memory.inBounds(pointer, true) && memory.inBounds(result, true)) return result;
  return Lane::poisonous(width, inBounds ? Doubt::None : Doubt::Address);
}

}  // namespace lockstep::reference
