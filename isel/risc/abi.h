#pragma once

#include "isel/abi.h"
#include "isel/risc/convention.h"

namespace lockstep::isel::risc {

/// What follows from a Convention. A `va_list` is a pointer into the argument words.
class WordAbi : public Abi {
 public:
  explicit WordAbi(const Convention& convention);

  bool placeResult(std::span<ir::Type> parts, ir::Attributes attributes,
                   ir::CallConv convention) const override;
  ir::Value nextArgument(opt::Folder& f, ir::Value list, ir::Type type, u8 alignLog2) const override;

 protected:
  /// No convention has registers for more.
  static constexpr unsigned kMaxBitsInRegisters = 1024;

  const Convention& convention_;
};

}  // namespace lockstep::isel::risc
