#include "isel/lower/dsp.h"

#include "isel/legalise/library_calls.h"
#include "jit/library/library.h"

namespace lockstep::isel::lower {

using ir::Intrinsic;

Value dspControlAddress(Folder& f) {
  const Type address = f.legality().addressType();
  if (environmentOf(f).dspControl == DspControl::HostThread)
    return callRoutine(f, library::support("lockstep_dsp_control"), address, {});
  if (environmentOf(f).threadLocals != ThreadLocals::Native)
    return f.global(library::support("dsp.control"), address);
  return f.keep({.op = Op::ThreadLocal,
                 .aux = static_cast<u8>(ir::TlsModel::LocalExec),
                 .type = address,
                 .imm = library::support("dsp.thread.control")});
}

Value lowerDsp(Folder& f, const Inst& inst, Values arguments) {
  for (Value& argument : arguments) {
    if (f.typeOf(argument).isVector()) argument = f.bitcast(argument, ir::kI32);
  }
  const Type type = inst.type.isVector() ? ir::kI32 : inst.type;
  const auto instruction = [&](Intrinsic id, Type result, std::span<const Value> operands) {
    return f.keepList({.op = Op::Intrinsic, .type = result, .imm = static_cast<u32>(id)}, operands);
  };
  const Intrinsic id = intrinsicOf(inst);
  const bool hasRevision1 = environmentOf(f).dspControl == DspControl::Revision1;
  const bool lacksImmediate = info(id).signature.ends_with("www") && !f.isConstant(arguments[2]);
  const bool isInstruction = !lacksImmediate && (environmentOf(f).dspControl == DspControl::Hardware ||
                                                 (hasRevision1 && id < Intrinsic::MipsAbsqSQb));
  const bool copiesControl = hasRevision1 && !isInstruction && (info(id).traits & ir::kHasEffect) != 0;
  const Value everyField = f.constant(ir::kI32, 63);
  if (copiesControl)
    f.store(instruction(Intrinsic::MipsRddsp, ir::kI32, {&everyField, 1}), {dspControlAddress(f), 0, 2});
  const Value result = isInstruction ? instruction(id, type, arguments)
                                     : callRoutine(f, library::dsp(info(id).spelling), type, arguments);
  if (copiesControl)
    instruction(Intrinsic::MipsWrdsp, ir::kVoid,
                std::array{f.load(ir::kI32, {dspControlAddress(f), 0, 2}), everyField});
  return inst.type.isVector() ? f.bitcast(result, inst.type) : result;
}

}  // namespace lockstep::isel::lower
