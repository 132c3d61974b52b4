// Correct uses of the API, each of which checks its own results.
#include <dlfcn.h>
#include <hip/hip_ext.h>
#include <hip/hiprtc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <numeric>
#include <thread>
#include <vector>

#include "scenarios.h"

// It needs the runtime's header first.
#include <hip/hip_cooperative_groups.h>

using Ints = std::vector<int>;
constexpr int kCount = 128;
constexpr std::size_t kBytes = kCount * sizeof(int);

__global__ void add(int* values, int step) { values[blockIdx.x * blockDim.x + threadIdx.x] += step; }
__global__ void sum(int* out, const int* a, const int* b) { out[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x]; }

static int* filled(int value) {
  int* values;
  OK(hipMalloc(&values, kBytes));
  OK(hipMemsetD32(values, value, kCount));
  return values;
}

/// It also frees them.
static bool allAre(int* values, int value) {
  Ints read(kCount);
  OK(hipMemcpy(read.data(), values, kBytes, hipMemcpyDefault));
  OK(hipFree(values));
  return read == Ints(kCount, value);
}

static hipStream_t newStream(unsigned flags = hipStreamNonBlocking) {
  hipStream_t stream;
  OK(hipStreamCreateWithFlags(&stream, flags));
  return stream;
}

struct Mixed {
  char small;
  double wide;
  int* pointer;
};

