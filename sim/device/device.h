#pragma once

#include "sim/device/services.h"

/// Simulated GPUs as a host program sees them: memory, modules and launches. The command, the debugger and
/// the installed `lockstep/sim.h` are all clients of this layer. What goes wrong throws a Failure.
namespace lockstep::sim::device {

/// One simulated GPU, with its heap. One thread at a time may use it and its modules.
class Device {
 public:
  /// Of all that the device allocates.
  static constexpr u64 kAlignment = 256;

  enum class Contents : u8 {
    Zeros,
    Unset,  ///< Zeros too, but the checks report a use of any byte that nothing has written.
  };

  /// An allocation of the heap.
  struct Block {
    u64 address = 0;
    u64 size = 0;
    std::string name;
    bool isOnHost = false;  ///< The host can use the address as a pointer.
  };

  explicit Device(const targets::TargetSpec& target);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  const targets::TargetSpec& target() const { return gpu_.target; }
  unsigned pointerBytes() const { return gpu_.family->pointerBytes; }
  wave::Gpu& gpu() { return gpu_; }
  Services& services() { return services_; }

  /// Gives an address that lasts until `free`. Findings and faults call the allocation by `name`.
  /// Kernels may read `slack` bytes beyond it, which must be less than the gap between allocations.
  u64 allocate(u64 size, std::string name, Contents contents = Contents::Zeros, u64 slack = 0);
  /// Zeroed pages of its own that the host and the kernels reach at the same address. It needs 64-bit
  /// pointers.
  void* allocateOnHost(u64 size, std::string name);
  /// The same for memory of the caller's, which must last until `free`.
  void mapHost(std::span<u8> bytes, std::string name);
  /// Takes the start of what one of those three made. Later allocations reuse the space.
  void free(u64 address);
  /// Gives up an allocation's bytes, but keeps its addresses until `free`, so that a use of them is known.
  void retire(u64 address);
  /// The allocation that holds the address, or that starts there.
  std::optional<Block> blockAt(u64 address);

  // Each range must lie inside one allocation, or among one module's variables.
  void read(u64 address, std::span<u8> bytes);
  void write(u64 address, std::span<const u8> bytes);
  /// Repeats `pattern`, whose size must divide `size`.
  void fill(u64 address, u64 size, std::span<const u8> pattern);
  /// The ranges may overlap. The copy of an unset byte is unset.
  void copy(u64 to, u64 from, u64 size);
  /// The bytes themselves. Writing them sets none for the checks, unless `isWritten` says so.
  std::span<u8> view(u64 address, u64 size, bool isWritten);
  /// Whether the range has bytes, and all are unset.
  bool isUnset(u64 address, u64 size);
  /// The first address of the range whose byte is unset. After an unchecked launch, none is.
  std::optional<u64> firstUnset(u64 address, u64 size);

 private:
  friend class Services;

  /// A part of an allocation.
  struct Range {
    std::span<u8> bytes() const { return allocation.bytes.subspan(offset, size); }
    /// Its part of the allocation's record of unset bytes, which must exist.
    auto unset() const {
      const auto first = allocation.unset.begin() + static_cast<i64>(offset);
      return std::pair(first, first + static_cast<i64>(size));
    }
    void noteWritten() const;

    wave::Memory::Allocation& allocation;
    u64 offset;
    u64 size;
  };

  Range rangeAt(u64 address, u64 size, std::string_view action);
  wave::Memory::Allocation& mapHostRange(std::span<u8> bytes, std::string name);
  bool isOnHost(u64 address) const;
  void releaseRoom(u64 offset, u64 room);

  wave::Gpu gpu_;
  wave::RangeAllocator heap_;  ///< Its offsets count down from the end of global memory.
  Services services_;
};

}  // namespace lockstep::sim::device
