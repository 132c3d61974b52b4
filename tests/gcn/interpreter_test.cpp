#include <gmock/gmock.h>

#include <cstring>
#include <random>

#include "jit/support/strings.h"
#include "sim/objects/amdgpu.h"
#include "sim/wave/wave_machine.h"
#include "tests/support/integer_routines.h"
#include "tests/support/programs.h"

namespace lockstep::sim::wave::gcn {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

constexpr std::string_view kKernels = R"(
#include "tests/support/integer_routines.h"
#define GLOBAL __attribute__((address_space(1)))
#define KERNEL extern "C" __attribute__((amdgpu_kernel)) void
#define ITEM __builtin_amdgcn_workitem_id_x()
#define GROUP __builtin_amdgcn_workgroup_id_x()
// The first takes the vector unit, and the second the scalar unit.
#define BOTH(name) \
  KERNEL name##Lanes(GLOBAL Long* p) { p[2 * ITEM] = name(p[2 * ITEM], p[2 * ITEM + 1]); } \
  KERNEL name##Groups(GLOBAL Long* p) { p[2 * GROUP] = name(p[2 * GROUP], p[2 * GROUP + 1]); }
BOTH(collatzSteps) BOTH(commonDivisors) BOTH(nestedExits) BOTH(bitCounts) BOTH(narrowParts)

__attribute__((address_space(3), loader_uninitialized)) Long partial[256];
KERNEL sum(GLOBAL Long* p) {
  partial[ITEM] = p[256 * GROUP + ITEM + 1];
  for (Word step = 128; step != 0; step /= 2) {
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
    __builtin_amdgcn_s_barrier();
    if (ITEM < step) partial[ITEM] += partial[ITEM + step];
  }
  if (ITEM == 0) __atomic_fetch_add(p, partial[0], __ATOMIC_RELAXED);
}
KERNEL spin(GLOBAL volatile Long* p) { while (p[ITEM] == 0) {} }
)";

class GcnInterpreter : public testing::TestWithParam<const char*> {
 protected:
  void run(const std::vector<std::string>& words, std::string_view input = {}) {
    result_ = test::runProgram(words, std::string(input));
    ASSERT_EQ(result_.status, 0) << result_.err;
  }

  void loadKernels() {
    run({"clang-19", "-x", "c++", "--target=amdgcn--", cat("-mcpu=", GetParam()), "-nogpulib", "-O2", "-S",
         "-emit-llvm", "-I", LOCKSTEP_SOURCE_DIR, "-o", "-", "-"},
        kKernels);
    run({"llc-19", "-filetype=obj"}, result_.out);
    image_ = objects::readGpuObject(result_.out, "k.o", &target_)->object.image;
    ASSERT_FALSE(machine_.load(image_));
  }

  Outcome launch(const std::string& name, std::vector<u64>& data, u32 groups, u32 items,
                 std::chrono::milliseconds limit = 20s) {
    const auto* bytes = reinterpret_cast<u8*>(data.data());
    Launch what{.kernel = name,
                .grid = {.global = {groups * items, 1, 1}, .local = {items, 1, 1}},
                .arguments = {{LaunchArgument::Kind::Buffer, "%p", {bytes, bytes + 8 * data.size()}}},
                .threads = 2,
                .limit = limit};
    Outcome outcome = machine_.launch(what)->outcome;
    std::memcpy(data.data(), what.arguments[0].bytes.data(), 8 * data.size());
    return outcome;
  }

  const targets::TargetSpec& target_ = *targets::find(GetParam());
  test::ProgramResult result_;
  isel::Image image_;
  WaveMachine machine_{target_};
};

TEST_P(GcnInterpreter, RunsLlcsCodeToTheHostsResults) {
  loadKernels();
  std::mt19937_64 random(1);
  constexpr u32 kItems = 201;
  std::vector<u64> input(2 * kItems);
  for (u64& value : input) value = static_cast<i64>(random()) >> (random() % 3 == 0 ? random() % 64 : 0);
  const std::pair<std::string, Long (*)(Long, Long)> routines[] = {{"collatzSteps", collatzSteps},
                                                                   {"commonDivisors", commonDivisors},
                                                                   {"nestedExits", nestedExits},
                                                                   {"bitCounts", bitCounts},
                                                                   {"narrowParts", narrowParts}};
  for (const auto& [name, routine] : routines) {
    std::vector<u64> expected = input, lanes = input, groups = input;
    for (u32 i = 0; i < kItems; ++i) expected[2 * i] = routine(input[2 * i], input[2 * i + 1]);
    EXPECT_EQ(launch(name + "Lanes", lanes, 1, kItems).detail, "");
    EXPECT_EQ(lanes, expected) << name;
    EXPECT_EQ(launch(name + "Groups", groups, kItems, 1).detail, "");
    EXPECT_EQ(groups, expected) << name;
  }

  std::vector<u64> terms(1 + 3 * 256);
  u64 total = 0;
  for (std::size_t i = 1; i < terms.size(); ++i) total += terms[i] = random();
  EXPECT_EQ(launch("sum", terms, 3, 256).detail, "");
  EXPECT_EQ(terms[0], total);
}

TEST_P(GcnInterpreter, ReportsFaultsAndStaysUsable) {
  loadKernels();
  std::vector<u64> data(16);
  EXPECT_THAT(launch("bitCountsLanes", data, 1, 9).detail,
              AllOf(HasSubstr("out-of-bounds read"), HasSubstr("in the 128 bytes of %p, by work-item 8"),
                    HasSubstr("bitCountsLanes+0x")));
  EXPECT_EQ(launch("spin", data, 1, 8, 10ms).kind, Outcome::Kind::Timeout);
  EXPECT_EQ(launch("bitCountsLanes", data, 1, 8).kind, Outcome::Kind::Returned);

  std::fill_n(image_[isel::SectionId::Text].bytes.begin(), 8, 0xfe);
  ASSERT_FALSE(machine_.load(image_));
  EXPECT_EQ(launch("collatzStepsLanes", data, 1, 1).detail,
            "unknown instruction [0xfe,0xfe,0xfe,0xfe,0xfe,0xfe,0xfe,0xfe] (at collatzStepsLanes+0x0)");
}

INSTANTIATE_TEST_SUITE_P(InstructionSets, GcnInterpreter, testing::Values("tahiti", "hawaii", "tonga"));

}  // namespace
}  // namespace lockstep::sim::wave::gcn
