#pragma once

#include "isel/legalise/expand.h"

namespace lockstep::targets::x86 {

/// Fits vector operations to the instructions that SSE4.1 and AVX2 have.
class Expansions final : public isel::Expansions {
 public:
  explicit Expansions(bool hasAvx) : hasAvx_(hasAvx) {}
  ir::Value expand(opt::Folder& f, const ir::Inst& inst) override;

 private:
  ir::Value expandCompare(opt::Folder& f, ir::Inst inst) const;
  ir::Value expandShift(opt::Folder& f, const ir::Inst& inst) const;

  bool hasAvx_;
};

}  // namespace lockstep::targets::x86
