#include "jit/ir/lowered_verifier.h"

#include <algorithm>

#include "jit/ir/flow_verifier.h"

namespace lockstep::ir {
namespace {

bool isScalarInt(Type type) { return type.isInt() && !type.isVector(); }
bool isNumber(Type type) { return type.isInt() || type.isFloat(); }
bool sameShape(Type a, Type b) { return a.isVector() == b.isVector() && a.lanes() == b.lanes(); }
bool within(u64 start, u64 count, std::size_t size) { return start + count <= size; }
/// Whether a compare of `operand`s may give this: booleans, or for vectors a mask as wide as their lanes.
bool isConditionFor(Type condition, Type operand) {
  return condition == operand.withIntBits(1) ||
         (operand.isVector() && condition == operand.withIntBits(operand.bits()));
}

/// The rules for one instruction.
class Rules {
 public:
  Rules(const Function& function, Value value)
      : function_(function), value_(value), inst_(function[value]), type_(inst_.type) {}

  void check() const {
    need(type_.isVoid() || isNumber(type_), "a pointer or an aggregate is left after lowering");
    const bool isConstant = inst_.op < Op::Param || inst_.op == Op::Slot;
    need(isConstant ? inst_.block == kNone : inst_.block < function_.blocks.size(),
         "a constant is in a block, or an instruction in none");
    need(info(inst_.op).operands != kList ||
             within(index(inst_.args[0]), index(inst_.args[1]), function_.valueLists.size()),
         "its operands are missing");
    for (const Value operand : operands()) {
      need(index(operand) < function_.insts.size() && function_[operand].op != Op::None,
           "an operand does not exist");
      need(!function_.typeOf(operand).isVoid(), "an operand has no value");
    }
    need(hasRightTypes(), "its result and operands do not have the types that it needs");
    if (hasTrait(inst_.op, kTerminator)) checkSuccessors();
  }

 private:
  void need(bool holds, const char* cause) const { require(holds, value_, cause); }
  std::span<const Value> operands() const { return function_.operands(inst_); }
  Type operand(unsigned position) const { return function_.typeOf(operands()[position]); }
  bool operandsAre(Type type) const {
    return std::ranges::all_of(operands(), [&](Value value) { return function_.typeOf(value) == type; });
  }
  bool converts(bool fromFloat, bool toFloat) const {
    return operand(0).isFloat() == fromFloat && type_.isFloat() == toFloat && sameShape(operand(0), type_);
  }
  bool widens() const { return operand(0).bits() < type_.bits(); }
  bool narrows() const { return operand(0).bits() > type_.bits(); }
  bool accesses(Type data) const {
    return isScalarInt(operand(0)) && !data.isVoid() &&
           (inst_.memoryBits == 0 || (isScalarInt(data) && inst_.memoryBits < data.bits()));
  }
  bool isPairOf(Type half) const { return isScalarInt(half) && type_ == Type::integer(2 * half.bits()); }

  bool hasRightLanes() const {
    if (!within(inst_.imm, type_.lanes(), function_.laneLists.size())) return false;
    return std::ranges::all_of(function_.shuffleMask(inst_), [&](i32 lane) {
      return lane >= -1 && lane < 2 * static_cast<i32>(operand(0).lanes());
    });
  }

