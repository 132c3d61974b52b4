// Calls, and what is written as one: intrinsics and inline assembly.

#include <algorithm>

#include "jit/ir/attributes.h"
#include "jit/read/body_builder.h"
#include "jit/text/keywords.h"

namespace lockstep::read {

using namespace ir;

upgrade::Call BodyBuilder::pending(std::string_view name, Type result, std::vector<Value>& arguments) {
  return {builder_, module_, name, result, arguments, argumentTypes_, callAttributes_, words_};
}

Value BodyBuilder::finishCall(Inst& call) {
  builder_.setOperandList(call, operands_);
  const auto saysSomething = [](const Attributes& attributes) {
    return attributes.flags != 0 || attributes.alignLog2 != kNaturalAlign || attributes.detail != 0;
  };
  if (std::ranges::any_of(callAttributes_, saysSomething)) builder_.setAttributes(call, callAttributes_);
  return builder_.append(call);
}

Value BodyBuilder::addCall(Inst& call) {
  const Inst callee = scratch_[isStandIn(operands_[0]) ? kNoValue : operands_[0]];
  if (callee.op == Op::Global && module_.globals[callee.imm].function != kNone) {
    // The callee's declared attributes apply to the call too.
    const AttributeSet& declared = module_.functionOf(callee.imm).attrs;
    call.flags |= callFlagsOf(declared);
    if (declared.has(Attr::NoCalleeSavedRegisters))
      unsupported(cat("the attribute ", info(Attr::NoCalleeSavedRegisters).spelling));
  }
  if (callee.op == Op::Global && module_.globals[callee.imm].name.starts_with("_Z") &&
      !module_.globals[callee.imm].defined) {
    std::vector<Value> arguments(operands_.begin() + 1, operands_.end());
    if (const std::optional<Value> value =
            upgrade::respellOpenCl(pending(module_.globals[callee.imm].name, call.type, arguments)))
      return *value;
  }
  return finishCall(call);
}

BodyBuilder::Bundles BodyBuilder::bundlesOf(const upgrade::IntrinsicMeaning& meaning) {
  return meaning.kind == upgrade::IntrinsicMeaning::Kind::Identity ? Bundles::Dropped
         : meaning.isConstrained()                                 ? Bundles::Constrained
         : meaning.id == Intrinsic::Assume                         ? Bundles::Assumed
                                                                   : Bundles::Refused;
}

Value BodyBuilder::addIntrinsic(const Inst& call, std::string_view name,
                                const upgrade::IntrinsicMeaning& meaning) {
  using enum upgrade::IntrinsicMeaning::Kind;
  const upgrade::Call written = pending(name, call.type, operands_);
  if (meaning.kind == Respelled) {
    if (const std::optional<Value> value = respell(meaning, written)) return *value;
    badInput("these arguments do not suit ", name);
  }
  if (meaning.kind == Identity) {
    if (operands_.empty() || argumentTypes_[0] != call.type) {
      badInput(name, " gives its first argument, so the two need one type");
    }
    if (call.type.isAggregate()) unsupported(cat("the intrinsic ", name));
    return builder_.unary(Op::Bitcast, call.type, operands_[0]);
  }
  if (const std::string_view fault = upgradeArguments(meaning, written); !fault.empty()) badInput(fault);
  Inst inst{.op = Op::Intrinsic,
            .flags = static_cast<u16>(call.flags & text::kFastMath),
            .type = call.type,
            .imm = static_cast<u32>(meaning.id)};
  const Value value = finishCall(inst);
  if (isLaneSum(meaning.id, written)) laneSums_.push_back(value);
  return value;
}

Value BodyBuilder::addAssembly(const upgrade::InlineAssembly& assembly, Type result) {
  const auto [value, fault] = upgrade::addAssembly(assembly, pending({}, result, operands_));
  if (!fault.empty()) badInput(fault);
  return value;
}

void BodyBuilder::markInvoked(Value call) {
  if (scratch_[call].op != Op::Call) unsupported("invoke of an intrinsic or of inline assembly");
  scratch_[call].flags |= kInvoked;
}

bool BodyBuilder::isAssumption(std::string_view tag) {
  return tag == "noundef" || tag == "nonnull" || tag == "align" || tag == "dereferenceable";
}

// A bundle of `llvm.assume` says that a value has an attribute. So does passing it, with that attribute and
// `noundef`, to an intrinsic that costs nothing.
void BodyBuilder::addAssumption(std::string_view tag, std::span<const Operand> given) {
  const auto numberAt = [&](std::size_t i) -> u64 {
    const bool isNumber =
        i < given.size() && !isStandIn(given[i].value) && scratch_[given[i].value].op == Op::Const;
    return isNumber ? scratch_[given[i].value].constant() : 0;
  };
  if (given.empty() || given[0].type.isAggregate()) return;
  auto [type, subject] = given[0];
  if (tag != "noundef" && (!type.isPointer() || type.isVector())) return;

  Attributes promised{.flags = static_cast<u16>(kNoUndef | (tag == "nonnull" ? kNonNull : 0))};
  const u64 bytes = numberAt(1);
  if (tag == "dereferenceable") {
    if (bytes == 0) return;
    promised.detail = details_.intern({.dereferenceable = bytes});
  } else if (tag == "align") {
    if (!isPowerOfTwo(bytes) || !fitsUnsigned(bytes, 32)) return;
    promised.alignLog2 = floorLog2(bytes);
    // With a third operand, the aligned address is the pointer minus that offset.
    if (given.size() > 2) {
      const Value back = builder_.append(
          {.op = Op::Sub, .type = given[2].type, .args = {builder_.zero(given[2].type), given[2].value}});
      subject = builder_.gep(type, kI8, std::array{subject, back});
    }
  }
  Inst inst{.op = Op::Intrinsic, .type = kI1, .imm = static_cast<u32>(Intrinsic::IsConstant)};
  builder_.setOperandList(inst, std::array{subject});
  builder_.setAttributes(inst, std::array{Attributes{}, promised});
  builder_.append(inst);
}

}  // namespace lockstep::read
