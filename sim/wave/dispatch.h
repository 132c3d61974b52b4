#pragma once

#include <deque>

#include "sim/wave/loaded_image.h"

namespace lockstep::sim::wave {

/// A launch that is set up in a GPU's memory, where there can be one at a time. It borrows the bytes of the
/// launch's buffers until it ends.
/// A checker or debugger makes one, and drives `group(0)` in an order of its own.
class Dispatch {
 public:
  /// An argument that points into a buffer or into local memory.
  struct Pointer {
    u64 place;  ///< Its own address, among the arguments.
    u64 base;   ///< Of what it points into.
    bool isLocal;
    bool hasPadding;
  };

  /// Throws a Failure if the launch does not suit the kernel. `observer` sees the accesses of all threads.
  Dispatch(LoadedImage& image, u32 symbol, Launch& launch, Observer* observer = nullptr,
           Guard* guard = nullptr);
  Dispatch(const Dispatch&) = delete;
  Dispatch& operator=(const Dispatch&) = delete;
  ~Dispatch() { release(); }

  LoadedImage& image() const { return image_; }
  const Launch& launch() const { return launch_; }
  const KernelStart& start() const { return start_; }
  std::span<const Pointer> pointers() const { return pointers_; }
  /// The address that a pointer argument was given.
  u64 valueOf(u32 argument) const { return values_[argument]; }
  /// How many groups are resident: at first one for each thread, and in a cooperative launch all.
  unsigned residentCount() const { return otherLocals_.size() + 1; }
  /// Raises that to what the simulated GPU claims to hold, as far as there is room. No group may be running.
  void fillGpu();
  Group& group(unsigned resident) const;
  Memory& localMemory(unsigned resident);
  /// What happened, with the work-item and the instruction.
  std::string describe(const Fault& fault, const Group& group) const;

  /// A fault that has ended the launch.
  struct Stop {
    Fault fault;
    u64 address;
    Extent workItem;
  };
  Outcome stopAt(const Fault& fault, const Group& group);
  const std::optional<Stop>& stop() const { return stop_; }

 private:
  void setUp(u32 symbol);
  u64 mostResident() const;
  void prepareGroup(unsigned resident, std::vector<WavePosition> positions);
  void notePointers(std::span<const isel::KernelArgument> places);
  u64 findRoom(const std::string& name, u64 size) const;
  u64 placeReadOnly(const std::string& name, std::span<const u8> bytes);
  std::vector<WavePosition> positionsWithPrivateMemory(u32 privateBytes);
  u64 placeArgument(LaunchArgument& argument, const isel::KernelArgument& place);
  void protectReadOnly();
  void preloadArguments();
  void release();

  LoadedImage& image_;
  Gpu& gpu_;
  Launch& launch_;
  Observer* observer_;
  Guard* guard_;
  KernelStart start_;
  std::vector<Pointer> pointers_;
  bool isShared_ = false;  ///< By several threads.
  std::vector<u64> values_;
  std::optional<Stop> stop_;
  std::vector<Memory::Allocation*> protected_;
  u64 globalTop_;  ///< These two are from before the launch.
  u64 localTop_;
  std::vector<std::pair<LaunchArgument*, u64>> borrowed_;  ///< With its size before it was padded.
  std::deque<Memory> otherLocals_;                         ///< Of the groups after the first.
};

/// How many steps a wave runs before the next has its turn.
inline constexpr u32 kStepsInTurn = 2048;

/// The GPU holds so many groups at once, if they have no more than so many work-items.
inline constexpr u32 kResidentGroups = 64;
inline constexpr u32 kResidentWorkItems = 16 * kMaxGroupSize;

/// Runs all groups. With one thread they run in their order, until one takes long enough to be waiting for
/// another. The waves of each take turns.
LaunchResult runGroups(Dispatch& dispatch);

}  // namespace lockstep::sim::wave
