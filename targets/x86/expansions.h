#pragma once

#include "isel/legalise/expand.h"

namespace lockstep::targets::x86 {

/// Fits operations to the instructions that SSE4.1, AVX2 and the x87 unit have.
class Expansions final : public isel::Expansions {
 public:
  Expansions(const isel::Target& target, bool hasAvx) : isel::Expansions(target), hasAvx_(hasAvx) {}
  ir::Value expand(opt::Folder& f, const ir::Inst& inst) override;

 private:
  ir::Value expandFloatOnTarget(opt::Folder& f, const isel::FloatOperation& operation) override;
  ir::Value expandCompare(opt::Folder& f, ir::Inst inst) const;
  ir::Value expandShift(opt::Folder& f, const ir::Inst& inst) const;

  bool hasAvx_;
};

}  // namespace lockstep::targets::x86
