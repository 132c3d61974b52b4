#pragma once

#include <set>

#include "sim/opencl/context.h"

/// A command runs inside the call that enqueues it, unless it follows a user event that is not yet set. Then
/// it is held, and runs inside the call that sets the last such event. So an event is pending only if it is a
/// user event, or if its command is held.
namespace lockstep::sim::opencl {

struct Queue;

/// What a command does. It may run after its call has returned, so it owns all that it uses.
using Work = std::function<host::Status(host::Stream&)>;

struct Event : Handled<Event, cl_event> {
  static constexpr ObjectKind kKind{"event", CL_INVALID_EVENT};

  struct Callback {
    cl_int status;
    void (*function)(cl_event, cl_int, void*);
    void* data;
  };

  bool isPending() const { return status > CL_COMPLETE; }
  /// Sets the last status, and runs every held command that waited only for this.
  void end(cl_int last);
  /// Calls those that the status has reached.
  void callBack();
  /// Waits until it is no longer pending.
  void await() const;

  Ref<Context> context;
  Ref<Queue> queue;  ///< Null for a user event.
  cl_command_type type = CL_COMMAND_USER;
  cl_int status = CL_QUEUED;
  host::Clock clock;  ///< Stands for the command and all before it.
  /// Of a command out of order, until one that waits for it takes it over.
  std::unique_ptr<host::Stream> stream;
  bool isProfiled = false;
  cl_ulong queued = 0;
  cl_ulong started = 0;
  cl_ulong ended = 0;
  std::vector<Callback> callbacks;

  // These matter only while it is pending.
  Work work;
  host::Site site;
  std::vector<Ref<Event>> waitList;   ///< If one of them fails, the command does not run.
  std::size_t awaited = 0;            ///< How many pending events have it among their followers.
  std::vector<Ref<Event>> followers;  ///< In the order of their calls.
};

struct Queue : Handled<Queue, cl_command_queue> {
  static constexpr ObjectKind kKind{"queue", CL_INVALID_COMMAND_QUEUE};

  bool isInOrder() const { return (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0; }
  /// Runs a command that waits for nothing more, and gives its last status.
  cl_int run(Event& command);
  /// As on a GPU, a kernel's fault shows in every later wait for its queue.
  void checkHealth() const;

  Ref<Context> context;
  cl_command_queue_properties properties = 0;
  std::vector<cl_queue_properties> propertyList;
  bool hasFaulted = false;
  std::set<Event*> held;
  Event* heldBarrier = nullptr;  ///< The last, if it is held. In order, every command is a barrier.
  host::Stream stream;           ///< Of the barriers.
  host::Clock unordered;         ///< The other commands, since the last barrier that waited for them all.
};

/// The parameters that every `clEnqueue...` call has, checked.
class Command {
 public:
  Command(cl_command_queue queue, cl_command_type type, cl_uint count, const cl_event* waitList,
          cl_event* event);

  const Context& context() const { return *queue_->context; }
  void submit(Work work, bool blocks = false);
  /// For a command that only takes its place in the order.
  void submit(bool blocks = false);

 private:
  Ref<Queue> queue_;
  Ref<Event> event_;
  cl_event* result_;
};

}  // namespace lockstep::sim::opencl