  bool hasRightTypes() const {
    using enum Op;
    switch (inst_.op) {
      case None:
      case Native:
      case Intrinsic: return true;
      case Const:
      case Undef:
      case CallResult: return !type_.isVoid();
      case WideConst: return within(inst_.imm, divideUp(type_.bits(), 64), function_.wordLists.size());
      case Global:
      case ThreadLocal:
      case StackSave: return isScalarInt(type_);
      case Slot: return isScalarInt(type_) && inst_.imm < function_.slots.size();
      case Aggregate:
        return type_.isVector() && operands().size() == type_.lanes() && operandsAre(type_.element());
      case Param:
        return inst_.block == 0 && inst_.imm < function_.params.size() &&
               function_.params[inst_.imm].value == value_ && function_.params[inst_.imm].type == type_;
      case Phi:
      case Pin:
      case Freeze: return operandsAre(type_);

      case Add:
      case Sub:
      case Mul:
      case UDiv:
      case SDiv:
      case URem:
      case SRem:
      case Shl:
      case LShr:
      case AShr:
      case And:
      case Or:
      case Xor:
      case SMin:
      case SMax:
      case UMin:
      case UMax:
      case Abs:
      case Ctpop:
      case Ctlz:
      case Cttz:
      case Bswap:
      case BitReverse:
      case Fshl:
      case Fshr:
      case SAddSat:
      case UAddSat:
      case SSubSat:
      case USubSat:
      case MulHiS:
      case MulHiU:
      case MulHalves:
      case SBfe:
      case UBfe:
      case SAddOverflow:
      case SSubOverflow:
      case SMulOverflow:
      case UMulOverflow:
      case Average:
      case LookUpBytes:
      case StackAlloc: return type_.isInt() && operandsAre(type_);
      case FNeg:
      case FAdd:
      case FSub:
      case FMul:
      case FDiv:
      case FAbs:
      case FSqrt:
      case Fma:
      case FRound: return type_.isFloat() && operandsAre(type_);
      case ICmp:
      case FCmp:
        return operand(0).isFloat() == (inst_.op == FCmp) && operandsAre(operand(0)) &&
               isConditionFor(type_, operand(0));
      case Select:
        return (operand(0) == kI1 || isConditionFor(operand(0), type_)) && operand(1) == type_ &&
               operand(2) == type_;
      case AddCarry:
      case SubBorrow:
        return isScalarInt(type_) && operand(0) == type_ && operand(1) == type_ && operand(2) == kI1;
      case Flag: return type_ == kI1 && hasFlag(function_[inst_.args[0]].op);

      case Trunc: return converts(false, false) && narrows();
      case ZExt:
      case SExt: return converts(false, false) && widens();
      case FPTrunc:
        return (converts(true, true) || (converts(true, false) && type_.bits() == 16)) && narrows();
      case FPExt:
        return (converts(true, true) || (converts(false, true) && operand(0).bits() == 16)) && widens();
      case FPToUI:
      case FPToSI: return converts(true, false);
      case UIToFP:
      case SIToFP: return converts(false, true);
      case AddrSpaceCast: return converts(false, false);
      case Bitcast: return operand(0).totalBits() == type_.totalBits();
      case Pair: return isPairOf(operand(0)) && operand(1) == operand(0);
      case Low:
      case High: return isScalarInt(type_) && operand(0) == Type::integer(2 * type_.bits());
      case MulAddS:
      case MulAddU: return isPairOf(operand(0)) && operand(1) == operand(0) && operand(2) == type_;

      case ExtractElement:
        return operand(0).isVector() && type_ == operand(0).element() && operand(1) == kI32;
      case InsertElement:
        return type_.isVector() && operand(0) == type_ && operand(1) == type_.element() && operand(2) == kI32;
      case Shuffle:
        return type_.isVector() && operand(0).isVector() &&
               operandsAre(type_.withLanes(operand(0).lanes())) && hasRightLanes();
      case PackS:
      case PackU:
      case SumProducts:
      case SumDistances:
        return type_.isVector() && operandsAre(operand(0)) && operand(0).totalBits() == type_.totalBits();
      case Reduce: return operand(0).isVector() && type_ == operand(0).element();
      case SignBits: return operand(0).isVector() && isScalarInt(type_);

      case Load: return accesses(type_);
      case Store: return type_.isVoid() && accesses(operand(1));
      case AtomicRmw:
      case CmpXchg: return accesses(type_) && operand(1) == type_ && operand(operands().size() - 1) == type_;
      case Call:
        return type_.isVoid() && !operands().empty() && isScalarInt(operand(0)) &&
               inst_.imm < operands().size() && inst_.has(kHasAttributes) &&
               within(index(inst_.args[2]), operands().size(), function_.attributeLists.size());
      case StackRestore:
      case VaStart:
      case JumpTable:
      case Unwinds: return type_.isVoid() && isScalarInt(operand(0));
      case CondBr: return type_.isVoid() && operand(0) == kI1;
      case Assembly:
      case Fence:
      case Trap:
      case Br:
      case Ret:
      case Unreachable: return type_.isVoid();

      case Zero:
      case Poison:
      case Bytes:
      case BlockAddress:
      case FRem:
      case PtrToInt:
      case IntToPtr:
      case ExtractValue:
      case InsertValue:
      case Gep:
      case Alloca:
      case VaArg:
      case Asm:
      case LandingPad:
      case Switch:
      case IndirectBr:
      case Invoke:
      case Resume: break;
    }
    badInputAt(index(value_), "this operation is left after lowering");
  }

  void checkSuccessors() const {
    const Block& block = function_.blocks[inst_.block];
    const u32 wanted = inst_.op == Op::JumpTable ? std::max(block.successorCount, 1U)
                       : inst_.op == Op::CondBr || inst_.op == Op::Unwinds ? 2
                       : inst_.op == Op::Br                                ? 1
                                                                           : 0;
    need(block.successorCount == wanted && within(block.firstSuccessor, wanted, function_.blockLists.size()),
         "it has the wrong number of successors");
  }

  const Function& function_;
  Value value_;
  const Inst& inst_;
  Type type_;
};

void checkReturns(const Function& function) {
  const Inst* first = nullptr;
  const auto typeOf = [&](Value value) { return function.typeOf(value); };
  for (const Value value : function.order) {
    if (function[value].op != Op::Ret) continue;
    if (first == nullptr) first = &function[value];
    require(
        std::ranges::equal(function.operands(*first), function.operands(function[value]), {}, typeOf, typeOf),
        value, "it returns other types than an earlier return");
  }
}

}  // namespace

std::optional<Complaint> verifyLowered(const Function& function) {
  return complaintOf([&] {
    require(function.hasBody(), kNoValue, "a function's body needs at least one block");
    for (u32 i = 1; i < function.insts.size(); ++i) Rules(function, Value{i}).check();
    FlowVerifier flow(FlowVerifier::Stage::Lowered);
    flow.checkBlocks(function);
    flow.checkValues(function);
    checkReturns(function);
  });
}

}  // namespace lockstep::ir
