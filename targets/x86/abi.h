#pragma once

#include "isel/abi.h"
#include "targets/targets.h"

namespace lockstep::targets::x86 {

/// The System V ABI, with LLVM's answers where that has none.
class Abi final : public isel::Abi {
 public:
  explicit Abi(const TargetSpec& spec);

  isel::Carrier carrierOf(ir::Type type) const override;
  ir::Type partOf(ir::Type vector, const ir::Function& function) const override;
  bool placeResult(std::span<ir::Type> parts, ir::Attributes attributes,
                   ir::CallConv convention) const override;
  ir::Value nextArgument(opt::Folder& f, ir::Value address, ir::Type type, u8 alignLog2) const override;
  opt::Access stackGuardOf(opt::Folder& f, const ir::Module& module) const override;
  void checkAddressSpace(unsigned space, const ir::Module& module) const override;

 private:
  bool hasAvx_;
  bool hasZmm_;
};

}  // namespace lockstep::targets::x86
