#include "sim/values/printer.h"

#include <algorithm>
#include <cctype>
#include <cstring>
#include <utility>

#include "jit/support/bytes.h"
#include "jit/support/strings.h"
#include "sim/reference/bfloats.h"
#include "sim/reference/ieee.h"
#include "sim/values/floats.h"

namespace lockstep::values {

using ir::Type;

namespace {

/// Quotes as LLVM does. A `-` is quoted too, so that a negative displacement cannot be taken for it.
std::string spellName(char sigil, std::string_view name, bool forceQuotes) {
  const auto isPlain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '$';
  };
  if (!forceQuotes && std::ranges::all_of(name, isPlain)) return cat(sigil, name);
  std::string text = cat(sigil, '"');
  for (const unsigned char c : name) {
    constexpr std::string_view kDigits = "0123456789ABCDEF";
    if (std::isprint(c) != 0 && c != '"' && c != '\\') {
      text += static_cast<char>(c);
    } else {
      append(text, '\\', kDigits[c >> 4], kDigits[c & 15]);
    }
  }
  return text + '"';
}

/// How many elements, from the first, have the first one's bytes.
u64 repeatsOfFirst(std::span<const u8> bytes, u64 stride) {
  const u64 count = bytes.size() / stride;
  u64 same = 1;
  for (u64 step = 1; step != 0 && same < count;) {
    const u64 more = std::min(step, count - same);
    const bool repeats = std::memcmp(&bytes[same * stride], &bytes[(same - 1) * stride], more * stride) == 0;
    same += repeats ? more : 0;
    step = repeats ? 2 * step : step / 2;
  }
  return same;
}

std::string elementName(const Buffer& like) {
  const Type type = like.element;
  if (type.isPointer()) return cat("ptr", type == ir::kPtr ? "" : cat(type.addressSpace()));
  if (type.isBfloat()) return "bf16";
  return cat(type.isFloat() ? 'f' : like.isUnsigned ? 'u' : 'i', type.bits());
}

}  // namespace

void ValuePrinter::enter(std::size_t outer, u64 member) {
  if (outer != 0) append(place_.erase(outer), '.', member);
}

std::string ValuePrinter::address(const StoredAddress& address) {
  const u32 index = address.place.index;
  const bool negative = address.displacement < 0;
  const std::string displacement = cat(negative ? "" : "+", address.displacement);
  if (address.place.kind == Place::Kind::Global) {
    return cat('&', spellName('@', setting_.module.globals[index].name, negative), displacement);
  }
  const Buffer& target = call_.buffers[index];
  if (pending_.empty() || !pending_[index] || (!place_.empty() && place_ != target.name))
    return cat('&', spellName('%', target.name.substr(1), negative), displacement);
  pending_[index] = false;
  return buffer(target.contents, target) + (address.displacement == 0 ? "" : displacement);
}

std::string ValuePrinter::leaf(std::span<const u8> bytes, const Contents& contents,
                               std::span<const StoredAddress> addresses, const Leaf& leaf, bool isUnsigned) {
  const auto open = [&] {
    bool isPoison = false;
    for (u32 i = 0; i < leaf.size; ++i) isPoison |= contents.opennessAt(leaf.offset + i) == Openness::Poison;
    return std::string(!unspecified.empty() ? unspecified : isPoison ? "poison" : "undef");
  };
  for (const StoredAddress& stored : addresses) {
    if (stored.offset == leaf.offset && stored.size == leaf.size) return address(stored);
    if (stored.offset < leaf.offset + leaf.size && leaf.offset < stored.offset + stored.size) return open();
  }
  const bool isWord = leaf.bits == 8 * leaf.size && leaf.size <= 8;
  const Integer bits =
      isWord ? Integer(leaf.bits, loadNumber(&bytes[leaf.offset], leaf.size, setting_.data.bigEndian()))
             : setting_.read(bytes, leaf);
  if (!contents.unspecified.empty() &&
      !(leaf.type.isFloat() && reference::ieee::isNan(reference::inFormat(leaf.type, bits))) &&
      !setting_.read(contents.unspecified, leaf).isZero())
    return open();
  if (isWord && leaf.type.isInt())
    return isUnsigned ? cat(bits.low()) : cat(signExtend(bits.low(), leaf.bits));
  if (leaf.type.isFloat()) return printFloat(reference::inFormat(leaf.type, bits));
  if (leaf.type.isPointer()) return bits.isZero() ? "null" : "0x" + bits.digits(16);
  if (leaf.bits == 1) return bits.isZero() ? "false" : "true";
  return bits.isNegative() && !isUnsigned ? '-' + bits.magnitude().digits(10) : bits.digits(10);
}

