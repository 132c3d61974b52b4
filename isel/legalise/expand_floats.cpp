// The one route for floating point. `Floats` emits an operation as an instruction if it can be one, and the
// folder keeps it if the target does. All others arrive at `expandFloat`, which tries in this order:
//
// 1. The target's own instructions or routines.
// 2. For an instruction: other instructions, or one lane at a time.
// 3. The C library, where it has the operation and its result could differ from ours.
// 4. Software: jit/library/float.ll.
//
// No target computes with bfloats, so those become other floats first. An intrinsic stops after the first
// step, and its caller builds it from simpler operations instead.
#include "isel/legalise/bfloats.h"
#include "isel/legalise/floats.h"
#include "isel/legalise/library_calls.h"
#include "isel/legalise/soft_floats.h"

namespace lockstep::isel {
namespace {

/// By the signed conversion of the same width.
Value expandUnsignedConversion(Folder& f, const Inst& inst) {
  const Value a = inst.args[0];
  if (inst.op == Op::FPToUI) {
    // A number that the signed conversion cannot hold gives the sign bit alone.
    Floats floats(f, f.typeOf(a));
    const Value direct = f.cast(Op::FPToSI, inst.type, a);
    const Value excess =
        f.cast(Op::FPToSI, inst.type,
               f.binary(Op::FSub, a, floats.powerOfTwo(static_cast<int>(inst.type.bits()) - 1)));
    return f.bitOr(direct, f.bitAnd(excess, f.signFill(direct)));
  }
  const Value isLarge = f.icmp(Cond::Slt, a, 0);
  const Value choice =
      inst.type.isVector() ? f.resize(isLarge, inst.type.withIntBits(inst.type.bits()), true) : isLarge;
  if (f.bitsOf(a) < inst.type.bits()) {
    const Value wrapped = f.cast(Op::SIToFP, inst.type, a);
    return f.binary(Op::FAdd, wrapped,
                    f.select(choice, Floats(f, inst.type).powerOfTwo(static_cast<int>(f.bitsOf(a))), 0));
  }
  // Halving keeps the lowest bit, so that the rounding is the same.
  const Value half = f.lshr(a, 1);
  const Value converted = f.cast(Op::SIToFP, inst.type, f.select(isLarge, f.bitOr(half, f.bitAnd(a, 1)), a));
  return f.select(choice, f.binary(Op::FAdd, converted, converted), converted);
}

/// The C library's function for the operation, if that should be called.
std::string_view libraryFunctionFor(const Folder& f, const FloatOperation& operation) {
  const Environment& environment = environmentOf(f);
  const bool isWhole = environment.cLibrary == CLibrary::Whole;
  if (operation.op == Op::FRem) return isWhole ? "fmod" : "";
  // The library's fma follows the rounding mode, which only code that is linked with that library can set.
  const bool canSetMode = isWhole || environment.usesSystemLinker();
  return operation.op == Op::Fma && canSetMode && operation.type.bits() > 16 && hasMathsFor(f, operation.type)
             ? "fma"
             : "";
}

}  // namespace

Value Expansions::expandFloat(Folder& f, const FloatOperation& operation) {
  // These two change one bit, which no target does better.
  if (operation.op != Op::FNeg && operation.op != Op::FAbs) {
    if (operation.type.isBfloat() || operation.from.isBfloat())
      return operation.op == Op::Intrinsic ? ir::kNoValue : computeWithBfloats(f, operation);
    const Value made = expandFloatOnTarget(f, operation);
    if (made != ir::kNoValue || operation.op == Op::Intrinsic) return made;
  }
  if (operation.hasInstructionForm(f.legality())) {
    const Inst inst = operation.asInstruction();
    // It comes back here in parts, once its vectors are split.
    if (hasIllegalVector(f, inst)) return ir::kNoValue;
    if (inst.op == Op::UIToFP || inst.op == Op::FPToUI) return expandUnsignedConversion(f, inst);
    if (inst.type.isVector()) return expandOnLanes(f, inst);
  }
  if (const std::string_view name = libraryFunctionFor(f, operation); !name.empty())
    return callMaths(f, name, operation.type, std::span(operation.args).first(info(operation.op).operands));
  return computeInSoftware(f, operation);
}

}  // namespace lockstep::isel
