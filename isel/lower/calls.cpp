#include "isel/lower/calls.h"

#include <algorithm>

#include "isel/legalise/carriers.h"
#include "isel/lower/c_calls.h"
#include "isel/lower/memory.h"
#include "isel/lower/memory_intrinsics.h"
#include "jit/opt/callees.h"
#include "jit/support/failure.h"
#include "jit/text/spelling.h"

namespace lockstep::isel::lower {

/// Replaces the type of a byval or sret by its size and alignment.
ir::Attributes Calls::loweredAttributes(ir::Attributes attributes) const {
  const Type pointee = c_.module.attributeDetails[attributes.detail].pointee;
  attributes.detail = pointee.isVoid() ? 0 : std::min(c_.layout.allocSize(pointee), kMaxFrameBytes);
  if (attributes.alignLog2 == ir::kNaturalAlign && !pointee.isVoid())
    attributes.alignLog2 = floorLog2(c_.layout.alignment(pointee));
  return attributes;
}

ir::Attributes Calls::attributesFor(const Piece& piece, const Carrier& carrier) const {
  return carrier.alignLog2 != ir::kNaturalAlign ? ir::Attributes{.alignLog2 = carrier.alignLog2}
                                                : loweredAttributes(piece.attributes);
}

unsigned Calls::shiftOf(const Piece& piece) const {
  const bool isScalarInteger = piece.type.isInt() && !piece.type.isVector();
  return piece.attributes.has(ir::kInReg) && isScalarInteger ? c_.abi.shiftOfPiece(piece.type) : 0;
}

u8 Calls::resultAlignLog2(Type type) const {
  return std::min<u8>(floorLog2(c_.layout.alignment(type)), f_.legality().stackAlignLog2);
}

void Calls::checkConvention(ir::CallConv convention, ir::Attributes attributes) const {
  if (c_.abi.hasAllConventions) return;
  if (convention > ir::CallConv::Cold && convention != ir::CallConv::Kernel) {
    const std::string_view name = text::spell(convention);
    unsupported(cat("the calling convention ", name.substr(0, name.size() - 1)));
  }
  if (attributes.has(ir::kSwiftSelf)) unsupported("the attribute swiftself");
  if (attributes.has(ir::kSwiftError)) unsupported("the attribute swifterror");
}

void Calls::enterFunction() {
  checkConvention(c_.source().callConv, {});
  resultAddress_ = errorSlot_ = ir::kNoValue;
  mayUnwind_ = false;
  tailResults_.reset();
  const ir::Function& function = c_.source();
  const bool fits =
      pieces_.findForResult(function.resultType, function.resultAttributes, function, function.callConv);
  f_.function().resultAttributes.detail = fits ? pieces_.continuedResults() : 0;
  if (!fits) resultAddress_ = f_.parameter({.type = f_.legality().addressType()}, {ir::kStructRet});
}

Value Calls::receiveParameter(const Piece& piece) {
  const auto& [type, attributes, widened] = piece;
  if (const unsigned shift = shiftOf(piece); shift != 0)
    return f_.resize(f_.lshr(f_.parameter({.type = ir::kI32}, {}), shift), type);
  const Carrier carrier = carrierOf(f_, type, attributes);
  Inst param{.type = carrier.type};
  const bool isExtended = attributes.has(ir::kZeroExt) || attributes.has(ir::kSignExt);
  if (isExtended && type.isInt() && param.type != type && f_.legality().isLegal(param.type)) {
    param.memoryBits = type.bits();
    param.flags = attributes.has(ir::kSignExt) ? ir::kSignExtended : 0;
  }
  return fromCarrier(f_, f_.parameter(param, attributesFor(piece, carrier)), carrier, type);
}

void Calls::lowerParam(Value value, const Inst& inst) {
  checkConvention(ir::CallConv::C, c_.source().params[inst.imm].attributes);
  pieces_.find(inst.type, c_.source().params[inst.imm].attributes, c_.source());
  pieces_.values.clear();
  for (const Piece& piece : pieces_.list) pieces_.values.push_back(receiveParameter(piece));
  if (c_.source().params[inst.imm].attributes.has(ir::kSwiftError)) {
    // The error travels in a register, but the IR speaks of its address.
    if (inst.type != ir::kPtr || errorSlot_ != ir::kNoValue)
      unsupported("swifterror on anything but one pointer");
    errorSlot_ = f_.addSlot({8, 3});
    f_.store(std::exchange(pieces_.values[0], errorSlot_), {errorSlot_, 0, 3});
    f_.function().resultAttributes.flags |= ir::kSwiftError;
  }
  pieces_.join(value, c_.source());
}

bool Calls::appendArgument(Value part, const Piece& piece) {
  const Carrier carrier = carrierOf(f_, piece.type, piece.attributes);
  const unsigned shift = shiftOf(piece);
  operands_.push_back(shift != 0 ? f_.shl(f_.resize(part, ir::kI32), shift)
                                 : toCarrier(f_, part, carrier, piece.attributes));
  attributes_.push_back(attributesFor(piece, carrier));
  return carrier.isIndirect;
}

Value Calls::receiveResult(const Piece& piece) {
  const bool isWidened = !piece.widened.isVoid();
  const Carrier carrier = isWidened ? Carrier{piece.widened} : carrierOf(f_, piece.type, piece.attributes);
  const Value result = f_.keep({.op = Op::CallResult, .type = carrier.type});
  if (tailResults_) tailResults_->push_back(result);
  return isWidened ? f_.cast(Op::FPTrunc, piece.type, result) : fromCarrier(f_, result, carrier, piece.type);
}

/// The selector can copy a byval argument only if the ABI has it on the stack, and it is aligned.
bool Calls::needsCopy(ir::Attributes attributes) const {
  const u8 alignLog2 = attributes.alignLog2 != ir::kNaturalAlign ? attributes.alignLog2 : 0;
  return attributes.has(ir::kByVal) && (!c_.abi.copiesByVal || alignLog2 < f_.legality().sufficientAlignLog2);
}

Value Calls::copyArgument(Value pointer, ir::Attributes attributes) {
  const Type pointee = c_.module.attributeDetails[attributes.detail].pointee;
  const u8 alignLog2 = loweredAttributes(attributes).alignLog2;
  const Access from = c_.accessThrough(pointer, attributes.alignLog2 != ir::kNaturalAlign ? alignLog2 : 0, 0);
  const Value copy = newSlot(c_, pointee, 1, std::max<u8>(alignLog2, 2), from.space);
  transfer(f_, ir::Intrinsic::Memcpy, {copy, 0, alignLog2, from.space}, from,
           f_.constant(ir::kI32, c_.layout.allocSize(pointee)));
  return copy;
}

/// The address of a copy for each byval argument that needs one. Empty if none does.
Values Calls::copyArguments(const Inst& call, const ir::Function* callee) {
  const auto attributesOf = [&](std::size_t i) {
    return agreedAttributes(c_.module, c_.source(), call, callee, i + 1);
  };
  const std::span<const Value> arguments = c_.source().arguments(call);
  const std::vector<ir::Parameter>& params = c_.source().params;
  const bool mustBeTail = call.has(ir::kMustTailCall);
  Values copies;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    c_.parts(arguments[i]);  // A constant is lowered on its first use.
    if (!attributesOf(i).has(ir::kByVal) || c_.source().typeOf(arguments[i]).isAggregate()) continue;
    // A tail call's arguments overwrite the caller's own, among which this one may lie.
    const bool isAtRisk = mustBeTail && (i >= params.size() || params[i].value != arguments[i]);
    if (!isAtRisk && !needsCopy(attributesOf(i))) continue;
    copies.resize(arguments.size());
    copies[i] = copyArgument(arguments[i], attributesOf(i));
  }
  // This frame is gone when the callee starts, so each copy moves into the caller's own byval parameter.
  for (std::size_t i = 0; mustBeTail && !c_.abi.copiesByVal && i < copies.size(); ++i) {
    if (copies[i] == ir::kNoValue) continue;
    if (i >= params.size() || !params[i].attributes.has(ir::kByVal))
      unsupported("musttail with a byval argument that the caller does not have");
    const Value own = c_.get(params[i].value);
    const Value size = f_.constant(ir::kI32, loweredAttributes(attributesOf(i)).detail);
    transfer(f_, ir::Intrinsic::Memcpy, {own}, {std::exchange(copies[i], own)}, size);
  }
  return copies;
}

