#include "jit/text/spelling.h"

#include <algorithm>

#include "jit/ir/intrinsics.h"
#include "jit/support/strings.h"
#include "jit/text/lexer.h"

namespace lockstep::text {

using namespace ir;

namespace {

constexpr std::size_t kLongType = 80;

std::string_view r600Spelling(Intrinsic id) {
  switch (id) {
    case Intrinsic::WorkItemX: return "r600.read.tidig.x";
    case Intrinsic::WorkItemY: return "r600.read.tidig.y";
    case Intrinsic::WorkItemZ: return "r600.read.tidig.z";
    case Intrinsic::WorkGroupX: return "r600.read.tgid.x";
    case Intrinsic::WorkGroupY: return "r600.read.tgid.y";
    case Intrinsic::WorkGroupZ: return "r600.read.tgid.z";
    case Intrinsic::Barrier: return "r600.group.barrier";
    default: return info(id).spelling;
  }
}

/// Some gained their suffixes after LLVM 14, with further types. Every version reads the first type without.
bool hasSuffixes(Intrinsic id, Type firstArgument, Type result) {
  using enum Intrinsic;
  switch (id) {
    case ReturnAddress:
    case SetJump:
    case LongJump:
    case ThreadPointer:
    case ClearCache:
    case DspControl:
    case DispatchPacket:
    case ImplicitArguments:
    case KernelArguments:
    case IsLocal:
    case IsPrivate: return false;
    case VaStart:
    case VaEnd:
    case VaCopy:
    case StackRestore:
    case TypeIdFor: return firstArgument != kPtr;
    case StackSave: return result != kPtr;
    case MulI24:
    case MulU24:
    case ReadFirstLane:
    case ReadLane:
    case WriteLane: return result != kI32;
    default: return (info(id).traits & (kDsp | kX86)) == 0;
  }
}

}  // namespace

std::string quote(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string out = "\"";
  for (const char byte : bytes) {
    if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\') {
      out += byte;
    } else {
      append(out, '\\', kDigits[(byte >> 4) & 15], kDigits[byte & 15]);
    }
  }
  return out + '"';
}

std::string spellName(char sigil, std::string_view name) {
  const bool plain = !name.empty() && !isDigit(name[0]) && std::ranges::all_of(name, isNameCharacter);
  return plain ? cat(sigil, name) : cat(sigil, quote(name));
}

std::string_view spell(Linkage linkage) {
  constexpr std::string_view kNames[] = {
      "",          "internal ",     "private ", "weak ",        "weak_odr ",
      "linkonce ", "linkonce_odr ", "common ",  "extern_weak ", "available_externally ",
      "appending "};
  return kNames[static_cast<u8>(linkage)];
}

std::string_view spell(CallConv callConv) {
  constexpr std::string_view kNames[] = {"",
                                         "fastcc ",
                                         "coldcc ",
                                         "tailcc ",
                                         "swiftcc ",
                                         "preserve_mostcc ",
                                         "preserve_allcc ",
                                         "preserve_nonecc ",
                                         "amdgpu_kernel "};
  return kNames[static_cast<u8>(callConv)];
}

std::string spellFlags(const Inst& inst) {
  const bool isInexact = inst.has(kInexactMath);
  const std::pair<InstFlag, const char*> kNames[] = {{kInBounds, isInexact ? " afn" : " inbounds"},
                                                     {kNuw, " nuw"},
                                                     {kNsw, inst.op == Op::Gep ? " nusw" : " nsw"},
                                                     {kExact, " exact"},
                                                     {kDisjoint, " disjoint"},
                                                     {kNonNeg, isInexact ? " reassoc" : " nneg"},
                                                     {kSameSign, isInexact ? " arcp" : " samesign"},
                                                     {kVolatile, " volatile"},
                                                     {kNoNans, " nnan"},
                                                     {kNoInfs, " ninf"},
                                                     {kNoSignedZeros, " nsz"},
                                                     {kContract, " contract"}};
  u16 flags = inst.flags;
  if (inst.op == Op::Call)
    flags &= ~(kVariadicCall | kTailCall | kMustTailCall | kInvoked | kReturnsTwiceCall);
  if (inst.op == Op::CmpXchg) flags &= ~kWeakExchange;
  std::string out = inst.op == Op::CmpXchg && inst.has(kWeakExchange) ? " weak" : "";
  for (const auto& [flag, name] : kNames) {
    if ((flags & flag) != 0) out += name;
  }
  return out;
}

