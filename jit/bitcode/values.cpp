#include "jit/bitcode/values.h"

#include <algorithm>

#include "jit/bitcode/attributes.h"
#include "jit/bitcode/operations.h"
#include "jit/read/body_builder.h"

namespace lockstep::bitcode {

using namespace ir;

namespace {

enum : u8 {
  kSetType = 1,
  kNull = 2,
  kUndef = 3,
  kInteger = 4,
  kWideInteger = 5,
  kFloat = 6,
  kAggregate = 7,
  kString = 8,
  kTerminatedString = 9,
  kBinary = 10,
  kCast = 11,
  kPlainGep = 12,
  kSelect = 13,
  kExtractElement = 14,
  kInsertElement = 15,
  kShuffle = 16,
  kCompare = 17,
  kResizingShuffle = 19,
  kInBoundsGep = 20,
  kBlockAddress = 21,
  kData = 22,
  kUntypedAssemblyWithoutUnwind = 23,
  kGepWithRangeIndex = 24,
  kUnary = 25,
  kPoison = 26,
  kDsoLocalEquivalent = 27,
  kUntypedAssembly = 28,
  kNoCfi = 29,
  kAssembly = 30,
  kGepWithRange = 31,
  kGep = 32,
  kPtrAuth = 33,
  kPtrAuthWithSymbol = 34,
};

constexpr const char* kWrongMask = "each lane of a shuffle's mask is a lane number or poison";

}  // namespace

void Values::endModule() {
  moduleSlots_ = slots.size();
  moduleRecords_ = records_.size();
  moduleStrings_ = strings_.size();
}

void Values::beginFunction() {
  slots.resize(moduleSlots_);
  records_.truncate(moduleRecords_);
  strings_.resize(moduleStrings_);
  stack_.clear();
}

const Slot& Values::at(u64 number, const Record& user) const {
  if (number >= slots.size()) user.fail(cat("the value ", number, " is not defined"));
  return slots[number];
}

bool Values::isInteger(const Slot& slot) const {
  if (!slot.type.isInt() || slot.type.isVector()) return false;
  return slot.kind == Slot::Kind::Number ||
         (slot.kind == Slot::Kind::Record && records_[slot.payload].code == kWideInteger);
}

void Values::readConstants(const Extent& extent) {
  Type type = kI32;
  for (Block block(stream_, extent); block.nextRecord();) {
    Record& record = block.record;
    if (record.code != kSetType) {
      slots.push_back(slotOf(record, type));
      continue;
    }
    type = types_.any(record.take(), record);
    if (type.isVoid()) record.fail("a value cannot have type void");
  }
}

Slot Values::slotOf(Record& record, Type type) {
  const auto number = [&](u64 bits) {
    return Slot{Slot::Kind::Number, type, static_cast<u64>(signExtend(bits, type.bits()))};
  };
  switch (record.code) {
    case kNull:
      if (type.kind() < Type::Kind::Array) return {Slot::Kind::Number, type, 0};
      break;
    case kInteger:
      if (type.isInt() && type.bits() <= 64) return number(decodeSigned(record.take()));
      // LLVM never writes a wider one so. Zig does, and means the other bits to be zeros.
      record.code = kWideInteger;
      break;
    case kFloat:
      if (type.isFloat() && type.bits() <= 64) return number(record.take());
      break;
    case kData:
      if (type.kind() != Type::Kind::Array || module_.types[type].members[0] != kI8) break;
      [[fallthrough]];
    case kString:
    case kTerminatedString: return bytesOf(record, type);
    default: break;
  }
  return {Slot::Kind::Record, type, records_.add(record)};
}

Slot Values::bytesOf(const Record& record, Type type) {
  const std::size_t start = strings_.size();
  const std::span<const u64> characters = record.rest();
  const u64 size = characters.size() + (record.code == kTerminatedString ? 1 : 0);
  if (type.kind() != Type::Kind::Array || module_.types[type].members[0] != kI8 ||
      module_.types[type].count != size)
    record.fail(cat("this string has type [", size, " x i8], but is used as ", types_.spell(type)));
  strings_.resize(start + size);
  std::ranges::copy(characters, strings_.data() + start);
  return {Slot::Kind::Bytes, type, start};
}

/// Copies the constant of one record.
struct Values::Copy {
  Value any() {
    switch (record.code) {
      case kNull: return builder.zero(type);
      case kUndef: return builder.undef(type);
      case kPoison: return builder.poison(type);
      case kWideInteger:
      case kFloat: return wide();
      case kAggregate:
      case kData: return aggregate();
      case kDsoLocalEquivalent:
      case kNoCfi: record.take(); return ofOwnType(global(Op::Global));
      case kBlockAddress: {
        record.take();
        const Value value = ofOwnType(global(Op::BlockAddress));
        values.uses_.blockAddresses.push_back({values.uses_.current, value, record.take()});
        return value;
      }
      case kPtrAuth:
      case kPtrAuthWithSymbol: unsupported("the constant 'ptrauth'");
      default: return builder.appendFloating(expression());
    }
  }

