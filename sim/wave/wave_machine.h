#pragma once

#include <array>
#include <memory>
#include <vector>

#include "sim/machine.h"
#include "sim/wave/fault.h"
#include "sim/wave/lanes.h"
#include "sim/wave/memory.h"

namespace lockstep::sim::wave {

using Extent = std::array<u32, 3>;

/// The bytes before a kernel's own arguments: group counts, global sizes and local sizes.
inline constexpr u32 kImplicitArgumentBytes = 36;

struct Launch {
  u32 symbol = 0;
  Extent groups{1, 1, 1};
  Extent groupSize{1, 1, 1};
  std::vector<u8> arguments;  ///< What follows the implicit ones.
};

/// All that a wave is told when it starts.
struct WaveStart {
  const isel::KernelInfo& kernel;
  u64 entry;      ///< The global address of the kernel's code.
  u64 arguments;  ///< The global address of the implicit arguments, which the others follow.
  Extent group;
  u32 indexInGroup;
  Mask active;
  std::array<Row, 3> localIds;
};

/// Up to 64 work-items that run in lockstep. One object serves many waves, one after the other.
class Wave {
 public:
  enum class Stop : u8 { Finished, Barrier };

  virtual ~Wave() = default;
  virtual void start(const WaveStart& start) = 0;
  /// Runs on from where it stopped. Throws a Fault.
  virtual Stop run(Budget& budget) = 0;
  /// The global address of the instruction that is running, to say where a fault happened.
  virtual u64 programCounter() const = 0;
};

/// What GCN and R600 share: memory, loading, and running the waves of each work-group between barriers.
class WaveMachine : public Machine {
 public:
  std::optional<Error> load(const isel::Image& image) override;
  u64 addressOf(u32 symbol) const override { return addresses_[symbol]; }
  /// Private memory belongs to a lane, so the host cannot allocate any.
  Result<u64> allocate(u64 size, u64 alignment, unsigned addressSpace) override;
  void release() override;
  void write(u64 address, std::span<const u8> bytes, unsigned addressSpace) override;
  void read(u64 address, std::span<u8> bytes, unsigned addressSpace) override;
  Outcome call(u32 symbol, u64 argument, unsigned lanes, std::chrono::milliseconds limit) override;

  Outcome launch(const Launch& launch, std::chrono::milliseconds limit);

  const targets::TargetSpec& target() const { return target_; }
  Memory& globalMemory() { return global_; }
  Memory& localMemory() { return local_; }
  /// The loaded image's text section, which also lies in global memory.
  u64 textAddress() const { return textAddress_; }
  std::span<const u8> text() { return global_.bytes(textAddress_, textSize_); }

 protected:
  /// `pointerBytes` is the size of a global pointer, and `localBytes` the local memory of a work-group.
  WaveMachine(const targets::TargetSpec& target, unsigned pointerBytes, u32 localBytes);

  /// Called by `load` once global memory is empty. What is allocated here lasts as long as the image.
  virtual void beginLoad(const isel::Image& /*image*/) {}
  /// The value of a symbol that the image leaves undefined.
  virtual u64 resolve(const isel::Symbol& /*symbol*/) { return 0; }
  /// Called by `load` once the image is in memory.
  virtual void endLoad() {}
  /// Waves last until the next `load`.
  virtual std::unique_ptr<Wave> createWave() = 0;

 private:
  Memory& memoryOf(unsigned addressSpace);
  void runGroup(const Launch& launch, WaveStart& start, Budget& budget);
  std::string describePlace(u64 address) const;

  const targets::TargetSpec& target_;
  ir::DataLayout layout_;
  unsigned pointerBytes_;
  Memory global_;
  Memory local_;
  std::size_t globalsOfImage_ = 0;
  std::size_t localsOfImage_ = 0;
  u64 textAddress_ = 0;
  u64 textSize_ = 0;
  std::vector<isel::Symbol> symbols_;
  std::vector<isel::KernelInfo> kernels_;
  std::vector<u64> addresses_;
  std::vector<std::unique_ptr<Wave>> waves_;
  const Wave* running_ = nullptr;
};

}  // namespace lockstep::sim::wave
