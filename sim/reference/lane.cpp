#include "sim/reference/lane.h"

#include "jit/support/strings.h"

namespace lockstep::reference {

void undefinedBehaviour(std::string what) { throw Stop{Execution::Status::Undefined, std::move(what)}; }
void notSupported(std::string what) { throw Stop{Execution::Status::Unsupported, std::move(what)}; }

void stopAtDoubt(const Lane& lane, std::string_view role) {
  const Execution::Certainty level = certainty(lane.poison, lane.doubt);
  if (level == Execution::Certainty::Poison) undefinedBehaviour(cat(role, " is poison"));
  if (level == Execution::Certainty::Undef) undefinedBehaviour(cat(role, " is undef"));
  const bool isAddress = lane.object != kNoObject || lane.doubt == Doubt::Address;
  throw Stop{Execution::Status::Indeterminate,
             cat(role, " depends on ", isAddress ? "an address" : "an unspecified value")};
}

}  // namespace lockstep::reference
