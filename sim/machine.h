#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <span>

#include "isel/image/image.h"
#include "targets/targets.h"

namespace lockstep::sim {

struct Grid;

struct Outcome {
  enum class Kind : u8 { Returned, Trap, Timeout };
  Kind kind = Kind::Returned;
  std::string detail;  ///< The kind of fault, and where it happened.
};

/// A place where compiled code runs. Addresses are the guest's.
class Machine {
 public:
  virtual ~Machine() = default;

  /// Links and loads `image`, in place of the previous image and of all allocations. Of the symbols that
  /// the image leaves undefined, pure routines (memory and maths) are supplied, and on SPARC and MIPS a small
  /// C library; a call of any other is a trap.
  virtual std::optional<Error> load(const isel::Image& image) = 0;
  /// The address of the loaded image's symbol with this index.
  virtual u64 addressOf(u32 symbol) const = 0;

  /// Zeroed memory that a pointer in `addressSpace` can reach.
  virtual Result<u64> allocate(u64 size, u64 alignment, unsigned addressSpace) = 0;
  /// Frees all allocations.
  virtual void release() = 0;
  /// The range must lie within one allocation or one of the image's variables.
  virtual void write(u64 address, std::span<const u8> bytes, unsigned addressSpace) = 0;
  virtual void read(u64 address, std::span<u8> bytes, unsigned addressSpace) = 0;

  /// On a CPU, calls the function `void (ptr)` with `argument`; `lanes` is 1. On a GPU, launches the kernel
  /// `void (ptr addrspace(1))` as one work-group of `lanes` work-items, at most 64.
  /// A simulator returns a fault as the outcome and stays usable. Native code takes the process with it.
  virtual Outcome call(u32 symbol, u64 argument, unsigned lanes, std::chrono::milliseconds limit) = 0;
  /// As `call`, with any number of work-items. Only a GPU can.
  virtual Outcome callOnGrid(u32 /*symbol*/, u64 /*argument*/, const Grid& /*grid*/,
                             std::chrono::milliseconds /*limit*/) {
    return {Outcome::Kind::Trap, "only a GPU runs a grid of work-items"};
  }
};

Result<std::unique_ptr<Machine>> openMachine(const targets::TargetSpec& target);
/// The same, but SPARC and MIPS code runs under QEMU instead of Unicorn.
Result<std::unique_ptr<Machine>> openMachineWithQemu(const targets::TargetSpec& target);

}  // namespace lockstep::sim
