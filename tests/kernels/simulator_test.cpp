// LLVM's code on the simulators. The expected values are PoCL's, the host's arithmetic, or a manual's.
#include <gmock/gmock.h>

#include <cmath>
#include <cstring>
#include <random>

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "sim/objects/amdgpu.h"
#include "sim/wave/dispatch.h"
#include "sim/wave/r600/state.h"
#include "sim/wave/wave_machine.h"
#include "tests/support/example_kernels.h"
#include "tests/support/gpu_compilers.h"
#include "tests/support/opencl_peers.h"
#include "tests/support/programs.h"

namespace lockstep::sim {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Words = std::vector<std::string>;
using Kind = LaunchArgument::Kind;

std::string failureOf(Launcher& launcher, Launch& launch) {
  const Result<LaunchResult> result = launcher.launch(launch);
  return result ? result->outcome.detail : result.error().cause;
}

/// What clang makes of the source, with ROCm's library.
std::string codeObject(std::string_view gpu, const std::string& source, const Words& flags = {}) {
  const test::TempDir dir;
  Words words{"clang-19",
              "-target",
              "amdgcn-amd-amdhsa",
              cat("-mcpu=", gpu),
              "-O2",
              "-cl-std=CL2.0",
              "-o",
              dir.path("k.o"),
              "--rocm-device-lib-path=/usr/lib/x86_64-linux-gnu/amdgcn/bitcode",
              dir.write("k.cl", source)};
  words.insert(words.end(), flags.begin(), flags.end());
  test::outputOf(words);
  return test::readFile(dir.path("k.o"));
}

std::unique_ptr<wave::WaveMachine> loaded(const std::string& bytes) {
  const objects::GpuObject read = orThrow(objects::readGpuObject(bytes, "k.o", nullptr));
  auto machine = std::make_unique<wave::WaveMachine>(*read.target);
  EXPECT_FALSE(machine->load(read.object.image));
  return machine;
}

/// Runs a kernel with one buffer, in groups of 64.
template <class T>
std::vector<T> transformed(Launcher& launcher, const std::string& kernel, std::vector<T> data, u32 items) {
  const auto* bytes = reinterpret_cast<const u8*>(data.data());
  Launch launch{kernel,
                {1, {items, 1, 1}, {64, 1, 1}},
                {{Kind::Buffer, "%p", {bytes, bytes + sizeof(T) * data.size()}}}};
  EXPECT_EQ(failureOf(launcher, launch), "") << kernel;
  std::memcpy(data.data(), launch.arguments[0].bytes.data(), sizeof(T) * data.size());
  return data;
}

TEST(ExampleKernels, GivePoclsOutputOnEveryGpu) {
  for (const Launch& example : test::exampleLaunches(2)) {
    const std::string source = test::exampleSource(example);
    const std::string expected = runOnPeer(test::Peer::Pocl, source, example).buffers;
    ASSERT_NE(expected, test::buffersOf(example));
    const auto check = [&](Launcher& launcher, const std::string& what) {
      for (const unsigned threads : {1, 3}) {
        Launch launch = example;
        launch.threads = threads;
        EXPECT_EQ(failureOf(launcher, launch), "") << what;
        EXPECT_TRUE(test::buffersOf(launch) == expected) << example.kernel << " from " << what;
      }
    };
    for (const char* gpu : {"tahiti", "hawaii", "tonga", "redwood"}) {
      const test::OpenClBuild build(*targets::find(gpu), source);
      check(*orThrow(build.loadLlcs()), cat("llc for ", gpu));
      check(*orThrow(build.loadOwn()), cat("Lockstep for ", gpu));
    }
  }
}

constexpr const char* kLinkedProgram = R"(
constant int squares[] = {0, 1, 4, 9};
global int initial = 7;
global int zeroed[1000];
global int* global places[] = {&initial, &zeroed[999]};
__attribute__((noinline)) int sum(const int* p, int n) { return n == 1 ? p[0] : p[0] + 2 * p[1]; }
kernel void k(global int* p) {
  local int shared[64];
  const int i = get_global_id(0), j = get_local_id(0);
  int own[4] = {i, 1, 0, 0};
  shared[j] = 3 * j;
  barrier(CLK_LOCAL_MEM_FENCE);
  const int* any = i % 3 == 0 ? (const int*)own : i % 3 == 1 ? (const int*)&shared[63 - j] : (const int*)&p[i];
  p[i] = sum(any, i % 3 == 0 ? 2 : 1) + squares[i % 4] + *places[i % 2] + 1000 * get_num_groups(0) + 10000 * get_work_dim();
})";

