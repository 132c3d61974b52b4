#include <gmock/gmock.h>

#include <algorithm>
#include <iterator>
#include <random>
#include <set>
#include <sstream>

#include "jit/support/strings.h"
#include "sim/wave/check/flow.h"
#include "sim/wave/gcn/step.h"
#include "sim/wave/session.h"
#include "sim/wave/wave_machine.h"
#include "targets/r600/instruction.h"
#include "tests/support/example_kernels.h"
#include "tests/support/gpu_compilers.h"
#include "tests/support/programs.h"
#include "tests/support/whole_programs.h"

namespace lockstep {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Words = std::vector<std::string>;

const std::string kFolder = LOCKSTEP_SOURCE_DIR "/tests/checks/";

Words wordsOf(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

Words linesOf(const std::string& text) {
  std::istringstream stream(text);
  Words lines;
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

std::string after(const std::string& text, std::string_view lead) {
  const std::size_t found = text.find(lead);
  return found == std::string::npos ? "" : text.substr(found + lead.size());
}

/// `launch` has the two sizes, and then flags and arguments.
test::ProgramResult run(const std::string& file, const std::string& kernel, const Words& launch,
                        const Words& flags) {
  Words words{test::kLockstep, "launch", file, "-f", kernel, "--global", launch[0], "--local", launch[1]};
  words.insert(words.end(), flags.begin(), flags.end());
  words.insert(words.end(), launch.begin() + 2, launch.end());
  return test::runProgram(words);
}

/// Each finding's kind and line, as in `race 12`.
Words findingsOf(const std::string& file, const std::string& kernel, const Words& launch, Words flags = {}) {
  flags.insert(flags.end(), {"--check", "--json"});
  const test::ProgramResult result = run(file, kernel, launch, flags);
  Words found = linesOf(result.out);
  for (std::string& line : found) {
    const std::string kind = after(line, R"("kind": ")");
    line = cat(kind.substr(0, kind.find('"')), ' ', std::atoi(after(line, R"("line": )").c_str()));
  }
  EXPECT_EQ(result.status, found.empty() ? 0 : 1) << kernel << ": " << result.err;
  return found;
}

/// A kernel of a file with marks, as faults.cl describes them.
struct Case {
  bool has(const char* word) const { return std::ranges::count(mark, word) != 0; }
  Words expected() const { return mark.empty() ? Words() : Words{cat(mark[0], ' ', line)}; }

  std::string kernel;
  Words launch;
  Words mark;
  unsigned line = 0;
};

std::vector<Case> casesOf(const std::string& source) {
  std::vector<Case> cases;
  unsigned number = 0;
  for (const std::string& line : linesOf(source)) {
    ++number;
    if (line.starts_with("// launch ")) cases.push_back({.launch = wordsOf(after(line, "launch "))});
    if (cases.empty()) continue;
    // The last word before the parameters, or before the end of the line.
    if (cases.back().kernel.empty() && !line.starts_with("//"))
      cases.back().kernel = wordsOf(line.substr(0, line.rfind('('))).back();
    if (line.find("// finds ") == std::string::npos) continue;
    cases.back().mark = wordsOf(after(line, "// finds "));
    cases.back().line = number;
  }
  return cases;
}

void expectFindings(const std::vector<Case>& cases, const std::string& file, bool isFixed,
                    const std::string& gpu) {
  ASSERT_FALSE(cases.empty());
  for (const Case& test : cases) {
    if (!isFixed && test.has("own") && !file.ends_with(".ll") && (!test.has("gcn") || gpu == "redwood"))
      continue;
    if (!isFixed && test.has("source") && !file.ends_with("unoptimised.ll")) continue;
    const bool namesGpus = test.mark.size() > 1 && !test.has("own") && !test.has("source");
    const bool isClean = isFixed || (namesGpus && !test.has(gpu.c_str()));
    EXPECT_EQ(findingsOf(file, test.kernel, test.launch, {"-t", gpu}), isClean ? Words() : test.expected())
        << test.kernel << " in " << file;
  }
}

std::string outputOfClang(const test::TempDir& dir, const std::string& name, Words words, bool isFixed) {
  words.insert(words.begin(), {"clang-19", "-O2", "-g", "-w",
                               "--rocm-device-lib-path=/usr/lib/x86_64-linux-gnu/amdgcn/bitcode",
                               isFixed ? "-DFIXED" : "-DFAULTY", "-o", dir.path(name)});
  test::outputOf(words);
  return dir.path(name);
}

class EachGpu : public testing::TestWithParam<std::string> {
 protected:
  const targets::TargetSpec& gpu_ = *targets::find(GetParam());
  test::TempDir dir_;
};
INSTANTIATE_TEST_SUITE_P(Checks, EachGpu, testing::Values("tahiti", "hawaii", "tonga", "redwood"),
                         [](const auto& info) { return info.param; });

TEST_P(EachGpu, ReportsEachFaultOnceAndNoTwin) {
  const std::string source = test::readFile(kFolder + "faults.cl");
  for (const bool isFixed : {false, true}) {
    const test::OpenClBuild build(gpu_, source, Words{"-g", isFixed ? "-DFIXED" : "-DFAULTY"});
    const std::string stem = isFixed ? "fixed" : "faulty";
    expectFindings(casesOf(source), dir_.write(stem + ".ll", *build.ir()), isFixed, GetParam());
    expectFindings(casesOf(source), dir_.write(stem + ".o", *build.object()), isFixed, GetParam());
    expectFindings(casesOf(source), dir_.write(stem + "-unoptimised.ll", *build.unoptimisedIr()), isFixed,
                   GetParam());
  }
}

class EachFamily : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Checks, EachFamily, testing::Values("tonga", "gfx90a", "gfx1100"),
                         [](const auto& info) { return info.param; });

TEST_P(EachFamily, FindsWhatOnlyTheSourceShows) {
  const test::TempDir dir;
  // Debian's device library has no gfx1100.
  const std::string gpu = GetParam() == "gfx1100" ? "gfx1030" : GetParam();
  for (const bool isFixed : {false, true}) {
    const std::string hip =
        outputOfClang(dir, "unoptimised.ll",
                      {"-x", "hip", "--offload-arch=" + (gpu == "tonga" ? "gfx802" : gpu),
                       "--cuda-device-only", "--rocm-path=/usr", "-include", "hip/hip_runtime.h", "-S",
                       "-emit-llvm", "-Xclang", "-disable-llvm-passes", kFolder + "source.hip"},
                      isFixed);
    expectFindings(casesOf(test::readFile(kFolder + "source.hip")), hip, isFixed, gpu);
    for (const Case& test : casesOf(test::readFile(kFolder + "source.cl"))) {
      EXPECT_EQ(findingsOf(kFolder + "source.cl", test.kernel, test.launch,
                           {"-t", GetParam(), isFixed ? "-DFIXED" : "-DFAULTY"}),
                isFixed ? Words() : test.expected())
          << test.kernel;
    }
  }
}

TEST_P(EachFamily, NamesVariablesAsTheSourceDoes) {
  const test::TempDir dir;
  const std::string file = dir.write("k.hip", R"(namespace tables { __constant__ int primes[3] = {2, 3, 5}; }
__global__ void k(int* out) {
  int sums[3];
  for (int i = 0; i < 2; ++i) sums[i] = i;
  out[0] = sums[2];
  out[1] = tables::primes[out[1]];
  out[2] = __all(threadIdx.x < 2);
})");
  EXPECT_THAT(
      run(file, "k", {"1", "1", "i32[3;3]"}, {"--check", "-t", GetParam()}).out,
      testing::AllOf(HasSubstr("an uninitialised value from sums"), HasSubstr("12 bytes of tables::primes")));
}

TEST(Checks, KnowWhenLocalLoadsHaveArrived) {
  const test::TempDir dir;
  // LLVM counts on the order of flat loads on RDNA.
  const std::string file = dir.write("k.cl", R"(kernel void k(global int* out) {
  local int tile[32];
  tile[get_local_id(0)] = 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  int values[24], sum = 0;
  _Pragma("unroll") for (int i = 0; i < 24; i++) values[i] = ((volatile generic int*)tile)[i];
  _Pragma("unroll") for (int i = 0; i < 24; i++) out[get_local_id(0)] = sum = 3 * sum % 7 + values[i];
})");
  EXPECT_THAT(
      findingsOf(file, "k", {"32", "32", "i32[0;32]"}, {"-t", "gfx1030", "--clang-args=-cl-std=CL2.0"}),
      IsEmpty());
}

TEST(Checks, LetALibraryLeaveOutItsFences) {
  const test::TempDir dir;
  const std::string file = dir.write("k.hip", R"(#include <rocprim/block/block_exchange.hpp>
#include <rocprim/warp/warp_scan.hpp>
__global__ void k(int* out) {
  using Exchange = rocprim::block_exchange<int, 64, 2>;
  using Scan = rocprim::warp_scan<int, 15>;
  __shared__ Exchange::storage_type exchanged;
  __shared__ Scan::storage_type scanned;
  int items[] = {1, 1};
  Exchange().blocked_to_warp_striped(items, items, exchanged);
  if (threadIdx.x < 15) Scan().inclusive_scan(items[0], out[threadIdx.x], scanned);
})");
  EXPECT_EQ(run(file, "k", {"64", "64", "i32[0;15]"}, {"--check", "-t", "gfx1030"}).out,
            "%out = i32[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]\n");
}

TEST_P(EachFamily, GivesTheCallsOfBothSides) {
  const test::TempDir dir;
  const std::string file = dir.write("k.cl", R"(void put(local int* tile, int i) { tile[i] = i; }
__attribute__((noinline)) int get(local int* tile, int i) { return tile[i]; }
int neighbour(local int* tile, int i) { return get(tile, i ^ 1); }
kernel void k(global int* out) {
  local int tile[2];
  put(tile, get_local_id(0));
  out[get_local_id(0)] = neighbour(tile, get_local_id(0));
})");
  EXPECT_THAT(run(file, "k", {"2", "2", "i32[0;2]"}, {"--check", "-t", GetParam()}).out,
              testing::ContainsRegex("#0 get at .*k.cl:2:.*#1 neighbour at .*k.cl:3:.*#2 k at .*k.cl:7:.*"
                                     "#0 put at .*k.cl:1:.*#1 k at .*k.cl:6:"));
}

TEST_P(EachGpu, FindsInSourceWhatTheOptimiserWouldHide) {
  const std::string file = dir_.write("k.cl", R"(kernel void k(global int* out) {
  int weights[3] = {1, 2, 3}, sum = 0;
  for (int i = 0; i <= 3; i++) sum += weights[i];
  out[0] = sum;
})");
  EXPECT_THAT(run(file, "k", {"1", "1", "i32[0]"}, {"--check", "-t", GetParam()}).out,
              testing::AllOf(HasSubstr("k.cl:3:"), HasSubstr("at offset 12 in weights")));
}

