#include <algorithm>

#include "jit/library/library.h"
#include "jit/opt/lower.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::opt {
namespace {

bool isExtended(ir::Attributes attributes) {
  return attributes.has(ir::kZeroExt) || attributes.has(ir::kSignExt);
}

ir::Attributes loweredAttributes(ir::Attributes attributes) {
  return {attributes.flags, attributes.alignLog2};
}

}  // namespace

bool Lowering::returnsInMemory(Type type) const {
  const Traits& traits = f_.traits();
  if (type.isVoid() || type.isPointer() ? !type.isVector() : traits.isLegal(type)) return false;
  u64 registers = 0;
  u64 vectorRegisters = 0;
  for (const Leaf& leaf : leavesOf(type)) {
    const Type stored = leaf.type.withIntBits(std::max(leaf.type.bits(), leaf.type.bits() == 1 ? 8U : 0U));
    if (stored.isVector() && traits.isLegal(stored.withLanes(2)) && stored.lanes() > 1 &&
        isPowerOfTwo(stored.lanes())) {
      vectorRegisters += divideUp(stored.totalBits(), traits.vectorBits);
    } else {
      registers += stored.lanes() * divideUp(stored.bits(), traits.registerBits);
    }
  }
  return registers > traits.resultRegisters || vectorRegisters > traits.vectorResultRegisters;
}

u8 Lowering::resultAlignLog2(Type type) const {
  return std::min<u8>(floorLog2(layout_.alignment(type)), f_.traits().stackAlignLog2);
}

Type Lowering::abiType(Type type, ir::Attributes attributes) const {
  if (type.isVector()) return type;
  if (isExtended(attributes)) return Type::integer(std::max(type.bits(), f_.traits().extendedBits));
  return type == ir::kI1 ? Type::integer(f_.traits().narrowestBits) : type;
}

void Lowering::appendAbiValues(Value value, ir::Attributes attributes, Values& out) {
  for (const Value part : parts(value)) {
    out.push_back(f_.resize(part, abiType(f_.typeOf(part), attributes), attributes.has(ir::kSignExt)));
  }
}

void Lowering::enterFunction() {
  resultAddress_ = ir::kNoValue;
  if (returnsInMemory(source().resultType))
    resultAddress_ = f_.parameter({.type = f_.traits().addressType()}, {ir::kStructRet});
}

void Lowering::lowerParam(Value value, const Inst& inst) {
  const ir::Attributes attributes = source().params[inst.imm].attributes;
  const auto receive = [&](Type type) {
    Inst param{.type = abiType(type, attributes)};
    if (isExtended(attributes) && param.type != type) {
      param.memoryBits = type.bits();
      param.flags = attributes.has(ir::kSignExt) ? ir::kSignExtended : 0;
    }
    return f_.resize(f_.parameter(param, loweredAttributes(attributes)), type);
  };
  if (inst.type.isAggregate()) {
    Values received;
    for (const Leaf& leaf : leavesOf(inst.type)) received.push_back(receive(leaf.type));
    return define(value, received);
  }
  define(value, receive(lowered(inst.type)));
}

/// Without a C library, the pure C routines come from Lockstep's own.
bool Lowering::callsOwnRoutine(Value value, const Inst& call) {
  const Inst& callee = source()[source().operands(call)[0]];
  if (f_.traits().hasCLibrary || callee.op != Op::Global || module_.globals[callee.imm].defined) return false;
  const ir::GlobalId routine = library::support(cat("c.", module_.globals[callee.imm].name));
  if (routine == kNone || library::functionOf(routine).params.size() != source().arguments(call).size())
    return false;
  const auto isScalar = [](Type type) { return !type.isAggregate() && !type.isVector(); };
  Values arguments;
  for (const Value argument : source().arguments(call)) {
    if (!isScalar(source().typeOf(argument)) || !isScalar(call.type)) return false;
    arguments.push_back(get(argument));
  }
  define(value, f_.callRoutine(routine, lowered(call.type), arguments));
  return true;
}

