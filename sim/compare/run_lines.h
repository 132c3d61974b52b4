#pragma once

#include "sim/compare/cases.h"

namespace lockstep::compare {

struct RunLine {
  ir::GlobalId function = kNone;
  std::size_t offset = 0;  ///< Of the call, in the file.
  Case expected;
};

/// The `; run:` comments in `text`, the source of the setting's module.
Result<std::vector<RunLine>> parseRunLines(const Setting& setting, std::string_view text);

/// The numbers of the lines that look like checks, but are comments: those with `RUN:`, or with a call alone.
std::vector<u32> idleChecks(std::string_view text);

}  // namespace lockstep::compare
