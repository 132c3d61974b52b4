#pragma once

#include "isel/image/emission.h"

namespace lockstep::targets::x86 {

/// What a function's attributes ask of its frame.
struct FrameRequest {
  FrameRequest() = default;
  FrameRequest(const isel::Globals& globals, const isel::MachineFunction& function);

  bool wantsFramePointer = false;
  u64 realignment = 0;    ///< 0 if the caller's alignment is trusted.
  u64 probeInterval = 0;  ///< 0 without probes.
  /// The routine that is to probe, if the prologue's own probes cannot stand in for it.
  std::string_view foreignProbe;
};

/// Sets aside the registers that the frame needs, between selection and allocation.
void reserveFrameRegisters(const isel::Globals& globals, isel::MachineFunction& function);

}  // namespace lockstep::targets::x86
