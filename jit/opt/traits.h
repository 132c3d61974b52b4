#pragma once

#include <initializer_list>
#include <span>

#include "jit/ir/data_layout.h"
#include "jit/ir/inst.h"
#include "jit/ir/linkage.h"

namespace lockstep::isel::lower {
class Abi;
}

namespace lockstep::opt {

/// Sets of types. A vector's class goes by its lanes' width.
enum TypeClass : u16 {
  kI1Class = 1 << 0,
  kI8Class = 1 << 1,
  kI16Class = 1 << 2,
  kI32Class = 1 << 3,
  kI64Class = 1 << 4,
  kF80Class = 1 << 5,
  kV8Class = 1 << 6,
  kV16Class = 1 << 7,
  kV32Class = 1 << 8,
  kV64Class = 1 << 9,
  kVoidClass = 1 << 10,
  kF32Class = 1 << 11,
  kF64Class = 1 << 12,
  kVf32Class = 1 << 13,
  kVf64Class = 1 << 14,
  kFloatClass = kF32Class | kF64Class,
  kFvecClass = kVf32Class | kVf64Class,
  kIntClass = kI8Class | kI16Class | kI32Class | kI64Class,
  kVecClass = kV8Class | kV16Class | kV32Class | kV64Class,
};

/// 0 for a type that no target has registers for.
constexpr unsigned classOf(ir::Type type) {
  const unsigned bits = type.bits();
  if (type.isFloat() && (bits == 32 || bits == 64)) return bits << (type.isVector() ? 8 : 6);
  if (!type.isInt()) return type.isVoid() ? kVoidClass : type == ir::Type::floating(80) ? kF80Class : 0;
  if (bits < 8 || bits > 64 || !isPowerOfTwo(bits)) return type == ir::kI1 ? kI1Class : 0;
  return type.isVector() ? bits << 3 : bits >> 2;
}

/// Where the portable DSP routines keep DSPControl.
enum class DspControl : u8 {
  Hardware,    ///< The intrinsics are instructions.
  Revision1,   ///< Those of revision 1 are. The routines for the others work on a copy.
  HostThread,  ///< Behind a call into the runtime.
  Global,      ///< In a variable: the guest has one thread.
  Local,       ///< In the frame, starting at zero: everything is inlined.
};

/// How code finds its thread's copy of a variable.
enum class ThreadLocals : u8 {
  None,
  Plain,     ///< There is one thread.
  Emulated,  ///< Through `__emutls_get_address`.
  Native,    ///< As the ELF ABI says. The target selects ThreadLocal.
};

/// Where a stack protector's value comes from.
enum class StackGuard : u8 {
  None,      ///< No return address lies in the frame, so there is nothing to protect.
  Constant,  ///< No loader makes a random one.
  Variable,  ///< `__stack_chk_guard`.
  Segment,   ///< The thread's control block.
};

/// How fp128 is passed and returned, where no `Abi` says.
enum class QuadAbi : u8 {
  Integer,
  Memory,   ///< By the address of a copy.
  Doubles,  ///< As an aligned pair of them.
};

/// What the passes before selection need to know of a target.
struct Traits {
  /// The target selects these operations on these classes of type. A compare, a store and an operation
  /// from vector to scalar go by their operand's type. Anything else is expanded.
  void keep(std::initializer_list<ir::Op> ops, unsigned classes) {
    for (const ir::Op op : ops) kept[static_cast<u8>(op)] |= classes;
  }
  bool keeps(ir::Op op, ir::Type type) const { return (kept[static_cast<u8>(op)] & classOf(type)) != 0; }

  /// Whether the target has registers for this format. Any other is computed in software.
  bool hasFloat(unsigned bits) const { return keeps(ir::Op::FAdd, ir::Type::floating(bits)); }

  /// Whether values of the type live in one register.
  bool isLegal(ir::Type type) const {
    if (classOf(type) == 0) return false;
    if (type.isVector())
      return type.totalBits() <= vectorBits && type.lanes() > 1 && isPowerOfTwo(type.lanes());
    if (type.isFloat()) return true;  // Lowering leaves only those that have registers.
    return type.bits() <= 1 || (type.bits() >= narrowestBits && type.bits() <= registerBits);
  }
  ir::Type registerType() const { return ir::Type::integer(registerBits); }
  ir::Type addressType(unsigned space = 0) const { return ir::Type::integer(layout.pointerBits(space)); }

  ir::DataLayout layout;
  /// The legal integers are i1 and the powers of two between these.
  unsigned narrowestBits = 32;
  unsigned registerBits = 32;
  unsigned vectorBits = 0;
  /// The width to which `signext` and `zeroext` extend.
  unsigned extendedBits = 32;
  /// A larger result is returned through a hidden first parameter.
  unsigned resultRegisters = 2;
  /// The offsets that a load or store can add to its address.
  i64 minOffset = 0;
  i64 maxOffset = 0;
  /// An access with less than its own alignment, or this one, is split.
  u8 sufficientAlignLog2 = 3;
  /// A variable that needs more than the stack has is aligned within a larger slot.
  u8 stackAlignLog2 = 3;
  bool hasCalls = true;
  bool hasTailCalls = false;
  /// The target copies a byval argument itself. Its `detail` is the size.
  bool passesByValOnStack = false;
  /// Without one, a vector travels as the legaliser splits it, and a float without registers as an integer.
  const isel::lower::Abi* abi = nullptr;
  unsigned vaListBytes = 0;
  bool hasCLibrary = false;
  ir::Linking linking = ir::Linking::InMemory;
  bool hasThreads = false;
  ThreadLocals threadLocals = ThreadLocals::Plain;
  StackGuard stackGuard = StackGuard::Constant;
  /// Its prologue probes and realigns the stack as a function's attributes ask.
  bool probesStack = false;
  /// Accesses in kGsSpace and kFsSpace go through those registers.
  bool hasSegments = false;
  /// Exceptions unwind its frames. Elsewhere nothing can throw, so `invoke` is a call.
  bool hasUnwinding = false;
  /// The loader binds an external thread-local variable to a function that gives this thread's address.
  bool callsExternalThreadLocals = false;
  bool hasPrefetch = false;
  bool isGpu = false;
  bool hasCrossLane = false;      ///< Also a clock, and generic pointers that tell their space.
  bool hasLaunchRecords = false;  ///< Its kernels take the ABI that the module names.
  bool flushesSingles = false;    ///< Denormal ones, whatever the function asks for.
  /// A bit for each AtomicOp that a kept AtomicRmw can do. These two are Xchg and Add.
  u32 atomicUpdates = 0b11;
  DspControl dspControl = DspControl::Global;
  /// The C library's maths functions can be called, even without `hasCLibrary`.
  bool hasLibm = false;
  /// MulAddS and MulAddU subtract their product if `aux` is 1.
  bool hasMultiplySubtract = false;
  /// A vector travels as the integer with its bytes, and one of floats is returned in memory.
  bool passesVectorsAsIntegers = false;
  QuadAbi quadAbi = QuadAbi::Integer;
  /// Where the counts of result registers do not tell: whether a result of these scalars fits in them.
  bool (*fitsResultRegisters)(std::span<const ir::Type> scalars, ir::Attributes attributes) = nullptr;
  std::array<u16, ir::kOpCount> kept{};
};

}  // namespace lockstep::opt
