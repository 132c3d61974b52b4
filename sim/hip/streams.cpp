// Streams and events. The null stream waits for every blocking stream, and each of those waits for it.
#include "sim/hip/streams.h"

#include "sim/hip/background.h"

namespace lockstep::sim::hip {
namespace {

constexpr u64 kLegacyHandle = 1;
constexpr int kLeastPriority = 1;
constexpr int kGreatestPriority = -1;

struct Streams {
  std::vector<Stream*> all;
  std::vector<std::unique_ptr<host::Stream>> spareLanes;
  Stream* null = nullptr;
};

Stream& nullStream() {
  Stream*& null = lasting<Streams>().null;
  if (!null) null = &create<Stream>();
  return *null;
}

bool isBlocking(const Stream& stream) { return (stream.flags & hipStreamNonBlocking) == 0; }

void createStream(hipStream_t* handle, u32 flags, int priority) {
  given(handle);
  requireFlags(flags, hipStreamNonBlocking);
  auto& stream = create<Stream>();
  stream.flags = flags;
  stream.priority = std::clamp(priority, kGreatestPriority, kLeastPriority);
  *handle = stream.handle();
}

void createEvent(hipEvent_t* handle, u32 flags) {
  constexpr u32 kNoSystemFence = 0x20000000;
  given(handle);
  requireFlags(flags, hipEventBlockingSync | hipEventDisableTiming | hipEventInterprocess | kNoSystemFence |
                          hipEventReleaseToDevice | hipEventReleaseToSystem);
  require((flags & hipEventInterprocess) == 0 || (flags & hipEventDisableTiming) != 0,
          "an event for other processes cannot keep time");
  auto& event = create<Event>();
  event.flags = flags;
  *handle = event.handle();
}

void waitFor(const Event& event) {
  if (const std::shared_ptr<Capture> capture = event.capture.lock())
    breakCapture(*capture, hipErrorCapturedEvent, "the event was recorded in a capture");
  if (isInBackground() && !awaitsBackground(event)) return;
  failIfFaulted();
  runtime().synchronise(event.clock);
}

}  // namespace

Lane takeLane() {
  auto& spare = lasting<Streams>().spareLanes;
  if (spare.empty()) spare.push_back(std::make_unique<host::Stream>());
  host::Stream* lane = spare.back().release();
  spare.pop_back();
  return {lane, [](host::Stream* it) { lasting<Streams>().spareLanes.emplace_back(it); }};
}

Stream::Stream() { lasting<Streams>().all.push_back(this); }
Stream::~Stream() { std::erase(lasting<Streams>().all, this); }

const std::vector<Stream*>& Stream::all() { return lasting<Streams>().all; }

Stream& Stream::of(hipStream_t handle) {
  Thread& thread = Thread::current();
  if (addressOf(handle) == kLegacyHandle || (!handle && !thread.defaultsToOwnStream)) return nullStream();
  if (handle && handle != hipStreamPerThread) return get<Stream>(handle);
  if (!hip::find<Stream>(thread.stream)) thread.stream = create<Stream>().handle();
  return get<Stream>(thread.stream);
}

bool Stream::isNull() const { return this == lasting<Streams>().null; }

bool Stream::follows(const Stream& other) const {
  return this == &other || (isNull() && isBlocking(other)) || (other.isNull() && isBlocking(*this));
}

host::Stream& Stream::order() {
  if (capture) breakCapture(*capture, hipErrorStreamCaptureUnsupported, "the stream is capturing");
  failIfFaulted();
  if (!isNull()) {
    if (isBlocking(*this)) lane->waitFor(nullStream().lane->now());
    return *lane;
  }
  for (const Stream* other : all()) {
    if (other == this || !isBlocking(*other)) continue;
    if (other->capture)
      breakCapture(*other->capture, hipErrorStreamCaptureImplicit,
                   "the null stream would wait for a capture");
    lane->waitFor(other->lane->now());
  }
  return *lane;
}

void Stream::submit(Command command) {
  if (capture) return addToCapture(*this, std::move(command));
  // While a callback runs, another thread may destroy the stream.
  const Lane held = lane;
  auto* kernel = std::get_if<KernelCommand>(&command);
  host::Stream& ordered = order();
  if (kernel && mayWaitForHost(*kernel)) return launchInBackground(std::move(*kernel), *this);
  run(command, ordered);
}

void Stream::wait() {
  if (!capture && isInBackground() && !awaitsBackground(*this)) return;
  runtime().synchronise(order().now());
}

void Stream::close() {
  if (capture) capture->isInvalid = true;
  if (Runtime::get().isOpen()) runtime().synchronise(lane->now());
  destroy();
}

void Event::record(const host::Clock& now) {
  clock = now;
  time = std::chrono::steady_clock::now();
  capture.reset();
}

void record(Event& event, Stream& stream) {
  if (stream.capture) {
    event.capture = stream.capture;
    event.frontier = stream.frontier;
  } else if (!recordAfterBackground(event, stream)) {
    stream.submit(RecordCommand{share(event)});
  }
}

void waitForDevice() {
  requireNoCapture();
  runtime().synchroniseAll();
  failIfFaulted();
}

void closeStreams() {
  for (Stream* stream : std::vector(Stream::all())) {
    if (!stream->isNull()) stream->close();
  }
}

extern "C" {

hipError_t hipStreamCreate(hipStream_t* stream) {
  return api([&] { createStream(stream, hipStreamDefault, 0); });
}

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags) {
  return api([&] { createStream(stream, flags, 0); });
}

hipError_t hipStreamCreateWithPriority(hipStream_t* stream, unsigned flags, int priority) {
  return api([&] { createStream(stream, flags, priority); });
}

hipError_t hipExtStreamCreateWithCUMask(hipStream_t* stream, u32 words, const u32* mask) {
  return api([&] {
    require(words != 0 && mask, "the mask has no words");
    createStream(stream, hipStreamDefault, 0);
    if (u32& units = get<Stream>(*stream).units; (units & *mask) != 0) units &= *mask;
  });
}

hipError_t hipExtStreamGetCUMask(hipStream_t stream, u32 words, u32* mask) {
  return api([&] {
    require(words != 0, "the mask has no words");
    std::fill_n(&given(mask), words, 0);
    *mask = Stream::of(stream).units;
  });
}

hipError_t hipDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return api([&] {
    setIfGiven(least, kLeastPriority);
    setIfGiven(greatest, kGreatestPriority);
  });
}

