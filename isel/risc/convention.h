#pragma once

#include <optional>

#include "isel/registers.h"
#include "jit/ir/inst.h"

namespace lockstep::isel::risc {

/// The registers of one side of a call.
struct CallRegisters {
  PhysReg firstArgument;
  PhysReg firstResult;
};

/// Some bytes of the words, or a float register. Both kinds of result have such a place too.
struct Location {
  u32 offset = 0;
  u32 size = 0;  ///< Whole words, or half of one.
  PhysReg floatRegister = kNoReg;
};

class Placer;

/// The usual rule for an argument: the next words, even for a float.
Location placeInWords(Placer& placer, ir::Type type, ir::Attributes attributes, bool isNamed);
/// The usual rule for a result: the next word, or the first free float register.
Location placeInResultRegisters(Placer& placer, ir::Type type, ir::Attributes attributes);

/// An ABI that lays all arguments out as words in memory, and passes the first few in registers instead.
struct Convention {
  u8 wordBytes;
  u8 argumentRegisters;
  u8 resultRegisters;
  bool alignsPairs;  ///< What needs two words or more starts at an even one.
  PhysReg stackPointer;
  i64 firstWord;  ///< From the caller's stack pointer.
  CallRegisters asCaller;
  CallRegisters asCallee;
  CallRegisters asLeaf;
  Location (*placeArgument)(Placer&, ir::Type, ir::Attributes, bool isNamed) = placeInWords;
  Location (*placeResult)(Placer&, ir::Type, ir::Attributes) = placeInResultRegisters;
  bool copiesByVal = false;  ///< A byval argument lies among the words. Otherwise its address does.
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

/// Places a call's arguments, or its results, one after the other. Each fits in a register, or is byval.
class Placer {
 public:
  explicit Placer(const Convention& convention, bool isVariadic = false)
      : convention(convention), isVariadic(isVariadic) {}

  Location argument(ir::Type type, ir::Attributes attributes, bool isNamed = true);
  Location result(ir::Type type, ir::Attributes attributes);
  /// The bytes taken so far, as whole words.
  u32 end() const { return alignUp(end_, convention.wordBytes); }
  bool resultsFit() const { return resultsFit_; }

  // For the convention's rules.
  Location take(u32 size, u32 alignment);
  const Convention& convention;
  const bool isVariadic;
  u32 arguments = 0;  ///< How many have been placed.
  u32 floats = 0;     ///< Whatever the rules need to remember of the floats so far.

 private:
  bool resultsFit_ = true;
  u32 end_ = 0;
};

}  // namespace lockstep::isel::risc