TEST(CodeObjects, RunInEveryVersionAndForm) {
  std::vector<int> expected(128);
  for (int i = 0; i < 128; ++i)
    expected[i] = (i % 3 == 0   ? i + 2
                   : i % 3 == 1 ? 3 * (63 - i % 64)
                                : 5) +
                  i % 4 * (i % 4) + (i % 2 == 0 ? 7 : 0) + 12000;
  const std::pair<const char*, Words> builds[] = {{"gfx701", {"-mcode-object-version=4"}},
                                                  {"gfx802", {"-mcode-object-version=5", "-c"}},
                                                  {"gfx803", {"-Xclang", "-mcode-object-version=6"}},
                                                  {"gfx803", {"-O0"}}};
  std::vector<int> versions;
  for (const auto& [gpu, flags] : builds) {
    const std::string object = codeObject(gpu, kLinkedProgram, flags);
    versions.push_back(objects::readObject(object, "k.o")->abiVersion + 2);
    EXPECT_EQ(transformed(*loaded(object), "k", std::vector<int>(128, 5), 128), expected) << flags[0];
  }
  EXPECT_THAT(versions, ElementsAre(4, 5, 6, 5));
}

TEST(CodeObjects, DamageGivesAnErrorOrAnOutcome) {
  const test::OpenClBuild mesa(*targets::find("tahiti"), test::exampleSource({"scan"}));
  const test::OpenClBuild r600(*targets::find("redwood"), test::exampleSource({"scan"}));
  std::mt19937 random(1);
  for (const std::string& whole :
       {codeObject("tonga", test::exampleSource({"scan"})), *mesa.object(), *r600.object()}) {
    EXPECT_THAT(objects::readGpuObject(whole.substr(0, whole.size() / 2), "k.o", nullptr).error().toString(),
                HasSubstr("k.o: error: the object file is damaged: its section headers"));
    unsigned refused = 0;
    for (unsigned round = 0; round < 1000; ++round) {
      std::string bytes = whole;
      for (unsigned i = 0; i <= round % 8; ++i) bytes[random() % bytes.size()] = static_cast<char>(random());
      const Result<objects::GpuObject> read = objects::readGpuObject(bytes, "k.o", nullptr);
      refused += read ? 0 : 1;
      if (!read) continue;
      wave::WaveMachine machine(*read->target);
      Launch launch{"scan",
                    {1, {64, 1, 1}, {64, 1, 1}},
                    {{Kind::Buffer, "%p", std::vector<u8>(256)}, {Kind::Local, "%l", {}, 256}}};
      launch.limit = std::chrono::milliseconds(5);
      if (!machine.load(read->object.image)) failureOf(machine, launch);
    }
    EXPECT_GT(refused, 50);
  }
}

TEST(Objects, KeepTheAddendsOfEitherFormAndByteOrder) {
  constexpr const char* kProgram =
      "@g = external global [100000 x i8]\n@p = global ptr getelementptr (i8, ptr @g, i32 70000)\n"
      "define ptr @f() { ret ptr @p }";
  for (const char* triple : {"mips", "mipsel", "sparc", "sparcv9", "x86_64"}) {
    const objects::Object object = orThrow(objects::readObject(
        test::runProgram({"llc-19", cat("-mtriple=", triple), "-filetype=obj"}, kProgram).out, "k.o"));
    const isel::Section& data = object.image[isel::SectionId::Data];
    ASSERT_EQ(data.relocations.size(), 1) << triple;
    EXPECT_EQ(object.image.symbols[data.relocations[0].symbol].name, "g");
    EXPECT_EQ(data.relocations[0].addend, 70000) << triple;
    EXPECT_THAT(data.bytes, testing::Each(0));
  }
}

TEST(Objects, KeepTheWholeAddendOfADistanceOnMips) {
  const objects::Object object = orThrow(objects::readObject(
      test::runProgram({"llvm-mc-19", "-triple=mipsel", "-filetype=obj"}, ".data\n.4byte g + 70000 - .\n")
          .out,
      "k.o"));
  EXPECT_THAT(object.image[isel::SectionId::Data].relocations,
              testing::ElementsAre(testing::Field(&isel::Relocation::addend, 70000)));
}

