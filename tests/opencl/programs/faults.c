// Each scenario has one bug if its second argument is `faulty`, and is its own clean twin otherwise. The test
// knows the lines that a finding must show by their comments.
#include "host.h"

enum { kItems = 4096, kBytes = kItems * sizeof(int) };

static int isFaulty;
static int values[kItems] __attribute__((aligned(4096)));

static const char* const kCopy =
    "kernel void k(global int* out, global const int* in) {\n"
    "  int value = in[get_global_id(0)];  // loads\n"
    "  out[get_global_id(0)] = value + 1;  // stores\n"
    "}\n";

static cl_mem unset(void) {
  return clCreateBuffer(context, CL_MEM_READ_WRITE, kBytes, NULL, NULL);  // allocates
}

static cl_mem zeros(void) {
  return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, kBytes, values, NULL);  // allocates
}

static cl_kernel copier(cl_mem out, cl_mem in) {
  cl_kernel kernel = newKernel(kCopy, "");
  setBuffer(kernel, 0, out);
  setBuffer(kernel, 1, in);
  return kernel;
}

static void run(cl_command_queue on, cl_kernel kernel, cl_event* after, cl_event* event) {
  const size_t items = kItems;
  clEnqueueNDRangeKernel(on, kernel, 1, NULL, &items, NULL, after != NULL, after, event);  // launches
}

static void kernelAfterFree(void) {
  cl_mem in = zeros();
  cl_kernel kernel = copier(unset(), in);
  if (isFaulty) clReleaseMemObject(in);  // frees
  run(queue, kernel, NULL, NULL);
  if (!isFaulty) clReleaseMemObject(in);
}

static void copyAfterFree(void) {
  cl_mem buffer = zeros();
  if (!isFaulty) clRetainMemObject(buffer);
  clReleaseMemObject(buffer);                                                     // frees
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, kBytes, values, 0, NULL, NULL);  // copies
}

static void releasedTwice(void) {
  cl_mem buffer = unset();
  if (!isFaulty) clRetainMemObject(buffer);
  clReleaseMemObject(buffer);  // frees
  clReleaseMemObject(buffer);  // errs
}

static void freedInside(void) {
  char* shared = clSVMAlloc(context, CL_MEM_READ_WRITE, kBytes, 0);  // allocates
  clSVMFree(context, shared + 16 * isFaulty);                        // errs
}

static void copyOverruns(void) {
  const size_t offset = isFaulty ? 4 : 0;
  clEnqueueWriteBuffer(queue, unset(), CL_TRUE, offset, kBytes, values, 0, NULL, NULL);  // copies
}

static void hostPointer(void) {
  cl_kernel kernel = copier(NULL, zeros());
  OK(clSetKernelArgSVMPointer(kernel, 0,
                              isFaulty ? values : clSVMAlloc(context, CL_MEM_READ_WRITE, kBytes, 0)));
  run(queue, kernel, NULL, NULL);
  EXPECT(clFinish(queue), isFaulty ? CL_OUT_OF_RESOURCES : CL_SUCCESS);
  EXPECT(values[0], 0);
}

static void neverSet(void) {
  cl_mem first = unset(), second = unset();
  OK(clEnqueueWriteBuffer(queue, first, CL_TRUE, 0, isFaulty ? kBytes - 4 : kBytes, values, 0, NULL, NULL));
  OK(clEnqueueCopyBuffer(queue, first, second, 0, 0, kBytes, 0, NULL, NULL));
  run(queue, copier(unset(), second), NULL, NULL);
}

static void neverSetByKernel(void) {
  cl_mem middle = unset();
  launch(queue, copier(middle, zeros()), isFaulty ? kItems / 2 : kItems);
  run(queue, copier(unset(), middle), NULL, NULL);
}

