#include <gmock/gmock.h>

#include <cstring>
#include <random>

#include "jit/support/strings.h"
#include "sim/wave/gcn/gcn_machine.h"
#include "targets/gcn/kernel_config.h"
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

  std::string section(const std::string& name) {
    run({"llvm-objcopy-19", cat("--dump-section=", name, "=", dir_.path("section")), object_});
    return test::readFile(dir_.path("section"));
  }

  /// Loads the object's functions as kernels. Each has five pairs in the configuration, in the same order.
  void loadObject() {
    const std::string text = section(".text");
    const std::string config = section(".AMDGPU.config");
    image_[isel::SectionId::Text] = {{text.begin(), text.end()}, text.size()};
    run({"llvm-nm-19", "--numeric-sort", "--print-size", object_});
    std::istringstream lines(result_.out);
    for (std::string line; std::getline(lines, line);) {
      isel::Symbol symbol{.section = isel::SectionId::Text, .isFunction = true};
      char kind = 0;
      std::istringstream(line) >> std::hex >> symbol.offset >> symbol.size >> kind >> symbol.name;
      if (kind != 'T') continue;
      symbol.kernel = image_.kernels.size();
      isel::KernelInfo& kernel = image_.kernels.emplace_back();
      kernel.config.resize(5);
      std::memcpy(kernel.config.data(), &config.at(40 * symbol.kernel), 40);
      kernel.localBytes = targets::gcn::KernelConfig::unpack(kernel.config, target_.generation).localBytes;
      image_.symbols.push_back(symbol);
    }
    ASSERT_FALSE(machine_->load(image_));
  }

  void loadKernels() {
    run({"clang-19", "-x", "c++", "--target=amdgcn--", cat("-mcpu=", GetParam()), "-nogpulib", "-O2", "-S",
         "-emit-llvm", "-I", LOCKSTEP_SOURCE_DIR, "-o", "-", "-"},
        kKernels);
    run({"llc-19", "-filetype=obj", "-o", object_}, result_.out);
    loadObject();
  }

  Outcome launch(std::string_view name, std::vector<u64>& data, u32 groups, u32 items,
                 std::chrono::milliseconds limit = 20s) {
    const std::span bytes(reinterpret_cast<u8*>(data.data()), 8 * data.size());
    const u64 address = *machine_->allocate(bytes.size(), 8, 1);
    machine_->write(address, bytes, 1);
    Launch what{.groups = {groups, 1, 1}, .groupSize = {items, 1, 1}, .arguments = std::vector<u8>(8)};
    while (image_.symbols.at(what.symbol).name != name) ++what.symbol;
    std::memcpy(what.arguments.data(), &address, 8);
    Outcome outcome = machine_->launch(what, limit);
    machine_->read(address, bytes, 1);
    return outcome;
  }

  const targets::TargetSpec& target_ = *targets::find(GetParam());
  test::TempDir dir_;
  std::string object_ = dir_.path("kernels.o");
  test::ProgramResult result_;
  isel::Image image_;
  std::unique_ptr<WaveMachine> machine_ = createMachine(target_);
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
              AllOf(HasSubstr("out-of-bounds read"), HasSubstr("bitCountsLanes+0x")));
  EXPECT_EQ(launch("spin", data, 1, 8, 10ms).kind, Outcome::Kind::Timeout);
  EXPECT_EQ(launch("bitCountsLanes", data, 1, 8).kind, Outcome::Kind::Returned);

  std::fill_n(image_[isel::SectionId::Text].bytes.begin(), 8, 0xfe);
  ASSERT_FALSE(machine_->load(image_));
  EXPECT_EQ(launch("collatzStepsLanes", data, 1, 1).detail,
            "unknown instruction [0xfe,0xfe,0xfe,0xfe,0xfe,0xfe,0xfe,0xfe] (at collatzStepsLanes+0x0)");
}

INSTANTIATE_TEST_SUITE_P(Generations, GcnInterpreter, testing::Values("tahiti", "hawaii", "tonga"));

}  // namespace
}  // namespace lockstep::sim::wave::gcn