__global__ void takeMany(char c, Mixed mixed, short s, int3 three, bool yes) {
  const int place = ((blockIdx.z * gridDim.y + blockIdx.y) * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  mixed.pointer[place] = yes ? c + mixed.small + int(mixed.wide) + s + three.z : 0;
}

SCENARIO(arguments) {
  int* values = filled(0);
  takeMany<<<dim3(1, 2, 4), dim3(8, 2)>>>(1, {20, 300.5, values}, 4000, make_int3(0, 0, 50000), true);
  EXPECT(allAre(values, 54321));
}

SCENARIO(hostMemory) {
  int *pinned, *managed, *mapped;
  Ints own(kCount, 100);
  OK(hipHostMalloc(&pinned, kBytes));
  OK(hipMallocManaged(&managed, kBytes));
  OK(hipHostRegister(own.data(), kBytes, 0));
  OK(hipHostGetDevicePointer(reinterpret_cast<void**>(&mapped), own.data(), 0));
  std::iota(pinned, pinned + kCount, 0);
  OK(hipMemPrefetchAsync(managed, kBytes, 0));
  sum<<<1, kCount>>>(managed, pinned, mapped);
  OK(hipDeviceSynchronize());
  EXPECT(managed[0] == 100 && managed[kCount - 1] == 99 + kCount);
  hipPointerAttribute_t it;
  OK(hipPointerGetAttributes(&it, managed + 1));
  EXPECT(it.isManaged && it.devicePointer == managed + 1);
  OK(hipPointerGetAttributes(&it, pinned));
  EXPECT(!it.isManaged && it.memoryType == hipMemoryTypeHost);
  OK(hipHostUnregister(own.data()));
  EXPECT(hipPointerGetAttributes(&it, own.data()) == hipErrorInvalidValue);
  void* vast;
  EXPECT(hipMalloc(&vast, ~std::size_t{0}) == hipErrorOutOfMemory && !vast);
  OK(hipHostFree(pinned));
  OK(hipFree(managed));
}

SCENARIO(boxes) {
  char cube[4][5][6], back[4][5][6];
  std::iota(&cube[0][0][0], &cube[0][0][0] + sizeof cube, 0);
  hipPitchedPtr box;
  OK(hipMalloc3D(&box, {6, 5, 4}));
  OK(hipMemset3D(box, -1, {6, 5, 4}));
  const hipMemcpy3DParms in{nullptr, {1, 2, 1}, {cube, 6, 6, 5}, nullptr, {3, 0, 2}, box, {3, 2, 2}, hipMemcpyHostToDevice};
  OK(hipMemcpy3D(&in));
  OK(hipMemset2D(box.ptr, box.pitch, -2, 2, 3));
  OK(hipMemcpy2D(back, 6, box.ptr, box.pitch, 6, 20, hipMemcpyDeviceToHost));
  for (int i = 0; i < 120; ++i) {
    const int z = i / 30, y = i / 6 % 5, x = i % 6;
    EXPECT(back[z][y][x] == (z >= 2 && y < 2 && x >= 3 ? cube[z - 1][y + 2][x - 2] : z == 0 && y < 3 && x < 2 ? -2 : -1));
  }
  char one = 0;
  const HIP_MEMCPY3D out{4, 1, 3, 0, hipMemoryTypeDevice, nullptr, box.ptr, nullptr, unsigned(box.pitch), 5,
                         0, 0, 0, 0, hipMemoryTypeHost, &one, nullptr, nullptr, 1, 1, 1, 1, 1};
  OK(hipDrvMemcpy3D(&out));
  EXPECT(one == cube[2][3][2]);
  OK(hipFree(box.ptr));
}

__constant__ int factors[4];
__device__ int total = 5;
__managed__ int shared = 7;

__global__ void useVariables() { shared += total += factors[2]; }

SCENARIO(symbols) {
  const int thirty = 30;
  OK(hipMemcpyToSymbol(factors, &thirty, 4, 8));
  shared += 100;
  useVariables<<<1, 1>>>();
  int read;
  OK(hipMemcpyFromSymbol(&read, total, 4));
  EXPECT(read == 35 && shared == 142);
  void* address;
  std::size_t size;
  OK(hipGetSymbolAddress(&address, factors));
  OK(hipGetSymbolSize(&size, factors));
  OK(hipMemcpyDtoH(&read, static_cast<int*>(address) + 2, 4));
  EXPECT(read == 30 && size == 16);
}

SCENARIO(streams) {
  int* values = filled(0);
  const hipStream_t first = newStream(), second = newStream(), blocking = newStream(hipStreamDefault);
  hipEvent_t start, stop;
  OK(hipEventCreate(&start));
  OK(hipEventCreate(&stop));
  add<<<1, kCount, 0, first>>>(values, 1);
  OK(hipEventRecord(start, first));
  OK(hipStreamWaitEvent(second, start, 0));
  hipExtLaunchKernelGGL(add, 1, kCount, 0, second, nullptr, stop, 0, values, 2);
  OK(hipEventSynchronize(stop));
  float milliseconds;
  OK(hipEventElapsedTime(&milliseconds, start, stop));
  EXPECT(milliseconds > 0);
  // The null stream orders these.
  add<<<1, kCount, 0, blocking>>>(values, 4);
  add<<<1, kCount>>>(values, 8);
  add<<<1, kCount, 0, hipStreamPerThread>>>(values, 16);
  static int calls;
  OK(hipStreamAddCallback(nullptr, [](hipStream_t, hipError_t status, void*) { calls += status == hipSuccess; }, nullptr, 0));
  EXPECT(allAre(values, 31) && calls == 1);
  OK(hipStreamDestroy(first));
}

SCENARIO(pools) {
  const hipStream_t stream = newStream();
  hipMemPool_t pool;
  OK(hipDeviceGetDefaultMemPool(&pool, 0));
  int *values, *result = filled(0);
  OK(hipMallocAsync(reinterpret_cast<void**>(&values), kBytes, stream));
  OK(hipMemsetD32Async(values, 21, kCount, stream));
  sum<<<1, kCount, 0, stream>>>(result, values, values);
  OK(hipFreeAsync(values, stream));
  OK(hipStreamSynchronize(stream));
  std::uint64_t used, most;
  OK(hipMemPoolGetAttribute(pool, hipMemPoolAttrUsedMemCurrent, &used));
  OK(hipMemPoolGetAttribute(pool, hipMemPoolAttrUsedMemHigh, &most));
  EXPECT(allAre(result, 42) && used == 0 && most == kBytes);
}

SCENARIO(graphs) {
  int *values = filled(0), step = 3, calls = 0;
  hipGraph_t graph;
  hipGraphNode_t kernel, fill, host;
  OK(hipGraphCreate(&graph, 0));
  void* arguments[] = {&values, &step};
  hipKernelNodeParams launch{kCount, nullptr, reinterpret_cast<void*>(add), 1, arguments, 0};
  const hipMemsetParams tens{values, 4, 1, 0, 10, kCount};
  const hipHostNodeParams count{[](void* it) { ++*static_cast<int*>(it); }, &calls};
  OK(hipGraphAddKernelNode(&kernel, graph, nullptr, 0, &launch));
  OK(hipGraphAddMemsetNode(&fill, graph, nullptr, 0, &tens));
  OK(hipGraphAddDependencies(graph, &fill, &kernel, 1));
  OK(hipGraphAddHostNode(&host, graph, &kernel, 1, &count));
  hipGraphNodeType type;
  OK(hipGraphNodeGetType(fill, &type));
  EXPECT(type == hipGraphNodeTypeMemset);
  hipGraphExec_t instance;
  OK(hipGraphInstantiate(&instance, graph, nullptr, nullptr, 0));
  step = 1000;
  OK(hipGraphKernelNodeSetParams(kernel, &launch));
  const auto result = [&] {
    int last;
    OK(hipGraphLaunch(instance, nullptr));
    OK(hipMemcpy(&last, values + kCount - 1, 4, hipMemcpyDeviceToHost));
    return last;
  };
  EXPECT(result() == 13);
  hipGraphExecUpdateResult how;
  OK(hipGraphExecUpdate(instance, graph, &host, &how));
  EXPECT(result() == 1010);
  step = 5;
  OK(hipGraphExecKernelNodeSetParams(instance, kernel, &launch));
  OK(hipGraphDestroy(graph));
  EXPECT(result() == 15 && calls == 3 && allAre(values, 15));
}

SCENARIO(capture) {
  int *a = filled(0), *b = filled(0), *spare;
  const hipStream_t main = newStream(), side = newStream();
  hipEvent_t event;
  OK(hipEventCreate(&event));
  OK(hipStreamBeginCapture(main, hipStreamCaptureModeGlobal));
  OK(hipMallocAsync(reinterpret_cast<void**>(&spare), kBytes, main));
  OK(hipEventRecord(event, main));
  OK(hipStreamWaitEvent(side, event, 0));
  add<<<1, kCount, 0, main>>>(a, 1);
  add<<<1, kCount, 0, side>>>(b, 10);
  OK(hipEventRecord(event, side));
  OK(hipStreamWaitEvent(main, event, 0));
  sum<<<1, kCount, 0, main>>>(spare, a, b);
  OK(hipMemcpyAsync(a, spare, kBytes, hipMemcpyDeviceToDevice, main));
  OK(hipFreeAsync(spare, main));
  hipGraph_t graph;
  OK(hipStreamEndCapture(main, &graph));
  std::size_t edges;
  OK(hipGraphGetEdges(graph, nullptr, nullptr, &edges));
  hipGraphExec_t instance;
  OK(hipGraphInstantiateWithFlags(&instance, graph, 0));
  OK(hipGraphLaunch(instance, side));
  OK(hipGraphLaunch(instance, main));
  OK(hipStreamSynchronize(main));
  EXPECT(edges == 6 && allAre(a, 32) && allAre(b, 20));
  OK(hipGraphExecDestroy(instance));
  OK(hipGraphDestroy(graph));
}

SCENARIO(ownStream) {
  int *to = filled(0), *from = filled(4);
  OK(hipStreamBeginCapture(hipStreamPerThread, hipStreamCaptureModeThreadLocal));
  OK(hipMemcpyAsync_spt(to, from, kBytes, hipMemcpyDeviceToDevice, nullptr));
  hipGraph_t graph;
  OK(hipStreamEndCapture(hipStreamPerThread, &graph));
  std::size_t nodes;
  OK(hipGraphGetNodes(graph, nullptr, &nodes));
  EXPECT(nodes == 1 && allAre(to, 0) && allAre(from, 4));
}

__global__ void rotate(int* values) {
  const int own = blockIdx.x * blockDim.x + threadIdx.x;
  const int next = values[(own + 32) % kCount];
  cooperative_groups::this_grid().sync();
  values[own] = next;
}

SCENARIO(cooperation) {
  int* values;
  OK(hipMallocManaged(&values, kBytes));
  std::iota(values, values + kCount, 0);
  void* arguments[] = {&values};
  OK(hipLaunchCooperativeKernel(rotate, 4, 32, arguments, 0, nullptr));
  OK(hipDeviceSynchronize());
  for (int i = 0; i < kCount; ++i) EXPECT(values[i] == (i + 32) % kCount);
  OK(hipFree(values));
}

// Each block adds its number, and waits until all have. Its private and shared arrays must last meanwhile.
__global__ void meet(int* count, int* sums, int stop) {
  __shared__ int shared[kCount];
  volatile int own[8];
  shared[threadIdx.x] = own[threadIdx.x % 8] = blockIdx.x;
  if (blockIdx.x == stop) __builtin_trap();
  if (threadIdx.x == 0) atomicAdd(count, 1);
  do __syncthreads();
  while (__syncthreads_or(atomicAdd(count, 0) < min(int(gridDim.x), 64)));
  atomicAdd(&sums[threadIdx.x], shared[kCount - 1 - threadIdx.x] + own[threadIdx.x % 8]);
}

SCENARIO(blocksMeet) {
  int resident, units;
  OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&resident, meet, kCount, 0));
  OK(hipDeviceGetAttribute(&units, hipDeviceAttributeMultiprocessorCount, 0));
  EXPECT(resident * units == 64);
  for (const int blocks : {3, 64, 400}) {
    int* sums = filled(0);
    meet<<<blocks, kCount>>>(filled(0), sums, -1);
    EXPECT(allAre(sums, blocks * (blocks - 1)));
  }
  if (argument.empty()) return;
  meet<<<64, kCount>>>(filled(0), filled(0), std::stoi(argument));
  EXPECT(hipDeviceSynchronize() == hipErrorLaunchFailure);
}

