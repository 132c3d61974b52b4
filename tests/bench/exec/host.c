// The OpenCL program that the benchmark of `lockstep exec` runs, there and on PoCL. It prints one figure.
#include <sys/resource.h>
#include <time.h>

#include "../../opencl/programs/host.h"

static char** arguments;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

static double peakBytes(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return 1024.0 * usage.ru_maxrss;
}

/// The seconds of one launch and its wait.
static void empty(void) {
  enum { kRounds = 20000 };
  cl_kernel kernel = newKernel("kernel void k() {}", "");
  double start = 0;
  // PoCL compiles at the first launch.
  for (int round = -1; round < kRounds; ++round) {
    if (round == 0) start = now();
    launch(queue, kernel, 1);
    OK(clFinish(queue));
  }
  printf("%g\n", (now() - start) / kRounds);
}

/// Runs the given source on so many work-items, in groups of 256, with a buffer of ones.
static void given(void) {
  const size_t items = atol(arguments[1]), local = 256;
  const int one = 1;
  cl_kernel kernel = newKernel(arguments[0], "");
  cl_mem buffer = newBuffer(0, items * sizeof one, NULL);
  OK(clEnqueueFillBuffer(queue, buffer, &one, sizeof one, 0, items * sizeof one, 0, NULL, NULL));
  setBuffer(kernel, 0, buffer);
  OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &local, 0, NULL, NULL));
  OK(clFinish(queue));
}

/// The peak bytes of a program whose kernel writes buffers of so many bytes together.
static void peak(void) {
  enum { kBuffers = 4 };
  const size_t bytes = atol(arguments[0]) / kBuffers;
  cl_kernel kernel =
      newKernel("kernel void k(global uint4* a) { a[get_global_id(0)] = get_global_id(0); }", "");
  for (int i = 0; i < kBuffers; ++i) {
    cl_mem buffer = newBuffer(0, bytes, NULL);
    setBuffer(kernel, 0, buffer);
    launch(queue, kernel, bytes / 16);
    const cl_uint* mapped =
        clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, bytes, 0, NULL, NULL, NULL);
    EXPECT(mapped[bytes / 4 - 1], bytes / 16 - 1);
  }
  printf("%.0f\n", peakBytes());
}

/// The peak bytes after so many rounds of allocate, launch and free.
static void rounds(void) {
  cl_kernel kernel = newKernel("kernel void k(global int* a) { a[get_global_id(0)] = 1; }", "");
  const size_t items = 64;
  for (long round = atol(arguments[0]); round != 0; --round) {
    cl_mem buffer = newBuffer(0, 256 + round % 97 * 64, NULL);
    cl_event event;
    setBuffer(kernel, 0, buffer);
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, &event));
    OK(clReleaseEvent(event));
    OK(clReleaseMemObject(buffer));
  }
  printf("%.0f\n", peakBytes());
}

int main(int argc, char** argv) {
  const Scenario scenarios[] = {{"empty", empty}, {"given", given}, {"peak", peak}, {"rounds", rounds}};
  arguments = argv + 2;
  return runScenario(argv[1], scenarios, COUNT(scenarios));
}