std::string ValuePrinter::part(const Contents& contents, Type type, u64 offset) {
  const auto lane = [&](unsigned i) {
    return leaf(contents.bytes, contents, contents.addresses, setting_.leafOf(type, offset, i), false);
  };
  if (!type.isVector() && !type.isAggregate()) return lane(0);
  const std::string_view brackets = type.isVector() ? "<>" : type.kind() == Type::Kind::Array ? "[]" : "{}";
  const u64 members = type.isVector() ? type.lanes() : setting_.module.types[type].count;
  std::string text(1, brackets[0]);
  const std::size_t outer = place_.size();
  for (u64 i = 0; i < members; ++i) {
    enter(outer, i);
    append(text, i == 0 ? "" : ", ",
           type.isVector() ? lane(i)
                           : part(contents, setting_.module.types[type].member(i),
                                  offset + setting_.layout.memberOffset(type, i)));
  }
  return text + brackets[1];
}

std::string ValuePrinter::value(const Contents& contents, Type type) { return part(contents, type, 0); }

std::string ValuePrinter::buffer(const Contents& contents, const Buffer& like) {
  std::string text;
  buffer(contents.bytes, contents, like, [&](std::string_view piece) { text += piece; });
  return text;
}

void ValuePrinter::buffer(std::span<const u8> bytes, const Contents& contents, const Buffer& like,
                          const Sink& sink) {
  constexpr u64 kLongBuffer = 64;
  constexpr u64 kLongRun = 4;
  constexpr std::size_t kPieceBytes = 1 << 16;
  const u64 stride = setting_.layout.allocSize(like.element);
  const bool abbreviates = abbreviate && bytes.size() / stride > kLongBuffer;
  std::string text = elementName(like) + '[';
  std::string_view separator;
  std::string last;
  u64 run = 0;
  const auto endRun = [&] {
    const bool isCounted = abbreviates && run >= kLongRun;
    for (u64 i = isCounted ? 1 : run; i > 0; --i) {
      text += std::exchange(separator, ", ");
      text += last;
      if (text.size() < kPieceBytes) continue;
      sink(text);
      text.clear();
    }
    if (isCounted) append(text, "; ", run);
    run = 0;
  };

  std::vector<StoredAddress> sorted = contents.addresses;
  std::ranges::sort(sorted, {}, &StoredAddress::offset);
  std::span<const StoredAddress> ahead = sorted;
  const bool isPlain = sorted.empty() && contents.unspecified.empty();
  const std::size_t outer = place_.size();
  for (Leaf element = setting_.leafOf(like.element, 0); element.offset + element.size <= bytes.size();) {
    enter(outer, element.offset / stride);
    while (!ahead.empty() && ahead[0].offset + ahead[0].size <= element.offset) ahead = ahead.subspan(1);
    std::string next = leaf(bytes, contents, ahead.first(ahead.empty() ? 0 : 1), element, like.isUnsigned);
    // Two buffers that are spelled alike are still two.
    if (next != last || (!isPlain && next.find('[') != std::string::npos)) endRun();
    last = std::move(next);
    const u64 copies = isPlain ? repeatsOfFirst(bytes.subspan(element.offset), stride) : 1;
    run += copies;
    element.offset += copies * stride;
  }
  endRun();
  sink(text + ']');
}

std::vector<std::string> ValuePrinter::arguments(const ir::Function& function) {
  std::vector<std::string> words(function.params.size());
  for (const bool followsNames : {true, false}) {
    pending_.assign(call_.buffers.size(), true);
    for (std::size_t i = 0; i < words.size(); ++i) {
      place_ = followsNames ? '%' + function.params[i].name : "";
      words[i] = value(call_.arguments[i], function.params[i].type);
    }
    if (std::ranges::count(pending_, true) == 0) break;
  }
  place_.clear();
  pending_.clear();
  return words;
}

}  // namespace lockstep::values
