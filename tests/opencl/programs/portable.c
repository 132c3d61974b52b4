// OpenCL 1.2 as every driver has it. Each scenario prints what it sees, for comparison with PoCL.
#include <pthread.h>

#include "host.h"

enum { kItems = 256, kBytes = kItems * sizeof(int) };

static const char* const kStep =
    "inline __attribute__((noinline)) int thrice(int x) { return 3 * x; }"
    "kernel void k(global int* a) { size_t i = get_global_id(0); a[i] = thrice(a[i]) + i; }";

static void show(const int* values, size_t count) {
  for (size_t i = 0; i < count; ++i) printf("%d%c", values[i], i + 1 == count ? '\n' : ' ');
}

static void showBuffer(cl_mem buffer) {
  int values[kItems];
  readBack(buffer, kBytes, values);
  show(values, kItems);
}

static cl_mem counting(void) {
  int values[kItems];
  for (int i = 0; i < kItems; ++i) values[i] = i;
  return newBuffer(CL_MEM_COPY_HOST_PTR, kBytes, values);
}

static cl_int statusOf(cl_event event) {
  cl_int status;
  OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
  return status;
}

static void boxes(void) {
  cl_mem a = counting(), b = counting();
  const size_t from[] = {8, 1, 1}, to[] = {4, 2, 0}, region[] = {12, 3, 2};
  OK(clEnqueueCopyBufferRect(queue, a, b, from, to, region, 32, 256, 16, 128, 0, NULL, NULL));
  // The rows of these two interleave, and do not meet.
  const size_t left[] = {0, 0, 0}, right[] = {16, 0, 0};
  OK(clEnqueueCopyBufferRect(queue, a, a, left, right, region, 32, 256, 32, 256, 0, NULL, NULL));
  int values[kItems] = {0};
  OK(clEnqueueReadBufferRect(queue, a, CL_TRUE, from, to, region, 32, 256, 20, 100, values, 0, NULL, NULL));
  show(values, kItems);
  OK(clEnqueueWriteBufferRect(queue, b, CL_TRUE, from, to, region, 64, 256, 20, 100, values, 0, NULL, NULL));
  const int pattern[] = {-1, -2};
  OK(clEnqueueFillBuffer(queue, a, pattern, sizeof pattern, 800, 40, 0, NULL, NULL));
  OK(clEnqueueCopyBuffer(queue, a, b, 790, 902, 30, 0, NULL, NULL));
  showBuffer(a);
  showBuffer(b);
}

static void hostPointers(void) {
  cl_kernel kernel = newKernel(kStep, "");
  const cl_mem_flags choices[] = {0, CL_MEM_ALLOC_HOST_PTR, CL_MEM_COPY_HOST_PTR,
                                  CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR};
  for (size_t choice = 0; choice < 2 * COUNT(choices); ++choice) {
    const cl_mem_flags flags = choices[choice / 2];
    int* room = malloc(kBytes + sizeof(int));
    int* own = room + choice % 2;
    for (int i = 0; i < kItems; ++i) own[i] = i % 7;
    const int takesPointer = (flags & (CL_MEM_COPY_HOST_PTR | CL_MEM_USE_HOST_PTR)) != 0;
    cl_mem buffer = newBuffer(flags, kBytes, takesPointer ? own : NULL);
    if (!takesPointer) OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, kBytes, own, 0, NULL, NULL));
    const cl_buffer_region half = {kBytes / 2, kBytes / 2};
    cl_mem part = clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &half, NULL);
    setBuffer(kernel, 0, part);
    launch(queue, kernel, kItems / 2);
    int* mapped =
        clEnqueueMapBuffer(queue, part, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 8, 40, 0, NULL, NULL, NULL);
    if (flags == CL_MEM_USE_HOST_PTR) EXPECT(mapped, own + kItems / 2 + 2);
    show(mapped, 10);
    mapped[3] = 1000;
    OK(clEnqueueUnmapMemObject(queue, part, mapped, 0, NULL, NULL));
    launch(queue, kernel, kItems / 2);
    showBuffer(buffer);
    OK(clReleaseMemObject(buffer));
    OK(clReleaseMemObject(part));
    free(room);
  }
}

