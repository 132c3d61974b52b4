#include "isel/risc/expansions.h"

#include "isel/legalise/floats.h"

namespace lockstep::isel::risc {
namespace {

/// The signed conversion saturates, so a large number is brought into its range first.
Value convertToUnsigned(Folder& f, Value a, Type integer) {
  Floats floats(f, f.typeOf(a));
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

Value RiscExpansions::expand(Folder& f, const Inst& inst) {
  const Value a = inst.args[0];
  const Type type = inst.op == Op::Store ? f.typeOf(inst.args[1]) : inst.type;
  if (type.isVector()) return Expansions::expand(f, inst);
  switch (inst.op) {
    // Between a double and an i64: the selector takes the integer as a pair of registers.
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

Value RiscExpansions::expandFloatOnTarget(Folder& f, const FloatOperation& operation) {
  if (operation.op != Op::FPToUI || operation.type.isVector() || !operation.hasInstructionForm(f.legality()))
    return ir::kNoValue;
  return convertToUnsigned(f, operation.args[0], operation.type);
}

void describeRisc(Target& target, const Convention& convention, ir::Linking linking) {
  Environment& environment = target.environment;
  environment.cLibrary = CLibrary::Maths;
  environment.checksWideDivisors = true;
  // A guest has one thread, and an object may be linked into any program.
  environment.hasThreads = linking != ir::Linking::InMemory;
  environment.threadLocals = environment.hasThreads ? ThreadLocals::Native : ThreadLocals::Plain;

  opt::Legality& legality = target.legality;
  const unsigned integers = opt::kI32Class | (convention.wordBytes == 8 ? opt::kI64Class : 0);
  legality.registerBits = 8 * convention.wordBytes;
  legality.sufficientAlignLog2 = floorLog2(convention.wordBytes);
  legality.stackAlignLog2 = legality.sufficientAlignLog2 + 1;
  keepBasicOperations(legality, integers);
  legality.keep({Op::JumpTable}, opt::kVoidClass);
  legality.keep({Op::StackAlloc, Op::FPToSI, Op::Bitcast}, integers);
  legality.keep({Op::FAdd, Op::FSub, Op::FMul, Op::FDiv, Op::FNeg, Op::FAbs, Op::FSqrt, Op::FCmp, Op::FPExt,
                 Op::FPTrunc, Op::SIToFP, Op::Select, Op::Freeze, Op::Bitcast, Op::Load, Op::Store},
                opt::kFloatClass);
}

}  // namespace lockstep::isel::risc