std::string spellAddressSpace(u32 space) { return space == 0 ? "" : cat(" addrspace(", space, ')'); }

bool takesSize(const Inst& call) {
  return call.op == Op::Intrinsic &&
         (intrinsicOf(call) == Intrinsic::LifetimeStart || intrinsicOf(call) == Intrinsic::LifetimeEnd);
}

Speller::Speller(const Module& module, bool namesLongTypes)
    : module_(module), namesLongTypes_(namesLongTypes), composites_(module.types.all().size()) {
  for (const CompositeType& composite : module.types.all()) {
    if (composite.kind == Type::Kind::Opaque) opaqueNames_.insert(composite.spelling);
  }
}

std::string Speller::type(Type type) {
  if (type.kind() < Type::Kind::Array || type.tableIndex() >= composites_.size()) return ir::spell(type);
  if (!namesLongTypes_) return module_.types.spell(type);
  std::string& known = composites_[type.tableIndex()];
  if (known.empty()) known = spellComposite(type);
  return known;
}

std::string Speller::spellComposite(Type composite) {
  const CompositeType& parts = module_.types[composite];
  if (parts.kind == Type::Kind::Array) return cat('[', parts.count, " x ", type(parts.members[0]), ']');
  std::string name;
  std::string definition = "opaque";
  if (parts.kind == Type::Kind::Opaque) {
    if (!parts.spelling.starts_with('%')) return parts.spelling;
    name = spellName('%', std::string_view(parts.spelling).substr(1));
  } else {
    std::string fields;
    for (const Type field : parts.members) append(fields, fields.empty() ? " " : ", ", type(field));
    definition = cat(parts.packed ? "<{" : "{", fields, fields.empty() ? "" : " ", parts.packed ? "}>" : "}");
    if (definition.size() <= kLongType) return definition;
    do name = cat("%struct.", namedCount_++);
    while (opaqueNames_.contains(name));
  }
  append(typeDefinitions_, name, " = type ", definition, '\n');
  return name;
}

std::string Speller::suffix(Type type) const {
  if (type.isVector()) return cat('v', type.lanes(), suffix(type.element()));
  if (type.isBfloat()) return "bf16";
  if (type.kind() < Type::Kind::Array)
    return cat(type.isInt() ? 'i' : type.isFloat() ? 'f' : 'p', type.bits());
  const CompositeType& parts = module_.types[type];
  std::string members;
  for (const Type member : parts.members) members += suffix(member);
  return parts.kind == Type::Kind::Array ? cat('a', parts.count, members) : cat("sl_", members, 's');
}

std::string Speller::intrinsic(const Body& body, const Inst& call) {
  const Intrinsic id = intrinsicOf(call);
  const IntrinsicInfo& about = info(id);
  const std::span<const Value> arguments = body.operands(call);
  std::string name = cat("@llvm.", module_.triple.starts_with("r600") ? r600Spelling(id) : about.spelling);

  bool sawOverloaded = false;
  const auto addSuffix = [&](char letter, Type type) {
    const bool repeats = letter == 'I' || letter == 'F' || letter == 'T';
    if (repeats ? !sawOverloaded : std::string_view("JGPnp").find(letter) != std::string_view::npos) {
      append(name, '.', suffix(type));
    }
    sawOverloaded = sawOverloaded || repeats;
  };
  if (hasSuffixes(id, arguments.empty() ? kVoid : body.typeOf(arguments[0]), call.type)) {
    if (id != Intrinsic::ThreadLocalAddress) addSuffix(about.signature[0], call.type);
    for (std::size_t i = 0; i < arguments.size() && i + 2 < about.signature.size(); ++i) {
      // The names of these two leave out their pointer.
      if (about.signature[i + 2] == 'p' && (id == Intrinsic::ExpandLoad || id == Intrinsic::CompressStore))
        continue;
      addSuffix(about.signature[i + 2], body.typeOf(arguments[i]));
    }
  }
  if (about.signature.starts_with("x:")) append(name, '.', suffix(module_.types[call.type].members[1]));

  if (declared_.insert(name).second) {
    std::string params = takesSize(call) ? "i64" : "";
    for (const Value argument : arguments)
      append(params, params.empty() ? "" : ", ", type(body.typeOf(argument)));
    append(declarations_, "declare ", type(call.type), ' ', name, '(', params, ")\n");
  }
  return name;
}

}  // namespace lockstep::text
