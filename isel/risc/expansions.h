#pragma once

#include "isel/legalise/expand.h"
#include "isel/risc/convention.h"

namespace lockstep::isel::risc {

/// What a processor needs whose floats have registers of their own, and whose `va_list` is a pointer into the
/// argument words.
class RiscExpansions : public Expansions {
 public:
  explicit RiscExpansions(const Convention& convention) : convention_(convention) {}

  Value expand(Folder& f, const Inst& inst) override;

 private:
  Value nextArgument(Folder& f, const Inst& inst) const;

  const Convention& convention_;
};

/// Sets the traits that follow from the convention, and keeps what SPARC and MIPS both have: floats, jump
/// tables and a stack that grows.
void setCommonTraits(opt::Traits& traits, const Convention& convention, ir::Linking linking);

}  // namespace lockstep::isel::risc
