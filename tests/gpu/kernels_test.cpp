// Whole kernels, in the reference and on every GPU.
#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "sim/reference/interpreter.h"
#include "sim/reference/launcher.h"
#include "targets/gcn/isa/instruction_set.h"
#include "tests/support/example_kernels.h"
#include "tests/support/gpu_compilers.h"
#include "tests/support/gpu_test.h"
#include "tests/support/operations.h"

namespace lockstep {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Status = reference::Execution::Status;

std::string fileOf(std::string_view name) {
  return test::readFile(cat(LOCKSTEP_SOURCE_DIR "/tests/gpu/", name));
}

template <class Element>
sim::LaunchArgument argumentOf(const std::vector<Element>& elements,
                               sim::LaunchArgument::Kind kind = sim::LaunchArgument::Kind::Buffer) {
  sim::LaunchArgument argument{kind, "", std::vector<u8>(sizeof(Element) * elements.size())};
  std::memcpy(argument.bytes.data(), elements.data(), argument.bytes.size());
  return argument;
}

/// Launches, and gives what the first buffer then holds.
template <class Element>
std::vector<Element> outputOf(sim::Launcher& launcher, sim::Launch launch) {
  const Result<sim::LaunchResult> result = launcher.launch(launch);
  EXPECT_EQ(result ? result->outcome.detail : result.error().cause, "");
  std::vector<Element> out(launch.arguments[0].bytes.size() / sizeof(Element));
  std::memcpy(out.data(), launch.arguments[0].bytes.data(), launch.arguments[0].bytes.size());
  return out;
}

class GpuKernels : public test::GpuTest {
 protected:
  bool isGcn() const { return spec_.family == targets::Family::Gcn; }

  /// The reference, and this GPU with Lockstep's code.
  std::vector<std::unique_ptr<sim::Launcher>> launchersFor(const std::string& text) const {
    std::vector<std::unique_ptr<sim::Launcher>> launchers;
    launchers.push_back(reference::createLauncher(read(text).module, spec_.dataLayout()));
    auto machine = std::make_unique<sim::wave::WaveMachine>(spec_);
    EXPECT_FALSE(machine->load(compile(text)));
    launchers.push_back(std::move(machine));
    return launchers;
  }
};

TEST_P(GpuKernels, IntrinsicsAgreeWithTheReference) {
  EXPECT_EQ(expectNoDifference(fileOf("intrinsics.ll"), 64), 46);
}

TEST_P(GpuKernels, LaunchesAgreeWithTheReference) {
  EXPECT_EQ(expectNoDifference(fileOf("kernels.ll"), 64), 6);
}

TEST_P(GpuKernels, WavesAndCallsAgreeWithTheReference) {
  if (!isGcn()) GTEST_SKIP() << "R600 has neither";
  EXPECT_EQ(expectNoDifference(fileOf("waves.ll"), 64), 12);
  if (targets::gcn::instructionSetOf(spec_).hasDpp) {
    EXPECT_EQ(expectNoDifference(fileOf("permutes.ll"), 64), 2);
  }
}

TEST_P(GpuKernels, FloatsAgreeWhereDenormalsAreKeptAndWhereTheyAreFlushed) {
  std::string text =
      "define float @rough(float %a, float %b) {\n%r = fdiv float %a, %b, !fpmath !0\nret float %r\n}\n";
  for (const auto& [name, definition] : test::floatOperations(32, 0)) text += definition;
  text += "define double @inverse(double %a) {\n%r = fdiv double -1.0, %a\nret double %r\n}\n";
  std::string flushing = text;
  for (std::size_t at = 0; (at = flushing.find(") {\n", at)) != std::string::npos; at += 4)
    flushing.insert(at + 1, " #0");
  for (const unsigned width : {16, 64}) {
    for (const auto& [name, definition] : test::floatOperations(width, 0)) text += isGcn() ? definition : "";
  }
  const std::string rest = "attributes #0 = {\"denormal-fp-math-f32\"=\"preserve-sign\"}\n!0 = !{float 2.5}";
  EXPECT_GT(expectNoDifference(text + rest, 64), 40);
  EXPECT_GT(expectNoDifference(flushing + rest, 64), 40);
}

TEST_P(GpuKernels, AtomicsAgreeInEverySpace) {
  std::string text;
  unsigned count = 0;
  for (const unsigned space : {0, 1, 3, 5}) {
    for (const std::string_view type : {"i8", "i32", isGcn() ? "i64" : "i16"}) {
      const auto define = [&](std::string_view instruction, std::string_view more, std::string_view result) {
        const std::string update =
            cat(instruction, " ptr addrspace(", space, ") %p, ", type, " %a", more, " seq_cst\n");
        append(text, "define ", result, " @f", count++, "(ptr addrspace(", space, ") %p, ", type,
               " %a) {\n%r = ", update, update, "ret ", result, " %r\n}\n");
      };
      for (const char* op : {"xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin",
                             "uinc_wrap", "udec_wrap"})
        define(cat("atomicrmw ", op), "", type);
      define("cmpxchg", cat(", ", type, " 3 seq_cst"), cat('{', type, ", i1}"));
    }
  }
  EXPECT_EQ(expectNoDifference(text, 24), count);
}

TEST_P(GpuKernels, EveryAbiDescribesTheLaunch) {
  std::string text = fileOf("kernels.ll");
  const std::size_t start = text.find("define amdgpu_kernel void @records");
  text.erase(start, text.find("define", start + 1) - start);
  const sim::Launch launch{
      .kernel = "geometry",
      .grid = {.dimensions = 2, .global = {2, 6, 1}, .local = {2, 3, 1}, .offset = {100, 200, 0}},
      .arguments = {argumentOf(std::vector<u32>(8 * 12)),
                    argumentOf(std::vector{1}, sim::LaunchArgument::Kind::Value)}};
  for (const char* header :
       {"", "target triple = \"amdgcn-mesa-mesa3d\"\n", "target triple = \"amdgcn-amd-amdhsa\"\n",
        "target triple = \"amdgcn-amd-amdhsa\"\n!0 = !{i32 1, !\"amdhsa_code_object_version\", i32 400}\n"}) {
    for (const auto& launcher : launchersFor(header + text)) {
      const std::vector<u32> out = outputOf<u32>(*launcher, launch);
      EXPECT_THAT(std::span(out).last(8), ElementsAre(205, 2, 1, 3, 6, 2, 200, 2)) << header;
    }
  }
}

TEST_P(GpuKernels, StructsArriveByReferenceAndByValue) {
  const std::string text = R"(
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %i, ptr addrspace(4) byref([3 x i32]) align 8 %a,
                             ptr addrspace(5) byval([2 x i32]) %b) {
  %p = getelementptr i32, ptr addrspace(4) %a, i32 %i
  %x = load i32, ptr addrspace(4) %p
  store i32 %x, ptr addrspace(5) %b
  %both = load i64, ptr addrspace(5) %b, align 4
  store i64 %both, ptr addrspace(1) %out
  ret void
})";
  constexpr auto kValue = sim::LaunchArgument::Kind::Value;
  const sim::Launch launch{
      .kernel = "k",
      .arguments = {argumentOf(std::vector{0, 0}), argumentOf(std::vector{2}, kValue),
                    argumentOf(std::vector{10, 11, 12}, kValue), argumentOf(std::vector{20, 21}, kValue)}};
  for (const auto& launcher : launchersFor(text))
    EXPECT_THAT(outputOf<u32>(*launcher, launch), ElementsAre(12, 21));
}

