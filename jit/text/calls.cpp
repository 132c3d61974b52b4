// Calls, and what is written as one: intrinsics and inline assembly.

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "jit/text/body_reader.h"
#include "jit/text/keywords.h"
#include "jit/upgrade/assembly.h"
#include "jit/upgrade/kernels.h"

namespace lockstep::text {

using namespace ir;
using read::callFlagsOf;
using read::kIntrinsicPrefix;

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
  call.imm = shape_.present ? shape_.params.size() : argumentTypes_.size();
  if (shape_.variadic) call.flags |= kVariadicCall;
  return addCall(call);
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

void BodyReader::readAssumption() {
  const std::string tag = lex_.string();
  lex_.require(Tok::LParen, "'('");
  if (!isAssumption(tag)) {
    lex_.skipGroup();
    return;
  }
  std::vector<Operand> given;
  lex_.advance();
  for (bool more = !lex_.at(Tok::RParen); more; more = lex_.accept(Tok::Comma))
    given.push_back(values_.readTyped());
  lex_.expect(Tok::RParen, "',' or ')'");
  addAssumption(tag, given);
}

Value BodyReader::readIntrinsicCall(Inst& call) {
  const Place place = lex_.place();
  const std::string_view name = lex_.token().text;
  const u32 known = intrinsicNames_.insert(name, intrinsics_.size());
  if (known == intrinsics_.size()) {
    intrinsics_.push_back(upgrade::findIntrinsic(name.substr(kIntrinsicPrefix.size())));
    if (upgrade::predatesKernels(name)) globals_.uses.hasUnmarkedKernels = true;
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
    return resultOfHint(call.type);
  }

  readArguments(call, bundlesOf(meaning));
  return lex_.placing(place, [&] { return addIntrinsic(call, name, meaning); });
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
  return lex_.placing(place, [&] { return addAssembly(assembly, call.type); });
}

}  // namespace lockstep::text
