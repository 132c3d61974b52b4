#pragma once

#include <span>

#include "jit/ir/module.h"

namespace lockstep::isel::lower {

/// What a target's calling convention makes of values that its registers do not simply hold. Types are as the
/// IR spells them, but with integers for pointers.
class Abi {
 public:
  virtual ~Abi() = default;

  /// The type in whose low bits a float without registers travels.
  virtual ir::Type carrierOf(ir::Type scalar) const = 0;
  /// What one register holds of `vector`, as `function` passes it: a lane, or a vector that may have more or
  /// fewer lanes and wider ones. It may be wider than the target's legal vectors.
  virtual ir::Type partOf(ir::Type vector, const ir::Function& function) const = 0;
  /// Whether a result of these scalars and parts comes back in registers. Replaces each float that does so
  /// in a wider format by that format.
  virtual bool placeResult(std::span<ir::Type> parts, ir::CallConv convention) const = 0;
};

}  // namespace lockstep::isel::lower
