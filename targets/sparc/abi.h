#pragma once

#include "isel/risc/abi.h"
#include "targets/sparc/instructions.h"

/// The System V ABIs for 32-bit (V8) and 64-bit (V9) SPARC.
namespace lockstep::targets::sparc {

/// On V9 the float registers mirror the start of the words, so a named float's offset gives its register.
isel::risc::Location placeV9Argument(isel::risc::Placer& placer, ir::Type type, ir::Attributes attributes,
                                     bool isNamed);
/// Results are laid out in the same way.
isel::risc::Location placeV9Result(isel::risc::Placer& placer, ir::Type type, ir::Attributes attributes);

// A leaf is selected as if it had no window of its own. The finisher gives it one if it turns out to need it.
inline constexpr isel::risc::Convention kV8{.wordBytes = 4,
                                            .argumentRegisters = kArgumentRegisters,
                                            .resultRegisters = kArgumentRegisters,
                                            .alignsPairs = false,
                                            .stackPointer = kSp,
                                            .firstWord = 68,
                                            .asCaller = {kO0, kO0},
                                            .asCallee = {kI0, kI0},
                                            .asLeaf = {kO0, kO0},
                                            .inFloats = {kF0, kF0},
                                            .floatResultUnits = 4,
                                            .unitsInDouble = 2,
                                            .returnsStructAddress = true,
                                            .structAddressWord = 64};
inline constexpr isel::risc::Convention kV9{.wordBytes = 8,
                                            .argumentRegisters = kArgumentRegisters,
                                            .resultRegisters = kArgumentRegisters,
                                            .alignsPairs = false,
                                            .stackPointer = kSp,
                                            .firstWord = kStackBias + 128,
                                            .asCaller = {kO0, kO0},
                                            .asCallee = {kI0, kI0},
                                            .asLeaf = {kO0, kO0},
                                            .placeArgument = placeV9Argument,
                                            .placeResult = placeV9Result,
                                            .inFloats = {kF0, kF0},
                                            .floatResultUnits = 32,
                                            .unitsInDouble = 2,
                                            .stackBias = kStackBias};

class Abi final : public isel::risc::WordAbi {
 public:
  explicit Abi(const isel::risc::Convention& convention) : WordAbi(convention) { longDoubleBits = 128; }

  isel::Carrier carrierOf(ir::Type type) const override;
};

}  // namespace lockstep::targets::sparc
