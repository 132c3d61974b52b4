#pragma once

#include <span>

#include "jit/ir/module.h"

namespace lockstep::opt {
class Folder;
struct Access;
}  // namespace lockstep::opt

namespace lockstep::isel {

/// How a vector, or a float without registers, travels as an argument or a result.
struct Carrier {
  /// The type in whose low bits it lies. Void leaves it as the legaliser splits it.
  ir::Type type;
  bool isIndirect = false;           ///< It travels as the address of a copy, and `type` is the address's.
  u8 alignLog2 = ir::kNaturalAlign;  ///< Among the arguments, if the ABI asks for more than `type` would get.
};

/// What lowering must know of a target's binary interface. Each target derives its own. Lowering reads the
/// fields for every call, but calls a method only for a value that no register simply holds.
///
/// Types are as the IR spells them, but with integers for pointers.
class Abi {
 public:
  virtual ~Abi() = default;

  /// For any type but a vector or a float without registers, the answer must be the default.
  virtual Carrier carrierOf(ir::Type /*type*/) const { return {}; }
  /// What one register holds of `vector`, as `function` passes it: a lane, or a vector that may have more or
  /// fewer lanes and wider ones. It may be wider than the target's legal vectors. Void if the vector is
  /// passed whole.
  virtual ir::Type partOf(ir::Type /*vector*/, const ir::Function& /*function*/) const { return ir::kVoid; }
  /// Whether a result of these scalars and parts comes back in registers. Replaces each float that does so
  /// in a wider format by that format.
  virtual bool placeResult(std::span<ir::Type> parts, ir::Attributes attributes,
                           ir::CallConv convention) const = 0;
  /// How many bits up in a 32-bit word an `inreg` integer argument lies. clang marks a structure's pieces so.
  virtual unsigned shiftOfPiece(ir::Type /*integer*/) const { return 0; }

  /// Emits `va_arg` for a value that is passed as `type`, with its Carrier's alignment.
  virtual ir::Value nextArgument(opt::Folder& f, ir::Value list, ir::Type type, u8 alignLog2) const;
  /// For StackGuard::Thread: where the stack protector's value lies.
  virtual opt::Access stackGuardOf(opt::Folder& f, const ir::Module& module) const;
  /// Refuses an address space, other than 0, whose meaning Lockstep lacks.
  virtual void checkAddressSpace(unsigned /*space*/, const ir::Module& /*module*/) const {}

  bool hasCalls = true;
  bool hasTailCalls = false;
  /// Beyond C's, fastcc and coldcc, and with Swift's parameters.
  bool hasAllConventions = false;
  /// The width to which `signext` and `zeroext` extend.
  unsigned extendedBits = 32;
  /// How many integer registers a result can have. A larger one goes through a hidden first parameter.
  unsigned resultRegisters = 2;
  /// The memory for such a result has its type's whole alignment, even if that is more than the stack's.
  bool alignsResultMemory = true;
  /// The selector copies a byval argument among the stack's arguments. Its `detail` is the size.
  bool copiesByVal = false;
  /// 0 if functions cannot be variadic.
  unsigned vaListBytes = 0;
  /// The format of C's `long double`, and so of the C library's functions whose names end in `l`.
  unsigned longDoubleBits = 64;
};

}  // namespace lockstep::isel