static void raceOf(cl_command_queue first, cl_command_queue second) {
  cl_mem middle = zeros();
  cl_event made;
  run(first, copier(middle, zeros()), NULL, &made);
  run(second, copier(unset(), middle), isFaulty ? NULL : &made, NULL);
}

static void twoQueues(void) { raceOf(queue, newQueue(0)); }

static void outOfOrder(void) {
  cl_command_queue loose = newQueue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  raceOf(loose, loose);
}

static void hostReadsEarly(void) {
  clEnqueueReadBuffer(queue, zeros(), CL_FALSE, 0, kBytes, values, 0, NULL, NULL);  // copies
  if (!isFaulty) clFinish(queue);
  EXPECT(values[2000], 0);  // touches
}

static void hostWritesEarly(void) {
  clEnqueueWriteBuffer(queue, unset(), !isFaulty, 0, kBytes, values, 0, NULL, NULL);  // copies
  values[2000] = 1;                                                                   // touches
  clFinish(queue);
}

static void stillMapped(void) {
  cl_mem in = unset();
  void* mapped =
      clEnqueueMapBuffer(queue, in, CL_TRUE, CL_MAP_WRITE, 0, kBytes, 0, NULL, NULL, NULL);  // maps
  memset(mapped, 0, kBytes);
  if (!isFaulty) clEnqueueUnmapMemObject(queue, in, mapped, 0, NULL, NULL);
  run(queue, copier(unset(), in), NULL, NULL);
}

static void largeGroup(void) {
  cl_kernel kernel = copier(unset(), zeros());
  const size_t items = kItems, local = isFaulty ? 2048 : 256;
  for (int round = 0; round < 3; ++round)
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &local, 0, NULL, NULL);  // errs
}

static void leak(void) {
  cl_mem buffer = unset();
  if (!isFaulty) clReleaseMemObject(buffer);
}

static void repeated(void) {
  cl_kernel kernel = copier(unset(), newBuffer(CL_MEM_COPY_HOST_PTR, isFaulty ? 4 : 8, values));
  for (int round = 0; round < 1000; ++round) launch(queue, kernel, 2);
}

static void linkedPart(void) {
  const char* name = "step.h";
  cl_program header = fromSource("\n\n#define STEP 4096\n");
  cl_program parts[] = {
      fromSource("void put(global int* a, int n); kernel void k(global int* a) { put(a, N); }"),
      fromSource("#include \"step.h\"\n"
                 "void put(global int* a, int n) {\n"
                 "  a[STEP - n] = 1;  // stores\n"
                 "}\n")};
  for (int i = 0; i < 2; ++i)
    OK(clCompileProgram(parts[i], 0, NULL, isFaulty ? "-DN=0" : "-DN=1", 1, &header, &name, NULL, NULL));
  cl_kernel kernel = kernelIn(clLinkProgram(context, 0, NULL, "", 2, parts, NULL, NULL, NULL));
  setBuffer(kernel, 0, unset());
  launch(queue, kernel, 1);
}

int main(int argc, char** argv) {
  const Scenario scenarios[] = {{"kernelAfterFree", kernelAfterFree},
                                {"copyAfterFree", copyAfterFree},
                                {"releasedTwice", releasedTwice},
                                {"freedInside", freedInside},
                                {"copyOverruns", copyOverruns},
                                {"hostPointer", hostPointer},
                                {"neverSet", neverSet},
                                {"neverSetByKernel", neverSetByKernel},
                                {"twoQueues", twoQueues},
                                {"outOfOrder", outOfOrder},
                                {"hostReadsEarly", hostReadsEarly},
                                {"hostWritesEarly", hostWritesEarly},
                                {"stillMapped", stillMapped},
                                {"largeGroup", largeGroup},
                                {"leak", leak},
                                {"repeated", repeated},
                                {"linkedPart", linkedPart}};
  isFaulty = strcmp(argv[2], "faulty") == 0;
  return runScenario(argv[1], scenarios, COUNT(scenarios));
}
