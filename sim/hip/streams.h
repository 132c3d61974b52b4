#pragma once

#include "sim/hip/commands.h"
#include "sim/hip/handles.h"

namespace lockstep::sim::hip {

struct Stream;

/// Streams whose commands become the nodes of a graph. Others join the first by waiting for its events.
struct Capture {
  std::shared_ptr<Graph> graph;
  u64 id = 0;
  hipStreamCaptureMode mode = hipStreamCaptureModeGlobal;
  const Stream* origin = nullptr;
  const Thread* thread = nullptr;
  bool isInvalid = false;
};

/// A host::Stream that is used again later. Each has a place in all clocks, so their number should stay
/// small.
using Lane = std::shared_ptr<host::Stream>;
Lane takeLane();

struct Stream : Object {
  static constexpr const char* kName = "stream";
  static constexpr hipError_t kInvalid = hipErrorContextIsDestroyed;

  Stream();
  ~Stream() override;
  /// Also takes the handles of the null stream and of the thread's own.
  static Stream& of(hipStream_t handle);
  static const std::vector<Stream*>& all();

  /// Runs the command, or captures it.
  void submit(Command command);
  /// Gives its next command the order that the null stream implies. It must not be capturing.
  host::Stream& order();
  /// The host waits for it.
  void wait();
  /// Waits, and destroys it.
  void close();
  bool isNull() const;
  /// Whether its next command would come after those that the other has.
  bool follows(const Stream& other) const;

  Lane lane = takeLane();
  u32 flags = hipStreamDefault;
  int priority = 0;
  u32 units = lowMask(Runtime::kComputeUnits);  ///< Those that it may use.
  std::shared_ptr<Capture> capture;
  std::vector<hipGraphNode_t> frontier;  ///< What its next captured node depends on.
};

struct Event : Object {
  static constexpr const char* kName = "event";
  static constexpr hipError_t kInvalid = hipErrorInvalidHandle;

  void record(const host::Clock& now);

  u32 flags = hipEventDefault;
  host::Clock clock;
  std::optional<std::chrono::steady_clock::time_point> time;  ///< Nothing until it is recorded.
  // If a capture has recorded it last:
  std::weak_ptr<Capture> capture;
  std::vector<hipGraphNode_t> frontier;
};

void record(Event& event, Stream& stream);
void waitForDevice();
/// Destroys all streams but the null stream.
void closeStreams();

// capture.cpp

/// Rejects a call that the capture cannot hold, and makes the capture invalid.
[[noreturn]] void breakCapture(Capture& capture, hipError_t code, const char* complaint);
/// For calls that act at once, which a capture in progress may forbid.
void requireNoCapture();
void addToCapture(Stream& stream, Command command);
/// Makes the stream wait for an event that a capture has recorded.
void joinCapture(Stream& stream, const Event& event);

}  // namespace lockstep::sim::hip
