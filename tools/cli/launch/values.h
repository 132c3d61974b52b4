#pragma once

#include "sim/values/parser.h"
#include "tools/cli/launch/heap_buffers.h"
#include "tools/cli/launch/kernel.h"

namespace lockstep::cli {

/// The words after a kernel's name, as the arguments of a launch, and then as its results.
class LaunchValues {
 public:
  LaunchValues(const sim::device::Binary& binary, const sim::device::Kernel& kernel,
               std::vector<std::string> words);

  /// The buffers' bytes move into the result, or to the device if there is one, so this works once.
  std::vector<sim::LaunchArgument> takeArguments(sim::device::Device* device);
  bool isOnHeap(u32 index) const;
  /// Of a number, or of a buffer's elements. Void for anything else, and for local memory of unknown type.
  ir::Type scalarOf(u32 index) const;
  bool isUnsigned(u32 index) const;
  /// What precedes an argument's bytes in its file: NumPy's header if the path ends in .npy, and else
  /// nothing.
  std::string headerOf(u32 index, const sim::LaunchArgument& argument, const std::string& path) const;
  void save(u32 index, const sim::LaunchArgument& argument, const std::string& path) const;
  /// Prints a line such as `%out = i32[1, 2]`, if it is a buffer that changed.
  void printChange(u32 index, const sim::LaunchArgument& argument, bool isBrief) const;
  /// The same for the buffers inside structs and other buffers.
  void printInnerChanges(bool isBrief) const;

 private:
  void declare(const ir::Module& module, const sim::device::Kernel& kernel, std::vector<std::string>& words);
  void findSourceTypes(const sim::device::Kernel& kernel);
  bool hasPadding(u32 index) const;
  void checkElements(const sim::device::Kernel& kernel) const;
  bool hasTypedBuffer(u32 index) const;
  u32 bufferIndexOf(u32 index) const { return call_.arguments[index].addresses.at(0).place.index; }
  const values::Buffer& bufferOf(u32 index) const { return call_.buffers[bufferIndexOf(index)]; }
  void printBuffer(const values::Buffer& buffer, std::span<const u8> bytes, const values::Contents& pointers,
                   u32 index, bool isBrief) const;

  ir::Module standIn_;  ///< Declares a kernel that came as an object.
  ir::Function function_;
  std::unique_ptr<values::Setting> setting_;
  std::vector<std::string> sourceTypes_;  ///< Each is empty if unknown.
  std::vector<bool> isRawValue_;          ///< A value that was written as a buffer, for its bytes.
  values::BufferFiles files_;
  values::Call call_;
  std::optional<HeapBuffers> heap_;
  std::vector<std::size_t> hashes_;  ///< Of each argument before the launch. A copy would double the memory.
};

}  // namespace lockstep::cli
