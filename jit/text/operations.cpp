// The operations that are written both as instructions and, with parentheses, as constant expressions.

#include "jit/support/strings.h"
#include "jit/text/keywords.h"
#include "jit/text/value_reader.h"

namespace lockstep::text {

using namespace ir;

namespace {

constexpr u16 flagsOf(Op op) {
  switch (op) {
    case Op::Add:
    case Op::Sub:
    case Op::Mul:
    case Op::Shl:
    case Op::Trunc: return kNuw | kNsw;
    case Op::UDiv:
    case Op::SDiv:
    case Op::LShr:
    case Op::AShr: return kExact;
    case Op::Or: return kDisjoint;
    case Op::ZExt:
    case Op::UIToFP: return kNonNeg;
    case Op::ICmp: return kSameSign;
    case Op::Gep: return kInBounds | kNuw | kNsw;
    case Op::FCmp:
    case Op::Select:
    case Op::FPTrunc:
    case Op::FPExt: return kFastMath;
    default: return op >= Op::FNeg && op <= Op::FRem ? kFastMath : 0;
  }
}

}  // namespace

u16 ValueReader::readFlags(u16 allowed) {
  u16 flags = 0;
  while (lex_.at(Tok::Flag)) {
    const u64 given = lex_.token().number;
    const bool onlySharesBit = allowed == kFastMath && (given & ~u64{kInexactKinds}) == 0;
    if ((given & ~u64{allowed}) != 0 || onlySharesBit) {
      lex_.fail(cat("this operation cannot be '", lex_.token().text, '\''));
    }
    flags |= lex_.take();
  }
  return flags;
}

bool ValueReader::acceptOperandComma() {
  if (!lex_.at(Tok::Comma) || lex_.peek() == '!') return false;
  const Place comma = lex_.place();
  lex_.advance();
  if (!lex_.at(Tok::Metadata)) return true;
  lex_.seek(comma);
  return false;
}

u8 ValueReader::readCondition(Op op) {
  if (op == Op::ICmp) {
    lex_.require(Tok::Cond, "a condition such as 'eq' or 'slt'");
    return lex_.take();
  }
  for (u8 cond = 0; cond <= static_cast<u8>(FloatCond::True); ++cond) {
    if (!lex_.atWord(spelling(static_cast<FloatCond>(cond)))) continue;
    lex_.advance();
    return cond;
  }
  lex_.expected("a condition such as 'oeq' or 'ult'");
}

Value ValueReader::readSecond(Type type) {
  lex_.comma();
  return depth_ == 0 ? read(type) : readMember(type);
}

Value ValueReader::readOperation() {
  const Tok kind = lex_.kind();
  Inst inst{.op = static_cast<Op>(lex_.take())};
  if (lex_.at(Tok::Flag)) inst.flags = readFlags(flagsOf(inst.op));
  if (kind == Tok::ICmp || kind == Tok::FCmp) inst.aux = readCondition(inst.op);
  if (depth_ != 0) {
    if (lex_.accept(Tok::InRange)) lex_.skipParentheses();
    lex_.expect(Tok::LParen, "'('");
  }
  if (kind == Tok::ExtractValue || kind == Tok::InsertValue) return readMemberAccess(inst.op);
  if (kind == Tok::Gep) {
    readGep(inst);
    return emit(inst);
  }

  const Operand first = readTyped();
  inst.type = first.type;
  inst.args[0] = first.value;
  const auto readNext = [&](unsigned position) {
    lex_.comma();
    const Operand operand = readTyped();
    inst.args[position] = operand.value;
    return operand.type;
  };
  switch (kind) {
    case Tok::ICmp:
    case Tok::FCmp: inst.type = first.type.withElement(kI1); [[fallthrough]];
    case Tok::Binary: inst.args[1] = readSecond(first.type); break;
    case Tok::Cast:
      lex_.expect(Tok::To, "'to'");
      inst.type = types_.read();
      break;
    case Tok::Select:
      inst.type = readNext(1);
      readNext(2);
      break;
    case Tok::ExtractElement:
      inst.type = first.type.element();
      readNext(1);
      break;
    case Tok::InsertElement:
      readNext(1);
      readNext(2);
      break;
    case Tok::Shuffle:
      readNext(1);
      readShuffleMask(inst);
      break;
    default: break;
  }
  return emit(inst);
}

void ValueReader::readShuffleMask(Inst& inst) {
  lex_.comma();
  const Place place = lex_.place();
  if (!inst.type.isVector()) lex_.fail(cat("shufflevector needs vectors, not ", types_.spell(inst.type)));
  const Type type = types_.read();
  if (!type.isVector() || type.element() != kI32) lex_.fail(place, "a shuffle's mask is a vector of i32");
  Body& body = builder_.body();
  const std::size_t instCount = body.insts.size();
  const std::size_t listSize = body.valueLists.size();
  const Inst& mask = body[readConstant(type)];
  inst.imm = body.laneLists.size();
  for (unsigned i = 0; i < type.lanes(); ++i) {
    const Inst& lane = mask.op == Op::Aggregate ? body[body.operands(mask)[i]] : mask;
    const bool absent = lane.op == Op::Undef || lane.op == Op::Poison;
    if (!absent && (lane.op != Op::Const || lane.constant() < 0)) {
      lex_.fail(place, "each lane of a shuffle's mask is a lane number or poison");
    }
    body.laneLists.push_back(absent ? -1 : static_cast<i32>(lane.constant()));
  }
  body.insts.resize(instCount);
  body.valueLists.resize(listSize);
  inst.type = inst.type.withLanes(type.lanes());
}

void ValueReader::readGep(Inst& inst) {
  inst.imm = types_.read().raw();
  if (!lex_.accept(Tok::Comma)) lex_.expected("',' after the element type, as since LLVM 3.7");
  const std::size_t first = stack_.size();
  const Operand base = readTyped();
  inst.type = base.type;
  stack_.push_back(base.value);
  while (acceptOperandComma()) {
    lex_.accept(Tok::InRange);
    const Operand step = readTyped();
    if (step.type.isVector() && inst.type.isPointer()) inst.type = inst.type.withLanes(step.type.lanes());
    stack_.push_back(step.value);
  }
  builder_.setOperandList(inst, std::span(stack_).subspan(first));
  stack_.resize(first);
}

Value ValueReader::readMemberAccess(Op op) {
  const bool inserts = op == Op::InsertValue;
  const Operand outer = readTyped();
  Value member = kNoValue;
  if (inserts) {
    lex_.comma();
    member = readTyped().value;
  }
  lex_.comma();
  const Place place = lex_.place();
  std::vector<u64> path;
  do path.push_back(lex_.unsignedInteger("a member's index"));
  while (acceptOperandComma());
  // In a constant expression, the instructions belong to no block.
  Builder builder = builder_;
  if (depth_ != 0) builder.setBlock(kNone);
  return lex_.placing(place,
                      [&] { return read::addMemberAccess(builder, module_.types, outer, path, member); });
}

}  // namespace lockstep::text
