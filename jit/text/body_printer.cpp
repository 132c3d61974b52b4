#include "jit/text/body_printer.h"

#include <algorithm>
#include <utility>

#include "jit/ir/assembly.h"
#include "jit/ir/attributes.h"
#include "jit/support/strings.h"
#include "jit/text/lexer.h"
#include "jit/text/literals.h"
#include "jit/text/printer.h"

namespace lockstep::text {

using namespace ir;

namespace {

/// Up to here a splat is written lane by lane, which every version of LLVM reads.
constexpr unsigned kMaxListedLanes = 64;

/// Whether LLVM 22 has the operation as a constant.
bool staysConstant(Op op) {
  constexpr Op kExpressions[] = {Op::Add,      Op::Sub,     Op::Xor,           Op::Trunc, Op::PtrToInt,
                                 Op::IntToPtr, Op::Bitcast, Op::AddrSpaceCast, Op::Gep};
  return op <= Op::Aggregate || std::ranges::count(kExpressions, op) != 0;
}

/// What blocks' names start with, so that none is also a parameter's.
std::string blockPrefixOf(const Function& function) {
  std::string prefix = "b";
  const auto clashes = [&](const Parameter& param) {
    return param.name.starts_with(prefix) && isDigit(param.name[prefix.size()]);
  };
  while (std::ranges::any_of(function.params, clashes)) prefix += 'b';
  return prefix;
}

std::string spellInteger(const Body& body, const Inst& inst) {
  if (inst.op == Op::Const) return cat(inst.constant());
  return formatInteger({body.words(inst).begin(), body.words(inst).end()}, inst.type.bits());
}

Ordering failureOrdering(Ordering success) {
  if (success == Ordering::Release) return Ordering::Monotonic;
  return success == Ordering::AcqRel ? Ordering::Acquire : success;
}

}  // namespace

template <class... Pieces>
void BodyPrinter::put(const Pieces&... pieces) {
  append(out_, pieces...);
}

void BodyPrinter::typed(Value value) {
  type(body_.typeOf(value));
  put(' ');
  this->value(value);
}

void BodyPrinter::typedList(std::span<const Value> values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (i != 0) put(", ");
    typed(values[i]);
  }
}

void BodyPrinter::label(BlockId block) { put("label %", blockPrefix_, block); }

void BodyPrinter::value(Value value) {
  if (!names_[index(value)].empty()) return put(names_[index(value)]);
  const Inst& inst = body_[value];
  switch (inst.op) {
    case Op::Const:
    case Op::WideConst: return inst.type.isVector() ? aggregate(inst) : scalar(inst);
    case Op::Aggregate: return aggregate(inst);
    case Op::None:
    case Op::Zero:
    case Op::Undef:
    case Op::Poison: return put(spelling(inst.op));
    case Op::Bytes: return put('c', quote(body_.bytes(inst)));
    case Op::Global:
    case Op::BlockAddress: return global(inst);
    default:
      if (inst.op > Op::Phi && inst.op <= Op::Gep) return operation(inst, true);
      put('(');
      generic(inst);
      put(')');
  }
}

void BodyPrinter::scalar(const Inst& inst) {
  const Type lane = inst.type.element();
  if (inst.op == Op::WideConst) {
    const std::span<const u64> words = body_.words(inst);
    return put(lane.isFloat() ? formatFloat({words[0], words[1]}, lane.bits()) : spellInteger(body_, inst));
  }
  const i64 number = inst.constant();
  if (lane.isBfloat()) return put(formatBfloat(number));
  if (lane.isFloat())
    return put(formatFloat({static_cast<u64>(number), static_cast<u64>(number >> 63)}, lane.bits()));
  if (lane == kI1) return put(number != 0 ? "true" : "false");
  if (!lane.isPointer()) return put(number);
  put(number == 0 ? "null" : cat("inttoptr (i64 ", number, " to ", ir::spell(lane), ')'));
}

