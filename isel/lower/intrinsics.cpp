#include <algorithm>

#include "isel/lower/lowering.h"
#include "jit/library/library.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::isel::lower {
namespace {

using ir::Intrinsic;

/// The operation that an intrinsic is, or that it reduces with.
Op operationOf(Intrinsic id) {
  switch (id) {
    case Intrinsic::Ctpop: return Op::Ctpop;
    case Intrinsic::Bswap: return Op::Bswap;
    case Intrinsic::BitReverse: return Op::BitReverse;
    case Intrinsic::Ctlz: return Op::Ctlz;
    case Intrinsic::Cttz: return Op::Cttz;
    case Intrinsic::Abs: return Op::Abs;
    case Intrinsic::Fshl: return Op::Fshl;
    case Intrinsic::Fshr: return Op::Fshr;
    case Intrinsic::SMin:
    case Intrinsic::ReduceSMin: return Op::SMin;
    case Intrinsic::SMax:
    case Intrinsic::ReduceSMax: return Op::SMax;
    case Intrinsic::UMin:
    case Intrinsic::ReduceUMin: return Op::UMin;
    case Intrinsic::UMax:
    case Intrinsic::ReduceUMax: return Op::UMax;
    case Intrinsic::SAddSat: return Op::SAddSat;
    case Intrinsic::UAddSat: return Op::UAddSat;
    case Intrinsic::SSubSat: return Op::SSubSat;
    case Intrinsic::USubSat: return Op::USubSat;
    case Intrinsic::SAddOverflow: return Op::SAddOverflow;
    case Intrinsic::UAddOverflow: return Op::AddCarry;
    case Intrinsic::SSubOverflow: return Op::SSubOverflow;
    case Intrinsic::USubOverflow: return Op::SubBorrow;
    case Intrinsic::SMulOverflow: return Op::SMulOverflow;
    case Intrinsic::UMulOverflow: return Op::UMulOverflow;
    case Intrinsic::ReduceAdd: return Op::Add;
    case Intrinsic::ReduceMul: return Op::Mul;
    case Intrinsic::ReduceAnd: return Op::And;
    case Intrinsic::ReduceOr: return Op::Or;
    case Intrinsic::ReduceXor: return Op::Xor;
    case Intrinsic::SBfe: return Op::SBfe;
    case Intrinsic::UBfe: return Op::UBfe;
    default: return Op::None;
  }
}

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

}  // namespace

void Lowering::lowerOverflow(Value value, Op op, Value a, Value b) {
  const Type type = f_.typeOf(a);
  Flagged made = f_.flagged(op, a, b);
  // A vector's flags come as a mask.
  if (type.isVector() && type.bits() != 1) {
    const Value zero = f_.constant(type, 0);
    made.flag = f_.emit({.op = Op::ICmp,
                         .aux = static_cast<u8>(Cond::Ne),
                         .type = type.withIntBits(1),
                         .args = {made.flag, zero}});
  }
  define(value, std::array{made.value, made.flag});
}

Value Lowering::dspControlAddress() {
  const Type address = f_.traits().addressType();
  if (f_.traits().dspControl == DspControl::HostThread)
    return f_.callRoutine(library::support("lockstep_dsp_control"), address, {});
  if (f_.traits().threadLocals != ThreadLocals::Native)
    return f_.global(library::support("dsp.control"), address);
  return f_.keep({.op = Op::ThreadLocal,
                  .aux = static_cast<u8>(ir::TlsModel::LocalExec),
                  .type = address,
                  .imm = library::support("dsp.thread.control")});
}

Value Lowering::lowerDsp(const Inst& inst, Values arguments) {
  for (Value& argument : arguments) {
    if (f_.typeOf(argument).isVector()) argument = f_.bitcast(argument, ir::kI32);
  }
  const Type type = inst.type.isVector() ? ir::kI32 : inst.type;
  const auto instruction = [&](Intrinsic id, Type result, std::span<const Value> operands) {
    return f_.keepList({.op = Op::Intrinsic, .type = result, .imm = static_cast<u32>(id)}, operands);
  };
  const Intrinsic id = intrinsicOf(inst);
  const bool hasRevision1 = f_.traits().dspControl == DspControl::Revision1;
  const bool lacksImmediate = info(id).signature.ends_with("www") && !f_.isConstant(arguments[2]);
  const bool isInstruction = !lacksImmediate && (f_.traits().dspControl == DspControl::Hardware ||
                                                 (hasRevision1 && id < Intrinsic::MipsAbsqSQb));
  const bool copiesControl = hasRevision1 && !isInstruction && (info(id).traits & ir::kHasEffect) != 0;
  const Value everyField = f_.constant(ir::kI32, 63);
  if (copiesControl)
    f_.store(instruction(Intrinsic::MipsRddsp, ir::kI32, {&everyField, 1}), {dspControlAddress(), 0, 2});
  const Value result = isInstruction ? instruction(id, type, arguments)
                                     : f_.callRoutine(library::dsp(info(id).spelling), type, arguments);
  if (copiesControl)
    instruction(Intrinsic::MipsWrdsp, ir::kVoid,
                std::array{f_.load(ir::kI32, {dspControlAddress(), 0, 2}), everyField});
  return inst.type.isVector() ? f_.bitcast(result, inst.type) : result;
}

