#pragma once

#include "jit/support/failure.h"
#include "sim/device/binary.h"
#include "sim/toolchains/files.h"
#include "sim/toolchains/llc/toolchain.h"

namespace lockstep::sim::device {

struct BuildOptions {
  /// Null for the GPU that the input names, or else tonga.
  const targets::TargetSpec* target = nullptr;
  /// If given, only this kernel is compiled, with what it uses.
  std::optional<std::string> kernel;
  // These three are for clang.
  std::vector<std::string> defines;
  std::vector<std::string> includes;
  std::vector<std::string> flags;
  /// Makes the checks exact: clang does not optimise, and the IR is instrumented. It implies `keepsLines`.
  bool checks = false;
  bool keepsLines = false;
  bool keepsVariables = false;  ///< With `checks`, the source's variables stay in memory, for the debugger.
  /// If given, llc is the back end. Its code is never instrumented.
  std::optional<llc::Options> llc;
  /// No code is made, and `target` only gives the data layout. See `launchOnReference`.
  bool isForReference = false;
  unsigned threads = 1;
  /// OpenCL C gets ROCm's library and ABI on every GPU that can have them, and not only if it needs them.
  bool prefersRocm = false;
  /// What clang and llc make is kept in the user's cache folder, by its content.
  bool caches = false;
  bool prefersLlvm = false;  ///< LLVM compiles, as it does for a GPU that Lockstep has no back end for.
};

/// Compiles OpenCL C, HIP, bitcode or IR text, or reads an object or a bundle of them. Throws a Failure.
/// clang's messages are appended to `log` in either case.
std::shared_ptr<const Binary> build(const Input& input, const BuildOptions& options, std::string& log);
/// `name` is for messages.
std::shared_ptr<const Binary> build(ir::Module module, const std::string& name, const BuildOptions& options);

/// Runs `work`, and names the input in any Failure that has no file yet.
template <class Work>
auto blaming(const std::string& path, const Work& work) {
  try {
    return work();
  } catch (Failure& failure) {
    if (failure.error.file.empty()) failure.error.file = displayName(path);
    throw;
  }
}

}  // namespace lockstep::sim::device