TEST_P(EachGpu, FindsNothingInTheExamples) {
  for (const sim::Launch& example : test::exampleLaunches(1)) {
    const test::OpenClBuild build(gpu_, test::exampleSource(example));
    for (const bool isOwn : {false, true}) {
      const auto launcher = isOwn ? build.loadOwn(true) : build.loadLlcs();
      sim::Launch checked = example;
      sim::Launch plain = example;
      std::vector<sim::wave::Finding> findings;
      ASSERT_EQ(test::launchChecked(**launcher, checked, findings)->outcome.kind,
                sim::Outcome::Kind::Returned);
      EXPECT_EQ(findings.empty() ? "" : findings[0].message, "") << example.kernel;
      ASSERT_TRUE((*launcher)->launch(plain));
      EXPECT_EQ(test::buffersOf(checked), test::buffersOf(plain)) << example.kernel;
    }
  }
}

std::string assembled(const test::TempDir& dir, const std::string& file, const std::string& gpu,
                      Words words = {}) {
  words.insert(words.begin(), {"llvm-mc-19", "-triple=amdgcn--", "-mcpu=" + gpu, "-filetype=obj", "-g", file,
                               "-o", dir.path("k.o")});
  test::outputOf(words);
  return dir.path("k.o");
}

TEST(Checks, HoldsAssemblyToTheManuals) {
  const test::TempDir dir;
  for (const char* gpu : {"tahiti", "hawaii", "tonga"}) {
    const std::string_view name = gpu;
    for (const bool isFixed : {false, true}) {
      const std::string object = assembled(
          dir, kFolder + "timing.s", gpu,
          {cat("--defsym=FIXED=", isFixed ? 1 : 0), cat("--defsym=TAHITI=", name == "tahiti" ? 1 : 0),
           cat("--defsym=ARGUMENTS=", name == "tonga" ? 36 : 9)});
      expectFindings(casesOf(test::readFile(kFolder + "timing.s")), object, isFixed, gpu);
    }
  }
}

