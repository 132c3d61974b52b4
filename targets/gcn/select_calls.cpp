// How kernels and functions start, call and return.
#include <algorithm>

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "targets/gcn/selector.h"

namespace lockstep::targets::gcn {
namespace {

using enum Opcode;
using ir::Intrinsic;
using isel::defOf;
using isel::KernelInfo;
using isel::kNoVReg;
using isel::useOf;

constexpr unsigned kIdBits = 10;
enum Record : u8 { kPacket, kImplicit, kSegment };

}  // namespace

VReg Selector::launchId(Intrinsic id) {
  VReg& known = ids_[static_cast<unsigned>(id) - static_cast<unsigned>(Intrinsic::WorkItemX)];
  if (known == kNoVReg) known = newReg(id <= Intrinsic::WorkItemZ ? kVgpr : kSgpr);
  return known;
}

Selector::Pair Selector::launchRecord(Intrinsic pointer) {
  Pair& known = records_[static_cast<unsigned>(pointer) - static_cast<unsigned>(Intrinsic::DispatchPacket)];
  if (known[0] == kNoVReg) known = {newReg(kSgpr), newReg(kSgpr)};
  return known;
}

VReg Selector::asWord(Value value) {
  return typeOf(value) == ir::kI1 ? vector(v_cndmask_b32, {0, 1, laneMask(value)}) : inRegister(value, kVgpr);
}

void Selector::defineFromWord(Value value, VReg word) {
  if (typeOf(value) != ir::kI1) return define(value, word);
  emitVector(v_cmp_ne_u32, {defOf(reg(value))}, {0, vector(v_and_b32, {1, word})});
}

/// Passes on what any plain function of the module may ask of the launch.
void Selector::appendLaunchInputs(Operands& operands) {
  const isel::CallGraph& calls = *context_->calls;
  for (unsigned axis = 0; calls.passesGroupIds && axis < 3; ++axis)
    operands.push_back(useOf(launchId(onAxis(Intrinsic::WorkGroupX, axis))).fixedTo(kGroupIdUnit + axis));
  for (unsigned i = 0; calls.passesRecords && i < 2; ++i) {
    const bool isBare = context_->abi == ir::KernelAbi::Bare;
    operands.push_back(useOf(launchRecord(isBare ? Intrinsic::KernelArguments : Intrinsic::DispatchPacket)[i])
                           .fixedTo(kPacketUnit + i));
    operands.push_back(useOf(launchRecord(Intrinsic::ImplicitArguments)[i]).fixedTo(kImplicitUnit + i));
  }
  if (!calls.passesLocalIds) return;
  VReg packed = launchId(Intrinsic::WorkItemX);
  for (const unsigned axis : {1, 2})
    packed =
        vector(v_mad_u32_u24, {launchId(onAxis(Intrinsic::WorkItemX, axis)), 1 << kIdBits * axis, packed});
  operands.push_back(useOf(packed).fixedTo(kV0 + kArgumentVgprs));
}

void Selector::call(const Inst& inst) {
  const Value callee = body().operands(inst)[0];
  if (def(callee).op == Op::Global && !globals_.isDefined(def(callee).imm))
    unsupported(cat("a call of the external @", globals_[def(callee).imm].name, " on a GPU"));
  if (!context_->calls || context_->calls->usesDsp) unsupported("a call that cannot be inlined, on a GPU");
  Operands operands;
  if (def(callee).op == Op::Global) {
    // Made here, since the addresses of many callees would not fit in registers from the block's start on.
    const Pair address{newReg(kSgpr), newReg(kSgpr)};
    emit(kGlobalAddress,
         {defOf(address[0]), defOf(address[1]).with(isel::kNext), addressOperand(def(callee))});
    appendGroup(operands, {address[0], address[1]}, kSgpr);
    info_.calls.callees.push_back(def(callee).imm);
  } else {
    appendGroup(operands, {half(callee, 0), half(callee, 1)}, kSgpr);
    info_.calls.own.callsPointer = true;
  }
  const std::span<const Value> arguments = body().arguments(inst);
  for (u32 i = 0; i < arguments.size(); ++i) {
    const MachineOperand word = useOf(asWord(arguments[i]));
    if (i < kArgumentVgprs) {
      operands.push_back(word.fixedTo(kV0 + i));
    } else {
      emit(kStoreOutgoing, {word, isel::imm(4 * (i - kArgumentVgprs))});
    }
  }
  appendLaunchInputs(operands);
  const std::vector<Value> results = callResults();
  const std::size_t first = operands.size();
  for (u32 i = 0; i < results.size(); ++i) operands.push_back(defOf(newReg(kVgpr)).fixedTo(kV0 + i));
  emitList(kCall, operands).clobbers = isel::kCallClobbers;
  for (u32 i = 0; i < results.size(); ++i) {
    if (isWanted(results[i])) defineFromWord(results[i], operands[first + i].vreg());
  }
}

void Selector::selectReturn(const Inst& inst) {
  Operands results;
  for (const Value value : body().operands(inst))
    results.push_back(useOf(asWord(value)).fixedTo(kV0 + results.size()));
  emitList(kReturn, results);
}

void Selector::selectEntry() { info_.isKernel ? enterKernel() : enterFunction(); }

/// Whether a plain function that LLVM's code called would misread its arguments, or its caller's memory.
bool Selector::differsFromLlvm(const ir::Function& function) const {
  const auto differs = [&](const ir::Parameter& param) {
    const bool isPrivate = param.type.isPointer() && param.type.addressSpace() == isel::kPrivateSpace;
    return param.attributes.has(ir::kByVal) || (isPrivate && info_.contiguousFrames);
  };
  const auto knowsLayout = [](const Inst& inst) {
    return inst.op == Op::StackSave || (inst.op == Op::Global && inst.space == isel::kLocalSpace);
  };
  return std::ranges::any_of(globals_.functionOf(function.global).params, differs) ||
         std::ranges::any_of(function.insts, knowsLayout);
}

void Selector::enterKernel() {
  KernelInfo& kernel = info_.kernel;
  kernel = context_->signature.info;
  const Pair segment = launchRecord(Intrinsic::KernelArguments);
  const bool isBare = kernel.abi == KernelInfo::Abi::Bare;
  const bool usesPacket = records_[kPacket][0] != kNoVReg;
  kernel.userRegisters = KernelInfo::kArguments | (isBare ? 0 : KernelInfo::kScratchDescriptor) |
                         (usesPacket ? KernelInfo::kDispatchPacket : 0);

  Operands inputs;
  Operand next = isBare ? 0 : 4;
  const auto receive = [&](VReg word) { inputs.push_back(defOf(word).fixedTo(next++)); };
  if (usesPacket) std::ranges::for_each(records_[kPacket], receive);
  std::ranges::for_each(segment, receive);
  info_.userSgprs = next;
  for (unsigned axis = 0; axis < 3; ++axis) {
    info_.groupIds[axis] = ids_[3 + axis] != kNoVReg;
    if (info_.groupIds[axis]) receive(ids_[3 + axis]);
    if (ids_[axis] == kNoVReg) continue;
    inputs.push_back(defOf(ids_[axis]).fixedTo(kV0 + axis));
    info_.localIds = axis + 1;
  }
  emitList(isel::kEntry, inputs);
  loadArguments(segment);
  for (const auto& [base, descriptor] : buffers_)
    emit(kBufferDescriptor, {defOf(descriptor).with(isel::kEarly), useOf(base[0]), useOf(base[1])});
  if (const Pair implicit = records_[kImplicit]; implicit[0] != kNoVReg) {
    emit(machineOpcode(s_add_u32),
         {defOf(implicit[0]), useOf(segment[0]), isel::imm(context_->signature.implicitStart)});
    emit(machineOpcode(s_addc_u32), {defOf(implicit[1]), useOf(segment[1]), isel::imm(0)});
  }
}

/// Each load takes the words that are wanted within its reach, and what lies between.
void Selector::loadArguments(Pair segment) {
  std::map<u32, Value> words;
  for (const ir::Parameter& param : body().params) {
    if (isWanted(param.value)) words[param.attributes.detail / 4] = param.value;
  }
  while (!words.empty()) {
    const u32 first = words.begin()->first;
    Operands results(
        std::bit_ceil(std::prev(words.lower_bound(first + maxScalarWords()))->first - first + 1));
    for (u32 i = 0; i < results.size(); ++i) {
      const auto word = words.extract(first + i);
      results[i] = defOf(word ? reg(word.mapped()) : newReg(kSgpr)).with(i == 0 ? 0 : isel::kNext);
    }
    loadScalars(results, segment[0], segment[1], 4 * first);
  }
}

void Selector::enterFunction() {
  const std::vector<ir::Parameter>& params = body().params;
  std::vector<VReg> words(params.size());
  Operands inputs;
  const auto receive = [&](VReg word, Operand unit) {
    if (word != kNoVReg) inputs.push_back(defOf(word).fixedTo(unit));
  };
  for (u32 i = 0; i < params.size(); ++i) {
    if (isWanted(params[i].value)) words[i] = newReg(kVgpr);
    if (i < kArgumentVgprs) receive(words[i], kV0 + i);
  }
  const bool isBare = context_->abi == ir::KernelAbi::Bare;
  if (!isBare && records_[kSegment][0] != kNoVReg)
    unsupported("llvm.amdgcn.kernarg.segment.ptr outside a kernel");
  for (unsigned i = 0; i < 2; ++i) {
    receive(records_[isBare ? kSegment : kPacket][i], kPacketUnit + i);
    receive(records_[kImplicit][i], kImplicitUnit + i);
  }
  const VReg packedIds = std::ranges::count(std::span(ids_).first(3), kNoVReg) == 3 ? kNoVReg : newReg(kVgpr);
  receive(packedIds, kV0 + kArgumentVgprs);
  for (unsigned axis = 0; axis < 3; ++axis) receive(ids_[3 + axis], kGroupIdUnit + axis);
  emitList(isel::kEntry, inputs);

  for (unsigned axis = 0; axis < 3; ++axis) {
    if (ids_[axis] != kNoVReg)
      emitVector(v_bfe_u32, {defOf(ids_[axis])}, {packedIds, kIdBits * axis, kIdBits});
  }
  for (u32 i = 0; i < params.size(); ++i) {
    if (i >= kArgumentVgprs) info_.incomingBytes += 4;
    if (words[i] == kNoVReg) continue;
    if (i >= kArgumentVgprs)
      emit(kLoadIncoming,
           {defOf(words[i]), {.kind = MachineOperand::Kind::Incoming, .value = info_.incomingBytes - 4}});
    defineFromWord(params[i].value, words[i]);
  }
}

}  // namespace lockstep::targets::gcn
