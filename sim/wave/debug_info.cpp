#include "sim/wave/debug_info.h"

#include "jit/text/line_reader.h"

namespace lockstep::sim::wave {

std::vector<isel::LineEntry> linesOf(const DebugInfo& info, const std::vector<std::string>& files) {
  std::vector<bool> isSystem(files.size());
  for (std::size_t i = 0; i < files.size(); ++i) isSystem[i] = text::isSystemHeader(files[i]);
  std::vector<isel::LineEntry> lines;
  lines.reserve(info.locationFrom.size());
  for (const auto& [offset, innermost] : info.locationFrom) {
    u32 index = innermost;
    while (index != kNone && isSystem[info.locations[index].file]) index = info.locations[index].caller;
    if (index == kNone) index = innermost;
    const DebugInfo::Location line = index == kNone ? DebugInfo::Location() : info.locations[index];
    lines.push_back({offset, line.file, line.line, line.column});
  }
  return lines;
}

}  // namespace lockstep::sim::wave
