#pragma once

#include <optional>
#include <span>

#include "isel/registers.h"
#include "jit/ir/inst.h"

namespace lockstep::isel::risc {

/// The registers of one side of a call.
struct CallRegisters {
  PhysReg firstArgument;
  PhysReg firstResult;
};

/// An ABI that lays all arguments out as words in memory, and passes the first few in registers instead.
struct Convention {
  /// Which arguments go in float registers. The other floats travel as the words that hold them.
  enum class Floats : u8 {
    None,
    Leading,  ///< The first two, if nothing comes before them and the callee is not variadic.
    ByPlace,  ///< The named ones: the registers mirror the start of the memory. Results are laid out alike.
  };

  u8 wordBytes;
  u8 argumentRegisters;
  u8 resultRegisters;
  bool alignsPairs;  ///< What needs two words or more starts at an even one.
  PhysReg stackPointer;
  i64 firstWord;  ///< From the caller's stack pointer.
  CallRegisters asCaller;
  CallRegisters asCallee;
  CallRegisters asLeaf;
  Floats floats;
  CallRegisters inFloats;
  u8 floatResultUnits;
  u8 unitsInDouble;
  PhysReg calleeRegister = kNoReg;  ///< Where an indirect call must have its target, if anywhere.
  i64 stackBias = 0;                ///< What the stack pointer lies below the stack's end.
  bool returnsStructAddress = false;
  /// Where the address of a structure to return goes, if it is not an argument like the others.
  std::optional<i64> structAddressWord = std::nullopt;

  u32 registerBytes() const { return argumentRegisters * wordBytes; }
};

/// Some bytes of the words, or a float register. Both kinds of result have such a place too.
struct Location {
  u32 offset = 0;
  u32 size = 0;  ///< Whole words, or half of one.
  PhysReg floatRegister = kNoReg;
};

/// Places a call's arguments, or its results, one after the other. Each fits in a register, or is byval.
class Placer {
 public:
  explicit Placer(const Convention& convention, bool isVariadic = false)
      : convention_(convention), allowsFloats_(!isVariadic) {}

  Location argument(ir::Type type, ir::Attributes attributes, bool isNamed = true);
  Location result(ir::Type type, ir::Attributes attributes);
  /// The bytes taken so far, as whole words.
  u32 end() const { return alignUp(end_, convention_.wordBytes); }
  bool resultsFit() const { return resultsFit_; }

 private:
  Location take(u32 size, u32 alignment);
  Location byPlace(ir::Type type, bool isPacked, u32 alignment, bool isNamed);

  const Convention& convention_;
  bool allowsFloats_;
  bool isInQuad_ = false;
  bool resultsFit_ = true;
  u32 end_ = 0;
  u32 floats_ = 0;  // A count of arguments, or a set of results' units.
};

/// For `Traits::fitsResultRegisters`.
template <const Convention& TheConvention>
bool fitsResultRegisters(std::span<const ir::Type> scalars, ir::Attributes attributes) {
  Placer placer(TheConvention);
  for (const ir::Type type : scalars) placer.result(type, attributes);
  return placer.resultsFit();
}

}  // namespace lockstep::isel::risc
