#pragma once

#include "isel/risc/abi.h"
#include "targets/mips/instructions.h"

/// The o32 ABI, with LLVM's answers where that has none.
namespace lockstep::targets::mips {

/// The first two arguments go in float registers if they are floats, and the callee is not variadic.
isel::risc::Location placeO32Argument(isel::risc::Placer& placer, ir::Type type, ir::Attributes attributes,
                                      bool isNamed);

inline constexpr isel::risc::Convention kO32{.wordBytes = 4,
                                             .argumentRegisters = 4,
                                             .resultRegisters = 4,
                                             .alignsPairs = true,
                                             .stackPointer = kSp,
                                             .firstWord = 0,
                                             .asCaller = {kA0, kV0},
                                             .asCallee = {kA0, kV0},
                                             .asLeaf = {kA0, kV0},
                                             .placeArgument = placeO32Argument,
                                             .copiesByVal = true,
                                             .inFloats = {kF12, kF0},
                                             .floatResultUnits = 2,
                                             .unitsInDouble = 1,
                                             .calleeRegister = kT9,
                                             .returnsStructAddress = true};

class Abi final : public isel::risc::WordAbi {
 public:
  explicit Abi(bool isBigEndian) : WordAbi(kO32), isBigEndian_(isBigEndian) {}

  isel::Carrier carrierOf(ir::Type type) const override;
  bool placeResult(std::span<ir::Type> parts, ir::Attributes attributes,
                   ir::CallConv convention) const override;
  unsigned shiftOfPiece(ir::Type integer) const override;

 private:
  bool isBigEndian_;
};

}  // namespace lockstep::targets::mips
