#include "isel/lower/lowering.h"

#include <algorithm>

#include "jit/ir/attributes.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::isel::lower {
namespace {

/// If `block` ends in a `tail` call and a jump to a block that only returns its result: that return, as it
/// would stand after the call.
std::optional<Inst> returnAfterTailCall(const ir::Function& function, BlockId block) {
  const std::span<const Value> here = function.instsOf(block);
  const std::span<const Value> there = function.instsOf(function.successors(block)[0]);
  Inst ret = function[there.back()];
  if (here.size() < 2 || ret.op != Op::Ret) return std::nullopt;
  const Value call = here[here.size() - 2];
  if (function[call].op != Op::Call || !function[call].has(ir::kTailCall)) return std::nullopt;
  if (function.operands(ret).empty()) return there.size() == 1 ? std::optional(ret) : std::nullopt;

  const Inst& phi = function[there[0]];
  if (there.size() != 2 || phi.op != Op::Phi || function.operands(ret)[0] != there[0]) return std::nullopt;
  // Its list of operands becomes the phi's entry for this block.
  const std::span<const BlockId> sources = function.incomingBlocks(phi);
  ret.args[0] =
      static_cast<Value>(index(phi.args[0]) + (std::ranges::find(sources, block) - sources.begin()));
  return function.operands(ret)[0] == call ? std::optional(ret) : std::nullopt;
}

}  // namespace

Type Lowering::lowered(Type type) const {
  if (type.isInt() || type.isVoid()) return type;
  if (type.isPointer()) {
    // Microsoft's __ptr32, which LLVM has on any x86.
    if (f_.traits().hasSegments && (type.addressSpace() == 270 || type.addressSpace() == 271))
      unsupported(cat("the address space ", type.addressSpace()));
    if (type.addressSpace() != 0 && f_.traits().isGpu) checkGpuSpace(type.addressSpace());
    return type.withIntBits(layout_.data().scalarBits(type));
  }
  if (type.isFloat()) return f_.traits().hasFloat(type.bits()) ? type : type.withIntBits(type.bits());
  unsupported(cat("the type ", module_.types.spell(type)));
}

std::size_t Lowering::leafCount(Type type) const {
  if (!type.isAggregate()) return type.isVoid() ? 0 : 1;
  if (layout_.storeSize(type) == 0) return 0;
  const std::size_t count = firstLeaf(type, std::min<u64>(module_.types[type].count, kMaxAggregateParts + 1));
  if (count > kMaxAggregateParts) unsupported(cat("a value with more than ", kMaxAggregateParts, " scalars"));
  return count;
}

void Lowering::appendLeaves(Type type, u64 offset, std::vector<Leaf>& leaves) const {
  if (!type.isAggregate()) return leaves.push_back({lowered(type), offset, type});
  if (layout_.storeSize(type) == 0) return;
  const ir::CompositeType& composite = module_.types[type];
  for (u64 i = 0; i < composite.count; ++i)
    appendLeaves(composite.member(i), offset + layout_.memberOffset(type, i), leaves);
}

std::vector<Lowering::Leaf> Lowering::leavesOf(Type type) const {
  std::vector<Leaf> leaves;
  if (leafCount(type) != 0) appendLeaves(type, 0, leaves);
  return leaves;
}

std::size_t Lowering::firstLeaf(Type aggregate, u32 member) const {
  const ir::CompositeType& composite = module_.types[aggregate];
  if (aggregate.kind() == Type::Kind::Array) return member * leafCount(composite.members[0]);
  auto known = firstLeaves_.find(aggregate.tableIndex());
  if (known == firstLeaves_.end()) {
    std::vector<std::size_t> firsts{0};
    for (const Type field : composite.members) firsts.push_back(firsts.back() + leafCount(field));
    known = firstLeaves_.emplace(aggregate.tableIndex(), std::move(firsts)).first;
  }
  return known->second[member];
}

void Lowering::splitType(Type type, std::vector<Type>& parts) {
  if (!type.isAggregate()) return parts.push_back(lowered(type));
  for (const Leaf& leaf : leavesOf(type)) parts.push_back(leaf.type);
}

