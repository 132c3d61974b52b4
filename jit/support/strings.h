#pragma once

#include <concepts>
#include <string>
#include <string_view>

#include <vector>
#include "jit/support/bits.h"

namespace lockstep {

/// Prints as `0x1f`.
struct Hex {
  u64 value;
};

void appendPiece(std::string& out, std::string_view text);
void appendPiece(std::string& out, Hex number);
void appendSigned(std::string& out, i64 number);
void appendUnsigned(std::string& out, u64 number);

template <std::integral T>
void appendPiece(std::string& out, T piece) {
  if constexpr (std::same_as<T, char>) {
    out += piece;
  } else if constexpr (std::is_signed_v<T>) {
    appendSigned(out, piece);
  } else {
    appendUnsigned(out, piece);
  }
}

template <class... Pieces>
void append(std::string& out, const Pieces&... pieces) {
  (appendPiece(out, pieces), ...);
}

template <class... Pieces>
std::string cat(const Pieces&... pieces) {
  std::string out;
  append(out, pieces...);
  return out;
}

/// The pieces between the separators. Empty text has none.
std::vector<std::string_view> split(std::string_view text, std::string_view separator);

/// Whether `word` is among `words`, which spaces separate.
bool listsWord(std::string_view words, std::string_view word);

}  // namespace lockstep
