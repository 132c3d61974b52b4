// Calls, and what is written as one: intrinsics and inline assembly.

#include "jit/bitcode/body_reader.h"
#include "jit/bitcode/operations.h"
#include "jit/upgrade/kernels.h"

namespace lockstep::bitcode {

using namespace ir;

namespace {

constexpr u64 kConventionMask = 1023;

void requireSupported(const AttributeList& attributes) {
  if (!attributes.refusal.empty()) unsupported(attributes.refusal);
  if (!attributes.function.refusal.empty()) unsupported(attributes.function.refusal);
}

}  // namespace

Value BodyReader::readCall(Record& record) {
  constexpr u64 kTail = 1;
  constexpr u64 kMustTail = 1 << 14;
  constexpr u64 kHasFastMath = 1 << 17;
  const u64 attributes = record.take();
  const u64 markers = record.take();
  Inst call{.op = Op::Call};
  call.flags = (markers & kMustTail) != 0 ? kMustTailCall : (markers & kTail) != 0 ? kTailCall : 0;
  if ((markers & kHasFastMath) != 0) call.flags |= fastMathFlags(record.take());
  return readCallee(record, call, attributes, markers >> 1 & kConventionMask);
}

Value BodyReader::readInvoke(Record& record) {
  const u64 attributes = record.take();
  const u64 convention = record.take() & kConventionMask;
  const std::array targets{takeBlock(record), takeBlock(record)};
  Inst call{.op = Op::Call};
  const Value value = readCallee(record, call, attributes, convention);
  markInvoked(value);
  builder_.terminate({.op = Op::Invoke}, targets);
  return value;
}

Value BodyReader::readCallBr(Record& record) {
  const AttributeList& attributes = tables_.attributes.find(record.take(), record);
  record.take();
  targets_.assign(1, takeBlock(record));
  for (u64 labels = record.take(); labels != 0; --labels) targets_.push_back(takeBlock(record));
  const Signature& signature = types_.signature(record.take(), record);
  const Use callee = takeUse(record);
  std::optional<upgrade::InlineAssembly> assembly = assemblyOf(callee);
  if (!assembly) unsupported("callbr of anything but inline assembly");
  assembly->targets = targets_;
  return readAssembly(record, *assembly, signature, attributes);
}

std::optional<upgrade::InlineAssembly> BodyReader::assemblyOf(Use callee) {
  if (callee.number >= slots_.size() || slots_[callee.number].kind != Slot::Kind::Record) return std::nullopt;
  return tables_.values.assemblyOf(slots_[callee.number]);
}

Value BodyReader::readAssembly(Record& record, const upgrade::InlineAssembly& assembly,
                               const Signature& signature, const AttributeList& attributes) {
  types_.requireSupported(signature.result);
  operands_.clear();
  readArguments(record, signature, attributes, Bundles::Refused);
  return addAssembly(assembly, signature.result);
}

Value BodyReader::readCallee(Record& record, Inst& call, u64 attributeList, u64 convention) {
  const AttributeList& attributes = tables_.attributes.find(attributeList, record);
  const Signature& signature = types_.signature(record.take(), record);
  const Use callee = takeUse(record);
  call.type = signature.result;
  operands_.clear();
  const Slot slot = callee.number < slots_.size() ? slots_[callee.number] : Slot{Slot::Kind::Instruction};
  if (slot.kind == Slot::Kind::Intrinsic)
    return readIntrinsicCall(record, call, tables_.values.intrinsics[slot.payload], signature, attributes);

  types_.requireSupported(call.type);
  const std::optional<CallConv> known = read::findCallConv(convention);
  if (!known) unsupported(read::refusalOfCallConv(convention));
  call.aux = static_cast<u8>(*known);
  if (const std::optional<upgrade::InlineAssembly> assembly = assemblyOf(callee))
    return readAssembly(record, *assembly, signature, attributes);
  if (signature.variadic && call.has(kMustTailCall)) unsupported("forwarding variadic arguments");
  operands_.push_back(valueOf(callee, record));
  readArguments(record, signature, attributes, Bundles::Refused);
  call.flags |= attributes.callFlags | (signature.variadic ? kVariadicCall : 0);
  call.imm = signature.params.size();
  return addCall(call);
}

void BodyReader::readArguments(Record& record, const Signature& signature, const AttributeList& attributes,
                               Bundles bundles) {
  argumentTypes_.clear();
  words_.clear();
  for (const Type type : signature.params) {
    if (bundles == Bundles::Constrained && type.kind() == Type::Kind::Opaque &&
        module_.types[type].spelling == "metadata") {
      tables_.stream.spendBytes(words_.emplace_back(tables_.metadata.stringOf(takeNumber(record))).size(),
                                record.place);
      continue;
    }
    types_.requireSupported(type);
    argumentTypes_.push_back(type);
    operands_.push_back(take(record, type));
  }
  while (record.hasMore()) {
    if (!signature.variadic)
      record.fail(cat("the call's type has ", signature.params.size(), " parameters, but more are given"));
    const read::Operand argument = takeTyped(record);
    argumentTypes_.push_back(argument.type);
    operands_.push_back(argument.value);
  }
  requireSupported(attributes);
  callAttributes_.assign(1 + argumentTypes_.size(), {});
  attributes.copyTo(callAttributes_);
  if (bundles_.size() != 0) readBundles(bundles);
}

void BodyReader::readBundles(Bundles bundles) {
  for (u32 i = 0; i < bundles_.size() && bundles != Bundles::Dropped; ++i) {
    Record bundle = bundles_[i];
    const std::string_view tag = tables_.bundleTags.at(tables_.stream, bundle.take(), bundle);
    if (bundles != Bundles::Assumed) unsupported(cat("the operand bundle \"", tag, '"'));
    if (!isAssumption(tag)) continue;
    std::vector<read::Operand> given;
    while (bundle.hasMore()) given.push_back(takeTyped(bundle));
    addAssumption(tag, given);
  }
  bundles_.truncate(0);
}

Value BodyReader::readIntrinsicCall(Record& record, Inst& call, DeclaredIntrinsic& callee,
                                    const Signature& signature, const AttributeList& attributes) {
  const std::string_view name = callee.name;
  if (!callee.meaning) {
    callee.meaning = upgrade::findIntrinsic(name.substr(read::kIntrinsicPrefix.size()));
    if (upgrade::predatesKernels(name)) uses_.hasUnmarkedKernels = true;
  }
  const upgrade::IntrinsicMeaning& meaning = *callee.meaning;
  using Kind = upgrade::IntrinsicMeaning::Kind;
  // An operand that is metadata counts back in the same way, to the number of a node.
  if (meaning.kind == Kind::Unsupported && name.starts_with("llvm.read_register.")) {
    const std::span<const u64> names = tables_.metadata.entriesOf(takeNumber(record));
    readBundles(Bundles::Dropped);
    return upgrade::readRegister(builder_, names.empty() ? "" : tables_.metadata.stringOf(names[0] - 1),
                                 call.type);
  }
  if (meaning.kind == Kind::Unsupported) unsupported(cat("the intrinsic ", name));
  types_.requireSupported(call.type);
  if (meaning.kind == Kind::Nothing) {
    if (tables_.debug && name == "llvm.dbg.declare") {
      const std::array nodes{takeNumber(record), takeNumber(record), takeNumber(record)};
      noteDeclaration(nodes[0], nodes[1], nodes[2]);
    }
    requireSupported(attributes);
    readBundles(Bundles::Dropped);
    return resultOfHint(call.type);
  }
  readArguments(record, signature, attributes, bundlesOf(meaning));
  return addIntrinsic(call, name, meaning);
}

}  // namespace lockstep::bitcode
