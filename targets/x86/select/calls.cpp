// Calls, returns and parameters, for values that are already split into registers' worth.
#include <algorithm>
#include <utility>

#include "jit/support/failure.h"
#include "targets/x86/processors.h"
#include "targets/x86/select/selector.h"

namespace lockstep::targets::x86 {
namespace {

using isel::defOf;
using isel::useOf;

/// A larger byval argument is copied by `rep movsb`.
constexpr u32 kMaxUnrolledCopy = 256;

Operand incoming(u32 offset) { return {.kind = Operand::Kind::Incoming, .value = offset}; }

ir::CallConv conventionOf(const Inst& call) { return static_cast<ir::CallConv>(call.aux); }
ArgumentPlacer placerFor(const Inst& call) { return {conventionOf(call), call.has(ir::kVariadicCall)}; }

ArgumentPlacer afterArguments(const ir::Function& function, const Inst& call) {
  ArgumentPlacer placer = placerFor(call);
  const std::span<const Value> arguments = function.arguments(call);
  for (std::size_t i = 0; i < arguments.size(); ++i)
    placer.place(function.typeOf(arguments[i]), function.attributes(call)[i + 1]);
  return placer;
}

/// The parameter that points to the result, or kNoValue.
Value resultAddress(const ir::Function& function) {
  const auto found = std::ranges::find_if(
      function.params, [](const ir::Parameter& param) { return param.attributes.has(ir::kStructRet); });
  return found != function.params.end() ? found->value : ir::kNoValue;
}

bool names(std::span<const Operand> operands, i64 place) {
  return std::ranges::any_of(operands, [&](const Operand& operand) {
    return operand.is(Operand::Kind::Phys) ? operand.reg == place
                                           : operand.has(isel::kFixed) && operand.value == place;
  });
}

}  // namespace

/// Some conventions give back more registers than C's. What each held is a value like any other, which the
/// allocator saves only on the paths that need the register.
///
/// A caller counts on no more than C keeps, since a linker's stub may stand between the two.
void Selector::startFunction() {
  conversionSlot_ = {};
  awaited_.clear();
  tailCalls_.clear();
  paramLocations_.clear();
  preserved_.clear();
  fixedRegisters_ = {};
  generalsNeeded_ = 0;
  ArgumentPlacer placer(body().callConv, body().variadic);
  for (const ir::Parameter& param : body().params)
    paramLocations_.push_back(placer.place(param.type, param.attributes));
  if (placer.poppedBytes() > UINT16_MAX) unsupported("tailcc with more than 64 KiB of arguments");
  const unsigned preservedBits =
      body().callConv == ir::CallConv::PreserveAll ? vectorRegistersOf(body().attrs, hasAvx).bits : 128;
  if (preservedBits > (hasAvx ? 256 : 128))
    unsupported("preserve_allcc with wider vectors than the target's");
  (preservedBy(body().callConv) - kCalleeSaved).forEach([&](PhysReg place) {
    const auto found = std::ranges::find(paramLocations_, place, &Location::reg);
    const bool holdsParam = found != paramLocations_.end() && !found->isSlice();
    const VReg held = holdsParam ? reg(body().params[found - paramLocations_.begin()].value)
                                 : newReg(place < Xmm0          ? kGeneral
                                          : preservedBits > 128 ? kYmm
                                                                : kXmm);
    preserved_.push_back(useOf(held).fixedTo(place));
  });
}

/// Adds to `passed_` the preserved registers that it has no other use for.
void Selector::sendPreserved(Details& details) {
  for (const Operand& held : preserved_) {
    if (names(passed_, held.value)) continue;
    passed_.push_back(held);
    details.hasYmmOperands |= isel::Selector::classOf(held.vreg()) == kYmm;
  }
}

VReg Selector::loadFrom(const Address& place, Value value) {
  const Type type = typeOf(value);
  const Opcode opcode = type == kExtended ? Fld
                        : type.isVector() ? Movups
                        : type.isFloat()  ? byType(Movss, value)
                                          : Mov;
  return make({opcode, operationSize(type)}, place);
}

void Selector::storeTo(const Address& place, Value value) {
  const Type type = typeOf(value);
  const Opcode opcode = type == kExtended ? Fstp
                        : type.isVector() ? StoreVector
                        : type.isFloat()  ? byType(StoreFloat, value)
                                          : Store;
  make({opcode, operationSize(type)}, place, value);
}

/// Adds to `passed_` what puts `value` in its register.
void Selector::send(Value value, const Location& location, Details& details) {
  details.hasYmmOperands = details.hasYmmOperands || (classOf(value) == kYmm && !location.isSlice());
  if (!location.isSlice()) return passed_.push_back(useOf(reg(value)).fixedTo(location.reg));
  if (location.offset == 0)
    passed_.insert(passed_.end(),
                   {wideRegister(location.reg, location.registerBytes), newSlot(location.registerBytes)});
  storeTo({passed_.back(), {}, 0, location.offset}, value);
}

/// Adds to `passed_` the definition of a parameter or result that has a register, and leaves others to
/// `receive`.
void Selector::expect(Value value, const Location& location) {
  if (!location.isInRegister() || location.isSlice()) return awaited_.push_back({value, location});
  // The x87 stack has to be emptied of results that nothing uses.
  if (isWanted(value) || isX87(location.reg)) passed_.push_back(defOf(reg(value)).fixedTo(location.reg));
}

void Selector::receive() {
  // Each wide register is stored before any instruction could overwrite it.
  std::array<Operand, kVectorArguments> copies;
  for (const auto& [value, location] : awaited_) {
    if (!location.isSlice() || location.offset != 0) continue;
    const Operand copy = copies[location.reg - Xmm0] = newSlot(location.registerBytes);
    make({MoveWide, location.registerBytes}, Address{copy}, isel::phys(location.reg));
  }
  // SSE instructions are slow while the upper halves are in use.
  if (!hasAvx && std::ranges::count(copies, Operand::Kind::Slot, &Operand::kind) != 0) emit(Vzeroupper, {});
  for (const auto& [value, location] : awaited_) {
    if (!isWanted(value)) continue;
    const Address place{
        location.isSlice() ? copies[location.reg - Xmm0] : incoming(0), {}, 0, location.offset};
    const bool isCopy =
        def(value).op == Op::Param && body().params[def(value).imm].attributes.has(ir::kByVal);
    define(value, isCopy ? make({Lea, 8}, place) : loadFrom(place, value));
  }
  awaited_.clear();
}

void Selector::selectEntry() {
  passed_.clear();
  for (std::size_t i = 0; i < paramLocations_.size(); ++i) expect(body().params[i].value, paramLocations_[i]);
  for (const Operand& held : preserved_) {
    if (!names(passed_, held.value)) passed_.push_back(held.with(isel::kDef));
  }
  emitList(isel::kEntry, passed_);

  // Nothing has been given a register yet, so the unnamed arguments are still in theirs.
  if (const Operand area = std::exchange(registerSaveArea_, {}); area.is(Operand::Kind::Slot)) {
    const ArgumentPlacer placer = ArgumentPlacer::after(body());
    for (unsigned i = placer.integers; i < kArgumentRegisters.size(); ++i)
      make({Store, 8}, Address{area, {}, 0, 8 * i}, isel::phys(kArgumentRegisters[i]));
    for (unsigned i = placer.vectors; i < kVectorArguments; ++i)
      make({StoreVector, 16}, Address{area, {}, 0, kSavedIntegerBytes + 16 * i}, isel::phys(Xmm0 + i));
  }
  receive();
}

Operand Selector::newSlot(u64 size) {
  machine().slots.push_back({size, 4});
  return {.kind = Operand::Kind::Slot, .id = static_cast<u32>(machine().slots.size() - 1)};
}

VReg Selector::startArguments(Value list) {
  if (!registerSaveArea_.is(Operand::Kind::Slot))
    registerSaveArea_ = newSlot(kSavedIntegerBytes + 16 * kVectorArguments);
  const ArgumentPlacer named = ArgumentPlacer::after(body());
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

/// Whether the argument is the function's own byval parameter at this place.
bool Selector::isForwarded(Value argument, u32 offset) const {
  const Inst& param = def(argument);
  return param.op == Op::Param && body().params[param.imm].attributes.has(ir::kByVal) &&
         paramLocations_[param.imm].offset == offset;
}

/// Stores the arguments that go on the stack, from `area` on. Leaves the callee and the others in `passed_`.
Details Selector::passArguments(const Inst& inst, Operand area) {
  const Value callee = body().operands(inst)[0];
  const bool isDirect = def(callee).op == Op::Global && def(callee).constant() == 0;
  passed_.assign(1, isDirect ? addressOperand(def(callee)) : useOf(reg(callee)));

  const std::span<const Value> arguments = body().arguments(inst);
  ArgumentPlacer placer = placerFor(inst);
  Details details;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const ir::Attributes attributes = body().attributes(inst)[i + 1];
    const Location location = placer.place(typeOf(arguments[i]), attributes);
    const Address place{area, {}, 0, location.offset};
    if (location.isInRegister()) {
      send(arguments[i], location, details);
    } else if (!attributes.has(ir::kByVal)) {
      storeTo(place, arguments[i]);
    } else if (!area.is(Operand::Kind::Incoming) || !isForwarded(arguments[i], location.offset)) {
      copyBytes(place, arguments[i], attributes.detail);
    }
  }
  if (area.is(Operand::Kind::Phys))
    machine().outgoingBytes = std::max<u32>(machine().outgoingBytes,
                                            alignUp(std::max(placer.stackBytes, placer.poppedBytes()), 16));
  if (inst.has(ir::kVariadicCall))
    passed_.push_back(
        useOf(constantReg(Mov, isel::imm(placer.vectors), kGeneral, Details{4}.packed())).fixedTo(Rax));
  return details;
}

VReg Selector::call(const Inst& inst) {
  if (!tailCalls_.empty() && tailCalls_.back() == root()) return isel::kNoVReg;
  // The outgoing area moves down with the stack pointer, and the epilogue restores that from the frame's.
  const ArgumentPlacer arguments = afterArguments(body(), inst);
  if (const i64 alignment = arguments.stackAlignment; alignment > 16) {
    machine().framePointer = Rbp;
    make({Store, 8}, isel::phys(Rsp), make({And, 8}, make({Mov, 8}, isel::phys(Rsp)), isel::imm(-alignment)));
  }
  Details details = passArguments(inst, isel::phys(Rsp));
  if (passed_[0].isUse()) passed_[0].flags |= isel::kMaySpill;
  if (inst.has(ir::kInvoked)) details.secondSize = kInvokedCall;
  ResultPlacer placer(body().attributes(inst)[0]);
  for (const Value result : callResults()) expect(result, placer.place(typeOf(result)));
  (kCalleeSaved - preservedBy(conventionOf(inst))).forEach([&](PhysReg place) {
    passed_.push_back(defOf(newReg(kGeneral)).fixedTo(place));
    fixedRegisters_.add(place);
  });
  if (arguments.poppedBytes() != 0) passed_.push_back(isel::imm(arguments.poppedBytes()));
  emitList(Call, passed_, details.packed()).clobbers = isel::kCallClobbers;
  receive();
  return isel::kNoVReg;
}

/// Whether the call's stack arguments can take the place of the function's own. Those in memory must be there
/// already, since copying one could overwrite another.
bool Selector::fitsInPlace(const Inst& call) const {
  const std::span<const Value> arguments = body().arguments(call);
  ArgumentPlacer placer = placerFor(call);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const ir::Attributes attributes = body().attributes(call)[i + 1];
    const Location location = placer.place(typeOf(arguments[i]), attributes);
    if (attributes.has(ir::kByVal) && !isForwarded(arguments[i], location.offset)) return false;
  }
  const ArgumentPlacer own = ArgumentPlacer::after(body());
  return placer.poppedBytes() == own.poppedBytes() &&
         placer.stackBytes <= std::max(own.stackBytes, own.poppedBytes()) &&
         placer.stackAlignment <= std::max(own.stackAlignment, 16U);
}

