#pragma once

#include <deque>

#include "sim/wave/gpu.h"
#include "sim/wave/group.h"
#include "sim/wave/variable_descriptor.h"

namespace lockstep::sim::wave {

/// An image that is linked into a GPU's memory, for as long as this object lives.
class LoadedImage {
 public:
  /// Throws a Failure if the image cannot be linked, or does not fit.
  LoadedImage(Gpu& gpu, const isel::Image& image, const Instrumentation& instrumentation = {});
  LoadedImage(const LoadedImage&) = delete;
  LoadedImage& operator=(const LoadedImage&) = delete;
  ~LoadedImage() { unload(); }

  Gpu& gpu() const { return gpu_; }
  const Text& text() const { return text_; }
  std::span<const isel::Symbol> symbols() const { return symbols_; }
  u64 addressOf(u32 symbol) const { return addresses_[symbol]; }
  /// The definition with this name, or kNone.
  u32 findSymbol(std::string_view name) const;
  /// The symbol of the kernel with this name. Throws a Failure if there is none.
  u32 findKernel(std::string_view name) const;
  const isel::KernelInfo& kernelOf(u32 symbol) const { return kernels_[symbols_[symbol].kernel]; }
  /// A symbol that the image uses and nothing defines, or nothing. Its address is 0.
  const std::string& firstUnresolved() const { return unresolved_; }
  /// By the address of their words.
  const std::map<u64, VariableDescriptor>& descriptors() const { return descriptors_; }

  const Instrumentation& instrumentation() const { return instrumentation_; }

  /// A thread's waves, which keep the code that they have decoded from launch to launch.
  Group& group(unsigned thread);
  /// An address in the code, as in `saxpy+0x1c`.
  std::string describePlace(u64 address) const;

 private:
  void load(const isel::Image& image, const Instrumentation& instrumentation);
  void findUnresolved(const isel::Image& image);
  void unload();

  Gpu& gpu_;
  u64 offset_ = 0;  ///< With `size_`, its range among the GPU's images.
  u64 size_ = 0;
  std::vector<u64> sections_;  ///< The addresses of their allocations.
  Text text_;
  std::string unresolved_;
  std::vector<isel::Symbol> symbols_;
  std::map<std::string_view, u32> definitions_;
  std::vector<isel::KernelInfo> kernels_;
  std::vector<u64> addresses_;
  std::map<u64, VariableDescriptor> descriptors_;
  Instrumentation instrumentation_;  ///< Without its variables.
  std::deque<Group> groups_;
};

}  // namespace lockstep::sim::wave