TEST_P(GpuKernels, DynamicLocalMemoryFollowsTheVariables) {
  const std::string text = R"(
@fixed = addrspace(3) global i32 undef
@dynamic = external addrspace(3) global [0 x i32]
define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  store volatile i32 5, ptr addrspace(3) @dynamic
  store volatile i32 7, ptr addrspace(3) @fixed
  %x = load volatile i32, ptr addrspace(3) @dynamic
  %null = addrspacecast ptr null to ptr addrspace(3)
  %is = icmp eq ptr addrspace(3) @fixed, %null
  %r = select i1 %is, i32 0, i32 %x
  store i32 %r, ptr addrspace(1) %out
  ret void
})";
  for (const auto& launcher : launchersFor(text))
    EXPECT_THAT(
        outputOf<u32>(*launcher,
                      {.kernel = "k", .arguments = {argumentOf(std::vector{0})}, .dynamicLocalBytes = 4}),
        ElementsAre(5));
}

// The limits are OpenCL's for its full-precision functions, and for angles those of its native ones.
TEST_P(GpuKernels, LibraryFunctionsComeCloseToTheHosts) {
  struct Function {
    std::string_view name;
    double (*host)(double);
    float first;
    float step;
    double relative;
    double absolute = 0;
  };
  constexpr double kUnit = 0x1p-23;
  const Function functions[] = {
      {"exp", std::exp, -80, 2.63F, 3 * kUnit},     {"exp2", std::exp2, -120, 3.83F, 3 * kUnit},
      {"log", std::log, 0.001F, 7.7F, 3 * kUnit},   {"log10", std::log10, 0.001F, 7.7F, 3 * kUnit},
      {"log2", std::log2, 0.001F, 7.7F, 3 * kUnit}, {"sin", std::sin, -9, 0.29F, 0, 0x1p-11},
      {"cos", std::cos, -9, 0.29F, 0, 0x1p-11}};
  for (const auto& [name, host, first, step, relative, absolute] : functions) {
    std::vector<float> in(64);
    for (std::size_t i = 0; i < in.size(); ++i) in[i] = first + step * static_cast<float>(i);
    for (const auto& launcher : launchersFor(cat(R"(
define amdgpu_kernel void @k(ptr addrspace(1) %data) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr float, ptr addrspace(1) %data, i32 %id
  %x = load float, ptr addrspace(1) %p
  %r = call float @llvm.)",
                                                 name, R"(.f32(float %x)
  store float %r, ptr addrspace(1) %p
  ret void
})"))) {
      const std::vector<float> out =
          outputOf<float>(*launcher, {"k", {.global = {64, 1, 1}, .local = {64, 1, 1}}, {argumentOf(in)}});
      for (std::size_t i = 0; i < in.size(); ++i)
        EXPECT_NEAR(out[i], host(in[i]), relative * std::abs(host(in[i])) + absolute)
            << name << " of " << in[i];
    }
  }
}