void Lowering::lowerIntrinsic(Value value, const Inst& inst) {
  const Intrinsic id = intrinsicOf(inst);
  switch (id) {
    case Intrinsic::LifetimeStart:
    case Intrinsic::LifetimeEnd:
    case Intrinsic::VaEnd:
    case Intrinsic::Assume: return;
    case Intrinsic::Memcpy:
    case Intrinsic::Memmove:
    case Intrinsic::Memset: return lowerMemoryIntrinsic(inst);
    case Intrinsic::IsConstant: {
      const Op given = source()[source().arguments(inst)[0]].op;
      return define(value, f_.constant(ir::kI1, given == Op::Const || given == Op::WideConst ? 1 : 0));
    }
    case Intrinsic::DspControl: return define(value, dspControlAddress());
    case Intrinsic::Trap: return define(value, f_.keep({.op = Op::Trap}));
    case Intrinsic::DebugTrap: return define(value, f_.keep({.op = Op::Trap, .aux = 1}));
    default: break;
  }

  Values arguments;
  for (const Value argument : source().arguments(inst)) arguments.push_back(get(argument));
  if ((info(id).traits & ir::kGpu) != 0) return define(value, lowerGpuIntrinsic(inst, arguments));
  if ((info(id).traits & ir::kDsp) != 0) return define(value, lowerDsp(inst, arguments));
  if ((info(id).traits & ir::kFloat) != 0 && inst.type.isAggregate())
    return define(value, lowerFloatPair(inst, arguments));
  if ((info(id).traits & (ir::kFloat | ir::kFromLibm)) != 0)
    return define(value, lowerFloatIntrinsic(inst, arguments));
  if ((info(id).traits & ir::kX86) != 0) return define(value, lowerX86Intrinsic(inst, arguments));
  const Op op = operationOf(id);
  if (hasFlag(op)) return lowerOverflow(value, op, arguments[0], arguments[1]);
  const Type type = lowered(inst.type);
  if (info(id).signature == "e:I")
    return define(
        value, f_.emit({.op = Op::Reduce, .aux = static_cast<u8>(op), .type = type, .args = {arguments[0]}}));
  if (op != Op::None) {
    Inst operation{.op = op, .type = type};
    std::copy_n(arguments.begin(), info(op).operands, operation.args.begin());
    if (op == Op::Ctlz || op == Op::Cttz) operation.aux = f_.isZero(arguments[1]) ? 0 : 1;
    return define(value, f_.emit(operation));
  }

  const auto keepForTarget = [&] {
    return f_.keepList({.op = Op::Intrinsic, .type = type, .imm = inst.imm}, arguments);
  };
  switch (id) {
    case Intrinsic::SShlSat:
    case Intrinsic::UShlSat:
      return define(value, shiftLeftSaturating(f_, arguments[0], arguments[1], id == Intrinsic::SShlSat));
    case Intrinsic::SCmp:
    case Intrinsic::UCmp:
      return define(value, threeWay(f_, type, arguments[0], arguments[1],
                                    id == Intrinsic::SCmp ? Cond::Slt : Cond::Ult));
    case Intrinsic::Expect:
    case Intrinsic::ThreadLocalAddress: return define(value, arguments[0]);
    case Intrinsic::ObjectSize: return define(value, f_.constant(type, f_.isZero(arguments[1]) ? -1 : 0));
    case Intrinsic::PtrMask:  // A narrow mask was written for narrower pointers.
      return define(value, f_.bitAnd(arguments[0], f_.resize(arguments[1], type, true)));
    case Intrinsic::MaskedLoad:
    case Intrinsic::MaskedStore:
    case Intrinsic::MaskedGather:
    case Intrinsic::MaskedScatter: return define(value, lowerMasked(inst, arguments));
    // Where the stack cannot grow, there is nothing to give back.
    case Intrinsic::StackSave:
      return define(value, f_.traits().keeps(Op::StackAlloc, type)
                               ? f_.keep({.op = Op::StackSave, .type = type})
                               : f_.constant(type, 0));
    case Intrinsic::StackRestore:
      if (f_.traits().keeps(Op::StackAlloc, f_.typeOf(arguments[0])))
        f_.keep({.op = Op::StackRestore, .args = {arguments[0]}});
      return;
    case Intrinsic::VaStart:
    case Intrinsic::VaCopy:
      if (f_.traits().vaListBytes == 0) unsupported("a variadic function");
      if (id == Intrinsic::VaStart)
        return define(value, f_.keep({.op = Op::VaStart, .args = {arguments[0]}}));
      return transfer(Intrinsic::Memcpy, {arguments[0], 0, 2}, {arguments[1], 0, 2},
                      f_.constant(ir::kI32, f_.traits().vaListBytes));
    case Intrinsic::Prefetch:
      if (f_.traits().hasPrefetch) keepForTarget();
      return;
    default: unsupported(cat("the intrinsic llvm.", info(id).spelling));
  }
}

}  // namespace lockstep::isel::lower
