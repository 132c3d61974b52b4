#include "sim/toolchains/clang.h"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <filesystem>

#include "jit/support/failure.h"
#include "jit/text/reader.h"
#include "sim/toolchains/process.h"

namespace lockstep::sim {
namespace {

namespace fs = std::filesystem;

/// The `name-N` on the PATH with the preferred N, or else the highest, or else `name`.
std::string newestVersion(const std::string& name, unsigned preferred = 0) {
  const char* variable = std::getenv("PATH");
  const std::string prefix = name + '-';
  std::string newest = name;
  unsigned highest = 0;
  for (std::string_view rest = variable ? variable : ""; !rest.empty();) {
    const std::string_view folder = rest.substr(0, rest.find(':'));
    rest.remove_prefix(std::min(folder.size() + 1, rest.size()));
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
      const std::string file = entry.path().filename();
      if (!file.starts_with(prefix)) continue;
      unsigned version = 0;
      const char* end = file.data() + file.size();
      if (std::from_chars(file.data() + prefix.size(), end, version).ptr != end ||
          access(entry.path().c_str(), X_OK) != 0) {
        continue;
      }
      if (version == preferred && preferred != 0) return file;
      if (version <= highest) continue;
      highest = version;
      newest = file;
    }
  }
  return newest;
}

using Words = std::vector<std::string>;

/// Debian's libclc and HIP headers are made for this release.
constexpr unsigned kGpuClang = 19;
constexpr std::string_view kRocmBitcode = "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode";

Result<Words> gpuFlags(const std::string& path, const targets::TargetSpec& gpu) {
  if (path.ends_with(".hip")) {
    if (!gpu.hasCodeObjects) return fileError(path, "read HIP", cat("clang has no HIP for ", gpu.name));
    if (!fs::exists(kRocmBitcode))
      return fileError(path, "read HIP", "install the packages hipcc, libamdhip64-dev and rocm-device-libs");
    return Words{"-x",
                 "hip",
                 cat("--offload-arch=", gpu.gpu.processor),
                 "--cuda-device-only",
                 "--rocm-path=/usr",
                 cat("--rocm-device-lib-path=", kRocmBitcode),
                 "-include",
                 "hip/hip_runtime.h",
                 "-fno-discard-value-names"};
  }
  const std::string triple(gpu.triple);
  const std::string library = cat("/usr/lib/clc/", gpu.name, '-', triple, ".bc");
  if (!fs::exists(library))
    return fileError(path, "read OpenCL C", cat("that needs ", library, "; install the package libclc-19"));
  return Words{"-target",
               triple,
               cat("-mcpu=", gpu.name),
               "-nogpulib",
               "-cl-std=CL1.2",
               "-fno-discard-value-names",
               "-Wno-linker-warnings",
               "-Xclang",
               "-mlink-builtin-bitcode",
               "-Xclang",
               library};
}

void addGuestFlags(Words& words, const targets::TargetSpec& target) {
  if (!target.isGuest()) return;
  words.insert(words.end(), {cat("--target=", target.triple), "-fno-pic"});
  if (target.has(targets::kDsp)) words.emplace_back(target.has(targets::kDspR2) ? "-mdspr2" : "-mdsp");
}

Result<Words> commandFor(const Input& input, const FrontEndOptions& options) {
  const std::string& path = input.path;
  // To those programs, - starts a flag and @ names a file of flags.
  const std::string file = input.bytes ? "-" : cat(path[0] == '-' || path[0] == '@' ? "./" : "", path);
  if (path.ends_with(".bc")) return Words{newestVersion("llvm-dis"), file, "-o", "-"};
  Words words{newestVersion("clang", isForGpu(path) ? kGpuClang : 0), "-O2", "-S", "-emit-llvm", "-o", "-"};
  if (isForGpu(path)) {
    const Result<Words> flags =
        gpuFlags(path, options.target && options.target->isGpu() ? *options.target : *targets::find("tonga"));
    if (!flags) return flags.error();
    words.insert(words.end(), flags->begin(), flags->end());
  } else if (options.target) {
    addGuestFlags(words, *options.target);
    if (options.target->linking == ir::Linking::Pic) words.emplace_back("-fPIC");
  }
  if (options.keepsLines) words.emplace_back("-gline-tables-only");
  if (options.keepsFaults) words.insert(words.end(), {"-Xclang", "-disable-llvm-passes"});
  // An empty one would take the next word for its own.
  for (const std::string& macro : options.defines) words.push_back("-D" + (macro.empty() ? "=" : macro));
  for (const std::string& folder : options.includes) words.push_back("-I" + (folder.empty() ? "." : folder));
  if (input.bytes) words.insert(words.end(), {"-x", path.substr(path.rfind('.') + 1)});
  words.insert(words.end(), options.flags.begin(), options.flags.end());
  words.push_back(file);
  return words;
}

/// What the front end reads from its standard input. A directive gives source its name.
std::string pipedText(const Input& input) {
  std::string_view bytes = input.bytes.value_or("");
  if (!input.bytes || input.path.ends_with(".bc")) return std::string(bytes);
  if (bytes.starts_with("\ufeff")) bytes.remove_prefix(3);
  std::string text = "#line 1 \"";
  for (const u8 c : input.path) append(text, '\\', c >> 6, c >> 3 & 7, c & 7);
  return cat(text, "\"\n", bytes);
}

Result<std::string> runFrontEnd(const Input& input, const FrontEndOptions& options, std::string& messages) {
  const std::string& path = input.path;
  if (!input.bytes && access(path.c_str(), R_OK) != 0) return fileError(path, "read", std::strerror(errno));
  const bool isC = !path.ends_with(".bc");
  const std::string_view action = isForGpu(path) ? "compile" : isC ? "read C" : "read bitcode";
  const Result<Words> command = commandFor(input, options);
  if (!command) return command.error();
  Result<Finished> finished = runCommand(*command, pipedText(input), 0);
  if (!finished) {
    return fileError(path, action,
                     cat(finished.error().cause, "; install the package ", isC ? "clang" : "llvm"));
  }
  messages += finished->messages;
  if (!finished->succeeded) return fileError(path, action, command->front() + " failed");
  return std::move(finished->output);
}

}  // namespace

bool isForGpu(const std::string& path) { return path.ends_with(".cl") || path.ends_with(".hip"); }

bool needsFrontEnd(const std::string& path) {
  return path.ends_with(".c") || path.ends_with(".bc") || isForGpu(path);
}

Result<std::string> readInput(const Input& input, const FrontEndOptions& options, std::string& messages) {
  const std::string& path = input.path;
  if (needsFrontEnd(path)) return runFrontEnd(input, options, messages);
  Result<std::string> text = input.bytes
                                 ? std::string(*input.bytes)
                                 : readAndClose(path == "-" ? stdin : std::fopen(path.c_str(), "rb"), path);
  // It is a valid module, but more likely what a failed compiler left.
  if (text && !options.mayBeEmpty && text->find_first_not_of(" \t\r\n\ufeff") == std::string::npos)
    return located({Error::Kind::BadInput, "the file is empty"}, displayName(path), "", 0);
  return text;
}

Result<ir::Module> parseInput(std::string_view text, const std::string& path, bool keepsLines) {
  Result<ir::Module> module = text::readModule(text, displayName(path), {keepsLines});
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
