// The System V calling convention, for values that are already split into registers' worth.
#include <algorithm>
#include <utility>

#include "targets/x86/selector.h"

namespace lockstep::targets::x86 {
namespace {

using isel::defOf;
using isel::useOf;

constexpr std::array kArgumentRegisters = {Rdi, Rsi, Rdx, Rcx, R8, R9};
constexpr std::array kResultRegisters = {Rax, Rdx, Rcx};
constexpr unsigned kVectorArguments = 8;
constexpr unsigned kSavedIntegerBytes = 8 * kArgumentRegisters.size();
constexpr unsigned kX87Size = 10;
/// A larger byval argument is copied by `rep movsb`.
constexpr u32 kMaxUnrolledCopy = 256;

bool travelsInXmm(Type type) { return type.isVector() || type.isFloat(); }
Operand incoming(u32 offset) { return {.kind = Operand::Kind::Incoming, .value = offset}; }

struct Location {
  PhysReg reg = isel::kNoReg;
  u32 offset = 0;
};

class ArgumentPlacer {
 public:
  explicit ArgumentPlacer(bool isVariadic) : isVariadic_(isVariadic) {}

  Location place(Type type, ir::Attributes attributes) {
    if (attributes.has(ir::kByVal))
      return onStack(alignUp(attributes.detail, 8), attributes.alignLog2 > 3 ? 1 << attributes.alignLog2 : 8);
    if (travelsInXmm(type)) {
      const u32 size = type.isVector() ? std::max(type.totalBits() / 8, 16U) : 8;
      // As with LLVM, a variadic function gets nothing in a ymm register, since it saves only their halves.
      return vectors < kVectorArguments && (size <= 16 || !isVariadic_)
                 ? Location{static_cast<PhysReg>(Xmm0 + vectors++)}
                 : onStack(size, size);
    }
    // A 128-bit integer is not split between the registers and the stack.
    const bool startsPair = attributes.has(ir::kFirstPiece);
    const bool spills =
        std::exchange(pairSpills_, startsPair && integers + 2 > kArgumentRegisters.size()) || pairSpills_;
    return !spills && integers < kArgumentRegisters.size() ? Location{kArgumentRegisters[integers++]}
                                                           : onStack(8, startsPair ? 16 : 8);
  }

  unsigned integers = 0;
  unsigned vectors = 0;
  u32 stackBytes = 0;
  u32 stackAlignment = 0;

 private:
  Location onStack(u32 size, u32 alignment) {
    const u32 offset = alignUp(stackBytes, alignment);
    stackBytes = offset + size;
    stackAlignment = std::max(stackAlignment, alignment);
    return {.offset = offset};
  }

