#include <gmock/gmock.h>

#include <filesystem>
#include <map>
#include <set>
#include <sstream>

#include "jit/support/strings.h"
#include "tests/support/programs.h"
#include "tests/support/whole_programs.h"
#include "tools/debug/profile.h"

namespace lockstep::debug {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;
using Words = std::vector<std::string>;

constexpr std::string_view kSource =
    R"(kernel void sum(global const int* values, global int* sums, local int* partial) {
  const uint i = get_local_id(0);
  partial[i] = values[get_global_id(0)];
  for (uint distance = get_local_size(0) / 2; distance != 0; distance /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < distance)
      partial[i] += partial[i + distance];
  }
  if (i == 0)
    sums[get_group_id(0)] = partial[0];
}
kernel void spread(global float* out, local float* room, int stride, float scale) {
  const uint i = get_local_id(0);
  room[i * stride] = i * scale;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (i < 16)
    out[i] = room[stride];
}
)";

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

Words linesOf(const std::string& text) {
  Words lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

/// The value of a field in a line of JSON, up to its first comma.
std::string fieldOf(const std::string& line, const std::string& name) {
  const std::size_t key = line.find('"' + name + "\": ");
  const std::size_t start = key + name.size() + 4;
  return key == std::string::npos ? "" : line.substr(start, line.find_first_of(",}", start) - start);
}

/// What the debugger answers to each command, with its errors.
struct Talk {
  Talk(const Words& launch, const Words& commands) {
    std::string script;
    for (const std::string& command : commands) append(script, command, '\n');
    const test::ProgramResult result =
        test::runProgram(Words{"sh", "-c", R"(exec "$0" debug "$@" 2>&1)", test::kLockstep} + launch, script);
    status = result.status;
    for (const std::string& line : linesOf(result.out)) {
      if (line.starts_with("(lockstep) ")) {
        answers.emplace_back();
      } else {
        append(answers.empty() ? greeting : answers.back(), line, '\n');
      }
    }
    EXPECT_EQ(answers.size(), commands.size()) << result.out;
    answers.resize(commands.size());
  }
  const std::string& operator[](std::size_t command) const { return answers[command]; }

  std::string greeting;
  Words answers;
  int status = 0;
};

/// Each command's answer must hold the text beside it.
int converse(const Words& launch, const std::vector<std::pair<std::string, std::string>>& turns) {
  Words commands(turns.size());
  std::ranges::transform(turns, commands.begin(), [](const auto& turn) { return turn.first; });
  const Talk talk(launch, commands);
  for (std::size_t i = 0; i < turns.size(); ++i) {
    EXPECT_THAT(talk[i], HasSubstr(turns[i].second)) << "at command " << i << ", " << commands[i];
    if (turns[i].second.find("error") == std::string::npos) {
      EXPECT_THAT(talk[i], Not(HasSubstr("error: "))) << commands[i];
    }
  }
  return talk.status;
}

struct Compiler {
  const char* name;
  const char* target;
  Words clang;  ///< Empty for Lockstep's code.
};

Words withLibclc(const std::string& target, const std::string& triple) {
  return {"-target",   triple,
          "-nogpulib", "-c",
          "-Xclang",   "-mlink-builtin-bitcode",
          "-Xclang",   cat("/usr/lib/clc/", target, '-', triple, ".bc")};
}

const std::string kRocm = "--rocm-device-lib-path=/usr/lib/x86_64-linux-gnu/amdgcn/bitcode";

class Debugging : public testing::TestWithParam<Compiler> {
 protected:
  Debugging() : file_(dir_.write("k.cl", kSource)) {
    if (GetParam().clang.empty()) return;
    test::outputOf(
        Words{"clang-19", "-O2", "-g", cat("-mcpu=", GetParam().target), file_, "-o", dir_.path("k.o")} +
        GetParam().clang);
    file_ = dir_.path("k.o");
  }

  Words sum() const {
    return {file_,       "-t",        GetParam().target, "-f",  "sum",
            "--global",  "384",       "--local",         "128", "i32[1; 128, 2; 128, 3; 128]",
            "i32[0; 3]", "local[512]"};
  }
  Words spread(int stride) const {
    return {file_,     "-t", GetParam().target, "-f",          "spread",    "--global", "64",
            "--local", "64", "f32[0; 16]",      "local[8192]", cat(stride), "0.5"};
  }
  /// Objects do not name their arguments.
  static std::string argument(int index, const std::string& name) {
    return GetParam().clang.empty() ? name : cat('%', index);
  }
  static bool isR600() { return GetParam().target == std::string_view("redwood"); }
  static Words launched(const Words& words) {
    return linesOf(test::outputOf(Words{test::kLockstep, "launch"} + words));
  }

  test::TempDir dir_;
  std::string file_;
};

INSTANTIATE_TEST_SUITE_P(
    Code, Debugging,
    testing::Values(Compiler{"OwnGcn", "tahiti", {}}, Compiler{"OwnR600", "redwood", {}},
                    Compiler{"LinkedHsa", "tonga", {"-target", "amdgcn-amd-amdhsa", "-gdwarf-4", kRocm}},
                    Compiler{"CompressedMesa", "hawaii",
                             withLibclc("hawaii", "amdgcn-mesa-mesa3d") + Words{"-gz"}},
                    Compiler{"ClangsR600", "redwood", withLibclc("redwood", "r600--")}),
    [](const auto& test) { return test.param.name; });

TEST_P(Debugging, BreaksStepsAndWatches) {
  const std::string sums = argument(1, "sums");
  const std::string partial = argument(2, "partial");
  const int status = converse(sum(), {{"tbreak 7 if gid == 130", "k.cl:7"},
                                      {"run", "[group 1, wave 0, lane 2, work-item 130] sum at "},
                                      {"p " + partial + "[0]@128", "= {2 <repeats 128 times>}"},
                                      {"next", "4\t  for (uint distance"},
                                      {"p " + partial + "[62]@4", "= {4, 4, 2, 2}"},
                                      {"until 7", "7\t      partial[i] +="},
                                      {"p lid", "(63)\n"},
                                      {"info lanes", "lanes 32 to 63, work-items 160 to 191: inactive"},
                                      {"watch " + sums + "[2]", "Watchpoint 2"},
                                      {"c", "Old value = 0\nNew value = 384\n"},
                                      {"rc", "10\t    sums[get_group_id(0)]"},
                                      {"x/3dw " + sums, ":\t128\t256\t0\n"},
                                      {"delete", ""},
                                      {"break 7 if lid == 0", ""},
                                      {"ignore 3 1000", ""},
                                      {"run", "i32[128, 256, 384]"},
                                      // Seven rounds in each of three groups.
                                      {"info break", "hit 21 times"},
                                      {"delete", ""},
                                      {"rwatch " + partial + "[100]", ""},
                                      {"rc", "[group 2, wave 0, lane 36, work-item 292]"}});
  EXPECT_EQ(status, 0);
}

TEST_P(Debugging, GoesBackToTheSameState) {
  const std::string memory = cat("p ", argument(2, "partial"));
  const Talk talk(sum() + Words{"--schedule-seed", "7"},
                  {"item 200", "step 4", "info registers", memory, "stepi 25", "info registers",
                   "reverse-stepi 25", "info registers", "step 5", "reverse-step 5", "info registers",
                   "continue", "start", "item 200", "step 4", memory});
  EXPECT_NE(talk[5], talk[2]);
  EXPECT_EQ(talk[7], talk[2]);
  EXPECT_EQ(talk[10], talk[2]);
  EXPECT_EQ(talk[15], talk[3]);
  EXPECT_EQ(talk.status, 0);
}

TEST_P(Debugging, TracesAndProfilesByLine) {
  std::map<std::string, std::set<std::string>> lines;
  for (const std::string& line : launched(spread(1) + Words{"--trace", "--json"})) {
    for (const auto& [kind, gcn, r600] : {std::array{"write", "ds_write", "LDS_WRITE"},
                                          {"read", "ds_read", "LDS_READ"},
                                          {"store", "_store_", "MEM_RAT"}}) {
      if (line.find(isR600() ? r600 : gcn) != std::string::npos)
        lines[kind].insert(fieldOf(line, "line") + ' ' + fieldOf(line, "lanes"));
    }
  }
  EXPECT_THAT(lines["write"], ElementsAre("14 \"0xffffffffffffffff\""));
  EXPECT_THAT(lines["read"], ElementsAre("17 \"0xffff\""));
  EXPECT_THAT(lines["store"], ElementsAre("17 \"0xffff\""));

  std::map<std::string, std::string> rows;
  for (const std::string& line : launched(spread(32) + Words{"--profile", "--json"}))
    rows[fieldOf(line, "line")] = line;
  // All lanes ask one bank: GCN serves two halves of 32, and redwood four quarters of 16.
  EXPECT_EQ(fieldOf(rows["14"], "bank_conflicts"), isR600() ? "60" : "62");
  EXPECT_EQ(fieldOf(rows["17"], "local_accesses"), "1");
  EXPECT_EQ(fieldOf(rows["17"], "bank_conflicts"), "0");
  EXPECT_EQ(fieldOf(rows["14"], "lane_use"), "1.0");
  EXPECT_LT(std::stod(fieldOf(rows["17"], "lane_use")), 0.7);
}

TEST_P(Debugging, StopsBeforeAFinding) {
  Words launch = spread(1);
  launch[9] = "f32[0; 15]";
  const int status = converse(launch, {{"run", "k.cl:17:"},
                                       {"frame", "[group 0, wave 0, lane 15, work-item 15]"},
                                       {"p " + argument(0, "out") + "[0]", "= 0"},
                                       {"info findings", "out-of-bounds"},
                                       {"reverse-step 100", "start of the wave"},
                                       {"continue", "out-of-bounds"}});
  EXPECT_EQ(status, 1);
}

class Commands : public testing::Test {
 protected:
  Words spread(const std::string& target = "tonga") const {
    return {file_,       "-t",  target,    "-f",  "spread",
            "--global",  "8,4", "--local", "4,2", "f32[1.5, -2, 0; 14]",
            "local[64]", "1",   "0.25"};
  }
  Words sum() const {
    return {file_,     "-f",  "sum",         "--global",  "384",
            "--local", "128", "i32[1; 384]", "i32[0; 3]", "local[512]"};
  }

  test::TempDir dir_;
  std::string file_ = dir_.write("k.cl", kSource);
};

TEST_F(Commands, EvaluateAsCDoes) {
  converse(spread(), {{"p 1 + 2 * 3 << 1", "= 14\n"},
                      {"p -7 / 2", "= -3\n"},
                      {"p -7 % 4", "= -3\n"},
                      {"p -1 < 1u", "= 0\n"},
                      {"p 0 && 1 / 0 || !0", "= 1\n"},
                      {"p/x ~0xf0 & 0xfff", "= 0xf0f\n"},
                      {"p (char)200", "= -56\n"},
                      {"p/f 0x3fc00000", "= 1.5\n"},
                      {"p/x as_uint(scale)", "= 0x3e800000\n"},
                      {"p (int)(out[0] * 3)", "= 4\n"},
                      {"p *(out + 1) + scale", "= -1.75\n"},
                      {"p &out[3] - out", "= 3\n"},
                      {"p &out[3]", "<%out+12>\n"},
                      {"p out", "<%out> {1.5, -2.0, 0.0 <repeats 14 times>}\n"},
                      {"p/x ((uchar*)out)[3]", "= 0x3f\n"},
                      {"x/2fw out", "<%out>:\t1.5\t-2.0\n"},
                      {"item 6,3", "[group 1,1, wave 0, lane 6, work-item 6,3]"},
                      {"p $v0", "= 2 in lane 6\n   0: 0  1  2  3  0  1  2  3\n"},
                      {"p $v0[5] + get_local_id(1) + blockIdx.y", "= 3 in lane 6"},
                      {"p out[lane * 4]", "= ? in lane 6"},
                      {"p lid.z", "= 0 in all lanes"},
                      {"p $exec", "= 0xff ########\n"},
                      {"x/i $pc", "=> spread+0x0:"},
                      {"disassemble $pc,+4", "=> spread+0x0:"},
                      {"disassemble 0,4", "error: there is no code at address"},
                      {"info args", "scale = 0.25\n"}});
  converse(spread("redwood"), {{"item 6,3", ""},
                               {"p $T0.Y", "= 1 in lane 6"},
                               {"p t1.x", "= 1 in all lanes"},
                               {"p $v0", "error: there is no register $v0 on redwood"}});
}

TEST_F(Commands, TravelBetweenGroupsAndWaves) {
  EXPECT_EQ(converse(sum(), {{"group 2", "Running on to the start of group 2"},
                             {"p sums", "{128, 128, 0}"},
                             {"group 1", "Going back to the start of group 1"},
                             {"p sums", "{128, 0, 0}"},
                             {"wave 1", "wave 1, lane 0, work-item 192"},
                             {"until 5", "5\t    barrier"},
                             {"info waves", "wave 0, work-items 128 to 191: waits at a barrier"},
                             {"break if gid == 300", "Breakpoint 1 when gid == 300"},
                             {"display partial[0]", "1: partial[0] = 1"},
                             {"c", "[group 2, wave 0, lane 44, work-item 300]"},
                             {"break if partial[0] == 16", ""},
                             {"c", "1: partial[0] = 16"},
                             {"disable", ""},
                             {"list 10", "11\t}\n"},
                             {"step 1000", "has finished"},
                             {"run", "%sums = i32[128, 128, 128]"},
                             {"group 2", "Going back"}}),
            0);
}

TEST_F(Commands, ExplainTheirMistakes) {
  EXPECT_EQ(
      converse(sum(), {{"contniue", "<stdin>:1:1: error: there is no command 'contniue'; did you mean"},
                       {"re", "error: the command 're' is ambiguous"},
                       {"b 900", "error: there is no code on line 900"},
                       {"b other.cl:3", "error: no code comes from a file named other.cl"},
                       {"b *sum+2", "error: no instruction starts at sum+0x2"},
                       {"b 3 if", "error: the expression ends too soon"},
                       {"b 3 if gid = 1", "error: nothing can be changed"},
                       {"info b", "There are no breakpoints"},
                       {"p distance", "error: there is no argument, variable, id or register 'distance'"},
                       {"p sums[4]", "error: there is no global memory at address"},
                       {"p sums[0]@4", "error: that runs past the 12 bytes of %sums"},
                       {"p 1 / 0", "error: division by zero"},
                       {"p $v255", "error: the kernel's registers end at"},
                       {"p " + std::string(5000, '('), "error: an expression may have 1000 characters"},
                       {"watch $v0", "error: only memory can be watched"},
                       {"group 3", "error: there is no group 3; the last is 2"},
                       {"wave 2", "error: there is no wave 2"},
                       {"lane -1", "error: expected a whole number"},
                       {"delete 4", "error: there is no breakpoint 4"},
                       {"finish", "error: the wave is in no call"},
                       {"run", "finished"},
                       {"step", "error: the launch is over"}}),
      2);
}

TEST_F(Commands, AllHaveHelp) {
  Words names;
  Words asked;
  for (const std::string& line : linesOf(Talk(sum(), {"help"})[0])) {
    if (!line.starts_with("  ") || line.starts_with("  info")) continue;
    asked.push_back("help " + names.emplace_back(line.substr(2, line.find_first_of(", ", 2) - 2)));
  }
  ASSERT_GT(names.size(), 30U);
  const Talk talk(sum(), asked);
  for (std::size_t i = 0; i < names.size(); ++i) EXPECT_THAT(talk[i], StartsWith(names[i]));
}

TEST_F(Commands, FollowCallsAndKnowVariablesInHip) {
  const std::string source = dir_.write("k.hip", R"(#include <hip/hip_runtime.h>
__device__ int calls = 40;
__device__ __attribute__((noinline)) int twice(int x) {
  atomicAdd(&calls, 1);
  return 2 * x;
}
__global__ void k(int* out) {
  __shared__ float tile[2][3];
  tile[threadIdx.x][2] = 0.5f + twice(threadIdx.x);
  __syncthreads();
  out[threadIdx.x] = tile[1 - threadIdx.x][2];
})");
  const std::string object = dir_.path("k.o");
  test::outputOf({"clang-19", "-O2", "-g", "-x", "hip", "--offload-arch=gfx802", "--cuda-device-only",
                  "--rocm-path=/usr", kRocm, "-c", source, "-o", object});
  const Words rest{"-f", "k", "--global", "2", "--local", "2", "i32[0; 2]"};
  converse(Words{source} + rest, {{"b 11", ""},
                                  {"r", ""},
                                  {"p tile[1][2]", "= 2.5\n"},
                                  {"p tile[1]", "{0.0, 0.0, 2.5}"},
                                  {"p calls", "= 42\n"},
                                  {"info variables", "calls = 42\n"},
                                  {"r", ""},
                                  {"p calls", "= 42\n"}});
  converse(Words{object} + rest, {{"watch calls", ""},
                                  {"r", "New value = 42"},
                                  // The atomic is inlined from a header.
                                  {"rc", "4\t  atomicAdd(&calls, 1);"},
                                  {"bt", "#1  k at " + source + ":9\n"},
                                  {"d", ""},
                                  {"finish", "] k at "},
                                  {"reverse-next 50", "start of the wave"},
                                  {"until 9", ""},
                                  {"next", "10\t  __syncthreads();"}});
}

TEST_F(Commands, UseTheLinesOfIrWithoutDebugInformation) {
  const std::string file = dir_.write("k.ll",
                                      "\xef\xbb\xbf"
                                      "define amdgpu_kernel void @k(ptr addrspace(1) %p) {\r\n"
                                      "  %v = load i32, ptr addrspace(1) %p\r\n\r\n  %w = mul i32 %v, %v\r\n"
                                      "  store i32 %w, ptr addrspace(1) %p\r\n  ret void\r\n}\r\n");
  for (const char* target : {"tonga", "redwood"}) {
    converse({file, "-t", target, "-f", "k", "--global", "1", "--local", "1", "i32[7]"},
             {{"b 3\r", "k.ll:4\n"},
              {"r", "4\t  %w = mul i32 %v, %v\n"},
              {"s", "5\t  store"},
              {"c", "%p = i32[49]"}});
  }
}

TEST_F(Commands, TraceOnlyTheChosenWave) {
  const auto trace = [&](const std::string& wave) {
    return test::runProgram(Words{test::kLockstep, "launch", "--trace", wave} + sum());
  };
  const std::string first = trace("2").out;
  EXPECT_THAT(first, HasSubstr("k.cl:10:     sums[get_group_id(0)] = partial[0];\n"));
  EXPECT_THAT(first, testing::ContainsRegex("\n  #\\.{63}  sum\\+0x[0-9a-f]+:\t[a-z]+_store_dword"));
  EXPECT_EQ(trace("1:0").out, first);
  EXPECT_THAT(trace("3").out, Not(HasSubstr("_store_")));
  EXPECT_THAT(trace("6").err, HasSubstr("there is no such wave; the last is 5, or 2:1"));
}

TEST(Banks, ServeOneWordEachInACycle) {
  const auto conflicts = [](u32 stride, u32 bytes, sim::wave::Use use = sim::wave::Use::Read,
                            u64 lanes = ~u64{0}) {
    sim::wave::Row addresses;
    for (unsigned lane = 0; lane < addresses.size(); ++lane) addresses[lane] = lane * stride;
    return bankConflictsOf({&addresses, nullptr, lanes, bytes}, use, 32);
  };
  EXPECT_EQ(conflicts(4, 4), 0U);
  EXPECT_EQ(conflicts(1, 1), 0U);
  EXPECT_EQ(conflicts(8, 8), 0U);
  EXPECT_EQ(conflicts(8, 4), 2U);
  EXPECT_EQ(conflicts(33 * 4, 4), 0U);
  EXPECT_EQ(conflicts(0, 4), 0U);
  EXPECT_EQ(conflicts(0, 4, sim::wave::Use::Atomic), 62U);
  EXPECT_EQ(conflicts(128, 4, sim::wave::Use::Write, 0b1011), 2U);
}

}  // namespace
}  // namespace lockstep::debug
