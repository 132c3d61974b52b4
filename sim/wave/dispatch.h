#pragma once

#include <deque>

#include "sim/wave/group.h"

namespace lockstep::sim::wave {

class WaveMachine;

/// A launch that is set up in a machine's memory. It holds the launch's buffers until it ends.
/// A checker or debugger makes one, and drives `group(0)` in an order of its own.
class Dispatch {
 public:
  /// Throws a Failure if the launch does not suit the kernel. `observer` sees the accesses of all threads.
  Dispatch(WaveMachine& machine, u32 symbol, Launch& launch, Observer* observer = nullptr);
  Dispatch(const Dispatch&) = delete;
  Dispatch& operator=(const Dispatch&) = delete;
  ~Dispatch() { release(); }

  const Launch& launch() const { return launch_; }
  unsigned threadCount() const { return threadCount_; }
  Group& group(unsigned thread) const;
  Memory& localMemory(unsigned thread);
  /// What happened, with the work-item and the instruction.
  std::string describe(const Fault& fault, const Group& group) const;

 private:
  void setUp(u32 symbol, Observer* observer);
  void checkGroupSize(const isel::KernelInfo& kernel) const;
  u64 adopt(const std::string& name, std::vector<u8>& bytes, bool writable);
  std::vector<WaveSeat> seatsWithPrivateMemory(u32 privateBytes);
  u64 placeArgument(LaunchArgument& argument, const isel::KernelArgument& place);
  void release();

  WaveMachine& machine_;
  Launch& launch_;
  unsigned threadCount_ = 1;
  std::size_t globalsBefore_;
  std::size_t localsBefore_;
  std::vector<std::pair<LaunchArgument*, std::size_t>> lent_;  ///< With the index of its allocation.
  std::deque<Memory> otherLocals_;                             ///< Of the threads after the first.
};

/// Runs all groups. With one thread they run in their order, and the waves of each take turns.
LaunchResult runGroups(Dispatch& dispatch);

}  // namespace lockstep::sim::wave
