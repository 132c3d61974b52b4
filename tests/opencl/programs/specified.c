// What PoCL lacks or leaves open. The expected values are the specification's.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host.h"

enum { kItems = 200 };

/// Runs the body with `out` and the work-item's index `i`.
static const int* resultsOf(const char* outside, const char* body, size_t local) {
  static int results[kItems];
  char source[2000];
  snprintf(source, sizeof source, "%s\nkernel void k(global int* out) { int i = get_global_id(0); %s }",
           outside, body);
  cl_kernel kernel = newKernel(source, "-cl-std=CL3.0 -Werror");
  cl_mem out = newBuffer(0, sizeof results, NULL);
  setBuffer(kernel, 0, out);
  const size_t items = kItems;
  OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &local, 0, NULL, NULL));
  readBack(out, sizeof results, results);
  return results;
}

static void subGroups(void) {
  size_t lanes;
  const size_t local = 100;
  OK(clGetKernelSubGroupInfo(newKernel("kernel void k() {}", ""), device,
                             CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, sizeof local, &local, sizeof lanes,
                             &lanes, NULL));
  const int* out = resultsOf("",
                             "out[i] = sub_group_reduce_add(1) + 100 * sub_group_scan_exclusive_add(1) +"
                             "10000 * sub_group_broadcast(i, 1);",
                             local);
  for (int i = 0; i < kItems; ++i) {
    const int lane = i % local % lanes, rest = local - (i % local - lane);
    EXPECT(out[i], (rest < lanes ? rest : lanes) + 100 * lane + 10000 * (i - lane + 1));
  }
}

static void groupFunctions(void) {
  const int* out = resultsOf("#ifndef __opencl_c_work_group_collective_functions\n#error\n#endif",
                             "out[i] = work_group_scan_inclusive_add(2) + 1000 * work_group_reduce_max(i) +"
                             "1000000 * work_group_any(i == 150);",
                             100);
  for (int i = 0; i < kItems; ++i) EXPECT(out[i], 2 * (i % 100 + 1) + (i < 100 ? 99000 : 1199000));
}

static void genericPointers(void) {
  const int* out = resultsOf(
      "global int base = 7; int spaceOf(int* p) { return *p + (to_global(p) ? 100 : to_local(p) ? 200 : "
      "300); }",
      "local int shared[50]; int own = 9; shared[i % 50] = 8;"
      "out[i] = spaceOf(i % 3 == 0 ? (int*)&base : i % 3 == 1 ? (int*)&shared[i % 50] : (int*)&own);",
      50);
  for (int i = 0; i < kItems; ++i) EXPECT(out[i], 107 + 101 * (i % 3));
}

static void unevenGroups(void) {
  const int* out = resultsOf("",
                             "barrier(CLK_LOCAL_MEM_FENCE);"
                             "out[i] = get_local_size(0) + 1000 * get_enqueued_local_size(0) +"
                             "100000 * get_num_groups(0) + 1000000 * get_global_size(0);",
                             96);
  for (int i = 0; i < kItems; ++i) EXPECT(out[i], (i < 192 ? 96 : 8) + 200396000);
}

static void halvesAndDoubles(void) {
  // 2048 + i rounds to an even number in half, and 2^40 + i is exact in double.
  const int* out =
      resultsOf("#pragma OPENCL EXTENSION cl_khr_fp16 : enable",
                "out[i] = (int)((half)2048 + (half)i) + 10000 * (int)(0x1p40 + i - 0x1p40);", 100);
  for (int i = 0; i < kItems; ++i) EXPECT(out[i], 2048 + (i % 4 == 3 ? i + 1 : i & ~1) + 10000 * i);
}

/// Those that the device libraries get wrong.
static void builtIns(void) {
  const int* out = resultsOf(
      "",
      "int least = INT_MIN + i; ushort4 room; half* guard = (half*)&room; vstore_half(5.0f, 3, guard);"
      "vstorea_half3((float3)i, 0, guard);"
      "out[i] = (abs(least) / 0x40000000UL) + 10 * (abs_diff((int2)INT_MAX, (int2)least).y == UINT_MAX - i) +"
      "100 * (int)vload_half(3, guard) + 1000 * (convert_float_rtz(least) < -2e9f);",
      100);
  for (int i = 0; i < kItems; ++i) EXPECT(out[i], i == 0 ? 1512 : 1511);
}

