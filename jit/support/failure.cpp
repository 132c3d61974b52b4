#include "jit/support/failure.h"

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace lockstep {

void throwError(Error error, std::optional<std::size_t> position) {
  throw Failure{std::move(error), position};
}
void badInputAt(std::size_t position, std::string cause) {
  throwError({Error::Kind::BadInput, std::move(cause)}, position);
}
void unsupported(std::string what) { throwError({Error::Kind::Unsupported, std::move(what)}); }
void systemError(std::string_view what) {
  throwError({Error::Kind::System, cat(what, ": ", std::strerror(errno))});
}
void internalError(std::string what) { throwError({Error::Kind::Internal, std::move(what)}); }

Error located(Error error, std::string_view file, std::string_view text, std::size_t offset) {
  const std::string_view before = text.substr(0, offset);
  const std::size_t start = before.rfind('\n') + 1;
  error.file = file;
  error.line = 1 + std::ranges::count(before, '\n');
  error.column = 1 + before.size() - start;
  error.sourceLine = text.substr(start, text.find_first_of("\r\n", before.size()) - start);
  return error;
}

std::string Error::toString() const {
  std::string out = file;
  if (line != 0) append(out, ':', line, ':', column);
  append(out, out.empty() ? "" : ": ", "error: ");
  // A cause may quote a name, which can hold any byte. Control bytes get the escapes of IR.
  for (const char byte : cause) {
    constexpr std::string_view kDigits = "0123456789ABCDEF";
    if (static_cast<u8>(byte) >= ' ' && byte != '\x7f') {
      out += byte;
    } else {
      append(out, '\\', kDigits[byte >> 4], kDigits[byte & 15]);
    }
  }
  if (sourceLine.empty() || column == 0) return out;

  // A generated line can be megabytes long, so show a window around the place.
  constexpr std::size_t kContext = 120;
  const std::size_t place = std::min<std::size_t>(column - 1, sourceLine.size());
  const std::size_t first = place > kContext ? place - kContext : 0;
  out += '\n';
  // A terminal would obey control bytes.
  for (const char byte : std::string_view(sourceLine).substr(first, 2 * kContext))
    out += (static_cast<u8>(byte) < ' ' && byte != '\t') || byte == '\x7f' ? '?' : byte;
  out += '\n';
  for (const char byte : std::string_view(sourceLine).substr(first, place - first)) {
    const bool continuesCharacter = (byte & 0xc0) == 0x80;
    if (!continuesCharacter) out += byte == '\t' ? '\t' : ' ';
  }
  return out + '^';
}

}  // namespace lockstep
