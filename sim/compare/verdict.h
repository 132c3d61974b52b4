#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "jit/support/bits.h"

namespace lockstep::compare {

/// The finding for one function on one target.
struct Verdict {
  enum class Kind : u8 { Ok, Mismatch, Trap, Timeout, CompileError, Unsupported, Skipped };
  static constexpr std::size_t kKindCount = 7;

  bool isFailure() const { return kind >= Kind::Mismatch && kind <= Kind::CompileError; }
  bool hasInput() const { return kind >= Kind::Mismatch && kind <= Kind::Timeout; }

  Kind kind = Kind::Ok;
  std::string detail;
  u32 compared = 0;
  std::vector<std::string> arguments;  ///< Of the call that failed, in the value syntax.
  std::string expected;
  std::string actual;
  u32 line = 0;               ///< Of the `; run:` comment that failed.
  bool repeatsAlone = false;  ///< It failed in a plain call, as `lockstep run` makes it.
  u32 thunk = kNone;          ///< The one that failed, among the trial's globals.
  std::string ir;             ///< Of a failure, if listings were asked for.
  std::string assembly;
  std::string pass;  ///< The first with which it fails, if that was asked for.

  u32 source = 0;    ///< An index into the files that were checked,
  u32 function = 0;  ///< a global of that file,
  u32 target = 0;    ///< and an index into the targets.
};

/// The `pass` of a failure that needs no optional pass.
inline constexpr std::string_view kRequiredPass = "one that always runs";

inline std::string_view spelling(Verdict::Kind kind) {
  constexpr std::array<std::string_view, Verdict::kKindCount> kNames = {
      "ok", "mismatch", "trap", "timeout", "compile-error", "unsupported", "skipped"};
  return kNames[static_cast<u8>(kind)];
}

}  // namespace lockstep::compare
