#include <sys/mman.h>

#include "jit/text/reader.h"
#include "tests/device/common.h"

namespace lockstep::sim::device {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Launches : public OnDevice {};
INSTANTIATE_TEST_SUITE_P(Gpus, Launches, testing::Values("tahiti", "tonga", "redwood"));

class LaunchesOnGcn : public OnDevice {};
INSTANTIATE_TEST_SUITE_P(Gpus, LaunchesOnGcn, testing::Values("tahiti", "tonga"));

constexpr const char* kCounter = R"(
@count = addrspace(1) global i32 100
@unused = addrspace(1) global i32 9
define amdgpu_kernel void @next(ptr addrspace(1) %out) {
  %slots = alloca [64 x i32], addrspace(5)
  %old = load i32, ptr addrspace(1) @count
  %index = and i32 %old, 63
  %slot = getelementptr i32, ptr addrspace(5) %slots, i32 %index
  store volatile i32 %old, ptr addrspace(5) %slot
  %kept = load volatile i32, ptr addrspace(5) %slot
  %new = add i32 %kept, 1
  store i32 %new, ptr addrspace(1) @count
  store i32 %new, ptr addrspace(1) %out
  ret void
})";

TEST_P(Launches, ModulesKeepTheirOwnVariables) {
  const u64 out = device_.allocate(4, "out");
  const auto binary = built(kCounter, "counter.ll", {.checks = true});
  auto first = std::make_unique<Module>(device_, binary);
  Module second(device_, build(orThrow(text::readModule(kCounter, "")), "", {.target = &device_.target()}));
  const auto next = [&](Module& module, bool checks) {
    EXPECT_THAT(troubleOf(run(module, "next", 1, {out}, checks)), IsEmpty());
    return download(out, 1)[0];
  };
  EXPECT_EQ(next(*first, true), 101);
  EXPECT_EQ(next(*first, false), 102);
  EXPECT_EQ(next(second, true), 101);
  device_.write(second.variable("count").address, std::array<u8, 4>{7});
  EXPECT_EQ(next(second, false), 8);
  EXPECT_EQ(next(*first, true), 103);
  EXPECT_THAT(download(second.variable("unused").address, 1), ElementsAre(9));
  EXPECT_THAT(failureOf([&] { second.variable("next"); }), HasSubstr("no variable 'next'"));

  const u64 address = first->variable("count").address;
  first.reset();
  EXPECT_THAT(failureOf([&] { download(address, 1); }), HasSubstr("in no buffer"));
  EXPECT_EQ(next(second, true), 9);
  Module again(device_, binary);
  EXPECT_EQ(again.variable("count").address, address);
  EXPECT_EQ(next(again, true), 101);
}

TEST_P(Launches, ARefusedKernelLeavesTheOthersExact) {
  Module module(device_, built(R"(
define amdgpu_kernel void @refused() {
  call void asm sideeffect "no such thing", ""()
  ret void
}
define amdgpu_kernel void @overruns(ptr addrspace(1) %p) {
  %tiny.i = alloca [2 x i32], addrspace(5)
  %i = load i32, ptr addrspace(1) %p
  %slot = getelementptr i32, ptr addrspace(5) %tiny.i, i32 %i
  store volatile i32 0, ptr addrspace(5) %slot
  ret void
})",
                               "k.ll", {.checks = true}));
  EXPECT_THAT(failureOf([&] { run(module, "refused", 1, {}, true); }), HasSubstr("assembly"));
  EXPECT_THAT(troubleOf(run(module, "overruns", 1, {upload<int>({2})}, true)),
              ElementsAre("write of 4 bytes at offset 8 in the 8 bytes of tiny"));
}

constexpr const char* kRows = R"(
typedef struct { global int* rows[2]; } Table;
kernel void sum(global Table* table, global int* out) {
  const int i = get_global_id(0);
  out[i] = table->rows[0][i] + table->rows[1][i];
  table->rows[0][i] = 0;
})";

TEST_P(Launches, FollowPointersInsideBuffers) {
  for (const bool checks : {false, true}) {
    Module module(device_, built(kRows, "rows.cl", {.checks = checks}));
    const std::vector rows{upload<int>({1, 2, 3}, "first"), upload<int>({0, 10, 20}, "second") + 4};
    const u64 table =
        device_.pointerBytes() == 8 ? upload(rows) : upload(std::vector<u32>(rows.begin(), rows.end()));
    const u64 out = device_.allocate(12, "out");
    EXPECT_THAT(troubleOf(run(module, "sum", 2, {table, out}, checks)), IsEmpty());
    EXPECT_THAT(download(out, 3), ElementsAre(11, 22, 0));
    EXPECT_THAT(download(rows[0], 3), ElementsAre(0, 0, 3));
    if (checks) {
      EXPECT_THAT(troubleOf(run(module, "sum", 3, {table, out}, true)),
                  ElementsAre("read of 4 bytes at offset 12 in the 12 bytes of second"));
    }
    device_.free(rows[0]);
    EXPECT_THAT(troubleOf(run(module, "sum", 1, {table, out}, checks)),
                testing::Contains(HasSubstr("read of 4 bytes")));
  }
}

constexpr const char* kStages = R"(
typedef struct { char tag; int value; } Item;
kernel void produce(global char* p) { p[get_global_id(0)] = 1; }
kernel void consume(global int* p, global int* out) { out[get_global_id(0)] = p[get_global_id(0)]; }
kernel void count(global int* p) { atomic_inc(p); }
kernel void makeItem(global Item* p) { p->tag = 1; p->value = 2; }
kernel void copyItem(global Item* p, global Item* out) { *out = *p; }
kernel void stray(global int* p, global int* offset) { p[*offset] = 1; }
)";

