#include "jit/text/prepare.h"

#include <algorithm>

#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::text {
namespace {

/// What to say of a file that is something other than textual IR; empty if it may be that.
std::string_view nearMiss(std::string_view text) {
  if (text.starts_with("BC\xc0\xde") || text.starts_with("\xde\xc0\x17\x0b")) {
    return "this is LLVM bitcode, not text; convert it with llvm-dis";
  }
  if (text.starts_with("\177ELF")) return "this is an ELF file, not LLVM IR; use clang -S -emit-llvm";
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    return "this file is UTF-16; save it as UTF-8";
  if (text.starts_with("#include")) return "this is C source, not LLVM IR; use clang -S -emit-llvm";
  return {};
}

}  // namespace

std::string_view prepared(std::string_view text, std::string_view fileName, std::string& copy) {
  if (const std::string_view cause = nearMiss(text); !cause.empty())
    throw Failure{located({Error::Kind::BadInput, std::string(cause)}, fileName, "", 0)};
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  if (text.ends_with('\n')) return text;
  copy = cat(text, '\n');
  if (text.find('\n') == std::string_view::npos) std::ranges::replace(copy, '\r', '\n');
  return copy;
}

}  // namespace lockstep::text