void BodyPrinter::aggregate(const Inst& inst) {
  if (inst.op != Op::Aggregate) {
    if (inst.op == Op::Const && inst.constant() == 0) return put("zeroinitializer");
    const bool listed = inst.type.lanes() <= kMaxListedLanes;
    for (unsigned i = 0; i < (listed ? inst.type.lanes() : 1); ++i) {
      put(i != 0 ? ", " : listed ? "<" : "splat (", ir::spell(inst.type.element()), ' ');
      scalar(inst);
    }
    return put(listed ? '>' : ')');
  }
  const bool isStruct = inst.type.kind() == Type::Kind::Struct;
  const bool packed = isStruct && !isDump_ && module_.types[inst.type].packed;
  put(inst.type.isVector() ? "<" : packed ? "<{ " : isStruct ? "{ " : "[");
  typedList(body_.operands(inst));
  put(inst.type.isVector() ? ">" : packed ? " }>" : isStruct ? " }" : "]");
}

void BodyPrinter::global(const Inst& inst) {
  const bool known = inst.imm < module_.globals.size();
  const std::string name = known ? spellName('@', module_.globals[inst.imm].name) : cat('@', inst.imm);
  if (inst.op == Op::BlockAddress) {
    const std::string prefix = known && !isDump_ ? blockPrefixOf(module_.functionOf(inst.imm)) : "b";
    return put("blockaddress(", name, ", %", prefix, inst.constant(), ')');
  }
  put(name);
  if (inst.constant() != 0) put(inst.constant() > 0 ? "+" : "", inst.constant());
}

void BodyPrinter::attributes(const Attributes& attributes, Type type) {
  constexpr std::pair<AttributeFlag, const char*> kNames[] = {
      {kZeroExt, "zeroext "},     {kSignExt, "signext "},       {kInReg, "inreg "},
      {kNoUndef, "noundef "},     {kNonNull, "nonnull "},       {kNoAlias, "noalias "},
      {kReadOnly, "readonly "},   {kFirstPiece, "firstpiece "}, {kLaterPiece, "laterpiece "},
      {kSwiftSelf, "swiftself "}, {kSwiftError, "swifterror "}};
  for (const auto& [flag, name] : kNames) {
    if (attributes.has(flag)) put(name);
  }
  if (attributes.alignLog2 != kNaturalAlign) put("align ", u64{1} << attributes.alignLog2, ' ');
  if (attributes.has(kByVal) && !type.isPointer()) return put("byval(", attributes.detail, ") ");
  if (attributes.detail >= module_.attributeDetails.size()) return;

  const AttributeDetail& detail = module_.attributeDetails[attributes.detail];
  for (const auto& [flag, name] : {std::pair{kByVal, "byval("}, {kByRef, "byref("}, {kStructRet, "sret("}}) {
    if (attributes.has(flag)) put(name, speller_.type(detail.pointee), ") ");
  }
  if (detail.dereferenceable != 0)
    put("dereferenceable", attributes.has(kOrNull) ? "_or_null(" : "(", detail.dereferenceable, ") ");
  if (detail.excludedClasses != 0) put("nofpclass(", u32{detail.excludedClasses}, ") ");
  if (detail.ranges.size() != 2) return;
  const Body& constants = module_.constants;
  put("range(", ir::spell(constants.typeOf(detail.ranges[0])), ' ',
      spellInteger(constants, constants[detail.ranges[0]]), ", ",
      spellInteger(constants, constants[detail.ranges[1]]), ") ");
}

void BodyPrinter::ranges(const Attributes& attributes) {
  if (attributes.detail >= module_.attributeDetails.size()) return;
  const std::vector<Value>& bounds = module_.attributeDetails[attributes.detail].ranges;
  for (std::size_t i = 0; i < bounds.size(); ++i) {
    const Inst& inst = module_.constants[bounds[i]];
    put(i == 0 ? ", !range !{" : ", ", ir::spell(inst.type), ' ', spellInteger(module_.constants, inst));
  }
  if (!bounds.empty()) put('}');
}