struct Mailbox {
  volatile int* words;
};

// Answers the host's word with the next number, or faults if it is negative.
__global__ void answer(Mailbox box) {
  while (box.words[0] == 0) {}
  if (box.words[0] < 0) __builtin_trap();
  box.words[1] = box.words[0] + 1;
}

SCENARIO(waitsForHost) {
  int* pinned;
  OK(hipHostMalloc(&pinned, 2 * sizeof(int)));
  volatile int* words = pinned;
  hipStream_t stream, idle;
  OK(hipStreamCreate(&stream));
  OK(hipStreamCreate(&idle));
  hipEvent_t before, after;
  OK(hipEventCreate(&before));
  OK(hipEventCreate(&after));
  words[0] = words[1] = 0;
  OK(hipEventRecord(before, stream));
  answer<<<1, 1, 0, stream>>>({words});
  OK(hipGetLastError());
  OK(hipEventRecord(after, stream));
  EXPECT(hipStreamQuery(stream) == hipErrorNotReady && hipStreamQuery(nullptr) == hipErrorNotReady);
  EXPECT(hipEventQuery(after) == hipErrorNotReady);
  OK(hipGetLastError());
  OK(hipStreamQuery(idle));
  OK(hipStreamSynchronize(idle));
  OK(hipEventQuery(before));
  if (const pid_t child = fork(); child == 0) {
    std::exit(0);
  } else {
    EXPECT(waitpid(child, nullptr, 0) == child);
  }
  words[0] = 41;
  while (hipEventQuery(after) == hipErrorNotReady) std::this_thread::yield();
  EXPECT(words[1] == 42);
  float milliseconds;
  OK(hipEventElapsedTime(&milliseconds, before, after));
  EXPECT(milliseconds > 0);

  words[0] = 0;
  answer<<<1, 1>>>({words});
  words[0] = argument.empty() ? 6 : -1;
  int copied = 0;
  const hipError_t result = hipMemcpy(&copied, pinned + 1, sizeof copied, hipMemcpyDefault);
  EXPECT(argument.empty() ? result == hipSuccess && copied == 7 : result == hipErrorLaunchFailure);
}

