// Calls, and what is written as one: intrinsics and inline assembly.

#include <algorithm>
#include <charconv>
#include <utility>

#include "jit/ir/attributes.h"
#include "jit/ir/data_layout.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "jit/text/body_reader.h"
#include "jit/text/gpu_calls.h"
#include "jit/text/keywords.h"

namespace lockstep::text {

using namespace ir;

namespace {

constexpr std::string_view kIntrinsicPrefix = "llvm.";

/// Whether this is a well-typed call to one of the DSP's lane-wise sums. Their instructions set an overflow
/// flag, yet LLVM declares them free of effects: a call whose result is unused is not executed. The reader
/// drops it, so that the reference and every target agree on DSPControl.
bool isLaneSum(Intrinsic id, Type result, const std::vector<Type>& arguments) {
  using enum Intrinsic;
  const bool halves = id == MipsAddqPh || id == MipsAddqSPh || id == MipsSubqPh || id == MipsSubqSPh;
  const bool bytes = id == MipsAdduQb || id == MipsAdduSQb || id == MipsSubuQb || id == MipsSubuSQb;
  const Type type = halves ? Type::vector(kI16, 2) : Type::vector(kI8, 4);
  return (halves || bytes) && result == type && arguments == std::vector{type, type};
}

bool givesFloatPair(std::string_view name) {
  return name.starts_with("llvm.modf.") || name.starts_with("llvm.sincos.");
}

/// The two results of `llvm.modf` or `llvm.sincos`, by way of simpler intrinsics.
std::array<Value, 2> floatPair(Builder& builder, std::string_view name, Type type, Value x) {
  const auto apply = [&](Intrinsic id) { return builder.intrinsic(id, type, std::array{x}); };
  if (name.starts_with("llvm.sincos.")) return {apply(Intrinsic::Sin), apply(Intrinsic::Cos)};
  constexpr int kInfinities = 0x204;
  const Value whole = apply(Intrinsic::FTrunc);
  const Value isInfinite = builder.intrinsic(Intrinsic::IsFPClass, type.withIntBits(1),
                                             std::array{x, builder.constant(kI32, kInfinities)});
  const Value rest = builder.append({.op = Op::FSub, .type = type, .args = {x, whole}});
  const Value fraction = builder.select(isInfinite, builder.zero(type), rest);
  return {builder.intrinsic(Intrinsic::CopySign, type, std::array{fraction, x}), whole};
}

u16 callFlagsOf(const AttributeSet& attributes) {
  return (attributes.has(Attr::ReturnsTwice) ? kReturnsTwiceCall : 0) |
         (attributes.has(Attr::NoBuiltin) ? kNoBuiltinCall : 0);
}

struct AsmOutput {
  u32 address = kNone;  // The argument that it is written through, if it is not a result.
  u32 tied = kNone;     // The argument that it starts as.
  bool namesRegister = false;
};

/// Empty if the constraints do not describe `argumentCount` arguments.
std::optional<std::vector<AsmOutput>> parseConstraints(std::string_view text, std::size_t argumentCount) {
  std::vector<AsmOutput> outputs;
  u32 argument = 0;
  while (!text.empty()) {
    std::string_view constraint = text.substr(0, text.find(','));
    text.remove_prefix(std::min(text.size(), constraint.size() + 1));
    if (constraint.starts_with('~')) continue;
    if (constraint.starts_with('=')) {
      outputs.push_back({.address = constraint.starts_with("=*") ? argument++ : kNone,
                         .namesRegister = constraint.find('{') != std::string_view::npos});
      continue;
    }
    if (constraint.starts_with('%')) constraint.remove_prefix(1);
    if (u32 output = 0; std::from_chars(constraint.begin(), constraint.end(), output).ec == std::errc()) {
      if (output >= outputs.size()) return std::nullopt;
      outputs[output].tied = argument;
    }
    ++argument;
  }
  if (argument != argumentCount) return std::nullopt;
  return outputs;
}

}  // namespace

Value BodyReader::readCall() {
  Inst call{.op = Op::Call};
  if (lex_.at(Tok::TailMarker)) call.flags = lex_.take();
  if (call.flags != 0 || !lex_.accept(Tok::Invoke)) lex_.expect(Tok::Call, "'call'");
  call.flags |= values_.readFlags(kFastMath);
  call.aux = static_cast<u8>(attributes_.readCallConv());
  callAttributes_.assign(1, attributes_.readForResult());
  Type calleeType = Type::pointer(types_.readAddressSpace());
  shape_.present = shape_.variadic = false;
  call.type = types_.readAny(&shape_);
  operands_.clear();

  if (lex_.at(Tok::Global) && lex_.token().text.starts_with(kIntrinsicPrefix)) return readIntrinsicCall(call);
  types_.requireSupported(call.type);
  if (lex_.at(Tok::Asm)) return readAsm(call);
  if (lex_.at(Tok::Local) && locals_.definedType().isPointer()) calleeType = locals_.definedType();
  operands_.push_back(values_.read(calleeType));
  readArguments(call);
  call.flags |= callFlags_;
  const Inst callee = scratch_[Locals::isStandIn(operands_[0]) ? kNoValue : operands_[0]];
  if (callee.op == Op::Global && module_.globals[callee.imm].function != kNone) {
    // What is said of the callee holds for the call.
    const AttributeSet& declared = module_.functionOf(callee.imm).attrs;
    call.flags |= callFlagsOf(declared);
    if (declared.has(Attr::NoCalleeSavedRegisters))
      unsupported(cat("the attribute ", info(Attr::NoCalleeSavedRegisters).spelling));
  }
  if (callee.op == Op::Global && module_.globals[callee.imm].name.starts_with("_Z") &&
      !module_.globals[callee.imm].defined) {
    const GpuCall builtin{module_.globals[callee.imm].name, call.type, std::span(operands_).subspan(1),
                          argumentTypes_};
    if (const std::optional<Value> value = expandOpenClBuiltin(builder_, module_, builtin)) return *value;
  }
  call.imm = shape_.present ? shape_.params.size() : argumentTypes_.size();
  if (shape_.variadic) call.flags |= kVariadicCall;
  return finishCall(call);
}

void BodyReader::readArguments(const Inst& call, Bundles bundles) {
  const Place start = lex_.place();
  lex_.expect(Tok::LParen, "'('");
  argumentTypes_.clear();
  for (bool more = !lex_.at(Tok::RParen); more; more = lex_.accept(Tok::Comma)) {
    if (lex_.at(Tok::Ellipsis) && call.has(kMustTailCall)) unsupported("forwarding variadic arguments");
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
  if (bundles == Bundles::Refused) unsupported(cat("the operand bundle \"", lex_.string(), '"'));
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
    // What is aligned lies a third operand's bytes before the pointer.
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
    intrinsics_.push_back(findIntrinsic(name.substr(kIntrinsicPrefix.size())));
    if (name.starts_with("llvm.AMDGPU.")) globals_.hasUnmarkedKernels = true;
  }
  const IntrinsicMeaning meaning = intrinsics_[known];
  using enum IntrinsicMeaning::Kind;
  if (meaning.kind == Unsupported && name.starts_with("llvm.read_register.")) return readRegister(call.type);
  const bool isPair = meaning.kind == Unsupported && givesFloatPair(name);
  if (meaning.kind == Unsupported && !isPair) unsupported(cat("the intrinsic ", name));
  types_.requireSupported(call.type);
  lex_.advance();
  if (meaning.kind == Nothing) {
    lex_.require(Tok::LParen, "'('");
    lex_.skipGroup();
    readCallAttributes(Bundles::Dropped);
    return call.type.isVoid() ? kNoValue : builder_.undef(call.type);
  }

  readArguments(call, meaning.kind == Identity              ? Bundles::Dropped
                      : meaning.id == ir::Intrinsic::Assume ? Bundles::Assumed
                                                            : Bundles::Refused);
  if (meaning.kind == LoadRelative) return loadRelative(call.type, place);
  if (meaning.kind == Composite) {
    const GpuCall composite{name.substr(kIntrinsicPrefix.size()), call.type, operands_, argumentTypes_};
    if (const std::optional<Value> value = expandComposite(builder_, module_, composite)) return *value;
    lex_.fail(place, cat("these arguments do not suit ", name));
  }
  if (isPair) {
    if (operands_.size() != 1 || !argumentTypes_[0].isFloat() || call.type.kind() != Type::Kind::Struct ||
        module_.types[call.type].count != 2) {
      lex_.fail(place, cat(name, " takes a floating-point value, and gives a struct of two"));
    }
    const auto [first, second] = floatPair(builder_, name, argumentTypes_[0], operands_[0]);
    return builder_.insertValue(builder_.insertValue(builder_.poison(call.type), first, 0), second, 1);
  }
  if (meaning.kind == Identity) {
    if (operands_.empty() || argumentTypes_[0] != call.type) {
      lex_.fail(place, cat(name, " gives its first argument, so the two need one type"));
    }
    if (call.type.isAggregate()) unsupported(cat("the intrinsic ", name));
    return builder_.unary(Op::Bitcast, call.type, operands_[0]);
  }
  for (unsigned i = 0; i < meaning.extraArguments && !operands_.empty(); ++i) {
    eraseArgument(operands_.size() - 1);
  }
  upgradeArguments(meaning.id, place);
  Inst inst{.op = Op::Intrinsic,
            .flags = static_cast<u16>(call.flags & kFastMath),
            .type = call.type,
            .imm = static_cast<u32>(meaning.id)};
  const Value value = finishCall(inst);
  if (isLaneSum(meaning.id, call.type, argumentTypes_)) laneSums_.push_back(value);
  return value;
}

// A GPU's execution mask is the one register whose value a program can know.
Value BodyReader::readRegister(Type result) {
  lex_.advance();
  lex_.expect(Tok::LParen, "'('");
  lex_.advance();
  const std::string_view name = attributes_.readFirstEntry();
  if (name != "exec" && name != "exec_lo" && name != "exec_hi")
    unsupported("the intrinsic llvm.read_register");
  lex_.expect(Tok::RParen, "')'");
  readCallAttributes(Bundles::Dropped);
  Value mask = builder_.intrinsic(Intrinsic::Ballot, kI64, std::array{builder_.constant(kI1, 1)});
  if (name == "exec_hi") mask = builder_.binary(Op::LShr, mask, builder_.constant(kI64, 32));
  return result == kI64 ? mask : builder_.unary(Op::Trunc, result, mask);
}

// clang turns a switch over strings into a table of 32-bit distances from the table's start.
Value BodyReader::loadRelative(Type result, Place place) {
  if (operands_.size() != 2) lex_.fail(place, "llvm.load.relative takes a pointer and an offset");
  const Value distance = builder_.load(kI32, builder_.gep(result, kI8, operands_), 2);
  return builder_.gep(result, kI8, std::array{operands_[0], distance});
}

void BodyReader::dropUnusedLaneSums() {
  std::vector<bool> used(scratch_.insts.size());
  for (const Inst& inst : scratch_.insts) {
    for (const Value operand : scratch_.operands(inst)) used[index(operand)] = true;
  }
  for (const Value sum : laneSums_) {
    if (!used[index(sum)]) scratch_[sum] = {.op = Op::Poison, .type = scratch_.typeOf(sum)};
  }
}

void BodyReader::eraseArgument(std::size_t position) {
  operands_.erase(operands_.begin() + position);
  callAttributes_.erase(callAttributes_.begin() + position + 1);
}

void BodyReader::upgradeArguments(Intrinsic id, Place place) {
  switch (id) {
    case Intrinsic::Memcpy:
    case Intrinsic::Memmove:
    case Intrinsic::Memset: {
      // Until LLVM 7 the alignment was the fourth of five arguments.
      if (operands_.size() != 5) return;
      const Inst& alignment = scratch_[Locals::isStandIn(operands_[3]) ? kNoValue : operands_[3]];
      const u64 bytes = std::max<u64>(static_cast<u32>(alignment.constant()), 1);
      if (alignment.op != Op::Const || !isPowerOfTwo(bytes)) {
        lex_.fail(place, "the fourth of five arguments is the alignment, a constant power of two");
      }
      callAttributes_[1].alignLog2 = floorLog2(bytes);
      if (id != Intrinsic::Memset) callAttributes_[2].alignLog2 = floorLog2(bytes);
      return eraseArgument(3);
    }
    case Intrinsic::LifetimeStart:
    case Intrinsic::LifetimeEnd:
      if (operands_.size() == 2) eraseArgument(0);
      return;
    case Intrinsic::MaskedLoad:
    case Intrinsic::MaskedGather:
    case Intrinsic::MaskedStore:
    case Intrinsic::MaskedScatter: {
      if (operands_.size() != 3) return;
      const std::size_t pointer = id == Intrinsic::MaskedLoad || id == Intrinsic::MaskedGather ? 0 : 1;
      const u8 alignLog2 = std::exchange(callAttributes_[pointer + 1].alignLog2, kNaturalAlign);
      operands_.insert(operands_.begin() + pointer + 1,
                       builder_.constant(kI32, alignLog2 == kNaturalAlign ? 1 : i64{1} << alignLog2));
      callAttributes_.emplace(callAttributes_.begin() + pointer + 2);
      return;
    }
    case Intrinsic::SBfe:
    case Intrinsic::UBfe:
      // The offset and the width are i32 in the text, and of the source's type here.
      if (argumentTypes_ != std::vector{kI64, kI32, kI32}) return;
      for (const std::size_t i : {1, 2}) operands_[i] = builder_.unary(Op::ZExt, kI64, operands_[i]);
      return;
    case Intrinsic::PtrMask: {
      // Until LLVM 18 a mask could be narrower than the pointer, and was extended with zeros.
      const std::optional<DataLayout> layout = DataLayout::parse(module_.dataLayout);
      if (module_.dataLayout.empty() || !layout || operands_.size() != 2) return;
      const Type mask = argumentTypes_[1];
      if (!argumentTypes_[0].isPointer() || !mask.isInt()) return;
      if (const unsigned bits = layout->scalarBits(argumentTypes_[0]); mask.bits() < bits && bits <= 64)
        operands_[1] = builder_.unary(Op::ZExt, mask.withIntBits(bits), operands_[1]);
      return;
    }
    case Intrinsic::ObjectSize:
      while (operands_.size() == 2 || operands_.size() == 3) {
        operands_.push_back(builder_.constant(kI1, 0));
        callAttributes_.emplace_back();
      }
      return;
    default: return;
  }
}

Value BodyReader::readAsm(const Inst& call) {
  Inst inst{.op = Op::Asm, .imm = kNone};
  for (lex_.advance(); lex_.at(Tok::Word); lex_.advance()) {
    if (lex_.atWord("sideeffect")) inst.flags = kVolatile;
  }
  const std::string text = lex_.string();
  const bool isGpuComment =
      module_.triple.starts_with("amdgcn") && text.starts_with(';') && text.find('\n') == std::string::npos;
  if (!isGpuComment && text.find_first_not_of(" \t\r\n") != std::string::npos) {
    unsupported("inline assembly with instructions");
  }
  lex_.comma();
  const Place place = lex_.place();
  const std::string constraints = lex_.string();
  readArguments(call);
  const auto outputs = parseConstraints(constraints, operands_.size());
  if (!outputs) lex_.fail(place, "these constraints do not match the arguments");
  const u64 resultCount = std::ranges::count(*outputs, kNone, &AsmOutput::address);
  const bool several = call.type.kind() == Type::Kind::Struct;
  if (resultCount != (several ? module_.types[call.type].count : call.type.isVoid() ? 0 : 1)) {
    lex_.fail(place, "these constraints do not match the result");
  }

  builder_.setOperandList(inst, operands_);
  Value result = several ? builder_.poison(call.type) : kNoValue;
  if (resultCount == 0) builder_.append(inst);
  u32 position = 0;
  for (const AsmOutput& output : *outputs) {
    if (output.namesRegister && output.tied == kNone)
      unsupported("inline assembly that reads a named register");
    if (output.address != kNone) {
      if (output.tied != kNone) builder_.store(operands_[output.address], operands_[output.tied], 0);
      continue;
    }
    const Type type = several ? module_.types[call.type].member(position) : call.type;
    inst.imm = output.tied;
    inst.type = output.tied == kNone ? type : argumentTypes_[output.tied];
    if (position != 0) builder_.setOperandList(inst, operands_);
    Value value = builder_.append(inst);
    if (inst.type != type) {
      if (!type.isInt() || !inst.type.isInt() || type.isVector() || inst.type.isVector()) {
        unsupported("inline assembly that ties values of different types");
      }
      value = builder_.unary(type.bits() < inst.type.bits() ? Op::Trunc : Op::ZExt, type, value);
    }
    result = several ? builder_.insertValue(result, value, position++) : value;
  }
  return result;
}

}  // namespace lockstep::text
