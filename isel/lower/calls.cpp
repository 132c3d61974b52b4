#include <algorithm>
#include <utility>

#include "isel/lower/lowering.h"
#include "jit/opt/callees.h"
#include "jit/support/failure.h"

namespace lockstep::isel::lower {
namespace {

constexpr Type kQuad = Type::floating(128);

/// Where a structure's words are arguments, its last bytes lie in theirs as they would in memory. So on a
/// big-endian machine they are this many bits up.
unsigned pieceShift(const Traits& traits, Type type, ir::Attributes attributes) {
  const bool isPiece = attributes.has(ir::kInReg) && type.isInt() && !type.isVector() && type.bits() < 32;
  return isPiece && traits.passesByValOnStack && traits.layout.bigEndian() ? 32 - type.bits() : 0;
}

}  // namespace

void Lowering::enterFunction() {
  resultAddress_ = exceptionSlot_ = ir::kNoValue;
  mayUnwind_ = false;
  tailResults_.reset();
  const bool fits =
      findResultPieces(source().resultType, source().resultAttributes, source(), source().callConv);
  f_.function().resultAttributes.detail = fits ? continuedResults() : 0;
  if (!fits) resultAddress_ = f_.parameter({.type = f_.traits().addressType()}, {ir::kStructRet});
  f_.function().global = firstGlobal_ + source().global;
  prepareFrame();
}

void Lowering::lowerParam(Value value, const Inst& inst) {
  const auto receive = [&](Type type, ir::Attributes attributes) {
    if (const unsigned shift = pieceShift(f_.traits(), type, attributes); shift != 0)
      return f_.resize(f_.lshr(f_.parameter({.type = ir::kI32}, {}), shift), type);
    Inst param{.type = abiType(type, attributes)};
    const bool isExtended = attributes.has(ir::kZeroExt) || attributes.has(ir::kSignExt);
    if (isExtended && type.isInt() && param.type != type && f_.traits().isLegal(param.type)) {
      param.memoryBits = type.bits();
      param.flags = attributes.has(ir::kSignExt) ? ir::kSignExtended : 0;
    }
    return fromAbiType(f_.parameter(param, abiAttributes(type, attributes)), type);
  };
  findPieces(inst.type, source().params[inst.imm].attributes, source());
  pieceValues_.clear();
  for (const Piece& piece : pieces_) pieceValues_.push_back(receive(piece.original, piece.attributes));
  joinPieces(value, source());
}

/// Adds to `operands_` and `callAttributes_`.
void Lowering::appendArgument(Value part, Type original, ir::Attributes attributes) {
  const unsigned shift = pieceShift(f_.traits(), original, attributes);
  operands_.push_back(shift != 0 ? f_.shl(f_.resize(part, ir::kI32), shift)
                                 : toAbiType(part, original, attributes));
  callAttributes_.push_back(abiAttributes(original, attributes));
}

Value Lowering::receiveResult(const Piece& piece) {
  const bool isWidened = !piece.widened.isVoid();
  const Value result = f_.keep(
      {.op = Op::CallResult, .type = isWidened ? piece.widened : abiType(piece.original, piece.attributes)});
  if (tailResults_) tailResults_->push_back(result);
  return isWidened ? f_.cast(Op::FPTrunc, piece.original, result) : fromAbiType(result, piece.original);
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

/// The address of a copy for each byval argument that needs one. Empty if none does.
Values Lowering::copyArguments(const Inst& call, const ir::Function* callee) {
  const auto attributesOf = [&](std::size_t i) {
    return agreedAttributes(module_, source(), call, callee, i + 1);
  };
  const std::span<const Value> arguments = source().arguments(call);
  const std::vector<ir::Parameter>& params = source().params;
  const bool mustBeTail = call.has(ir::kMustTailCall);
  Values copies;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    parts(arguments[i]);
    if (!attributesOf(i).has(ir::kByVal) || source().typeOf(arguments[i]).isAggregate()) continue;
    // A tail call's arguments overwrite the caller's own, among which this one may lie.
    const bool isAtRisk = mustBeTail && (i >= params.size() || params[i].value != arguments[i]);
    if (!isAtRisk && !needsCopy(attributesOf(i))) continue;
    copies.resize(arguments.size());
    copies[i] = copyArgument(arguments[i], attributesOf(i));
  }
  // The frame goes before the callee starts, so its copies take the place of the caller's own.
  for (std::size_t i = 0; mustBeTail && !f_.traits().passesByValOnStack && i < copies.size(); ++i) {
    if (copies[i] == ir::kNoValue) continue;
    if (i >= params.size() || !params[i].attributes.has(ir::kByVal))
      unsupported("musttail with a byval argument that the caller does not have");
    const Value own = get(params[i].value);
    const Value size = f_.constant(ir::kI32, abiAttributes(ir::kPtr, attributesOf(i)).detail);
    transfer(ir::Intrinsic::Memcpy, {own}, {std::exchange(copies[i], own)}, size);
  }
  return copies;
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

  // As with LLVM, a call passes vectors as its caller would take them. But a callee in sight has the last
  // word.
  const ir::Function& convention =
      direct != nullptr && module_.globals[direct->global].defined ? *direct : source();
  const std::span<const Value> arguments = source().arguments(inst);
  const auto anyLeaf = [&](Type type, auto holds) {
    return type.isAggregate() ? std::ranges::any_of(leavesOf(type), holds, &Leaf::original) : holds(type);
  };
  const auto anyArgument = [&](auto holds) {
    return std::ranges::any_of(arguments, [&](Value v) { return anyLeaf(source().typeOf(v), holds); });
  };
  const auto travelsOtherwise = [&](Type leaf) {
    return isCut(leaf) && partOf(leaf, convention) != partOf(leaf, source());
  };
  if (mustBeTail && (anyLeaf(inst.type, travelsOtherwise) || anyArgument(travelsOtherwise)))
    unsupported("musttail to a function whose target-features pass vectors in another way");
  const bool usesFrame = travelsByAddress(kQuad) && anyArgument([](Type leaf) { return leaf == kQuad; });
  if (mustBeTail && usesFrame) unsupported("musttail with an fp128 that is passed by its address");

  // Lowering an argument can emit a call, so all are lowered before the lists are begun.
  const Values copies = copyArguments(inst, direct);
  const auto findResults = [&] {
    return findResultPieces(inst.type, attributesOf(0), convention, static_cast<ir::CallConv>(inst.aux));
  };
  operands_.assign(1, get(source().operands(inst)[0]));
  callAttributes_.assign(1, {static_cast<u16>(attributesOf(0).flags & ir::kInReg)});
  Access result{ir::kNoValue};
  if (findResults()) {
    callAttributes_[0].detail = continuedResults();
  } else {
    result.alignLog2 = resultAlignLog2(inst.type);
    // LLVM's code for a CPU counts on the whole of the type's alignment.
    const u8 alignLog2 = f_.traits().isGpu ? result.alignLog2 : ir::kNaturalAlign;
    result.address = mustBeTail ? resultAddress_ : newSlot(inst.type, 1, alignLog2, 0);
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
    findPieces(source().typeOf(arguments[i]), attributesOf(i + 1), convention);
    splitIntoPieces(arguments[i], convention);
    if (!copies.empty() && copies[i] != ir::kNoValue) pieceValues_[0] = copies[i];
    for (std::size_t k = 0; k < pieces_.size(); ++k)
      appendArgument(pieceValues_[k], pieces_[k].original, pieces_[k].attributes);
    if (i < inst.imm) call.imm = operands_.size() - 1;
  }
  f_.keepList(call, operands_, callAttributes_);

  if (mustBeTail) tailResults_.emplace();
  if (result.address != ir::kNoValue) return loadValue(value, inst.type, result);
  if (inst.type.isVoid()) return;
  findResults();
  pieceValues_.clear();
  for (const Piece& piece : pieces_) pieceValues_.push_back(receiveResult(piece));
  joinPieces(value, convention);
}

void Lowering::lowerReturn(const Inst& inst) {
  operands_.clear();
  if (tailResults_) {
    operands_ = *tailResults_;
    tailResults_.reset();
  } else if (const std::span<const Value> results = source().operands(inst); !results.empty()) {
    // Lowering a constant can emit a call, which fills the lists.
    parts(results[0]);
    operands_.clear();
    if (resultAddress_ != ir::kNoValue) {
      storeValue(results[0], {resultAddress_, 0, resultAlignLog2(source().resultType)});
    } else {
      findResultPieces(source().resultType, source().resultAttributes, source(), source().callConv);
      splitIntoPieces(results[0], source());
      for (const Piece& piece : pieces_) {
        const Value part = pieceValues_[operands_.size()];
        operands_.push_back(piece.widened.isVoid() ? toAbiType(part, piece.original, piece.attributes)
                                                   : f_.cast(Op::FPExt, piece.widened, part));
      }
    }
  }
  f_.builder().ret(operands_);
}

}  // namespace lockstep::isel::lower
