#include "sim/toolchains/cache.h"

#include <gmock/gmock.h>

#include <fstream>

#include "tests/support/programs.h"

namespace lockstep::sim {
namespace {

TEST(BuildCache, RunsAgainOnlyForAnotherInputOrADamagedEntry) {
  const test::TempDir dir;
  setenv("XDG_CACHE_HOME", dir.path("cache").c_str(), 1);
  setenv("RUNS", dir.path("runs").c_str(), 1);
  const auto run = [](const char* input) {
    const Result<Finished> finished =
        runCached({"sh", "-c", "printf x >> \"$RUNS\"; echo note >&2; tr a-z A-Z"}, input);
    return finished->output + finished->messages;
  };
  const auto runs = [&] { return test::readFile(dir.path("runs")).size(); };
  EXPECT_EQ(run("a"), "Anote\n");
  EXPECT_EQ(run("a"), "Anote\n");
  EXPECT_EQ(runs(), 1);
  for (const auto& entry : std::filesystem::directory_iterator(cacheFolder() / "builds"))
    std::fstream(entry.path()).seekp(-1, std::ios::end) << '?';
  EXPECT_EQ(run("a"), "Anote\n");
  EXPECT_EQ(run("b"), "Bnote\n");
  EXPECT_EQ(runs(), 3);
  unsetenv("XDG_CACHE_HOME");
}

}  // namespace
}  // namespace lockstep::sim
