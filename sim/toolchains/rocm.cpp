#include "sim/toolchains/rocm.h"

#include <unistd.h>

#include "jit/support/strings.h"
#include "sim/toolchains/cache.h"

namespace lockstep::sim {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDebianRoot = "/usr";

fs::path bitcodeOf(const std::string& root) {
  return fs::path(root) / (root == kDebianRoot ? "lib/x86_64-linux-gnu/amdgcn/bitcode" : "amdgcn/bitcode");
}

/// A file of the library that holds one constant.
struct Constant {
  std::string file;
  std::string_view name;
  unsigned value;
};

std::optional<Error> supply(const Rocm& rocm, const fs::path& folder, const Constant& constant) {
  const fs::path draft = folder / cat("draft.", gettid());
  const Result<Finished> finished = runCommand(
      {rocm.clang, "-target", "amdgcn-amd-amdhsa", "-nogpulib", "-w", "-c", "-emit-llvm", "-Xclang",
       "-disable-llvm-passes", "-x", "ir", "-", "-o", draft},
      cat('@', constant.name, " = linkonce_odr protected addrspace(4) constant i32 ", constant.value, '\n'),
      0);
  if (!finished) return finished.error();
  std::error_code fault;
  fs::rename(draft, folder / constant.file, fault);
  if (!fault) return std::nullopt;
  return Error(Error::Kind::System,
               cat("cannot write ", constant.file, " in ", folder.string(), ": ", fault.message()));
}

}  // namespace

Rocm rocmFor(const targets::TargetSpec& gpu) {
  // Debian's libclc and HIP headers are made for this release.
  constexpr unsigned kDebianClang = 19;
  Rocm rocm{std::string(kDebianRoot), newestVersion("clang", kDebianClang),
            newestVersion("llc", kDebianClang)};
  const char* given = std::getenv("ROCM_PATH");
  const std::string root = given != nullptr ? given : "/opt/rocm";
  std::error_code ignored;
  if (gpu.hasBackEnd || !fs::exists(bitcodeOf(root), ignored)) return rocm;
  rocm.root = root;
  if (fs::exists(root + "/llvm/bin/clang", ignored) && fs::exists(root + "/llvm/bin/llc", ignored))
    rocm = {root, root + "/llvm/bin/clang", root + "/llvm/bin/llc"};
  return rocm;
}

bool isGeneric(const targets::TargetSpec& gpu) { return gpu.gpu.processor.ends_with("-generic"); }

Result<std::string> deviceLibraryFor(const Rocm& rocm, const targets::TargetSpec& gpu) {
  const fs::path installed = bitcodeOf(rocm.root);
  std::error_code ignored;
  if (!fs::exists(installed, ignored))
    return Error(Error::Kind::System, "install the package rocm-device-libs");
  const targets::GpuFacts& facts = gpu.gpu;
  std::vector<Constant> constants{{cat("oclc_isa_version_", facts.processor.substr(3), ".bc"),
                                   "__oclc_ISA_version",
                                   facts.major * 1000U + facts.minor * 100U + facts.stepping}};
  if (isGeneric(gpu)) constants.push_back({"oclc_abi_version_600.bc", "__oclc_ABI_version", 600});
  std::erase_if(constants, [&](const Constant& it) { return fs::exists(installed / it.file, ignored); });
  if (constants.empty()) return installed.string();
  if (cacheFolder().empty())
    return Error(Error::Kind::System, cat("the device library predates ", gpu.name,
                                          ", and completing it needs HOME or XDG_CACHE_HOME"));
  const fs::path folder =
      cacheFolder() / cat("bitcode-", Hex{std::hash<std::string>()(installed.string() + rocm.clang)});
  std::erase_if(constants, [&](const Constant& it) { return fs::exists(folder / it.file, ignored); });
  fs::create_directories(folder, ignored);
  for (const fs::directory_entry& entry : fs::directory_iterator(installed, ignored))
    fs::create_symlink(entry.path(), folder / entry.path().filename(), ignored);
  for (const Constant& constant : constants) {
    if (std::optional<Error> error = supply(rocm, folder, constant)) return *std::move(error);
  }
  return folder.string();
}

Result<std::string> compileAsRocm(std::string_view ir, const targets::TargetSpec& gpu, bool hasWideWaves,
                                  bool caches) {
  const Rocm rocm = rocmFor(gpu);
  const Result<std::string> library = deviceLibraryFor(rocm, gpu);
  if (!library) return library.error();
  std::vector<std::string> words{rocm.clang, "-target", "amdgcn-amd-amdhsa", cat("-mcpu=", gpu.gpu.processor),
                                 "--rocm-device-lib-path=" + *library, "-O2",
                                 // It would let one lane make a whole wave's atomics.
                                 "-mllvm", "-amdgpu-atomic-optimizer-strategy=None", "-w", "-c", "-x", "ir",
                                 "-", "-o", "-"};
  if (isGeneric(gpu)) words.emplace_back("-mcode-object-version=6");
  if (hasWideWaves) words.emplace_back("-mwavefrontsize64");
  Result<Finished> finished = caches ? runCached(words, ir) : runCommand(words, ir, 0);
  if (!finished) return finished.error();
  if (finished->succeeded) return std::move(finished->output);
  return Error(Error::Kind::Unsupported,
               cat(rocm.clang, " fails: ", finished->messages.substr(0, finished->messages.find('\n'))));
}

}  // namespace lockstep::sim
