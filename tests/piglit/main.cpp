// Runs piglit's OpenCL program tests on the simulators. Words choose the GPUs, the code (`llc`, `lockstep`),
// and files by a part of their names. A file counts if clang, libclc and llc can build it; `all` also tries
// the others. `sample` takes every 32nd file. `check` runs all checks, and fails on a finding in a case that
// passes. `amdgpu` stands for the GPUs that run only llc's code, and `wave64` gives RDNA waves of 64.
#include <algorithm>
#include <iomanip>
#include <iostream>
#include <map>
#include <thread>

#include "jit/support/strings.h"
#include "sim/compare/workers.h"
#include "sim/wave/wave_machine.h"
#include "tests/piglit/test_file.h"
#include "tests/support/gpu_compilers.h"

namespace lockstep::piglit {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr std::string_view kRoot = "/usr/lib/x86_64-linux-gnu/piglit";
constexpr std::size_t kSampleStride = 32;

struct Choice {
  explicit Choice(const Words& words) {
    for (const std::string& word : words) {
      const targets::TargetSpec* target = targets::find(word);
      if (target && target->isGpu()) {
        gpus.push_back(target);
      } else if (word == "llc" || word == "lockstep") {
        compilers.push_back(word);
      } else if (word == "all" || word == "sample") {
        (word == "all" ? triesAll : isSample) = true;
      } else if (word == "amdgpu") {
        for (const targets::TargetSpec& gpu : targets::simulatedOnly()) gpus.push_back(&gpu);
      } else if (word == "wave64") {
        hasWideWaves = true;
      } else if (word == "check") {
        checks = true;
      } else {
        parts.push_back(word);
      }
    }
    if (compilers.empty()) compilers = {"llc", "lockstep"};
    if (gpus.empty())
      gpus = {targets::find("tahiti"), targets::find("hawaii"), targets::find("tonga"),
              targets::find("redwood")};
  }

  std::vector<fs::path> files() const {
    std::vector<fs::path> found;
    for (const char* folder : {"tests/cl/program/execute", "generated_tests/cl"}) {
      for (const fs::directory_entry& entry : fs::recursive_directory_iterator(fs::path(kRoot) / folder)) {
        const fs::path& path = entry.path();
        if (path.extension() == ".cl" || path.extension() == ".program_test") found.push_back(path);
      }
    }
    std::ranges::sort(found);
    std::size_t index = 0;
    std::erase_if(found, [&](const fs::path& path) {
      const auto matches = [&](const std::string& part) {
        return path.filename().string().find(part) != std::string::npos;
      };
      return (isSample && index++ % kSampleStride != 0) ||
             (!parts.empty() && std::ranges::none_of(parts, matches));
    });
    return found;
  }