  Value operand(u64 number) { return values.copy(values.at(number, record), builder, record, depth); }
  Value takeOperand() { return operand(record.take()); }
  /// The value knows its type, so the one in the record is passed over.
  Value takeTypedOperand() { return operand(record.take(2)[1]); }

  Value global(Op op) {
    const Value value = takeOperand();
    Inst& inst = builder.body()[value];
    if (inst.op != Op::Global) record.fail("this constant needs a global");
    inst.op = op;
    return value;
  }

  Value ofOwnType(Value value) const {
    if (builder.body().typeOf(value) != type)
      record.fail(cat("an address cannot have type ", values.types_.spell(type)));
    return value;
  }

  Value wide() {
    if (record.code == kFloat ? !type.isFloat() : !type.isInt())
      record.fail(cat("this number cannot have type ", values.types_.spell(type)));
    std::vector<u64> words(record.rest().begin(), record.rest().end());
    values.stream_.spend(words.size() + type.bits() / 256, record.place);
    if (record.code == kWideInteger) {
      for (u64& word : words) word = decodeSigned(word);
    } else if (type.bits() == 80) {
      // The sign, the exponent and the top of the significand come first.
      const std::span<const u64> parts = record.take(2);
      words = {parts[0] << 16 | (parts[1] & 0xffff), parts[0] >> 48};
    }
    if (!type.isVector()) return builder.wideConstant(type, words);
    values.stream_.spend(type.lanes(), record.place);
    const std::size_t first = values.stack_.size();
    values.stack_.insert(values.stack_.end(), type.lanes(), builder.wideConstant(type.element(), words));
    return finishAggregate(first);
  }

  Value aggregate() {
    const bool isData = record.code == kData;
    if (!type.isVector() && (isData ? type.kind() != Type::Kind::Array : !type.isAggregate()))
      record.fail(cat("a list of members cannot have type ", values.types_.spell(type)));
    const u64 count = type.isVector() ? type.lanes() : values.module_.types[type].count;
    if (record.remaining() != count)
      record.fail(cat(values.types_.spell(type), " needs ", count, " members, not ", record.remaining()));
    values.stream_.spend(count, record.place);
    const std::size_t first = values.stack_.size();
    for (u64 i = 0; i < count; ++i) {
      const Type wanted = type.isVector() ? type.element() : values.module_.types[type].member(i);
      if (isData && ((!wanted.isInt() && !wanted.isFloat()) || wanted.isVector() || wanted.bits() > 64))
        record.fail(cat("a list of numbers cannot have type ", values.types_.spell(type)));
      const Value member = isData ? builder.constant(wanted, static_cast<i64>(record.take())) : takeOperand();
      if (const Type actual = builder.body().typeOf(member); actual != wanted)
        record.fail(cat("expected a member of type ", values.types_.spell(wanted), ", not ",
                        values.types_.spell(actual)));
      values.stack_.push_back(member);
    }
    return finishAggregate(first);
  }

  Value finishAggregate(std::size_t first) {
    const Value value = read::addAggregate(builder, type, std::span(values.stack_).subspan(first));
    values.stack_.resize(first);
    return value;
  }

  Inst expression() {
    Inst inst{.type = type};
    const auto takeOperands = [&](Op op, unsigned count) {
      inst.op = op;
      for (unsigned i = 0; i < count; ++i) inst.args[i] = takeOperand();
    };
    switch (record.code) {
      case kBinary: {
        const u64 number = record.take();
        takeOperands(Op::None, 2);
        setBinaryOp(inst, number, record.takeIfAny(), record);
        break;
      }
      case kUnary:
        setUnaryOp(inst, record.take(), 0, record);
        takeOperands(inst.op, 1);
        break;
      case kCast:
        setCastOp(inst, record.take(), 0, record);
        inst.args[0] = takeTypedOperand();
        break;
      case kCompare:
        record.take();
        takeOperands(Op::None, 2);
        setComparison(inst, record.take(), 0, record);
        break;
      case kSelect: takeOperands(Op::Select, 3); break;
      case kExtractElement:
        record.take();
        takeOperands(Op::ExtractElement, 1);
        inst.args[1] = takeTypedOperand();
        break;
      case kInsertElement:
        takeOperands(Op::InsertElement, 2);
        inst.args[2] = takeTypedOperand();
        break;
      case kResizingShuffle: record.take(); [[fallthrough]];
      case kShuffle:
        takeOperands(Op::Shuffle, 2);
        values.setMask(inst, builder.body().typeOf(inst.args[0]), values.at(record.take(), record),
                       builder.body(), record);
        if (inst.type != type) record.fail(cat("this shuffle cannot have type ", values.types_.spell(type)));
        break;
      case kPlainGep:
      case kInBoundsGep:
      case kGepWithRangeIndex:
      case kGepWithRange:
      case kGep: takeGep(inst); break;
      default:
        record.fail(cat("a record with the code ", record.code, " is used as a constant of type ",
                        values.types_.spell(type)));
    }
    return inst;
  }

