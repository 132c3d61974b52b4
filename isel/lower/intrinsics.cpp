#include "isel/lower/intrinsics.h"

#include <algorithm>

#include "isel/lower/dsp.h"
#include "isel/lower/float_instructions.h"
#include "isel/lower/gpu.h"
#include "isel/lower/memory_intrinsics.h"
#include "isel/lower/vector_intrinsics.h"
#include "jit/ir/x86_intrinsics.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::isel::lower {
namespace {

using ir::Intrinsic;

Value shiftLeftSaturating(Folder& f, Value a, Value amount, bool isSigned) {
  const Value shifted = f.shl(a, amount);
  const Value lost = f.icmp(Cond::Ne, isSigned ? f.ashr(shifted, amount) : f.lshr(shifted, amount), a);
  if (!isSigned) return f.select(lost, -1, shifted);
  const Value sign = f.signFill(a);
  return f.select(lost, f.bitXor(sign, f.signedMaximum(f.typeOf(a))), shifted);
}

Value threeWay(Folder& f, Type type, Value a, Value b, Cond less) {
  const Value below = f.resize(f.icmp(less, a, b), type, true);
  return f.sub(below, f.resize(f.icmp(less, b, a), type, true));
}

void lowerOverflow(Context& c, Value value, Op op, Value a, Value b) {
  Folder& f = c.folder();
  const Type type = f.typeOf(a);
  Flagged made = f.flagged(op, a, b);
  // A vector's flags come as a mask.
  if (type.isVector() && type.bits() != 1) {
    const Value zero = f.constant(type, 0);
    made.flag = f.emit({.op = Op::ICmp,
                        .aux = static_cast<u8>(Cond::Ne),
                        .type = type.withIntBits(1),
                        .args = {made.flag, zero}});
  }
  c.define(value, std::array{made.value, made.flag});
}

}  // namespace

