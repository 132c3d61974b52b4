#include "sim/compare/value_printer.h"

#include <algorithm>
#include <cctype>

#include "jit/support/strings.h"
#include "sim/compare/floats.h"
#include "sim/reference/ieee.h"

namespace lockstep::compare {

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

std::string ValuePrinter::leaf(const Contents& contents, const Leaf& leaf, bool isUnsigned) {
  for (const StoredAddress& stored : contents.addresses) {
    if (stored.offset == leaf.offset && stored.size == leaf.size) return address(stored);
    if (stored.offset < leaf.offset + leaf.size && leaf.offset < stored.offset + stored.size)
      return std::string(unspecified);
  }
  const Integer bits = setting_.read(contents.bytes, leaf);
  const bool isNan = leaf.type.isFloat() && reference::ieee::isNan(bits);
  if (!isNan && !contents.unspecified.empty() && !setting_.read(contents.unspecified, leaf).isZero())
    return std::string(unspecified);
  if (leaf.type.isFloat()) return printFloat(bits);
  if (leaf.type.isPointer()) return bits.isZero() ? "null" : "0x" + bits.digits(16);
  if (leaf.bits == 1) return bits.isZero() ? "false" : "true";
  return bits.isNegative() && !isUnsigned ? '-' + bits.magnitude().digits(10) : bits.digits(10);
}

std::string ValuePrinter::part(const Contents& contents, Type type, u64 offset) {
  if (!type.isVector() && !type.isAggregate()) return leaf(contents, setting_.leafOf(type, offset), false);
  const std::string_view brackets = type.isVector() ? "<>" : type.kind() == Type::Kind::Array ? "[]" : "{}";
  const u64 members = type.isVector() ? type.lanes() : setting_.module.types[type].count;
  std::string text(1, brackets[0]);
  const std::size_t outer = place_.size();
  for (u64 i = 0; i < members; ++i) {
    enter(outer, i);
    append(text, i == 0 ? "" : ", ",
           type.isVector() ? leaf(contents, setting_.leafOf(type, offset, i), false)
                           : part(contents, setting_.module.types[type].member(i),
                                  offset + setting_.layout.memberOffset(type, i)));
  }
  return text + brackets[1];
}

std::string ValuePrinter::value(const Contents& contents, Type type) { return part(contents, type, 0); }

std::string ValuePrinter::buffer(const Contents& contents, const Buffer& like) {
  constexpr std::size_t kLongBuffer = 64;
  constexpr std::size_t kLongRun = 4;
  const Type type = like.element;
  std::vector<std::string> elements;
  const std::size_t outer = place_.size();
  setting_.forEachElement(type, contents.bytes.size(), [&](const Leaf& element) {
    enter(outer, elements.size());
    elements.push_back(leaf(contents, element, like.isUnsigned));
  });
  std::string text = type.isPointer() ? cat("ptr", type == ir::kPtr ? "" : cat(type.addressSpace()))
                                      : cat(type.isFloat()    ? 'f'
                                            : like.isUnsigned ? 'u'
                                                              : 'i',
                                            type.bits());
  text += '[';
  for (std::size_t i = 0; i < elements.size();) {
    std::size_t run = 1;
    // Two buffers that are spelled alike are still two.
    if (abbreviate && elements.size() > kLongBuffer && elements[i].find('[') == std::string::npos) {
      while (i + run < elements.size() && elements[i + run] == elements[i]) ++run;
    }
    append(text, i == 0 ? "" : ", ", elements[i], run >= kLongRun ? cat("; ", run) : "");
    i += run >= kLongRun ? run : 1;
  }
  return text + ']';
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

}  // namespace lockstep::compare
