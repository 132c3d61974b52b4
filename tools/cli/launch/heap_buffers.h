#pragma once

#include "sim/device/device.h"
#include "sim/values/leaves.h"

namespace lockstep::cli {

/// The buffers of a call that need an address before the launch, or a record of unset bytes: those that a
/// struct or a buffer points to, that hold pointers, or that hold `undef`. They go to the device's heap.
class HeapBuffers {
 public:
  /// Takes their bytes out of the call, and puts plain addresses into its structs.
  HeapBuffers(sim::device::Device& device, const ir::Function& function, values::Call& call);

  /// Where the call's buffer lies, if it is one of these.
  std::optional<u64> addressOf(u32 buffer) const;
  /// What it holds now. The pointers that the kernel has left alone keep their names.
  values::Contents read(u32 buffer) const;
  bool hasChanged(u32 buffer) const;

 private:
  struct Placed {
    u64 address = 0;
    u64 size = 0;
    std::size_t hash = 0;
    std::vector<values::StoredAddress> pointers;
    std::optional<u64> firstUnset;
  };

  u64 valueOf(const values::StoredAddress& pointer) const;
  void resolve(values::Contents& contents) const;
  std::size_t hashOf(const Placed& placed) const;

  sim::device::Device& device_;
  std::map<u32, Placed> placed_;
};

}  // namespace lockstep::cli
