#include "sim/wave/fault.h"

#include "jit/support/strings.h"

namespace lockstep::sim::wave {

void trap(std::string what) { throw Fault{Outcome::Kind::Trap, std::move(what)}; }

void unknownInstruction(std::span<const u8> bytes) {
  std::string what = "unknown instruction [";
  for (std::size_t i = 0; i < bytes.size(); ++i) append(what, i == 0 ? "" : ",", Hex{bytes[i]});
  trap(what + "]");
}

void Budget::check() const {
  if (std::chrono::steady_clock::now() > deadline_) throw Fault{Outcome::Kind::Timeout, "out of time"};
}

}  // namespace lockstep::sim::wave