static void atomics(void) {
  const int* out =
      resultsOf("global atomic_int total;",
                "local atomic_int count; if (i == 0) atomic_init(&count, 0); barrier(CLK_LOCAL_MEM_FENCE);"
                "atomic_fetch_add(&total, i); atomic_fetch_add_explicit(&count, 1, memory_order_relaxed, "
                "memory_scope_work_group);"
                "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); out[i] = 1000 * atomic_load(&total) + "
                "atomic_load(&count);",
                kItems);
  for (int i = 0; i < kItems; ++i) EXPECT(out[i], 19900200);
}

static void sharedMemory(void) {
  struct Node {
    struct Node* next;
    int value;
  }* nodes[3];
  for (int i = 0; i < 3; ++i) {
    nodes[i] = clSVMAlloc(context, CL_MEM_READ_WRITE, sizeof(struct Node), 0);
    OK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, nodes[i], sizeof(struct Node), 0, NULL, NULL));
    *nodes[i] = (struct Node){i == 0 ? NULL : nodes[i - 1], i + 1};
    OK(clEnqueueSVMUnmap(queue, nodes[i], 0, NULL, NULL));
  }
  const int forty = 40;
  OK(clEnqueueSVMMemFill(queue, &nodes[0]->value, &forty, sizeof forty, sizeof forty, 0, NULL, NULL));
  cl_kernel kernel = newKernel(
      "typedef struct Node { global struct Node* next; int value; } Node;"
      "kernel void k(global Node* head) { for (global Node* n = head->next; n; n = n->next) head->value += "
      "n->value; }",
      "-cl-std=CL2.0");
  OK(clSetKernelArgSVMPointer(kernel, 0, nodes[2]));
  OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof nodes, nodes));
  launch(queue, clCloneKernel(kernel, NULL), 1);
  int sum;
  OK(clEnqueueSVMMemcpy(queue, CL_TRUE, &sum, &nodes[2]->value, sizeof sum, 0, NULL, NULL));
  EXPECT(sum, 45);
  OK(clEnqueueSVMFree(queue, 3, (void**)nodes, NULL, NULL, 0, NULL, NULL));
}

static void note(cl_event event, cl_int status, void* place) { *(cl_int*)place = status; }

static void failedEvent(void) {
  int value = 1;
  const int other = 2;
  cl_mem buffer = newBuffer(CL_MEM_COPY_HOST_PTR, sizeof value, &value);
  cl_event gate = clCreateUserEvent(context, NULL), written;
  OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, sizeof other, &other, 1, &gate, &written));
  cl_int told = 0;
  OK(clSetEventCallback(written, CL_COMPLETE, note, &told));
  OK(clSetUserEventStatus(gate, -5));
  EXPECT(told < 0, 1);
  EXPECT(clWaitForEvents(1, &written), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  readBack(buffer, sizeof value, &value);
  EXPECT(value, 1);
}

static void longChain(void) {
  cl_command_queue loose = newQueue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl_event gate = clCreateUserEvent(context, NULL), before = gate, after;
  int last = 0;
  cl_mem buffer = newBuffer(0, sizeof last, NULL);
  for (int i = 1; i <= 50000; ++i, before = after)
    OK(clEnqueueFillBuffer(loose, buffer, &i, sizeof i, 0, sizeof i, 1, &before, &after));
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  OK(clFinish(loose));
  readBack(buffer, sizeof last, &last);
  EXPECT(last, 50000);
}

static void manyRounds(void) {
  cl_kernel kernel = newKernel("kernel void k(global int* a) { *a = 1; }", "");
  struct rusage before, after;
  getrusage(RUSAGE_SELF, &before);
  for (int round = 0; round < 10000; ++round) {
    cl_mem buffer = newBuffer(0, 16384 + round, NULL);
    setBuffer(kernel, 0, buffer);
    launch(queue, kernel, 1);
    OK(clReleaseMemObject(buffer));
  }
  getrusage(RUSAGE_SELF, &after);
  EXPECT((after.ru_maxrss - before.ru_maxrss) / (32 << 10), 0);
}