void Lowering::lowerCall(Value value, const Inst& inst) {
  if (inst.has(ir::kMustTailCall)) unsupported("musttail");
  if (callsOwnRoutine(value, inst)) return;
  const auto attributesOf = [&](std::size_t i) {
    return inst.has(ir::kHasAttributes) ? source().attributes(inst)[i] : ir::Attributes();
  };
  const Inst& callee = source()[source().operands(inst)[0]];
  const ir::Global* known = callee.op == Op::Global ? &module_.globals[callee.imm] : nullptr;
  if (known && known->function != kNone && module_.functions[known->function].returnsTwice) {
    unsupported(cat('@', known->name, ", which returns twice"));
  }

  operands_.assign(1, get(source().operands(inst)[0]));
  callAttributes_.assign(1, {});
  Access result{ir::kNoValue};
  if (returnsInMemory(inst.type)) {
    result.alignLog2 = resultAlignLog2(inst.type);
    result.address = newSlot(inst.type, 1, result.alignLog2, 0);
    operands_.push_back(result.address);
    callAttributes_.push_back(
        {.flags = ir::kStructRet, .detail = static_cast<u32>(layout_.allocSize(inst.type))});
  }
  Inst call{.op = Op::Call, .aux = inst.aux, .flags = static_cast<u16>(inst.flags & ir::kVariadicCall)};
  call.imm = operands_.size() - 1;
  const std::span<const Value> arguments = source().arguments(inst);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const ir::Attributes attributes = attributesOf(i + 1);
    appendAbiValues(arguments[i], attributes, operands_);
    callAttributes_.resize(operands_.size(), loweredAttributes(attributes));
    if (attributes.has(ir::kStructRet)) {
      const Type pointee = module_.attributeDetails[attributes.detail].pointee;
      callAttributes_.back().detail = pointee.isVoid() ? 0 : layout_.allocSize(pointee);
    }
    if (attributes.has(ir::kByVal)) {
      if (known && !known->defined) unsupported(cat("byval in a call of the external @", known->name));
      const Type pointee = module_.attributeDetails[attributes.detail].pointee;
      const u8 alignLog2 = attributes.alignLog2 != ir::kNaturalAlign ? attributes.alignLog2
                                                                     : floorLog2(layout_.alignment(pointee));
      const Access from =
          accessThrough(arguments[i], attributes.alignLog2 != ir::kNaturalAlign ? alignLog2 : 0, 0);
      operands_.back() = newSlot(pointee, 1, alignLog2, from.space);
      transfer(ir::Intrinsic::Memcpy, {operands_.back(), 0, alignLog2, from.space}, from,
               f_.constant(ir::kI32, layout_.allocSize(pointee)));
    }
    if (i < inst.imm) call.imm = operands_.size() - 1;
  }
  f_.keepList(call, operands_, callAttributes_);

  if (result.address != ir::kNoValue) return loadValue(value, inst.type, result);
  const auto receive = [&](Type type) {
    return f_.resize(f_.keep({.op = Op::CallResult, .type = abiType(type, attributesOf(0))}), type);
  };
  if (inst.type.isVoid()) return;
  if (!inst.type.isAggregate()) return define(value, receive(lowered(inst.type)));
  Values received;
  for (const Leaf& leaf : leavesOf(inst.type)) received.push_back(receive(leaf.type));
  define(value, received);
}

void Lowering::lowerReturn(const Inst& inst) {
  operands_.clear();
  for (const Value result : source().operands(inst)) {
    if (resultAddress_ == ir::kNoValue) {
      appendAbiValues(result, source().resultAttributes, operands_);
    } else {
      storeValue(result, {resultAddress_, 0, resultAlignLog2(source().resultType)});
    }
  }
  f_.builder().ret(operands_);
}

}  // namespace lockstep::opt
