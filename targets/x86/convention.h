#pragma once

#include "jit/ir/inst.h"
#include "targets/x86/instructions.h"

/// Where the System V calling convention puts each legal value, with LLVM's answers where that has none.
namespace lockstep::targets::x86 {

inline constexpr ir::Type kExtended = ir::Type::floating(80);
inline constexpr std::array kArgumentRegisters = {Rdi, Rsi, Rdx, Rcx, R8, R9};
inline constexpr std::array kPreserveNoneArguments = {R12, R13, R14, R15, Rdi, Rsi,
                                                      Rdx, Rcx, R8,  R9,  R11, Rax};
/// Only swiftcc has the last.
inline constexpr std::array kResultRegisters = {Rax, Rdx, Rcx, R8};
inline constexpr Register kSwiftErrorRegister = R12;
inline constexpr unsigned kVectorArguments = 8;
/// Where the vector registers start in a variadic function's save area.
inline constexpr unsigned kSavedIntegerBytes = 8 * kArgumentRegisters.size();

/// Where a legal value travels.
struct Location {
  bool isInRegister() const { return reg != isel::kNoReg; }
  /// Whether it is a slice of a register that is wider than any that the allocator has.
  bool isSlice() const { return registerBytes != 0; }

  PhysReg reg = isel::kNoReg;
  u32 offset = 0;  ///< Among the stack's arguments, or in the register.
  u8 registerBytes = 0;
};

class ArgumentPlacer {
 public:
  ArgumentPlacer(ir::CallConv convention, bool isVariadic)
      : convention_(convention), isVariadic_(isVariadic) {}
  /// Has placed the function's parameters.
  static ArgumentPlacer after(const ir::Function& function);

  Location place(ir::Type type, ir::Attributes attributes);
  /// What the callee takes off the stack as it returns. With the return address, that keeps the stack
  /// aligned.
  u32 poppedBytes() const {
    return convention_ == ir::CallConv::Tail && !isVariadic_ ? alignUp(stackBytes + 8, 16) - 8 : 0;
  }

  unsigned integers = 0;
  unsigned vectors = 0;
  u32 stackBytes = 0;
  u32 stackAlignment = 0;

 private:
  Location placeVector(ir::Type type, ir::Attributes attributes);
  Location placeInteger(ir::Attributes attributes);
  Location onStack(u32 size, u32 alignment);

  ir::CallConv convention_;
  bool isVariadic_;
  Location latest_;
  unsigned stackedPieces_ = 0;  // Of the latest integer.
};

class ResultPlacer {
 public:
  explicit ResultPlacer(ir::Attributes result)
      : continued_(result.detail), awaitsError_(result.has(ir::kSwiftError)) {}
  Location place(ir::Type type);

 private:
  u32 continued_;
  bool awaitsError_;
  Location latest_;
  unsigned integers_ = 0;
  unsigned vectors_ = 0;
  unsigned extendeds_ = 0;
};

/// The registers that a function gives back as it got them, unless they hold its result. The frame saves
/// those that C's convention has too, and the others are values like any other.
isel::RegSet preservedBy(ir::CallConv convention);
inline constexpr isel::RegSet kCalleeSaved = isel::RegSet::range(Rbx, Rsp - Rbx);
/// One that holds nothing on entry or at a tail call.
Register scratchOf(ir::CallConv convention, bool isVariadic);

}  // namespace lockstep::targets::x86