static void shiftIn(cl_mem buffer, void* digit) {
  static int digits;
  printf("%d\n", digits = 10 * digits + (int)(size_t)digit);
}

/// Prints 0, 2 and 21.
static void destructors(void) {
  cl_mem buffer = newBuffer(0, 256, NULL);
  const cl_buffer_region region = {128, 128};
  cl_mem part = clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
  OK(clSetMemObjectDestructorCallback(buffer, shiftIn, (void*)1));
  OK(clSetMemObjectDestructorCallback(buffer, shiftIn, (void*)2));
  OK(clReleaseMemObject(buffer));
  shiftIn(NULL, NULL);
  OK(clReleaseMemObject(part));
}

static void forks(void) {
  int value = 5;
  cl_mem buffer = newBuffer(CL_MEM_COPY_HOST_PTR, sizeof value, &value);
  cl_kernel kernel = newKernel("kernel void k(global int* a) { *a *= 2; }", "");
  setBuffer(kernel, 0, buffer);
  launch(queue, kernel, 1);
  const pid_t child = fork();
  if (child == 0) launch(queue, kernel, 1);
  readBack(buffer, sizeof value, &value);
  if (child == 0) exit(value);
  int status;
  waitpid(child, &status, 0);
  EXPECT(WEXITSTATUS(status), 20);
  EXPECT(value, 10);
}

static void badHandles(void) {
  cl_mem buffer = newBuffer(0, 4, NULL);
  cl_kernel kernel = newKernel("kernel void k(global int* a) {}", "");
  int value = 0;
  void* foreign = &value;
  EXPECT(clSetKernelArg(kernel, 0, sizeof foreign, &foreign), CL_INVALID_MEM_OBJECT);
  EXPECT(clFinish((cl_command_queue)buffer), CL_INVALID_COMMAND_QUEUE);
  OK(clReleaseMemObject(buffer));
  OK(clReleaseKernel(kernel));
  for (int i = 0; i < 1000; ++i) newBuffer(0, 4, NULL);
  EXPECT(clRetainMemObject(buffer), CL_INVALID_MEM_OBJECT);
  EXPECT(clEnqueueTask(queue, kernel, 0, NULL, NULL), CL_INVALID_KERNEL);
  cl_mem elsewhere = clCreateBuffer(clCreateContext(NULL, 1, &device, NULL, NULL, NULL), 0, 4, NULL, NULL);
  EXPECT(clEnqueueReadBuffer(queue, elsewhere, CL_TRUE, 0, 4, &value, 0, NULL, NULL), CL_INVALID_CONTEXT);
}

static void badRanges(void) {
  cl_mem buffer = newBuffer(0, 1024, NULL);
  char bytes[16];
  EXPECT(clEnqueueReadBuffer(queue, buffer, CL_TRUE, -8, 16, bytes, 0, NULL, NULL), CL_INVALID_VALUE);
  EXPECT(clEnqueueCopyBuffer(queue, buffer, buffer, 0, 15, 16, 0, NULL, NULL), CL_MEM_COPY_OVERLAP);
  const size_t zero[] = {0, 0, 0}, lower[] = {7, 1, 0}, region[] = {8, 2, 1}, tall[] = {1, 5, 1};
  EXPECT(clEnqueueCopyBufferRect(queue, buffer, buffer, zero, lower, region, 32, 0, 32, 0, 0, NULL, NULL),
         CL_MEM_COPY_OVERLAP);
  EXPECT(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, zero, zero, tall, 1UL << 62, 0, 0, 0, bytes, 0, NULL,
                                 NULL),
         CL_INVALID_VALUE);
}

