#pragma once

#include "isel/gpu/abi.h"
#include "targets/r600/machine_code.h"

namespace lockstep::targets::r600 {

class Abi final : public isel::GpuAbi {
 public:
  /// Every call is inlined.
  Abi() : GpuAbi(kArgumentUnits) { hasCalls = false; }

 private:
  bool hasBufferSpaces(std::string_view triple) const override { return triple.starts_with("amdgcn"); }
};

}  // namespace lockstep::targets::r600
