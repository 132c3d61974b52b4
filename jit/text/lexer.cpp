#include "jit/text/lexer.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <charconv>

#include "jit/read/types.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "jit/text/keywords.h"
#include "jit/text/name_table.h"

namespace lockstep::text {
namespace {

constexpr std::size_t kMaxQuickDigits = 18;

constexpr auto kInName = [] {
  std::array<bool, 256> table{};
  for (int c = 0; c < 128; ++c) table[c] = isNameCharacter(static_cast<char>(c));
  return table;
}();

/// The token that a character starts. End stands for blanks, and for all that `rare` handles.
constexpr auto kStarts = [] {
  std::array<Tok, 256> table{};
  for (int c = 0; c < 128; ++c) {
    if (isLetter(static_cast<char>(c))) table[c] = Tok::Word;
    if (isDigit(static_cast<char>(c))) table[c] = Tok::Integer;
  }
  using enum Tok;
  constexpr std::string_view kCharacters = ",=*|([{<)]}>%@!-_";
  constexpr Tok kKinds[] = {Comma,   Equal,  Star,    Bar,   LParen, LSquare,  LBrace,  Less, RParen,
                            RSquare, RBrace, Greater, Local, Global, Metadata, Integer, Word};
  for (std::size_t i = 0; i < kCharacters.size(); ++i) table[kCharacters[i]] = kKinds[i];
  return table;
}();

bool inName(char c) { return kInName[static_cast<u8>(c)]; }

Place endOfName(Place at) {
  while (inName(*at)) ++at;
  return at;
}

/// Words differ in length, so a loop over their bytes mispredicts its exit. Where this many bytes can be
/// read, they are examined at once.
constexpr int kWindow = 16;

Place endOfNameInWindow(Place start) {
#ifdef __SSE2__
  using Bytes = u8 __attribute__((vector_size(kWindow)));
  Bytes bytes;
  std::memcpy(&bytes, start, kWindow);
  const auto inside =
      ((bytes | 0x20) - 'a' < 26) | (bytes - '0' < 10) | (bytes - '-' < 2) | (bytes == '_') | (bytes == '$');
  const int length = std::countr_one<u32>(_mm_movemask_epi8(std::bit_cast<__m128i>(inside)));
  if (length < kWindow) return start + length;
#endif
  return endOfName(start);
}

u64 headInWindow(std::string_view word) {
  if (std::endian::native != std::endian::little) return headOf(word);
  u64 head = 0;
  std::memcpy(&head, word.data(), sizeof head);
  return head & ~u64{0} >> (64 - 8 * std::min(word.size(), sizeof head));
}

Place scanDigits(Place at, u64& number) {
  const Place start = at;
  u64 value = 0;
  for (; isDigit(*at); ++at) value = value * 10 + (*at - '0');
  number = static_cast<std::size_t>(at - start) > kMaxQuickDigits ? kNoNumber : value;
  return at;
}

}  // namespace

Lexer::Lexer(std::string_view text, std::string_view fileName)
    : text_(text),
      fileName_(fileName),
      end_(text.data() + text.size()),
      cursor_(text.data()),
      countedTo_(text.data()) {}

Place Lexer::skipBlanks(Place at) const {
  for (;;) {
    if (*at == '\n') {
      if (at + 1 == end_) return at;
      ++at;
    } else if (*at == ' ' || *at == '\t' || *at == '\r') {
      ++at;
    } else if (*at == ';' || (*at == '/' && at[1] == '*')) {
      at = afterStringOrComment(at);
    } else {
      return at;
    }
  }
}

void Lexer::advance() {
  // Nearly every token follows one space, none, or a new line's indentation.
  Place at = cursor_ + (*cursor_ == ' ' ? 1 : 0);
  Tok kind = kStarts[static_cast<u8>(*at)];
  if (kind == Tok::End) {
    if (end_ - at > 3 && std::memcmp(at, "\n  ", 3) == 0) at += 3;
    kind = kStarts[static_cast<u8>(*at)];
    if (kind == Tok::End) return advanceSlowly(at);
  }
  start(kind, at);
}

[[gnu::noinline]] void Lexer::advanceSlowly(Place at) {
  at = skipBlanks(at);
  const Tok kind = kStarts[static_cast<u8>(*at)];
  if (kind != Tok::End) return start(kind, at);
  token_.place = at;
  rare(at);
}

[[gnu::always_inline]] inline void Lexer::start(Tok kind, Place at) {
  token_.place = at;
  if (kind == Tok::Word) return word(at);
  if (kind == Tok::Local) return name(kind, at + 1);
  if (kind < Tok::Local) return finish(kind, at + 1);
  if (kind == Tok::Integer) return number(at);
  if (kind == Tok::Metadata && !inName(at[1]) && at[1] != '\\') return finish(Tok::Bang, at + 1);
  name(kind, at + 1);
}

void Lexer::word(Place start) {
  if (*start == 'i' && isDigit(start[1])) {
    const Place end = scanDigits(start + 1, token_.number);
    token_.text = {start, end};
    if (!inName(*end) && *end != ':') return finish(Tok::IntType, end);
  }
  const bool hasRoom = end_ - start >= kWindow;
  const Place end = hasRoom ? endOfNameInWindow(start) : endOfName(start);
  const std::string_view word(start, end);
  token_.text = word;
  if (*end == ':') {
    token_.number = kNoNumber;
    return finish(Tok::Label, end + 1);
  }
  const u64 head = hasRoom ? headInWindow(word) : headOf(word);
  for (u32 slot = keywordHash(head); kKeywordSlots[slot] != 0; ++slot) {
    const Keyword& keyword = kKeywords[kKeywordSlots[slot]];
    if (keyword.head != head || (word.size() >= sizeof head && !sameName(keyword.spelling, word))) continue;
    token_.number = keyword.meaning;
    return finish(keyword.kind, end);
  }
  if (word == "c" && *end == '"') return finish(Tok::Bytes, quoted(end));
  token_.number = 0;
  finish(word.starts_with("u0x") || word.starts_with("s0x") ? Tok::HexInteger : Tok::Word, end);
}

void Lexer::number(Place start) {
  const Place digits = start + (*start == '-' ? 1 : 0);
  const Place end = scanDigits(digits, token_.number);
  token_.text = {start, end};
  if (inName(*end) || end == digits) return unusualNumber(start);
  if (*end == ':') {
    if (digits != start) token_.number = kNoNumber;
    return finish(Tok::Label, end + 1);
  }
  if (digits != start) token_.number = -token_.number;
  finish(Tok::Integer, end);
}

void Lexer::unusualNumber(Place start) {
  Place end = endOfName(start + 1);
  token_.number = kNoNumber;
  token_.text = {start, end};
  if (*end == ':') return finish(Tok::Label, end + 1);
  // As in `<4x i8>`.
  if (end[-1] == 'x' && scanDigits(start, token_.number) == end - 1) {
    token_.text.remove_suffix(1);
    return finish(Tok::Integer, end - 1);
  }
  if (*end == '+' && (end[-1] | 0x20) == 'e') end = endOfName(end + 1);
  token_.text = {start, end};
  finish(Tok::Float, end);
}

void Lexer::name(Tok kind, Place start) {
  Place end = scanDigits(start, token_.number);
  if (end == start || inName(*end)) {
    token_.number = kNoNumber;
    end = end_ - end >= kWindow ? endOfNameInWindow(end) : endOfName(end);
    while (kind == Tok::Metadata && *end == '\\') end = endOfName(end + 1);
    if (end == start) return quotedName(kind, start);
  }
  token_.text = {start, end};
  finish(kind, end);
}

[[gnu::noinline]] void Lexer::quotedName(Tok kind, Place start) {
  if (*start != '"') fail(cat("expected a name after '", start[-1], '\''));
  finish(kind, quoted(start));
  unescapeName();
}

void Lexer::rare(Place start) {
  switch (*start) {
    case '\n': return finish(Tok::End, start);
    case '#': return name(isDigit(start[1]) ? Tok::AttributeGroup : Tok::DebugRecord, start + 1);
    case '^': return name(Tok::Summary, start + 1);
    case '+': return unusualNumber(start);
    case '$': return *endOfName(start) == ':' ? word(start) : name(Tok::Comdat, start + 1);
    case '.':
      return *endOfName(start) != ':' && start[1] == '.' && start[2] == '.' ? finish(Tok::Ellipsis, start + 3)
                                                                            : word(start);
    case '"': {
      const Place end = quoted(start);
      if (*end != ':') return finish(Tok::String, end);
      token_.number = kNoNumber;
      unescapeName();
      return finish(Tok::Label, end + 1);
    }
    default:
      if (*start > ' ' && *start < 0x7f) fail(cat("unexpected character '", *start, '\''));
      fail(cat("unexpected byte ", Hex{static_cast<u8>(*start)}));
  }
}

Place Lexer::quoted(Place quote) {
  const Place end = afterStringOrComment(quote);
  token_.text = {quote + 1, end - 1};
  return end;
}

void Lexer::unescapeName() {
  if (token_.text.find('\\') != std::string_view::npos) token_.text = keep(unescape(token_.text));
  if (token_.text.empty()) fail("a name cannot be empty");
  if (token_.text.find('\0') != std::string_view::npos) fail("a name cannot hold a zero byte");
}

Place Lexer::find(char wanted, Place from) const {
  const void* found = std::memchr(from, wanted, end_ - from);
  return found ? static_cast<Place>(found) : end_;
}

Place Lexer::afterStringOrComment(Place start) const {
  if (*start == ';') return find('\n', start);
  if (*start == '"') {
    const Place quote = find('"', start + 1);
    if (quote == end_) fail(start, "this string has no closing '\"'");
    return quote + 1;
  }
  if (start[1] != '*') return start + 1;
  const std::size_t close = text_.find("*/", start + 2 - text_.data());
  if (close == std::string_view::npos) fail(start, "this comment has no closing '*/'");
  return text_.data() + close + 2;
}

char Lexer::peek() const {
  Place at = cursor_;
  while (*at == ' ') ++at;
  return *at;
}

bool Lexer::startsLine() const {
  const std::string_view before = text_.substr(0, place() - text_.data());
  const std::size_t last = before.find_last_not_of(" \t");
  return last == std::string_view::npos || before[last] == '\n';
}

u64 Lexer::unsignedInteger(const char* what) {
  if (!at(Tok::Integer) || token_.text[0] == '-') expected(what);
  if (token_.number == kNoNumber &&
      std::from_chars(token_.text.begin(), token_.text.end(), token_.number).ec != std::errc()) {
    fail("this number does not fit in 64 bits");
  }
  return take();
}

std::string Lexer::string() {
  require(Tok::String, "a string");
  std::string result = unescape(token_.text);
  advance();
  return result;
}

std::string_view Lexer::skipGroup() {
  const Place start = place();
  const char open = *start;
  const char close = ")]}>"[std::string_view("([{<").find(open)];
  std::size_t depth = 0;
  for (Place at = start; at != end_;) {
    if (*at == '"' || *at == ';' || *at == '/') {
      at = afterStringOrComment(at);
      continue;
    }
    depth += *at == open ? 1 : 0;
    if (*at++ == close && --depth == 0) {
      seek(at);
      return {start, at};
    }
  }
  fail(cat("this '", open, "' has no closing '", close, '\''));
}

std::string_view Lexer::skipBody() {
  // Few characters matter here and they are rare, so each is found by memchr and remembered until passed.
  constexpr std::string_view kLandmarks = "{}\";/";
  const Place start = place();
  std::size_t depth = 0;
  for (Place at = start;;) {
    Place next = end_;
    for (std::size_t i = 0; i < kLandmarks.size(); ++i) {
      if (!nextLandmark_[i] || nextLandmark_[i] < at) nextLandmark_[i] = find(kLandmarks[i], at);
      next = std::min(next, nextLandmark_[i]);
    }
    if (next == end_) fail("this function's body has no closing '}'");
    at = next + 1;
    if (*next == '{') {
      ++depth;
    } else if (*next != '}') {
      at = afterStringOrComment(next);
    } else if (--depth == 0) {
      seek(at);
      return {start, at};
    }
  }
}

std::string_view Lexer::restOfLine() const {
  std::string_view line(cursor_, find('\n', cursor_));
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

u32 Lexer::lineOf(Place place) {
  // Runs of a fixed length, which compilers turn into vector code.
  constexpr int kRun = 128;
  for (; place - countedTo_ >= kRun; countedTo_ += kRun) {
    u8 count = 0;
    for (int i = 0; i < kRun; ++i) count += countedTo_[i] == '\n' ? 1 : 0;
    line_ += count;
  }
  line_ += std::count(countedTo_, place, '\n');
  countedTo_ = place;
  return line_;
}

void Lexer::fail(Place place, std::string cause) const {
  throwError(located({Error::Kind::BadInput, std::move(cause)}, fileName_, text_, place - text_.data()));
}

void Lexer::expected(const char* what) const {
  if (at(Tok::End)) fail(cat("expected ", what, ", but the file ends"));
  constexpr std::size_t kShown = 40;
  const std::string_view found = std::string_view(place(), cursor_).substr(0, kShown);
  fail(cat("expected ", what, ", but found '", found.substr(0, found.find_first_of("\r\n")), '\''));
}

std::string unescape(std::string_view text) {
  std::string out;
  out.reserve(text.size());
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\\' && i + 2 < text.size() && hexDigit(text[i + 1]) >= 0 && hexDigit(text[i + 2]) >= 0) {
      out += static_cast<char>(hexDigit(text[i + 1]) * 16 + hexDigit(text[i + 2]));
      i += 2;
    } else {
      out += text[i];
      if (text[i] == '\\' && i + 1 < text.size() && text[i + 1] == '\\') ++i;
    }
  }
  return out;
}

Nesting::Nesting(unsigned& depth, const Lexer& lexer) : depth_(depth) {
  if (depth >= ir::kMaxNesting) lexer.fail(read::tooDeep());
  ++depth;
}

}  // namespace lockstep::text