void Calls::checkMustTail(const Inst& call, const ir::Function& convention) const {
  if (!c_.abi.hasTailCalls) unsupported("musttail");
  if (errorSlot_ != ir::kNoValue) unsupported("musttail with swifterror");
  const auto differs = [&](Type type) { return pieces_.differ(type, convention, c_.source()); };
  if (differs(call.type) || std::ranges::any_of(c_.source().arguments(call),
                                                [&](Value v) { return differs(c_.source().typeOf(v)); }))
    unsupported("musttail to a function whose target-features pass vectors in another way");
}

void Calls::lowerCall(Value value, const Inst& inst) {
  if (replaceLibraryCall(c_, value, inst)) return;
  const ir::Function* direct = directCallee(c_.module, c_.source(), inst);
  const auto attributesOf = [&](std::size_t i) {
    return agreedAttributes(c_.module, c_.source(), inst, direct, i);
  };
  if (inst.has(ir::kReturnsTwiceCall)) f_.function().callsSetjmp = true;
  const bool mustBeTail = inst.has(ir::kMustTailCall);

  // As with LLVM, a call passes vectors as its caller would take them, unless this module defines the callee.
  const ir::Function& convention =
      direct != nullptr && c_.module.globals[direct->global].defined ? *direct : c_.source();
  const std::span<const Value> arguments = c_.source().arguments(inst);
  if (mustBeTail) checkMustTail(inst, convention);
  for (std::size_t i = 0; i <= arguments.size(); ++i)
    checkConvention(static_cast<ir::CallConv>(inst.aux), attributesOf(i));

  const Values copies = copyArguments(inst, direct);
  const auto findResults = [&] {
    return pieces_.findForResult(inst.type, attributesOf(0), convention, static_cast<ir::CallConv>(inst.aux));
  };
  operands_.assign(1, c_.get(c_.source().operands(inst)[0]));
  attributes_.assign(1, {static_cast<u16>(attributesOf(0).flags & ir::kInReg)});
  Access result{ir::kNoValue};
  if (findResults()) {
    attributes_[0].detail = pieces_.continuedResults();
  } else {
    result.alignLog2 = resultAlignLog2(inst.type);
    const u8 alignLog2 = c_.abi.alignsResultMemory ? ir::kNaturalAlign : result.alignLog2;
    result.address = mustBeTail ? resultAddress_ : newSlot(c_, inst.type, 1, alignLog2, 0);
    operands_.push_back(result.address);
    attributes_.push_back(
        {.flags = ir::kStructRet, .detail = static_cast<u32>(c_.layout.allocSize(inst.type))});
  }
  Inst call{.op = Op::Call,
            .aux = inst.aux,
            .flags = static_cast<u16>(inst.flags & (ir::kVariadicCall | ir::kTailCall | ir::kMustTailCall))};
  mayUnwind_ = inst.has(ir::kInvoked) && c_.environment.hasUnwinding;
  if (mayUnwind_) call.flags |= ir::kInvoked;
  call.imm = operands_.size() - 1;
  bool passesIndirectly = false;
  Access error{ir::kNoValue, 0, 3};
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    pieces_.find(c_.source().typeOf(arguments[i]), attributesOf(i + 1), convention);
    pieces_.split(arguments[i], convention);
    if (!copies.empty() && copies[i] != ir::kNoValue) pieces_.values[0] = copies[i];
    if (attributesOf(i + 1).has(ir::kSwiftError)) {
      if (c_.source().typeOf(arguments[i]) != ir::kPtr || error.address != ir::kNoValue)
        unsupported("swifterror on anything but one pointer");
      if (mustBeTail) unsupported("musttail with swifterror");
      error.address = pieces_.values[0];
      pieces_.values[0] = f_.load(f_.typeOf(error.address), error);
      attributes_[0].flags |= ir::kSwiftError;
    }
    for (std::size_t k = 0; k < pieces_.list.size(); ++k)
      passesIndirectly |= appendArgument(pieces_.values[k], pieces_.list[k]);
    if (i < inst.imm) call.imm = operands_.size() - 1;
  }
  if (mustBeTail && passesIndirectly) unsupported("musttail with an fp128 that is passed by its address");
  // The callee must not be given an address in a frame that is gone.
  if (result.address != ir::kNoValue || passesIndirectly || !copies.empty()) call.flags &= ~ir::kTailCall;
  f_.keepList(call, operands_, attributes_);

  if (error.address != ir::kNoValue)
    f_.store(f_.keep({.op = Op::CallResult, .type = f_.typeOf(error.address)}), error);
  if (mustBeTail) tailResults_.emplace();
  if (result.address != ir::kNoValue) return loadValue(c_, value, inst.type, result);
  if (inst.type.isVoid()) return;
  findResults();
  pieces_.values.clear();
  for (const Piece& piece : pieces_.list) pieces_.values.push_back(receiveResult(piece));
  pieces_.join(value, convention);
}

