#pragma once

#include "jit/opt/folder.h"
#include "targets/targets.h"

/// DSP instructions for IR that has no intrinsics.
namespace lockstep::targets::mips {

/// Which fields of DSPControl a module reads. Plain IR must not change those, and may change any other.
class ControlReads {
 public:
  explicit ControlReads(const ir::Module& module) : module_(module) {}

  bool overflows() { return scanned().overflows_; }
  bool conditions() { return scanned().conditions_; }

 private:
  const ControlReads& scanned();

  const ir::Module& module_;
  bool isScanned_ = false;
  bool overflows_ = false;
  bool conditions_ = false;
};

/// A saturating addition or subtraction of scalars as one instruction, or kNoValue.
ir::Value saturateScalar(opt::Folder& f, const ir::Inst& inst, const TargetSpec& spec, ControlReads& reads);

bool hasPackedVectors(const ir::Function& function);
/// Keeps vectors of bytes and halves in whole registers. Returns the `Need`s of `to`.
unsigned packVectors(opt::Folder& folder, const ir::Function& from, ir::Function& to, const TargetSpec& spec,
                     ControlReads& reads);

}  // namespace lockstep::targets::mips
