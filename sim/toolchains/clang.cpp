#include "sim/toolchains/clang.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "jit/support/failure.h"
#include "sim/toolchains/cache.h"
#include "sim/toolchains/rocm.h"

namespace lockstep::sim {
namespace {

namespace fs = std::filesystem;

using Words = std::vector<std::string>;

constexpr std::string_view kPrelude =
#include "sim/toolchains/device_services.cl.inc"
#include "sim/toolchains/opencl_builtins.cl.inc"
    ;

enum class Language : u8 { None, C, OpenCl, Hip };

/// C++ is HIP where a kernel is wanted.
Language languageOf(const std::string& path, bool wantsKernel) {
  constexpr std::pair<std::string_view, Language> kEndings[] = {
      {".c", Language::C}, {".cl", Language::OpenCl}, {".hip", Language::Hip}, {".cu", Language::Hip}};
  for (const auto& [ending, language] : kEndings) {
    if (path.ends_with(ending)) return language;
  }
  return !isCpp(path) ? Language::None : wantsKernel ? Language::Hip : Language::C;
}

Result<Words> rocmFlags(const std::string& path, Language language, const targets::TargetSpec& gpu) {
  const std::string_view action = language == Language::Hip ? "read HIP" : "read OpenCL C";
  if (!gpu.hasCodeObjects) return fileError(path, action, cat("clang has no HIP for ", gpu.name));
  Rocm rocm = rocmFor(gpu);
  const Result<std::string> library = deviceLibraryFor(rocm, gpu);
  if (!library) return fileError(path, action, library.error().cause);
  Words words{cat("--rocm-device-lib-path=", *library)};
  if (isGeneric(gpu)) words.emplace_back("-mcode-object-version=6");
  if (language == Language::OpenCl) {
    words.insert(words.end(),
                 {"-target", "amdgcn-amd-amdhsa", cat("-mcpu=", gpu.gpu.processor), "-cl-std=CL1.2"});
    return words;
  }
  if (!fs::exists(rocm.root + "/include/hip")) rocm.root = "/usr";
  if (!fs::exists(rocm.root + "/include/hip"))
    return fileError(path, action, "install the packages hipcc and libamdhip64-dev");
  words.insert(words.end(), {cat("--offload-arch=", gpu.gpu.processor), "--cuda-device-only",
                             "--rocm-path=" + rocm.root, "-include", "hip/hip_runtime.h"});
  return words;
}

Result<Words> libclcFlags(const std::string& path, const targets::TargetSpec& gpu) {
  const std::string triple(gpu.triple);
  const std::string library = cat("/usr/lib/clc/", gpu.name, '-', triple, ".bc");
  if (!fs::exists(library))
    return fileError(path, "read OpenCL C", cat("that needs ", library, "; install the package libclc-19"));
  return Words{"-target",
               triple,
               cat("-mcpu=", gpu.name),
               "-nogpulib",
               "-cl-std=CL1.2",
               "-Xclang",
               "-mlink-builtin-bitcode",
               "-Xclang",
               library,
               "-D__LOCKSTEP_LIBCLC"};
}

Result<Words> gpuCommand(const std::string& path, Language language, const FrontEndOptions& options) {
  const targets::TargetSpec& gpu =
      options.target && options.target->isGpu() ? *options.target : *targets::find("tonga");
  const bool usesRocm =
      language == Language::Hip || !gpu.hasBackEnd || (options.prefersRocm && hasRocmOpenCl(gpu));
  Result<Words> flags = usesRocm ? rocmFlags(path, language, gpu) : libclcFlags(path, gpu);
  if (!flags) return flags;
  Words words{rocmFor(gpu).clang, "-fno-discard-value-names", "-Wno-linker-warnings"};
  words.insert(words.end(), flags->begin(), flags->end());
  if (options.serviceChannel != 0) {
    words.insert(words.end(), {cat("-D__LOCKSTEP_CHANNEL=", Hex{options.serviceChannel}, "UL"), "-include",
                               std::string(kAttachmentPath)});
  }
  return words;
}

void addGuestFlags(Words& words, const targets::TargetSpec& target) {
  if (!target.isGuest()) return;
  words.insert(words.end(), {cat("--target=", target.triple), "-fno-pic"});
  if (target.has(targets::kDsp)) words.emplace_back(target.has(targets::kDspR2) ? "-mdspr2" : "-mdsp");
}

Result<Words> commandFor(const Input& input, Language language, const FrontEndOptions& options) {
  const std::string& path = input.path;
  // To those programs, - starts a flag and @ names a file of flags.
  const std::string file = input.bytes ? "-" : cat(path[0] == '-' || path[0] == '@' ? "./" : "", path);
  Result<Words> start =
      language == Language::C ? Words{newestVersion("clang")} : gpuCommand(path, language, options);
  if (!start) return start;
  Words words = *std::move(start);
  words.insert(words.end(), {"-O2", "-S", "-emit-llvm", "-o", "-"});
  if (language == Language::C && options.target) {
    addGuestFlags(words, *options.target);
    if (options.target->linking == ir::Linking::Pic) words.emplace_back("-fPIC");
  }
  if (options.keepsLines) words.emplace_back("-gline-tables-only");
  if (options.keepsFaults) words.insert(words.end(), {"-Xclang", "-disable-llvm-passes"});
  // An empty one would take the next word for its own.
  for (const std::string& macro : options.defines) words.push_back("-D" + (macro.empty() ? "=" : macro));
  for (const std::string& folder : options.includes) words.push_back("-I" + (folder.empty() ? "." : folder));
  words.insert(words.end(), {"-x", language == Language::C        ? (isCpp(path) ? "c++" : "c")
                                   : language == Language::OpenCl ? "cl"
                                                                  : "hip"});
  words.insert(words.end(), options.flags.begin(), options.flags.end());
  words.push_back(file);
  return words;
}

/// What the front end reads from its standard input. A directive gives source its name.
std::string pipedText(const Input& input) {
  std::string_view bytes = input.bytes.value_or("");
  if (!input.bytes) return {};
  if (bytes.starts_with("\ufeff")) bytes.remove_prefix(3);
  std::string text = "#line 1 \"";
  for (const u8 c : input.path) append(text, '\\', c >> 6, c >> 3 & 7, c & 7);
  return cat(text, "\"\n", bytes);
}

/// What a source includes can change, so its preprocessed text is part of the cache's key.
Result<Finished> runCompiler(const Words& command, const Input& input, bool caches) {
  constexpr u64 kUnlimitedMemory = 0;
  const std::string text = pipedText(input);
  const auto run = [&](const Words& words) { return runCommand(words, text, 0, kUnlimitedMemory, kPrelude); };
  if (!caches || !input.bytes) return run(command);
  const auto isInclusion = [](const std::string& word) { return word.find("include") != std::string::npos; };
  // Lines name their files from the current folder.
  std::error_code ignored;
  std::string context = fs::current_path(ignored);
  if (isInclusion(text) || std::ranges::count_if(command, isInclusion) > 1) {
    Words preprocess = command;
    preprocess.emplace_back("-E");
    const Result<Finished> included = run(preprocess);
    if (!included || !included->succeeded) return run(command);
    context += included->output;
  }
  return runCached(command, text, kPrelude, context);
}

Result<std::string> runFrontEnd(const Input& input, Language language, const FrontEndOptions& options,
                                std::string& messages) {
  const std::string& path = input.path;
  if (!input.bytes && access(path.c_str(), R_OK) != 0) return fileError(path, "read", std::strerror(errno));
  const std::string_view action = language == Language::C ? "read C" : "compile";
  const Result<Words> command = commandFor(input, language, options);
  if (!command) return command.error();
  Result<Finished> finished = runCompiler(*command, input, options.caches);
  if (!finished) return fileError(path, action, cat(finished.error().cause, "; install the package clang"));
  messages += finished->messages;
  if (!finished->succeeded) return fileError(path, action, command->front() + " failed");
  return std::move(finished->output);
}

}  // namespace

bool isCpp(const std::string& path) {
  return path.ends_with(".cpp") || path.ends_with(".cc") || path.ends_with(".cxx");
}

bool isHip(const std::string& path) { return languageOf(path, true) == Language::Hip; }

bool isForGpu(const std::string& path) { return path.ends_with(".cl") || isHip(path); }

bool needsFrontEnd(const std::string& path) { return languageOf(path, true) != Language::None; }

bool hasRocmOpenCl(const targets::TargetSpec& gpu) { return gpu.hasCodeObjects && gpu.hasGenericMemory(); }

Result<std::string> readInput(const Input& input, const FrontEndOptions& options, std::string& messages) {
  const std::string& path = input.path;
  if (const Language language = languageOf(path, options.wantsKernel); language != Language::None)
    return runFrontEnd(input, language, options, messages);
  Result<std::string> text = input.bytes
                                 ? std::string(*input.bytes)
                                 : readAndClose(path == "-" ? stdin : std::fopen(path.c_str(), "rb"), path);
  // It is a valid module, but more likely what a failed compiler left.
  if (text && !options.mayBeEmpty && text->find_first_not_of(" \t\r\n\ufeff") == std::string::npos)
    return located({Error::Kind::BadInput, "the file is empty"}, displayName(path), "", 0);
  return text;
}

Result<ir::Module> parseInput(std::string_view text, const std::string& path,
                              const text::ReadOptions& options) {
  Result<ir::Module> module = text::readModule(text, displayName(path), options);
  if (!needsFrontEnd(path)) return module;
  if (!module) {
    Error error = module.error();
    error.file += " (as IR)";
    return error;
  }
  // Lines of text that the user never sees would only mislead.
  for (ir::Global& global : module->globals) global.line = 0;
  return module;
}

}  // namespace lockstep::sim
