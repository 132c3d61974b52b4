// printf and scanf. The guest's format is taken apart here, and the host's functions see only one conversion
// at a time, rebuilt from what was understood and with arguments of the host's own.
#include "sim/cpu/guest/formats.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "jit/support/strings.h"

extern "C" int printQuad(char* out, std::size_t size, const char* format, __float128 number) noexcept
    __asm__("strfromf128");

namespace lockstep::sim::guest {
namespace {

constexpr i64 kMaxWidth = 1 << 24;
constexpr std::string_view kDigits = "0123456789";

bool isAmong(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

/// Walks a format and its va_list together.
class Cursor {
 public:
  Cursor(const Request& request, Pointer format, Pointer arguments)
      : request_(request), format_(request.text(format.address)), rest_(format_), next_(arguments.address) {}

  bool isAtEnd() const { return rest_.empty(); }
  bool accept(std::string_view text) { return rest_.starts_with(text) && !take(text.size()).empty(); }
  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  std::string_view takeAny(std::string_view set) { return take(rest_.find_first_not_of(set)); }
  std::string_view takeUntil(char end) { return take(rest_.find(end)); }
  char takeLetter() { return rest_.empty() ? '\0' : take(1)[0]; }
  /// 0 if there are no digits.
  i64 takeNumber() { return checked(std::strtoll(std::string(takeAny(kDigits)).c_str(), nullptr, 10)); }
  static i64 checked(i64 width) {
    if (std::abs(width) > kMaxWidth) throw Stop{cat("a width or precision of more than ", kMaxWidth)};
    return width;
  }

  /// The size of the integer that a length modifier names.
  unsigned integerBytes(std::string_view length) const {
    if (length.empty() || length[0] == 'h') return 4 >> std::min<std::size_t>(length.size(), 2);
    const bool isWord = (length == "l" || length == "z" || length == "t") && !has(kLongHas64Bits);
    return isWord ? request_.wordBytes() : 8;
  }
  bool isQuad(std::string_view length) const {
    if (length == "L" && has(kLongDoubleIsForeign)) refuse();
    return length == "L" && (request_.wordBytes() == 8 || has(kLongDoubleIsByAddress));
  }
  __float128 quad() { return request_.load<__float128>(has(kLongDoubleIsByAddress) ? pointer() : place(16)); }

  /// The address of the next argument, which lies at the end of its words on a big-endian machine.
  u64 place(unsigned size) {
    const unsigned word = request_.wordBytes();
    const u64 start = alignUp(next_, request_.spec().alignsArguments ? std::max(size, word) : word);
    next_ = start + std::max(size, word);
    return next_ - size;
  }
  u64 integer(unsigned size) { return request_.loadNumber(place(std::max(size, 4U)), std::max(size, 4U)); }
  u64 pointer() { return integer(request_.wordBytes()); }

  [[noreturn]] void refuse() const {
    const std::string_view seen = std::string_view(format_).substr(0, format_.size() - rest_.size());
    throw Stop{cat("the unsupported conversion ", seen.substr(seen.rfind('%')))};
  }

 private:
  bool has(Dialect trait) const { return (request_.load<int>(kDialect) & trait) != 0; }

  const Request& request_;
  std::string format_;
  std::string_view rest_;
  u64 next_;
};

struct Conversion {
  std::string flags;
  i64 width = 0;
  i64 precision = -1;

  template <class T>
  std::string apply(std::string_view type, T value) const {
    const std::string format = cat('%', flags, "*.*", type);
    const auto print = [&](char* out, std::size_t size) {
      return std::snprintf(out, size, format.c_str(), static_cast<int>(width), static_cast<int>(precision),
                           value);
    };
    std::string text(std::max(print(nullptr, 0), 0), '\0');
    print(text.data(), text.size() + 1);
    return text;
  }

  /// The host prints fp128 without flags or width.
  std::string applyToQuad(char letter, __float128 number) const {
    const std::string format = cat('%', precision >= 0 ? cat('.', precision) : "", letter);
    std::string text(printQuad(nullptr, 0, format.c_str(), number), '\0');
    printQuad(text.data(), text.size() + 1, format.c_str(), number);
    if (text[0] != '-' && (isAmong('+', flags) || isAmong(' ', flags)))
      text.insert(0, 1, isAmong('+', flags) ? '+' : ' ');
    const std::size_t digits = text.find_first_of(kDigits);
    if (isAmong('0', flags) && !isAmong('-', flags) && digits != std::string::npos &&
        width > std::ssize(text))
      text.insert(digits + (isAmong(letter, "aA") ? 2 : 0), width - text.size(), '0');
    return Conversion{isAmong('-', flags) ? "-" : "", width}.apply("s", text.c_str());
  }
};

std::string printConversion(const Request& request, Cursor& cursor) {
  const auto number = [&] {
    return cursor.accept("*") ? Cursor::checked(signExtend(cursor.integer(4), 32)) : cursor.takeNumber();
  };
  Conversion conversion{std::string(cursor.takeAny("-+ #0'"))};
  conversion.width = number();
  if (cursor.accept(".")) conversion.precision = number();
  const std::string_view length = cursor.takeAny("hlLqjzt");
  const char letter = cursor.takeLetter();
  if (isAmong(letter, "diouxXbB")) {
    const unsigned size = cursor.integerBytes(length);
    const u64 bits = cursor.integer(size) & lowMask(8 * size);
    return conversion.apply(cat("ll", letter), isAmong(letter, "di") ? signExtend(bits, 8 * size) : bits);
  }
  if (isAmong(letter, "fFeEgGaA")) {
    return cursor.isQuad(length) ? conversion.applyToQuad(letter, cursor.quad())
                                 : conversion.apply(cat(letter), request.load<double>(cursor.place(8)));
  }
  if (!length.empty() || !isAmong(letter, "cps%")) cursor.refuse();
  if (letter == '%') return "%";
  if (letter == 'c') return conversion.apply("c", static_cast<int>(cursor.integer(4)));
  const u64 address = cursor.pointer();
  if (letter == 'p') return conversion.apply("p", std::bit_cast<void*>(address));
  if (address == 0) return conversion.apply("s", "(null)");
  return conversion.apply("s", request.text(address, conversion.precision).c_str());
}

class Scanner {
 public:
  Scanner(const Request& request, std::FILE* input, Cursor& cursor)
      : request_(request), input_(input), cursor_(cursor) {}

  int run() {
    while (!cursor_.isAtEnd()) {
      const bool matched = cursor_.accept("%%")  ? match("%%")
                           : cursor_.accept("%") ? convert()
                                                 : match(cursor_.takeUntil('%'));
      if (!matched) return assigned_ == 0 && status_ == EOF ? EOF : assigned_;
    }
    return assigned_;
  }

 private:
  template <class... Outputs>
  bool match(std::string_view directive, Outputs*... outputs) {
    int count = -1;
    status_ = std::fscanf(input_, cat(directive, "%n").c_str(), outputs..., &count);
    consumed_ += std::max(count, 0);
    return count >= 0;
  }

  template <class T>
  bool scanFloat(const std::string& directive, u64 place) {
    T number = 0;
    if (!match(directive, &number)) return false;
    if (place != 0) request_.store(place, number);
    return true;
  }

  bool scanText(const std::string& directive, char letter, i64 width, u64 place) {
    std::string set;
    if (letter == '[') {
      for (const char* first : {"^", "]"}) set += cursor_.accept(first) ? first : "";
      set += cursor_.takeUntil(']');
      if (!cursor_.accept("]")) cursor_.refuse();
      set += ']';
    }
    char* text = nullptr;
    const int before = consumed_;
    const bool matched = match(cat(directive, 'm', letter, set), &text);
    const std::unique_ptr<char, void (*)(void*)> owner(text, std::free);
    if (!matched || place == 0) return matched;
    const i64 size =
        letter == 'c' ? std::min<i64>(std::max<i64>(width, 1), consumed_ - before) : std::strlen(text) + 1;
    std::copy_n(text, size, request_.bytes(place, size, true).begin());
    return true;
  }

  bool convert() {
    const bool discards = cursor_.accept("*");
    const i64 width = cursor_.takeNumber();
    const std::string directive = width != 0 ? cat('%', width) : "%";
    const std::string_view length = cursor_.takeAny("hlLqjzt");
    const char letter = cursor_.takeLetter();
    const u64 place = discards ? 0 : cursor_.pointer();
    if (!discards) request_.bytes(place, 1, true);
    bool matched = true;
    if (isAmong(letter, "diouxXpn")) {
      long long number = consumed_;
      matched = letter == 'n' || match(cat(directive, "ll", letter == 'p' ? 'x' : letter), &number);
      if (matched && !discards)
        request_.storeNumber(place, number,
                             letter == 'p' ? request_.wordBytes() : cursor_.integerBytes(length));
    } else if (isAmong(letter, "fFeEgGaA") && !cursor_.isQuad(length)) {
      matched = length.empty() ? scanFloat<float>(directive + 'f', place)
                               : scanFloat<double>(directive + "lf", place);
    } else {
      if (!isAmong(letter, "cs[") || !length.empty()) cursor_.refuse();
      matched = scanText(directive, letter, width, place);
    }
    assigned_ += matched && !discards && letter != 'n' ? 1 : 0;
    return matched;
  }

  const Request& request_;
  std::FILE* input_;
  Cursor& cursor_;
  int status_ = 0;
  int assigned_ = 0;
  int consumed_ = 0;
};

}  // namespace

std::string printFormat(const Request& request, Pointer format, Pointer arguments) {
  Cursor cursor(request, format, arguments);
  std::string text(cursor.takeUntil('%'));
  while (cursor.accept("%")) {
    text += printConversion(request, cursor);
    text += cursor.takeUntil('%');
  }
  return text;
}

int scanFormat(const Request& request, std::FILE* input, Pointer format, Pointer arguments) {
  Cursor cursor(request, format, arguments);
  return Scanner(request, input, cursor).run();
}

}  // namespace lockstep::sim::guest