void Calls::lowerReturn(const Inst& inst) {
  operands_.clear();
  if (tailResults_) {
    operands_ = *tailResults_;
    tailResults_.reset();
  } else if (const std::span<const Value> results = c_.source().operands(inst); !results.empty()) {
    c_.parts(results[0]);  // A constant is lowered on its first use.
    if (resultAddress_ != ir::kNoValue) {
      storeValue(c_, results[0], {resultAddress_, 0, resultAlignLog2(c_.source().resultType)});
    } else {
      pieces_.findForResult(c_.source().resultType, c_.source().resultAttributes, c_.source(),
                            c_.source().callConv);
      pieces_.split(results[0], c_.source());
      for (const Piece& piece : pieces_.list) {
        const Value part = pieces_.values[operands_.size()];
        operands_.push_back(
            piece.widened.isVoid()
                ? toCarrier(f_, part, carrierOf(f_, piece.type, piece.attributes), piece.attributes)
                : f_.cast(Op::FPExt, piece.widened, part));
      }
    }
  }
  if (errorSlot_ != ir::kNoValue)
    operands_.insert(operands_.begin(), f_.load(f_.typeOf(errorSlot_), {errorSlot_, 0, 3}));
  f_.builder().ret(operands_);
}

}  // namespace lockstep::isel::lower
