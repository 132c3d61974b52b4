#pragma once

#include <deque>

#include "sim/wave/group.h"

namespace lockstep::sim::wave {

/// A GPU of either family, with an image in its memory.
class WaveMachine final : public Machine, public Launcher {
 public:
  explicit WaveMachine(const targets::TargetSpec& target);

  std::optional<Error> load(const isel::Image& image) override;
  u64 addressOf(u32 symbol) const override { return addresses_[symbol]; }
  /// Private memory belongs to a lane, so the host cannot allocate any.
  Result<u64> allocate(u64 size, u64 alignment, unsigned addressSpace) override;
  void release() override;
  void write(u64 address, std::span<const u8> bytes, unsigned addressSpace) override;
  void read(u64 address, std::span<u8> bytes, unsigned addressSpace) override;
  Outcome call(u32 symbol, u64 argument, unsigned lanes, std::chrono::milliseconds limit) override;
  Outcome callOnGrid(u32 symbol, u64 argument, const Grid& grid, std::chrono::milliseconds limit) override;
  Result<LaunchResult> launch(Launch& launch) override;

  const targets::TargetSpec& target() const { return target_; }
  const Family& family() const { return *family_; }
  Memory& globalMemory() { return global_; }
  Memory& localMemory() { return local_; }
  std::span<const isel::Symbol> symbols() const { return symbols_; }
  /// The symbol of the kernel with this name.
  Result<u32> findKernel(std::string_view name) const;
  const isel::KernelInfo& kernelOf(u32 symbol) const { return kernels_[symbols_[symbol].kernel]; }
  /// A symbol that the image uses and nothing defines, or nothing. Its address is 0.
  const std::string& firstUnresolved() const { return unresolved_; }
  /// A thread's waves. They last until the next `load`.
  Group& group(unsigned thread);
  /// An address in the code, as in `saxpy+0x1c`.
  std::string describePlace(u64 address) const;

 private:
  Memory& memoryOf(unsigned addressSpace);
  Result<LaunchResult> run(u32 symbol, Launch& launch);

  const targets::TargetSpec& target_;
  std::unique_ptr<Family> family_;
  ir::DataLayout layout_;
  Memory global_;
  Memory local_;
  std::size_t globalsOfImage_ = 0;
  Text text_;
  std::string unresolved_;
  std::vector<isel::Symbol> symbols_;
  std::vector<isel::KernelInfo> kernels_;
  std::vector<u64> addresses_;
  std::deque<Group> groups_;
};

}  // namespace lockstep::sim::wave
