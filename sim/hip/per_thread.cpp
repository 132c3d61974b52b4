// With `-fgpu-default-stream=per-thread`, the headers rename these calls. The null handle then means the
// thread's own stream.
#include "sim/hip/api.h"

namespace lockstep::sim::hip {
namespace {

class OnOwnStream {
 public:
  explicit OnOwnStream(const char* function = __builtin_FUNCTION())
      : call_(function), before_(std::exchange(Thread::current().defaultsToOwnStream, true)) {}
  OnOwnStream(const OnOwnStream&) = delete;
  OnOwnStream& operator=(const OnOwnStream&) = delete;
  ~OnOwnStream() { Thread::current().defaultsToOwnStream = before_; }

 private:
  host::Call call_;
  bool before_;
};

}  // namespace

extern "C" {

hipError_t hipEventRecord_spt(hipEvent_t event, hipStream_t stream) {
  const OnOwnStream scope;
  return hipEventRecord(event, stream);
}

hipError_t hipGraphLaunch_spt(hipGraphExec_t graph, hipStream_t stream) {
  const OnOwnStream scope;
  return hipGraphLaunch(graph, stream);
}

hipError_t hipLaunchCooperativeKernel_spt(const void* function, dim3 grid, dim3 block, void** arguments,
                                          unsigned shared, hipStream_t stream) {
  const OnOwnStream scope;
  return hipLaunchCooperativeKernel(function, grid, block, arguments, shared, stream);
}

hipError_t hipLaunchHostFunc_spt(hipStream_t stream, hipHostFn_t function, void* data) {
  const OnOwnStream scope;
  return hipLaunchHostFunc(stream, function, data);
}

hipError_t hipLaunchKernel_spt(const void* function, dim3 grid, dim3 block, void** arguments,
                               std::size_t shared, hipStream_t stream) {
  const OnOwnStream scope;
  return hipLaunchKernel(function, grid, block, arguments, shared, stream);
}

hipError_t hipMemcpy_spt(void* to, const void* from, std::size_t size, hipMemcpyKind kind) {
  const OnOwnStream scope;
  return hipMemcpy(to, from, size, kind);
}

hipError_t hipMemcpy2D_spt(void* to, std::size_t toPitch, const void* from, std::size_t fromPitch,
                           std::size_t width, std::size_t height, hipMemcpyKind kind) {
  const OnOwnStream scope;
  return hipMemcpy2D(to, toPitch, from, fromPitch, width, height, kind);
}

hipError_t hipMemcpy2DAsync_spt(void* to, std::size_t toPitch, const void* from, std::size_t fromPitch,
                                std::size_t width, std::size_t height, hipMemcpyKind kind,
                                hipStream_t stream) {
  const OnOwnStream scope;
  return hipMemcpy2DAsync(to, toPitch, from, fromPitch, width, height, kind, stream);
}

hipError_t hipMemcpy3D_spt(const hipMemcpy3DParms* copy) {
  const OnOwnStream scope;
  return hipMemcpy3D(copy);
}

hipError_t hipMemcpy3DAsync_spt(const hipMemcpy3DParms* copy, hipStream_t stream) {
  const OnOwnStream scope;
  return hipMemcpy3DAsync(copy, stream);
}

hipError_t hipMemcpyAsync_spt(void* to, const void* from, std::size_t size, hipMemcpyKind kind,
                              hipStream_t stream) {
  const OnOwnStream scope;
  return hipMemcpyAsync(to, from, size, kind, stream);
}

hipError_t hipMemcpyFromSymbol_spt(void* to, const void* symbol, std::size_t size, std::size_t offset,
                                   hipMemcpyKind kind) {
  const OnOwnStream scope;
  return hipMemcpyFromSymbol(to, symbol, size, offset, kind);
}

hipError_t hipMemcpyFromSymbolAsync_spt(void* to, const void* symbol, std::size_t size, std::size_t offset,
                                        hipMemcpyKind kind, hipStream_t stream) {
  const OnOwnStream scope;
  return hipMemcpyFromSymbolAsync(to, symbol, size, offset, kind, stream);
}

hipError_t hipMemcpyToSymbol_spt(const void* symbol, const void* from, std::size_t size, std::size_t offset,
                                 hipMemcpyKind kind) {
  const OnOwnStream scope;
  return hipMemcpyToSymbol(symbol, from, size, offset, kind);
}

hipError_t hipMemcpyToSymbolAsync_spt(const void* symbol, const void* from, std::size_t size,
                                      std::size_t offset, hipMemcpyKind kind, hipStream_t stream) {
  const OnOwnStream scope;
  return hipMemcpyToSymbolAsync(symbol, from, size, offset, kind, stream);
}

hipError_t hipMemset_spt(void* to, int value, std::size_t size) {
  const OnOwnStream scope;
  return hipMemset(to, value, size);
}

hipError_t hipMemset2D_spt(void* to, std::size_t pitch, int value, std::size_t width, std::size_t height) {
  const OnOwnStream scope;
  return hipMemset2D(to, pitch, value, width, height);
}

hipError_t hipMemset2DAsync_spt(void* to, std::size_t pitch, int value, std::size_t width, std::size_t height,
                                hipStream_t stream) {
  const OnOwnStream scope;
  return hipMemset2DAsync(to, pitch, value, width, height, stream);
}

hipError_t hipMemset3D_spt(hipPitchedPtr to, int value, hipExtent extent) {
  const OnOwnStream scope;
  return hipMemset3D(to, value, extent);
}

hipError_t hipMemset3DAsync_spt(hipPitchedPtr to, int value, hipExtent extent, hipStream_t stream) {
  const OnOwnStream scope;
  return hipMemset3DAsync(to, value, extent, stream);
}

hipError_t hipMemsetAsync_spt(void* to, int value, std::size_t size, hipStream_t stream) {
  const OnOwnStream scope;
  return hipMemsetAsync(to, value, size, stream);
}

hipError_t hipStreamAddCallback_spt(hipStream_t stream, hipStreamCallback_t callback, void* data,
                                    unsigned flags) {
  const OnOwnStream scope;
  return hipStreamAddCallback(stream, callback, data, flags);
}

hipError_t hipStreamBeginCapture_spt(hipStream_t stream, hipStreamCaptureMode mode) {
  const OnOwnStream scope;
  return hipStreamBeginCapture(stream, mode);
}

hipError_t hipStreamEndCapture_spt(hipStream_t stream, hipGraph_t* graph) {
  const OnOwnStream scope;
  return hipStreamEndCapture(stream, graph);
}

hipError_t hipStreamGetCaptureInfo_spt(hipStream_t stream, hipStreamCaptureStatus* status,
                                       unsigned long long* id) {
  const OnOwnStream scope;
  return hipStreamGetCaptureInfo(stream, status, id);
}

hipError_t hipStreamGetCaptureInfo_v2_spt(hipStream_t stream, hipStreamCaptureStatus* status,
                                          unsigned long long* id, hipGraph_t* graph,
                                          const hipGraphNode_t** nodes, std::size_t* count) {
  const OnOwnStream scope;
  return hipStreamGetCaptureInfo_v2(stream, status, id, graph, nodes, count);
}

hipError_t hipStreamGetFlags_spt(hipStream_t stream, unsigned* flags) {
  const OnOwnStream scope;
  return hipStreamGetFlags(stream, flags);
}

hipError_t hipStreamGetPriority_spt(hipStream_t stream, int* priority) {
  const OnOwnStream scope;
  return hipStreamGetPriority(stream, priority);
}

hipError_t hipStreamIsCapturing_spt(hipStream_t stream, hipStreamCaptureStatus* status) {
  const OnOwnStream scope;
  return hipStreamIsCapturing(stream, status);
}

hipError_t hipStreamQuery_spt(hipStream_t stream) {
  const OnOwnStream scope;
  return hipStreamQuery(stream);
}

hipError_t hipStreamSynchronize_spt(hipStream_t stream) {
  const OnOwnStream scope;
  return hipStreamSynchronize(stream);
}

hipError_t hipStreamWaitEvent_spt(hipStream_t stream, hipEvent_t event, unsigned flags) {
  const OnOwnStream scope;
  return hipStreamWaitEvent(stream, event, flags);
}
}

}  // namespace lockstep::sim::hip