void BodyPrinter::nameValues(const Function& function) {
  if (isDump_) {
    for (u32 i = 1; i < names_.size(); ++i) {
      if (body_.insts[i].block != kNone) names_[i] = cat("%v", i);
    }
    return;
  }
  u64 next = 0;
  for (const Parameter& param : function.params) {
    names_[index(param.value)] =
        std::ranges::all_of(param.name, isDigit) ? cat('%', next++) : spellName('%', param.name);
  }
  for (u32 i = 1; i < names_.size(); ++i) {
    const Inst& inst = body_.insts[i];
    if (inst.block != kNone) continue;
    const std::span<const Value> operands = body_.operands(inst);
    const auto isHoisted = [&](Value operand) { return !names_[index(operand)].empty(); };
    if (staysConstant(inst.op) && std::ranges::none_of(operands, isHoisted)) continue;
    hoisted_.emplace_back(Value{i}, next);
    next += inst.op == Op::Aggregate ? operands.size() : 1;
    names_[i] = cat('%', next - 1);
  }
  for (const Value value : body_.order) {
    if (body_[value].op != Op::Param && !body_.typeOf(value).isVoid())
      names_[index(value)] = cat('%', next++);
    if (body_[value].op != Op::Call) continue;
    const std::span<const Attributes> all = body_.attributes(body_[value]);
    for (std::size_t i = 1; i < all.size(); ++i) {
      if (all[i].has(kSwiftError)) errorSlots_.insert(&body_[body_.operands(body_[value])[i]]);
    }
  }
}

void BodyPrinter::signature(const Function& function) {
  attributes(function.resultAttributes, function.resultType);
  put(speller_.type(function.resultType), ' ');
  global({.op = Op::Global, .imm = function.global});
  put('(');
  for (const Parameter& param : function.params) {
    put(&param == function.params.data() ? "" : ", ", speller_.type(param.type), ' ');
    attributes(param.attributes, param.type);
    if (function.hasBody()) {
      value(param.value);
    } else {
      out_.pop_back();
    }
  }
  put(!function.variadic ? ")" : function.params.empty() ? "...)" : ", ...)");

  const Global* self = function.global < module_.globals.size() ? &module_.globals[function.global] : nullptr;
  if (self) put(spellAddressSpace(self->addressSpace));
  const AttributeSet& set = function.attrs;
  const bool hasHints = !isDump_ && function.hasBody();
  for (const AttributeSet::Entry& entry : set.entries()) {
    // LLVM takes optnone only with noinline.
    if (entry.attribute == Attr::OptNone && !set.has(Attr::NoInline)) continue;
    const bool isKept = isForGpuCompiler_ && info(entry.attribute).isQuoted();
    if (info(entry.attribute).printing == AttrInfo::Printing::Always ||
        (hasHints && isHint(entry.attribute)) || isKept)
      put(' ', spell(entry));
  }
  if (isForGpuCompiler_) put(" convergent nounwind");
  if (hasHints && !isForGpuCompiler_ && flushesDenormals(set))
    put(R"( "denormal-fp-math-f32"="preserve-sign,preserve-sign")");
  if (self && self->alignLog2 != kNaturalAlign) put(" align ", u64{1} << self->alignLog2);
}

void BodyPrinter::function(const Function& function, bool isDump) {
  isDump_ = isDump;
  blockPrefix_ = isDump ? "b" : blockPrefixOf(function);
  if (function.hasBody()) nameValues(function);
  signature(function);
  if (!function.hasBody()) return put('\n');
  const bool isLocated = isForGpuCompiler_ && hasLocations(function);
  if (function.personality != kNoValue) {
    put(" personality ");
    typed(function.personality);
  }
  if (isLocated) put(" !dbg !", function.global);
  put(" {\n");
  for (std::size_t i = 0; i < function.slots.size(); ++i) {
    const StackSlot& slot = function.slots[i];
    put("  ; slot ", i, ": ", slot.size, " bytes, align ", u64{1} << slot.alignLog2,
        spellAddressSpace(slot.space), '\n');
  }
  for (BlockId block = 0; block < body_.blocks.size(); ++block) {
    put(blockPrefix_, block, ":\n");
    if (block == 0) {
      for (const auto& [value, number] : hoisted_) hoisted(value, number);
    }
    for (const Value value : body_.instsOf(block)) {
      if (body_[value].op == Op::Param) continue;
      instruction(value);
      if (!isLocated) continue;
      out_.pop_back();
      put(", !dbg !DILocation(line: ", body_.locationOf(value), ", scope: !", function.global, ")\n");
    }
  }
  put("}\n");
}

