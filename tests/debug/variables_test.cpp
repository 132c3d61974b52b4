// The source's variables and frames, beside gdb on the same source built for the host.
#include <gmock/gmock.h>

#include <regex>
#include <set>

#include "jit/support/strings.h"
#include "tests/support/programs.h"
#include "tests/support/whole_programs.h"

namespace lockstep::debug {
namespace {

using testing::HasSubstr;
using Words = std::vector<std::string>;

const std::string kSource = LOCKSTEP_SOURCE_DIR "/tests/debug/variables.cl";
constexpr int kItem = 2;
constexpr int kMaxStops = 8;

std::string debugged(const std::string& file, const std::string& gpu, const std::string& kernel,
                     const std::string& script, const Words& values = {"i32[0; 4]", "3"}) {
  Words words{test::kLockstep, "debug", file, "-t", gpu, "-f", kernel, "--global", "4"};
  words.insert(words.end(), values.begin(), values.end());
  const test::ProgramResult result = test::runProgram(words, script);
  return result.out + result.err;
}

/// For each stop, the variables that are no pointers. Whole floats are written alike.
std::vector<std::set<std::string>> stopsIn(const std::string& output) {
  std::vector<std::set<std::string>> stops;
  const std::regex variable("\\w+ = .*");
  const std::regex point("\\.0\\b");
  for (const std::string_view line : split(output, "\n")) {
    if (line == "stop") stops.emplace_back();
    if (!stops.empty() && std::regex_match(line.begin(), line.end(), variable) &&
        line.find("0x") == std::string_view::npos)
      stops.back().insert(std::regex_replace(std::string(line), point, ""));
  }
  return stops;
}

std::vector<int> markedLines() {
  const std::string source = test::readFile(kSource);
  std::vector<int> lines;
  int number = 0;
  for (const std::string_view line : split(source, "\n")) {
    ++number;
    if (line.ends_with("  //")) lines.push_back(number);
  }
  return lines;
}

std::vector<std::set<std::string>> stopsOnHost(const std::string& kernel) {
  const test::TempDir dir;
  const std::string main = dir.write(
      "main.c", cat("#define kernel\n#define global\n#define get_global_id(axis) ", kItem, "\n#include \"",
                    kSource, "\"\nint main() { int out[4]; ", kernel, "(out, 3); }"));
  test::outputOf({"cc", "-g", main, "-o", dir.path("host")});
  std::string script;
  for (const int line : markedLines())
    append(script, "break variables.cl:", line,
           "\ncommands\necho stop\\n\ninfo args\ninfo locals\ncontinue\nend\n");
  return stopsIn(test::outputOf(
      {"gdb", "-batch", "-nx", "-x", dir.write("script", script + "run\n"), dir.path("host")}));
}

class Variables : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(All, Variables, testing::Values("tahiti", "tonga", "redwood", "gfx90a", "gfx1100"),
                         [](const auto& info) { return info.param; });

TEST_P(Variables, EqualTheHostsAtEveryStop) {
  for (const std::string kernel : {"records", "recursion"}) {
    if (kernel == "recursion" && GetParam() == "redwood") continue;
    const auto expected = stopsOnHost(kernel);
    ASSERT_THAT(expected.size(), testing::AllOf(testing::Ge(5), testing::Le(kMaxStops)));
    std::string script;
    for (const int line : markedLines()) {
      const bool isOwn =
          (line == markedLines()[1] || line == markedLines().back()) == (kernel == "recursion");
      if (isOwn) append(script, "break ", line, " if gid == ", kItem, '\n');
    }
    for (std::size_t stop = 0; stop < expected.size(); ++stop)
      script += "continue\necho stop\\n\ninfo args\ninfo locals\n";
    const std::string output = debugged(kSource, GetParam(), kernel, script + "continue\n");
    EXPECT_EQ(stopsIn(output), expected) << output;
    EXPECT_THAT(output, HasSubstr("The launch has finished."));
  }
}

TEST_P(Variables, FollowFramesMembersAndConditions) {
  const std::string output = debugged(kSource, GetParam(), "records", R"(break fill
run
bt
lane 3
print record->sums.high * seed
up
print record.tag + grid[0][1]
finish
delete
break scaled if factor == 2 && value == 1
continue
delete
finish
next
watch record.sums.total
continue
)");
  for (const char* expected :
       {"#0  fill at ", "#1  records at ", "record->sums.high * seed = -27 in lane 3",
        "record.tag + grid[0][1] = 10 in lane 3", "the wave is in no call", "work-item 2] scaled at ",
        "34\t    record.sums.total += id;", "Old value = 95\nNew value = 198"})
    EXPECT_THAT(output, HasSubstr(expected));
}

TEST(HipVariables, HaveClassesReferencesAndSharedMemory) {
  const test::TempDir dir;
  const std::string file = dir.write("k.hip", R"(struct Base { unsigned flags : 3; int first : 6; };
template <class T> struct Pair : Base { T second; };
template <class T> __device__ T sum(const Pair<T>& pair) {
  return pair.first + pair.second;
}
__global__ void k(float* out, int n) {
  __shared__ Pair<float> pairs[4];
  const float2 both = {1.5f, 2};
  pairs[threadIdx.x] = {{5, -n}, both.x};
  out[threadIdx.x] = sum(pairs[threadIdx.x]);
})");
  for (const char* gpu : {"tonga", "gfx1100"}) {
    const std::string output = debugged(
        file, gpu, "k", "break sum\nrun\nprint pair\nup\nprint both.y\nprint pairs[1].first\nprint n\n",
        {"f32[0; 4]", "3"});
    for (const char* expected : {"pair = {{flags = 5, first = -3}, second = 1.5} in lane 0",
                                 "both.y = 2.0 in all lanes", "pairs[1].first = -3\n", "n = 3\n"})
      EXPECT_THAT(output, HasSubstr(expected)) << gpu;
  }
}

TEST(HipVariables, HaveTheSourcesTypesAndNames) {
  const test::TempDir dir;
  const std::string file = dir.write("k.hip", R"(enum class Mode : char { Slow = -1, Fast = 2 };
namespace geo {
struct Vec {
  __device__ float scaled(float by) const { return x * by; }
  __device__ float scaled(int by) const { return y * by; }
  float x, y;
};
}
__global__ void k(float* out, int n) {
  extern __shared__ float spare[];
  const bool isOdd = threadIdx.x % 2;
  const Mode mode = isOdd ? Mode::Fast : Mode::Slow;
  const geo::Vec v{0.5f, 2};
  spare[threadIdx.x] = v.scaled(3.0f);
  out[threadIdx.x] = v.scaled(n) + spare[threadIdx.x] + int(mode);
})");
  const std::string output = debugged(file, "gfx90a", "k", R"(break geo::Vec::scaled
run
print x * by
whatis this
continue
print y * by
up
lane 1
info locals
print mode == Mode::Fast ? sizeof(v) : 0
print spare[2]
ptype v
)",
                                      {"--shared", "16", "f32[0; 4]", "3"});
  for (const char* expected :
       {"x * by = 1.5 in all", "type = Vec*", "y * by = 6.0 in all", "isOdd = true\nmode = Fast\n",
        "? sizeof(v) : 0 = 8 in lane 1", "spare[2] = 1.5", "struct Vec { float x; float y; }"})
    EXPECT_THAT(output, HasSubstr(expected));
}

TEST(ObjectVariables, OfHipAreInFramesOrRegisters) {
  const test::TempDir dir;
  const std::string file =
      dir.write("k.hip", R"(__device__ __attribute__((noinline)) void put(float* out, int at, int n) {
  const int twice = 2 * at + n;
  out[at] = twice;
}
__global__ void k(float* out, int n) { put(out, threadIdx.x, n); })");
  for (const auto& [level, gpu] : {std::pair("-O0", "gfx90a"), {"-O0", "gfx940"}, {"-O2", "gfx90a"}}) {
    test::outputOf({"clang-19", level, "-g", "-c", cat("--offload-arch=", gpu), "--cuda-device-only",
                    "--rocm-path=/usr", "-include", "hip/hip_runtime.h",
                    "--rocm-device-lib-path=/usr/lib/x86_64-linux-gnu/amdgcn/bitcode", file, "-o",
                    dir.path("k.o")});
    EXPECT_THAT(
        debugged(dir.path("k.o"), gpu, "k", "break 3\nrun\nlane 2\nprint twice\n", {"f32[0; 4]", "3"}),
        HasSubstr("twice = 7 in lane 2"))
        << level;
  }
}

