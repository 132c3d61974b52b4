#include "sim/opencl/queue.h"

#include "sim/opencl/platform.h"

namespace lockstep::sim::opencl {
namespace {

/// A marker or a barrier without a list waits for all that its queue has.
bool waitsForAll(const Event& command) {
  return command.queue->isInOrder() || (command.waitList.empty() && (command.type == CL_COMMAND_MARKER ||
                                                                     command.type == CL_COMMAND_BARRIER));
}

bool isBarrier(const Event& command) {
  return command.queue->isInOrder() || command.type == CL_COMMAND_BARRIER;
}

/// Makes the command follow each pending event that must end before it.
void follow(const Ref<Event>& command) {
  const auto after = [&](Event& earlier) {
    if (!earlier.isPending()) return;
    earlier.followers.push_back(command);
    ++command->awaited;
  };
  const Queue& queue = *command->queue;
  for (const Ref<Event>& earlier : command->waitList) after(*earlier);
  if (queue.heldBarrier) after(*queue.heldBarrier);
  if (queue.isInOrder() || !waitsForAll(*command)) return;
  for (Event* earlier : queue.held) after(*earlier);
}

/// A chain of commands shares a stream, so that its clocks stay small.
std::unique_ptr<host::Stream> streamFor(const Event& command) {
  for (const Ref<Event>& earlier : command.waitList) {
    if (earlier->stream) return std::move(earlier->stream);
  }
  return std::make_unique<host::Stream>();
}

void checkProperties(cl_command_queue_properties properties) {
  constexpr cl_command_queue_properties kOnDevice = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
  if ((properties & ~(Device::kQueueProperties | kOnDevice)) != 0)
    invalid(CL_INVALID_VALUE, Hex{properties}, " are not properties of a queue");
  if ((properties & kOnDevice) != 0) lack(CL_INVALID_QUEUE_PROPERTIES, "a queue on the device");
}

cl_command_queue createQueue(cl_context context, cl_device_id device,
                             cl_command_queue_properties properties) {
  const auto queue = std::make_shared<Queue>();
  queue->context = Context::find(context);
  Device::find(device);
  checkProperties(properties);
  queue->properties = properties;
  return queue->publish();
}

cl_command_queue createQueueWithProperties(cl_context context, cl_device_id device,
                                           const cl_queue_properties* given) {
  std::vector<cl_queue_properties> list = propertiesOf(given);
  cl_command_queue_properties properties = 0;
  for (std::size_t i = 0; i + 1 < list.size(); i += 2) {
    if (list[i] == CL_QUEUE_SIZE) lack(CL_INVALID_QUEUE_PROPERTIES, "a queue on the device");
    if (list[i] != CL_QUEUE_PROPERTIES) invalid(CL_INVALID_VALUE, Hex{list[i]}, " is no property of a queue");
    properties = list[i + 1];
  }
  cl_command_queue queue = createQueue(context, device, properties);
  Queue::find(queue)->propertyList = std::move(list);
  return queue;
}

void synchronise(Queue& queue) {
  runtime().synchronise(queue.stream.now());
  runtime().synchronise(std::exchange(queue.unordered, {}));
}

void releaseQueue(cl_command_queue handle) {
  const Ref<Queue> queue = Queue::find(handle);
  Queue::releaseHandle(handle);
  // Drivers finish a queue before they destroy it, and programs rely on that.
  if (queue->references() == 0) synchronise(*queue);
}

Info getQueueInfo(cl_command_queue handle, cl_command_queue_info name) {
  const Ref<Queue> queue = Queue::find(handle);
  switch (name) {
    case CL_QUEUE_CONTEXT: return scalar<cl_context>(queue->context->handle());
    case CL_QUEUE_DEVICE: return scalar<cl_device_id>(Device::get().handle());
    case CL_QUEUE_REFERENCE_COUNT: return scalar<cl_uint>(queue->references());
    case CL_QUEUE_PROPERTIES: return scalar<cl_command_queue_properties>(queue->properties);
    case CL_QUEUE_PROPERTIES_ARRAY: return array(queue->propertyList);
    case CL_QUEUE_DEVICE_DEFAULT: return scalar<cl_command_queue>(nullptr);
    case CL_QUEUE_SIZE: decline(CL_INVALID_COMMAND_QUEUE);
    default: unknownQuery();
  }
}

void flush(cl_command_queue queue) { Queue::find(queue); }

void finish(cl_command_queue handle) {
  const Ref<Queue> queue = Queue::find(handle);
  if (!queue->held.empty()) host::Call::waitUntil([&] { return queue->held.empty(); });
  synchronise(*queue);
  queue->checkHealth();
}

template <cl_command_type kType>
void enqueueWait(cl_command_queue queue, cl_uint count, const cl_event* waitList, cl_event* event) {
  Command(queue, kType, count, waitList, event).submit();
}

void enqueueMarker(cl_command_queue queue, cl_event* event) {
  Command command(queue, CL_COMMAND_MARKER, 0, nullptr, event);
  require(static_cast<void*>(event), "the place for the event");
  command.submit();
}

void enqueueBarrier(cl_command_queue queue) { enqueueWait<CL_COMMAND_BARRIER>(queue, 0, nullptr, nullptr); }

void enqueueWaitForEvents(cl_command_queue queue, cl_uint count, const cl_event* events) {
  require(static_cast<const void*>(events), "the list of events");
  for (cl_event event : listOf(count, events, "the list of events")) Event::find(event);
  enqueueWait<CL_COMMAND_BARRIER>(queue, count, events, nullptr);
}

}  // namespace

cl_int Queue::run(Event& command) {
  // Only the checks read the order, and a stream for each command would cost the others memory.
  std::unique_ptr<host::Stream>& own = command.stream;
  if (!isBarrier(command) && runtime().settings().checks) {
    own = streamFor(command);
    own->waitFor(stream.now());
  }
  host::Stream& chosen = own ? *own : stream;
  if (waitsForAll(command)) chosen.waitFor(own ? unordered : std::exchange(unordered, {}));
  bool canRun = true;
  for (const Ref<Event>& earlier : std::exchange(command.waitList, {})) {
    chosen.waitFor(earlier->clock);
    canRun &= earlier->status == CL_COMPLETE;
  }

  const Work work = std::exchange(command.work, {});
  cl_int status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  if (command.isProfiled) command.started = Platform::nanoseconds();
  if (canRun)
    status = attempt(
        [&] { return !work || work(chosen) == host::Status::Ok ? CL_COMPLETE : CL_OUT_OF_RESOURCES; });
  if (command.isProfiled) command.ended = Platform::nanoseconds();
  command.clock = chosen.now();
  if (own) unordered.join(command.clock);
  held.erase(&command);
  if (heldBarrier == &command) heldBarrier = nullptr;

  if (canRun && status != CL_COMPLETE && !std::exchange(hasFaulted, true) && context->notify) {
    callLater([notify = context->notify, data = context->notifyData] {
      notify("CL_OUT_OF_RESOURCES: a command failed on the device", nullptr, 0, data);
    });
  }
  return status;
}

void Queue::checkHealth() const {
  if (hasFaulted) decline(CL_OUT_OF_RESOURCES);
}

Command::Command(cl_command_queue queue, cl_command_type type, cl_uint count, const cl_event* waitList,
                 cl_event* event)
    : queue_(Queue::find(queue)), event_(std::make_shared<Event>()), result_(event) {
  for (cl_event earlier : listOf(count, waitList, "the wait list", CL_INVALID_EVENT_WAIT_LIST))
    context().checkOwns(*event_->waitList.emplace_back(Event::find(earlier, CL_INVALID_EVENT_WAIT_LIST)));
  event_->context = queue_->context;
  event_->queue = queue_;
  event_->type = type;
  event_->isProfiled = (queue_->properties & CL_QUEUE_PROFILING_ENABLE) != 0;
  if (event_->isProfiled) event_->queued = Platform::nanoseconds();
}

void Command::submit(Work work, bool blocks) {
  event_->work = std::move(work);
  submit(blocks);
}

void Command::submit(bool blocks) {
  follow(event_);
  if (event_->awaited == 0) {
    event_->status = queue_->run(*event_);
  } else {
    event_->site = host::Call::site();
    queue_->held.insert(event_.get());
    if (isBarrier(*event_)) queue_->heldBarrier = event_.get();
  }
  if (blocks) {
    event_->await();
    if (event_->status != CL_COMPLETE) decline(event_->status);
    queue_->checkHealth();
  }
  if (result_) *result_ = event_->publish();
}

void addQueueCalls(cl_icd_dispatch& table) {
  LOCKSTEP_ENTRY(clCreateCommandQueue, createQueue);
  LOCKSTEP_ENTRY(clCreateCommandQueueWithProperties, createQueueWithProperties);
  LOCKSTEP_ENTRY(clRetainCommandQueue, Queue::retainHandle);
  LOCKSTEP_ENTRY(clReleaseCommandQueue, releaseQueue);
  LOCKSTEP_ENTRY(clGetCommandQueueInfo, getQueueInfo);
  LOCKSTEP_ENTRY(clFlush, flush);
  LOCKSTEP_ENTRY(clFinish, finish);
  LOCKSTEP_ENTRY(clEnqueueMarkerWithWaitList, enqueueWait<CL_COMMAND_MARKER>);
  LOCKSTEP_ENTRY(clEnqueueBarrierWithWaitList, enqueueWait<CL_COMMAND_BARRIER>);
  LOCKSTEP_ENTRY(clEnqueueMarker, enqueueMarker);
  LOCKSTEP_ENTRY(clEnqueueBarrier, enqueueBarrier);
  LOCKSTEP_ENTRY(clEnqueueWaitForEvents, enqueueWaitForEvents);
}

}  // namespace lockstep::sim::opencl
