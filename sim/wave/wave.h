#pragma once

#include <memory>

#include "isel/image/kernel.h"
#include "sim/launch.h"
#include "sim/wave/listing.h"
#include "sim/wave/port.h"

namespace lockstep::sim::wave {

/// The high words of generic addresses that lie in local and in private memory.
inline constexpr u32 kLocalAperture = 0x10000;
inline constexpr u32 kPrivateAperture = 0x20000;

/// Where the groups of a cooperative launch wait for each other. They all run on one thread.
struct GridBarrier {
  u64 arrived = 0;
  u64 releases = 0;
};

/// What all waves of a launch are told. The addresses are global.
struct KernelStart {
  const isel::KernelInfo* info = nullptr;
  u64 entry = 0;
  u64 arguments = 0;
  u64 packet = 0;
  u64 queue = 0;
  u32 privateBytes = 0;        ///< Of each work-item.
  std::vector<u32> preloaded;  ///< The words of the arguments that a wave starts with.
  bool trapsOnRegisterIndex = true;
  std::shared_ptr<GridBarrier> gridBarrier;  ///< Null unless the launch is cooperative.
};

/// What a wave is told of itself. It holds for the wave's place in any group.
struct WavePosition {
  std::array<Row, 3> localIds;
  Mask active = 0;
  u32 index = 0;
  u32 waveCount = 0;     ///< Of the group.
  u64 groupPrivate = 0;  ///< The global address of the group's private memory.
  u64 wavePrivate = 0;   ///< Of this wave's part.
  Port global;
  Port local;
};

/// Up to 64 work-items that run in lockstep. One object serves many waves, one after the other.
class Wave {
 public:
  enum class Status : u8 { Ready, AtBarrier, Finished };

  virtual ~Wave() = default;
  /// Comes before the first `start` of a launch.
  virtual void prepare(const KernelStart& kernel, const WavePosition& position) = 0;
  virtual void start(const Extent& group) = 0;
  /// Runs at most `steps` instructions; on R600, a bundle is one. Throws a Fault.
  virtual Status run(u32 steps) = 0;
  /// The global address of the next instruction, or of the one that faulted.
  virtual u64 programCounter() const = 0;
  virtual Mask activeLanes() const = 0;
  /// The lanes whose predicate is one, in a family whose instructions can be predicated.
  virtual Mask predicate() const = 0;
  /// A hash of all that decides what the wave does next.
  virtual u64 fingerprint() const = 0;

  u64 executed = 0;    ///< Instructions since `prepare`. R600 counts only bundles.
  u64 stepsTaken = 0;  ///< As `run` counts them.
};

/// Adds some plain values to a fingerprint.
template <class T>
u64 hashed(u64 hash, const T* values, std::size_t count = 1) {
  return 31 * hash +
         std::hash<std::string_view>()({reinterpret_cast<const char*>(values), count * sizeof(T)});
}

/// One thread's decoded copy of an image's code, which grows as waves reach new instructions.
class Program {
 public:
  virtual ~Program() = default;
  virtual std::unique_ptr<Wave> createWave() = 0;
  /// Adds the approximate instructions that have run since the last call.
  virtual void takeApproximations(Approximations& /*counts*/) {}
};

/// The loaded text section.
struct Text {
  u64 address = 0;
  std::span<const u8> bytes;
};

/// All that the machine must know of GCN or of R600.
class Family {
 public:
  virtual ~Family() = default;

  virtual std::unique_ptr<Program> createProgram(Text text) const = 0;
  /// Disassembles a function whose `bytes` lie at `address`, for waves of so many lanes.
  virtual std::vector<ListedStep> list(std::span<const u8> bytes, u64 address, u32 lanes) const = 0;
  /// The value of a symbol that the image leaves undefined, if the loader has one.
  virtual std::optional<u64> resolve(std::string_view /*symbol*/, u64 /*textAddress*/) const {
    return std::nullopt;
  }
  /// The private memory that each work-item gets. `more` is for a kernel with a dynamic stack.
  virtual u32 privateBytes(const isel::KernelInfo& kernel, u32 more) const = 0;

  unsigned pointerBytes = 0;  ///< Of a global pointer.
  u32 localBytes = 0;         ///< Of a work-group.
  u64 globalStart = 0;
  u64 globalEnd = 0;
  bool separatesPrivate = false;  ///< Whether waves' private memories may lie apart.
  bool hasClauses = false;        ///< Control instructions start runs of others, which lie elsewhere.
};

}  // namespace lockstep::sim::wave