void Lowering::lowerConstant(Value value, const Inst& inst) {
  if (inst.op == Op::Const) return define(value, f_.constant(lowered(inst.type), inst.constant()));
  if (inst.op == Op::WideConst)
    return define(value, f_.wideConstant(lowered(inst.type), source().words(inst)));
  Values made;
  if (inst.op == Op::Aggregate) {
    leafCount(inst.type);
    for (const Value member : source().operands(inst)) appendParts(member, made);
    if (inst.type.isVector()) made = {f_.vector(lowered(inst.type), made)};
    return define(value, made);
  }
  for (const Leaf& leaf : leavesOf(inst.type)) {
    if (inst.op == Op::Undef || inst.op == Op::Poison) {
      made.push_back(f_.undef(leaf.type));
    } else {
      made.push_back(f_.constant(leaf.type, inst.op == Op::Bytes ? source().bytes(inst)[leaf.offset] : 0));
    }
  }
  define(value, made);
}

Value Lowering::lowerGep(const Inst& inst) {
  const Type type = lowered(inst.type);
  const auto widened = [&](Value operand) {
    const Value number = get(operand);
    if (f_.typeOf(number).isVector()) return f_.resize(number, type, true);
    return f_.splat(type, f_.resize(number, type.element(), true));
  };
  const std::span<const Value> operands = source().operands(inst);
  Value address = widened(operands[0]);
  // Constant terms are summed apart and added last, where a load or store can take them.
  u64 offset = 0;
  const auto peel = [&](Value& term, u64 scale) {
    const Inst& sum = f_.def(term);
    if (sum.op != Op::Add || !isSmallConstant(f_.def(sum.args[1]))) return;
    offset += f_.def(sum.args[1]).constant() * scale;
    term = sum.args[0];
  };
  peel(address, 1);
  Type indexed = inst.immType();
  for (std::size_t i = 1; i < operands.size(); ++i) {
    if (i > 1 && indexed.kind() == Type::Kind::Struct) {
      const u64 field = source()[operands[i]].constant();
      offset += layout_.memberOffset(indexed, field);
      indexed = module_.types[indexed].members[field];
      continue;
    }
    if (i > 1) indexed = indexed.isVector() ? indexed.element() : module_.types[indexed].members[0];
    const u64 stride = layout_.allocSize(indexed);
    if (const Inst& step = source()[operands[i]]; step.op == Op::Const) {
      offset += step.constant() * stride;
    } else {
      address = f_.add(address, f_.mul(widened(operands[i]), stride));
    }
  }
  return offset == 0 ? address : f_.add(address, offset);
}

void Lowering::lowerOperation(Value value, const Inst& inst) {
  if (inst.op == Op::VaArg && inst.type.isAggregate())
    unsupported(cat("va_arg of ", module_.types.spell(inst.type)));
  Inst copy = translated(inst);
  copy.type = lowered(inst.type);
  copy.flags &= ir::kExact | ir::kDisjoint;
  switch (inst.op) {
    case Op::PtrToInt:
    case Op::IntToPtr: return define(value, f_.resize(copy.args[0], copy.type));
    case Op::VaArg:
      copy.type = abiType(inst.type, {});
      copy.alignLog2 = abiAttributes(inst.type, {}).alignLog2;
      return define(value, fromAbiType(f_.emit(copy), inst.type));
    case Op::AddrSpaceCast:
      copy.imm = source().typeOf(inst.args[0]).addressSpace();
      copy.space = ir::loweredSpace(inst.type.addressSpace());
      break;
    case Op::ExtractElement:
    case Op::InsertElement: {
      Value& lane = copy.args[info(inst.op).operands - 1];
      lane = f_.resize(lane, ir::kI32);
      break;
    }
    case Op::Shuffle:
      return define(value, f_.shuffle(copy.args[0], copy.args[1], source().shuffleMask(inst)));
    default: break;
  }
  define(value, f_.emit(copy));
}

