#include "jit/text/prepare.h"

#include <algorithm>

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "jit/text/near_misses.h"

namespace lockstep::text {

Error tooLarge(std::string_view fileName) {
  Error error(Error::Kind::BadInput, cat("the file is too large: it has more than ", kMaxFileBytes >> 20,
                                         " MiB (the limit on file size)"));
  error.file = fileName;
  return error;
}

std::string_view prepared(std::string_view text, std::string_view fileName, std::string& copy) {
  if (const std::string_view cause = binaryNearMiss(text); !cause.empty())
    throwError(located({Error::Kind::BadInput, std::string(cause)}, fileName, "", 0));
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  if (text.ends_with('\n')) return text;
  copy = cat(text, '\n');
  if (text.find('\n') == std::string_view::npos) std::ranges::replace(copy, '\r', '\n');
  return copy;
}

}  // namespace lockstep::text
