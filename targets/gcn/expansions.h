#pragma once

#include "isel/gpu/expansions.h"
#include "isel/image/emission.h"
#include "targets/gcn/resources.h"

namespace lockstep::targets::gcn {

/// The `imm` of a Native operation is an Opcode, or one of these.
enum NativeSequence : u16 {
  kDivide = 0x8000,
  kCompareHalves,  ///< These three have a FloatCond for `aux`.
  kCompareSingles,
  kCompareDoubles,
};

/// A generic pointer into private memory is the address of the lane's frame in the scratch buffer. One into
/// local memory has a high word that no global address has. So both work with every instruction set.
class Expansions final : public isel::GpuExpansions {
 public:
  Expansions(const isel::Target& target, const isel::Globals& globals, const InstructionSet& isa)
      : GpuExpansions(target), globals_(globals), isa_(isa) {}

  ir::Value toGeneric(opt::Folder& f, ir::Value local) override;
  ir::Value isLocal(opt::Folder& f, ir::Value generic) override;
  ir::Value toLocal(opt::Folder& /*f*/, ir::Value low) override { return low; }
  bool flushes(const opt::Folder& f) const override {
    return flushesSingles(modeOf(globals_.functionOf(f.function().global).attrs));
  }

 private:
  ir::Value instruction(opt::Folder& f, const isel::FloatOperation& operation) override;
  ir::Value intrinsic(opt::Folder& f, const isel::FloatOperation& operation);
  /// kNoValue if the instruction set lacks the operation.
  ir::Value apply(opt::Folder& f, Opcode opcode, const isel::FloatOperation& operation) const;
  ir::Value multiplyAdd(opt::Folder& f, isel::FloatOperation operation) const;
  ir::Value sum(opt::Folder& f, isel::FloatOperation operation) const;
  ir::Value round(opt::Folder& f, const isel::FloatOperation& operation) const;

  const isel::Globals& globals_;
  const InstructionSet& isa_;
};

}  // namespace lockstep::targets::gcn
