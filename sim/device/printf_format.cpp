// The host's printf sees only one conversion at a time, rebuilt from what was understood.
#include "sim/device/printf_format.h"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "jit/support/strings.h"

namespace lockstep::sim::device {
namespace {

constexpr int kMaxWidth = 1 << 20;
constexpr u32 kMaxElements = 16;
/// In a HIP object's metadata, a format's hash and a comma follow.
constexpr std::string_view kHipPrefix = "0:0:";

u64 numberIn(std::string_view bytes) {
  u64 number = 0;
  bytes.copy(reinterpret_cast<char*>(&number), sizeof number);
  return number;
}

std::string_view takeAny(std::string_view& text, std::string_view set) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(set));
  text.remove_prefix(taken.size());
  return taken;
}

bool accept(std::string_view& text, char letter) {
  if (!text.starts_with(letter)) return false;
  text.remove_prefix(1);
  return true;
}

u64 takeNumber(std::string_view& text, int base = 10) {
  u64 number = 0;
  text.remove_prefix(std::from_chars(text.begin(), text.end(), number, base).ptr - text.begin());
  return number;
}

struct Conversion {
  template <class T>
  std::string apply(std::string_view type, T value) const {
    const std::string format = cat('%', flags, "*.*", type);
    std::string text(std::max(std::snprintf(nullptr, 0, format.c_str(), width, precision, value), 0), '\0');
    std::snprintf(text.data(), text.size() + 1, format.c_str(), width, precision, value);
    return text;
  }

  std::string applyToNumber(std::string_view bytes) const {
    const u64 bits = numberIn(bytes);
    if (letter == 'c') return apply("c", static_cast<int>(bits));
    if (letter == 'p')
      return Conversion{flags, width}.apply("s", bits == 0 ? "(nil)" : cat(Hex{bits}).c_str());
    if (std::string_view("diouxX").find(letter) == std::string_view::npos) {
      return apply({&letter, 1}, bytes.size() == 2
                                     ? static_cast<double>(std::bit_cast<_Float16>(static_cast<u16>(bits)))
                                 : bytes.size() == 4 ? std::bit_cast<float>(static_cast<u32>(bits))
                                                     : std::bit_cast<double>(bits));
    }
    const unsigned size = length == "hh"                     ? 8
                          : length == "h"                    ? 16
                          : length.empty() || length == "hl" ? 32
                                                             : 64;
    return apply(cat("ll", letter), letter == 'd' || letter == 'i' ? signExtend(bits & lowMask(size), size)
                                                                   : bits & lowMask(size));
  }

  std::string_view flags;
  int width = 0;
  int precision = -1;
  std::string_view length;
  char letter = 0;
};

/// `rest` follows the percent sign.
std::string convert(std::string_view& rest, PrintfArguments& arguments) {
  const char* start = rest.data() - 1;
  const auto number = [&] {
    const i64 given =
        accept(rest, '*') ? static_cast<i32>(arguments.number()) : static_cast<i64>(takeNumber(rest));
    return static_cast<int>(std::clamp<i64>(given, -kMaxWidth, kMaxWidth));
  };
  Conversion conversion{takeAny(rest, "-+ #0")};
  conversion.width = number();
  if (accept(rest, '.')) conversion.precision = number();
  const u32 elements = accept(rest, 'v') ? std::clamp<u64>(takeNumber(rest), 1, kMaxElements) : 1;
  conversion.length = takeAny(rest, "hlLjzt");
  if (rest.empty()) return {start, std::to_address(rest.begin())};
  conversion.letter = rest[0];
  rest.remove_prefix(1);
  if (conversion.letter == '%') return "%";
  if (conversion.letter == 's') return conversion.apply("s", std::string(arguments.text()).c_str());
  if (std::string_view("diouxXcpfFeEgGaA").find(conversion.letter) == std::string_view::npos)
    return {start, std::to_address(rest.begin())};
  const std::string_view bytes = arguments.take(elements);
  // In a buffer, a vector of three takes the room of four.
  const std::size_t size = bytes.size() / (bytes.size() % elements == 0 ? elements : std::bit_ceil(elements));
  std::string text;
  for (u32 i = 0; i < elements; ++i)
    append(text, i == 0 ? "" : ",", conversion.applyToNumber(bytes.substr(i * size, size)));
  return text;
}

