#pragma once

#include "jit/ir/inst.h"
#include "targets/x86/instructions.h"

/// Where the System V calling convention puts each legal value, with LLVM's answers where that has none.
namespace lockstep::targets::x86 {

inline constexpr ir::Type kExtended = ir::Type::floating(80);
inline constexpr std::array kArgumentRegisters = {Rdi, Rsi, Rdx, Rcx, R8, R9};
inline constexpr std::array kResultRegisters = {Rax, Rdx, Rcx};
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
  explicit ArgumentPlacer(bool isVariadic) : isVariadic_(isVariadic) {}
  Location place(ir::Type type, ir::Attributes attributes);

  unsigned integers = 0;
  unsigned vectors = 0;
  u32 stackBytes = 0;
  u32 stackAlignment = 0;

 private:
  Location placeVector(ir::Type type, ir::Attributes attributes);
  Location placeInteger(ir::Attributes attributes);
  Location onStack(u32 size, u32 alignment);

  bool isVariadic_;
  Location latest_;
  unsigned stackedPieces_ = 0;  // Of the latest integer.
};

class ResultPlacer {
 public:
  explicit ResultPlacer(ir::Attributes result) : continued_(result.detail) {}
  Location place(ir::Type type);

 private:
  u32 continued_;
  Location latest_;
  unsigned integers_ = 0;
  unsigned vectors_ = 0;
  unsigned extendeds_ = 0;
};

}  // namespace lockstep::targets::x86