constexpr std::string_view kNeedsWaits = R"(
declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.amdgcn.mov.dpp.i32(i32, i32, i32, i32, i1)
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %q = getelementptr i32, ptr addrspace(1) %p, i32 %i
  %v = load i32, ptr addrspace(1) %q
  %s = add i32 %v, %i
  %m = call i32 @llvm.amdgcn.mov.dpp.i32(i32 %s, i32 177, i32 15, i32 15, i1 true)
  store i32 %m, ptr addrspace(1) %q
  ret void
}
)";

TEST(Checks, NoticesWhatIsCutFromCompiledCode) {
  const test::TempDir dir;
  const std::string file = dir.write("k.ll", kNeedsWaits);
  for (const Words& compiler : {Words{"llc-19", "-mtriple=amdgcn--", "-mcpu=tonga", file, "-o", "-"},
                                Words{test::kLockstep, "compile", file, "-t", "tonga", "-S", "-o", "-"}}) {
    const std::string text = test::outputOf(compiler);
    const auto findingsIn = [&](const std::string& assembly) {
      return findingsOf(assembled(dir, dir.write("k.s", assembly), "tonga"), "k", {"4", "4", "i32[1;4]"});
    };
    EXPECT_THAT(findingsIn(text), IsEmpty());
    for (const auto& [cut, kind] :
         {std::pair("s_waitcnt vmcnt", "missing-wait"), std::pair("s_nop", "hazard")}) {
      const std::size_t start = text.find(cut);
      ASSERT_NE(start, std::string::npos) << text;
      const std::string before = text.substr(0, start);
      EXPECT_THAT(findingsIn(before + text.substr(text.find('\n', start))),
                  ElementsAre(cat(kind, ' ', std::ranges::count(before, '\n') + 2)))
          << text;
    }
  }
}

