// Each scenario has a bug if its argument is `faulty`, and is otherwise the same program without it.
#include <cassert>
#include <vector>

#include "scenarios.h"

constexpr int kCount = 64;
constexpr std::size_t kBytes = kCount * sizeof(int);

static bool isFaulty() { return argument == "faulty"; }

__global__ void put(int* values, int value) { values[threadIdx.x] = value; }
__global__ void move(int* to, const int* from) { to[threadIdx.x] = from[threadIdx.x]; }
__global__ void insist(int value) { assert(value == 0); }

struct Buffer {
  Buffer() { OK(hipMalloc(&values, kBytes)); }
  ~Buffer() { (void)hipFree(values); }
  operator int*() const { return values; }
  int* values;
};

static hipStream_t newStream() {
  hipStream_t stream;
  OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  return stream;
}

SCENARIO(kernelAfterFree) {
  int* values;
  OK(hipMalloc(&values, kBytes));
  if (isFaulty()) OK(hipFree(values));
  for (int i = 0; i < 100; ++i) put<<<1, kCount>>>(values, i);
  if (!isFaulty()) OK(hipFree(values));
}

SCENARIO(copyAfterFree) {
  int *values, read = 0;
  OK(hipMalloc(&values, kBytes));
  if (isFaulty()) OK(hipFree(values));
  EXPECT(hipMemcpy(values, &read, 4, hipMemcpyHostToDevice) == (isFaulty() ? hipErrorInvalidValue : hipSuccess));
  if (!isFaulty()) OK(hipFree(values));
}

SCENARIO(freeTwice) {
  const Buffer buffer;
  if (isFaulty()) OK(hipFree(buffer));
}

SCENARIO(freeInside) {
  int* values;
  OK(hipMalloc(&values, kBytes));
  if (isFaulty()) EXPECT(hipFree(values + 1) == hipErrorInvalidValue);
  OK(hipFree(values));
}

SCENARIO(copyOverruns) {
  const Buffer buffer;
  const std::vector<int> from(kCount);
  EXPECT(hipMemcpy(buffer + (isFaulty() ? 1 : 0), from.data(), kBytes, hipMemcpyHostToDevice) ==
         (isFaulty() ? hipErrorInvalidValue : hipSuccess));
}

__device__ int table[4];

SCENARIO(symbolOverruns) {
  const int from[4] = {};
  EXPECT(hipMemcpyToSymbol(table, from, sizeof from, isFaulty() ? 4 : 0) == (isFaulty() ? hipErrorInvalidValue : hipSuccess));
}

SCENARIO(hostPointer) {
  std::vector<int> own(kCount, 5);
  if (!isFaulty()) OK(hipHostRegister(own.data(), kBytes, 0));
  put<<<1, kCount>>>(own.data(), 6);
  OK(hipGetLastError());
  const hipError_t expected = isFaulty() ? hipErrorIllegalAddress : hipSuccess;
  EXPECT(hipDeviceSynchronize() == expected && own[0] == (isFaulty() ? 5 : 6));
  // The error stays until a reset.
  EXPECT(hipGetLastError() == expected && hipGetLastError() == expected && hipStreamQuery(nullptr) == expected);
  OK(hipDeviceReset());
  put<<<1, kCount>>>(Buffer(), 7);
  OK(hipDeviceSynchronize());
}

SCENARIO(neverSet) {
  const Buffer first, second, third;
  put<<<1, isFaulty() ? kCount - 1 : kCount>>>(first, 1);
  OK(hipMemcpy(second, first, kBytes, hipMemcpyDeviceToDevice));
  move<<<1, kCount>>>(third, second);
}

SCENARIO(streamsRace) {
  const Buffer first, second;
  const hipStream_t writer = newStream(), reader = newStream();
  hipEvent_t written;
  OK(hipEventCreate(&written));
  put<<<1, kCount, 0, writer>>>(first, 1);
  OK(hipEventRecord(written, writer));
  if (!isFaulty()) OK(hipStreamWaitEvent(reader, written, 0));
  move<<<1, kCount, 0, reader>>>(second, first);
}

SCENARIO(nullStreamRaces) {
  const Buffer buffer;
  hipStream_t stream;
  OK(hipStreamCreateWithFlags(&stream, isFaulty() ? hipStreamNonBlocking : hipStreamDefault));
  put<<<1, kCount, 0, stream>>>(buffer, 1);
  int read;
  OK(hipMemcpy(&read, buffer, 4, hipMemcpyDeviceToHost));
}

SCENARIO(branchesRace) {
  const Buffer first, second;
  hipGraph_t graph;
  hipGraphNode_t root, fill, copy;
  const hipMemsetParams zeros{first, 4, 1, 0, 0, kCount};
  OK(hipGraphCreate(&graph, 0));
  OK(hipGraphAddEmptyNode(&root, graph, nullptr, 0));
  OK(hipGraphAddMemsetNode(&fill, graph, &root, 1, &zeros));
  OK(hipGraphAddMemcpyNode1D(&copy, graph, isFaulty() ? &root : &fill, 1, second, first, kBytes, hipMemcpyDefault));
  hipGraphExec_t instance;
  OK(hipGraphInstantiateWithFlags(&instance, graph, 0));
  OK(hipGraphLaunch(instance, nullptr));
}

SCENARIO(hostRaces) {
  int* values;
  OK(hipMallocManaged(&values, kBytes));
  put<<<1, kCount>>>(values, 8);
  if (!isFaulty()) OK(hipDeviceSynchronize());
  std::printf("%d\n", values[3]);
  OK(hipFree(values));
}

SCENARIO(hostRacesWithCopy) {
  const Buffer buffer;
  int* pinned;
  OK(hipHostMalloc(&pinned, kBytes));
  OK(hipMemcpyAsync(buffer, pinned, kBytes, hipMemcpyHostToDevice, nullptr));
  if (!isFaulty()) OK(hipStreamSynchronize(nullptr));
  pinned[0] = 1;
  OK(hipHostFree(pinned));
}

SCENARIO(blockTooLarge) {
  insist<<<1, isFaulty() ? 2048 : 1024>>>(0);
  EXPECT(hipGetLastError() == (isFaulty() ? hipErrorInvalidConfiguration : hipSuccess));
}

SCENARIO(staleStream) {
  const hipStream_t stream = newStream();
  if (isFaulty()) OK(hipStreamDestroy(stream));
  newStream();
  EXPECT((hipStreamSynchronize(stream) == hipSuccess) != isFaulty());
}

SCENARIO(wrongDirection) {
  int value = 0;
  OK(hipMemcpy(Buffer(), &value, 4, isFaulty() ? hipMemcpyDeviceToHost : hipMemcpyHostToDevice));
}

SCENARIO(waitsInCapture) {
  const hipStream_t stream = newStream();
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  if (isFaulty()) EXPECT(hipStreamSynchronize(stream) == hipErrorStreamCaptureUnsupported);
  hipGraph_t graph;
  EXPECT(hipStreamEndCapture(stream, &graph) == (isFaulty() ? hipErrorStreamCaptureInvalidated : hipSuccess));
}

SCENARIO(assertion) {
  insist<<<1, 1>>>(isFaulty());
  EXPECT(hipDeviceSynchronize() == (isFaulty() ? hipErrorAssert : hipSuccess));
}

SCENARIO(leak) {
  void* lost;
  OK(hipMalloc(&lost, 1000));
  if (!isFaulty()) OK(hipFree(lost));
}

int main(int argc, char** argv) { return runScenario(argc, argv); }
