#pragma once

#include "jit/text/reader.h"
#include "sim/toolchains/files.h"
#include "targets/targets.h"

namespace lockstep::sim {

struct FrontEndOptions {
  const targets::TargetSpec* target = nullptr;  ///< OpenCL and HIP are compiled for tonga unless it is a GPU.
  std::vector<std::string> defines;
  std::vector<std::string> includes;
  bool keepsLines = false;
  bool keepsFaults = false;  ///< No optimiser runs, since it would fold undefined behaviour away.
  bool mayBeEmpty = false;
  std::vector<std::string> flags;  ///< For clang. They follow Lockstep's own, and so override them.
  bool wantsKernel = false;        ///< C++ is then HIP.
  bool prefersRocm = false;        ///< For OpenCL C, over libclc.
  bool caches = false;
  u64 serviceChannel = 0;  ///< If given, `printf`, `assert` and `malloc` call the host through this address.
};

/// Whether ROCm's OpenCL library, with its generic pointers, can run there.
bool hasRocmOpenCl(const targets::TargetSpec& gpu);

bool isCpp(const std::string& path);
bool isHip(const std::string& path);
/// Whether the file's name says that it holds OpenCL C or HIP.
bool isForGpu(const std::string& path);
/// Whether the file's name says that it holds C, OpenCL C or HIP.
bool needsFrontEnd(const std::string& path);

/// The IR text that clang on the PATH makes of source, or any other input's own bytes.
/// What clang says is appended to `messages`, also when it fails.
Result<std::string> readInput(const Input& input, const FrontEndOptions& options, std::string& messages);
/// Reads what `readInput` gave for that path.
Result<ir::Module> parseInput(std::string_view text, const std::string& path,
                              const text::ReadOptions& options);

}  // namespace lockstep::sim
