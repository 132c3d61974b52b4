#include "jit/ir/type_rules.h"

#include <algorithm>

#include "jit/ir/intrinsics.h"
#include "jit/ir/verifier.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::ir {
namespace {

bool isScalarOrVector(Type type) { return !type.isVoid() && type.kind() < Type::Kind::Array; }

}  // namespace

void TypeRules::fail(std::string_view cause) const { badInputAt(index(current_), std::string(cause)); }

void TypeRules::failNeeding(std::string_view what, Type actual) const {
  const std::string_view subject = current_ == kNoValue ? "this global" : spelling(body_[current_].op);
  fail(cat(subject, " needs ", what, ", not ", module_.types.spell(actual)));
}

void TypeRules::failNeeding(Type wanted, Type actual) const {
  failNeeding(module_.types.spell(wanted), actual);
}

bool TypeRules::isWellFormed(Type type) const {
  if (type.kind() >= Type::Kind::Array) {
    return type.tableIndex() < sized_.size() && module_.types[type].kind == type.kind();
  }
  const unsigned bits = type.bits();
  if (type.lanes() > kMaxVectorLanes) return false;
  if (type.isInt()) return bits - 1 < kMaxIntegerBits;
  if (type.isFloat()) return bits == 16 || bits == 32 || bits == 64 || bits == 80 || bits == 128;
  return type.isPointer() || type.isVoid();
}

void TypeRules::requireSized(Type type) const {
  require(isWellFormed(type), "a type is malformed or beyond the limits");
  need(type.kind() >= Type::Kind::Array ? sized_[type.tableIndex()] : !type.isVoid(), "a type with a size",
       type);
}

bool TypeRules::isPair(Type type, Type first, Type second) const {
  if (type.kind() != Type::Kind::Struct) return false;
  const CompositeType& pair = module_.types[type];
  return pair.count == 2 && pair.members[0] == first && pair.members[1] == second;
}

Type TypeRules::memberOf(Type aggregate, u64 position) const {
  if (!aggregate.isAggregate() || position >= module_.types[aggregate].count) {
    fail(cat(module_.types.spell(aggregate), " has no member ", static_cast<i64>(position)));
  }
  return module_.types[aggregate].member(position);
}

void TypeRules::checkAll() {
  // Types first, since a phi's rule may spell the type of a later instruction.
  for (u32 i = 1; i < body_.insts.size(); ++i) {
    current_ = Value{i};
    const Type type = body_.insts[i].type;
    if (!type.isVoid() && type != kPtr && type != kI32) requireSized(type);
  }
  for (u32 i = 1; i < body_.insts.size(); ++i) {
    current_ = Value{i};
    const Inst& inst = body_.insts[i];
    if (inst.op == Op::Const && inst.block == kNone && isScalarOrVector(inst.type)) continue;
    checkOperands(inst);
    check(inst);
  }
  current_ = kNoValue;
}

void TypeRules::checkOperands(const Inst& inst) const {
  require(inst.op != Op::None && inst.op <= Op::Unreachable, "this operation exists only in lowered IR");
  const bool floats = inst.block == kNone;
  if (floats) {
    require(inst.op != Op::Phi && !hasTrait(inst.op, kReadsMemory | kEffect | kPinned | kTerminator),
            "this instruction must be in a block");
  } else {
    require(inst.op >= Op::Param, "a constant cannot be in a block");
    require(inst.block < body_.blocks.size(), "this instruction's block does not exist");
  }
  if (info(inst.op).operands == kList) {
    require(within(index(inst.args[0]), index(inst.args[1]), body_.valueLists.size()),
            "operands are missing");
  }
  for (const Value operand : body_.operands(inst)) {
    require(index(operand) < body_.insts.size() && !body_.typeOf(operand).isVoid(),
            "an operand is not a value");
    if (floats) {
      require(body_[operand].block == kNone && operand < current_, "a constant is made of earlier constants");
    }
  }
}

