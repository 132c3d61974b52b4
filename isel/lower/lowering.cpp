#include "isel/lower/lowering.h"

#include <algorithm>

#include "isel/legalise/carriers.h"
#include "isel/lower/atomics.h"
#include "isel/lower/branches.h"
#include "isel/lower/float_instructions.h"
#include "isel/lower/globals.h"
#include "isel/lower/intrinsics.h"
#include "isel/lower/memory.h"
#include "isel/lower/stack_protector.h"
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
      offset += layout.memberOffset(indexed, field);
      indexed = module.types[indexed].members[field];
      continue;
    }
    if (i > 1) indexed = indexed.isVector() ? indexed.element() : module.types[indexed].members[0];
    const u64 stride = layout.allocSize(indexed);
    if (const Inst& step = source()[operands[i]]; step.op == Op::Const) {
      offset += step.constant() * stride;
    } else {
      address = f_.add(address, f_.mul(widened(operands[i]), stride));
    }
  }
  return offset == 0 ? address : f_.add(address, offset);
}

Value Lowering::lowerVaArg(const Inst& inst) {
  if (inst.type.isAggregate()) unsupported(cat("va_arg of ", module.types.spell(inst.type)));
  const Value list = get(inst.args[0]);
  const Type number = lowered(inst.type);
  const Type type = inst.type.isPointer() ? number : inst.type;
  const Carrier carrier = carrierOf(f_, type);
  return fromCarrier(f_, abi.nextArgument(f_, list, carrier.type, carrier.alignLog2), carrier, type);
}

Value Lowering::lowerOperation(const Inst& inst) {
  Inst copy = translated(inst);
  copy.type = lowered(inst.type);
  copy.flags &= ir::kExact | ir::kDisjoint;
  switch (inst.op) {
    case Op::PtrToInt:
    case Op::IntToPtr: return f_.resize(copy.args[0], copy.type);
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
    case Op::Shuffle: return f_.shuffle(copy.args[0], copy.args[1], source().shuffleMask(inst));
    default: break;
  }
  return f_.emit(copy);
}

void Lowering::enterFunction() {
  calls_.enterFunction();
  exceptions_.enterFunction();
  f_.function().global = firstGlobal + source().global;
  // No debugger or unwinder walks the frames of a guest that Lockstep runs itself.
  if (!environment.hasUnwinding && environment.linking == ir::Linking::InMemory)
    f_.function().attrs.remove(ir::Attr::FramePointer);
  guardSlot_ = addStackGuard(*this);
}

void Lowering::leaveFrame() {
  // After a musttail call, the frame has been checked and is gone.
  if (guardSlot_ != ir::kNoValue && !calls_.isInTailCall()) checkStackGuard(*this, guardSlot_);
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
    case Op::Param: return calls_.lowerParam(value, inst);
    case Op::Call: {
      Inst call = inst;
      if (call.has(ir::kMustTailCall)) leaveFrame();
      if (source().attrs.value(ir::Attr::DisableTailCalls) == "true") call.flags &= ~ir::kTailCall;
      return calls_.lowerCall(value, call);
    }
    case Op::Ret: leaveFrame(); return calls_.lowerReturn(inst);
    case Op::Intrinsic:
      if (intrinsicOf(inst) != ir::Intrinsic::TypeIdFor) return lowerIntrinsic(*this, value, inst);
      return define(value, f_.constant(ir::kI32, exceptions_.typeId(source().operands(inst)[0])));
    case Op::Invoke: return exceptions_.lowerInvoke(calls_.takeMayUnwind());
    case Op::LandingPad: return exceptions_.lowerLandingPad(value);
    case Op::Resume: return exceptions_.lowerResume(inst);
    case Op::Switch: return lowerSwitch(*this, inst);
    case Op::CondBr:
      if (splitBranch(*this, inst)) return;
      return Rewriter::visit(value, inst);
    case Op::Br: {
      // A return of its own lets the call become a jump.
      const std::optional<Inst> ret = abi.hasTailCalls && guardSlot_ == ir::kNoValue
                                          ? returnAfterTailCall(source(), inst.block)
                                          : std::nullopt;
      return ret ? calls_.lowerReturn(*ret) : Rewriter::visit(value, inst);
    }
    case Op::Unreachable: return Rewriter::visit(value, inst);
    case Op::BlockAddress:
      return define(value, f_.constant(lowered(inst.type), ir::numberOfBlock(inst.constant())));
    case Op::IndirectBr: return lowerIndirectBranch(*this, inst);
    case Op::AtomicRmw:
    case Op::CmpXchg:
    case Op::Fence: return lowerAtomic(*this, value, inst);
    case Op::VaArg: return define(value, lowerVaArg(inst));
    case Op::Alloca: return define(value, lowerAlloca(*this, inst));
    case Op::Load:
    case Op::Store: {
      if (inst.aux != 0) return lowerAtomic(*this, value, inst);
      const Type type = inst.op == Op::Load ? inst.type : source().typeOf(inst.args[1]);
      const u8 alignLog2 =
          inst.alignLog2 != ir::kNaturalAlign ? inst.alignLog2 : floorLog2(layout.alignment(type));
      const Access access = accessThrough(inst.args[0], alignLog2, inst.flags & ir::kVolatile);
      return inst.op == Op::Load ? loadValue(*this, value, type, access)
                                 : storeValue(*this, inst.args[1], access);
    }
    case Op::ExtractValue: {
      const u32 first = firstLeaf(source().typeOf(inst.args[0]), inst.imm);
      return define(value, member(inst.args[0], first, leafCount(inst.type)));
    }
    case Op::InsertValue:
      return define(value, withMember(inst.args[0], firstLeaf(inst.type, inst.imm), listOf(inst.args[1])));
    case Op::Assembly:
      if (!expansionsOf(f_).lowerOnTarget(*this, value, inst))
        unsupported("inline assembly with instructions");
      return;
    case Op::Asm: {
      if (inst.type.isVoid()) return;
      if (inst.imm == kNone) return lowerConstant(value, {.op = Op::Zero, .type = inst.type});
      const Value input = get(source().operands(inst)[inst.imm]);
      if (inst.aux != 0) return define(value, pin(f_, input));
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
    define(value, lowerGlobal(*this, inst));
  } else if (inst.op == Op::Gep) {
    define(value, lowerGep(inst));
  } else if (isFloatOperation(inst.op)) {
    define(value, lowerFloatOperation(*this, inst));
  } else {
    define(value, lowerOperation(inst));
  }
  builder.setBlock(here);
}

}  // namespace lockstep::isel::lower