void Lowering::visit(Value value, const Inst& inst) {
  switch (inst.op) {
    case Op::Const:
    case Op::WideConst:
    case Op::Zero:
    case Op::Undef:
    case Op::Poison:
    case Op::Bytes:
    case Op::Aggregate: return lowerConstant(value, inst);
    case Op::Param: return lowerParam(value, inst);
    case Op::Call: {
      Inst call = inst;
      if (call.has(ir::kMustTailCall)) checkStackGuard();
      if (source().attrs.value(ir::Attr::DisableTailCalls) == "true") call.flags &= ~ir::kTailCall;
      return lowerCall(value, call);
    }
    case Op::Ret: checkStackGuard(); return lowerReturn(inst);
    case Op::Intrinsic:
      if (intrinsicOf(inst) != ir::Intrinsic::TypeIdFor) return lowerIntrinsic(value, inst);
      return define(value, f_.constant(ir::kI32, typeId(source().operands(inst)[0])));
    case Op::Invoke: return lowerInvoke();
    case Op::LandingPad: return lowerLandingPad(value);
    case Op::Resume: return lowerResume(inst);
    case Op::Switch: return lowerSwitch(inst);
    case Op::CondBr: return lowerBranch(value, inst);
    case Op::Br: {
      // A return of its own lets the call become a jump.
      const std::optional<Inst> ret = f_.traits().hasTailCalls && guardSlot_ == ir::kNoValue
                                          ? returnAfterTailCall(source(), inst.block)
                                          : std::nullopt;
      return ret ? lowerReturn(*ret) : Rewriter::visit(value, inst);
    }
    case Op::Unreachable: return Rewriter::visit(value, inst);
    case Op::BlockAddress: return define(value, f_.constant(lowered(inst.type), inst.constant() + 1));
    case Op::IndirectBr: return lowerIndirectBranch(inst);
    case Op::AtomicRmw:
    case Op::CmpXchg:
    case Op::Fence: return lowerAtomic(value, inst);
    case Op::Alloca: return define(value, lowerAlloca(inst));
    case Op::Load:
    case Op::Store: {
      if (inst.aux != 0) return lowerAtomic(value, inst);
      const Type type = inst.op == Op::Load ? inst.type : source().typeOf(inst.args[1]);
      const u8 alignLog2 =
          inst.alignLog2 != ir::kNaturalAlign ? inst.alignLog2 : floorLog2(layout_.alignment(type));
      const Access access = accessThrough(inst.args[0], alignLog2, inst.flags & ir::kVolatile);
      return inst.op == Op::Load ? loadValue(value, type, access) : storeValue(inst.args[1], access);
    }
    case Op::ExtractValue: {
      const u32 first = firstLeaf(source().typeOf(inst.args[0]), inst.imm);
      return define(value, member(inst.args[0], first, leafCount(inst.type)));
    }
    case Op::InsertValue:
      return define(value, withMember(inst.args[0], firstLeaf(inst.type, inst.imm), listOf(inst.args[1])));
    case Op::Asm: {
      if (inst.type.isVoid()) return;
      if (inst.imm == kNone) return lowerConstant(value, {.op = Op::Zero, .type = inst.type});
      const Value input = get(source().operands(inst)[inst.imm]);
      const bool sameSize = f_.typeOf(input).totalBits() == lowered(inst.type).totalBits();
      return define(value,
                    sameSize ? f_.bitcast(input, lowered(inst.type)) : f_.resize(input, lowered(inst.type)));
    }
    case Op::Select:
    case Op::Freeze: {
      if (!inst.type.isAggregate()) break;
      Values made = copyParts(inst.args[inst.op == Op::Select ? 1 : 0]);
      for (std::size_t i = 0; i < made.size(); ++i) {
        const Value other = inst.op == Op::Select ? parts(inst.args[2])[i] : ir::kNoValue;
        made[i] = inst.op == Op::Select ? f_.select(get(inst.args[0]), made[i], other)
                                        : f_.unary(Op::Freeze, made[i]);
      }
      return define(value, made);
    }
    default: break;
  }

  // A constant expression is translated once, so whatever code it needs goes where every use can see it.
  ir::Builder& builder = f_.builder();
  const BlockId here = builder.currentBlock();
  if (inst.block == kNone) builder.setBlock(0);
  if (inst.op == Op::Global) {
    lowerGlobal(value, inst);
  } else if (inst.op == Op::Gep) {
    define(value, lowerGep(inst));
  } else if ((inst.op >= Op::FNeg && inst.op <= Op::FRem) || inst.op == Op::FCmp ||
             (inst.op >= Op::FPTrunc && inst.op <= Op::SIToFP)) {
    define(value, lowerFloatOperation(inst));
  } else {
    lowerOperation(value, inst);
  }
  builder.setBlock(here);
}

}  // namespace lockstep::isel::lower
