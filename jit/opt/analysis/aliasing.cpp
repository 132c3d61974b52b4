// A pointer's origin is what is left of it without its offsets. Phis and selects that feed each other form a
// class. If all that flows into a class has one origin, that is the class's too. Otherwise each of them
// counts as captured, and the class as a pointer from outside.
#include "jit/opt/analysis/aliasing.h"

#include <algorithm>

#include "jit/opt/analysis/type_tags.h"
#include "jit/opt/graph/combine.h"

namespace lockstep::opt {
namespace {

using Reach = Effects::Reach;

constexpr unsigned kMaxOffsetChain = 8;

bool isScalarPointer(Type type) { return type.isPointer() && !type.isVector(); }
bool isMerge(const Inst& inst) {
  return (inst.op == Op::Phi || inst.op == Op::Select) && isScalarPointer(inst.type);
}

}  // namespace

Aliasing::Aliasing(const Graph& graph, bool followsParameters)
    : g_(graph), origins_(graph.valueCount()), captured_(graph.valueCount()) {
  std::vector<Value> merges;
  std::vector<Value> sums;
  std::vector<Value> users;
  bool hasLocals = followsParameters;
  for (const BlockId block : g_.order()) {
    for (const Value value : g_.insts(block)) {
      const Inst& inst = g_[value];
      if (inst.type.isPointer()) {
        hasLocals = hasLocals || kindOf(value) == Kind::Local;
        if (inst.op == Op::Add) origins_[index(sums.emplace_back(value))] = originOf(inst.args[0]);
        if (isMerge(inst)) merges.push_back(value);
      }
      // Before the first local, only a phi can hold one, from a later round.
      if ((hasLocals || !merges.empty()) && inst.op != Op::Add && inst.op != Op::ICmp && !isMerge(inst))
        users.push_back(value);
    }
  }
  if (!merges.empty()) findOrigins(merges, sums);
  for (const Value user : hasLocals ? std::span(users) : std::span<Value>()) noteCaptures(user);
}

Value Aliasing::originOf(Value pointer) const {
  for (unsigned step = 0; step < kMaxOffsetChain; ++step) {
    if (index(pointer) < origins_.size() && origins_[index(pointer)] != kNoValue)
      return origins_[index(pointer)];
    if (g_[pointer].op != Op::Add) return pointer;
    pointer = g_[pointer].args[0];
  }
  return kNoValue;
}

void Aliasing::findOrigins(std::span<const Value> merges, std::span<const Value> sums) {
  struct Class {
    Value parent = kNoValue;
    Value origin = kNoValue;
    bool isMixed = false;
  };
  std::vector<Class> classes(origins_.size());
  const auto find = [&](Value merge) {
    while (classes[index(merge)].parent != kNoValue) {
      Value& parent = classes[index(merge)].parent;
      if (classes[index(parent)].parent != kNoValue) parent = classes[index(parent)].parent;
      merge = parent;
    }
    return merge;
  };
  const auto forEachInput = [&](const auto& visit) {
    for (const Value merge : merges) {
      for (const Value input : g_.operands(merge).subspan(g_[merge].op == Op::Select ? 1 : 0)) {
        if (g_[input].op != Op::Undef) visit(find(merge), originOf(input));
      }
    }
  };
  forEachInput([&](Value root, Value input) {
    if (isMerge(g_[input]) && find(input) != root) classes[index(find(input))].parent = root;
  });
  forEachInput([&](Value root, Value input) {
    if (isMerge(g_[input])) return;
    Class& it = classes[index(root)];
    it.isMixed = it.isMixed || input == kNoValue || (it.origin != kNoValue && it.origin != input);
    it.origin = input;
  });
  forEachInput([&](Value root, Value input) {
    if (classes[index(root)].isMixed) captured_[index(input)] = true;
  });
  for (const Value merge : merges) {
    const Class& it = classes[index(find(merge))];
    origins_[index(merge)] = it.isMixed || it.origin == kNoValue ? merge : it.origin;
  }
  for (const Value sum : sums) {
    if (Value& origin = origins_[index(sum)]; isMerge(g_[origin])) origin = origins_[index(origin)];
  }
}

void Aliasing::noteCaptures(Value user) {
  const Inst& inst = g_[user];
  const std::span<const Value> arguments = g_.body().arguments(inst);
  for (std::size_t i = isPlainAccess(inst) ? 1 : 0; i < arguments.size(); ++i) {
    if (!isScalarPointer(g_.typeOf(arguments[i]))) continue;
    const Value origin = originOf(arguments[i]);
    if (captured_[index(origin)]) continue;
    const bool isCopied = inst.op == Op::Call && inst.has(ir::kHasAttributes) &&
                          g_.body().attributes(inst)[i + 1].has(ir::kByVal);
    if (!isCopied && effectsOf(g_, user).captures(i)) captured_[index(origin)] = true;
  }
}

Aliasing::Kind Aliasing::kindOf(Value origin) const {
  const Inst& inst = g_[origin];
  switch (inst.op) {
    case Op::Alloca: return Kind::Local;
    case Op::Param: {
      const ir::Attributes& attributes = g_.source().params[inst.imm].attributes;
      return attributes.has(ir::kNoAlias) || attributes.has(ir::kByVal) ? Kind::Local : Kind::Parameter;
    }
    case Op::Call:
      return inst.has(ir::kHasAttributes) && g_.body().attributes(inst)[0].has(ir::kNoAlias) ? Kind::Local
                                                                                             : Kind::Outside;
    case Op::Global: {
      const ir::Global& global = g_.context.module.globals[inst.imm];
      if (global.kind != ir::Global::Kind::Variable || !global.section.empty()) return Kind::Parameter;
      return global.defined && !g_.context.mayBeReplaced(global) ? Kind::Global : Kind::Declared;
    }
    case Op::Phi:
    case Op::Select:
      return index(origin) < origins_.size() && origins_[index(origin)] == origin ? Kind::Outside
                                                                                  : Kind::Unknown;
    case Op::Load:
    case Op::IntToPtr:
    case Op::ExtractValue:
    case Op::AddrSpaceCast:
    case Op::Intrinsic: return Kind::Outside;
    default: return Kind::Unknown;
  }
}

bool Aliasing::isInFrame(Value origin) const {
  const Inst& inst = g_[origin];
  return inst.op == Op::Alloca ||
         (inst.op == Op::Param && g_.source().params[inst.imm].attributes.has(ir::kByVal));
}

bool Aliasing::isPrivate(Value origin) const { return kindOf(origin) == Kind::Local && !isCaptured(origin); }

Location Aliasing::locate(Value pointer, u64 size, u32 tag) const {
  const auto [base, offset] = splitDisplacement(g_, pointer);
  return {base, offset, size, originOf(base), tag};
}

Location Aliasing::accessedBy(Value access) const {
  const Inst& inst = g_[access];
  if (inst.op == Op::Intrinsic) {
    const Value length = g_.operands(access)[2];
    return locate(g_.operands(access)[0],
                  isSmallConstant(g_[length]) ? g_.f.facts(length).ones : Location::kUnknownSize);
  }
  const Type type = inst.op == Op::Load ? inst.type : g_.typeOf(inst.args[1]);
  return locate(inst.args[0], g_.context.layout.storeSize(type), g_.note(access).tag);
}

bool Aliasing::tagsMayAlias(u32 a, u32 b) const {
  if (a == b || a == kNone || b == kNone) return true;
  const auto [entry, isNew] = tagPairs_.try_emplace(u64{a} << 32 | b);
  if (isNew) entry->second = typeTagsMayAlias(g_.context.module, a, b);
  return entry->second;
}

bool Aliasing::mayAlias(const Location& a, const Location& b) const {
  if (a.base == b.base) {
    if (a.size == Location::kUnknownSize || b.size == Location::kUnknownSize) return true;
    const u64 mask = lowMask(g_.context.indexType(g_.typeOf(a.base)).bits());
    const u64 distance = static_cast<u64>(b.offset) - a.offset;
    return (distance & mask) < a.size || (-distance & mask) < b.size;
  }
  if (a.origin != b.origin) {
    const auto [low, high] = std::minmax({kindOf(a.origin), kindOf(b.origin)});
    if (high == Kind::Local && low >= Kind::Parameter) return false;
    if (high == Kind::Global && low >= Kind::Declared) return false;
    if (low == Kind::Outside && (isPrivate(a.origin) || isPrivate(b.origin))) return false;
  }
  // Front ends and people both read one variable as two types, and mean it.
  return (a.origin == b.origin && isInFrame(a.origin)) || tagsMayAlias(a.tag, b.tag);
}

bool Aliasing::mayReach(Value inst, const Effects& effects, bool writes, const Location& location) const {
  const Reach reach = writes ? effects.writes : effects.reads;
  if (reach == Reach::None) return false;
  // A noalias parameter says nothing of what other work-items or threads write before a barrier.
  const bool isOwn = isPrivate(location.origin) && g_[location.origin].op != Op::Param;
  if (reach == Reach::Any && !isOwn &&
      (g_[inst].op != Op::Call || !isPrivate(location.origin) || g_.context.machine.runsInWaves))
    return true;
  const std::span<const Value> arguments = g_.body().arguments(g_[inst]);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (!isScalarPointer(g_.typeOf(arguments[i])) || (writes && !effects.writesThrough(i))) continue;
    if (mayAlias(locate(arguments[i]), location)) return true;
  }
  return false;
}

