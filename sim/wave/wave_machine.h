#pragma once

#include "sim/wave/loaded_image.h"

namespace lockstep::sim::wave {

/// A GPU that holds one image at a time, as differential testing needs it. Users' kernels run in sim/device.
class WaveMachine final : public Machine, public Launcher {
 public:
  explicit WaveMachine(const targets::TargetSpec& target) : gpu_(target), layout_(target.dataLayout()) {}

  std::optional<Error> load(const isel::Image& image) override { return load(image, {}); }
  std::optional<Error> load(const isel::Image& image, const Instrumentation& instrumentation);
  u64 addressOf(u32 symbol) const override { return image_->addressOf(symbol); }
  /// Private memory belongs to a lane, so the host cannot allocate any.
  Result<u64> allocate(u64 size, u64 alignment, unsigned addressSpace) override;
  void release() override;
  void write(u64 address, std::span<const u8> bytes, unsigned addressSpace) override;
  void read(u64 address, std::span<u8> bytes, unsigned addressSpace) override;
  Outcome call(u32 symbol, u64 argument, unsigned lanes, std::chrono::milliseconds limit) override;
  Outcome callOnGrid(u32 symbol, u64 argument, const Grid& grid, std::chrono::milliseconds limit) override;
  Result<LaunchResult> launch(Launch& launch) override;

  LoadedImage& image() const { return *image_; }

 private:
  Memory& memoryOf(unsigned addressSpace);
  Result<LaunchResult> run(u32 symbol, Launch& launch);

  Gpu gpu_;
  ir::DataLayout layout_;
  std::unique_ptr<LoadedImage> image_;
  u64 imageEnd_ = gpu_.global.top();
};

}  // namespace lockstep::sim::wave
