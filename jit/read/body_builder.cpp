#include "jit/read/body_builder.h"

#include <algorithm>

#include "jit/support/failure.h"

namespace lockstep::read {

using namespace ir;

Annotation Annotation::named(std::string_view name) {
  using enum Kind;
  constexpr std::pair<std::string_view, Kind> kKinds[] = {{"prof", BranchWeights},
                                                          {"fpmath", Accuracy},
                                                          {"range", Range},
                                                          {"noundef", NoUndef},
                                                          {"nonnull", NonNull},
                                                          {"align", Align},
                                                          {"dereferenceable", Dereferenceable},
                                                          {"dereferenceable_or_null", DereferenceableOrNull}};
  if (const std::optional<MetadataKind> node = findMetadataKind(name)) return {Node, *node};
  for (const auto& [spelling, kind] : kKinds) {
    if (spelling == name) return {kind};
  }
  return {};
}

Annotation::Kind Annotation::kindOn(const Inst& inst) const {
  const auto onlyIf = [&](bool applies) { return applies ? kind : Kind::None; };
  switch (kind) {
    case Kind::None:
    case Kind::Node: return onlyIf(inst.op != Op::None);
    case Kind::BranchWeights: return onlyIf(inst.op == Op::CondBr);
    case Kind::Accuracy:
      return onlyIf(inst.op == Op::FDiv ||
                    (inst.op == Op::Intrinsic && intrinsicOf(inst) == Intrinsic::Sqrt));
    case Kind::Range: return onlyIf(inst.op == Op::Load || inst.op == Op::Call || inst.op == Op::Intrinsic);
    case Kind::NoUndef:
    case Kind::NonNull: return onlyIf(inst.op == Op::Load);
    case Kind::Align:
    case Kind::Dereferenceable:
    case Kind::DereferenceableOrNull: return onlyIf(inst.op == Op::Load && inst.type.isPointer());
  }
  __builtin_unreachable();
}

Value addAggregate(Builder& builder, Type type, std::span<const Value> members) {
  Body& body = builder.body();
  const auto isLikeFirst = [&](Value lane) {
    return body[lane].op == Op::Const && body[lane].constant() == body[members[0]].constant();
  };
  if (!type.isVector() || !std::ranges::all_of(members, isLikeFirst))
    return builder.constantAggregate(type, members);
  // The first lane becomes the splat.
  body.insts.resize(index(members[0]) + 1);
  body[members[0]].type = type;
  return members[0];
}

Value addMemberAccess(Builder& builder, const TypeTable& types, Operand outer, std::span<const u64> path,
                      Value member) {
  if (path.empty()) return member != kNoValue ? member : outer.value;
  if (!outer.type.isAggregate() || path[0] >= types[outer.type].count || path[0] >= kNone)
    badInput(types.spell(outer.type), " has no member ", path[0]);
  Operand inner{types[outer.type].member(path[0]), kNoValue};
  if (member == kNoValue || path.size() > 1)
    inner.value = builder.extractValue(inner.type, outer.value, path[0]);
  const Value result = addMemberAccess(builder, types, inner, path.subspan(1), member);
  if (member == kNoValue) return result;
  return builder.append({.op = Op::InsertValue,
                         .type = outer.type,
                         .args = {outer.value, result},
                         .imm = static_cast<u32>(path[0])});
}

Likely likelyOf(u32 weightIfTrue, u32 weightIfFalse) {
  // A branch is lopsided when one side outweighs the other by this factor.
  constexpr u64 kLopsided = 16;
  if (weightIfTrue == weightIfFalse) return Likely::Unknown;
  if (weightIfTrue >= weightIfFalse * kLopsided) return Likely::True;
  return weightIfFalse >= weightIfTrue * kLopsided ? Likely::False : Likely::Unknown;
}

u16 flagsOfSyncScope(std::string_view scope) {
  const auto names = [&](std::string_view word) { return scope.find(word) != std::string_view::npos; };
  return names("workgroup") || names("wavefront") || names("singlethread") ? kWithinGroup : 0;
}

Ordering covering(Ordering success, Ordering failure) {
  if (success == Ordering::Release && failure == Ordering::Acquire) return Ordering::AcqRel;
  return std::max(success, failure);
}

std::optional<AtomicOp> findAtomicOp(std::string_view name) {
  for (u8 op = 0; op <= static_cast<u8>(AtomicOp::UDecWrap); ++op) {
    if (name == spelling(AtomicOp{op})) return AtomicOp{op};
  }
  if (listsWord("usub_cond usub_sat fmaximum fminimum", name)) unsupported(cat("atomicrmw ", name));
  return std::nullopt;
}

void BodyBuilder::begin() {
  scratch_.clear();
  scratch_.params.clear();
  scratch_.attachments.clear();
  scratch_.variableNames.clear();
  scratch_.personality = kNoValue;
  scratch_.location = 0;
  laneSums_.clear();
  builder_.setBlock(builder_.addBlock());
}

std::optional<Complaint> BodyBuilder::finish(Function& function, Verifier& verifier) {
  upgrade::dropIfUnused(scratch_, laneSums_);
  scratch_.seal();
  static_cast<Body&>(function) = scratch_;
  function.personality = scratch_.personality;
  function.location = scratch_.location;
  for (std::size_t i = 0; i < function.params.size(); ++i)
    function.params[i].value = scratch_.params[i].value;
  if (std::optional<Complaint> complaint = verifier.checkFunction(function)) {
    // A lazy module lives on, and must not take this for a body that has been read.
    function.clear();
    return complaint;
  }
  function.attachments.insert(function.attachments.end(), scratch_.attachments.begin(),
                              scratch_.attachments.end());
  function.variableNames = scratch_.variableNames;
  return std::nullopt;
}

Attributes& BodyBuilder::resultAttributes(Value value) {
  Inst& inst = scratch_[value];
  if (!inst.has(kHasAttributes)) {
    callAttributes_.assign(inst.op == Op::Load ? 1 : 1 + scratch_.arguments(inst).size(), {});
    builder_.setAttributes(inst, callAttributes_);
  }
  return scratch_.attributeLists[index(inst.args[2])];
}

void BodyBuilder::addPromise(Value value, Annotation::Kind kind, u64 bytes) {
  using enum Annotation::Kind;
  Attributes& attributes = resultAttributes(value);
  if (kind == NoUndef || kind == NonNull) {
    attributes.flags |= kind == NoUndef ? kNoUndef : kNonNull;
  } else if (kind == Align) {
    if (isPowerOfTwo(bytes) && fitsUnsigned(bytes, 32)) attributes.alignLog2 = floorLog2(bytes);
  } else if (bytes != 0 && attributes.detail == 0) {
    attributes.detail = details_.intern({.dereferenceable = bytes});
    if (kind == DereferenceableOrNull) attributes.flags |= kOrNull;
  }
}

}  // namespace lockstep::read