TEST_P(Launches, CarryWhichBytesAreSet) {
  Module module(device_, built(kStages, "stages.cl", {.checks = true}));
  const auto fresh = [&](const char* name) { return device_.allocate(8, name, Device::Contents::Unset); };
  const auto trouble = [&](const char* kernel, u32 items, const std::vector<u64>& addresses) {
    return troubleOf(run(module, kernel, items, addresses, true));
  };
  const auto isUnsetValue = ElementsAre("an uninitialised value from data is stored to global memory");
  const u64 data = fresh("data");
  const u64 out = fresh("out");
  EXPECT_THAT(trouble("produce", 7, {data}), IsEmpty());
  EXPECT_EQ(device_.firstUnset(data, 8), data + 7);
  EXPECT_THAT(trouble("consume", 1, {data, out}), IsEmpty());
  EXPECT_THAT(trouble("consume", 2, {data, out}), isUnsetValue);
  EXPECT_THAT(trouble("count", 4, {data}), IsEmpty());
  EXPECT_THAT(trouble("count", 4, {data + 4}), isUnsetValue);

  const u64 item = fresh("item");
  EXPECT_THAT(trouble("makeItem", 1, {item}), IsEmpty());
  EXPECT_THAT(trouble("copyItem", 1, {item, fresh("copy")}), IsEmpty());

  const u64 unchecked = fresh("unchecked");
  run(module, "produce", 8, {unchecked}, false);
  EXPECT_THAT(trouble("consume", 2, {unchecked, out}), IsEmpty());
}

TEST_P(Launches, HoldAnArgumentToItsOwnBuffer) {
  Module module(device_, built(kStages, "stages.cl", {.checks = true}));
  const u64 other = upload<int>({5}, "other");
  const u64 own = upload<int>({5}, "own");
  const int distance = static_cast<int>(static_cast<i64>(other - own) / 4);
  const LaunchReport report = run(module, "stray", 1, {own, upload<int>({distance})}, true);
  ASSERT_THAT(troubleOf(report), ElementsAre(HasSubstr("in the 4 bytes of own")));
  EXPECT_THAT(report.findings[0].toString(), AllOf(HasSubstr("stages.cl:8:"), HasSubstr("p[*offset] = 1")));
  EXPECT_THAT(download(other, 1), ElementsAre(5));
}

TEST_P(Launches, RunLlcsCode) {
  for (const bool checks : {false, true}) {
    Module module(device_, built(kStages, "stages.cl", {.checks = checks, .llc = llc::Options{"llc-19"}}));
    const u64 out = device_.allocate(8, "out");
    EXPECT_THAT(troubleOf(run(module, "consume", 2, {upload<int>({4, 5}), out}, checks)), IsEmpty());
    EXPECT_THAT(download(out, 2), ElementsAre(4, 5));
    EXPECT_THAT(failureOf([&] { run(module, "consume", 2, {out}, checks); }), HasSubstr("takes 2 arguments"));
    if (!checks) continue;
    const LaunchReport report = run(module, "consume", 3, {upload<int>({4, 5, 6}), out}, true);
    ASSERT_EQ(report.findings.size(), 1);
    EXPECT_EQ(report.findings[0].sides[0].line, 4);
  }
}

TEST_P(LaunchesOnGcn, ShareMemoryWithTheHost) {
  Module module(device_, built(kStages, "stages.cl"));
  int* shared = static_cast<int*>(device_.allocateOnHost(8, "shared"));
  // The caller's memory may lie across a multiple of 4 GiB.
  constexpr u64 kSpan = u64{1} << 33;
  void* reserved = mmap(nullptr, kSpan, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ASSERT_NE(reserved, MAP_FAILED);
  const auto start = reinterpret_cast<std::uintptr_t>(reserved);
  u8* boundary = static_cast<u8*>(reserved) + (alignUp(start + 4096, u64{1} << 32) - start);
  ASSERT_EQ(mprotect(boundary - 4096, 8192, PROT_READ | PROT_WRITE), 0);
  device_.mapHost({boundary - 4, 8}, "mapped");
  EXPECT_THAT(failureOf([&] { device_.mapHost({boundary, 8}, "twice"); }), HasSubstr("overlaps mapped"));
  const std::vector<u64> addresses{reinterpret_cast<std::uintptr_t>(shared),
                                   reinterpret_cast<std::uintptr_t>(boundary - 4)};
  for (const bool checks : {false, true}) {
    shared[0] = 3;
    shared[1] += 4;
    EXPECT_THAT(troubleOf(run(module, "consume", 2, addresses, checks)), IsEmpty());
    EXPECT_THAT(std::span(reinterpret_cast<int*>(boundary - 4), 2), ElementsAre(3, shared[1]));
    EXPECT_THAT(troubleOf(run(module, "produce", 9, {addresses[1]}, checks)),
                ElementsAre(HasSubstr("8 bytes of mapped")));
    EXPECT_EQ(boundary[4], 0);
  }
  device_.free(addresses[1]);
  munmap(reserved, kSpan);
  EXPECT_THAT(troubleOf(run(module, "produce", 1, {addresses[1]}, false)),
              ElementsAre(HasSubstr("out-of-bounds")));
}

TEST(HostMemory, NeedsWidePointers) {
  Device device(*targets::find("redwood"));
  EXPECT_THAT(failureOf([&] { device.allocateOnHost(4, "a"); }), HasSubstr("32 bits"));
}

}  // namespace
}  // namespace lockstep::sim::device