bool Aliasing::mayWrite(Value inst, const Location& location) const {
  if (const Inst& origin = g_[location.origin];
      origin.op == Op::Global && g_.context.module.globals[origin.imm].constant)
    return false;
  if ((g_[inst].op == Op::Store && isPlainAccess(g_[inst])) || isTransfer(g_, inst))
    return mayAlias(accessedBy(inst), location);
  const Effects effects = effectsOf(g_, inst);
  const bool mayBeErrno = kindOf(location.origin) < Kind::Global && location.size != 8;
  return (effects.setsErrno && mayBeErrno) || mayReach(inst, effects, true, location);
}

bool Aliasing::mayRead(Value inst, const Location& location) const {
  if (g_[inst].op == Op::Load && isPlainAccess(g_[inst])) return mayAlias(accessedBy(inst), location);
  if (isTransfer(g_, inst)) {
    return intrinsicOf(g_[inst]) != ir::Intrinsic::Memset &&
           mayAlias(locate(g_.operands(inst)[1], accessedBy(inst).size), location);
  }
  return mayReach(inst, effectsOf(g_, inst), false, location);
}

std::optional<u64> sizeOfAlloca(const Graph& g, Value alloca) {
  const Inst& inst = g[alloca];
  const u64 size = g.context.layout.allocSize(inst.immType());
  if (!isSmallConstant(g[inst.args[0]]) || !g.f.fitsIn(inst.args[0], 31) || !fitsUnsigned(size, 31))
    return std::nullopt;
  return size * g.f.facts(inst.args[0]).ones;
}

