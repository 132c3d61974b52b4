#pragma once

#include <future>

#include "sim/device/build.h"
#include "sim/device/module.h"
#include "sim/host/call.h"
#include "sim/host/settings.h"
#include "sim/host/stream.h"

/// What the HIP and OpenCL libraries share: a process's one device, and the checks that span its calls.
namespace lockstep::sim::host {

/// How a request ended. Each API turns it into its own error code. The Runtime has already told the user.
enum class Status : u8 {
  Ok,
  BadAddress,  ///< A range is not inside one live allocation, or a pointer cannot be freed. Nothing was done.
  BadLaunch,   ///< The sizes or arguments do not suit the kernel. Nothing ran.
  Unsupported,
  // A kernel ran, and ended early.
  MemoryFault,
  Assertion,
  Trap,
  Timeout,
};

enum class Placement : u8 {
  Device,
  // The host uses the addresses of these as pointers. They need a GPU with 64-bit pointers.
  Pinned,
  Managed,     ///< Also shared virtual memory.
  Registered,  ///< The program's own memory.
};

struct Allocation {
  u64 address = 0;
  u64 size = 0;
  Placement placement = Placement::Device;
  u32 flags = 0;   ///< For the API's own use.
  u64 number = 0;  ///< Counts from 1.
  Site allocated;
  Site freed;  ///< Null while it lives.
};

/// The corner of a box of bytes. A pitch counts only along an axis whose size is more than 1.
struct Region {
  u64 address = 0;
  bool isOnDevice = true;  ///< Or in any other allocation, or a module's variable. Else plain host memory.
  u64 rowPitch = 0;
  u64 slicePitch = 0;
};
/// Bytes, rows and slices.
using Box = std::array<u64, 3>;

/// Every member needs a Call in progress.
class Runtime {
 public:
  /// The most that the live allocations may hold together.
  static constexpr u64 kMemoryBytes = u64{8} << 30;
  static constexpr u64 kMaxAllocation = wave::Memory::kMaxAllocation;
  /// What the device claims to have.
  static constexpr u32 kComputeUnits = 8;
  static constexpr u32 kClockMegahertz = 1000;

  /// It is never destroyed, since programs call the APIs from their own destructors.
  static Runtime& get();

  const Settings& settings() const { return settings_; }
  /// Opens the GPU that the user chose, or else `preferred`, unless one is open. It must precede all that
  /// follows, but for the messages.
  device::Device& open(const targets::TargetSpec& preferred);
  bool isOpen() const { return state_ != nullptr; }
  device::Device& device();

  // Memory.

  /// Nothing if there is no room. Only `Device` memory starts unset.
  std::optional<u64> allocate(u64 size, Placement placement, u32 flags = 0);
  /// False if the range overlaps an allocation.
  bool registerHost(void* start, u64 size, u32 flags = 0);
  /// Takes the start of a live allocation, or else reports a bad free. It waits for nothing. If `stream` is
  /// given, the free is a command of that stream, and races with commands that it does not follow.
  Status free(u64 address, Stream* stream = nullptr);
  /// The live one that holds the address.
  const Allocation* allocationAt(u64 address) const;
  /// Frees every allocation, with no report of leaks.
  void freeAll();
  u64 bytesAllocated() const;
  /// For APIs whose pointers can be of either kind. Freed memory and the gaps count as the device's.
  Region regionOf(const void* pointer, u64 rowPitch = 0, u64 slicePitch = 0) const;

  // Commands.

  /// `holdsHostMemory` says that the program may not touch a side in plain host memory until it has waited
  /// for the command. That always holds for pinned and managed memory.
  Status copy(Stream& stream, const Region& to, const Region& from, const Box& box,
              bool holdsHostMemory = false);
  /// The pattern's size must divide that of a row.
  Status fill(Stream& stream, const Region& to, const Box& box, std::span<const u8> pattern);
  /// Gives the host a pointer to the device's own bytes, aligned as their address is, or null for a bad
  /// range. It counts as a command that reads the range, or that sets all of it.
  u8* map(Stream& stream, u64 address, u64 size, bool writes);
  /// Runs the kernel, prints its output and reports its findings. The Runtime sets the launch's threads and
  /// limits. Pointer arguments should be of the kind `Address`, or `Null`.
  /// With `started`, it waits for that run of the kernel instead.
  Status launch(Stream& stream, device::Module& module, const device::Kernel& kernel, Launch& launch,
                std::future<device::LaunchReport> started = {});
  /// Starts an unchecked launch on a thread of its own. Nothing may use the device until `launch` has been
  /// given the result.
  std::future<device::LaunchReport> start(device::Module& module, const device::Kernel& kernel,
                                          Launch& launch) const;
  /// The host has waited for these commands, or has seen that they ended. Call it before a callback, too.
  void synchronise(const Clock& clock);
  void synchroniseAll();

  // Code.

  /// For the device and the settings. The caller adds the rest.
  device::BuildOptions buildOptions();
  /// Also runs its constructors. Throws a Failure.
  std::unique_ptr<device::Module> load(std::shared_ptr<const device::Binary> binary);

  // Messages.

  /// Under the checks, reports a finding at the present call, once for each place in the program. The message
  /// is as in `the group has 2048 work-items, and the limit is 1024`; the call's name is added to it.
  /// `others` are further sides, such as `site->describe("freed")`.
  void report(Finding::Kind kind, const std::string& message, std::vector<Finding::Side> others = {});
  /// Names the present call, or `feature`, as one that Lockstep lacks.
  void reportUnsupported(std::string_view feature = {});
  /// Writes `lockstep: TEXT` to standard error, once for each text.
  void say(const std::string& text);

 private:
  struct State;
  Runtime();
  static void atExit() __attribute__((destructor));

  Allocation& add(u64 address, u64 size, Placement placement, u32 flags);
  bool admits(const Region& region, const Box& box, wave::Use use);
  void noteUse(const Stream& stream, const std::shared_ptr<const struct Accessor>& accessor,
               const Region& region, const Box& box, wave::Use use);
  device::LaunchReport execute(device::Module& module, const device::Kernel& kernel, Launch& launch) const;
  Status conclude(device::LaunchReport& report, const Launch& launch);

  Settings settings_;
  class Reporter* reporter_;
  State* state_ = nullptr;
};

}  // namespace lockstep::sim::host