void TypeRules::check(const Inst& inst) const {
  const Type type = inst.type;
  switch (inst.op) {
    case Op::Param:
      require(inst.block == 0 && inst.imm < function_->params.size() &&
                  function_->params[inst.imm].value == current_,
              "this parameter is not in the signature");
      return needSame(function_->params[inst.imm].type, type);
    case Op::Phi:
      need(!type.isVoid(), "a value's type", type);
      for (const Value operand : body_.operands(inst)) needSame(type, body_.typeOf(operand));
      return;
    case Op::ICmp:
    case Op::FCmp: {
      const Type compared = operandType(inst, 0);
      if (inst.op == Op::ICmp) {
        need(compared.isInt() || compared.isPointer(), "integers or pointers", compared);
      } else {
        need(compared.isFloat(), "floating-point operands", compared);
      }
      require(inst.aux <= (inst.op == Op::ICmp ? u8(Cond::Sle) : u8(FloatCond::True)), "unknown condition");
      needSame(compared, operandType(inst, 1));
      return needSame(compared.withElement(kI1), type);
    }
    case Op::Select: {
      const Type condition = operandType(inst, 0);
      need(condition == kI1 || condition == type.withElement(kI1), "an i1, or one for each lane", condition);
      needSame(type, operandType(inst, 1));
      return needSame(type, operandType(inst, 2));
    }
    case Op::Freeze: return needSame(type, operandType(inst, 0));
    case Op::ExtractElement:
    case Op::InsertElement:
    case Op::Shuffle: return checkVectorOperation(inst);
    case Op::ExtractValue: return needSame(memberOf(operandType(inst, 0), inst.imm), type);
    case Op::InsertValue:
      needSame(type, operandType(inst, 0));
      return needSame(memberOf(type, inst.imm), operandType(inst, 1));
    case Op::Gep: return checkGep(inst);
    case Op::Call:
    case Op::Intrinsic:
    case Op::Asm: return checkCall(inst);
    case Op::Assembly: {
      const std::span<const Value> operands = body_.operands(inst);
      return require(
          operands.size() >= 2 && body_[operands[0]].op == Op::Bytes && body_[operands[1]].op == Op::Bytes,
          "inline assembly needs its template and its constraints");
    }
    case Op::LandingPad:
      require(type.isAggregate() && module_.types[type].members == std::vector{kPtr, kI32},
              "a landing pad gives { ptr, i32 }");
      return require(inst.aux != 0 || !body_.operands(inst).empty(),
                     "a landing pad needs 'cleanup' or a clause");
    default: break;
  }
  if (inst.op >= Op::Br) return checkTerminator(inst);
  if (inst.op >= Op::Alloca) return checkMemory(inst);
  if (inst.op >= Op::Trunc) return checkCast(inst);
  if (inst.op < Op::Param) return checkConstant(inst);
  if (inst.op >= Op::FNeg) {
    need(type.isFloat(), "floating-point operands", type);
  } else {
    need(type.isInt(), "integers", type);
  }
  for (const Value operand : body_.operands(inst)) needSame(type, body_.typeOf(operand));
}

void TypeRules::checkConstant(const Inst& inst) const {
  const Type type = inst.type;
  switch (inst.op) {
    case Op::Const: return need(isScalarOrVector(type), "a scalar or vector", type);
    case Op::WideConst:
      need((type.isInt() || type.isFloat()) && !type.isVector(), "a scalar number", type);
      return require(within(inst.imm, divideUp(type.bits(), 64), body_.wordLists.size()),
                     "words are missing");
    case Op::Zero: return need(type.isAggregate(), "an array or struct", type);
    case Op::Bytes:
      need(type.kind() == Type::Kind::Array && module_.types[type].members[0] == kI8 &&
               module_.types[type].count == static_cast<u64>(inst.constant()),
           "an array with an i8 for each byte", type);
      return require(within(inst.imm, inst.constant(), body_.byteLists.size()), "bytes are missing");
    case Op::Global:
    case Op::BlockAddress: {
      require(inst.imm < module_.globals.size(), "this global does not exist");
      const Global& global = module_.globals[inst.imm];
      if (const Type actual = Type::pointer(global.addressSpace); actual != type) {
        fail(cat("'@", global.name, "' has type ", spell(actual), ", but is used as ",
                 module_.types.spell(type)));
      }
      if (inst.op == Op::Global) return;
      require(global.kind == Global::Kind::Function && global.defined,
              "blockaddress needs a defined function");
      const Function& function = module_.functions[global.function];
      return require(!function.hasBody() || static_cast<u64>(inst.constant()) < function.blocks.size(),
                     "this block does not exist");
    }
    case Op::Aggregate: {
      const std::span<const Value> members = body_.operands(inst);
      need(type.isVector() || type.isAggregate(), "a vector, array or struct", type);
      require(members.size() == (type.isVector() ? type.lanes() : module_.types[type].count),
              "this constant has the wrong number of members");
      for (std::size_t i = 0; i < members.size(); ++i) {
        needSame(type.isVector() ? type.element() : module_.types[type].member(i), body_.typeOf(members[i]));
      }
      return;
    }
    default: return need(!type.isVoid(), "a value's type", type);
  }
}

