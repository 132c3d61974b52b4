#include <gmock/gmock.h>

#include "jit/support/strings.h"
#include "tests/support/programs.h"
#include "tests/support/whole_programs.h"

namespace lockstep::cli {
namespace {

using testing::HasSubstr;
using Words = std::vector<std::string>;

const std::string kExamples = LOCKSTEP_SOURCE_DIR "/examples/kernels/";

constexpr std::string_view kKernels = R"(
declare i32 @llvm.amdgcn.workitem.id.x()
define amdgpu_kernel void @add(ptr addrspace(1) %p, i32 %n) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %q = getelementptr i32, ptr addrspace(1) %p, i32 %i
  %v = load i32, ptr addrspace(1) %q
  %s = add i32 %v, %n
  store i32 %s, ptr addrspace(1) %q
  ret void
}
define amdgpu_kernel void @spin(ptr addrspace(1) %p) {
entry:
  br label %loop
loop:
  store volatile i32 0, ptr addrspace(1) %p
  br label %loop
}
)";

class Launch : public testing::Test {
 protected:
  static test::ProgramResult launch(const std::string& file, const std::string& kernel,
                                    const std::string& size, const Words& rest, Words words = {}) {
    words.insert(words.end(),
                 {test::kLockstep, "launch", file, "-f", kernel, "--global", size, "--local", size});
    words.insert(words.end(), rest.begin(), rest.end());
    return test::runProgram(words);
  }
  /// What it prints, on either stream.
  static std::string said(const test::ProgramResult& result, int status) {
    EXPECT_EQ(result.status, status) << result.err;
    return result.out + result.err;
  }
  std::string numpy(const std::string& script) const {
    return test::outputOf(
        {"/usr/bin/python3", "-c", cat("import numpy as np, os; os.chdir('", dir_.path(""), "'); ", script)});
  }
  std::string object(const std::string& source, const Words& flags) const {
    Words words{"clang-19", "-O2", "-o", dir_.path("k.o"),
                "--rocm-device-lib-path=/usr/lib/x86_64-linux-gnu/amdgcn/bitcode"};
    words.insert(words.end(), flags.begin(), flags.end());
    words.push_back(source);
    test::outputOf(words);
    return dir_.path("k.o");
  }

  test::TempDir dir_;
  std::string kernels_ = dir_.write("k.ll", kKernels);
};

TEST_F(Launch, RunsOpenClOnEveryTarget) {
  for (const char* target : {"tahiti", "hawaii", "tonga", "redwood", "ref"}) {
    EXPECT_EQ(
        said(launch(kExamples + "scan.cl", "scan", "4", {"-t", target, "u32[1, 2, 3, 4]", "local[16]"}), 0),
        "%values = u32[1, 3, 6, 10]\n")
        << target;
  }
}

TEST_F(Launch, RunsHipFromSourceAndFromABundle) {
  const std::string source = kExamples + "transpose.hip";
  const Words values{"i32[1, 2, 3, 4, 0; 12]", "i32[0; 16]", "4"};
  const std::string transposed = " = i32[1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0, 4, 0, 0, 0]\n";
  EXPECT_THAT(said(launch(source, "transpose", "4,4", values), 0), testing::EndsWith(transposed));
  const std::string bundle =
      object(source, {"-x", "hip", "--offload-arch=gfx803", "--cuda-device-only", "--rocm-path=/usr", "-c"});
  EXPECT_EQ(said(launch(bundle, "transpose", "4,4", values), 0), "%1" + transposed);
}

TEST_F(Launch, GivesHipItsStackAndSharedMemory) {
  const std::string source = dir_.write("k.hip", R"(#include <hip/hip_runtime.h>
__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
struct Offset { int x, y; };
__global__ void k(double* out, double scale, Offset offset) {
  extern __shared__ int shared[];
  shared[threadIdx.x] = fibonacci(threadIdx.x + offset.y);
  __syncthreads();
  out[threadIdx.x] = scale * shared[2 - threadIdx.x] + __shfl(shared[threadIdx.x], 0);
})");
  const std::string file = object(source, {"-x", "hip", "--offload-arch=gfx802", "--cuda-device-only",
                                           "--no-gpu-bundle-output", "--rocm-path=/usr", "-c"});
  EXPECT_EQ(said(launch(file, "k", "3", {"--shared", "12", "f64[0; 3]", "2", "i32[0, 10]"}), 0),
            "%0 = f64[343.0, 233.0, 165.0]\n");
}

