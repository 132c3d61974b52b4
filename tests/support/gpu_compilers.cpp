#include "tests/support/gpu_compilers.h"

#include <unistd.h>

#include <fstream>

#include "isel/compile.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "jit/text/reader.h"
#include "sim/device/instrument.h"
#include "sim/objects/amdgpu.h"
#include "sim/toolchains/process.h"
#include "sim/wave/session.h"
#include "sim/wave/wave_machine.h"
#include "targets/backends.h"
#include "tests/support/programs.h"

namespace lockstep::test {
namespace {

namespace fs = std::filesystem;

constexpr unsigned kCompilerSeconds = 600;
/// On some of piglit's shuffles for redwood, llc would allocate until the machine has no memory left.
constexpr u64 kCompilerBytes = u64{2} << 30;

/// FNV-1a, which unlike std::hash is the same in every build.
u64 hashOf(std::string_view text) {
  u64 hash = 0xcbf29ce484222325;
  for (const char c : text) hash = (hash ^ static_cast<u8>(c)) * 0x100000001b3;
  return hash;
}

Result<std::unique_ptr<sim::Launcher>> load(const targets::TargetSpec& gpu, const isel::Image& image,
                                            const sim::wave::Instrumentation& instrumentation = {}) {
  auto machine = std::make_unique<sim::wave::WaveMachine>(gpu);
  if (std::optional<Error> error = machine->load(image, instrumentation)) return *error;
  if (const std::string name = machine->image().firstUnresolved(); !name.empty())
    return Error(Error::Kind::Unsupported, name + " is not defined");
  return {std::move(machine)};
}

}  // namespace

OpenClBuild::OpenClBuild(const targets::TargetSpec& gpu, std::string source,
                         std::span<const std::string> options, bool isOpenCl2)
    : gpu_(gpu), source_(std::move(source)) {
  const std::string triple = gpu.family == targets::Family::Gcn ? "amdgcn-mesa-mesa3d" : "r600--";
  clang_ = {"clang-19",  "-x",
            "cl",        "-target",
            triple,      cat("-mcpu=", gpu.name),
            "-nogpulib", isOpenCl2 ? "-cl-std=CL2.0" : "-cl-std=CL1.2",
            "-O2",       "-w",
            "-S",        "-emit-llvm",
            "-Xclang",   "-mlink-builtin-bitcode",
            "-Xclang",   cat("/usr/lib/clc/", gpu.name, '-', triple, ".bc")};
  clang_.insert(clang_.end(), options.begin(), options.end());
  clang_.insert(clang_.end(), {"-o", "-", "-"});
  if (!fs::exists(clang_[15])) throw std::runtime_error("libclc-19 is not installed");
  std::string key;
  for (const std::string& word : clang_) append(key, word, ' ');
  const char* home = std::getenv("HOME");
  const fs::path folder = fs::path(home ? home : LOCKSTEP_BINARY_DIR) / ".cache/lockstep/opencl";
  fs::create_directories(folder);
  stem_ = folder / cat(Hex{hashOf(key + source_)});
}

Result<std::string> OpenClBuild::cached(std::string_view extension, const std::vector<std::string>& words,
                                        const std::string& input) const {
  const std::string output = cat(stem_, extension);
  const std::string failure = output + ".err";
  if (!fs::exists(output) && !fs::exists(failure)) {
    const Result<sim::Finished> result = sim::runCommand(words, input, kCompilerSeconds, kCompilerBytes);
    if (!result) throw std::runtime_error(result.error().cause);
    if (!result->succeeded && result->messages.empty())
      throw std::runtime_error(words[0] + " did not run to its end");
    const std::string temporary = cat(output, '.', getpid());
    std::ofstream(temporary, std::ios::binary) << (result->succeeded ? result->output : result->messages);
    fs::rename(temporary, result->succeeded ? output : failure);
  }
  if (fs::exists(output)) return readFile(output);
  const std::string message = readFile(failure);
  return Error(Error::Kind::Unsupported, cat(words[0], " fails: ", message.substr(0, message.find('\n'))));
}

Result<std::string> OpenClBuild::ir() const { return cached(".ll", clang_, source_); }

Result<std::string> OpenClBuild::unoptimisedIr() const {
  std::vector<std::string> words = clang_;
  words.insert(words.end(), {"-Xclang", "-disable-llvm-passes", "-gline-tables-only"});
  return cached(".unoptimised.ll", words, source_);
}

Result<std::string> OpenClBuild::object() const {
  const Result<std::string> text = ir();
  return text ? cached(".o", {"llc-19", "-filetype=obj"}, *text) : text;
}

Result<std::unique_ptr<sim::Launcher>> OpenClBuild::loadLlcs() const {
  const Result<std::string> bytes = object();
  if (!bytes) return bytes.error();
  const Result<sim::objects::GpuObject> read = sim::objects::readGpuObject(*bytes, stem_ + ".o", &gpu_);
  if (!read) return read.error();
  return load(gpu_, read->object.image);
}

Result<std::unique_ptr<sim::Launcher>> OpenClBuild::loadOwn(bool isForChecks) const {
  if (isForChecks) {
    if (auto launcher = compile(unoptimisedIr(), true)) return launcher;
  }
  return compile(ir(), isForChecks);
}

Result<std::unique_ptr<sim::Launcher>> OpenClBuild::compile(const Result<std::string>& text,
                                                            bool instruments) const {
  if (!text) return text.error();
  Result<ir::Module> module = text::readModule(*text, stem_ + ".ll");
  if (!module) return module.error();
  sim::wave::Instrumentation instrumentation;
  if (instruments) instrumentation = sim::device::instrument(*module, gpu_.dataLayout());
  isel::CompileOptions options{.verify = true};
  for (const ir::Function& function : module->functions) {
    if (function.callConv == ir::CallConv::Kernel) options.roots.push_back(function.global);
  }
  const isel::Image image = isel::compile(*module, **targets::createBackend(gpu_), options);
  if (!image.refusals.empty())
    return Error(Error::Kind::Unsupported, cat(image.refusals[0].describe().cause, " (", stem_, ".ll)"));
  return load(gpu_, image, instrumentation);
}

Result<sim::LaunchResult> launchChecked(sim::Launcher& launcher, sim::Launch& launch,
                                        std::vector<sim::wave::Finding>& findings) {
  try {
    sim::wave::Session session(static_cast<sim::wave::WaveMachine&>(launcher).image(), launch,
                               {.checks = true});
    session.run();
    findings = session.findings();
    return session.result();
  } catch (const Failure& failure) {
    return failure.error;
  }
}

}  // namespace lockstep::test