void BodyPrinter::hoisted(Value value, u64 number) {
  const Inst& inst = body_[value];
  if (inst.op != Op::Aggregate) return instruction(value);
  const bool isVector = inst.type.isVector();
  const std::span<const Value> members = body_.operands(inst);
  for (std::size_t i = 0; i < members.size(); ++i) {
    put("  %", number + i, isVector ? " = insertelement " : " = insertvalue ", speller_.type(inst.type),
        i == 0 ? " poison" : cat(" %", number + i - 1), ", ");
    typed(members[i]);
    put(isVector ? ", i32 " : ", ", i, '\n');
  }
}

void BodyPrinter::instruction(Value value) {
  const Inst& inst = body_[value];
  put(inst.op == Op::Invoke ? "    " : "  ");
  if (!inst.type.isVoid()) put(names_[index(value)], " = ");
  const bool accesses = inst.op == Op::Load || inst.op == Op::Store;
  if (inst.op < Op::Phi || inst.op > Op::Unreachable) {
    generic(inst);
    return put('\n');
  }
  if (inst.op == Op::Phi) {
    put("phi", spellFlags(inst), ' ', speller_.type(inst.type));
    const std::span<const Value> values = body_.operands(inst);
    for (std::size_t i = 0; i < values.size(); ++i) {
      // LLVM wants an entry for each edge.
      const BlockId source = body_.incomingBlocks(inst)[i];
      for (auto edges = isDump_ ? 1 : std::ranges::count(body_.successors(source), inst.block); edges > 0;
           --edges) {
        put(out_.ends_with(" ]") ? ", [ " : " [ ");
        this->value(values[i]);
        put(", %", blockPrefix_, source, " ]");
      }
    }
  } else if (inst.op <= Op::Gep) {
    operation(inst, false);
  } else if (inst.op < Op::Call) {
    memory(inst);
  } else if (inst.op == Op::LandingPad) {
    put("landingpad ", speller_.type(inst.type), inst.aux != 0 ? " cleanup" : "");
    for (const Value clause : body_.operands(inst)) {
      put(body_.typeOf(clause).isAggregate() ? " filter " : " catch ");
      typed(clause);
    }
  } else if (inst.op == Op::Assembly) {
    assembly(inst);
  } else if (inst.op < Op::Br) {
    call(inst);
  } else {
    terminator(inst);
  }
  if (accesses && inst.imm != 0) put(", imm ", static_cast<i32>(inst.imm));
  if (inst.memoryBits != 0) put(", bits ", inst.memoryBits);
  if (inst.space != 0) put(", space ", inst.space);
  put('\n');
}

void BodyPrinter::generic(const Inst& inst) {
  put(spelling(inst.op), spellFlags(inst), ' ', speller_.type(inst.type));
  for (const Value operand : body_.operands(inst)) {
    put(", ");
    typed(operand);
  }
  if (info(inst.op).operands == 0 && inst.constant() != 0) put(", constant ", inst.constant());
  if (inst.aux != 0) put(", aux ", inst.aux);
  if (inst.imm != 0) put(", imm ", static_cast<i32>(inst.imm));
  if (inst.memoryBits != 0) put(", bits ", inst.memoryBits);
  if (inst.space != 0) put(", space ", inst.space);
  if (!hasTrait(inst.op, kTerminator)) return;
  for (const BlockId next : body_.successors(inst.block)) put(", label %", blockPrefix_, next);
}

