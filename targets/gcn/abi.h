#pragma once

#include "isel/gpu/abi.h"
#include "targets/gcn/machine_code.h"

namespace lockstep::targets::gcn {

class Abi final : public isel::GpuAbi {
 public:
  Abi() : GpuAbi(kResultVgprs) {}

 private:
  bool hasBufferSpaces(std::string_view triple) const override { return !triple.starts_with("r600"); }
};

}  // namespace lockstep::targets::gcn
