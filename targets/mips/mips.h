#pragma once

#include "isel/risc/finisher.h"
#include "isel/select/selector.h"
#include "targets/mips/packed.h"
#include "targets/targets.h"

namespace lockstep::targets::mips {

std::unique_ptr<isel::Target> createTarget(const TargetSpec& spec);

std::unique_ptr<isel::Selector> createSelector(const TargetSpec& spec, ControlReads& reads);
std::unique_ptr<isel::risc::Finisher> createFinisher(const isel::Target& target);

}  // namespace lockstep::targets::mips