__global__ __launch_bounds__(256) void reverse(int* values) {
  __shared__ int fixed[kCount];
  extern __shared__ int dynamic[];
  fixed[threadIdx.x] = threadIdx.x;
  dynamic[threadIdx.x] = warpSize - threadIdx.x;
  __syncthreads();
  values[threadIdx.x] = fixed[kCount - 1 - threadIdx.x] + dynamic[kCount - 1 - threadIdx.x];
}

SCENARIO(properties) {
  std::size_t free, total;
  void* byte;
  OK(hipMalloc(&byte, 1));
  OK(hipMemGetInfo(&free, &total));
  EXPECT(total - free >= 256);
  OK(hipFree(byte));
  hipDeviceProp_t it;
  OK(hipGetDeviceProperties(&it, 0));
  int* values = filled(0);
  reverse<<<1, kCount, kBytes>>>(values);
  EXPECT(allAre(values, it.warpSize));
  hipFuncAttributes kernel;
  OK(hipFuncGetAttributes(&kernel, reinterpret_cast<void*>(reverse)));
  EXPECT(kernel.sharedSizeBytes == kBytes && kernel.maxThreadsPerBlock == 256);
  int groups, size;
  OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&groups, reverse, 64, it.sharedMemPerBlock / 3));
  EXPECT(groups == 2);
  OK(hipOccupancyMaxPotentialBlockSize(&groups, &size, reverse));
  EXPECT(size == 256 && groups == it.multiProcessorCount * it.maxThreadsPerMultiProcessor / size);
  std::puts(it.gcnArchName);
}

