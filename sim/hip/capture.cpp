// Capture turns the commands of streams into a graph. A stream's frontier holds the nodes that its next one
// depends on, and an event carries a frontier from one stream to another.
#include "sim/hip/graph.h"

namespace lockstep::sim::hip {
namespace {

Capture& valid(Capture& capture) {
  if (capture.isInvalid) fail(hipErrorStreamCaptureInvalidated);
  return capture;
}

void requireMode(hipStreamCaptureMode mode) {
  require(static_cast<u32>(mode) <= hipStreamCaptureModeRelaxed, "there is no such mode of capture");
}

void extend(Stream& stream, std::span<const hipGraphNode_t> nodes) {
  for (hipGraphNode_t node : nodes) {
    stream.capture->graph->node(node);
    if (std::ranges::count(stream.frontier, node) == 0) stream.frontier.push_back(node);
  }
}

void begin(Stream& stream, hipStreamCaptureMode mode, std::shared_ptr<Graph> graph) {
  static u64 lastId = 0;
  requireMode(mode);
  if (stream.isNull()) reject(hipErrorStreamCaptureUnsupported, "the null stream cannot capture");
  if (stream.capture) reject(hipErrorIllegalState, "the stream is capturing already");
  stream.capture =
      std::make_shared<Capture>(Capture{std::move(graph), ++lastId, mode, &stream, &Thread::current()});
}

/// Whether the stream that began the capture has waited for the work of all that joined it.
bool isJoined(const Stream& origin) {
  const auto isAwaited = [&](hipGraphNode_t node) {
    const Node* it = find<Node>(node);
    return !it || !it->dependents.empty() || std::ranges::count(origin.frontier, node) != 0;
  };
  return std::ranges::all_of(Stream::all(), [&](const Stream* other) {
    return other->capture != origin.capture || std::ranges::all_of(other->frontier, isAwaited);
  });
}

void describe(hipStream_t handle, hipStreamCaptureStatus* status, unsigned long long* id) {
  const Stream& stream = Stream::of(handle);
  given(status) = !stream.capture             ? hipStreamCaptureStatusNone
                  : stream.capture->isInvalid ? hipStreamCaptureStatusInvalidated
                                              : hipStreamCaptureStatusActive;
  if (stream.capture) setIfGiven(id, stream.capture->id);
}

}  // namespace

void breakCapture(Capture& capture, hipError_t code, const char* complaint) {
  capture.isInvalid = true;
  reject(code, complaint);
}

void requireNoCapture() {
  const Thread& thread = Thread::current();
  if (thread.captureMode == hipStreamCaptureModeRelaxed) return;
  for (const Stream* stream : Stream::all()) {
    Capture* it = stream->capture.get();
    if (!it || it->mode == hipStreamCaptureModeRelaxed) continue;
    if (it->thread == &thread ||
        (it->mode == hipStreamCaptureModeGlobal && thread.captureMode == hipStreamCaptureModeGlobal))
      breakCapture(*it, hipErrorStreamCaptureUnsupported, "it is not allowed while a stream is capturing");
  }
}

void addToCapture(Stream& stream, Command command) {
  hipGraphNode_t node = valid(*stream.capture).graph->add(std::move(command), stream.frontier).handle();
  stream.frontier.assign(1, node);
}

void joinCapture(Stream& stream, const Event& event) {
  const std::shared_ptr<Capture> capture = event.capture.lock();
  if (stream.isNull())
    breakCapture(*capture, hipErrorStreamCaptureImplicit, "the null stream cannot capture");
  if (stream.capture && stream.capture != capture)
    breakCapture(*stream.capture, hipErrorStreamCaptureMerge, "the event belongs to another capture");
  stream.capture = capture;
  extend(stream, event.frontier);
}

extern "C" {

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode) {
  return api([&] { begin(Stream::of(stream), mode, std::make_shared<Graph>()); });
}

hipError_t hipStreamBeginCaptureToGraph(hipStream_t handle, hipGraph_t graph,
                                        const hipGraphNode_t* dependencies, const void* edgeData,
                                        std::size_t count, hipStreamCaptureMode mode) {
  return api([&] {
    if (edgeData) lacks("data on edges");
    Stream& stream = Stream::of(handle);
    for (hipGraphNode_t node : listOf(dependencies, count)) get<Graph>(graph).node(node);
    begin(stream, mode, share(get<Graph>(graph)));
    extend(stream, listOf(dependencies, count));
  });
}

hipError_t hipStreamEndCapture(hipStream_t handle, hipGraph_t* graph) {
  return api([&] {
    given(graph) = nullptr;
    const Stream& stream = Stream::of(handle);
    const std::shared_ptr<Capture> capture = stream.capture;
    if (!capture) reject(hipErrorIllegalState, "the stream is not capturing");
    if (capture->origin != &stream)
      reject(hipErrorStreamCaptureUnmatched, "another stream began the capture");
    if (capture->mode != hipStreamCaptureModeRelaxed && capture->thread != &Thread::current())
      reject(hipErrorStreamCaptureWrongThread, "another thread began the capture");
    const bool isWhole = isJoined(stream);
    for (Stream* other : Stream::all()) {
      if (other->capture != capture) continue;
      other->capture = nullptr;
      other->frontier.clear();
    }
    valid(*capture);
    if (!isWhole) reject(hipErrorStreamCaptureUnjoined, "the stream has not waited for all that it forked");
    capture->graph->keep();
    *graph = capture->graph->handle();
  });
}

hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus* status) {
  return api([&] { describe(stream, status, nullptr); });
}

hipError_t hipStreamGetCaptureInfo(hipStream_t stream, hipStreamCaptureStatus* status,
                                   unsigned long long* id) {
  return api([&] { describe(stream, status, id); });
}

hipError_t hipStreamGetCaptureInfo_v2(hipStream_t handle, hipStreamCaptureStatus* status,
                                      unsigned long long* id, hipGraph_t* graph, const hipGraphNode_t** nodes,
                                      std::size_t* count) {
  return api([&] {
    describe(handle, status, id);
    const Stream& stream = Stream::of(handle);
    if (!stream.capture) return;
    setIfGiven(graph, stream.capture->graph->handle());
    setIfGiven(nodes, stream.frontier.data());
    setIfGiven(count, stream.frontier.size());
  });
}

hipError_t hipStreamUpdateCaptureDependencies(hipStream_t handle, hipGraphNode_t* nodes, std::size_t count,
                                              unsigned flags) {
  return api([&] {
    requireFlags(flags, hipStreamSetCaptureDependencies);
    Stream& stream = Stream::of(handle);
    if (!stream.capture) reject(hipErrorIllegalState, "the stream is not capturing");
    // The list may be the frontier itself.
    const std::span<const hipGraphNode_t> listed = listOf(nodes, count);
    const std::vector<hipGraphNode_t> copy(listed.begin(), listed.end());
    if (flags == hipStreamSetCaptureDependencies) stream.frontier.clear();
    extend(stream, copy);
  });
}

hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode* mode) {
  return api([&] {
    requireMode(given(mode));
    std::swap(*mode, Thread::current().captureMode);
  });
}
}

}  // namespace lockstep::sim::hip
