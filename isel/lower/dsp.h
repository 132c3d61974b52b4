#pragma once

#include "isel/legalise/expand.h"

namespace lockstep::isel::lower {

/// One of dsp_intrinsics.def: its instruction, or else a call of its portable routine.
Value lowerDsp(Folder& f, const Inst& inst, Values arguments);
/// Where the portable routines keep DSPControl.
Value dspControlAddress(Folder& f);

}  // namespace lockstep::isel::lower