SCENARIO(threads) {
  std::vector<std::thread> all;
  for (int step = 1; step <= 4; ++step) {
    all.emplace_back([step] {
      int* values = filled(0);
      for (int i = 0; i < 50; ++i) add<<<2, kCount / 2, 0, hipStreamPerThread>>>(values, step);
      EXPECT(allAre(values, 50 * step));
    });
  }
  for (std::thread& thread : all) thread.join();
}

SCENARIO(forks) {
  int* values = filled(1);
  add<<<2, kCount / 2>>>(values, 1);
  const pid_t child = fork();
  add<<<2, kCount / 2>>>(values, child == 0 ? 10 : 20);
  EXPECT(allAre(values, child == 0 ? 12 : 22));
  if (child == 0) std::exit(0);
  int status;
  EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

SCENARIO(exitsWhileBusy) {
  static struct Late {
    ~Late() { EXPECT(allAre(values, 9)); }
    int* values = filled(9);
  } late;
  std::thread([] {
    while (hipStreamSynchronize(hipStreamPerThread) == hipSuccess) std::this_thread::yield();
  }).detach();
}

SCENARIO(plugin) {
  for (int round = 0; round < 2; ++round) {
    void* library = dlopen(argument.c_str(), RTLD_NOW);
    EXPECT(library);
    int* values = filled(6);
    reinterpret_cast<void (*)(int*, int)>(dlsym(library, "scaleAll"))(values, kCount);
    EXPECT(allAre(values, 42) && dlclose(library) == 0);
  }
}

SCENARIO(modules) {
  hipModule_t module;
  hipFunction_t scale;
  OK(hipModuleLoad(&module, argument.c_str()));
  EXPECT(hipModuleGetFunction(&scale, module, "absent") == hipErrorNotFound);
  OK(hipModuleGetFunction(&scale, module, "scale"));
  void* factor;
  OK(hipModuleGetGlobal(&factor, nullptr, module, "factor"));
  int* values = filled(1);
  void* arguments[] = {&values};
  OK(hipModuleLaunchKernel(scale, 2, 1, 1, kCount / 2, 1, 1, 0, nullptr, arguments, nullptr));
  OK(hipMemsetD32(factor, 3, 1));
  std::size_t size = sizeof values;
  void* extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &values, HIP_LAUNCH_PARAM_BUFFER_SIZE, &size, HIP_LAUNCH_PARAM_END};
  OK(hipExtModuleLaunchKernel(scale, kCount, 1, 1, 32, 1, 1, 0, nullptr, nullptr, extra));
  EXPECT(allAre(values, 21));
  OK(hipModuleUnload(module));
}

