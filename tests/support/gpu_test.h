#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>

#include "isel/compile.h"
#include "jit/support/strings.h"
#include "jit/text/reader.h"
#include "sim/compare/check.h"
#include "sim/wave/wave_machine.h"
#include "targets/backends.h"
#include "tests/support/programs.h"
#include "tests/support/random_flow.h"

namespace lockstep::test {

/// Compiles for the GPU that the parameter names, and runs the code.
class GpuTest : public testing::TestWithParam<const char*> {
 protected:
  static compare::Source read(const std::string& text) {
    Result<ir::Module> module = text::readModule(text, "test.ll");
    if (!module) throw std::runtime_error(module.error().toString());
    return {text, *std::move(module)};
  }

  static std::string programs() { return readFile(LOCKSTEP_SOURCE_DIR "/tests/support/gpu_programs.ll"); }

  static std::string randomFlows(unsigned count) {
    std::string text;
    for (unsigned seed = 0; seed < count; ++seed) text += randomFlow(seed, 3 + seed % 30);
    return text;
  }

  isel::Image compile(const std::string& text) const {
    isel::Image image = isel::compile(read(text).module, *backend_, {.assembly = true, .verify = true});
    for (const isel::Refusal& refusal : image.refusals)
      ADD_FAILURE() << refusal.name << ": " << refusal.error.cause;
    return image;
  }

  /// Returns how many functions had inputs to compare.
  unsigned expectNoDifference(const std::string& text, u32 inputs) const {
    const compare::Source source = read(text);
    compare::CheckOptions options{.targets = {&spec_}, .inputCount = inputs};
    options.toolchain.compile = [&](const ir::Module& module, const targets::TargetSpec&,
                                    const sim::Roots& roots) {
      isel::CompileOptions checked{.verify = true, .roots = roots.given};
      checked.roots.insert(checked.roots.end(), roots.thunks.begin(), roots.thunks.end());
      return isel::compile(module, *backend_, checked);
    };
    unsigned compared = 0;
    const compare::Report report = compare::check({&source, 1}, options);
    for (const compare::Verdict& verdict : report.verdicts) {
      if (verdict.kind == compare::Verdict::Kind::Skipped) continue;
      EXPECT_EQ(spelling(verdict.kind), "ok")
          << source.module.globals[verdict.function].name << ": " << verdict.detail;
      ++compared;
    }
    return compared;
  }

  std::string sectionOf(const std::string& object, std::string_view name) const {
    runProgram({"llvm-objcopy-19", cat("--dump-section=", name, "=", dir_.path("section")), object});
    return readFile(dir_.path("section"));
  }

  struct Shape {
    sim::Extent groups{1, 1, 1};
    sim::Extent groupSize{1, 1, 1};
  };

  /// Launches the image's first kernel with a buffer of `words`, and `arguments` from byte 8.
  std::vector<u32> launch(isel::Image image, const Shape& shape, std::size_t words,
                          const std::vector<u8>& arguments = {}) const {
    sim::Launch what{.kernel = std::ranges::find(image.symbols, 0, &isel::Symbol::kernel)->name,
                     .grid = {.dimensions = 3, .local = shape.groupSize},
                     .arguments = {{sim::LaunchArgument::Kind::Buffer, "%out", std::vector<u8>(4 * words)},
                                   {.bytes = arguments, .alignment = 8}}};
    for (unsigned axis = 0; axis < 3; ++axis)
      what.grid.global[axis] = shape.groups[axis] * shape.groupSize[axis];
    // The bytes stand for all other parameters.
    isel::KernelInfo& kernel = image.kernels.at(0);
    if (kernel.listsArguments) {
      const u32 start = std::ranges::find(kernel.arguments, false, &isel::KernelArgument::isHidden)->offset;
      std::erase_if(kernel.arguments,
                    [&](const isel::KernelArgument& it) { return !it.isHidden() && it.offset != start; });
      kernel.arguments.push_back({.offset = start + 8, .size = static_cast<u32>(arguments.size())});
    }
    sim::wave::WaveMachine machine(spec_);
    EXPECT_FALSE(machine.load(image));
    const Result<sim::LaunchResult> result = machine.launch(what);
    EXPECT_EQ(result ? result->outcome.detail : result.error().cause, "");
    std::vector<u32> out(words);
    std::memcpy(out.data(), what.arguments[0].bytes.data(), 4 * words);
    return out;
  }

  const targets::TargetSpec& spec_ = *targets::find(GetParam());
  std::unique_ptr<isel::Target> backend_ = *targets::createBackend(spec_);
  TempDir dir_;
};

}  // namespace lockstep::test
