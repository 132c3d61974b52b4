// What the OpenCL host programs share. Each runs the scenario that its first argument names.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define EXPECT(actual, expected) expect((long)(actual), (long)(expected), #actual, __LINE__)
#define OK(call) EXPECT(call, CL_SUCCESS)

typedef struct {
  const char* name;
  void (*run)(void);
} Scenario;

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static void expect(long actual, long expected, const char* text, int line) {
  if (actual == expected) return;
  printf("line %d: %s is %ld, not %ld\n", line, text, actual, expected);
  exit(2);
}

static cl_command_queue newQueue(cl_command_queue_properties properties) {
  cl_int status;
  cl_command_queue made = clCreateCommandQueue(context, device, properties, &status);
  OK(status);
  return made;
}

static cl_mem newBuffer(cl_mem_flags flags, size_t size, void* pointer) {
  cl_int status;
  cl_mem buffer = clCreateBuffer(context, flags, size, pointer, &status);
  OK(status);
  return buffer;
}

static cl_program fromSource(const char* source) {
  return clCreateProgramWithSource(context, 1, &source, NULL, NULL);
}

static const char* logOf(cl_program program) {
  static char text[1 << 16];
  OK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof text, text, NULL));
  return text;
}

static cl_program built(cl_program program, const char* options) {
  const cl_int status = clBuildProgram(program, 0, NULL, options, NULL, NULL);
  if (status != CL_SUCCESS) puts(logOf(program));
  OK(status);
  return program;
}

/// The kernel is called `k`.
static cl_kernel kernelIn(cl_program program) {
  cl_int status;
  cl_kernel kernel = clCreateKernel(program, "k", &status);
  OK(status);
  OK(clReleaseProgram(program));
  return kernel;
}

static cl_kernel newKernel(const char* source, const char* options) {
  return kernelIn(built(fromSource(source), options));
}

static void setBuffer(cl_kernel kernel, cl_uint index, cl_mem buffer) {
  OK(clSetKernelArg(kernel, index, sizeof buffer, &buffer));
}

static void launch(cl_command_queue on, cl_kernel kernel, size_t items) {
  OK(clEnqueueNDRangeKernel(on, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
}

static void readBack(cl_mem buffer, size_t size, void* into) {
  OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, into, 0, NULL, NULL));
}

static int runScenario(const char* name, const Scenario* scenarios, size_t count) {
  cl_platform_id platform;
  OK(clGetPlatformIDs(1, &platform, NULL));
  OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = newQueue(0);
  for (size_t i = 0; i < count; ++i) {
    if (strcmp(name, scenarios[i].name) != 0) continue;
    scenarios[i].run();
    return 0;
  }
  printf("there is no scenario %s\n", name);
  return 2;
}
