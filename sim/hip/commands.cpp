#include "sim/hip/commands.h"

#include "sim/hip/graph.h"
#include "sim/hip/memory.h"
#include "sim/hip/modules.h"
#include "sim/hip/streams.h"

namespace lockstep::sim::hip {
namespace {

using host::Status;

hipError_t errorOf(Status status) {
  switch (status) {
    case Status::Ok: return hipSuccess;
    case Status::BadAddress:
    case Status::BadLaunch: return hipErrorInvalidValue;
    case Status::Unsupported: return hipErrorNotSupported;
    case Status::MemoryFault: return hipErrorIllegalAddress;
    case Status::Assertion: return hipErrorAssert;
    case Status::Trap: return hipErrorLaunchFailure;
    case Status::Timeout: return hipErrorLaunchTimeOut;
  }
  internalError("a status has no HIP error");
}

struct Runner {
  void operator()(KernelCommand& command) const { launch(command, stream); }

  void operator()(const CopyCommand& copy) const {
    requireDone(runtime().copy(stream, regionOf(copy.dstPtr, copy.dstPos), regionOf(copy.srcPtr, copy.srcPos),
                               {copy.extent.width, copy.extent.height, copy.extent.depth}));
  }

  void operator()(const FillCommand& fill) const {
    requireDone(runtime().fill(stream, runtime().regionOf(fill.start, fill.rowPitch, fill.slicePitch),
                               fill.box, {reinterpret_cast<const u8*>(&fill.value), fill.valueBytes}));
  }

  void operator()(HostCommand command) const {
    runtime().synchronise(stream.now());
    host::Call::unlocked([&] { command.fn(command.userData); });
  }

  void operator()(const ChildCommand& child) const { child.graph->run(stream); }
  void operator()(EmptyCommand /*nothing*/) const {}
  void operator()(const WaitCommand& wait) const { stream.waitFor(wait.event->clock); }

  void operator()(const RecordCommand& record) const { record.event->record(stream.now()); }

  void operator()(const AllocateCommand& command) const { command.memory->setLive(true); }
  void operator()(const FreeCommand& command) const { command.memory->setLive(false); }

  host::Stream& stream;
};

}  // namespace

void requireDone(Status status) {
  if (status != Status::Ok) fail(errorOf(status));
}

void launch(KernelCommand& command, host::Stream& stream, std::future<device::LaunchReport> started) {
  Function& function = *command.function;
  const Status status = runtime().launch(stream, function.module->loaded(), function.kernel(), command.launch,
                                         std::move(started));
  if (status == Status::BadLaunch) requireDone(status);
  lasting<Fault>().code = errorOf(status);
}

void run(Command& command, host::Stream& stream) { std::visit(Runner{stream}, command); }

FreeCommand freeCommand(const void* pointer) {
  FreeCommand command{GraphMemory::at(pointer)};
  require(command.memory != nullptr, "a graph can only free what a graph allocates");
  return command;
}

HostCommand hostCommand(const hipHostNodeParams& parameters) {
  require(parameters.fn != nullptr, "the function is null");
  return {parameters};
}

}  // namespace lockstep::sim::hip