void BodyPrinter::operation(const Inst& inst, bool isConstant) {
  put(spelling(inst.op), spellFlags(inst), ' ');
  if (inst.op == Op::ICmp) put(spelling(inst.cond()), ' ');
  if (inst.op == Op::FCmp) put(spelling(static_cast<FloatCond>(inst.aux)), ' ');
  if (isConstant) put('(');
  if (inst.op == Op::Gep) put(speller_.type(inst.immType()), ", ");
  const std::span<const Value> operands = body_.operands(inst);
  if (!isConstant && inst.op <= Op::FCmp && operands.size() == 2) {
    typed(operands[0]);
    put(", ");
    value(operands[1]);
  } else {
    typedList(operands);
  }
  if (inst.op >= Op::Trunc && inst.op <= Op::Bitcast) put(" to ", speller_.type(inst.type));
  if (inst.op == Op::ExtractValue || inst.op == Op::InsertValue) put(", ", inst.imm);
  if (inst.op == Op::Shuffle) {
    put(", <", inst.type.lanes(), " x i32> ");
    const char* separator = "<";
    for (const i32 lane : body_.shuffleMask(inst)) {
      put(std::exchange(separator, ", "), "i32 ", lane < 0 ? "poison" : cat(lane));
    }
    put('>');
  }
  if (isConstant) put(')');
}

void BodyPrinter::memory(const Inst& inst) {
  const auto ordering = static_cast<Ordering>(inst.aux);
  const bool atomic = ordering != Ordering::NotAtomic && ordering <= Ordering::SeqCst;
  const bool accesses = inst.op == Op::Load || inst.op == Op::Store;
  put(spelling(inst.op), accesses && atomic ? " atomic" : "", spellFlags(inst),
      inst.op == Op::Fence ? "" : " ");
  if (inst.op == Op::Alloca)
    put(errorSlots_.contains(&inst) ? "swifterror " : "", speller_.type(inst.immType()), ", ");
  if (inst.op == Op::Load) put(speller_.type(inst.type), ", ");
  if (inst.op == Op::AtomicRmw) put(spelling(static_cast<AtomicOp>(inst.imm)), ' ');
  if (inst.op == Op::Store) {
    typedList(std::array{inst.args[1], inst.args[0]});
  } else {
    typedList(body_.operands(inst));
  }
  if (inst.op == Op::VaArg) put(", ", speller_.type(inst.type));
  if (isForGpuCompiler_ && inst.op == Op::Fence && inst.has(kWithinGroup)) put(R"( syncscope("workgroup"))");
  if (atomic) put(' ', spelling(ordering));
  if (inst.op == Op::CmpXchg) put(' ', spelling(failureOrdering(ordering)));
  if (inst.alignLog2 != kNaturalAlign) put(", align ", u64{1} << inst.alignLog2);
  if (inst.op == Op::Alloca && inst.type.isPointer() && inst.type != kPtr) {
    put(',', spellAddressSpace(inst.type.addressSpace()));
  }
  if (inst.op != Op::Load || !inst.has(kHasAttributes)) return;
  const Attributes& loaded = body_.attributes(inst)[0];
  ranges(loaded);
  put(loaded.has(kNonNull) ? ", !nonnull !{}" : "", loaded.has(kNoUndef) ? ", !noundef !{}" : "");
  if (loaded.alignLog2 != kNaturalAlign) put(", !align !{i64 ", u64{1} << loaded.alignLog2, '}');
  if (loaded.detail >= module_.attributeDetails.size()) return;
  if (const u64 bytes = module_.attributeDetails[loaded.detail].dereferenceable; bytes != 0)
    put(", !dereferenceable", loaded.has(kOrNull) ? "_or_null" : "", " !{i64 ", bytes, '}');
}

