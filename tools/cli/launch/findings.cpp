#include "tools/cli/launch/findings.h"

#include "jit/support/strings.h"
#include "sim/wave/source_map.h"

namespace lockstep::cli {
namespace {

using sim::wave::Finding;
using sim::wave::SourceLine;

std::string placeOf(u64 address, const FindingContext& context) {
  const SourceLine line = context.source.lineOf(address);
  if (!line) return context.file;
  return cat(line.file, ':', line.line, line.column != 0 ? cat(':', line.column) : "");
}

std::string actorOf(const Finding::Side& side, u32 dimensions) {
  std::string text = side.action;
  for (u32 axis = 0; side.workItem && axis < dimensions; ++axis)
    append(text, axis != 0 ? "," : text.empty() ? "work-item " : " by work-item ", (*side.workItem)[axis]);
  if (!side.buffer.empty()) append(text, ", at offset ", side.offset, " in ", side.buffer);
  return text;
}

}  // namespace

std::string_view sourceTextOf(const SourceLine& line) {
  return line.text.substr(std::min(line.text.find_first_not_of(" \t"), line.text.size()));
}

std::string offsetInFunction(u64 address, const sim::wave::SourceMap& source) {
  const sim::wave::SourceMap::Function* function = source.functionAt(address);
  return function ? cat(function->name, '+', Hex{address - function->address}) : cat(Hex{address});
}

std::string findingText(const Finding& finding, const FindingContext& context) {
  std::string text =
      cat(placeOf(finding.sides[0].address, context), ": ", nameOf(finding.kind), ": ", finding.message,
          finding.count == 1 ? " (once)\n" : cat(" (", finding.count, " times)\n"));
  for (const Finding::Side& side : finding.sides) {
    append(text, "  ", placeOf(side.address, context), ": ", actorOf(side, context.dimensions), '\n');
    if (const std::string_view line = sourceTextOf(context.source.lineOf(side.address)); !line.empty())
      append(text, "    ", line, '\n');
    append(text, "    ", offsetInFunction(side.address, context.source), ": ",
           context.source.disassemble(side.address), '\n');
  }
  return text;
}

}  // namespace lockstep::cli
