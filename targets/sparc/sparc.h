#pragma once

#include "isel/risc/finisher.h"
#include "isel/select/selector.h"
#include "targets/targets.h"

namespace lockstep::targets::sparc {

std::unique_ptr<isel::Target> createTarget(const TargetSpec& spec);

/// Whether the processor is a version 9, whichever ABI it runs.
inline bool isVersion9(const TargetSpec& spec) {
  return spec.has(kSparc64) || spec.has(kPopc) || spec.has(kVis3);
}

std::unique_ptr<isel::Selector> createSelector(const TargetSpec& spec);
std::unique_ptr<isel::risc::Finisher> createFinisher(const isel::Target& target, const TargetSpec& spec);

}  // namespace lockstep::targets::sparc