TEST_F(Launch, RunsHipUntilAnAssertionFails) {
  const std::string source =
      dir_.write("k.hip", "#include <cassert>\n__global__ void k(int* p) { assert(p[0] == 1); p[1] = 3; }");
  EXPECT_EQ(said(launch(source, "k", "1", {"i32[1, 0]"}), 0), "%p = i32[1, 3]\n");
  EXPECT_THAT(said(launch(source, "k", "1", {"i32[2, 0]"}), 1),
              HasSubstr("k.hip:2: assertion: p[0] == 1 failed"));
}

TEST_F(Launch, HoldsALaunchToWhatTheSourceSays) {
  const std::string source = dir_.write(
      "k.cl", "__attribute__((reqd_work_group_size(2, 1, 1))) kernel void k(global float* p) { p[0] = 3; }");
  numpy("np.save('wide', np.zeros(1)); np.save('right', np.zeros(1, 'f4'))");
  const std::string right = '@' + dir_.path("right.npy");
  EXPECT_EQ(said(launch(source, "k", "2", {right}), 0), "%p = f32[3.0]\n");
  EXPECT_THAT(said(launch(source, "k", "1", {right}), 2),
              HasSubstr("requires the local size 2,1,1, not 1,1,1"));
  for (const std::string& file : {source, object(source, {"-target", "amdgcn-amd-amdhsa", "-mcpu=tonga"})})
    EXPECT_THAT(said(launch(file, "k", "2", {'@' + dir_.path("wide.npy")}), 2),
                HasSubstr(" is a float*, but "));
}

TEST_F(Launch, WaitsForAsynchronousCopies) {
  const std::string source = dir_.write("k.cl", R"(kernel void k(global int* p, local int* copy) {
  event_t event = async_work_group_copy(copy, p, 3, 0);
  wait_group_events(1, &event);
  p[get_local_id(0)] = copy[2 - get_local_id(0)];
})");
  for (const char* target : {"tonga", "redwood", "ref"})
    EXPECT_EQ(said(launch(source, "k", "3", {"-t", target, "i32[1, 2, 3]", "local[12]"}), 0),
              "%p = i32[3, 2, 1]\n");
}

TEST_F(Launch, TakesAnObjectsTypesFromItsMetadata) {
  const std::string file = object(kExamples + "saxpy.cl", {"-target", "amdgcn-amd-amdhsa", "-mcpu=hawaii"});
  const Words values{"2", "f32[1, 2]", "f32[0.5; 2]", "2"};
  EXPECT_EQ(said(launch(file, "saxpy", "2", values), 0), "%2 = f32[2.5, 4.5]\n");
  EXPECT_THAT(said(launch(file, "saxpy", "2", {"f64:2", "f32[1]", "f32[1]", "2"}), 2),
              HasSubstr("parameter 0 (float) has 4 bytes"));
  EXPECT_THAT(said(launch(file, "saxpy", "512", values), 2), HasSubstr("at most 256 work-items"));
  EXPECT_THAT(said(launch(file, "saxpy", "2", {"-t", "tonga"}), 2),
              HasSubstr("k.o: error: it holds code for hawaii, not for tonga"));
}

TEST_F(Launch, RunsOnOlderProcessors) {
  const std::string file = object(kExamples + "saxpy.cl", {"-target", "amdgcn-amd-amdhsa", "-mcpu=hawaii"});
  const Words values{"2", "f32[1, 2]", "f32[0.5; 2]", "2"};
  // Hosts without AVX-512, and without AVX2.
  for (const char* processor : {"max", "Nehalem"})
    EXPECT_EQ(launch(file, "saxpy", "2", values, {"qemu-x86_64", "-cpu", processor}).out,
              "%2 = f32[2.5, 4.5]\n")
        << processor;
}