hipError_t hipStreamDestroy(hipStream_t stream) {
  return api([&] {
    if (!stream || addressOf(stream) == kLegacyHandle || stream == hipStreamPerThread)
      reject(hipErrorInvalidHandle, "a default stream cannot be destroyed");
    get<Stream>(stream).close();
  });
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
  return api([&] { Stream::of(stream).wait(); });
}

hipError_t hipStreamQuery(hipStream_t handle) {
  return api([&] {
    Stream& stream = Stream::of(handle);
    if (!stream.capture && isInBackground() && awaitsBackground(stream)) fail(hipErrorNotReady);
    stream.wait();
  });
}

hipError_t hipDeviceSynchronize() { return api(waitForDevice); }

hipError_t hipStreamWaitEvent(hipStream_t handle, hipEvent_t eventHandle, unsigned flags) {
  constexpr u32 kExternal = 1;
  return api([&] {
    auto& event = get<Event>(eventHandle);
    Stream& stream = Stream::of(handle);
    requireFlags(flags, stream.capture ? kExternal : 0);
    if (flags != kExternal && !event.capture.expired()) return joinCapture(stream, event);
    // What was recorded outside a capture has ended before the graph can run.
    if (flags == kExternal || !stream.capture) stream.submit(WaitCommand{share(event)});
  });
}

hipError_t hipStreamGetFlags(hipStream_t stream, unsigned* flags) {
  return api([&] { given(flags) = Stream::of(stream).flags; });
}

hipError_t hipStreamGetPriority(hipStream_t stream, int* priority) {
  return api([&] { given(priority) = Stream::of(stream).priority; });
}

hipError_t hipStreamGetId(hipStream_t stream, unsigned long long* id) {
  return api([&] { given(id) = addressOf(Stream::of(stream).handle().value); });
}

hipError_t hipStreamGetDevice(hipStream_t stream, hipDevice_t* device) {
  return api([&] {
    Stream::of(stream);
    given(device) = 0;
  });
}

int hipGetStreamDeviceId(hipStream_t stream) {
  return api([&] { Stream::of(stream); }) == hipSuccess ? 0 : -1;
}

hipError_t hipLaunchHostFunc(hipStream_t stream, hipHostFn_t function, void* data) {
  return api([&] { Stream::of(stream).submit(hostCommand({function, data})); });
}

hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t callback, void* data,
                                unsigned flags) {
  return api([&] {
    require(callback != nullptr, "the callback is null");
    requireFlags(flags, 0);
    // Unlike a host function, it also runs after a fault, and is told of that.
    finishBackground();
    const hipError_t status = lasting<Fault>().code;
    Stream& target = Stream::of(stream);
    if (status == hipSuccess) target.wait();
    host::Call::unlocked([&] { callback(stream, status, data); });
  });
}

hipError_t hipEventCreate(hipEvent_t* event) {
  return api([&] { createEvent(event, hipEventDefault); });
}

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned flags) {
  return api([&] { createEvent(event, flags); });
}

hipError_t hipEventDestroy(hipEvent_t event) {
  return api([&] { get<Event>(event).destroy(); });
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  return api([&] { record(get<Event>(event), Stream::of(stream)); });
}

hipError_t hipEventRecordWithFlags(hipEvent_t event, hipStream_t stream, unsigned flags) {
  constexpr u32 kExternal = 1;
  return api([&] {
    requireFlags(flags, kExternal);
    if (flags != kExternal) return record(get<Event>(event), Stream::of(stream));
    Stream::of(stream).submit(RecordCommand{share(get<Event>(event))});
  });
}

hipError_t hipEventSynchronize(hipEvent_t event) {
  return api([&] { waitFor(get<Event>(event)); });
}

hipError_t hipEventQuery(hipEvent_t handle) {
  return api([&] {
    const auto& event = get<Event>(handle);
    if (event.capture.expired() && isInBackground() && awaitsBackground(event)) fail(hipErrorNotReady);
    waitFor(event);
  });
}

hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t stop) {
  return api([&] {
    given(milliseconds);
    const auto timeOf = [](const Event& event) {
      if ((event.flags & hipEventDisableTiming) != 0) reject(hipErrorInvalidHandle, "an event keeps no time");
      if (!event.time) reject(hipErrorInvalidHandle, "an event has not been recorded");
      waitFor(event);
      return *event.time;
    };
    const auto began = timeOf(get<Event>(start));
    *milliseconds = std::chrono::duration<float, std::milli>(timeOf(get<Event>(stop)) - began).count();
  });
}
}

}  // namespace lockstep::sim::hip