constexpr const char* kFloatKernels = R"(
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define KERNEL(name, type) kernel void name(global type##4* p) { \
  const type##4 v = p[get_global_id(0)]; \
  p[get_global_id(0)] = (type##4)(v.x / v.y, sqrt(v.z), fma(v.x, v.y, v.w), rint(v.z) - fabs(v.w)); }
KERNEL(halves, half) KERNEL(singles, float) KERNEL(doubles, double)
kernel void sines(global double* p) { p[get_global_id(0)] = sin(p[get_global_id(0)]); })";

/// Any bits at all, so that denormals, overflow and NaNs are common. `Wide` computes what the host lacks.
template <class F, class Bits, class Wide>
void checkArithmetic(Launcher& launcher, const std::string& kernel) {
  constexpr u32 kItems = 1 << 15;
  std::mt19937_64 random(1);
  std::vector<F> input(std::size_t{4} * kItems);
  for (F& value : input)
    value = std::bit_cast<F>(
        static_cast<Bits>(static_cast<Bits>(random()) >> (random() % 8 == 0 ? random() % 16 : 0)));
  const std::vector<F> output = transformed(launcher, kernel, input, kItems);
  for (std::size_t i = 0; i < input.size(); i += 4) {
    const auto [x, y, z, w] = std::array<Wide, 4>{input[i], input[i + 1], input[i + 2], input[i + 3]};
    const std::array<Wide, 4> expected{x / y, std::sqrt(z), std::fma(x, y, w), std::rint(z) - std::abs(w)};
    for (std::size_t j = 0; j < 4; ++j) {
      if (std::isnan(expected[j]) && std::isnan(static_cast<Wide>(output[i + j]))) continue;
      ASSERT_EQ(std::bit_cast<Bits>(output[i + j]), std::bit_cast<Bits>(static_cast<F>(expected[j])))
          << kernel << " result " << j << " of " << std::hexfloat << x << ' ' << y << ' ' << z << ' ' << w;
    }
  }
}

TEST(GcnFloats, AreRoundedAsTheHostsAre) {
  for (const std::string gpu : {"tahiti", "tonga"}) {
    const auto machine = loaded(
        codeObject(gpu, kFloatKernels,
                   {"-cl-fp32-correctly-rounded-divide-sqrt", "-Xclang", "-fdenormal-fp-math-f32=ieee"}));
    checkArithmetic<float, u32, float>(*machine, "singles");
    checkArithmetic<double, u64, double>(*machine, "doubles");
    if (gpu == "tonga") checkArithmetic<_Float16, u16, double>(*machine, "halves");

    std::vector<double> angles(1024);
    for (std::size_t i = 0; i < angles.size(); ++i)
      angles[i] = std::ldexp(1 + static_cast<double>(i) / 1031, static_cast<int>(i));
    const std::vector<double> sines = transformed(*machine, "sines", angles, angles.size());
    for (std::size_t i = 0; i < angles.size(); ++i)
      ASSERT_NEAR(sines[i], std::sin(angles[i]), 1e-15) << gpu << ' ' << i;
  }
}

TEST(GcnFloats, FlushDenormalsIfTheKernelAsks) {
  const std::string source = "kernel void k(global float* p) { p[get_global_id(0)] *= p[64]; }";
  std::vector<float> data(65, 0x1p-70F);
  data[1] = -0x1p-70F;
  EXPECT_EQ(transformed(*loaded(codeObject("tonga", source, {"-Xclang", "-fdenormal-fp-math-f32=ieee"})), "k",
                        data, 64)[1],
            -0x1p-140F);
  EXPECT_EQ(std::bit_cast<u32>(transformed(*loaded(codeObject("tonga", source, {"-cl-denorms-are-zero"})),
                                           "k", data, 64)[1]),
            0x80000000);
}

// The scan is the one that AMD gives as its example of DPP.
constexpr const char* kCrossLaneKernels = R"(
#define KERNEL(name, result) kernel void name(global int* p) { const int i = get_global_id(0); int v = p[i]; p[i] = (result); }
#define DPP(value, control, rows, banks) __builtin_amdgcn_update_dpp(0, value, control, rows, banks, false)
KERNEL(scan, (v += DPP(v, 0x111, 15, 15) + DPP(v, 0x112, 15, 15) + DPP(v, 0x113, 15, 15), v += DPP(v, 0x114, 15, 14),
              v += DPP(v, 0x118, 15, 12), v += DPP(v, 0x142, 10, 15), v + DPP(v, 0x143, 12, 15)))
KERNEL(mirror, DPP(DPP(v, 0x140, 15, 15), 0x1b, 15, 15))
KERNEL(rotate1, DPP(v, 0x13c, 15, 15))
KERNEL(pull, __builtin_amdgcn_ds_bpermute(4 * (i + 5), v))
KERNEL(push, __builtin_amdgcn_ds_permute(4 * (i + 5), v))
KERNEL(swizzle, __builtin_amdgcn_ds_swizzle(v, 0x401f))
KERNEL(lanes, __builtin_amdgcn_readlane(v, 9) + __builtin_amdgcn_mbcnt_hi(-1, __builtin_amdgcn_mbcnt_lo(-1, 0))))";

