#include "sim/wave/fault.h"

#include "jit/support/strings.h"

namespace lockstep::sim::wave {

void trap(std::string what, u32 lane) { throw Fault{std::move(what), lane}; }
void trapOutOfBounds(std::string what, u32 lane) {
  throw Fault{std::move(what), lane, Fault::Kind::OutOfBounds};
}
void trapOnHazard(std::string what) { throw Fault{std::move(what), kNone, Fault::Kind::Hazard}; }

void unknownInstruction(std::span<const u8> bytes) {
  std::string what = "unknown instruction [";
  for (std::size_t i = 0; i < bytes.size(); ++i) append(what, i == 0 ? "" : ",", Hex{bytes[i]});
  trap(what + "]");
}

}  // namespace lockstep::sim::wave