namespace r600 = targets::r600;
using Kind = sim::wave::Finding::Kind;

/// Lets `edit` change the words of a kernel that counts with an atomic. It returns the word to blame.
template <class Edit>
void expectInR600(bool isOwn, Kind kind, Edit edit) {
  const test::OpenClBuild build(*targets::find("redwood"),
                                isOwn ? "kernel void k(global int* p) { p[1] = atomic_add(p, p[2] * 3); }"
                                      : "kernel void k(global int* p) { p[1] = p[2] * 3; }");
  for (const bool isEdited : {false, true}) {
    const auto launcher = isOwn ? build.loadOwn() : build.loadLlcs();
    auto& machine = static_cast<sim::wave::WaveMachine&>(**launcher);
    const u64 entry = machine.addressOf(machine.image().findKernel("k"));
    const u64 blamed =
        isEdited
            ? entry + 8 * edit(reinterpret_cast<u64*>(machine.image().gpu().global.bytes(entry, 8).data()))
            : 0;
    sim::Launch launch{.kernel = "k",
                       .arguments = {{sim::LaunchArgument::Kind::Buffer, "p", std::vector<u8>(12)}}};
    std::vector<sim::wave::Finding> findings;
    ASSERT_TRUE(test::launchChecked(machine, launch, findings));
    ASSERT_EQ(findings.size(), isEdited ? 1 : 0) << (findings.empty() ? "" : findings.back().message);
    if (!isEdited) continue;
    EXPECT_EQ(findings[0].kind, kind);
    EXPECT_EQ(findings[0].sides[0].address, blamed);
  }
}

TEST(Checks, HoldsR600ToItsRules) {
  const auto controlAt = [](u64 word) { return r600::decodeControl(word).value_or(r600::Control()); };
  const auto inFirstBundle = [&](auto change) {
    return [=](u64* words) -> u64 {
      const u32 address = controlAt(words[0]).address;
      r600::Alu inst = r600::decodeAlu(words[address]).value_or(r600::Alu());
      change(inst);
      words[address] = encode(inst);
      return address;
    };
  };
  for (const bool isOwn : {false, true}) {
    expectInR600(isOwn, Kind::Hazard,
                 inFirstBundle([](r600::Alu& inst) { inst.sources[0] = {r600::kPreviousScalar}; }));
    expectInR600(isOwn, Kind::Hazard, inFirstBundle([](r600::Alu& inst) { inst.sources[0] = {0, 0, true}; }));
    expectInR600(isOwn, Kind::Hazard,
                 inFirstBundle([](r600::Alu& inst) { inst.sources[0] = {r600::kQueuePop}; }));
    expectInR600(isOwn, Kind::Hazard,
                 inFirstBundle([](r600::Alu& inst) { inst.sources[0] = {r600::kCacheEnd - 1}; }));
  }
  expectInR600(true, Kind::MissingWait, [&](u64* words) -> u64 {
    while (controlAt(*words).op != r600::ControlOp::WaitAck) ++words;
    *words = encode(r600::Control());
    return controlAt(words[1]).address;
  });
}

