#include "jit/ir/data_layout.h"

#include <algorithm>
#include <charconv>
#include <span>

namespace lockstep::ir {
namespace {

std::string_view takeUntil(std::string_view& text, char separator) {
  const std::string_view head = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), head.size() + 1));
  return head;
}

/// An empty field is 0.
std::optional<u32> takeNumber(std::string_view& text) {
  const std::string_view field = takeUntil(text, ':');
  u32 number = 0;
  const auto [end, error] = std::from_chars(field.begin(), field.end(), number);
  if (!field.empty() && (error != std::errc() || end != field.end())) return std::nullopt;
  return number;
}

bool isAlignment(std::optional<u32> bits) {
  return bits && (*bits == 0 || (*bits >= 8 && isPowerOfTwo(*bits)));
}

/// In bytes.
struct Alignments {
  u32 required;
  u32 preferred;
};

std::optional<Alignments> takeAlignments(std::string_view& text) {
  if (text.empty()) return std::nullopt;
  const std::optional<u32> required = takeNumber(text);
  const std::optional<u32> preferred = text.empty() ? required : takeNumber(text);
  if (!required || !preferred || !isAlignment(required) || !isAlignment(preferred)) return std::nullopt;
  const Alignments bytes{*required / 8, std::max(*preferred / 8, 1U)};
  return bytes.preferred >= bytes.required ? std::optional(bytes) : std::nullopt;
}

/// Whether some version of LLVM accepts a field that has no bearing on Lockstep's layouts.
bool isValidOtherField(char kind, std::string_view rest) {
  constexpr u32 kAddressSpaces = 1 << 24;
  switch (kind) {
    case 'e':
    case 'E':
    case 's': return true;
    case 'm':
      return rest.size() == 2 && rest[0] == ':' &&
             std::string_view("aelmowx").find(rest[1]) != std::string_view::npos;
    case 'F':
      if (!rest.starts_with('i') && !rest.starts_with('n')) return false;
      rest.remove_prefix(1);
      [[fallthrough]];
    case 'S': return !rest.empty() && isAlignment(takeNumber(rest));
    case 'A':
    case 'G':
    case 'P': return !rest.empty() && takeNumber(rest).value_or(kAddressSpaces) < kAddressSpaces;
    case 'n':
      if (rest.starts_with("i:")) rest.remove_prefix(2);
      do {
        if (takeNumber(rest).value_or(0) == 0) return false;
      } while (!rest.empty());
      return true;
    default: return false;
  }
}

/// The head of a pointer's field may have flags before the number, and a name after it.
std::optional<u32> takeAddressSpace(std::string_view& text) {
  std::string_view head = takeUntil(text, ':');
  head.remove_prefix(std::min(head.size(), head.find_first_not_of("eu")));
  if (head.ends_with(')')) head = takeUntil(head, '(');
  return takeNumber(head);
}

}  // namespace

std::optional<DataLayout> DataLayout::parse(std::string_view text) {
  if (text.ends_with('-')) return std::nullopt;
  DataLayout layout;
  layout.entries_ = {
      {'p', 0, 64, 8}, {'i', 8, 8, 1}, {'i', 16, 16, 2}, {'i', 32, 32, 4}, {'i', 64, 64, 4, 8}};
  while (!text.empty()) {
    std::string_view field = takeUntil(text, '-');
    if (field.empty() || field.ends_with(':')) return std::nullopt;
    const char kind = field[0];
    field.remove_prefix(1);
    if (kind == 'e' || kind == 'E') layout.bigEndian_ = kind == 'E';
    if (kind == 'a') {
      const std::optional<Alignments> given = takeNumber(field) == 0U ? takeAlignments(field) : std::nullopt;
      if (!given) return std::nullopt;
      layout.preferredForStructs_ = given->preferred;
      continue;
    }
    if (std::string_view("ifvp").find(kind) == std::string_view::npos) {
      if (!isValidOtherField(kind, field)) return std::nullopt;
      continue;
    }
    const std::optional<u32> key = kind == 'p' ? takeAddressSpace(field) : takeNumber(field);
    const std::optional<u32> bits = kind == 'p' ? takeNumber(field) : key;
    const std::optional<Alignments> alignment = takeAlignments(field);
    if (!key || !bits || !alignment || *bits == 0 || alignment->required == 0) return std::nullopt;
    layout.entries_.push_back({kind, *key, *bits, alignment->required, alignment->preferred});
  }
  return layout;
}