TEST_P(GpuKernels, ExamplesTakeFewMoreInstructionsThanLlcs) {
  for (sim::Launch& launch : test::exampleLaunches(1)) {
    const test::OpenClBuild build(spec_, test::exampleSource(launch));
    sim::Launch again = launch;
    const auto own = static_cast<double>((*build.loadOwn())->launch(launch)->instructions);
    const auto llcs = static_cast<double>((*build.loadLlcs())->launch(again)->instructions);
    EXPECT_LE(own / llcs, isGcn() ? 1.25 : 1.5) << launch.kernel;
    RecordProperty(launch.kernel, std::to_string(own / llcs));
  }
}

INSTANTIATE_TEST_SUITE_P(All, GpuKernels, testing::Values("tahiti", "hawaii", "tonga", "redwood"));

/// Runs a kernel with this body in two work-items. It has `%id`, and `%p` points to a word that holds 0.
reference::Execution runPair(std::string_view body, u32 groupSize = 2) {
  const ir::Module module = *text::readModule(
      cat("define amdgpu_kernel void @k(ptr %p) {\n%id = call i32 @llvm.amdgcn.workitem.id.x()\n", body,
          "\nret void\n}"),
      "test.ll");
  const ir::DataLayout data = targets::host().dataLayout();
  const ir::TypeLayout layout(data, module.types);
  const reference::Call call{.arguments = {{.bytes = std::vector<u8>(8), .addresses = {{0, 8}}}},
                             .buffers = {{.contents = {std::vector<u8>(4)}}},
                             .grid = {.global = {2, 1, 1}, .local = {groupSize, 1, 1}}};
  return reference::Interpreter(module, layout).run(module.functions[0], call);
}

TEST(ReferenceLaunch, HasNoOutcomeWhereOrderMatters) {
  const std::string byTurns = R"(
  %first = icmp eq i32 %id, 0
  br i1 %first, label %write, label %meet
write:
  store i32 1, ptr %p
  br label %meet
meet:
  call void @llvm.amdgcn.s.barrier()
  load i32, ptr %p)";
  EXPECT_EQ(runPair(byTurns).status, Status::Returned);
  EXPECT_EQ(runPair(byTurns, 1).status, Status::Indeterminate);
  EXPECT_EQ(runPair("store i32 %id, ptr %p").status, Status::Indeterminate);
  EXPECT_EQ(runPair("atomicrmw xchg ptr %p, i32 %id monotonic").status, Status::Indeterminate);
  EXPECT_EQ(runPair("atomicrmw add ptr %p, i32 1 monotonic\natomicrmw xor ptr %p, i32 1 monotonic").status,
            Status::Indeterminate);
  EXPECT_THAT(runPair("atomicrmw add ptr %p, i32 3 monotonic").buffers.at(0).bytes, ElementsAre(6, 0, 0, 0));
  EXPECT_FALSE(
      runPair("%old = atomicrmw add ptr %p, i32 1 monotonic\natomicrmw add ptr %p, i32 %old monotonic")
          .buffers.at(0)
          .unspecified.empty());
}

TEST(ReferenceLaunch, WantsEveryWorkItemAtABarrier) {
  EXPECT_THAT(runPair("%c = trunc i32 %id to i1\nbr i1 %c, label %a, label %b\na:\ncall void "
                      "@llvm.amdgcn.s.barrier()\nbr label %b\nb:")
                  .detail,
              HasSubstr("same barrier"));
}

TEST(GpuIntrinsics, RunOnEveryCpuAndGiveTheManualsValues) {
  const std::string text = fileOf("intrinsics.ll");
  const compare::Source source{text, *text::readModule(text, "intrinsics.ll")};
  for (const auto inputs :
       {compare::CheckOptions::Inputs::RunLines, compare::CheckOptions::Inputs::Invented}) {
    const compare::Report report = compare::check(
        {&source, 1},
        {.inputs = inputs, .targets = {nullptr, &targets::host(), targets::find("sparc")}, .inputCount = 16});
    EXPECT_GT(report.verdicts.size(), 30);
    for (const compare::Verdict& verdict : report.verdicts)
      EXPECT_EQ(spelling(verdict.kind), "ok")
          << source.module.globals[verdict.function].name << ": " << verdict.detail;
  }
}

}  // namespace
}  // namespace lockstep
