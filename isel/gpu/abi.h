#pragma once

#include "isel/abi.h"

namespace lockstep::isel {

/// What the GPUs' ABIs share: each lane of a result takes whole 32-bit registers, and nothing is variadic.
class GpuAbi : public Abi {
 public:
  explicit GpuAbi(unsigned registersForResult);

  bool placeResult(std::span<ir::Type> parts, ir::Attributes attributes,
                   ir::CallConv convention) const override;
  void checkAddressSpace(unsigned space, const ir::Module& module) const override;

 protected:
  /// Whether spaces 7 to 9 are buffer descriptors in a module with this triple. R600 has other uses for them.
  virtual bool hasBufferSpaces(std::string_view triple) const = 0;
};

}  // namespace lockstep::isel
