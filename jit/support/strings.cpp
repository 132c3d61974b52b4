#include "jit/support/strings.h"

#include <array>
#include <charconv>
#include <ranges>

namespace lockstep {
namespace {

template <class T>
void appendDigits(std::string& out, T number, int base) {
  std::array<char, 24> digits{};
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number, base).ptr);
}

}  // namespace

void appendPiece(std::string& out, std::string_view text) { out += text; }
void appendPiece(std::string& out, Hex number) { appendDigits(out += "0x", number.value, 16); }
void appendSigned(std::string& out, i64 number) { appendDigits(out, number, 10); }
void appendUnsigned(std::string& out, u64 number) { appendDigits(out, number, 10); }

std::vector<std::string_view> split(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> pieces;
  for (const auto piece : std::views::split(text, separator)) pieces.emplace_back(piece.begin(), piece.end());
  return pieces;
}

bool listsWord(std::string_view words, std::string_view word) {
  for (std::size_t at = 0; !word.empty() && (at = words.find(word, at)) != std::string_view::npos; ++at) {
    const std::size_t end = at + word.size();
    if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' ')) return true;
  }
  return false;
}

}  // namespace lockstep
