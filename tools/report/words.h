#pragma once

#include "jit/support/strings.h"
#include "sim/compare/verdict.h"

namespace lockstep::report {

/// Each verdict in three letters, for a table's cells.
inline constexpr std::array<std::string_view, compare::Verdict::kKindCount> kMarks = {
    "ok", "BAD", "TRP", "TMO", "ERR", "n/a", "-"};

inline std::string counted(u64 count, std::string_view noun) {
  return cat(count, ' ', noun, count == 1 ? "" : "s");
}

}  // namespace lockstep::report
