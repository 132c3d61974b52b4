#pragma once

#include "jit/support/strings.h"
#include "sim/compare/verdict.h"

namespace lockstep::report {

/// Each verdict in three letters, for a table's cells.
inline constexpr std::array<std::string_view, compare::Verdict::kKindCount> kMarks = {
    "ok", "BAD", "TRP", "TMO", "ERR", "n/a", "-"};

/// Such as `mipsel (RUN line 3)`. Line 0 stands for none.
inline std::string withRunLine(std::string_view name, u32 line) {
  return line == 0 ? std::string(name) : cat(name, " (RUN line ", line, ')');
}

inline std::string counted(u64 count, std::string_view noun) {
  return cat(count, ' ', noun, count == 1 ? "" : "s");
}

}  // namespace lockstep::report
