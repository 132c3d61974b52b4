#include "jit/bitcode/metadata.h"

#include <algorithm>

#include "jit/bitcode/attributes.h"

namespace lockstep::bitcode {

using namespace ir;

namespace {

/// The records that are not nodes themselves.
enum : u8 {
  kName = 4,
  kKind = 6,
  kNamedList = 10,
  kStrings = 35,
  kGlobalAttachments = 36,
  kIndexOffset = 38,
  kIndex = 39,
};

/// More than LLVM has kinds with a meaning here.
constexpr std::size_t kMaxKinds = 64;

}  // namespace

void Metadata::read(const Extent& extent) {
  bool namesFlags = false;
  for (Block block(stream_, extent); block.nextRecord();) {
    Record& record = block.record;
    switch (record.code) {
      case kName: namesFlags = record.takeString() == "llvm.module.flags"; break;
      case kNamedList:
        if (namesFlags) flags_ = records_.add(record);
        break;
      case kKind: readKind(record); break;
      case kStrings: readStrings(record); break;
      case kGlobalAttachments:
      case kIndexOffset:
      case kIndex: break;
      case kValue:
      case kTuple:
      case kDistinctTuple: nodes_.push_back({records_.add(record)}); break;
      default: nodes_.push_back({keepsDebug_ ? records_.add(record) : kNone});
    }
  }
}

void Metadata::readStrings(Record& record) {
  const u64 count = record.take();
  const u64 start = record.take();
  if (start > record.blob.size()) record.fail("a list of strings starts beyond its end");
  std::string_view characters = record.blob.substr(start);
  for (const u32 length : Stream::readLengths(record.blob.substr(0, start), count, record.place)) {
    if (length > characters.size()) record.fail("a string is longer than its list");
    nodes_.push_back({static_cast<u32>(strings_.size()), true});
    strings_.push_back(characters.substr(0, length));
    characters.remove_prefix(length);
  }
}

void Metadata::readKind(Record& record) {
  const u64 number = record.take();
  const std::string name = record.takeString();
  const Kind kind{read::Annotation::named(name), name == "dbg", name == "reqd_work_group_size"};
  if (kind.annotation.kind == read::Annotation::Kind::None && !kind.isDebug && !kind.isGroupSize) return;
  if (kinds_.size() == kMaxKinds) record.fail("a kind of metadata has several numbers");
  kinds_.emplace_back(number, kind);
}

Metadata::Kind Metadata::kind(u64 number) {
  if (unreadKinds_.exists()) {
    for (Block block(stream_, unreadKinds_); block.nextRecord();) {
      if (block.record.code == kKind) readKind(block.record);
    }
    unreadKinds_ = {};
  }
  for (const auto& [known, kind] : kinds_) {
    if (known == number) return kind;
  }
  return {};
}

void Metadata::endModule() {
  moduleNodes_ = nodes_.size();
  moduleRecords_ = records_.size();
  moduleStrings_ = strings_.size();
  if (flags_ == kNone) return;
  const auto spell = [&](u64 entry) -> std::string {
    const std::optional<i64> number = integerOf(entry);
    if (!number) return escaped(std::string(stringOf(entry)));
    return valueOf(entry)->type != kI1 ? cat(*number) : *number != 0 ? "true" : "false";
  };
  const Record list = records_[flags_];
  for (const u64 flag : list.rest()) {
    const std::span<const u64> entries = entriesOf(flag);
    if (entries.size() != 3) continue;
    const auto& [key, value] = module_.flags.emplace_back(spell(entries[1] - 1), spell(entries[2] - 1));
    stream_.spendBytes(key.size() + value.size(), list.place);
  }
}

void Metadata::beginFunction() {
  nodes_.resize(moduleNodes_);
  records_.truncate(moduleRecords_);
  strings_.resize(moduleStrings_);
}

Record Metadata::node(u64 number) const {
  if (number >= nodes_.size() || nodes_[number].record == kNone) return {};
  return nodes_[number].isString ? Record(kString, {}, 0) : records_[nodes_[number].record];
}

std::span<const u64> Metadata::entriesOf(u64 tuple) const {
  const Record record = node(tuple);
  return record.code == kTuple || record.code == kDistinctTuple ? record.rest() : std::span<const u64>();
}

std::string_view Metadata::stringOf(u64 number) const {
  return number < nodes_.size() && nodes_[number].isString ? strings_[nodes_[number].record] : "";
}

const Slot* Metadata::valueOf(u64 number) const {
  const Record record = node(number);
  if (record.code != kValue || record.remaining() != 2 || record.rest()[1] >= values_.slots.size())
    return nullptr;
  return &values_.slots[record.rest()[1]];
}

std::optional<i64> Metadata::integerOf(u64 number) const {
  const Slot* slot = valueOf(number);
  if (!slot || slot->kind != Slot::Kind::Number || !slot->type.isInt() || slot->type.isVector()) return {};
  return static_cast<i64>(slot->payload);
}

u64 Metadata::firstInteger(u64 tuple) const {
  const std::span<const u64> entries = entriesOf(tuple);
  return entries.empty() ? 0 : integerOf(entries[0] - 1).value_or(0);
}

float Metadata::firstFloat(u64 tuple) const {
  const std::span<const u64> entries = entriesOf(tuple);
  const Slot* slot = entries.empty() ? nullptr : valueOf(entries[0] - 1);
  const bool isFloat = slot && slot->kind == Slot::Kind::Number && slot->type == kF32;
  return isFloat ? std::bit_cast<float>(static_cast<u32>(slot->payload)) : 0;
}

Likely Metadata::branchWeights(u64 tuple) const {
  // A word such as "expected" may stand before the two numbers.
  const std::span<const u64> entries = entriesOf(tuple);
  if (entries.size() < 3 || stringOf(entries[0] - 1) != "branch_weights") return Likely::Unknown;
  const std::optional<i64> ifTrue = integerOf(entries[entries.size() - 2] - 1);
  const std::optional<i64> ifFalse = integerOf(entries.back() - 1);
  return ifTrue && ifFalse ? read::likelyOf(*ifTrue, *ifFalse) : Likely::Unknown;
}

u32 Metadata::ranges(u64 tuple, const Record& user) {
  const std::span<const u64> entries = entriesOf(tuple);
  if (entries.empty() || entries.size() % 2 != 0) user.fail("this metadata is not a list of ranges");
  u32& detail = nodes_[tuple].ranges;
  if (detail != 0) return detail;
  Builder constants(module_.constants);
  std::vector<Value> bounds;
  for (const u64 entry : entries) {
    const Slot* slot = valueOf(entry - 1);
    if (!slot || !values_.isInteger(*slot)) user.fail("the ends of a range are integers");
    bounds.push_back(values_.copy(*slot, constants, user));
  }
  return detail = details_.intern({.ranges = std::move(bounds)});
}

u32 Metadata::keep(u64 number, const Record& user) {
  if (number >= nodes_.size()) user.fail(cat("the metadata ", number, " is not defined"));
  if (nodes_[number].kept != kNone) return nodes_[number].kept;
  // Nodes may form cycles and long chains, so each gets its index before its entries are read.
  std::vector<u64> unread;
  const auto indexOf = [&](u64 named) {
    u32& kept = nodes_[named].kept;
    if (kept == kNone) {
      kept = module_.metadata.size();
      module_.metadata.emplace_back();
      unread.push_back(named);
    }
    return kept;
  };
  const u32 root = indexOf(number);
  while (!unread.empty()) {
    const u64 tuple = unread.back();
    unread.pop_back();
    MetadataNode operands;
    operands.reserve(entriesOf(tuple).size());
    for (const u64 entry : entriesOf(tuple)) {
      using enum MetadataOperand::Kind;
      const u64 code = node(entry - 1).code;
      const std::optional<i64> integer = integerOf(entry - 1);
      operands.push_back(code == kTuple || code == kDistinctTuple
                             ? MetadataOperand{MetadataOperand::Kind::Node, indexOf(entry - 1)}
                         : code == kString
                             ? MetadataOperand{String, 0, escaped(std::string(stringOf(entry - 1)))}
                         : integer ? MetadataOperand{Number, static_cast<u64>(*integer)}
                                   : MetadataOperand());
      stream_.spendBytes(operands.back().text.size(), user.place);
    }
    module_.metadata[nodes_[tuple].kept] = std::move(operands);
  }
  return root;
}

}  // namespace lockstep::bitcode
