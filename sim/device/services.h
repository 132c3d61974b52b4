#pragma once

#include <mutex>

#include "sim/wave/gpu.h"

namespace lockstep::sim::device {

class Device;

/// What the host does for running kernels: `printf`, `assert` and `malloc`.
class Services final : public wave::Peripheral {
 public:
  /// All that a launch changes here, apart from memory.
  struct State {
    wave::RangeAllocator heap;
    std::map<u64, std::pair<u64, u64>> blocks;  ///< The heap's range for each address that `malloc` gave.
    std::map<u64, std::string> messages;        ///< Unfinished ones, by their number.
    u64 lastMessage = 0;
  };

  /// It must be the device's first allocation, since source is compiled for that address.
  explicit Services(Device& device);
  /// Of the channel that `toolchains/device_services.cl` writes to.
  static u64 channelAddress(const targets::TargetSpec& target);

  /// Sets up what the kernel asks for. The launch must last until `finish`.
  void start(const isel::KernelInfo& kernel, const Launch& launch);
  /// Prints what the kernel left in its buffer.
  void finish(const isel::KernelInfo& kernel);

  bool answersAt(u64 offset) const override;
  u64 answer(const void* wave, unsigned lane, u64 offset, u64 operand) override;

  State state;

 private:
  wave::Memory::Allocation& place(std::string name, u64 size, u64 room);
  void resetPackets();
  u64 serve(u32 service, std::span<const u64, 8> words, unsigned lane);
  void servePacket(u64 pointer);
  u64 continueMessage(std::span<const u64, 8> words, unsigned lane);
  void printMessage(std::string_view message, unsigned lane) const;
  void print(std::string_view text, bool isError) const;
  u64 allocate(u64 size);
  void free(u64 address, unsigned lane);

  Device& device_;
  wave::Memory::Allocation& port_;
  wave::Memory::Allocation* heap_ = nullptr;
  wave::Memory::Allocation* packets_ = nullptr;
  wave::Memory::Allocation* printed_ = nullptr;
  std::function<void(std::string_view, bool)> print_;
  /// What each lane has written to the channel. A call's arguments may make calls of their own.
  std::map<std::pair<const void*, unsigned>, std::vector<std::string>> requests_;
  std::mutex mutex_;
};

}  // namespace lockstep::sim::device