void BodyPrinter::call(const Inst& inst) {
  const std::span<const Value> arguments = body_.arguments(inst);
  const std::span<const Attributes> all = body_.attributes(inst);
  if (inst.op == Op::Call) put(inst.has(kMustTailCall) ? "musttail " : inst.has(kTailCall) ? "tail " : "");
  put(inst.op == Op::Call && inst.has(kInvoked) ? "invoke" : "call",
      inst.op == Op::Asm ? "" : spellFlags(inst), ' ');
  if (inst.op == Op::Call) put(spell(static_cast<CallConv>(inst.aux)));
  if (!all.empty()) attributes(all[0], inst.type);
  const Value callee = inst.op == Op::Call ? body_.operands(inst)[0] : kNoValue;
  if (const Type pointer = body_.typeOf(callee); pointer.isPointer() && pointer != kPtr) {
    put("addrspace(", pointer.addressSpace(), ") ");
  }
  put(speller_.type(inst.type), ' ');
  if (inst.op == Op::Asm) {
    asmStrings(inst);
  } else if (inst.op == Op::Intrinsic) {
    put(speller_.intrinsic(body_, inst));
  } else {
    if (inst.has(kVariadicCall)) {
      put('(');
      for (std::size_t i = 0; i < inst.imm && i < arguments.size(); ++i)
        put(speller_.type(body_.typeOf(arguments[i])), ", ");
      put("...) ");
    }
    value(callee);
  }
  put(takesSize(inst) ? "(i64 -1, " : "(");
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    put(i == 0 ? "" : ", ", speller_.type(body_.typeOf(arguments[i])), ' ');
    if (!all.empty()) attributes(all[i + 1], body_.typeOf(arguments[i]));
    value(arguments[i]);
  }
  put(')');
  if (inst.op == Op::Call)
    put(inst.has(kReturnsTwiceCall) ? " returns_twice" : "", inst.has(kNoBuiltinCall) ? " nobuiltin" : "");
  // An attribute holds one range only.
  if (!all.empty() && all[0].detail < module_.attributeDetails.size() &&
      module_.attributeDetails[all[0].detail].ranges.size() > 2) {
    ranges(all[0]);
  }
}

void BodyPrinter::assembly(const Inst& inst) {
  const std::span<const Value> operands = body_.operands(inst);
  if (operands.empty() || body_[operands[0]].op != Op::Bytes) return generic(inst);
  const std::string_view constraints = body_.bytes(body_[operands[1]]);
  put("call ", speller_.type(inst.type), " asm ", inst.has(kVolatile) ? "sideeffect " : "",
      (inst.aux & kAlignsStack) != 0 ? "alignstack " : "",
      (inst.aux & kIntelSyntax) != 0 ? "inteldialect " : "", quote(body_.bytes(body_[operands[0]])), ", ",
      quote(constraints), '(');
  std::size_t next = 2;
  for (const Constraint& constraint : parseConstraints(constraints)) {
    if (!constraint.takesArgument() || next == operands.size()) continue;
    put(next == 2 ? "" : ", ", speller_.type(body_.typeOf(operands[next])),
        constraint.isIndirect ? " elementtype(i8) " : " ");
    value(operands[next++]);
  }
  put(')');
}

void BodyPrinter::asmStrings(const Inst& inst) {
  put(inst.has(kVolatile) ? "asm sideeffect" : "asm", R"( "", ")",
      inst.type.isVoid()  ? ""
      : isForGpuCompiler_ ? "=v,"
                          : "=r,");
  for (std::size_t i = 0; i < body_.operands(inst).size(); ++i) put(i == inst.imm ? "0," : "X,");
  put("~{memory}\"");
}

void BodyPrinter::terminator(const Inst& inst) {
  const std::span<const Value> operands = body_.operands(inst);
  const std::span<const BlockId> targets = body_.successors(inst.block);
  if (inst.op == Op::Invoke)
    return put("to label %", blockPrefix_, targets[0], " unwind label %", blockPrefix_, targets[1]);
  put(spelling(inst.op), inst.op == Op::Unreachable ? "" : " ");
  if (inst.op == Op::Switch) {
    typed(operands[0]);
    put(", ");
    label(targets[0]);
    put(" [\n");
    for (std::size_t i = 1; i < operands.size(); ++i) {
      put("    ");
      typed(operands[i]);
      put(", ");
      label(targets[i]);
      put('\n');
    }
    return put("  ]");
  }
  typedList(operands);
  if (inst.op == Op::Ret && operands.empty()) put("void");
  if (inst.op == Op::CondBr || inst.op == Op::IndirectBr) put(inst.op == Op::CondBr ? ", " : ", [");
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (i != 0) put(", ");
    label(targets[i]);
  }
  if (inst.op == Op::IndirectBr) put(']');
  if (const auto likely = static_cast<Likely>(inst.aux); inst.op == Op::CondBr && likely != Likely::Unknown) {
    put(R"(, !prof !{!"branch_weights", )", likely == Likely::True ? "i32 2000, i32 1}" : "i32 1, i32 2000}");
  }
}

}  // namespace lockstep::text