SCENARIO(compiles) {
  const char *name = "inner/step.h", *header = "constexpr int kStep = 40;", *option = "-DEXTRA=1";
  const char* source = R"(#include "inner/step.h"
    template <int N> __global__ void put(int* out) {
      out[threadIdx.x] = N + kStep + EXTRA;
      if (threadIdx.x == 0) printf("from %d\n", N);
    })";
  hiprtcProgram program;
  EXPECT(!hiprtcCreateProgram(&program, source, "put.cu", 1, &header, &name));
  EXPECT(!hiprtcAddNameExpression(program, "put<2>"));
  EXPECT(hiprtcCompileProgram(program, 0, nullptr) == HIPRTC_ERROR_COMPILATION);
  std::size_t size;
  EXPECT(!hiprtcGetProgramLogSize(program, &size));
  std::string text(size, 0);
  EXPECT(!hiprtcGetProgramLog(program, text.data()) && text.find("undeclared identifier 'EXTRA'") != text.npos);
  EXPECT(!hiprtcCompileProgram(program, 1, &option) && !hiprtcGetCodeSize(program, &size));
  text.resize(size);
  const char* symbol;
  EXPECT(!hiprtcGetCode(program, text.data()) && !hiprtcGetLoweredName(program, "put<2>", &symbol));
  EXPECT(symbol == std::string("_Z3putILi2EEvPi"));
  hipModule_t module;
  hipFunction_t put;
  OK(hipModuleLoadData(&module, text.data()));
  OK(hipModuleGetFunction(&put, module, symbol));
  int* values = filled(0);
  void* arguments[] = {&values};
  OK(hipModuleLaunchKernel(put, 1, 1, 1, kCount, 1, 1, 0, nullptr, arguments, nullptr));
  EXPECT(allAre(values, 43) && !hiprtcDestroyProgram(&program));
}

SCENARIO(lacks) {
  hipArray_t array;
  const hipChannelFormatDesc format = hipCreateChannelDesc<float>();
  for (int i = 0; i < 2; ++i) EXPECT(hipMallocArray(&array, &format, 8, 8) == hipErrorNotSupported);
  EXPECT(hipGetLastError() == hipErrorNotSupported);
}

SCENARIO(emptiesACopy) {
  int *to = filled(0), *from = filled(1);
  hipGraph_t graph;
  hipGraphNode_t node;
  OK(hipGraphCreate(&graph, 0));
  OK(hipGraphAddMemcpyNode1D(&node, graph, nullptr, 0, to, from, kBytes, hipMemcpyDefault));
  EXPECT(hipGraphMemcpyNodeSetParams1D(node, to, from, 0, hipMemcpyDefault) == hipErrorInvalidValue);
}

SCENARIO(hasNoCode) {
  add<<<1, 1>>>(filled(0), 1);
  EXPECT(hipGetLastError() == hipErrorNoBinaryForGpu);
}

int main(int argc, char** argv) { return runScenario(argc, argv); }
