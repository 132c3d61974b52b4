#include "sim/toolchains/host_warnings.h"

#include <algorithm>
#include <charconv>

#include "jit/support/strings.h"
#include "jit/text/line_reader.h"

namespace lockstep::sim {
namespace {

/// The first and the last line of each function that is compiled for the GPU.
std::vector<std::pair<u32, u32>> deviceLines(const ir::Module& module) {
  std::vector<std::pair<u32, u32>> ranges;
  for (const ir::Function& function : module.functions) {
    const ir::SourceLine& start = module.sourceLines[function.location];
    if (start.line == 0 || text::isSystemHeader(module.sourceFiles[start.file])) continue;
    u32 last = start.line;
    for (const ir::LocationRun& run : function.locations) {
      const ir::SourceLine& line = module.sourceLines[run.location];
      if (line.file == start.file) last = std::max(last, line.line);
    }
    ranges.emplace_back(start.line, last);
  }
  return ranges;
}

/// Of `FILE:LINE:COLUMN`.
u32 lineIn(std::string_view place) {
  place = place.substr(0, place.rfind(':'));
  u32 line = 0;
  std::from_chars(place.begin() + (place.rfind(':') + 1), place.end(), line);
  return line;
}

}  // namespace

std::string withoutHostWarnings(std::string_view messages, const Input& input, FrontEndOptions options) {
  options.keepsLines = options.keepsFaults = true;
  std::string again;
  const Result<std::string> text = readInput(input, options, again);
  const Result<ir::Module> module = text ? parseInput(*text, input.path, {.keepsLines = true}) : text.error();
  if (!module) return std::string(messages);
  const std::vector<std::pair<u32, u32>> ranges = deviceLines(*module);
  std::string kept;
  bool isKept = false;
  for (const std::string_view line : split(messages, "\n")) {
    if (const std::size_t end = line.find(": warning: "); end != std::string_view::npos) {
      const u32 number = lineIn(line.substr(0, end));
      isKept = number == 0 || std::ranges::any_of(ranges, [&](const auto& range) {
                 return number >= range.first && number <= range.second;
               });
    }
    const bool isCount = line.find(" generated when compiling for ") != std::string_view::npos;
    if (isKept && !isCount && !line.empty()) append(kept, line, '\n');
  }
  return kept;
}

}  // namespace lockstep::sim