/// Whether a jump to the callee leaves this function's caller the registers that it counts on, and whether
/// the callee's arguments outlast the epilogue.
bool Selector::keepsCalleeSaved(const Inst& call) const {
  const isel::RegSet restored = preservedBy(body().callConv) & kCalleeSaved;
  if ((restored - preservedBy(conventionOf(call))).size() != 0) return false;
  const std::span<const Value> arguments = body().arguments(call);
  ArgumentPlacer placer = placerFor(call);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const PhysReg place = placer.place(typeOf(arguments[i]), body().attributes(call)[i + 1]).reg;
    const Inst& given = def(arguments[i]);
    if (place != isel::kNoReg && restored.has(place) &&
        (given.op != Op::Param || paramLocations_[given.imm].reg != place))
      return false;
  }
  return true;
}

/// The call just before `ret`, if it can jump instead.
Value Selector::tailCallBefore(const Inst& ret) const {
  const Value call = callReturnedBy(ret);
  if (call == ir::kNoValue || (def(call).flags & (ir::kTailCall | ir::kMustTailCall)) == 0)
    return ir::kNoValue;
  const ArgumentPlacer arguments = afterArguments(body(), def(call));
  const bool pops = ArgumentPlacer::after(body()).poppedBytes() != 0;
  const bool isPossible = keepsCalleeSaved(def(call)) && pops == (arguments.poppedBytes() != 0) &&
                          (!pops || arguments.stackAlignment <= 16);
  if (def(call).has(ir::kMustTailCall) && !isPossible)
    unsupported("musttail with these conventions and arguments");
  if (def(call).has(ir::kMustTailCall)) return call;
  const ir::Attributes result = body().attributes(def(call))[0];
  const bool returnsAlike = result.detail == body().resultAttributes.detail && !result.has(ir::kSwiftError) &&
                            !body().resultAttributes.has(ir::kSwiftError);
  const bool canJump = isPossible && returnsAlike && !body().callsSetjmp && preserved_.empty() &&
                       resultAddress(body()) == ir::kNoValue && (pops || fitsInPlace(def(call)));
  return canJump ? call : ir::kNoValue;
}

