#include "jit/ir/attributes.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <ranges>

#include "jit/support/strings.h"

namespace lockstep::ir {
namespace {

using enum AttrInfo::Treatment;
using enum AttrInfo::Printing;

constexpr AttrInfo kRows[] = {
#define ATTRIBUTE(name, spelling, treatment, printing) {spelling, treatment, printing},
#include "jit/ir/attributes.def"
#undef ATTRIBUTE
};
static_assert(std::size(kRows) <= 256);

constexpr std::string_view bareName(u8 row) {
  const std::string_view spelling = kRows[row].spelling;
  return spelling.starts_with('"') ? spelling.substr(1, spelling.size() - 2) : spelling;
}

constexpr auto kRowsByName = [] {
  std::array<u8, std::size(kRows)> rows{};
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = i;
  std::ranges::sort(rows, {}, bareName);
  return rows;
}();

bool namesFlushing(std::string_view mode) {
  return mode.find("preserve-sign") != std::string_view::npos ||
         mode.find("positive-zero") != std::string_view::npos;
}

}  // namespace

std::string_view AttributeSet::value(Attr attribute) const {
  if (!has(attribute)) return {};
  return std::find_if(entries_->rbegin(), entries_->rend(),
                      [&](const Entry& entry) { return entry.attribute == attribute; })
      ->value;
}

std::span<const AttributeSet::Entry> AttributeSet::entries() const {
  return entries_ ? *entries_ : std::span<const Entry>();
}

std::vector<AttributeSet::Entry>& AttributeSet::ownEntries() {
  if (entries_.use_count() != 1)
    entries_ = std::make_shared<std::vector<Entry>>(entries().begin(), entries().end());
  return *entries_;
}

void AttributeSet::add(Attr attribute, std::string_view value) {
  if (has(attribute) && this->value(attribute) == value) return;
  ownEntries().push_back({attribute, std::string(value)});
  present_.set(static_cast<u8>(attribute));
}

void AttributeSet::add(const AttributeSet& others) {
  if (present_.none()) {
    *this = others;
    return;
  }
  for (const Entry& entry : others.entries()) add(entry.attribute, entry.value);
}

void AttributeSet::remove(Attr attribute) {
  if (!has(attribute)) return;
  std::erase_if(ownEntries(), [&](const Entry& entry) { return entry.attribute == attribute; });
  present_.reset(static_cast<u8>(attribute));
}

const AttrInfo& info(Attr attribute) { return kRows[static_cast<u8>(attribute)]; }

std::optional<Attr> findAttribute(std::string_view name, bool isQuoted) {
  for (const u8 row : std::ranges::equal_range(kRowsByName, name, {}, bareName)) {
    if (kRows[row].isQuoted() == isQuoted) return static_cast<Attr>(row);
  }
  if (isQuoted && name.starts_with(info(Attr::NoBuiltinNamed).name())) return Attr::NoBuiltinNamed;
  return std::nullopt;
}

std::string spell(const AttributeSet::Entry& entry) {
  const AttrInfo& row = info(entry.attribute);
  if (entry.value.empty()) return std::string(row.spelling);
  if (entry.attribute == Attr::NoBuiltinNamed) return cat('"', row.name(), entry.value, '"');
  return row.isQuoted() ? cat(row.spelling, "=\"", entry.value, '"')
                        : cat(row.spelling, '(', entry.value, ')');
}

bool isRefused(Attr attribute, std::string_view value) {
  constexpr std::string_view kOff[] = {"false", "0", "skip", "xray-never"};
  return info(attribute).treatment == Refused && std::ranges::count(kOff, value) == 0;
}

void makeAlwaysInline(AttributeSet& attributes) {
  attributes.remove(Attr::NoInline);
  attributes.add(Attr::AlwaysInline);
}

std::optional<bool> targetFeature(const AttributeSet& attributes, std::string_view feature) {
  const std::string_view list = attributes.value(Attr::TargetFeatures);
  // The last mention counts.
  for (std::size_t at = list.rfind(feature); at != std::string_view::npos && at != 0;
       at = list.rfind(feature, at - 1)) {
    const std::size_t end = at + feature.size();
    const bool isWhole = (at == 1 || list[at - 2] == ',') && (end == list.size() || list[end] == ',');
    if (isWhole) return list[at - 1] == '+';
  }
  return std::nullopt;
}

std::string_view refusedFeature(std::string_view list) {
  constexpr std::string_view kStems[] = {"+soft-float", "+single-float", "+mips16", "+micromips", "+reserve-",
                                         "+retpoline",  "+lvi-",         "+seses",  "+harden-sls"};
  for (const auto range : std::views::split(list, ',')) {
    const std::string_view feature(range.begin(), range.end());
    if (std::ranges::any_of(kStems, [&](std::string_view stem) { return feature.starts_with(stem); }))
      return feature;
  }
  return {};
}

// clang spells out every feature of an x86 processor.
bool lacksFma(const AttributeSet& attributes) {
  const auto has = [&](std::string_view name) { return targetFeature(attributes, name).value_or(false); };
  return has("sse2") && !has("fma") && !has("fma4");
}

bool flushesDenormals(const AttributeSet& attributes) {
  const std::string_view mode = attributes.value(Attr::DenormalFpMathF32);
  return mode.find("preserve-sign") != std::string_view::npos && mode.find("ieee") == std::string_view::npos;
}

bool mayFlushDenormals(const AttributeSet& attributes) {
  return namesFlushing(attributes.value(Attr::DenormalFpMath)) ||
         (namesFlushing(attributes.value(Attr::DenormalFpMathF32)) && !flushesDenormals(attributes));
}

u64 numberIn(std::string_view value, u64 otherwise) {
  std::from_chars(value.data(), value.data() + value.size(), otherwise);
  return otherwise;
}

bool keepsFramePointer(const AttributeSet& attributes, bool hasCalls) {
  const std::string_view kept = attributes.value(Attr::FramePointer);
  return kept == "all" || kept == "reserved" || attributes.value(Attr::NoFramePointerElim) == "true" ||
         (hasCalls && (kept.starts_with("non-leaf") || attributes.has(Attr::NoFramePointerElimNonLeaf)));
}

u64 probeInterval(const AttributeSet& attributes) {
  if (attributes.value(Attr::ProbeStack).empty()) return 0;
  constexpr u64 kPage = 4096;
  constexpr u64 kStep = 16;
  return std::clamp<u64>(numberIn(attributes.value(Attr::StackProbeSize), kPage) / kStep * kStep, kStep,
                         1 << 30);
}

bool disablesBuiltin(const AttributeSet& attributes, std::string_view routine) {
  const auto namesIt = [&](const AttributeSet::Entry& entry) {
    return entry.attribute == Attr::NoBuiltinNamed && entry.value == routine;
  };
  return attributes.has(Attr::NoBuiltins) ||
         (attributes.has(Attr::NoBuiltinNamed) && std::ranges::any_of(attributes.entries(), namesIt));
}

}  // namespace lockstep::ir