TEST(GcnLanes, ExchangeValuesAsTheManualSays) {
  const auto machine = loaded(codeObject("tonga", kCrossLaneKernels));
  const std::pair<std::string, int (*)(int)> kernels[] = {
      {"scan", [](int i) { return (i + 1) * (i + 2) / 2; }},
      {"mirror", [](int i) { return (i ^ 12) + 1; }},
      {"rotate1", [](int i) { return (i + 63) % 64 + 1; }},
      {"pull", [](int i) { return (i + 5) % 64 + 1; }},
      {"push", [](int i) { return (i + 59) % 64 + 1; }},
      {"swizzle", [](int i) { return (i ^ 16) + 1; }},
      {"lanes", [](int i) { return 10 + i; }}};
  for (const auto& [name, valueOf] : kernels) {
    std::vector<int> input(64);
    std::vector<int> expected(64);
    for (int i = 0; i < 64; ++i) std::tie(input[i], expected[i]) = std::pair(i + 1, valueOf(i));
    EXPECT_EQ(transformed(*machine, name, input, 64), expected) << name;
  }
}

TEST(Interpreters, RunEveryRowOfR600) {
  for (std::size_t i = 0; i < std::size(targets::r600::kAluRows); ++i) {
    const targets::r600::AluRow& row = targets::r600::kAluRows[i];
    const bool computes = row.sources != 0 && row.format != targets::r600::AluRow::Format::Lds;
    EXPECT_EQ(wave::r600::arithmeticOf(static_cast<targets::r600::Opcode>(i)) != nullptr, computes)
        << row.mnemonic;
  }
}

struct StoreLog : wave::Observer {
  void observe(wave::Memory& memory, const wave::Access& access, wave::Use use) override {
    if (use == wave::Use::Write) stores.push_back(memory.find(access.address(0), access.bytes, use).name);
  }
  void observeUniform(wave::Memory& /*memory*/, u64 /*address*/, u32 /*bytes*/) override {}

  Words stores;
};

TEST(Interpreters, CanBeSteppedInAnyOrderAndObserved) {
  constexpr const char* kSource =
      "kernel void k(global int* p, local int* l) { l[0] = get_local_id(0) / 64;"
      " barrier(CLK_LOCAL_MEM_FENCE); p[0] = l[0]; }";
  for (const char* gpu : {"tonga", "redwood"}) {
    const auto machine = loaded(orThrow(test::OpenClBuild(*targets::find(gpu), kSource).object()));
    Launch launch{
        "k", {1, {128, 1, 1}, {128, 1, 1}}, {{Kind::Buffer, "%p", {9, 9, 9, 9}}, {Kind::Local, "%l", {}, 4}}};
    const u64 instructions = orThrow(machine->launch(launch)).instructions;
    EXPECT_THAT(launch.arguments[0].bytes, ElementsAre(1, 0, 0, 0));
    StoreLog log;
    {
      const wave::Dispatch dispatch(machine->image(), machine->image().findKernel("k"), launch, &log);
      wave::Group& group = dispatch.group(0);
      group.start(0);
      EXPECT_EQ(machine->image().describePlace(group.wave(1).programCounter()), "k+0x0");
      while (!group.isFinished()) group.advance(group.status(1) == wave::Wave::Status::Ready ? 1 : 0, 1);
      EXPECT_EQ(group.executed(), instructions);
    }
    EXPECT_THAT(launch.arguments[0].bytes, ElementsAre(0, 0, 0, 0));
    EXPECT_THAT(log.stores, ElementsAre("%l", "%l", "%p", "%p"));
  }
}

}  // namespace
}  // namespace lockstep::sim