  std::vector<const targets::TargetSpec*> gpus;
  Words compilers;
  Words parts;
  bool triesAll = false;
  bool isSample = false;
  bool checks = false;
  bool hasWideWaves = false;
};

/// Stands for the failure of a case that passes only as piglit judges it.
constexpr std::string_view kNumberForNan = "passes with a number for an expected NaN";

/// Starts what stands for the failure of a case that passes with a finding.
constexpr std::string_view kFinding = "finding: ";

/// The kernels that go past the end of a buffer, as docs/internals/testing.md lists them.
constexpr std::string_view kOverrunningKernels[] = {"opencl_pmk_kernel",
                                                    "v_bswap_v2u16",
                                                    "v_clz_u16",
                                                    "v_firstbit_u16",
                                                    "vload3_local_offset",
                                                    "vload3_private_offset",
                                                    "vload_half3_local_offset",
                                                    "vload_half3_private_offset"};

bool isExamined(const Case& test, const sim::wave::Finding& finding) {
  using Kind = sim::wave::Finding::Kind;
  if (finding.kind == Kind::Race) return test.launch.kernel.ends_with("_lgamma_r_local_float");
  return finding.kind == Kind::OutOfBounds &&
         std::ranges::count(kOverrunningKernels, test.launch.kernel) != 0;
}

std::string failureOf(sim::Launcher& launcher, Case& test, bool checks) {
  test.launch.limit = std::chrono::seconds(checks ? 60 : 5);
  std::vector<sim::wave::Finding> findings;
  const Result<sim::LaunchResult> result =
      checks ? test::launchChecked(launcher, test.launch, findings) : launcher.launch(test.launch);
  if (result && result->outcome.kind != sim::Outcome::Kind::Returned && !findings.empty())
    return findings.back().message;
  if (!result) return result.error().cause;
  if (result->outcome.kind != sim::Outcome::Kind::Returned) return result->outcome.detail;
  std::string remark;
  for (const Expectation& expected : test.expectations) {
    const std::vector<u8>& actual = test.launch.arguments[expected.argument].bytes;
    if (std::string wrong = expected.check(actual, true); !wrong.empty()) return wrong;
    if (!expected.check(actual, false).empty()) remark = kNumberForNan;
  }
  std::erase_if(findings, [&](const sim::wave::Finding& finding) { return isExamined(test, finding); });
  if (findings.empty()) return remark;
  const auto& machine = static_cast<sim::wave::WaveMachine&>(launcher);
  return cat(kFinding, nameOf(findings[0].kind), ": ", findings[0].message, " (at ",
             machine.image().describePlace(findings[0].sides[0].address), ')');
}

/// Sends the number of cases, and then each one's name and failure.
void runFile(const fs::path& path, const targets::TargetSpec& gpu, bool isOwn, const Choice& choice,
             const compare::Worker& worker) {
  TestFile file = readTestFile(path);
  if (choice.hasWideWaves && gpu.gpu.waveLanes != 64) file.options.emplace_back("-mwavefrontsize64");
  const test::OpenClBuild build(gpu, file.source, file.options, file.needsOpenCl2);
  Result<std::unique_ptr<sim::Launcher>> launcher = build.loadLlcs();
  if (!build.ir() || (!launcher && launcher.error().kind == Error::Kind::Unsupported && !choice.triesAll))
    return;
  worker.send({cat(file.cases.size())});
  worker.mark({}, std::chrono::minutes(2));
  if (isOwn) launcher = build.loadOwn(choice.checks);
  for (Case& test : file.cases) {
    worker.send({test.name, file.needsImages ? "images are out of scope"
                            : launcher       ? failureOf(**launcher, test, choice.checks)
                                             : launcher.error().cause});
  }
}

struct Tally {
  unsigned cases = 0;
  unsigned passed = 0;
  unsigned lenient = 0;
  std::string firstFailure;
  std::string firstFinding;
};

bool runAll(const Choice& choice, const std::vector<fs::path>& files, const targets::TargetSpec& gpu,
            const std::string& compiler) {
  const bool isOwn = compiler == "lockstep";
  std::map<std::size_t, Tally> tallies;
  bool isBroken = false;
  compare::runJobs(
      {.count = files.size(),
       .parallel = std::max(std::thread::hardware_concurrency(), 1U),
       .work = [&](std::size_t job,
                   const compare::Worker& worker) { runFile(files[job], gpu, isOwn, choice, worker); },
       .receive =
           [&](std::size_t job, const compare::Message& message) {
             Tally& tally = tallies[job];
             if (message.size() == 1) {
               tally.cases = std::stoul(message[0]);
             } else if (message[1].empty() || message[1] == kNumberForNan) {
               ++tally.passed;
               tally.lenient += message[1].empty() ? 0 : 1;
             } else if (message[1].starts_with(kFinding)) {
               ++tally.passed;
               if (tally.firstFinding.empty()) tally.firstFinding = message[1].substr(kFinding.size());
             } else if (tally.firstFailure.empty()) {
               tally.firstFailure = cat(message[0], ": ", message[1]);
             }
           },
       .end =
           [&](std::size_t job, const compare::Ending& ending) {
             if (ending.kind == compare::Ending::Kind::Finished) return;
             tallies[job].firstFailure = "the worker ended: " + ending.detail;
             isBroken = true;
           }});
  Tally total;
  for (const auto& [job, tally] : tallies) {
    total.cases += tally.cases;
    total.passed += tally.passed;
    total.lenient += tally.lenient;
    if (tally.lenient != 0)
      std::cout << "  " << files[job].filename().string() << ": " << tally.lenient << " of " << tally.cases
                << " give a number for an expected NaN\n";
    if (!tally.firstFinding.empty()) {
      std::cout << "  " << files[job].filename().string() << ": " << tally.firstFinding << '\n';
      isBroken = true;
    }
    if (tally.firstFailure.empty()) continue;
    std::cout << "  " << files[job].filename().string() << ": " << tally.cases - tally.passed << " of "
              << tally.cases << " fail; " << tally.firstFailure << '\n';
  }
  const double percent = total.cases == 0 ? 0 : 100.0 * total.passed / total.cases;
  std::cout << gpu.name << ", " << compiler << "'s code: " << total.passed << " of " << total.cases
            << " cases pass (" << std::fixed << std::setprecision(1) << percent << "%), in " << tallies.size()
            << " files; " << total.lenient << " of those give a number for an expected NaN\n"
            << std::flush;
  return !isBroken && percent >= (isOwn ? 97 : 98);
}

}  // namespace
}  // namespace lockstep::piglit

int main(int argc, char** argv) {
  using namespace lockstep;
  try {
    const piglit::Choice choice({argv + 1, argv + argc});
    const std::vector<std::filesystem::path> files = choice.files();
    bool passes = true;
    for (const std::string& compiler : choice.compilers) {
      for (const targets::TargetSpec* gpu : choice.gpus) {
        if (gpu->hasBackEnd || compiler == "llc")
          passes = piglit::runAll(choice, files, *gpu, compiler) && passes;
      }
    }
    return passes ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
