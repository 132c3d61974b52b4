#include <algorithm>
#include <utility>

#include "jit/opt/callees.h"
#include "jit/opt/lower.h"
#include "jit/support/failure.h"

namespace lockstep::opt {
namespace {

constexpr Type kX87 = Type::floating(80);
constexpr Type kQuad = Type::floating(128);
constexpr u32 kX87Bytes = 16;
/// No ABI has registers for more.
constexpr unsigned kMaxBitsInRegisters = 1024;

bool isExtended(ir::Attributes attributes) {
  return attributes.has(ir::kZeroExt) || attributes.has(ir::kSignExt);
}

/// Where a structure's words are arguments, its last bytes lie in theirs as they would in memory. So on a
/// big-endian machine they are this many bits up.
unsigned pieceShift(const Traits& traits, Type type, ir::Attributes attributes) {
  const bool isPiece = attributes.has(ir::kInReg) && type.isInt() && !type.isVector() && type.bits() < 32;
  return isPiece && traits.passesByValOnStack && traits.layout.bigEndian() ? 32 - type.bits() : 0;
}

}  // namespace

bool Lowering::fitsResultRegisters(Type type, ir::Attributes attributes) const {
  const Traits& traits = f_.traits();
  std::vector<Type> scalars;
  for (const Leaf& leaf : leavesOf(type)) {
    const bool isFloatVector = leaf.original.isVector() && leaf.original.isFloat();
    if (travelsByAddress(leaf.original) || (isFloatVector && traits.passesVectorsAsIntegers) ||
        leaf.type.totalBits() > kMaxBitsInRegisters) {
      return false;
    }
    const Type passed = abiType(leaf.original, {});
    const Type lane = passed.element();
    if (lane.isFloat() || lane.bits() <= 32) {
      scalars.insert(scalars.end(), passed.lanes(), lane.isFloat() ? lane : ir::kI32);
    } else {
      scalars.insert(scalars.end(), passed.lanes() * divideUp(lane.bits(), traits.registerBits),
                     traits.registerType());
    }
  }
  return traits.fitsResultRegisters(scalars, attributes);
}

bool Lowering::returnsInMemory(Type type, ir::Attributes attributes) const {
  const Traits& traits = f_.traits();
  if (type.isVoid() || type.isPointer() ? !type.isVector() : traits.isLegal(type)) return false;
  if (traits.fitsResultRegisters != nullptr) return !fitsResultRegisters(type, attributes);
  u64 registers = 0;
  u64 vectorRegisters = 0;
  u64 x87Registers = 0;
  for (const Leaf& leaf : leavesOf(type)) {
    const Type passed = abiType(leaf.original, {});
    const Type stored = passed.bits() == 1 ? passed.withIntBits(8) : passed;
    if (isX87(leaf.original)) {
      ++x87Registers;
    } else if (stored.isVector() && traits.isLegal(stored.withLanes(2)) && stored.lanes() > 1 &&
               isPowerOfTwo(stored.lanes())) {
      vectorRegisters += divideUp(stored.totalBits(), traits.vectorBits);
    } else {
      (stored.isFloat() ? vectorRegisters : registers) +=
          stored.lanes() * divideUp(stored.bits(), traits.registerBits);
    }
  }
  return registers > traits.resultRegisters || vectorRegisters > traits.vectorResultRegisters ||
         x87Registers > 2;
}

u8 Lowering::resultAlignLog2(Type type) const {
  return std::min<u8>(floorLog2(layout_.alignment(type)), f_.traits().stackAlignLog2);
}

bool Lowering::isX87(Type type) const { return type == kX87 && f_.traits().hasX86FloatAbi; }

bool Lowering::travelsByAddress(Type type) const {
  return isX87(type) || (type == kQuad && f_.traits().quadAbi == QuadAbi::Memory);
}

/// The type in which a scalar or vector of the IR travels.
Type Lowering::abiType(Type original, ir::Attributes attributes) const {
  const Traits& traits = f_.traits();
  const Type type = lowered(original);
  if (type.isVector()) {
    const bool isWhole =
        traits.passesVectorsAsIntegers && type.bits() % 8 == 0 && type.totalBits() <= kMaxBitsInRegisters;
    return isWhole ? Type::integer(type.totalBits()) : type;
  }
  if (original == kQuad && traits.quadAbi != QuadAbi::Integer)
    return traits.quadAbi == QuadAbi::Memory ? traits.addressType() : Type::vector(ir::kF64, 2);
  if (original.isFloat() && traits.hasX86FloatAbi && type.isInt()) {
    return type.bits() == 16   ? ir::kF32
           : type.bits() == 80 ? traits.addressType()
                               : Type::vector(ir::kI64, 2);
  }
  if (isExtended(attributes) && type.isInt())
    return Type::integer(std::max(type.bits(), traits.extendedBits));
  return type == ir::kI1 ? Type::integer(traits.narrowestBits) : type;
}

Value Lowering::toAbiType(Value part, Type original, ir::Attributes attributes) {
  const Type type = abiType(original, attributes);
  if (type == f_.typeOf(part)) return part;
  if (original.isVector()) return f_.bitcast(part, type);
  if (!travelsByAddress(original))
    return f_.bitcast(f_.resize(part, Type::integer(type.totalBits()), attributes.has(ir::kSignExt)), type);
  const u8 alignLog2 = f_.traits().stackAlignLog2;
  const Value copy = f_.addSlot({kX87Bytes, alignLog2});
  f_.store(part, {copy, 0, alignLog2});
  return copy;
}

Value Lowering::fromAbiType(Value piece, Type original) {
  const Type type = lowered(original);
  if (type == f_.typeOf(piece)) return piece;
  if (original.isVector()) return f_.bitcast(piece, type);
  return travelsByAddress(original)
             ? f_.load(type, {piece, 0, f_.traits().stackAlignLog2})
             : f_.resize(f_.bitcast(piece, Type::integer(f_.typeOf(piece).totalBits())), type);
}

ir::Attributes Lowering::abiAttributes(Type original, ir::Attributes attributes) const {
  if (isX87(original)) return {ir::kByVal, 4, kX87Bytes};
  if (original == kQuad && f_.traits().quadAbi == QuadAbi::Doubles) return {.alignLog2 = 4};
  const Type pointee = module_.attributeDetails[attributes.detail].pointee;
  attributes.detail = pointee.isVoid() ? 0 : std::min(layout_.allocSize(pointee), kMaxFrameBytes);
  if (attributes.alignLog2 == ir::kNaturalAlign && !pointee.isVoid())
    attributes.alignLog2 = floorLog2(layout_.alignment(pointee));
  return attributes;
}

void Lowering::enterFunction() {
  resultAddress_ = exceptionSlot_ = ir::kNoValue;
  mayUnwind_ = false;
  tailResults_.reset();
  if (returnsInMemory(source().resultType, source().resultAttributes))
    resultAddress_ = f_.parameter({.type = f_.traits().addressType()}, {ir::kStructRet});
}

void Lowering::lowerParam(Value value, const Inst& inst) {
  const ir::Attributes attributes = source().params[inst.imm].attributes;
  const auto receive = [&](Type type) {
    if (const unsigned shift = pieceShift(f_.traits(), type, attributes); shift != 0)
      return f_.resize(f_.lshr(f_.parameter({.type = ir::kI32}, {}), shift), type);
    Inst param{.type = abiType(type, attributes)};
    if (isExtended(attributes) && type.isInt() && param.type != type) {
      param.memoryBits = type.bits();
      param.flags = attributes.has(ir::kSignExt) ? ir::kSignExtended : 0;
    }
    return fromAbiType(f_.parameter(param, abiAttributes(type, attributes)), type);
  };
  if (!inst.type.isAggregate()) return define(value, receive(inst.type));
  Values received;
  for (const Leaf& leaf : leavesOf(inst.type)) received.push_back(receive(leaf.original));
  define(value, received);
}

/// Adds to `operands_` and `callAttributes_`.
void Lowering::appendArgument(Value part, Type original, ir::Attributes attributes) {
  const unsigned shift = pieceShift(f_.traits(), original, attributes);
  operands_.push_back(shift != 0 ? f_.shl(f_.resize(part, ir::kI32), shift)
                                 : toAbiType(part, original, attributes));
  callAttributes_.push_back(abiAttributes(original, attributes));
}

Value Lowering::receiveResult(Type original, ir::Attributes attributes) {
  const Value piece = f_.keep({.op = Op::CallResult,
                               .flags = static_cast<u16>(isX87(original) ? ir::kOnX87Stack : 0),
                               .type = abiType(original, attributes)});
  if (tailResults_) tailResults_->push_back(piece);
  return fromAbiType(piece, original);
}

/// Where the ABI does not copy a byval argument, the caller does. A target that does needs it aligned.
bool Lowering::needsCopy(ir::Attributes attributes) const {
  const u8 alignLog2 = attributes.alignLog2 != ir::kNaturalAlign ? attributes.alignLog2 : 0;
  return attributes.has(ir::kByVal) &&
         (!f_.traits().passesByValOnStack || alignLog2 < f_.traits().sufficientAlignLog2);
}

Value Lowering::copyArgument(Value pointer, ir::Attributes attributes) {
  const Type pointee = module_.attributeDetails[attributes.detail].pointee;
  const u8 alignLog2 = abiAttributes(ir::kPtr, attributes).alignLog2;
  const Access from = accessThrough(pointer, attributes.alignLog2 != ir::kNaturalAlign ? alignLog2 : 0, 0);
  const Value copy = newSlot(pointee, 1, std::max<u8>(alignLog2, 2), from.space);
  transfer(ir::Intrinsic::Memcpy, {copy, 0, alignLog2, from.space}, from,
           f_.constant(ir::kI32, layout_.allocSize(pointee)));
  return copy;
}

void Lowering::lowerCall(Value value, const Inst& inst) {
  if (replacesCall(value, inst)) return;
  const ir::Function* direct = directCallee(module_, source(), inst);
  const auto attributesOf = [&](std::size_t i) {
    return agreedAttributes(module_, source(), inst, direct, i);
  };
  if (inst.has(ir::kReturnsTwiceCall)) f_.function().callsSetjmp = true;
  const bool mustBeTail = inst.has(ir::kMustTailCall);
  if (mustBeTail && !f_.traits().hasTailCalls) unsupported("musttail");

  // Lowering an argument can emit a call, so all are lowered before the lists are begun.
  const std::span<const Value> arguments = source().arguments(inst);
  bool usesFrame = false;
  Values copies;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    parts(arguments[i]);
    const Type type = source().typeOf(arguments[i]);
    usesFrame =
        usesFrame || (type.isAggregate() ? std::ranges::count(leavesOf(type), kQuad, &Leaf::original) != 0
                                         : type == kQuad);
    if (!needsCopy(attributesOf(i + 1)) || type.isAggregate()) continue;
    copies.resize(arguments.size());
    copies[i] = copyArgument(arguments[i], attributesOf(i + 1));
  }
  usesFrame = usesFrame && travelsByAddress(kQuad);
  if (mustBeTail && usesFrame) unsupported("musttail with an fp128 that is passed by its address");
  // The frame goes before the callee starts, so its copies take the place of the caller's own.
  for (std::size_t i = 0; mustBeTail && !f_.traits().passesByValOnStack && i < copies.size(); ++i) {
    if (copies[i] == ir::kNoValue) continue;
    if (i >= source().params.size() || !source().params[i].attributes.has(ir::kByVal))
      unsupported("musttail with a byval argument that the caller does not have");
    const Value own = get(source().params[i].value);
    const Value size = f_.constant(ir::kI32, abiAttributes(ir::kPtr, attributesOf(i + 1)).detail);
    transfer(ir::Intrinsic::Memcpy, {own}, {std::exchange(copies[i], own)}, size);
  }
  operands_.assign(1, get(source().operands(inst)[0]));
  callAttributes_.assign(1, {static_cast<u16>(attributesOf(0).flags & ir::kInReg)});
  Access result{ir::kNoValue};
  if (returnsInMemory(inst.type, attributesOf(0))) {
    result.alignLog2 = resultAlignLog2(inst.type);
    result.address = mustBeTail ? resultAddress_ : newSlot(inst.type, 1, result.alignLog2, 0);
    operands_.push_back(result.address);
    callAttributes_.push_back(
        {.flags = ir::kStructRet, .detail = static_cast<u32>(layout_.allocSize(inst.type))});
  }
  Inst call{.op = Op::Call,
            .aux = inst.aux,
            .flags = static_cast<u16>(inst.flags & (ir::kVariadicCall | ir::kTailCall | ir::kMustTailCall))};
  if (result.address != ir::kNoValue || usesFrame || !copies.empty()) call.flags &= ~ir::kTailCall;
  mayUnwind_ = inst.has(ir::kInvoked) && f_.traits().hasUnwinding;
  if (mayUnwind_) call.flags |= ir::kInvoked;
  call.imm = operands_.size() - 1;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const ir::Attributes attributes = attributesOf(i + 1);
    const Type type = source().typeOf(arguments[i]);
    if (type.isAggregate()) {
      const std::vector<Leaf> leaves = leavesOf(type);
      for (std::size_t k = 0; k < leaves.size(); ++k)
        appendArgument(parts(arguments[i])[k], leaves[k].original, attributes);
    } else {
      appendArgument(needsCopy(attributes) ? copies[i] : get(arguments[i]), type, attributes);
    }
    if (i < inst.imm) call.imm = operands_.size() - 1;
  }
  f_.keepList(call, operands_, callAttributes_);

  if (mustBeTail) tailResults_.emplace();
  if (result.address != ir::kNoValue) return loadValue(value, inst.type, result);
  if (inst.type.isVoid()) return;
  if (!inst.type.isAggregate()) return define(value, receiveResult(inst.type, attributesOf(0)));
  Values received;
  for (const Leaf& leaf : leavesOf(inst.type))
    received.push_back(receiveResult(leaf.original, attributesOf(0)));
  define(value, received);
}

void Lowering::lowerReturn(const Inst& inst) {
  operands_.clear();
  if (tailResults_) {
    operands_ = *tailResults_;
    tailResults_.reset();
  } else if (const std::span<const Value> results = source().operands(inst); !results.empty()) {
    const Type type = source().resultType;
    if (resultAddress_ != ir::kNoValue) {
      storeValue(results[0], {resultAddress_, 0, resultAlignLog2(type)});
    } else if (type.isAggregate() || isX87(type)) {
      for (const Leaf& leaf : leavesOf(type)) {
        const Value piece = toAbiType(parts(results[0])[operands_.size()], leaf.original, {});
        operands_.push_back(isX87(leaf.original)
                                ? f_.keep({.op = Op::X87, .type = f_.typeOf(piece), .args = {piece}})
                                : piece);
      }
    } else {
      operands_.push_back(toAbiType(get(results[0]), type, source().resultAttributes));
    }
  }
  f_.builder().ret(operands_);
}

}  // namespace lockstep::opt