static void grids(void) {
  cl_kernel kernel = newKernel(
      "typedef struct { char c; float4 v; short s; } S;"
      "kernel void k(global int* out, char c, S s, local int* shared, int3 v, constant int* table, global "
      "int* none) {"
      "  size_t x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1);"
      "  size_t own = get_local_id(1) * 4 + get_local_id(0);"
      "  shared[own] = get_global_id(0) + 100 * get_global_id(1) + 10000 * get_group_id(1);"
      "  barrier(CLK_LOCAL_MEM_FENCE);"
      "  out[y * 16 + x] = shared[7 - own] + c + s.c + s.v.w + s.s + v.z + table[x] + (none == 0) + "
      "get_work_dim();"
      "}",
      "");
  const struct {
    cl_char c;
    cl_float4 v;
    cl_short s;
  } s = {3, {{1, 2, 3, 40}}, 500};
  const cl_char c = -7;
  const cl_int3 v = {{1, 2, 6000}};
  cl_mem out = counting();
  setBuffer(kernel, 0, out);
  OK(clSetKernelArg(kernel, 1, sizeof c, &c));
  OK(clSetKernelArg(kernel, 2, sizeof s, &s));
  OK(clSetKernelArg(kernel, 3, 8 * sizeof(int), NULL));
  OK(clSetKernelArg(kernel, 4, sizeof v, &v));
  setBuffer(kernel, 5, counting());
  setBuffer(kernel, 6, NULL);
  const size_t offset[] = {0, 0}, global[] = {16, 16}, local[] = {4, 2};
  OK(clEnqueueNDRangeKernel(queue, kernel, 2, offset, global, local, 0, NULL, NULL));
  showBuffer(out);
  const size_t shifted[] = {5, 9};
  OK(clEnqueueNDRangeKernel(queue, kernel, 2, shifted, global, local, 0, NULL, NULL));
  showBuffer(out);
}

static void* setLater(void* event) {
  OK(clSetUserEventStatus(event, CL_COMPLETE));
  return NULL;
}

static void passOn(cl_event event, cl_int status, void* next) { OK(clSetUserEventStatus(next, status)); }

static void userEvents(void) {
  cl_kernel kernel = newKernel(kStep, "");
  cl_mem buffer = counting(), other = counting();
  int values[kItems] = {0};
  cl_event gate = clCreateUserEvent(context, NULL), relay = clCreateUserEvent(context, NULL), written, ran;
  OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, kBytes, values, 1, &gate, &written));
  // It follows the write, with the arguments that it has now.
  setBuffer(kernel, 0, buffer);
  const size_t items = kItems;
  OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, &ran));
  setBuffer(kernel, 0, other);
  OK(clSetEventCallback(ran, CL_COMPLETE, passOn, relay));
  printf("%d %d\n", statusOf(written) > CL_RUNNING, statusOf(ran) > CL_RUNNING);
  for (int i = 0; i < kItems; ++i) values[i] = -i;
  pthread_t thread;
  pthread_create(&thread, NULL, setLater, gate);
  OK(clWaitForEvents(1, &relay));
  pthread_join(thread, NULL);
  showBuffer(buffer);
  showBuffer(other);
}

static void outOfOrder(void) {
  cl_command_queue loose = newQueue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE);
  cl_kernel kernel = newKernel(kStep, "");
  cl_mem a = counting(), b = counting();
  cl_event gate = clCreateUserEvent(context, NULL), unhindered, all;
  const size_t items = kItems;
  setBuffer(kernel, 0, a);
  OK(clEnqueueNDRangeKernel(loose, kernel, 1, NULL, &items, NULL, 1, &gate, NULL));
  setBuffer(kernel, 0, b);
  OK(clEnqueueNDRangeKernel(loose, kernel, 1, NULL, &items, NULL, 0, NULL, &unhindered));
  OK(clWaitForEvents(1, &unhindered));
  OK(clEnqueueBarrierWithWaitList(loose, 0, NULL, NULL));
  OK(clEnqueueCopyBuffer(loose, a, b, 0, 16, 64, 0, NULL, NULL));
  OK(clEnqueueMarkerWithWaitList(loose, 0, NULL, &all));
  printf("%d\n", statusOf(all) > CL_RUNNING);
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  OK(clWaitForEvents(1, &all));
  showBuffer(b);
  cl_ulong last = 1, time;
  for (cl_profiling_info step = CL_PROFILING_COMMAND_QUEUED; step <= CL_PROFILING_COMMAND_END;
       ++step, last = time) {
    OK(clGetEventProfilingInfo(unhindered, step, sizeof time, &time, NULL));
    EXPECT(time >= last, 1);
  }
}

static cl_program throughBinary(cl_program program) {
  size_t size;
  OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
  unsigned char* bytes = malloc(size);
  OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, NULL));
  cl_int status;
  cl_program again =
      clCreateProgramWithBinary(context, 1, &device, &size, (const unsigned char**)&bytes, NULL, &status);
  OK(status);
  return again;
}

