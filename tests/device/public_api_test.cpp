#include <gmock/gmock.h>

#include "jit/support/failure.h"
#include "lockstep/sim.h"
#include "tests/support/programs.h"
#include "tests/support/whole_programs.h"

namespace lockstep::sim {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr LaunchSize kFour{{4, 1, 1}, {4, 1, 1}};
constexpr const char* kReverse = R"(
kernel void reverse(global float* p, local float* tile, float scale) {
  tile[get_local_id(0)] = p[get_local_id(0)];
#ifndef RACY
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  p[get_local_id(0)] = scale * tile[3 - get_local_id(0)];
})";

template <class T>
std::string causeOf(const Result<T>& result) {
  return result ? "" : result.error().cause;
}

TEST(PublicDevice, RunsSourceLlcsCodeAndObjects) {
  const test::TempDir folder;
  const std::string source = folder.write("k.cl", kReverse);
  test::outputOf({test::kLockstep, "compile", source, "-t", "tonga", "-c", "-o", folder.path("k.o")});
  const Device gpu = orThrow(Device::open("tonga"));
  for (const DeviceModule& module :
       {orThrow(gpu.loadFile(source)), orThrow(gpu.loadFile(source, {.llc = "llc-19"})),
        orThrow(gpu.load(test::readFile(folder.path("k.o")), "k.o"))}) {
    const DeviceBuffer data = orThrow(gpu.upload(std::vector<float>{9, 1, 2, 3, 4}));
    EXPECT_TRUE(orThrow(module.launch("reverse", kFour, {orThrow(data.part(4)), LocalMemory{16}, 2.0F})));
    EXPECT_THAT(orThrow(data.read<float>()), ElementsAre(9, 8, 6, 4, 2));
  }
  EXPECT_THAT(causeOf(orThrow(Device::open("tahiti")).loadFile(folder.path("k.o"))), HasSubstr("for tonga"));
}

TEST(PublicDevice, DescribesKernelsAndRefusesWrongArguments) {
  const Device gpu = orThrow(Device::open("hawaii"));
  const DeviceModule module =
      orThrow(gpu.load(kReverse, "a \"b\".cl", {.checks = true, .clangArguments = {"-DRACY"}}));
  const auto parameters =
      module.kernels().at(0).parameters.value_or(std::vector<KernelDescription::Parameter>());
  ASSERT_EQ(parameters.size(), 3);
  EXPECT_EQ(parameters[1].kind, KernelDescription::Parameter::Kind::LocalPointer);
  EXPECT_EQ(parameters[1].type + ' ' + parameters[1].name, "float* tile");

  const DeviceBuffer data = orThrow(gpu.allocate(16));
  EXPECT_FALSE(data.fill(1.0F));
  const LocalMemory tile{16};
  EXPECT_THAT(causeOf(module.launch("revers", kFour, {})), HasSubstr("did you mean 'reverse'"));
  EXPECT_THAT(causeOf(module.launch("reverse", kFour, {data, tile, 2})), HasSubstr("floating-point"));
  EXPECT_THAT(causeOf(module.launch("reverse", kFour, {data, tile, 2.0})), HasSubstr("has 4 bytes"));
  EXPECT_THAT(causeOf(module.launch("reverse", kFour, {data, data, 2.0F})), HasSubstr("local memory"));
  const DeviceBuffer foreign = orThrow(orThrow(Device::open("hawaii")).allocate(16, "foreign"));
  EXPECT_EQ(causeOf(module.launch("reverse", kFour, {foreign, tile, 2.0F})), "foreign is on another device");
  EXPECT_EQ(orThrow(module.launch("reverse", kFour, {nullptr, tile, 2.0F}, {.checks = false})).ending,
            Reply::Kind::Trap);

  const LaunchReport report = orThrow(module.launch("reverse", kFour, {data, tile, 2.0F}));
  EXPECT_FALSE(report);
  ASSERT_EQ(report.findings.size(), 1);
  EXPECT_THAT(report.findings[0].toString(),
              AllOf(testing::StartsWith("a \"b\".cl:7:"), HasSubstr("race: read of %tile"),
                    HasSubstr("scale * tile")));
}

TEST(PublicDevice, BuffersKeepToTheirRange) {
  const DeviceBuffer whole = orThrow(orThrow(Device::open("redwood")).upload(std::array{1, 2, 3, 4}));
  const DeviceBuffer middle = orThrow(whole.part(4, 8));
  EXPECT_TRUE(middle.write(std::array{0, 0, 0}));
  EXPECT_TRUE(middle.copyFrom(whole));
  EXPECT_FALSE(middle.part(4, 8));
  EXPECT_FALSE(whole.copyFrom(middle));
  EXPECT_THAT(orThrow(whole.read<int>()), ElementsAre(2, 3, 3, 4));
}

TEST(PublicDevice, RunsHipWithVariables) {
  const Device gpu = orThrow(Device::open("tonga"));
  const DeviceModule module = orThrow(gpu.load(R"(
namespace math {
__constant__ int factors[4];
__device__ int total;
struct Span { int* data; int size; };
__global__ void dot(Span span) { atomicAdd(&total, span.data[threadIdx.x] * factors[threadIdx.x] + span.size); }
})",
                                               "k.hip", {.checks = true}));
  struct Span {
    u64 data;
    int size;
  };
  const DeviceBuffer data = orThrow(gpu.upload(std::array{1, 2, 3, 4}));
  EXPECT_FALSE(orThrow(module.variable("math::factors")).write(std::array{1000, 100, 10, 1}));
  for (int round = 0; round < 2; ++round)
    EXPECT_TRUE(orThrow(module.launch("math::dot", kFour, {Span{data.address(), 0}})));
  EXPECT_THAT(orThrow(orThrow(module.variable("math::total")).read<int>()), ElementsAre(2468));
}

TEST(PublicDevice, ReturnsClangsMessages) {
  const Device gpu = orThrow(Device::open("tonga"));
  EXPECT_THAT(causeOf(gpu.load("\nkernel void k() { oops; }", "k.cl")),
              AllOf(HasSubstr("k.cl:2:"), HasSubstr("oops")));
  EXPECT_THAT(orThrow(gpu.load("#warning careful\nkernel void k() {}", "k.cl")).log(), HasSubstr("careful"));
  EXPECT_THAT(causeOf(gpu.loadFile("missing.cl")), HasSubstr("cannot read"));
  EXPECT_THAT(causeOf(Device::open("sparc")), HasSubstr("a device is a GPU"));
}

}  // namespace
}  // namespace lockstep::sim
