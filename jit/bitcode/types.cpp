#include "jit/bitcode/types.h"

#include "jit/support/strings.h"
#include "jit/text/keywords.h"
#include "jit/text/spelling.h"

namespace lockstep::bitcode {

using ir::Type;

namespace {

enum : u8 {
  kCount = 1,
  kVoid = 2,
  kOpaque = 6,
  kInteger = 7,
  kTypedPointer = 8,
  kArray = 11,
  kVector = 12,
  kLiteralStruct = 18,
  kName = 19,
  kNamedStruct = 20,
  kFunction = 21,
  kPointer = 25,
  kTargetType = 26,
};

constexpr std::pair<u64, std::string_view> kSingleWords[] = {
    {3, "float"},      {4, "double"},    {5, "label"},    {10, "half"},  {13, "x86_fp80"}, {14, "fp128"},
    {15, "ppc_fp128"}, {16, "metadata"}, {17, "x86_mmx"}, {22, "token"}, {23, "bfloat"},   {24, "x86_amx"}};

}  // namespace

void Types::read(const Extent& extent) {
  std::vector<u64> name;
  for (Block block(stream_, extent); block.nextRecord();) {
    const Record& record = block.record;
    if (record.code == kName) {
      name.assign(record.rest().begin(), record.rest().end());
    } else if (record.code != kCount) {
      // These two are known by their names alone.
      const bool isNamed = record.code == kOpaque || record.code == kTargetType;
      records_.add(isNamed ? Record(record.code, name, record.place) : record);
      name.clear();
    }
  }
  known_.resize(records_.size());
  signatures_.resize(records_.size());
}

Record Types::find(u64 number, const Record& user) const {
  if (number >= known_.size()) user.fail(cat("the type ", number, " is not defined"));
  return records_[number];
}

Type Types::pointer(u64 addressSpace, const Record& user) {
  if (addressSpace > ir::kMaxAddressSpace) user.fail(cat("address spaces end at ", ir::kMaxAddressSpace));
  return Type::pointer(addressSpace);
}

Type Types::decode(u64 number, const Record& user, unsigned depth) {
  Record record = find(number, user);
  Type& type = known_[number];
  if (!type.isVoid()) return type;
  switch (record.code) {
    case kVoid: return type;
    case kInteger: {
      const u64 bits = record.take();
      if (bits == 0) record.fail("an integer type needs at least one bit");
      return type = bits <= ir::kMaxIntegerBits ? Type::integer(bits) : table_.opaque(cat('i', bits));
    }
    case kTypedPointer: record.take(); [[fallthrough]];
    case kPointer: return type = pointer(record.takeIfAny(), record);
    case kOpaque:
      return type = table_.opaque(record.hasMore() ? cat('%', record.takeString()) : cat('%', number));
    case kTargetType: return type = table_.opaque(cat("target(", text::quote(record.takeString()), ')'));
    case kArray:
    case kVector:
    case kLiteralStruct:
    case kNamedStruct:
      if (depth == ir::kMaxNesting) record.fail(read::tooDeep());
      return type = decodeComposite(record, depth + 1);
    case kFunction: user.fail("a function type cannot stand here");
    default: break;
  }
  for (const auto& [code, word] : kSingleWords) {
    if (code != record.code) continue;
    const text::Keyword& keyword = text::findKeyword(word);
    return type = keyword.kind == text::Tok::FloatType ? text::floatTypeOf(keyword.meaning)
                                                       : table_.opaque(std::string(word));
  }
  record.fail(cat("no kind of type has the code ", record.code));
}

Type Types::takeMember(Record& record, unsigned depth) {
  const Type type = decode(record.take(), record, depth);
  if (type.isVoid()) record.fail("a value cannot have type void");
  return type;
}

Type Types::decodeComposite(Record& record, unsigned depth) {
  const u64 first = record.take();
  if (record.code == kVector) {
    if (first == 0) record.fail("a vector needs at least one lane");
    const Type element = takeMember(record, depth);
    if (element.isVector() || element.isAggregate())
      record.fail(cat("a vector cannot hold ", spell(element)));
    const Type vector = vectorOf(element, first, record.takeIfAny() != 0);
    if (vector.kind() == Type::Kind::Opaque) stream_.spendBytes(table_[vector].spelling.size(), record.place);
    return vector;
  }
  Type type;
  if (record.code == kArray) {
    type = table_.array(takeMember(record, depth), first);
  } else {
    std::vector<Type> fields(record.remaining());
    for (Type& field : fields) field = takeMember(record, depth);
    type = table_.structure(std::move(fields), first != 0);
  }
  if (std::string excess = excessOf(type); !excess.empty()) record.fail(std::move(excess));
  return type;
}

const Signature& Types::decodeSignature(u64 number, const Record& user) {
  Record record = find(number, user);
  if (record.code != kFunction) user.fail(cat("the type ", number, " is not a function's"));
  auto signature = std::make_unique<Signature>();
  signature->variadic = record.take() != 0;
  signature->result = any(record.take(), record);
  signature->params.resize(record.remaining());
  for (Type& param : signature->params) param = takeMember(record, 0);
  return *(signatures_[number] = std::move(signature));
}

}  // namespace lockstep::bitcode
