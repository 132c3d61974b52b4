#include <deque>

#include "sim/opencl/queue.h"

namespace lockstep::sim::opencl {
namespace {

cl_event createUserEvent(cl_context context) {
  const auto event = std::make_shared<Event>();
  event->context = Context::find(context);
  event->status = CL_SUBMITTED;
  return event->publish();
}

void setUserEventStatus(cl_event handle, cl_int status) {
  const Ref<Event> event = Event::find(handle);
  if (event->queue) invalid(CL_INVALID_EVENT, "the event is not a user event");
  if (status > CL_COMPLETE)
    invalid(CL_INVALID_VALUE, "the status ", status, " is neither CL_COMPLETE nor an error");
  if (!event->isPending()) invalid(CL_INVALID_OPERATION, "the event's status has already been set");
  event->end(status);
}

void setEventCallback(cl_event handle, cl_int status, void (*function)(cl_event, cl_int, void*), void* data) {
  const Ref<Event> event = Event::find(handle);
  if (!function) invalid(CL_INVALID_VALUE, "the callback is null");
  if (status < CL_COMPLETE || status > CL_SUBMITTED)
    invalid(CL_INVALID_VALUE, "no callback can await the status ", status);
  event->callbacks.push_back({status, function, data});
  event->callBack();
}

void waitForEvents(cl_uint count, const cl_event* handles) {
  require(static_cast<const void*>(handles), "the list of events");
  std::vector<Ref<Event>> events;
  for (cl_event handle : listOf(count, handles, "the list of events")) {
    events.push_back(Event::find(handle));
    events.front()->context->checkOwns(*events.back());
  }
  for (const Ref<Event>& event : events) event->await();
  for (const Ref<Event>& event : events) {
    if (event->status != CL_COMPLETE) decline(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    if (event->queue) event->queue->checkHealth();
  }
}

Info getEventInfo(cl_event handle, cl_event_info name) {
  const Ref<Event> event = Event::find(handle);
  switch (name) {
    case CL_EVENT_COMMAND_QUEUE:
      return scalar<cl_command_queue>(event->queue ? event->queue->handle() : nullptr);
    case CL_EVENT_CONTEXT: return scalar<cl_context>(event->context->handle());
    case CL_EVENT_COMMAND_TYPE: return scalar<cl_command_type>(event->type);
    case CL_EVENT_REFERENCE_COUNT: return scalar<cl_uint>(event->references());
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
      // Polling is a way to wait.
      if (!event->isPending()) event->await();
      return scalar<cl_int>(event->status);
    default: unknownQuery();
  }
}

Info getProfilingInfo(cl_event handle, cl_profiling_info name) {
  const Ref<Event> event = Event::find(handle);
  if (!event->isProfiled || event->status != CL_COMPLETE) decline(CL_PROFILING_INFO_NOT_AVAILABLE);
  switch (name) {
    case CL_PROFILING_COMMAND_QUEUED: return scalar<cl_ulong>(event->queued);
    case CL_PROFILING_COMMAND_SUBMIT:
    case CL_PROFILING_COMMAND_START: return scalar<cl_ulong>(event->started);
    case CL_PROFILING_COMMAND_END:
    case CL_PROFILING_COMMAND_COMPLETE: return scalar<cl_ulong>(event->ended);
    default: unknownQuery();
  }
}

}  // namespace

void Event::end(cl_int last) {
  std::deque<Ref<Event>> ready;
  const auto settle = [&](Event& event, cl_int reached) {
    event.status = reached;
    event.callBack();
    for (Ref<Event>& follower : std::exchange(event.followers, {})) {
      if (--follower->awaited == 0) ready.push_back(std::move(follower));
    }
  };
  settle(*this, last);
  for (; !ready.empty(); ready.pop_front()) {
    Event& command = *ready.front();
    const host::Call call(std::move(command.site));
    settle(command, command.queue->run(command));
  }
}

void Event::callBack() {
  for (const Callback& callback : std::exchange(callbacks, {})) {
    if (status > callback.status) {
      callbacks.push_back(callback);
      continue;
    }
    if (callback.status == CL_COMPLETE) await();
    callLater(
        [callback, alive = shared_from_this(), event = handle(),
         told = status < 0 ? status : callback.status] { callback.function(event, told, callback.data); });
  }
}

void Event::await() const {
  if (isPending()) host::Call::waitUntil([&] { return !isPending(); });
  runtime().synchronise(clock);
}

void addEventCalls(cl_icd_dispatch& table) {
  LOCKSTEP_ENTRY(clCreateUserEvent, createUserEvent);
  LOCKSTEP_ENTRY(clSetUserEventStatus, setUserEventStatus);
  LOCKSTEP_ENTRY(clSetEventCallback, setEventCallback);
  LOCKSTEP_ENTRY(clRetainEvent, Event::retainHandle);
  LOCKSTEP_ENTRY(clReleaseEvent, Event::releaseHandle);
  LOCKSTEP_ENTRY(clWaitForEvents, waitForEvents);
  LOCKSTEP_ENTRY(clGetEventInfo, getEventInfo);
  LOCKSTEP_ENTRY(clGetEventProfilingInfo, getProfilingInfo);
}

}  // namespace lockstep::sim::opencl
