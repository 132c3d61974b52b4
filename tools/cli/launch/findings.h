#pragma once

#include "sim/wave/finding.h"

namespace lockstep::sim::wave {
class SourceMap;
struct SourceLine;
}  // namespace lockstep::sim::wave

namespace lockstep::cli {

/// What the findings of one launch have in common.
struct FindingContext {
  const sim::wave::SourceMap& source;
  std::string file;  ///< For an instruction without a line.
  u32 dimensions = 1;
};

/// Without its indentation.
std::string_view sourceTextOf(const sim::wave::SourceLine& line);
/// As in `saxpy+0x1c`.
std::string offsetInFunction(u64 address, const sim::wave::SourceMap& source);

/// A few lines for people, or one of JSON. Both end in a newline.
std::string findingText(const sim::wave::Finding& finding, const FindingContext& context);
std::string findingJson(const sim::wave::Finding& finding, const FindingContext& context);

}  // namespace lockstep::cli