void TypeRules::checkCast(const Inst& inst) const {
  const Type from = operandType(inst, 0);
  const Type to = inst.type;
  const bool ints = from.isInt() && to.isInt();
  const bool floats = from.isFloat() && to.isFloat();
  const bool pointers = from.isPointer() && to.isPointer();
  bool valid = false;
  switch (inst.op) {
    case Op::Trunc: valid = ints && from.bits() > to.bits(); break;
    case Op::ZExt:
    case Op::SExt: valid = ints && from.bits() < to.bits(); break;
    case Op::FPTrunc: valid = floats && from.bits() > to.bits(); break;
    case Op::FPExt: valid = floats && from.bits() < to.bits(); break;
    case Op::FPToUI:
    case Op::FPToSI: valid = from.isFloat() && to.isInt(); break;
    case Op::UIToFP:
    case Op::SIToFP: valid = from.isInt() && to.isFloat(); break;
    case Op::PtrToInt: valid = from.isPointer() && to.isInt(); break;
    case Op::IntToPtr: valid = from.isInt() && to.isPointer(); break;
    case Op::AddrSpaceCast: valid = pointers && from.addressSpace() != to.addressSpace(); break;
    default:
      valid = pointers ? from.element() == to.element() && from.lanes() == to.lanes()
                       : (from.isInt() || from.isFloat()) && (to.isInt() || to.isFloat()) &&
                             from.totalBits() == to.totalBits();
  }
  if (!valid || (inst.op != Op::Bitcast && !sameShape(from, to))) {
    fail(cat(spelling(inst.op), " cannot turn ", module_.types.spell(from), " into ",
             module_.types.spell(to)));
  }
}

void TypeRules::checkVectorOperation(const Inst& inst) const {
  const Type vector = operandType(inst, 0);
  need(vector.isVector(), "a vector", vector);
  if (inst.op == Op::Shuffle) {
    needSame(vector, operandType(inst, 1));
    needSame(vector.withLanes(inst.type.lanes()), inst.type);
    require(within(inst.imm, inst.type.lanes(), body_.laneLists.size()), "the mask is missing");
    for (const i32 lane : body_.shuffleMask(inst)) {
      if (lane < -1 || lane >= static_cast<i32>(2 * vector.lanes())) {
        fail(cat("the mask names lane ", lane, ", but the operands have ", 2 * vector.lanes()));
      }
    }
    return;
  }
  const bool inserts = inst.op == Op::InsertElement;
  const Type lane = operandType(inst, inserts ? 2 : 1);
  need(isScalarInt(lane), "an integer for the lane", lane);
  needSame(inserts ? vector : vector.element(), inst.type);
  if (inserts) needSame(vector.element(), operandType(inst, 1));
}

void TypeRules::checkGep(const Inst& inst) const {
  const std::span<const Value> operands = body_.operands(inst);
  require(!operands.empty(), "getelementptr needs a base");
  Type result = body_.typeOf(operands[0]);
  need(result.isPointer(), "a pointer", result);
  Type indexed = inst.immType();
  if (operands.size() > 1 || !isWellFormed(indexed)) requireSized(indexed);
  for (std::size_t i = 1; i < operands.size(); ++i) {
    const Inst& step = body_[operands[i]];
    need(step.type.isInt(), "integer indices", step.type);
    if (step.type.isVector()) {
      need(!result.isVector() || sameShape(result, step.type), "vectors of one length", step.type);
      result = result.withLanes(step.type.lanes());
    }
    if (i == 1) continue;
    if (indexed.kind() == Type::Kind::Struct) {
      require(step.op == Op::Const && step.type.bits() == 32,
              "an index into a struct must be a constant i32");
      indexed = memberOf(indexed, step.constant());
    } else {
      need(indexed.isVector() || indexed.isAggregate(), "an array, struct or vector to index", indexed);
      indexed = indexed.isVector() ? indexed.element() : module_.types[indexed].members[0];
    }
  }
  needSame(result, inst.type);
}

