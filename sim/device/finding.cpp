#include "lockstep/finding.h"

#include "jit/support/strings.h"

namespace lockstep::sim {
namespace {

template <class Place>
std::string placeOf(const Place& side) {
  if (side.line == 0) return side.file;
  return cat(side.file, ':', side.line, side.column != 0 ? cat(':', side.column) : "");
}

std::string actorOf(const Finding::Side& side, u32 dimensions) {
  std::string text = side.action;
  for (u32 axis = 0; side.workItem && axis < dimensions; ++axis)
    append(text, axis != 0 ? "," : text.empty() ? "work-item " : " by work-item ", (*side.workItem)[axis]);
  if (!side.buffer.empty()) append(text, ", at offset ", side.offset, " in ", side.buffer);
  return text;
}

}  // namespace

std::string_view nameOf(Finding::Kind kind) {
  switch (kind) {
    case Finding::Kind::OutOfBounds: return "out-of-bounds";
    case Finding::Kind::Race: return "race";
    case Finding::Kind::Uninitialized: return "uninitialized";
    case Finding::Kind::BarrierDivergence: return "barrier-divergence";
    case Finding::Kind::MissingWait: return "missing-wait";
    case Finding::Kind::Hazard: return "hazard";
    case Finding::Kind::Timeout: return "timeout";
    case Finding::Kind::Misaligned: return "misaligned";
    case Finding::Kind::UseAfterFree: return "use-after-free";
    case Finding::Kind::BadFree: return "bad-free";
    case Finding::Kind::Leak: return "leak";
    case Finding::Kind::Assertion: return "assertion";
    case Finding::Kind::ApiError: return "api-error";
  }
  __builtin_unreachable();
}

std::string Finding::toString() const {
  std::string text = cat(sides.empty() ? "" : placeOf(sides[0]) + ": ", nameOf(kind), ": ", message,
                         count == 1 ? " (once)\n" : cat(" (", count, " times)\n"));
  for (const Side& side : sides) {
    append(text, "  ", placeOf(side), ": ", actorOf(side, dimensions), '\n');
    if (!side.text.empty()) append(text, "    ", side.text, '\n');
    if (!side.instruction.empty()) append(text, "    ", side.address, ": ", side.instruction, '\n');
    // One frame of a kernel says nothing new.
    for (std::size_t i = 0; i < side.stack.size() && (side.stack.size() > 1 || side.line == 0); ++i) {
      if (side.instruction.empty() || side.stack.size() > 1)
        append(text, "    #", i, ' ', side.stack[i].function, " at ", placeOf(side.stack[i]), '\n');
    }
  }
  return text;
}

}  // namespace lockstep::sim
