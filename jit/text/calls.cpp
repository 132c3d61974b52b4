// Calls, and what is written as one: intrinsics and inline assembly.

#include <algorithm>
#include <utility>

#include "jit/ir/attributes.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "jit/text/body_reader.h"
#include "jit/text/keywords.h"
#include "jit/upgrade/assembly.h"
#include "jit/upgrade/kernels.h"

namespace lockstep::text {

using namespace ir;

namespace {

constexpr std::string_view kIntrinsicPrefix = "llvm.";

u16 callFlagsOf(const AttributeSet& attributes) {
  return (attributes.has(Attr::ReturnsTwice) ? kReturnsTwiceCall : 0) |
         (attributes.has(Attr::NoBuiltin) ? kNoBuiltinCall : 0) |
         (attributes.has(Attr::NoInline) ? kNoInlineCall : 0);
}

}  // namespace

Value BodyReader::readCall() {
  Inst call{.op = Op::Call};
  if (lex_.at(Tok::TailMarker)) call.flags = lex_.take();
  const bool branches = lex_.atWord("callbr");
  if (call.flags != 0 || !lex_.accept(Tok::Invoke)) lex_.expect(Tok::Call, "'call'");
  call.flags |= values_.readFlags(kFastMath);
  call.aux = static_cast<u8>(attributes_.readCallConv());
  callAttributes_.assign(1, attributes_.readForResult());
  Type calleeType = Type::pointer(types_.readAddressSpace());
  shape_.present = shape_.variadic = false;
  call.type = types_.readAny(&shape_);
  operands_.clear();

  if (branches && !lex_.at(Tok::Asm)) unsupported("callbr of anything but inline assembly");
  if (lex_.at(Tok::Global) && lex_.token().text.starts_with(kIntrinsicPrefix)) return readIntrinsicCall(call);
  types_.requireSupported(call.type);
  if (lex_.at(Tok::Asm)) return readAsm(call, branches);
  if (lex_.at(Tok::Local) && locals_.definedType().isPointer()) calleeType = locals_.definedType();
  operands_.push_back(values_.read(calleeType));
  readArguments(call);
  call.flags |= callFlags_;
  const Inst callee = scratch_[Locals::isStandIn(operands_[0]) ? kNoValue : operands_[0]];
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
  call.imm = shape_.present ? shape_.params.size() : argumentTypes_.size();
  if (shape_.variadic) call.flags |= kVariadicCall;
  return finishCall(call);
}

upgrade::Call BodyReader::pending(std::string_view name, Type result, std::vector<Value>& arguments) {
  return {builder_, module_, name, result, arguments, argumentTypes_, callAttributes_, words_};
}

void BodyReader::readArguments(const Inst& call, Bundles bundles) {
  const Place start = lex_.place();
  lex_.expect(Tok::LParen, "'('");
  argumentTypes_.clear();
  words_.clear();
  for (bool more = !lex_.at(Tok::RParen); more; more = lex_.accept(Tok::Comma)) {
    if (lex_.at(Tok::Ellipsis) && call.has(kMustTailCall)) unsupported("forwarding variadic arguments");
    if (bundles == Bundles::Constrained && lex_.atWord("metadata")) {
      lex_.advance();
      lex_.expect(Tok::Bang, "a string of metadata");
      words_.push_back(lex_.string());
      continue;
    }
    const Place place = lex_.place();
    const Type type = types_.read();
    const std::size_t position = argumentTypes_.size();
    if (shape_.present && position < shape_.params.size() && shape_.params[position] != type) {
      lex_.fail(place,
                cat("the call's type says that this argument is ", types_.spell(shape_.params[position])));
    }
    argumentTypes_.push_back(type);
    callAttributes_.push_back(attributes_.read());
    operands_.push_back(values_.read(type));
  }
  lex_.expect(Tok::RParen, "',' or ')'");
  const std::size_t given = argumentTypes_.size();
  if (shape_.present && (shape_.variadic ? given < shape_.params.size() : given != shape_.params.size())) {
    lex_.fail(start,
              cat("the call's type has ", shape_.params.size(), " parameters, but ", given, " are given"));
  }
  readCallAttributes(bundles);
}

void BodyReader::readCallAttributes(Bundles bundles) {
  if (attributes_.hasRefusal()) unsupported(attributes_.takeRefusal());
  FunctionAttributes written;
  callFlags_ = 0;
  const auto note = [&](const FunctionAttributes* attributes) {
    if (!attributes) return;
    if (!attributes->refusal.empty()) unsupported(attributes->refusal);
    callFlags_ |= callFlagsOf(attributes->set);
  };
  for (;;) {
    if (lex_.at(Tok::AttributeGroup)) {
      note(attributes_.group(lex_.take()));
    } else if (lex_.at(Tok::To) || !attributes_.readForFunction(written, false)) {
      break;
    }
  }
  note(&written);
  if (!lex_.at(Tok::LSquare)) return;
  if (bundles == Bundles::Dropped) {
    lex_.skipGroup();
    return;
  }
  lex_.advance();
  if (bundles != Bundles::Assumed) unsupported(cat("the operand bundle \"", lex_.string(), '"'));
  for (bool more = true; more; more = lex_.accept(Tok::Comma)) readAssumption();
  lex_.expect(Tok::RSquare, "',' or ']'");
}

// A bundle of `llvm.assume` says that a value has an attribute. So does passing it, with that attribute and
// `noundef`, to an intrinsic that costs nothing.
void BodyReader::readAssumption() {
  const std::string tag = lex_.string();
  lex_.require(Tok::LParen, "'('");
  if (tag != "noundef" && tag != "nonnull" && tag != "align" && tag != "dereferenceable") {
    lex_.skipGroup();
    return;
  }
  std::vector<Operand> given;
  lex_.advance();
  for (bool more = !lex_.at(Tok::RParen); more; more = lex_.accept(Tok::Comma))
    given.push_back(values_.readTyped());
  lex_.expect(Tok::RParen, "',' or ')'");
  const auto numberAt = [&](std::size_t i) -> u64 {
    const bool isNumber =
        i < given.size() && !Locals::isStandIn(given[i].value) && scratch_[given[i].value].op == Op::Const;
    return isNumber ? scratch_[given[i].value].constant() : 0;
  };
  if (given.empty() || given[0].type.isAggregate()) return;
  auto [type, subject] = given[0];
  if (tag != "noundef" && (!type.isPointer() || type.isVector())) return;

  Attributes promised{.flags = static_cast<u16>(kNoUndef | (tag == "nonnull" ? kNonNull : 0))};
  const u64 bytes = numberAt(1);
  if (tag == "dereferenceable") {
    if (bytes == 0) return;
    promised.detail = attributes_.internDetail({.dereferenceable = bytes});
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

Value BodyReader::finishCall(Inst& call) {
  builder_.setOperandList(call, operands_);
  const auto saysSomething = [](const Attributes& attributes) {
    return attributes.flags != 0 || attributes.alignLog2 != kNaturalAlign || attributes.detail != 0;
  };
  if (std::ranges::any_of(callAttributes_, saysSomething)) builder_.setAttributes(call, callAttributes_);
  return builder_.append(call);
}

Value BodyReader::readIntrinsicCall(Inst& call) {
  const Place place = lex_.place();
  const std::string_view name = lex_.token().text;
  const u32 known = intrinsicNames_.insert(name, intrinsics_.size());
  if (known == intrinsics_.size()) {
    intrinsics_.push_back(upgrade::findIntrinsic(name.substr(kIntrinsicPrefix.size())));
    if (upgrade::predatesKernels(name)) globals_.hasUnmarkedKernels = true;
  }
  const upgrade::IntrinsicMeaning meaning = intrinsics_[known];
  using enum upgrade::IntrinsicMeaning::Kind;
  if (meaning.kind == Unsupported && name.starts_with("llvm.read_register.")) return readRegister(call.type);
  if (meaning.kind == Unsupported) unsupported(cat("the intrinsic ", name));
  types_.requireSupported(call.type);
  lex_.advance();
  if (meaning.kind == Nothing) {
    lex_.require(Tok::LParen, "'('");
    lex_.skipGroup();
    readCallAttributes(Bundles::Dropped);
    return call.type.isVoid() ? kNoValue : builder_.undef(call.type);
  }

  readArguments(call, meaning.kind == Identity              ? Bundles::Dropped
                      : meaning.isConstrained()             ? Bundles::Constrained
                      : meaning.id == ir::Intrinsic::Assume ? Bundles::Assumed
                                                            : Bundles::Refused);
  const upgrade::Call written = pending(name, call.type, operands_);
  if (meaning.kind == Respelled) {
    if (const std::optional<Value> value = respell(meaning, written)) return *value;
    lex_.fail(place, cat("these arguments do not suit ", name));
  }
  if (meaning.kind == Identity) {
    if (operands_.empty() || argumentTypes_[0] != call.type) {
      lex_.fail(place, cat(name, " gives its first argument, so the two need one type"));
    }
    if (call.type.isAggregate()) unsupported(cat("the intrinsic ", name));
    return builder_.unary(Op::Bitcast, call.type, operands_[0]);
  }
  if (const std::string_view fault = upgradeArguments(meaning, written); !fault.empty())
    lex_.fail(place, std::string(fault));
  Inst inst{.op = Op::Intrinsic,
            .flags = static_cast<u16>(call.flags & kFastMath),
            .type = call.type,
            .imm = static_cast<u32>(meaning.id)};
  const Value value = finishCall(inst);
  if (isLaneSum(meaning.id, written)) laneSums_.push_back(value);
  return value;
}

Value BodyReader::readRegister(Type result) {
  lex_.advance();
  lex_.expect(Tok::LParen, "'('");
  lex_.advance();
  const std::string_view name = attributes_.readFirstEntry();
  const Value value = upgrade::readRegister(builder_, name, result);
  lex_.expect(Tok::RParen, "')'");
  readCallAttributes(Bundles::Dropped);
  return value;
}

Value BodyReader::readAsm(const Inst& call, bool branches) {
  upgrade::InlineAssembly assembly;
  for (lex_.advance(); lex_.at(Tok::Word) || lex_.atWord("alignstack"); lex_.advance()) {
    assembly.hasSideEffects |= lex_.atWord("sideeffect");
    assembly.options |= lex_.atWord("alignstack")     ? kAlignsStack
                        : lex_.atWord("inteldialect") ? kIntelSyntax
                                                      : 0;
  }
  assembly.text = lex_.string();
  lex_.comma();
  const Place place = lex_.place();
  assembly.constraints = lex_.string();
  readArguments(call);
  if (branches) {
    lex_.expect(Tok::To, "'to'");
    assembly.targets.push_back(readTarget());
    lex_.expect(Tok::LSquare, "'['");
    for (bool more = !lex_.at(Tok::RSquare); more; more = lex_.accept(Tok::Comma))
      assembly.targets.push_back(readTarget());
    lex_.expect(Tok::RSquare, "',' or ']'");
  }
  const auto [value, fault] = addAssembly(assembly, pending({}, call.type, operands_));
  if (!fault.empty()) lex_.fail(place, std::string(fault));
  return value;
}

}  // namespace lockstep::text