  void takeGep(Inst& inst) {
    inst.op = Op::Gep;
    inst.imm = values.types_.take(record).raw();
    inst.flags = gepFlags(record.code == kPlainGep            ? 0
                          : record.code == kInBoundsGep       ? 1
                          : record.code == kGepWithRangeIndex ? record.take() & 1
                                                              : record.take());
    values.stream_.spend(record.remaining() / 2, record.place);
    if (record.code == kGepWithRange) Range::take(record, record.take());
    const std::size_t first = values.stack_.size();
    while (record.hasMore()) {
      const Value step = takeTypedOperand();
      values.stack_.push_back(step);
    }
    builder.setOperandList(inst, std::span(values.stack_).subspan(first));
    values.stack_.resize(first);
  }

  Values& values;
  Builder& builder;
  Record record;
  Type type;
  unsigned depth;
};

Value Values::copyOther(const Slot& slot, Builder& builder, const Record& user, unsigned depth) {
  switch (slot.kind) {
    case Slot::Kind::Global:
      uses_.isUsed[slot.payload] = true;
      return builder.global(slot.payload, slot.type);
    case Slot::Kind::Bytes: {
      const u64 size = module_.types[slot.type].count;
      stream_.spendBytes(size, user.place);
      return builder.bytes(slot.type, std::string_view(strings_).substr(slot.payload, size));
    }
    case Slot::Kind::Record:
      if (depth > kMaxNesting) user.fail(read::tooDeep());
      types_.requireSupported(slot.type);
      stream_.spend(2, user.place);
      return Copy{*this, builder, records_[slot.payload], slot.type, depth + 1}.any();
    case Slot::Kind::Intrinsic:
      user.fail(cat("the intrinsic '@", intrinsics[slot.payload].name, "' can only be called"));
    case Slot::Kind::Number:
    case Slot::Kind::Instruction: break;
  }
  user.fail("this operand must be a constant");
}

i32 Values::laneOf(const Slot& slot, const Record& user) const {
  if (slot.kind == Slot::Kind::Number && slot.payload <= INT32_MAX) return static_cast<i32>(slot.payload);
  const u64 code = slot.kind == Slot::Kind::Record ? records_[slot.payload].code : 0;
  if (code != kUndef && code != kPoison) user.fail(kWrongMask);
  return -1;
}

void Values::setMask(Inst& shuffle, Type operand, const Slot& mask, Body& body, const Record& user) {
  if (!operand.isVector()) user.fail(cat("shufflevector needs vectors, not ", types_.spell(operand)));
  types_.requireSupported(mask.type);
  if (!mask.type.isVector() || mask.type.element() != kI32) user.fail("a shuffle's mask is a vector of i32");
  const unsigned lanes = mask.type.lanes();
  stream_.spendBytes(sizeof(i32) * lanes, user.place);
  shuffle.type = operand.withLanes(lanes);
  shuffle.imm = body.laneLists.size();
  Record record = mask.kind == Slot::Kind::Record ? records_[mask.payload] : Record();
  for (unsigned i = 0; i < lanes; ++i) {
    body.laneLists.push_back(laneOf(record.code == kData ? Slot{Slot::Kind::Number, kI32, record.take()}
                                    : record.code == kAggregate ? at(record.take(), record)
                                                                : mask,
                                    user));
  }
}

std::optional<upgrade::InlineAssembly> Values::assemblyOf(const Slot& slot) {
  Record record = records_[slot.payload];
  if (record.code != kAssembly && record.code != kUntypedAssembly &&
      record.code != kUntypedAssemblyWithoutUnwind)
    return std::nullopt;
  stream_.spendBytes(record.remaining(), record.place);
  // The call has the type too.
  if (record.code == kAssembly) record.take();
  const u64 flags = record.take();
  upgrade::InlineAssembly assembly{.hasSideEffects = (flags & 1) != 0};
  assembly.options = ((flags & 2) != 0 ? kAlignsStack : 0) | ((flags & 4) != 0 ? kIntelSyntax : 0);
  assembly.text = record.takeString(record.take());
  assembly.constraints = record.takeString(record.take());
  return assembly;
}

}  // namespace lockstep::bitcode