/// The simulator's own arithmetic is the judge: no bit that a rule calls known may depend on an unknown one.
TEST(Checks, KnownBitsDoNotDependOnUnknownOnes) {
  namespace wave = sim::wave;
  std::mt19937 random(1);
  unsigned tried = 0;
  for (std::size_t number = 0; number < targets::gcn::rows().size(); ++number) {
    const auto opcode = static_cast<targets::gcn::Opcode>(number);
    const targets::gcn::Row& row = rowOf(opcode);
    const targets::FlowRule& rule = row.flow;
    if (row.group != targets::gcn::Group::Integer && row.group != targets::gcn::Group::Compare) continue;
    if (rule.flow == targets::Flow::Opaque) continue;
    const wave::LaneFunction compute =
        row.group == targets::gcn::Group::Compare
            ? wave::gcn::compareFunction(row.comparison.type)
            : wave::gcn::integerFunction(static_cast<targets::gcn::IntegerOp>(opcode));
    ++tried;
    for (unsigned round = 0; round < 200; ++round) {
      wave::check::Terms terms;
      std::array<std::array<wave::Row, 2>, 3> sources{};
      for (unsigned i = 0; i < 3 && row.sources[i] != 0; ++i) {
        const u64 bits = lowMask(row.sources[i] == 'm'   ? 1
                                 : row.sources[i] == '2' ? 64
                                 : row.sources[i] == 'h' ? 16
                                                         : 32);
        const auto field = [&] { return lowMask(random() % 65) << random() % 32 & bits; };
        const u64 doubtful = random() % 2 == 0 ? field() : 0;
        terms[i] = {(u64{random()} << 32 | random()) & field(), doubtful & field()};
        // It takes only small counts.
        if (opcode == targets::gcn::Opcode::v_lshl_add_u64 && i == 1)
          terms[i] = {terms[i].value & 7, terms[i].unknown & 7};
        for (unsigned lane = 0; lane < wave::kLanes; ++lane) {
          const u64 value = terms[i].value ^ ((u64{random()} << 32 | random()) & terms[i].unknown);
          sources[i][0][lane] = row.sources[i] == 'm' ? -value : value;
          sources[i][1][lane] = value >> 32;
        }
      }
      std::array<wave::Row, 2> result{};
      wave::Row flags{};
      compute({{sources[0].data(), sources[1].data(), sources[2].data()},
               result.data(),
               &flags,
               {},
               {row.comparison.relations}});
      u64 varying = 0;
      for (unsigned lane = 0; lane < wave::kLanes; ++lane)
        varying |= (result[0][lane] ^ result[0][0]) | u64{result[1][lane] ^ result[1][0]} << 32;
      const wave::check::Effect effect = effectOf(rule, terms);
      ASSERT_EQ(varying & ~effect.result.unknown, 0) << row.name;
      ASSERT_TRUE(effect.flag.unknown != 0 || std::ranges::count(flags, flags[0]) == wave::kLanes)
          << row.name;
    }
  }
  EXPECT_GT(tried, 100);
}

class Faulty : public testing::Test {
 protected:
  test::TempDir dir_;
  test::OpenClBuild build_{*targets::find("tonga"), test::readFile(kFolder + "faults.cl"),
                           Words{"-g", "-DFAULTY"}};
  std::string file_ = dir_.write("faulty.ll", *build_.ir());
  Words reduction_{"512", "256", "i32[0;2]", "i32[1;512]", "local[1024]"};
};

