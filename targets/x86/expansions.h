#pragma once

#include "isel/legalise/expand.h"

namespace lockstep::targets::x86 {

/// Fits operations to the instructions that SSE4.1, AVX2 and the x87 unit have.
class Expansions final : public isel::Expansions {
 public:
  explicit Expansions(bool hasAvx) : hasAvx_(hasAvx) {}
  ir::Value expand(opt::Folder& f, const ir::Inst& inst) override;
  ir::Value take(opt::Folder& f, const isel::lower::FloatOperation& operation) override;

 private:
  static ir::Value expandExtended(opt::Folder& f, const ir::Inst& inst);
  ir::Value expandCompare(opt::Folder& f, ir::Inst inst) const;
  ir::Value expandShift(opt::Folder& f, const ir::Inst& inst) const;

  bool hasAvx_;
};

}  // namespace lockstep::targets::x86
