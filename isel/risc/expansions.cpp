#include "isel/risc/expansions.h"

#include "isel/lower/floats.h"

namespace lockstep::isel::risc {
namespace {

/// The signed conversion saturates, so a large number is brought into its range first.
Value convertToUnsigned(Folder& f, Value a, Type integer) {
  lower::Floats floats(f, f.typeOf(a));
  const Value limit = floats.powerOfTwo(static_cast<int>(integer.bits()) - 1);
  const Value isLarge = floats.compare(ir::FloatCond::Oge, a, limit);
  const Value low = f.cast(Op::FPToSI, integer, f.select(isLarge, f.binary(Op::FSub, a, limit), a));
  return f.bitXor(low, f.shl(f.resize(isLarge, integer), integer.bits() - 1));
}

/// The selector takes a double whose halves are aligned. Less than that goes through integers.
Value accessFloat(Folder& f, const Inst& inst, Type type) {
  if (inst.alignLog2 >= 2) return ir::kNoValue;
  const Type integer = Type::integer(type.bits());
  const opt::Access access = opt::accessOf(inst, inst.args[0]);
  return inst.op == Op::Load ? f.bitcast(f.load(integer, access), type)
                             : f.store(f.bitcast(inst.args[1], integer), access);
}

}  // namespace

/// Each lane has words of its own, and lies at their least significant end.
Value RiscExpansions::nextArgument(Folder& f, const Inst& inst) const {
  const u8 wordLog2 = floorLog2(convention_.wordBytes);
  const Type element = inst.type.element();
  const u32 size = alignUp(divideUp(element.bits(), 8), convention_.wordBytes);
  const u32 alignment = inst.alignLog2 == 4 ? 16 : convention_.alignsPairs && size > 4 ? 8 : 1;
  const opt::Access list{inst.args[0], 0, wordLog2};
  const Value start = f.bitAnd(f.add(f.load(f.traits().addressType(), list), alignment - 1), -i64{alignment});
  f.store(f.add(start, size * inst.type.lanes()), list);
  Values lanes(inst.type.lanes());
  for (unsigned i = 0; i < lanes.size(); ++i) {
    const opt::Access place{start, i64{i} * size, wordLog2};
    lanes[i] =
        element.bits() == 8 * size
            ? f.load(element, place)
            : f.bitcast(f.resize(f.load(Type::integer(8 * size), place), Type::integer(element.bits())),
                        element);
  }
  return inst.type.isVector() ? f.vector(inst.type, lanes) : lanes[0];
}

Value RiscExpansions::expand(Folder& f, const Inst& inst) {
  if (inst.op == Op::VaArg) return nextArgument(f, inst);
  const Value a = inst.args[0];
  const Type type = inst.op == Op::Store ? f.typeOf(inst.args[1]) : inst.type;
  if (type.isVector()) return Expansions::expand(f, inst);
  switch (inst.op) {
    case Op::FPToUI: return convertToUnsigned(f, a, type);
    case Op::FRound: return lower::Floats(f, type).operateInSoftware(inst.op, {a}, inst.aux);
    // A double and two registers: the selector meets the integer as a pair.
    case Op::Bitcast:
      if (!f.typeOf(a).isVector()) return ir::kNoValue;
      break;
    case Op::Load:
    case Op::Store:
      if (type.isFloat()) return accessFloat(f, inst, type);
      break;
    default: break;
  }
  return Expansions::expand(f, inst);
}

void setCommonTraits(opt::Traits& traits, const Convention& convention, ir::Linking linking) {
  const unsigned integers = opt::kI32Class | (convention.wordBytes == 8 ? opt::kI64Class : 0);
  traits.registerBits = traits.extendedBits = 8 * convention.wordBytes;
  traits.resultRegisters = convention.resultRegisters;
  traits.sufficientAlignLog2 = floorLog2(convention.wordBytes);
  traits.stackAlignLog2 = traits.sufficientAlignLog2 + 1;
  traits.vaListBytes = convention.wordBytes;
  traits.hasTailCalls = traits.hasLibm = true;
  // A guest has one thread, and an object may be linked into any program.
  traits.hasThreads = linking != ir::Linking::InMemory;
  traits.threadLocals = traits.hasThreads ? opt::ThreadLocals::Native : opt::ThreadLocals::Plain;
  keepBasicOperations(traits, integers);
  traits.keep({Op::JumpTable}, opt::kVoidClass);
  traits.keep({Op::StackAlloc, Op::FPToSI, Op::Bitcast}, integers);
  traits.keep({Op::FAdd, Op::FSub, Op::FMul, Op::FDiv, Op::FNeg, Op::FAbs, Op::FSqrt, Op::FCmp, Op::FPExt,
               Op::FPTrunc, Op::SIToFP, Op::Select, Op::Freeze, Op::Bitcast, Op::Load, Op::Store},
              opt::kFloatClass);
}

}  // namespace lockstep::isel::risc
