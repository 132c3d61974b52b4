#pragma once

#include <variant>

#include "sim/hip/api.h"

/// The work that a stream can be given, and that a graph's node can hold.
namespace lockstep::sim::hip {

struct Event;
struct Function;
struct Graph;
struct GraphMemory;

struct KernelCommand {
  std::shared_ptr<Function> function;
  const void* named = nullptr;  ///< As the program gave it.
  Launch launch;
};

/// Its sides are pointers, not arrays.
struct CopyCommand : hipMemcpy3DParms {};

struct FillCommand {
  void* start = nullptr;
  host::Box box{};
  u64 value = 0;
  u32 valueBytes = 1;
  u64 rowPitch = 0;
  u64 slicePitch = 0;
};

struct HostCommand : hipHostNodeParams {};

struct ChildCommand {
  std::shared_ptr<Graph> graph;
};

struct EmptyCommand {};

struct WaitCommand {
  std::shared_ptr<Event> event;
};

struct RecordCommand {
  std::shared_ptr<Event> event;
};

struct AllocateCommand {
  std::shared_ptr<GraphMemory> memory;
};

struct FreeCommand {
  std::shared_ptr<GraphMemory> memory;
};

using Command = std::variant<KernelCommand, CopyCommand, FillCommand, HostCommand, ChildCommand, EmptyCommand,
                             WaitCommand, RecordCommand, AllocateCommand, FreeCommand>;

void run(Command& command, host::Stream& stream);
/// `started` is as for the Runtime.
void launch(KernelCommand& command, host::Stream& stream, std::future<device::LaunchReport> started = {});
/// Fails with the error for a request that did nothing.
void requireDone(host::Status status);

// These reject what is invalid.

/// Of `hipLaunchKernel`. `extra` may hold the arguments as one buffer.
KernelCommand kernelCommand(const void* function, const Configuration& configuration, void** arguments,
                            void** extra = nullptr);
CopyCommand copyCommand(const hipMemcpy3DParms& parameters);
CopyCommand copyCommand(void* to, const void* from, u64 size, hipMemcpyKind kind);
CopyCommand copyToSymbol(const void* symbol, const void* from, u64 size, u64 offset, hipMemcpyKind kind);
CopyCommand copyFromSymbol(void* to, const void* symbol, u64 size, u64 offset, hipMemcpyKind kind);
FillCommand checked(const FillCommand& fill);
FreeCommand freeCommand(const void* pointer);
HostCommand hostCommand(const hipHostNodeParams& parameters);

/// Of the box's corner.
host::Region regionOf(const hipPitchedPtr& pointer, const hipPos& position);

}  // namespace lockstep::sim::hip