TEST_F(Launch, KnowsTheTypesInAnObjectOfItsOwn) {
  const std::string file = dir_.path("own.o");
  test::outputOf({test::kLockstep, "compile", "-t", "tonga", "-o", file, dir_.write("own.ll", R"(
    target triple = "amdgcn-amd-amdhsa"
    define amdgpu_kernel void @put(ptr addrspace(1) %p, <2 x float> %x) {
      store <2 x float> %x, ptr addrspace(1) %p
      ret void
    })")});
  EXPECT_EQ(said(launch(file, "put", "1", {"f32[0, 0]", "<2, 3>"}), 0), "%p = f32[2.0, 3.0]\n");
}

TEST_F(Launch, ReadsAndSavesNumPyAndRawFiles) {
  numpy(
      "a = np.arange(6, dtype='>i4').reshape(3, 2); np.save('a b.npy', a.T); "
      "a.astype('<i4').tofile('a.bin'); np.save('o.npy', np.array(['x']))");
  const std::string array = '@' + dir_.path("a b.npy");
  EXPECT_EQ(said(launch(kernels_, "add", "6", {"--save", "0=" + dir_.path("b.npy"), array, "10"}), 0), "");
  EXPECT_EQ(numpy("b = np.load('b.npy'); print(b.dtype, b.tolist())"),
            "int32 [[10, 12, 14], [11, 13, 15]]\n");
  EXPECT_EQ(
      launch(kernels_, "add", "2", {"--save", "0=-", cat("i32[@", dir_.path("a.bin"), ']'), "0x41414141"})
          .out.substr(0, 9),
      "AAAABAAA\2");
  EXPECT_THAT(said(launch(kernels_, "add", "1", {cat("f32[", array, ']'), "1"}), 2),
              HasSubstr("its elements are i32, not float"));
  EXPECT_THAT(said(launch(kernels_, "add", "1", {'@' + dir_.path("o.npy"), "1"}), 2),
              HasSubstr("its elements are <U1"));
  EXPECT_THAT(said(launch(kernels_, "add", "1", {cat("i32[@", dir_.write("odd.bin", "12345"), ']'), "1"}), 2),
              HasSubstr("its 5 bytes are not a whole number"));

  const std::string lines = dir_.write("lines.ll", R"(; run: @fourth(i32[@a.bin]) == 3, %p == i32[@a.bin]
; run: @fourth(@"a b.npy") == 1
define i32 @fourth(ptr %p) {
  %q = getelementptr i32, ptr %p, i32 3
  %v = load i32, ptr %q
  ret i32 %v
})");
  said(test::runProgram({test::kLockstep, "test", lines, "-t", "host,sparc,tonga", "--strict"}), 0);
}

TEST_F(Launch, NamesWhatIsWrong) {
  EXPECT_THAT(said(launch(kernels_, "add", "1", {"i32[0]"}), 2),
              HasSubstr("i32 %n) takes 2 arguments, not 1"));
  EXPECT_THAT(said(launch(kernels_, "add", "1", {"i32[0]", "1.5"}), 2), HasSubstr("<argument %n>"));
  EXPECT_THAT(said(launch(kernels_, "add", "1", {"local[4]", "1"}), 2), HasSubstr("<argument %p>"));
  EXPECT_THAT(said(launch(kernels_, "ad", "1", {}), 2), HasSubstr("did you mean 'add'?"));
  EXPECT_THAT(said(launch(kernels_, "add", "64,64", {}), 2),
              HasSubstr("--local 64,64: the local size is more than 1024"));
  EXPECT_THAT(said(launch(kernels_, "add", "1", {"--save", "1=x", "i32[0]", "1"}), 2),
              HasSubstr("%n is not a buffer"));
}

TEST_F(Launch, StopsAKernelThatStraysOrSpins) {
  for (const char* target : {"tonga", "redwood"}) {
    const test::ProgramResult stray =
        launch(kernels_, "add", "8", {"-t", target, "--json", "i32[0; 3]", "1"});
    EXPECT_THAT(said(stray, 1), testing::StartsWith(R"({"kind": "out-of-bounds", "count": 1)"));
    EXPECT_THAT(stray.err, HasSubstr("offset 16 in the 12 bytes of %p, by work-item 4 (at add+0x"));
    EXPECT_THAT(said(launch(kernels_, "spin", "1", {"-t", target, "--timeout", "0.05", "i32[0]"}), 1),
                HasSubstr("timeout: @spin"));
  }
}

}  // namespace
}  // namespace lockstep::cli
