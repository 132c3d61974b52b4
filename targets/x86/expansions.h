#pragma once

#include "isel/legalise/expand.h"
#include "targets/x86/statement.h"

namespace lockstep::targets::x86 {

/// Fits operations to the instructions that SSE4.1, AVX2 and the x87 unit have.
class Expansions final : public isel::Expansions {
 public:
  Expansions(const isel::Target& target, bool hasAvx, Statements& statements)
      : isel::Expansions(target), hasAvx_(hasAvx), statements_(statements) {}
  ir::Value expand(opt::Folder& f, const ir::Inst& inst) override;
  bool lowerOnTarget(isel::lower::Context& c, ir::Value value, const ir::Inst& inst) override;
  ir::Value accessPair(opt::Folder& f, ir::Value address, ir::Value expected, ir::Value replacement) override;
  ir::Value findThreadCopy(opt::Folder& f, ir::Value control) override;

 private:
  ir::Value expandFloatOnTarget(opt::Folder& f, const isel::FloatOperation& operation) override;
  ir::Value expandCompare(opt::Folder& f, ir::Inst inst) const;
  ir::Value expandShift(opt::Folder& f, const ir::Inst& inst) const;

  bool hasAvx_;
  Statements& statements_;
};

}  // namespace lockstep::targets::x86
