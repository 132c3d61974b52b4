#include "jit/bitcode/attributes.h"

#include <algorithm>
#include <utility>

#include "jit/ir/builder.h"
#include "jit/support/strings.h"
#include "jit/text/keywords.h"
#include "jit/text/spelling.h"

namespace lockstep::bitcode {

using namespace ir;
using text::Tok;

namespace {

/// What follows the name of an attribute.
enum : u8 { kBare, kNumber, kQuoted = 3, kQuotedWithValue, kTypeLeftOut, kType, kRange, kRangeList };

/// By LLVM's numbers, ten to a paragraph. What each means is decided by its name, as in text.
// clang-format off
constexpr std::string_view kNames[] = {
  "", "align", "alwaysinline", "byval", "inlinehint", "inreg", "minsize", "naked", "nest", "noalias",

  "nobuiltin", "nocapture", "noduplicate", "noimplicitfloat", "noinline", "nonlazybind", "noredzone", "noreturn",
  "nounwind", "optsize",

  "readnone", "readonly", "returned", "returns_twice", "signext", "alignstack", "ssp", "sspreq", "sspstrong",
  "sret",

  "sanitize_address", "sanitize_thread", "sanitize_memory", "uwtable", "zeroext", "builtin", "cold", "optnone",
  "inalloca", "nonnull",

  "jumptable", "dereferenceable", "dereferenceable_or_null", "convergent", "safestack", "argmemonly", "swiftself",
  "swifterror", "norecurse", "inaccessiblememonly",

  "inaccessiblemem_or_argmemonly", "allocsize", "writeonly", "speculatable", "strictfp", "sanitize_hwaddress",
  "nocf_check", "optforfuzzing", "shadowcallstack", "speculative_load_hardening",

  "immarg", "willreturn", "nofree", "nosync", "sanitize_memtag", "preallocated", "nomerge",
  "null_pointer_is_valid", "noundef", "byref",

  "mustprogress", "nocallback", "hot", "noprofile", "vscale_range", "swiftasync", "nosanitize_coverage",
  "elementtype", "disable_sanitizer_instrumentation", "nosanitize_bounds",

  "allocalign", "allocptr", "allockind", "presplitcoroutine", "fn_ret_thunk_extern", "skipprofile", "memory",
  "nofpclass", "optdebug", "writable",

  "coro_only_destroy_when_complete", "dead_on_unwind", "range", "sanitize_numerical_stability", "initializes",
  "hybrid_patchable", "sanitize_realtime", "sanitize_realtime_blocking", "coro_elide_safe", "noext",

  "nodivergencesource", "sanitize_type", "captures", "dead_on_return", "sanitize_alloc_token",
  "nocreateundeforpoison"};
// clang-format on

/// Two bits for each kind of memory. Since LLVM 21 the top byte is not zero, and there are more kinds.
std::string spellMemoryEffects(u64 effects) {
  constexpr std::string_view kAccesses[] = {"none", "read", "write", "readwrite"};
  constexpr std::string_view kKinds[] = {"argmem", "inaccessiblemem", "errnomem",
                                         "",       "target_mem0",     "target_mem1"};
  const bool hasErrno = effects >> 56 != 0;
  const auto accessOf = [&](unsigned kind) { return effects >> 2 * kind & 3; };
  const u64 usual = accessOf(hasErrno ? 3 : 2);
  std::string text(usual != 0 ? kAccesses[usual] : "");
  for (unsigned kind = 0; kind < (hasErrno ? std::size(kKinds) : 2); ++kind) {
    if (accessOf(kind) != usual)
      append(text, text.empty() ? "" : ", ", kKinds[kind], ": ", kAccesses[accessOf(kind)]);
  }
  return text.empty() ? "none" : text;
}

std::string takeTerminatedString(Record& record) {
  const std::span<const u64> rest = record.rest();
  std::string bytes = record.takeString(std::ranges::find(rest, 0) - rest.begin());
  record.take();
  return escaped(std::move(bytes));
}

u8 takeAlignment(Record& record) {
  const u64 bytes = record.take();
  if (!isPowerOfTwo(bytes) || floorLog2(bytes) > read::kMaxAlignLog2)
    record.fail(cat("an alignment is a power of two up to 2^", read::kMaxAlignLog2, ", not ", bytes));
  return floorLog2(bytes);
}

void skipArgument(u64 form, Record& record) {
  if (form == kNumber || form == kType) {
    record.take();
  } else if (form == kRange || form == kRangeList) {
    const u64 count = form == kRange ? 1 : record.take();
    const u64 bits = record.take();
    for (u64 i = 0; i < count; ++i) Range::take(record, bits);
  } else if (form != kBare && form != kTypeLeftOut) {
    record.fail(cat("no kind of attribute has the code ", form));
  }
}

void addToFunction(read::FunctionAttributes& attributes, std::string_view name, u64 form, Record& record) {
  if (form != kNumber) {
    skipArgument(form, record);
    attributes.add(name, false, {});
  } else if (name == "align") {
    attributes.alignLog2 = takeAlignment(record);
  } else {
    // Nothing reads the other numbers.
    const u64 number = record.take();
    attributes.add(name, false,
                   name == "memory"       ? spellMemoryEffects(number)
                   : name == "alignstack" ? cat(number)
                                          : "");
  }
}

}  // namespace

std::string escaped(std::string bytes) {
  const auto isPlain = [](char byte) { return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\'; };
  if (std::ranges::all_of(bytes, isPlain)) return bytes;
  const std::string quoted = text::quote(bytes);
  return quoted.substr(1, quoted.size() - 2);
}

Range Range::take(Record& record, u64 bits) {
  const u64 lengths = bits > 64 ? record.take() : u64{1} << 32 | 1;
  const auto takeWords = [&](u32 count) {
    std::vector<u64> words;
    for (const u64 word : record.take(count)) words.push_back(decodeSigned(word));
    return words;
  };
  return {takeWords(lengths), takeWords(lengths >> 32)};
}

void AttributeLists::readGroups(const Extent& extent) {
  constexpr u64 kGroup = 3;
  for (Block block(stream_, extent); block.nextRecord();) {
    Record& record = block.record;
    if (record.code != kGroup) continue;
    const u64 number = record.take();
    const u32 position = record.take();
    groups_.try_emplace(number, Group{groupRecords_.add(record), position});
  }
}

void AttributeLists::readLists(const Extent& extent) {
  constexpr u64 kList = 2;
  for (Block block(stream_, extent); block.nextRecord();) {
    if (block.record.code != kList) block.record.fail("this is no list of attributes");
    listRecords_.add(block.record);
  }
}

const AttributeList& AttributeLists::decodeList(u64 number, const Record& user) {
  if (number > listRecords_.size()) user.fail(cat("the list of attributes ", number, " is not defined"));
  auto list = std::make_unique<AttributeList>();
  bool hasFunction = false;
  for (Record record = number == 0 ? Record() : listRecords_[number - 1]; record.hasMore();) {
    const auto found = groups_.find(record.take());
    if (found == groups_.end()) record.fail("a group of attributes is not defined");
    Group& group = found->second;
    if (!group.isDecoded) decode(group);
    stream_.spendBytes(group.refusal.size() + group.function.refusal.size(), record.place);
    if (group.position == kNone) {
      if (std::exchange(hasFunction, true)) record.fail("a function has two groups of attributes");
      list->function = group.function;
      list->callFlags = read::callFlagsOf(group.function.set);
    } else {
      list->values.emplace_back(group.position, group.value);
      if (list->refusal.empty()) list->refusal = group.refusal;
    }
  }
  constexpr auto kPosition = &std::pair<u32, Attributes>::first;
  std::ranges::sort(list->values, {}, kPosition);
  if (std::ranges::adjacent_find(list->values, {}, kPosition) != list->values.end())
    listRecords_[number - 1].fail("a value has two groups of attributes");
  lists_.resize(listRecords_.size() + 1);
  return *(lists_[number] = std::move(list));
}

void AttributeLists::decode(Group& group) {
  read::ValueAttributes given;
  for (Record record = groupRecords_[group.record]; record.hasMore();) {
    const u64 form = record.take();
    if (form == kQuoted || form == kQuotedWithValue) {
      const std::string name = takeTerminatedString(record);
      const std::string value = form == kQuoted ? "" : takeTerminatedString(record);
      if (group.position == kNone) group.function.add(name, true, value);
      continue;
    }
    const u64 kind = record.take();
    const std::string unknown = kind - 1 < std::size(kNames) - 1 ? "" : cat("with the number ", kind);
    const std::string_view name = unknown.empty() ? kNames[kind] : unknown;
    if (group.position == kNone) {
      addToFunction(group.function, name, form, record);
    } else {
      addToValue(group, given, name, form, record);
    }
  }
  group.value = given.attributes;
  if (given.hasDetail()) group.value.detail = details_.intern(std::move(given.detail));
  group.isDecoded = true;
}

void AttributeLists::addToValue(Group& group, read::ValueAttributes& given, std::string_view name, u64 form,
                                Record& record) {
  const auto refuse = [&](std::string reason) {
    if (group.refusal.empty()) group.refusal = std::move(reason);
  };
  const auto require = [&](u64 wanted, const char* what) {
    if (form != wanted) record.fail(cat('\'', name, "' needs ", what));
  };
  const text::Keyword& keyword = text::findKeyword(name);
  switch (keyword.kind) {
    case Tok::Attribute: given.attributes.flags |= keyword.meaning; return skipArgument(form, record);
    case Tok::Align:
      require(kNumber, "a number");
      given.attributes.alignLog2 = takeAlignment(record);
      return;
    case Tok::PointeeAttribute:
      require(kType, "a type");
      given.attributes.flags |= keyword.meaning;
      given.detail.pointee = types_.any(record.take(), record);
      if (given.detail.pointee.isVoid()) record.fail(cat('\'', name, "' needs a type"));
      return refuse(types_.refusal(given.detail.pointee));
    case Tok::Dereferenceable:
      require(kNumber, "a number");
      return given.addDereferenceable(record.take(), keyword.meaning == kOrNull);
    case Tok::NoFpClass:
      require(kNumber, "a number");
      given.detail.excludedClasses = record.take() & read::kAllFloatClasses;
      return;
    case Tok::Range: {
      require(kRange, "a range");
      const u64 bits = record.take();
      const Range range = Range::take(record, bits);
      // An unsupported type is reported for the value that has it.
      if (bits - 1 >= kMaxIntegerBits) return;
      Builder constants(module_.constants);
      given.detail.ranges = {constants.wideConstant(Type::integer(bits), range.low),
                             constants.wideConstant(Type::integer(bits), range.high)};
      return;
    }
    default: refuse(read::refusalOfValueAttribute(name)); return skipArgument(form, record);
  }
}

}  // namespace lockstep::bitcode