VReg Selector::ret(const Inst& inst) {
  if (const Value call = tailCallBefore(inst); call != ir::kNoValue) {
    tailCalls_.push_back(call);
    // Under tailcc, the arguments may take more or less of the stack than this function's own.
    const u32 popped = afterArguments(body(), def(call)).poppedBytes();
    const bool slides = popped != 0 && !fitsInPlace(def(call));
    Details details = passArguments(def(call), slides ? isel::phys(Rsp) : incoming(0));
    if (passed_[0].isUse())
      passed_[0] = passed_[0].fixedTo(scratchOf(conventionOf(def(call)), def(call).has(ir::kVariadicCall)));
    sendPreserved(details);
    if (slides) passed_.push_back(isel::imm(popped));
    emitList(TailJump, passed_, details.packed());
    return isel::kNoVReg;
  }
  Details details;
  passed_.clear();
  ResultPlacer placer(body().resultAttributes);
  for (const Value result : body().operands(inst)) send(result, placer.place(typeOf(result)), details);
  if (const Value address = resultAddress(body()); address != ir::kNoValue && passed_.empty())
    send(address, {Rax}, details);
  sendPreserved(details);
  emitList(Ret, passed_, details.packed());
  return isel::kNoVReg;
}

}  // namespace lockstep::targets::x86