static void badPrograms(void) {
  cl_program program = fromSource("kernel void k() {\n  missing = 1;\n}");
  EXPECT(clBuildProgram(program, 0, NULL, "", NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
  EXPECT(strstr(logOf(program), ".cl:2:3: error: use of undeclared identifier 'missing'") != NULL, 1);
  EXPECT(clBuildProgram(program, 0, NULL, "-o out", NULL, NULL), CL_INVALID_BUILD_OPTIONS);
  EXPECT(clBuildProgram(program, 0, NULL, "-Wp,-MD,out", NULL, NULL), CL_INVALID_BUILD_OPTIONS);
  OK(clBuildProgram(program, 0, NULL, "-D missing=\"int x\"", NULL, NULL));

  program = fromSource("int absent(void); kernel void k(global int* a) { *a = absent(); }");
  EXPECT(clBuildProgram(program, 0, NULL, "", NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
  OK(clCompileProgram(program, 0, NULL, "", 0, NULL, NULL, NULL, NULL));
  cl_int status;
  cl_program linked = clLinkProgram(context, 0, NULL, "", 1, &program, NULL, NULL, &status);
  EXPECT(status, CL_LINK_PROGRAM_FAILURE);
  EXPECT(strstr(logOf(linked), "absent") != NULL, 1);

  size_t size;
  OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
  const unsigned char* bytes = malloc(size);
  OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, NULL));
  while (--size != 0) {
    clCreateProgramWithBinary(context, 1, &device, &size, &bytes, NULL, &status);
    EXPECT(status, CL_INVALID_BINARY);
  }
}

/// A GPU maps whole pages, and real programs rely on that.
static void readsTooFar(void) {
  static int own[1024] __attribute__((aligned(4096)));
  cl_kernel kernel = newKernel("kernel void k(global int* a) { a[0] = a[100]; }", "");
  for (int inPlace = 0; inPlace < 2; ++inPlace) {
    setBuffer(kernel, 0, newBuffer(inPlace ? CL_MEM_USE_HOST_PTR : CL_MEM_COPY_HOST_PTR, 4, own));
    launch(queue, kernel, 1);
    OK(clFinish(queue));
  }
}

static void wildKernel(void) {
  cl_kernel kernel = newKernel("kernel void k(global int* a) { a[1 << 28] = 1; }", "");
  setBuffer(kernel, 0, newBuffer(0, 4, NULL));
  cl_event event;
  OK(clEnqueueTask(queue, kernel, 0, NULL, &event));
  EXPECT(clWaitForEvents(1, &event), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT(clFinish(queue), CL_OUT_OF_RESOURCES);
}

static void images(void) {
  for (int round = 0; round < 2; ++round) {
    cl_int status;
    EXPECT(clCreateSampler(context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST, &status), NULL);
    EXPECT(status, CL_INVALID_OPERATION);
  }
  newKernel(
      "#if defined(__IMAGE_SUPPORT__) || defined(cl_khr_3d_image_writes)\n#error\n#endif\nkernel void k() {}",
      "");
}

/// Errors that are answers, and no mistakes.
static void probes(void) {
  cl_uint count;
  EXPECT(clGetDeviceIDs(NULL, CL_DEVICE_TYPE_CPU, 0, NULL, &count), CL_DEVICE_NOT_FOUND);
  const cl_device_info ofAnotherVendor = 0x4003;
  EXPECT(clGetDeviceInfo(device, ofAnotherVendor, sizeof count, &count, NULL), CL_INVALID_VALUE);
  cl_event event;
  cl_ulong time;
  OK(clEnqueueMarker(queue, &event));
  EXPECT(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL),
         CL_PROFILING_INFO_NOT_AVAILABLE);
  EXPECT(clBuildProgram(fromSource("#error"), 0, NULL, "", NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
}

int main(int argc, char** argv) {
  const Scenario scenarios[] = {{"subGroups", subGroups},
                                {"groupFunctions", groupFunctions},
                                {"genericPointers", genericPointers},
                                {"unevenGroups", unevenGroups},
                                {"halvesAndDoubles", halvesAndDoubles},
                                {"sharedMemory", sharedMemory},
                                {"failedEvent", failedEvent},
                                {"longChain", longChain},
                                {"destructors", destructors},
                                {"forks", forks},
                                {"badHandles", badHandles},
                                {"badRanges", badRanges},
                                {"badPrograms", badPrograms},
                                {"wildKernel", wildKernel},
                                {"readsTooFar", readsTooFar},
                                {"manyRounds", manyRounds},
                                {"builtIns", builtIns},
                                {"atomics", atomics},
                                {"images", images},
                                {"probes", probes}};
  return runScenario(argv[1], scenarios, COUNT(scenarios));
}
