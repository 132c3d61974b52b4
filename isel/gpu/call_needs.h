#pragma once

#include <span>
#include <vector>

#include "jit/ir/inst.h"

/// A GPU kernel declares its stack and its registers before it starts, for itself and all that it calls.
namespace lockstep::isel {

struct Emission;

struct CallNeeds {
  u64 stackBytes = 0;  ///< Of each work-item. A cycle of calls counts once.
  u32 vectorRegisters = 0;
  bool isRecursive = false;
  bool callsPointer = false;
};

/// What a finished function needs by itself, and where its calls lead.
struct CallSummary {
  CallNeeds own;
  std::vector<ir::GlobalId> callees;
  bool isAddressTaken = false;
};

/// For each function: the most that any chain of calls from it needs. A call through a pointer may reach
/// every function whose address is taken.
std::vector<CallNeeds> sumCallNeeds(std::span<Emission* const> functions);

}  // namespace lockstep::isel
