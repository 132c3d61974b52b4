#pragma once

#include <algorithm>
#include <cstdio>

#include "jit/support/failure.h"

namespace lockstep::debug {

template <class... Pieces>
void say(const Pieces&... pieces) {
  const std::string text = cat(pieces...);
  std::fwrite(text.data(), 1, text.size(), stdout);
}

inline std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

/// Removes the first word, which ends at one of `ends`, and the blanks after it.
inline std::string_view takeWord(std::string_view& text, std::string_view ends = " \t") {
  const std::string_view word = text.substr(0, text.find_first_of(ends));
  text = trimmed(text.substr(word.size()));
  return word;
}

inline bool isNumber(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

inline void expectNothing(std::string_view rest) {
  if (!rest.empty()) badInput("this command takes nothing after it, not '", rest, '\'');
}

}  // namespace lockstep::debug
