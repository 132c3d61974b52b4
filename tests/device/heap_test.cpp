#include <malloc.h>

#include <random>

#include "tests/device/common.h"

namespace lockstep::sim::device {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Heap : public OnDevice {};
INSTANTIATE_TEST_SUITE_P(Gpus, Heap, testing::Values("tonga", "redwood"));

TEST_P(Heap, ReadsWritesFillsAndCopiesInsideAllocations) {
  const u64 a = upload<int>({1, 2, 3, 4, 5, 6}, "a");
  const u64 b = device_.allocate(28, "b");
  EXPECT_EQ(a % 256 + b % 256, 0);
  device_.fill(b + 4, 20, std::array<u8, 4>{7, 0, 0, 0});
  device_.copy(b + 8, a + 12, 8);
  EXPECT_THAT(download(b, 7), ElementsAre(0, 7, 4, 5, 7, 7, 0));
  device_.copy(a + 4, a, 16);
  EXPECT_THAT(download(a + 4, 5), ElementsAre(1, 2, 3, 4, 6));

  EXPECT_EQ(failureOf([&] { download(a + 20, 2); }), "cannot read 8 bytes at offset 20 in the 24 bytes of a");
  EXPECT_THAT(failureOf([&] { device_.copy(b + 1, a, 28); }), HasSubstr("the 24 bytes of a"));
  EXPECT_THAT(failureOf([&] { device_.fill(b, 6, std::array<u8, 4>{}); }), HasSubstr("pattern of 4"));
  EXPECT_THAT(failureOf([&] { download(16, 1); }), HasSubstr("in no buffer"));
}

TEST_P(Heap, FreesOnlyWhatWasAllocated) {
  const u64 a = device_.allocate(8, "a");
  const u64 empty = device_.allocate(0, "empty");
  EXPECT_EQ(device_.blockAt(a + 7).value_or(Device::Block()).address, a);
  EXPECT_FALSE(device_.blockAt(a + 8));
  EXPECT_THAT(failureOf([&] { device_.free(a + 4); }), HasSubstr("at offset 4 in a"));
  for (const u64 address : {a, empty}) {
    device_.free(address);
    EXPECT_THAT(failureOf([&] { device_.free(address); }), HasSubstr("not allocated"));
  }
  EXPECT_THAT(failureOf([&] { device_.allocate(u64{1} << 32, "huge"); }), HasSubstr("the limit is"));
}

TEST_P(Heap, NeverOverlapsAndMergesWhatIsFreed) {
  const u64 first = device_.allocate(1 << 24, "first");
  device_.free(first);
  std::mt19937 random(1);
  std::map<u64, u64> live;
  for (int round = 0; round < 20'000; ++round) {
    if (live.size() > random() % 200) {
      const auto victim = std::next(live.begin(), static_cast<i64>(random() % live.size()));
      device_.free(victim->first);
      live.erase(victim);
      continue;
    }
    const u64 size = random() % (1 << random() % 18);
    const auto [place, isNew] = live.emplace(device_.allocate(size, "a"), size);
    ASSERT_TRUE(isNew);
    ASSERT_TRUE(place == live.begin() || std::prev(place)->first + std::prev(place)->second < place->first);
    ASSERT_TRUE(std::next(place) == live.end() || place->first + size < std::next(place)->first);
  }
  for (const auto& [address, size] : live) device_.free(address);
  EXPECT_EQ(device_.allocate(1 << 24, "again"), first);
}

TEST_P(Heap, HoldsMemoryFlatOverManyRounds) {
  Module module(device_, built("define amdgpu_kernel void @k(ptr addrspace(1) %p) {\n"
                               "  store i32 1, ptr addrspace(1) %p\n  ret void\n}",
                               "k.ll"));
  const auto rounds = [&](int count) {
    for (int round = 0; round < count; ++round) {
      // Together these would be more than redwood can address.
      const u64 address = device_.allocate(40'000 + round % 7 * 256, "a", Device::Contents::Unset);
      run(module, "k", 1, {address}, round % 1000 == 0);
      ASSERT_THAT(download(address, 2), ElementsAre(1, 0));
      device_.free(address);
    }
  };
  rounds(10);
  const std::size_t before = mallinfo2().uordblks;
  rounds(100'000);
  EXPECT_LT(mallinfo2().uordblks, before + 100'000);
}

TEST(FullHeap, RefusesAndRecovers) {
  Device device(*targets::find("redwood"));
  const u64 large = device.allocate(u64{1} << 31, "large");
  EXPECT_THAT(failureOf([&] { device.allocate(u64{1} << 30, "more"); }), HasSubstr("no room"));
  device.free(large);
  EXPECT_EQ(failureOf([&] { device.allocate(u64{1} << 30, "more"); }), "");
}

TEST_P(Heap, FollowsUnsetBytesThroughWritesAndCopies) {
  const u64 a = device_.allocate(16, "a", Device::Contents::Unset);
  const u64 b = device_.allocate(16, "b");
  EXPECT_EQ(device_.firstUnset(a, 16), a);
  device_.write(a, std::array<u8, 5>{});
  device_.fill(a + 8, 8, std::array<u8, 1>{});
  EXPECT_EQ(device_.firstUnset(a, 16), a + 5);
  EXPECT_FALSE(device_.firstUnset(b, 16));
  device_.copy(b + 1, a + 4, 8);
  EXPECT_EQ(device_.firstUnset(b, 16), b + 2);
  EXPECT_FALSE(device_.firstUnset(b + 5, 11));
  device_.copy(b + 2, a + 8, 3);
  EXPECT_FALSE(device_.firstUnset(b, 16));
}

}  // namespace
}  // namespace lockstep::sim::device
