#pragma once

#include "isel/gpu/expansions.h"

namespace lockstep::targets::r600 {

/// A generic pointer is a global address, and those below the first global memory stand for local memory.
/// Only singles have instructions, and the `imm` of a Native operation is their Opcode.
class Expansions final : public isel::GpuExpansions {
 public:
  using GpuExpansions::GpuExpansions;

  ir::Value toGeneric(opt::Folder& f, ir::Value local) override;
  ir::Value isLocal(opt::Folder& f, ir::Value generic) override;
  ir::Value toLocal(opt::Folder& f, ir::Value low) override;
  bool flushes(const opt::Folder& /*f*/) const override { return true; }

 private:
  ir::Value instruction(opt::Folder& f, const isel::FloatOperation& operation) override;
};

}  // namespace lockstep::targets::r600
