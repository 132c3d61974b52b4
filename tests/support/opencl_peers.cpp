#include "tests/support/opencl_peers.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

#include <cmath>
#include <ctime>

#include "jit/support/strings.h"
#include "sim/compare/workers.h"
#include "tests/support/example_kernels.h"

namespace lockstep::test {
namespace {

using Kind = sim::LaunchArgument::Kind;

#define CALL(function) reinterpret_cast<decltype(&(function))>(dlsym(library, #function))

void check(cl_int status) {
  if (status != CL_SUCCESS) throw std::runtime_error(cat("OpenCL error ", status));
}

/// The process ends straight after, so nothing is released.
double run(void* library, const std::string& source, sim::Launch& launch, unsigned rounds) {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  check(CALL(clGetPlatformIDs)(1, &platform, nullptr));
  check(CALL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
  cl_context context = CALL(clCreateContext)(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = CALL(clCreateCommandQueue)(context, device, 0, nullptr);
  const char* text = source.c_str();
  cl_program program = CALL(clCreateProgramWithSource)(context, 1, &text, nullptr, nullptr);
  check(CALL(clBuildProgram)(program, 1, &device, "", nullptr, nullptr));
  cl_kernel kernel = CALL(clCreateKernel)(program, launch.kernel.c_str(), nullptr);

  std::vector<std::pair<cl_mem, std::vector<u8>*>> buffers;
  for (u32 i = 0; i < launch.arguments.size(); ++i) {
    const Kind kind = launch.arguments[i].kind;
    std::vector<u8>& bytes = launch.arguments[i].bytes;
    if (kind == Kind::Buffer) {
      buffers.emplace_back(CALL(clCreateBuffer)(context, CL_MEM_READ_WRITE, bytes.size(), nullptr, nullptr),
                           &bytes);
      check(CALL(clSetKernelArg)(kernel, i, sizeof(void*), static_cast<void*>(&buffers.back().first)));
    } else {
      check(CALL(clSetKernelArg)(kernel, i, kind == Kind::Local ? launch.arguments[i].size : bytes.size(),
                                 kind == Kind::Local ? nullptr : bytes.data()));
    }
  }
  const sim::Grid& grid = launch.grid;
  const std::array<std::size_t, 3> global{grid.global[0], grid.global[1], grid.global[2]};
  const std::array<std::size_t, 3> local{grid.local[0], grid.local[1], grid.local[2]};
  double least = HUGE_VAL;
  for (unsigned round = 0; round < rounds; ++round) {
    for (const auto& [memory, bytes] : buffers)
      check(CALL(clEnqueueWriteBuffer)(queue, memory, CL_TRUE, 0, bytes->size(), bytes->data(), 0, nullptr,
                                       nullptr));
    const std::clock_t start = std::clock();
    check(CALL(clEnqueueNDRangeKernel)(queue, kernel, grid.dimensions, nullptr, global.data(), local.data(),
                                       0, nullptr, nullptr));
    check(CALL(clFinish)(queue));
    least = std::min(least, static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  }
  for (const auto& [memory, bytes] : buffers)
    check(CALL(clEnqueueReadBuffer)(queue, memory, CL_TRUE, 0, bytes->size(), bytes->data(), 0, nullptr,
                                    nullptr));
  return least;
}

}  // namespace

PeerRun runOnPeer(Peer peer, const std::string& source, const sim::Launch& launch, unsigned rounds) {
  PeerRun result;
  const compare::Ending ending = compare::runIsolated(
      [&](const compare::Worker& worker) {
        setenv("OCLGRIND_NUM_THREADS", "1", 1);
        if (peer == Peer::OclgrindWithChecks) {
          // These are what its flags --data-races and --uninitialized set.
          setenv("OCLGRIND_DATA_RACES", "1", 1);
          setenv("OCLGRIND_UNINITIALIZED", "1", 1);
        }
        setenv("POCL_MAX_PTHREAD_COUNT", "1", 1);
        setenv("OCL_ICD_VENDORS", "pocl.icd", 1);
        void* library =
            dlopen(peer == Peer::Pocl ? "libOpenCL.so.1" : "/usr/lib/oclgrind/liboclgrind-rt.so", RTLD_NOW);
        if (library == nullptr) throw std::runtime_error(dlerror());
        sim::Launch copy = launch;
        const double seconds = run(library, source, copy, rounds);
        worker.send({buffersOf(copy), cat(static_cast<u64>(seconds * 1e9))});
      },
      [&](const compare::Message& message) { result = {message[0], std::stod(message[1]) / 1e9}; });
  if (ending.kind != compare::Ending::Kind::Finished)
    throw std::runtime_error(cat("the peer failed on ", launch.kernel, ": ", ending.detail));
  return result;
}

}  // namespace lockstep::test