  bool isVariadic_;
  bool pairSpills_ = false;
};

ArgumentPlacer afterParameters(const ir::Function& function) {
  ArgumentPlacer placer(function.variadic);
  for (const ir::Parameter& param : function.params) placer.place(param.type, param.attributes);
  return placer;
}

ArgumentPlacer afterArguments(const ir::Function& function, const Inst& call) {
  ArgumentPlacer placer(call.has(ir::kVariadicCall));
  const std::span<const Value> arguments = function.arguments(call);
  for (std::size_t i = 0; i < arguments.size(); ++i)
    placer.place(function.typeOf(arguments[i]), function.attributes(call)[i + 1]);
  return placer;
}

bool returnsThroughMemory(const ir::Function& function) {
  return !function.params.empty() && function.params[0].attributes.has(ir::kStructRet);
}

}  // namespace

void Selector::selectEntry() {
  ArgumentPlacer placer(body().variadic);
  std::vector<std::pair<const ir::Parameter*, u32>> onStack;
  passed_.clear();
  for (const ir::Parameter& param : body().params) {
    const Location location = placer.place(param.type, param.attributes);
    if (!isWanted(param.value)) continue;
    if (location.reg != isel::kNoReg) {
      passed_.push_back(defOf(reg(param.value)).fixedTo(location.reg));
    } else {
      onStack.emplace_back(&param, location.offset);
    }
  }
  emitList(isel::kEntry, passed_);

  // Nothing has been given a register yet, so the unnamed arguments are still in theirs.
  if (const Operand area = std::exchange(registerSaveArea_, {}); area.is(Operand::Kind::Slot)) {
    for (unsigned i = placer.integers; i < kArgumentRegisters.size(); ++i)
      make({Store, 8}, Address{area, {}, 0, 8 * i}, isel::phys(kArgumentRegisters[i]));
    for (unsigned i = placer.vectors; i < kVectorArguments; ++i)
      make({StoreVector, 16}, Address{area, {}, 0, kSavedIntegerBytes + 16 * i}, isel::phys(Xmm0 + i));
  }
  for (const auto& [param, offset] : onStack) {
    const Type type = param->type;
    const Opcode opcode = param->attributes.has(ir::kByVal) ? Lea
                          : type.isVector()                 ? Movups
                          : type.isFloat()                  ? byType(Movss, param->value)
                                                            : Mov;
    define(param->value, make({opcode, operationSize(type)}, Address{incoming(offset)}));
  }
  tailCalls_.clear();
}

Operand Selector::newSlot(u64 size) {
  machine().slots.push_back({size, 4});
  return {.kind = Operand::Kind::Slot, .id = static_cast<u32>(machine().slots.size() - 1)};
}

VReg Selector::startArguments(Value list) {
  if (!registerSaveArea_.is(Operand::Kind::Slot))
    registerSaveArea_ = newSlot(kSavedIntegerBytes + 16 * kVectorArguments);
  const ArgumentPlacer named = afterParameters(body());
  make({Store, 4}, addressOf(list, 0), 8 * named.integers);
  make({Store, 4}, addressOf(list, 4), kSavedIntegerBytes + 16 * named.vectors);
  make({Store, 8}, addressOf(list, 8), make({Lea, 8}, Address{incoming(named.stackBytes)}));
  return make({Store, 8}, addressOf(list, 16), make({Lea, 8}, Address{registerSaveArea_}));
}

void Selector::copyBytes(Address to, Value from, u32 size) {
  if (size > kMaxUnrolledCopy) {
    const auto clobbered = [&](Register place) { return defOf(newReg(kGeneral)).fixedTo(place); };
    emit(CopyString, {clobbered(Rdi), clobbered(Rsi), clobbered(Rcx), useOf(make({Lea, 8}, to)).fixedTo(Rdi),
                      useOf(reg(from)).fixedTo(Rsi),
                      useOf(constantReg(Mov, isel::imm(size), kGeneral, Details{4}.packed())).fixedTo(Rcx)});
    return;
  }
  // Words, since that is how the source was most likely just written.
  for (u32 offset = 0, chunk = 8; offset < size; offset += chunk, to.displacement += chunk) {
    chunk = std::min(chunk, std::bit_floor(size - offset));
    make({Store, chunk}, to, make({Mov, chunk}, addressOf(from, offset)));
  }
}

/// Stores the arguments that go on the stack, from `area` on. Leaves the callee and the others in
/// `operands_`.
Details Selector::passArguments(const Inst& inst, Operand area) {
  const std::span<const Value> arguments = body().arguments(inst);
  ArgumentPlacer placer(inst.has(ir::kVariadicCall));
  Details details;
  passed_.clear();
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Type type = typeOf(arguments[i]);
    const ir::Attributes attributes = body().attributes(inst)[i + 1];
    const Location location = placer.place(type, attributes);
    const Address place{area, {}, 0, location.offset};
    if (location.reg != isel::kNoReg) {
      passed_.push_back(useOf(reg(arguments[i])).fixedTo(location.reg));
      details.hasYmmOperands = details.hasYmmOperands || classFor(type) == kYmm;
    } else if (attributes.has(ir::kByVal)) {
      copyBytes(place, arguments[i], attributes.detail);
    } else {
      make({type.isVector()  ? StoreVector
            : type.isFloat() ? byType(StoreFloat, arguments[i])
                             : Store,
            operationSize(type)},
           place, arguments[i]);
    }
  }
  if (area.is(Operand::Kind::Phys))
    machine().outgoingBytes = std::max<u32>(machine().outgoingBytes, alignUp(placer.stackBytes, 16));
  if (inst.has(ir::kVariadicCall))
    passed_.push_back(
        useOf(constantReg(Mov, isel::imm(placer.vectors), kGeneral, Details{4}.packed())).fixedTo(Rax));

