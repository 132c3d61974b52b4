#pragma once

#include "sim/compare/value_parser.h"
#include "tools/cli/launch_kernel.h"

namespace lockstep::cli {

/// The words after a kernel's name, as the arguments of a launch, and then as its results.
class LaunchValues {
 public:
  /// Adds a declaration to the module of a kernel that came as an object.
  LaunchValues(LoadedKernel& kernel, std::vector<std::string> words);

  std::vector<sim::LaunchArgument> arguments() const;
  /// Of a number, or of a buffer's elements. Void for anything else, and for local memory of unknown type.
  ir::Type scalarOf(u32 index) const;
  bool isUnsigned(u32 index) const;
  /// The file that holds an argument's buffer: NumPy's if the path ends in .npy, and else raw.
  std::string fileOf(u32 index, const sim::LaunchArgument& argument, const std::string& path) const;
  /// A line such as `%out = i32[1, 2]`, or nothing if it is not a buffer that changed.
  std::string changeOf(u32 index, const sim::LaunchArgument& argument, bool isBrief) const;

 private:
  void declare(const LoadedKernel& kernel, std::vector<std::string>& words);
  void findSourceTypes(const LoadedKernel& kernel);
  bool hasPadding(u32 index) const;
  void checkArrays(const LoadedKernel& kernel, const std::vector<std::string>& words) const;
  bool hasTypedBuffer(u32 index) const;
  const compare::Buffer& bufferOf(u32 index) const;

  ir::Function function_;
  std::unique_ptr<compare::Setting> setting_;
  std::vector<std::string> sourceTypes_;  ///< Each is empty if unknown.
  std::vector<bool> isRawValue_;          ///< A value that was written as a buffer, for its bytes.
  compare::BufferFiles files_;
  compare::Call call_;
};

}  // namespace lockstep::cli