TEST_F(Faulty, ARaceHasBothSidesAndACount) {
  const Words launch{"256", "128", "i32[0;256]", "i32[1;256]"};
  const std::string text = run(file_, "between_waves", launch, {"--check"}).out;
  for (const char* part : {"race: read of tile races with a write by another wave (256 times)",
                           "read by work-item 0, at offset 256 in tile",
                           "write by work-item 64, at offset 256 in tile", "ds_read_b32", "ds_write_b32"})
    EXPECT_THAT(text, HasSubstr(part));
  const std::string json = run(file_, "between_waves", launch, {"--check", "--json"}).out;
  EXPECT_THAT(json, testing::StartsWith(R"({"kind": "race", "count": 256, )"));
  EXPECT_THAT(
      after(json, R"("other": )"),
      HasSubstr(
          R"("work_item":[64,0,0],"buffer":"tile","offset":256,"stack":[{"function":"between_waves",)"));
}

TEST_F(Faulty, SeedsChangeTheResultButNotTheFinding) {
  std::set<std::string> results;
  for (unsigned seed = 0; seed < 8; ++seed) {
    const Words flags{"--schedule-seed", cat(seed)};
    const std::string result = run(file_, "reduction", reduction_, flags).out;
    EXPECT_EQ(run(file_, "reduction", reduction_, flags).out, result);
    results.insert(result);
    EXPECT_THAT(findingsOf(file_, "reduction", reduction_, flags), ElementsAre(testing::StartsWith("race ")));
  }
  EXPECT_GT(results.size(), 1);
}

TEST_F(Faulty, ALoopThatNeverRepeatsRunsOutOfTime) {
  const std::string file = dir_.write("k.ll", R"(define amdgpu_kernel void @k(ptr addrspace(1) %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  store volatile i32 %i, ptr addrspace(1) %p
  %next = add i32 %i, 1
  br label %loop
})");
  EXPECT_THAT(findingsOf(file, "k", {"1", "1", "i32[0]"}, {"--timeout", "0.1"}),
              ElementsAre(testing::StartsWith("timeout ")));
}

TEST_P(EachGpu, SteppingAndRunningAgree) {
  for (const sim::Launch& example : test::exampleLaunches(1)) {
    if (example.kernel != "reduce") continue;
    const auto launcher = test::OpenClBuild(gpu_, test::exampleSource(example)).loadOwn();
    auto& machine = static_cast<sim::wave::WaveMachine&>(**launcher);
    std::set<std::pair<u64, u64>> states;
    for (const bool checks : {false, true}) {
      for (const bool steps : {false, true}) {
        sim::Launch launch = example;
        sim::wave::Session session(machine.image(), launch, {.checks = checks, .seed = 7});
        while (steps && session.steps() < 1000) session.step();
        session.run(1000);
        const u64 fingerprint =
            session.group().wave(session.nextWave()).programCounter() + (u64{session.nextWave()} << 48);
        session.run();
        states.emplace(fingerprint, session.steps());
      }
    }
    EXPECT_EQ(states.size(), 1);
    return;
  }
  FAIL() << "there is no such example";
}

TEST(Checks, ReportsEachFaultInACodeObject) {
  const test::TempDir dir;
  for (const bool isFixed : {false, true}) {
    // ROCm's mem_fence is for the group, and leaves no wait in the code.
    const std::string file =
        outputOfClang(dir, isFixed ? "fixed.o" : "faulty.o",
                      {"-target", "amdgcn-amd-amdhsa", "-mcpu=tonga", "-cl-std=CL1.2",
                       R"(-DFENCE=__builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"))", kFolder + "faults.cl"},
                      isFixed);
    expectFindings(casesOf(test::readFile(kFolder + "faults.cl")), file, isFixed, "tonga");
  }
}

TEST(Checks, ReportsEachFaultInHip) {
  const test::TempDir dir;
  for (const bool isFixed : {false, true}) {
    const std::string file = outputOfClang(dir, isFixed ? "fixed.ll" : "faulty.ll",
                                           {"-x", "hip", "--offload-arch=gfx802", "--cuda-device-only",
                                            "--rocm-path=/usr", "-S", "-emit-llvm", kFolder + "faults.hip"},
                                           isFixed);
    test::outputOf({"llc-19", "-filetype=obj", file, "-o", file + ".o"});
    for (const std::string& input : {file, file + ".o"})
      expectFindings(casesOf(test::readFile(kFolder + "faults.hip")), input, isFixed, "tonga");
  }
}

}  // namespace
}  // namespace lockstep