  const Value callee = body().operands(inst)[0];
  const bool isDirect = def(callee).op == Op::Global && def(callee).constant() == 0;
  operands_.assign(1, isDirect ? addressOperand(def(callee)) : useOf(reg(callee)));
  operands_.insert(operands_.end(), passed_.begin(), passed_.end());
  return details;
}

void Selector::appendResults(std::span<const Value> values, bool defines, Details& details) {
  unsigned integers = 0;
  unsigned vectors = 0;
  for (const Value value : values) {
    if (defines ? def(value).has(ir::kOnX87Stack) : def(value).op == Op::X87) continue;
    const PhysReg place =
        travelsInXmm(typeOf(value)) ? Xmm0 + vectors++ : PhysReg{kResultRegisters[integers++]};
    if (!defines) details.hasYmmOperands = details.hasYmmOperands || classOf(value) == kYmm;
    if (!defines || isWanted(value))
      operands_.push_back((defines ? defOf(reg(value)) : useOf(reg(value))).fixedTo(place));
  }
}

VReg Selector::call(const Inst& inst) {
  if (!tailCalls_.empty() && tailCalls_.back() == root()) return isel::kNoVReg;
  // The outgoing area moves down with the stack pointer, and the epilogue restores that from the frame's.
  if (const i64 alignment = afterArguments(body(), inst).stackAlignment; alignment > 16) {
    machine().framePointer = Rbp;
    make({Store, 8}, isel::phys(Rsp), make({And, 8}, make({Mov, 8}, isel::phys(Rsp)), isel::imm(-alignment)));
  }
  Details details = passArguments(inst, isel::phys(Rsp));
  if (operands_[0].isUse()) operands_[0].flags |= isel::kMaySpill;
  if (inst.has(ir::kInvoked)) details.secondSize = kInvokedCall;
  const std::vector<Value> results = callResults();
  appendResults(results, true, details);
  emitList(Call, operands_, details.packed()).clobbers = isel::kCallClobbers;
  for (const Value result : results) {
    if (!def(result).has(ir::kOnX87Stack)) continue;
    const Address copy{newSlot(16)};
    make({Fstp, kX87Size}, copy);
    define(result, make({Lea, 8}, copy));
  }
  return isel::kNoVReg;
}

/// The call just before `ret`, if it can jump instead.
Value Selector::tailCallBefore(const Inst& ret) const {
  const Value call = callReturnedBy(ret);
  if (call == ir::kNoValue || def(call).has(ir::kMustTailCall)) return call;
  if (!def(call).has(ir::kTailCall) || body().callsSetjmp || returnsThroughMemory(body()))
    return ir::kNoValue;
  return afterArguments(body(), def(call)).stackBytes == 0 ? call : ir::kNoValue;
}

VReg Selector::ret(const Inst& inst) {
  if (const Value call = tailCallBefore(inst); call != ir::kNoValue) {
    tailCalls_.push_back(call);
    const Details details = passArguments(def(call), incoming(0));
    if (operands_[0].isUse()) operands_[0] = operands_[0].fixedTo(R11);
    emitList(TailJump, operands_, details.packed());
    return isel::kNoVReg;
  }
  const std::span<const Value> results = body().operands(inst);
  for (std::size_t i = results.size(); i-- > 0;) {
    if (def(results[i]).op == Op::X87) make({Fld, kX87Size}, addressOf(def(results[i]).args[0]));
  }
  Details details;
  operands_.clear();
  appendResults(results, false, details);
  if (results.empty() && returnsThroughMemory(body()))
    appendResults({&body().params[0].value, 1}, false, details);
  emitList(Ret, operands_, details.packed());
  return isel::kNoVReg;
}

}  // namespace lockstep::targets::x86