const DataLayout::Entry* DataLayout::find(char kind, u32 key) const {
  for (std::size_t i = entries_.size(); i-- > 0;) {
    if (entries_[i].kind == kind && entries_[i].key == key) return &entries_[i];
  }
  return nullptr;
}

const DataLayout::Entry& DataLayout::pointerEntry(unsigned addressSpace) const {
  const Entry* entry = find('p', addressSpace);
  return entry ? *entry : *find('p', 0);
}

unsigned DataLayout::pointerBits(unsigned addressSpace) const { return pointerEntry(addressSpace).bits; }

DataLayout::Entry DataLayout::entryOf(Type type) const {
  if (type.isVector() || type.isFloat()) {
    const u32 bits = scalarBits(type) * type.lanes();
    const char kind = type.isVector() ? 'v' : 'f';
    const Entry* entry = find(kind, bits);
    return entry ? *entry : Entry{kind, bits, bits, std::bit_ceil((bits + 7) / 8)};
  }
  if (type.isPointer()) return pointerEntry(type.addressSpace());

  // An integer takes after the narrowest listed one that holds it, or else the widest.
  u32 holding = kNone;
  u32 widest = 0;
  for (const Entry& entry : entries_) {
    if (entry.kind != 'i') continue;
    widest = std::max(widest, entry.key);
    if (entry.key >= type.bits()) holding = std::min(holding, entry.key);
  }
  return *find('i', std::min(holding, widest));
}

TypeLayout::TypeLayout(const DataLayout& data, const TypeTable& types) : data_(&data), types_(&types) {
  composites_.reserve(types.all().size());
  addNewTypes();
}

void TypeLayout::addNewTypes() {
  for (const CompositeType& type : std::span(types_->all()).subspan(composites_.size())) {
    Composite composite{.firstOffset = static_cast<u32>(offsets_.size())};
    if (type.kind == Type::Kind::Array) {
      const u64 stride = allocSize(type.members[0]);
      composite.size = stride != 0 && type.count > kHugeSize / stride ? kHugeSize : stride * type.count;
      composite.alignment = alignment(type.members[0]);
    } else {
      for (const Type field : type.members) {
        const u64 fieldAlignment = type.packed ? 1 : alignment(field);
        offsets_.push_back(alignUp(composite.size, fieldAlignment));
        composite.size = std::min(offsets_.back() + allocSize(field), kHugeSize);
        composite.alignment = std::max(composite.alignment, fieldAlignment);
      }
      composite.size = alignUp(composite.size, composite.alignment);
    }
    composites_.push_back(composite);
  }
}

u64 TypeLayout::storeSize(Type type) const {
  if (type.kind() >= Type::Kind::Array) return composites_[type.tableIndex()].size;
  return divideUp(u64{data_->scalarBits(type)} * type.lanes(), 8);
}

u64 TypeLayout::allocSize(Type type) const {
  if (type == kI8) return 1;
  return alignUp(storeSize(type), alignment(type));
}

u64 TypeLayout::alignment(Type type) const {
  return type.kind() >= Type::Kind::Array ? composites_[type.tableIndex()].alignment : data_->alignment(type);
}

u64 TypeLayout::variableAlignment(Type type) const {
  constexpr u64 kLarge = 16;
  const u64 least = std::max(alignment(type), storeSize(type) > kLarge ? kLarge : 1);
  while (type.kind() == Type::Kind::Array) type = (*types_)[type].members[0];
  return std::max(least, data_->preferredAlignment(type));
}

u64 TypeLayout::memberOffset(Type aggregate, u64 index) const {
  if (aggregate.kind() == Type::Kind::Array) return index * allocSize((*types_)[aggregate].members[0]);
  return offsets_[composites_[aggregate.tableIndex()].firstOffset + index];
}

}  // namespace lockstep::ir