std::optional<u8> readableAlignment(const Graph& g, Value pointer, u64 size) {
  const auto [base, offset] = splitDisplacement(g, pointer);
  const Inst& inst = g[base];
  const ir::TypeLayout& layout = g.context.layout;
  u64 extent = 0;
  u8 alignLog2 = ir::kNaturalAlign;
  Type type;
  if (inst.op == Op::Alloca) {
    // One in another block may be given back by a stackrestore.
    extent = inst.block == 0 ? sizeOfAlloca(g, base).value_or(0) : 0;
    alignLog2 = inst.alignLog2;
    type = inst.immType();
  } else if (inst.op == Op::Global) {
    const ir::Global& global = g.context.module.globals[inst.imm];
    if (global.kind != ir::Global::Kind::Variable || !global.defined || global.isInterposable())
      return std::nullopt;
    type = global.valueType;
    extent = layout.allocSize(type);
    alignLog2 = global.alignLog2;
  } else if (inst.op == Op::Param) {
    const ir::Attributes& attributes = g.source().params[inst.imm].attributes;
    const ir::AttributeDetail& detail = g.context.module.attributeDetails[attributes.detail];
    extent = attributes.has(ir::kByVal)    ? layout.allocSize(detail.pointee)
             : attributes.has(ir::kOrNull) ? 0
                                           : detail.dereferenceable;
    alignLog2 = attributes.alignLog2;
  }
  if (offset < 0 || size > extent || static_cast<u64>(offset) > extent - size) return std::nullopt;
  if (alignLog2 == ir::kNaturalAlign) alignLog2 = type.isVoid() ? 0 : floorLog2(layout.alignment(type));
  return std::min<int>(alignLog2, std::countr_zero(static_cast<u64>(offset)));
}

}  // namespace lockstep::opt