static void runAndShow(cl_kernel kernel) {
  cl_mem buffer = counting();
  setBuffer(kernel, 0, buffer);
  launch(queue, kernel, kItems);
  showBuffer(buffer);
}

static void linking(void) {
  cl_program header = fromSource("int twice(int x); int shifted(int x);\n#define BASE 1000\n");
  const char* name = "parts.h";
  const char* sources[] = {
      "#include \"parts.h\"\nkernel void k(global int* a) { a[get_global_id(0)] = shifted(get_global_id(0)) "
      "+ BASE; }",
      "#include <parts.h>\nstatic int own(void) { return STEP; }\nint shifted(int x) { return twice(x) + "
      "own(); }",
      "static int own(void) { return STEP; }\nint twice(int x) { return max(x, 5) * own(); }"};
  const char* options[] = {"", "-D STEP=7", "-DSTEP=2"};
  cl_program parts[3];
  for (int i = 0; i < 3; ++i) {
    parts[i] = fromSource(sources[i]);
    OK(clCompileProgram(parts[i], 0, NULL, options[i], 1, &header, &name, NULL, NULL));
  }
  cl_int status;
  const cl_program inputs[] = {
      clLinkProgram(context, 1, &device, "-create-library", 2, parts + 1, NULL, NULL, &status), parts[0]};
  OK(status);
  cl_program whole = clLinkProgram(context, 1, &device, "", 2, inputs, NULL, NULL, &status);
  OK(status);
  runAndShow(kernelIn(built(throughBinary(whole), "")));
  runAndShow(kernelIn(whole));
}

static void writeHeader(const char* text) {
  FILE* file = fopen("factor.h", "w");
  fputs(text, file);
  fclose(file);
}

static void binaries(void) {
  const char* source =
      "#include \"factor.h\"\nkernel void k(global int* a) { a[get_global_id(0)] *= FACTOR + MORE; }";
  writeHeader("#define FACTOR 3\n");
  cl_program kept = throughBinary(built(fromSource(source), "-I . -DMORE=10"));
  writeHeader("#define FACTOR 4\n");
  runAndShow(newKernel(source, "-I . -DMORE=10"));
  remove("factor.h");
  runAndShow(kernelIn(built(kept, "")));
}

static void argumentInfo(void) {
  cl_kernel kernel = newKernel(
      "kernel void k(global const float4* restrict in, local volatile int* shared, constant char* table, "
      "uint n) {}",
      "-cl-kernel-arg-info");
  for (cl_uint i = 0; i < 4; ++i) {
    char name[32], type[32];
    cl_uint space, access;
    cl_ulong qualifiers;
    OK(clGetKernelArgInfo(kernel, i, CL_KERNEL_ARG_NAME, sizeof name, name, NULL));
    OK(clGetKernelArgInfo(kernel, i, CL_KERNEL_ARG_TYPE_NAME, sizeof type, type, NULL));
    OK(clGetKernelArgInfo(kernel, i, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, NULL));
    OK(clGetKernelArgInfo(kernel, i, CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof access, &access, NULL));
    OK(clGetKernelArgInfo(kernel, i, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifiers, &qualifiers, NULL));
    printf("%s %s %x %x %lx\n", type, name, space, access, qualifiers);
  }
}

static void printing(void) {
  launch(
      queue,
      newKernel("kernel void k() { printf(\"%d %5.2f %s %v2hlx\\n\", -3, 1.5f, \"text\", (uint2)(10, 11)); }",
                ""),
      1);
  OK(clFinish(queue));
}

static void* work(void* buffer) {
  cl_command_queue own = newQueue(0);
  cl_kernel kernel = newKernel(kStep, "");
  setBuffer(kernel, 0, buffer);
  for (int round = 0; round < 10; ++round) launch(own, kernel, kItems);
  OK(clFinish(own));
  return NULL;
}

static void threads(void) {
  pthread_t threads[4];
  cl_mem buffers[4];
  for (int i = 0; i < 4; ++i) pthread_create(&threads[i], NULL, work, buffers[i] = counting());
  for (int i = 0; i < 4; ++i) {
    pthread_join(threads[i], NULL);
    showBuffer(buffers[i]);
  }
}

int main(int argc, char** argv) {
  const Scenario scenarios[] = {{"boxes", boxes},           {"hostPointers", hostPointers},
                                {"grids", grids},           {"userEvents", userEvents},
                                {"outOfOrder", outOfOrder}, {"linking", linking},
                                {"binaries", binaries},     {"argumentInfo", argumentInfo},
                                {"printing", printing},     {"threads", threads}};
  return runScenario(argv[1], scenarios, COUNT(scenarios));
}