/// An OpenCL object's metadata spells a format as in C, with an octal escape for each colon.
std::string unescaped(std::string_view format) {
  constexpr std::string_view kLetters = "abfnrtv";
  constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v";
  std::string text;
  while (!format.empty()) {
    const std::size_t letter =
        format.size() > 1 && format[0] == '\\' ? kLetters.find(format[1]) : kLetters.size();
    const bool isColon = format.starts_with("\\72");
    text += isColon ? ':' : letter < kLetters.size() ? kMeanings[letter] : format[0];
    format.remove_prefix(isColon ? 3 : letter < kLetters.size() ? 2 : 1);
  }
  return text;
}

/// A record has its size and two flags, the format or its hash, and the arguments. Gives its size.
std::size_t printHipRecord(std::string_view record, std::span<const std::string> formats,
                           const std::function<void(std::string_view, bool)>& print) {
  const u64 control = numberIn(record.substr(0, 4));
  if (control >> 2 < 4) return record.size();
  PrintfArguments arguments(record.substr(4, (control >> 2) - 4));
  std::string_view format;
  if ((control & 2) == 0) {
    format = arguments.text();
  } else {
    const u64 hash = arguments.number();
    for (std::string_view known : formats) {
      known.remove_prefix(std::min(known.size(), kHipPrefix.size()));
      if (takeNumber(known, 16) == hash && accept(known, ',')) format = known;
    }
  }
  print(formatPrintf(format, arguments), (control & 1) != 0);
  return control >> 2;
}

/// A record has the number of a format, which lists the sizes of the arguments that follow. Gives its size.
std::size_t printOpenClRecord(std::string_view record, std::span<const std::string> formats,
                              const std::function<void(std::string_view, bool)>& print) {
  for (std::string_view format : formats) {
    if (takeNumber(format) != numberIn(record.substr(0, 4))) continue;
    accept(format, ':');
    std::vector<u32> sizes;
    std::size_t size = 4;
    for (u64 count = takeNumber(format); accept(format, ':') && sizes.size() < count;)
      size += sizes.emplace_back(takeNumber(format));
    PrintfArguments arguments(record.substr(4), sizes);
    print(formatPrintf(unescaped(format), arguments), false);
    return size;
  }
  return record.size();
}

}  // namespace

std::string_view PrintfArguments::takeBytes(std::size_t count) {
  if (!sizes_.empty()) {
    count = sizes_[0];
    sizes_ = sizes_.subspan(1);
  }
  const std::string_view taken = bytes_.substr(0, count);
  bytes_.remove_prefix(taken.size());
  return taken;
}

std::string_view PrintfArguments::take(u32 elements) { return takeBytes(8 * elements); }

u64 PrintfArguments::number() { return numberIn(take(1)); }

std::string_view PrintfArguments::text() {
  const std::string_view taken = takeBytes(alignUp(std::min(bytes_.find('\0'), bytes_.size()) + 1, 8));
  return taken.substr(0, taken.find('\0'));
}

std::string formatPrintf(std::string_view format, PrintfArguments& arguments) {
  std::string text;
  while (!format.empty()) {
    const std::string_view plain = format.substr(0, format.find('%'));
    text += plain;
    format.remove_prefix(plain.size());
    if (accept(format, '%')) text += convert(format, arguments);
  }
  return text;
}

void printRecords(std::string_view records, std::span<const std::string> formats,
                  const std::function<void(std::string_view, bool)>& print) {
  const auto printRecord = formats[0].starts_with(kHipPrefix) ? printHipRecord : printOpenClRecord;
  while (records.size() >= 4)
    records.remove_prefix(std::min(printRecord(records, formats, print), records.size()));
}

}  // namespace lockstep::sim::device