void TypeRules::checkMemory(const Inst& inst) const {
  const auto ordering = static_cast<Ordering>(inst.aux);
  require(ordering <= Ordering::SeqCst, "unknown ordering");
  require(inst.type.isVoid() == (inst.op == Op::Store || inst.op == Op::Fence), "the result's type is wrong");
  if (inst.op == Op::Fence) return require(ordering >= Ordering::Acquire, "a fence must acquire or release");
  const Type first = operandType(inst, 0);
  if (inst.op == Op::Alloca) {
    requireSized(inst.immType());
    need(isScalarInt(first), "an integer count", first);
    return need(isScalarPointer(inst.type), "to give a pointer", inst.type);
  }
  need(isScalarPointer(first), "a pointer", first);
  if (inst.op == Op::Load && inst.has(kHasAttributes)) {
    require(index(inst.args[2]) < body_.attributeLists.size(), "attributes are missing");
    checkAttributes(body_.attributes(inst)[0], inst.type);
  }
  const bool updates = inst.op == Op::AtomicRmw || inst.op == Op::CmpXchg;
  if (inst.op == Op::VaArg || (!updates && ordering == Ordering::NotAtomic)) return;

  const Type accessed = inst.op == Op::Load ? inst.type : operandType(inst, 1);
  need(accessed.isPointer() || accessed.isFloat() ||
           (accessed.isInt() && accessed.totalBits() >= 8 && isPowerOfTwo(accessed.totalBits())),
       "a power of two of bytes to be atomic", accessed);
  if (!updates) {
    const Ordering barred = inst.op == Op::Load ? Ordering::Release : Ordering::Acquire;
    if (ordering != barred && ordering != Ordering::AcqRel) return;
    fail(cat("a ", spelling(inst.op), " cannot be ", spelling(ordering)));
  }
  require(ordering >= Ordering::Monotonic, "an atomic update must be at least monotonic");
  if (inst.op == Op::CmpXchg) {
    need(isScalarInt(accessed) || isScalarPointer(accessed), "an integer or pointer", accessed);
    needSame(accessed, operandType(inst, 2));
    return need(isPair(inst.type, accessed, kI1), "to give the old value and an i1", inst.type);
  }
  require(inst.imm <= static_cast<u32>(AtomicOp::UDecWrap), "unknown atomic operation");
  const auto op = static_cast<AtomicOp>(inst.imm);
  if (op >= AtomicOp::FAdd && op <= AtomicOp::FMin) {
    need(accessed.isFloat(), "a floating-point operand", accessed);
  } else if (op != AtomicOp::Xchg) {
    need(isScalarInt(accessed), "an integer", accessed);
  }
  needSame(accessed, inst.type);
}

void TypeRules::checkTerminator(const Inst& inst) const {
  needSame(kVoid, inst.type);
  const std::span<const Value> operands = body_.operands(inst);
  const std::size_t successors = body_.blocks[inst.block].successorCount;
  std::size_t wanted = 0;
  switch (inst.op) {
    case Op::Br: wanted = 1; break;
    case Op::Invoke: wanted = 2; break;
    case Op::Resume:
      need(operandType(inst, 0).isAggregate() &&
               module_.types[operandType(inst, 0)].members == std::vector{kPtr, kI32},
           "{ ptr, i32 }", operandType(inst, 0));
      break;
    case Op::CondBr:
      needSame(kI1, operandType(inst, 0));
      wanted = 2;
      break;
    case Op::Switch:
      checkCases(inst);
      wanted = operands.size();
      break;
    case Op::IndirectBr:
      return need(isScalarPointer(operandType(inst, 0)), "a pointer", operandType(inst, 0));
    case Op::Ret: {
      require(operands.size() <= 1, "ret takes one value");
      const Type given = operands.empty() ? kVoid : body_.typeOf(operands[0]);
      if (given == function_->resultType) break;
      fail(cat("the function returns ", module_.types.spell(function_->resultType), ", not ",
               module_.types.spell(given)));
    }
    default: break;
  }
  require(successors == wanted, "this terminator has the wrong number of successors");
}

void TypeRules::checkCases(const Inst& inst) const {
  const std::span<const Value> operands = body_.operands(inst);
  require(!operands.empty(), "switch needs a value");
  const Type type = body_.typeOf(operands[0]);
  need(isScalarInt(type), "an integer", type);
  std::vector<i64> narrow;
  std::vector<std::vector<u64>> wide;
  narrow.reserve(operands.size());
  for (const Value value : operands.subspan(1)) {
    const Inst& label = body_[value];
    needSame(type, label.type);
    if (label.op == Op::Const) {
      narrow.push_back(label.constant());
    } else {
      require(label.op == Op::WideConst && value < current_, "a case must be an integer constant");
      wide.emplace_back(body_.words(label).begin(), body_.words(label).end());
    }
  }
  std::ranges::sort(narrow);
  std::ranges::sort(wide);
  if (const auto twice = std::ranges::adjacent_find(narrow); twice != narrow.end()) {
    fail(cat("the case ", *twice, " appears twice"));
  }
  require(std::ranges::adjacent_find(wide) == wide.end(), "a case appears twice");
}

}  // namespace lockstep::ir