TEST(ObjectVariables, AreRightOrOptimisedOut) {
  const test::TempDir dir;
  const auto debugAt = [&](const char* level, const std::string& script, const char* kernel = "records") {
    test::outputOf({"clang-19", level, "-g", "-target", "amdgcn-amd-amdhsa", "-mcpu=gfx803",
                    "--rocm-device-lib-path=/usr/lib/x86_64-linux-gnu/amdgcn/bitcode", kSource, "-o",
                    dir.path("k.o")});
    return debugged(dir.path("k.o"), "tonga", kernel, script);
  };
  EXPECT_THAT(debugAt("-O0", "break 37\nrun\nlane 2\nprint grid\nprint record.sums.high\n"),
              testing::AllOf(HasSubstr("grid = {{1, 2}, {-203, -99}}"),
                             HasSubstr("record.sums.high = -9 in all lanes")));
  EXPECT_THAT(debugAt("-O2", "break 37\nrun\nprint id\nprint n\n"),
              testing::AllOf(HasSubstr("id = <optimized out>"), HasSubstr("n = 3\n")));
  EXPECT_THAT(debugAt("-O0", "break scaled\nrun\ncontinue\nlane 2\ninfo args\nup\nprint round\n"),
              testing::AllOf(HasSubstr("value = 1\nfactor = 2\n"), HasSubstr("round = 1 in all lanes")));
  EXPECT_THAT(debugAt("-O2", "break 44\nrun\nprint n\n", "recursion"), HasSubstr("n = <optimized out>"));
}

}  // namespace
}  // namespace lockstep::debug
