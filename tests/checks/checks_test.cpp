#include <gmock/gmock.h>

#include <algorithm>
#include <iterator>
#include <set>
#include <sstream>

#include "jit/support/strings.h"
#include "sim/wave/check/flow.h"
#include "sim/wave/gcn/step.h"
#include "sim/wave/check/gcn_rules.h"
#include "sim/wave/session.h"
#include "sim/wave/wave_machine.h"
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
test::ProgramResult run(const std::string& file, const std::string& kernel, const Words& launch, const Words& flags) {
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
    const std::string name = after(line, "void ");
    if (cases.back().kernel.empty()) cases.back().kernel = name.substr(0, name.find('('));
    if (line.find("// finds ") == std::string::npos) continue;
    cases.back().mark = wordsOf(after(line, "// finds "));
    cases.back().line = number;
  }
  return cases;
}

void expectFindings(const std::vector<Case>& cases, const std::string& file, bool isFixed, const std::string& gpu) {
  ASSERT_FALSE(cases.empty());
  for (const Case& test : cases) {
    if (!isFixed && ((test.has("own") && !file.ends_with(".ll")) || (test.has("gcn") && gpu == "redwood"))) continue;
    EXPECT_EQ(findingsOf(file, test.kernel, test.launch, {"-t", gpu}), isFixed ? Words() : test.expected()) << test.kernel << " in " << file;
  }
}

std::string outputOfClang(const test::TempDir& dir, const std::string& name, Words words, bool isFixed) {
  words.insert(words.begin(), {"clang-19", "-O2", "-g", "-w", "--rocm-device-lib-path=/usr/lib/x86_64-linux-gnu/amdgcn/bitcode",
                               isFixed ? "-DFIXED" : "-DFAULTY", "-o", dir.path(name)});
  test::outputOf(words);
  return dir.path(name);
}

class EachGpu : public testing::TestWithParam<std::string> {
 protected:
  const targets::TargetSpec& gpu_ = *targets::find(GetParam());
  test::TempDir dir_;
};
INSTANTIATE_TEST_SUITE_P(Checks, EachGpu, testing::Values("tahiti", "hawaii", "tonga", "redwood"), [](const auto& info) { return info.param; });

TEST_P(EachGpu, ReportsEachFaultOnceAndNoTwin) {
  const std::string source = test::readFile(kFolder + "faults.cl");
  for (const bool isFixed : {false, true}) {
    const test::OpenClBuild build(gpu_, source, Words{"-g", isFixed ? "-DFIXED" : "-DFAULTY"});
    const std::string stem = isFixed ? "fixed" : "faulty";
    expectFindings(casesOf(source), dir_.write(stem + ".ll", *build.ir()), isFixed, GetParam());
    expectFindings(casesOf(source), dir_.write(stem + ".o", *build.object()), isFixed, GetParam());
  }
}

TEST_P(EachGpu, FindsNothingInTheExamples) {
  for (const sim::Launch& example : test::exampleLaunches(1)) {
    const test::OpenClBuild build(gpu_, test::exampleSource(example));
    for (const bool isOwn : {false, true}) {
      const auto launcher = isOwn ? build.loadOwn(true) : build.loadLlcs();
      sim::Launch checked = example;
      sim::Launch plain = example;
      std::vector<sim::wave::Finding> findings;
      ASSERT_EQ(test::launchChecked(**launcher, checked, findings)->outcome.kind, sim::Outcome::Kind::Returned);
      EXPECT_EQ(findings.empty() ? "" : findings[0].message, "") << example.kernel;
      ASSERT_TRUE((*launcher)->launch(plain));
      EXPECT_EQ(test::buffersOf(checked), test::buffersOf(plain)) << example.kernel;
    }
  }
}

TEST(Checks, ReportsEachFaultInACodeObject) {
  const test::TempDir dir;
  for (const bool isFixed : {false, true}) {
    const std::string file = outputOfClang(dir, isFixed ? "fixed.o" : "faulty.o", {"-target", "amdgcn-amd-amdhsa", "-mcpu=tonga", "-cl-std=CL1.2", kFolder + "faults.cl"}, isFixed);
    expectFindings(casesOf(test::readFile(kFolder + "faults.cl")), file, isFixed, "tonga");
  }
}

TEST(Checks, ReportsEachFaultInHip) {
  const test::TempDir dir;
  for (const bool isFixed : {false, true}) {
    const std::string file = outputOfClang(dir, isFixed ? "fixed.ll" : "faulty.ll",
                                           {"-x", "hip", "--offload-arch=gfx802", "--cuda-device-only", "--rocm-path=/usr", "-S", "-emit-llvm", kFolder + "faults.hip"}, isFixed);
    test::outputOf({"llc-19", "-filetype=obj", file, "-o", file + ".o"});
    for (const std::string& input : {file, file + ".o"}) expectFindings(casesOf(test::readFile(kFolder + "faults.hip")), input, isFixed, "tonga");
  }
}

}  // namespace
}  // namespace lockstep
