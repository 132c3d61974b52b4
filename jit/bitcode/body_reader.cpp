// A body's records in turn, and the instructions that compute or branch.

#include "jit/bitcode/body_reader.h"

#include <algorithm>
#include <utility>

#include "jit/bitcode/operations.h"

namespace lockstep::bitcode {

using namespace ir;
using enum FunctionCode;

std::string_view LateStrings::at(const Stream& stream, u64 number, const Record& user) {
  if (extent.exists()) {
    for (Block block(stream, std::exchange(extent, {})); block.nextRecord();)
      strings_.push_back(block.record.takeString());
  }
  if (number >= strings_.size()) user.fail(cat("the name ", number, " is not defined"));
  return strings_[number];
}

void BodyReader::enter(const Function& function, const BodySource& source) {
  begin();
  tables_.values.beginFunction();
  tables_.metadata.beginFunction();
  source_ = &source;
  skipsInstructions_ = false;
  blockCount_ = 0;
  pastPhis_ = madeStandIn_ = false;
  written_.clear();
  earlyUsers_.clear();
  bundles_.truncate(0);
  subprogram_ = kNone;
  location_ = {};
  locations_.clear();
  declarations_.clear();
  for (const Parameter& param : function.params)
    slots_.push_back({Slot::Kind::Instruction, param.type, index(addParameter(scratch_, param.type))});
}

void BodyReader::readWithoutInstructions(Function& function, const BodySource& source) {
  enter(function, source);
  skipsInstructions_ = true;
  Block block(tables_.stream, source.extent);
  for (Block::Entry entry{}; (entry = block.next()) != Block::Entry::End;) {
    if (entry == Block::Entry::Block) readInner(block.inner, function);
  }
  function.attachments = scratch_.attachments;
}

void BodyReader::read(Function& function, const BodySource& source, Verifier& verifier) {
  enter(function, source);
  Block block(tables_.stream, source.extent);
  try {
    for (Block::Entry entry{}; (entry = block.next()) != Block::Entry::End;) {
      if (entry == Block::Entry::Record) {
        readRecord(block.record);
      } else {
        readInner(block.inner, function);
      }
    }
  } catch (Failure& failure) {
    if (!failure.position) failure.position = block.record.place / 8;
    throw;
  }
  if (builder_.currentBlock() != kNone)
    damaged(source.extent.end - 1, "the body ends before its last block does");
  resolveEarlyUses();
  if (tables_.debug) addDebugInfo(function);
  if (std::optional<Complaint> complaint = finish(function, verifier))
    failAt(complaint->value, std::move(complaint->cause));
}

void BodyReader::failAt(Value value, std::string cause) const {
  const auto after = std::ranges::upper_bound(written_, index(value), {}, &Written::firstInst);
  damaged(after == written_.begin() ? source_->extent.begin : u64{8} * after[-1].byte, std::move(cause));
}

void BodyReader::readInner(const Extent& extent, Function& function) {
  switch (extent.kind) {
    case BlockKind::Constants: return tables_.values.readConstants(extent);
    case BlockKind::Metadata: return tables_.metadata.read(extent);
    case BlockKind::Names: return readNames(extent, function);
    case BlockKind::Attachments: return readAttachments(extent, function);
    default: return;
  }
}

inline void BodyReader::noteInstruction(const Record& record, Value value, u32 firstInst) {
  written_.push_back({value, firstInst, static_cast<u32>(record.place / 8)});
  if (tables_.debug) locations_.emplace_back();
  if (madeStandIn_) {
    madeStandIn_ = false;
    for (u32 i = firstInst; i < scratch_.insts.size(); ++i) earlyUsers_.push_back(Value{i});
  }
  if (const Type type = scratch_.typeOf(value); !type.isVoid())
    slots_.push_back({Slot::Kind::Instruction, type, index(value)});
  if (scratch_.insts.size() != firstInst && hasTrait(scratch_.insts.back().op, kTerminator)) {
    builder_.setBlock(scratch_.blocks.size() < blockCount_ ? builder_.addBlock() : kNone);
    pastPhis_ = false;
  }
}

void BodyReader::readRecord(Record& record) {
  const auto code = static_cast<FunctionCode>(std::min<u64>(record.code, static_cast<u8>(Unknown)));
  switch (code) {
    case BlockCount: {
      const u64 count = record.take();
      if (blockCount_ != 0 || count - 1 >= (source_->extent.end - source_->extent.begin) / 2)
        record.fail(cat("this body cannot have ", count, " blocks"));
      blockCount_ = count;
      if (phiPositions_.size() < count) phiPositions_.resize(count);
      return;
    }
    case Location:
      if (tables_.debug) std::ranges::copy(record.take(location_.size()), location_.begin());
      [[fallthrough]];
    case SameLocation:
      if (!locations_.empty()) locations_.back() = location_;
      return;
    case DebugDeclare: {
      const std::span<const u64> operands = record.take(4);
      return noteDeclaration(operands[3], operands[1], operands[2]);
    }
    case DebugValue:
    case DebugAssign:
    case DebugSimpleValue:
    case DebugLabel:
    case DebugDeclareValue:
    case BlockAddressUsers: return;
    case Bundle: bundles_.add(record); return;
    default: break;
  }
  if (builder_.currentBlock() >= blockCount_) record.fail("this instruction is in no block");
  if (code != Phi) {
    pastPhis_ = true;
  } else if (pastPhis_) {
    record.fail("a phi must come before the other instructions of its block");
  }
  const u32 firstInst = scratch_.insts.size();
  noteInstruction(record, readInstruction(record, code), firstInst);
}

Value BodyReader::standIn(u32 number, const Record& record) {
  if (read::isStandIn(Value{number})) record.fail("an operand is not defined");
  madeStandIn_ = true;
  return Value{number | read::kStandIn};
}

void BodyReader::resolveEarlyUses() {
  for (const Value user : earlyUsers_) {
    for (Value& operand : scratch_.operands(scratch_[user])) {
      if (!read::isStandIn(operand)) continue;
      const u32 number = index(operand) & ~read::kStandIn;
      if (number >= slots_.size() || slots_[number].kind != Slot::Kind::Instruction)
        failAt(user, "an operand is not defined");
      operand = static_cast<Value>(slots_[number].payload);
    }
  }
}

void BodyReader::failType(Type actual, Type wanted, const Record& record) const {
  record.fail(cat("an operand has type ", types_.spell(actual), ", but is used as ", types_.spell(wanted)));
}

BlockId BodyReader::takeBlock(Record& record) const {
  const u64 block = record.take();
  if (block >= blockCount_) record.fail(cat("the block ", block, " is not defined"));
  return block;
}

Value BodyReader::readInstruction(Record& record, FunctionCode code) {
  switch (code) {
    case Binary:
    case Unary:
    case Cast:
    case Compare:
    case Freeze:
    case ExtractElement:
    case InsertElement:
    case Shuffle: return readOperation(record, code);
    case Select: {
      const Use ifTrue = takeUse(record);
      const Use ifFalse{takeNumber(record), ifTrue.type};
      Inst inst{.op = Op::Select,
                .type = ifTrue.type,
                .args = {takeTyped(record).value, valueOf(ifTrue, record), valueOf(ifFalse, record)}};
      inst.flags = fastMathFlags(record.takeIfAny());
      return builder_.append(inst);
    }
    case Gep: return readGep(record);
    case ExtractValue:
    case InsertValue: return readMemberAccess(record, code == InsertValue);
    case Phi: return readPhi(record);

    case Alloca: return readAlloca(record);
    case Load:
    case AtomicLoad: return readAccess(record, Op::Load, code == AtomicLoad);
    case Store:
    case AtomicStore: return readAccess(record, Op::Store, code == AtomicStore);
    case AtomicRmw:
    case UntypedAtomicRmw: return readAtomicRmw(record, code == AtomicRmw);
    case CmpXchg: return readCmpXchg(record);
    case Fence: {
      Inst inst{.op = Op::Fence};
      inst.aux = static_cast<u8>(takeOrdering(record, inst));
      return builder_.append(inst);
    }
    case VaArg: {
      const Value list = take(record, types_.take(record));
      return builder_.unary(Op::VaArg, types_.take(record), list);
    }

    case Call: return readCall(record);
    case CallBr: return readCallBr(record);
    case Invoke: return readInvoke(record);
    case LandingPad: return readLandingPad(record);
    case Resume:
      readPersonality(record);
      return builder_.terminate({.op = Op::Resume, .args = {takeTyped(record).value}}, {});
    case Br: return readBr(record);
    case Switch: return readSwitch(record);
    case IndirectBr: return readIndirectBr(record);
    case Ret: return record.hasMore() ? builder_.ret(std::array{takeTyped(record).value}) : builder_.ret();
    case Unreachable: return builder_.unreachable();

    case CleanupRet: unsupported("the instruction cleanupret");
    case CatchRet: unsupported("the instruction catchret");
    case CatchPad: unsupported("the instruction catchpad");
    case CleanupPad: unsupported("the instruction cleanuppad");
    case CatchSwitch: unsupported("the instruction catchswitch");
    default: record.fail(cat("no instruction has the code ", record.code));
  }
}

Value BodyReader::readOperation(Record& record, FunctionCode code) {
  const auto [type, first] = takeTyped(record);
  Inst inst{.type = type, .args = {first}};
  const auto takeOperation = [&](auto set) {
    const u64 number = record.take();
    set(inst, number, record.takeIfAny(), record);
  };
  switch (code) {
    case Binary:
      inst.args[1] = take(record, type);
      takeOperation(setBinaryOp);
      break;
    case Compare:
      inst.args[1] = take(record, type);
      inst.type = type.withElement(kI1);
      takeOperation(setComparison);
      break;
    case Cast:
      inst.type = types_.take(record);
      takeOperation(setCastOp);
      break;
    case Unary: takeOperation(setUnaryOp); break;
    case ExtractElement:
      inst.op = Op::ExtractElement;
      inst.type = type.element();
      inst.args[1] = takeTyped(record).value;
      break;
    case InsertElement:
      inst.op = Op::InsertElement;
      inst.args[1] = take(record, type.element());
      inst.args[2] = takeTyped(record).value;
      break;
    case Shuffle:
      inst.op = Op::Shuffle;
      inst.args[1] = take(record, type);
      tables_.values.setMask(inst, type, tables_.values.at(takeNumber(record), record), scratch_, record);
      break;
    default: inst.op = Op::Freeze;
  }
  return builder_.append(inst);
}

Value BodyReader::readGep(Record& record) {
  Inst inst{.op = Op::Gep, .flags = gepFlags(record.take())};
  inst.imm = types_.take(record).raw();
  const read::Operand base = takeTyped(record);
  inst.type = base.type;
  operands_.assign(1, base.value);
  while (record.hasMore()) {
    const read::Operand step = takeTyped(record);
    if (step.type.isVector() && inst.type.isPointer()) inst.type = inst.type.withLanes(step.type.lanes());
    operands_.push_back(step.value);
  }
  builder_.setOperandList(inst, operands_);
  return builder_.append(inst);
}

Value BodyReader::readMemberAccess(Record& record, bool inserts) {
  const read::Operand outer = takeTyped(record);
  const Value member = inserts ? takeTyped(record).value : kNoValue;
  if (!record.hasMore()) record.fail("a member's index is missing");
  return read::addMemberAccess(builder_, module_.types, outer, record.rest(), member);
}

Value BodyReader::readPhi(Record& record) {
  const Type type = types_.take(record);
  operands_.clear();
  targets_.clear();
  phiNumbers_.clear();
  while (record.remaining() >= 2) {
    const u32 number = slots_.size() - decodeSigned(record.take());
    const Value value = valueOf({number, type}, record);
    const BlockId from = takeBlock(record);
    u32& position = phiPositions_[from];
    if (position >= targets_.size() || targets_[position] != from) {
      position = targets_.size();
      targets_.push_back(from);
      operands_.push_back(value);
      phiNumbers_.push_back(number);
    } else if (phiNumbers_[position] != number) {
      record.fail("this phi has two different values for one block");
    }
  }
  const Value phi =
      builder_.append({.op = Op::Phi, .flags = fastMathFlags(record.takeIfAny()), .type = type});
  builder_.setIncoming(phi, operands_, targets_);
  return phi;
}

Value BodyReader::readBr(Record& record) {
  const BlockId first = takeBlock(record);
  if (!record.hasMore()) return builder_.br(first);
  const BlockId second = takeBlock(record);
  return builder_.condBr(take(record, kI1), first, second);
}

Value BodyReader::readSwitch(Record& record) {
  operands_.assign(1, take(record, types_.take(record)));
  targets_.assign(1, takeBlock(record));
  while (record.hasMore()) {
    operands_.push_back(constant(record.take(), record));
    targets_.push_back(takeBlock(record));
  }
  Inst inst{.op = Op::Switch};
  builder_.setOperandList(inst, operands_);
  return builder_.terminate(inst, targets_);
}

Value BodyReader::readIndirectBr(Record& record) {
  const Value address = take(record, types_.take(record));
  targets_.clear();
  while (record.hasMore()) targets_.push_back(takeBlock(record));
  return builder_.terminate({.op = Op::IndirectBr, .args = {address}}, targets_);
}

void BodyReader::readPersonality(const Record& record) {
  if (scratch_.personality != kNoValue) return;
  if (source_->personality == 0) record.fail("this instruction needs a function with a personality");
  scratch_.personality = constant(source_->personality - 1, record);
}

Value BodyReader::readLandingPad(Record& record) {
  readPersonality(record);
  Inst pad{.op = Op::LandingPad, .type = types_.take(record)};
  pad.aux = record.take() != 0 ? 1 : 0;
  operands_.clear();
  for (u64 clauses = record.take(); clauses != 0; --clauses) {
    record.take();  // The value's type tells a filter from a catch.
    operands_.push_back(constant(takeNumber(record), record));
  }
  builder_.setOperandList(pad, operands_);
  return builder_.append(pad);
}

}  // namespace lockstep::bitcode
