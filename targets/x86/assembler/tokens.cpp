#include <algorithm>
#include <charconv>

#include "jit/support/failure.h"
#include "targets/x86/assembler/syntax.h"

namespace lockstep::targets::x86::syntax {
namespace {

constexpr std::string_view kBlanks = " \t\r\f\v";
constexpr std::size_t kMaxQuotedLength = 80;

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

/// The length of the string or character that `text` starts with.
std::size_t quotedLength(std::string_view text) {
  const auto after = [&](std::size_t at) {
    return std::min(at + (text.substr(at).starts_with('\\') ? 2 : 1), text.size());
  };
  std::size_t end = text[0] == '\'' ? after(1) : 1;
  while (text[0] == '"' && end < text.size() && text[end] != '"' && text[end] != '\n') end = after(end);
  return end + (text.substr(end).starts_with(text[0]) ? 1 : 0);
}

}  // namespace

bool isNameCharacter(char c) {
  return (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || c == '.' ||
         c == '$';
}

std::string lowerCase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c | 0x20) : c;
  return lower;
}

std::vector<std::string_view> splitStatements(std::string& text) {
  std::vector<std::string_view> statements;
  const std::string_view all = text;
  std::size_t start = 0;
  for (std::size_t at = 0; at <= all.size();) {
    const std::string_view rest = all.substr(at);
    std::size_t length = 1;
    if (rest.empty() || rest[0] == '\n' || rest[0] == ';') {
      if (const std::string_view statement = trimmed(all.substr(start, at - start)); !statement.empty())
        statements.push_back(statement);
      start = at + 1;
    } else if (rest[0] == '"' || rest[0] == '\'') {
      length = quotedLength(rest);
    } else if (rest[0] == '#' || rest.starts_with("//") || rest.starts_with("/*")) {
      length = rest.starts_with("/*") ? std::min(rest.find("*/", 2), rest.size() - 2) + 2
                                      : std::min(rest.find('\n'), rest.size());
      std::fill_n(text.begin() + at, length, ' ');
    }
    at += length;
  }
  return statements;
}

void Parser::refuse(std::string_view what) const {
  std::string shown(statement_.substr(0, kMaxQuotedLength));
  std::ranges::replace_if(shown, [](char c) { return c < ' ' || c > '~'; }, ' ');
  unsupported(cat("inline assembly with ", what, ", in '", shown, '\''));
}

char Parser::peek() {
  rest_.remove_prefix(std::min(rest_.find_first_not_of(kBlanks), rest_.size()));
  return rest_.empty() ? '\0' : rest_[0];
}

bool Parser::accept(std::string_view token) {
  if (peek() != token[0] || !rest_.starts_with(token)) return false;
  rest_.remove_prefix(token.size());
  return true;
}

void Parser::expect(std::string_view token) {
  if (!accept(token)) refuse(cat("a missing '", token, '\''));
}

std::string_view Parser::name() {
  if (peek() == '"') {
    const std::size_t end = rest_.find('"', 1);
    if (end == std::string_view::npos) refuse("a missing '\"'");
    const std::string_view inside = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    return inside;
  }
  const std::string_view word =
      rest_.substr(0, std::ranges::find_if_not(rest_, isNameCharacter) - rest_.begin());
  rest_.remove_prefix(word.size());
  return word;
}

std::string_view Parser::nameBefore(std::string_view token) {
  const std::string_view before = rest_;
  if (const std::string_view word = name(); !word.empty() && accept(token)) return word;
  rest_ = before;
  return {};
}

std::string_view Parser::field() {
  if (peek() == '"') return name();
  std::size_t end = 0;
  for (i64 depth = 0; end < rest_.size() && (rest_[end] != ',' || depth > 0); ++end)
    depth += (rest_[end] == '(' ? 1 : 0) - (rest_[end] == ')' ? 1 : 0);
  const std::string_view text = rest_.substr(0, end);
  rest_.remove_prefix(text.size());
  return trimmed(text);
}

u8 Parser::character() {
  const auto take = [&] {
    if (rest_.empty()) refuse("a quote that does not end");
    const char c = rest_[0];
    rest_.remove_prefix(1);
    return c;
  };
  if (const char c = take(); c != '\\') return c;
  const bool isHex = rest_.starts_with('x');
  const std::string_view digits = isHex ? rest_.substr(1, 2) : rest_.substr(0, 3);
  unsigned code = 0;
  if (const auto [end, error] = std::from_chars(digits.begin(), digits.end(), code, isHex ? 16 : 8);
      error == std::errc()) {
    rest_.remove_prefix(end - rest_.begin());
    return code;
  }
  const char c = take();
  const std::size_t known = std::string_view("bfnrt").find(c);
  return known != std::string_view::npos ? "\b\f\n\r\t"[known] : c;
}

std::string Parser::string() {
  expect("\"");
  std::string text;
  while (!rest_.starts_with('"')) text += static_cast<char>(character());
  rest_.remove_prefix(1);
  return text;
}

}  // namespace lockstep::targets::x86::syntax