void lowerIntrinsic(Context& c, Value value, const Inst& inst) {
  Folder& f = c.folder();
  const Intrinsic id = intrinsicOf(inst);
  switch (id) {
    case Intrinsic::LifetimeStart:
    case Intrinsic::LifetimeEnd:
    case Intrinsic::VaEnd:
    case Intrinsic::Assume: return;
    case Intrinsic::Memcpy:
    case Intrinsic::Memmove:
    case Intrinsic::Memset: return lowerMemoryIntrinsic(c, inst);
    case Intrinsic::IsConstant: {
      const Op given = c.source()[c.source().arguments(inst)[0]].op;
      return c.define(value, f.constant(ir::kI1, given == Op::Const || given == Op::WideConst ? 1 : 0));
    }
    case Intrinsic::Pause: expansionsOf(f).lowerOnTarget(c, value, inst); return;
    case Intrinsic::DspControl: return c.define(value, dspControlAddress(f));
    case Intrinsic::Trap: return c.define(value, f.keep({.op = Op::Trap}));
    case Intrinsic::DebugTrap: return c.define(value, f.keep({.op = Op::Trap, .aux = 1}));
    default: break;
  }

  const auto leaveToTarget = [&] {
    if (!expansionsOf(f).lowerOnTarget(c, value, inst))
      unsupported(cat("the intrinsic llvm.", info(id).spelling));
  };
  if (x86Instruction(id) != nullptr) return leaveToTarget();

  Values arguments;
  for (const Value argument : c.source().arguments(inst)) arguments.push_back(c.get(argument));
  if ((info(id).traits & ir::kGpu) != 0) return c.define(value, lowerGpuIntrinsic(c, inst, arguments));
  if ((info(id).traits & ir::kDsp) != 0) return c.define(value, lowerDsp(f, inst, arguments));
  if ((info(id).traits & ir::kFloat) != 0 && inst.type.isAggregate())
    return c.define(value, lowerFloatPair(c, inst, arguments));
  if ((info(id).traits & (ir::kFloat | ir::kFromLibm)) != 0)
    return c.define(value, lowerFloatIntrinsic(c, inst, arguments));
  if ((info(id).traits & ir::kX86) != 0) return c.define(value, lowerX86Intrinsic(f, inst, arguments));
  const Op op = operationOf(id);
  if (hasFlag(op)) return lowerOverflow(c, value, op, arguments[0], arguments[1]);
  const Type type = c.lowered(inst.type);
  if (isReduction(id))
    return c.define(
        value, f.emit({.op = Op::Reduce, .aux = static_cast<u8>(op), .type = type, .args = {arguments[0]}}));
  if (op != Op::None) {
    Inst operation{.op = op, .type = type};
    std::copy_n(arguments.begin(), info(op).operands, operation.args.begin());
    if (op == Op::Ctlz || op == Op::Cttz) operation.aux = f.isZero(arguments[1]) ? 0 : 1;
    return c.define(value, f.emit(operation));
  }

  const auto keepForTarget = [&] {
    return f.keepList({.op = Op::Intrinsic, .type = type, .imm = inst.imm}, arguments);
  };
  switch (id) {
    case Intrinsic::SShlSat:
    case Intrinsic::UShlSat:
      return c.define(value, shiftLeftSaturating(f, arguments[0], arguments[1], id == Intrinsic::SShlSat));
    case Intrinsic::SCmp:
    case Intrinsic::UCmp:
      return c.define(value, threeWay(f, type, arguments[0], arguments[1],
                                      id == Intrinsic::SCmp ? Cond::Slt : Cond::Ult));
    case Intrinsic::Expect:
    case Intrinsic::ThreadLocalAddress: return c.define(value, arguments[0]);
    case Intrinsic::ObjectSize: return c.define(value, f.constant(type, f.isZero(arguments[1]) ? -1 : 0));
    case Intrinsic::PtrMask:  // A narrow mask was written for narrower pointers.
      return c.define(value, f.bitAnd(arguments[0], f.resize(arguments[1], type, true)));
    case Intrinsic::MaskedLoad:
    case Intrinsic::MaskedStore:
    case Intrinsic::MaskedGather:
    case Intrinsic::MaskedScatter: return c.define(value, lowerMasked(c, inst, arguments));
    case Intrinsic::ExpandLoad:
    case Intrinsic::CompressStore:
    case Intrinsic::VectorCompress: return c.define(value, lowerCompressed(c, inst, arguments));
    case Intrinsic::GetRounding:
      // Only the C library can change the mode from its default, which is to nearest.
      if (c.environment.cLibrary == CLibrary::Whole || c.environment.usesSystemLinker())
        return leaveToTarget();
      return c.define(value, f.constant(type, 1));
    // Where the stack cannot grow, there is nothing to give back.
    case Intrinsic::StackSave:
      return c.define(value, f.legality().keeps(Op::StackAlloc, type)
                                 ? f.keep({.op = Op::StackSave, .type = type})
                                 : f.constant(type, 0));
    case Intrinsic::StackRestore:
      if (f.legality().keeps(Op::StackAlloc, f.typeOf(arguments[0])))
        f.keep({.op = Op::StackRestore, .args = {arguments[0]}});
      return;
    case Intrinsic::VaStart:
    case Intrinsic::VaCopy:
      if (c.abi.vaListBytes == 0) unsupported("a variadic function");
      if (id == Intrinsic::VaStart)
        return c.define(value, f.keep({.op = Op::VaStart, .args = {arguments[0]}}));
      return transfer(f, Intrinsic::Memcpy, {arguments[0], 0, 2}, {arguments[1], 0, 2},
                      f.constant(ir::kI32, c.abi.vaListBytes));
    case Intrinsic::Prefetch:
      if (f.legality().hasPrefetch) keepForTarget();
      return;
    default: leaveToTarget();
  }
}

}  // namespace lockstep::isel::lower
