#pragma once

#include <cstdlib>
#include <map>

#include "isel/image/object_format.h"
#include "runtime/load/link.h"
#include "sim/machine.h"

/// What the two engines share.
namespace lockstep::sim::guest {

bool isSparc(const targets::TargetSpec& guest);

// The guest's memory, in ascending order. The stack comes first, so that nothing lies below it to run into.
inline constexpr u64 kPageBytes = 0x10000;
inline constexpr u64 kMissingSymbols = 0x100000;  ///< Never mapped.
inline constexpr u64 kStackGuard = 0x200000;      ///< Never mapped.
inline constexpr u64 kStack = 0x400000;
inline constexpr u64 kStackEnd = 0x4400000;
inline constexpr u64 kMailbox = kStackEnd;  ///< A page that the guest and the host write in turn.
inline constexpr u64 kEntry = kMailbox;
inline constexpr u64 kArgument = kEntry + 8;
inline constexpr u64 kRequests = kMailbox + 0x200;
inline constexpr u64 kStubs = 0x4500000;  ///< The engine's own code.
inline constexpr u64 kHostCall = kStubs + 0x1000;
inline constexpr u64 kSetJump = kStubs + 0x1100;
inline constexpr u64 kLongJump = kStubs + 0x1200;
inline constexpr u64 kImage = kStubs + kPageBytes;  ///< `malloc` has what the image leaves.
inline constexpr u64 kHeap = 0x30000000;            ///< The host's allocations.
inline constexpr u64 kHeapEnd = 0x3f000000;
/// Where the image and `malloc` end instead of at kHeap, if the process is short of address space.
inline constexpr u64 kEarlyEnd = 0x14000000;
inline constexpr u64 kLeastMemory = kEarlyEnd + (kHeapEnd - kHeap);

struct Fault {
  enum class Kind : u8 { BadAddress, Misaligned, IllegalInstruction, DivisionByZero, Trap, Timeout };

  Kind kind;
  u64 pc = 0;                  ///< Somewhere in the function.
  std::optional<u64> address;  ///< Of a BadAddress, if the engine tells.
  std::optional<u64> stackPointer;
  u64 returnAddress = 0;  ///< If the engine tells.
};

/// What the host's side of the C library keeps for one image.
struct LibraryState {
  LibraryState() { initstate_r(1, randomWords.data(), randomWords.size(), &random); }
  LibraryState(const LibraryState&) = delete;
  LibraryState& operator=(const LibraryState&) = delete;

  std::chrono::nanoseconds startTime{};  ///< The processor time when the image was loaded.
  std::map<std::string, u64> keptTexts;  ///< Among the host's allocations.
  alignas(int) std::array<char, 128> randomWords{};
  random_data random{};
  u64 nextToken = 0;
  std::optional<int> exitStatus;
};

class HostedHelpers;
class Library;

/// A Machine whose memory is one host mapping, in which a guest address is an offset.
class GuestMachine : public Machine {
 public:
  GuestMachine(const GuestMachine&) = delete;
  GuestMachine& operator=(const GuestMachine&) = delete;
  ~GuestMachine() override;

  std::optional<Error> load(const isel::Image& image) override;
  u64 addressOf(u32 symbol) const override { return addresses_[symbol]; }
  Result<u64> allocate(u64 size, u64 alignment, unsigned addressSpace) override;
  void release() override;
  void write(u64 address, std::span<const u8> bytes, unsigned addressSpace) override;
  void read(u64 address, std::span<u8> bytes, unsigned addressSpace) override;

  const targets::TargetSpec& spec() const { return spec_; }
  const isel::ObjectFormat& format() const { return format_; }
  unsigned wordBytes() const { return format_.is64Bit ? 8 : 4; }
  u8* at(u64 address) const { return memory_ + address; }
  u64 get(u64 address, unsigned size) const;
  void put(u64 address, u64 value, unsigned size) const;
  u64 initialStackPointer() const;
  /// How many bytes from `address` on the guest may read, or write.
  u64 accessibleBytes(u64 address, bool writes) const;
  /// What the engine, and the host in the guest's service, have taken so far.
  virtual std::chrono::nanoseconds processorTime() const;
  /// The address of a copy that lasts until `release`.
  Result<u64> keepText(const std::string& text);
  /// Set once the guest has called `exit`.
  std::optional<int> exitStatus() const { return state_->exitStatus; }

 protected:
  /// The memory is private, or else that of `file`. Throws a Failure if it cannot be had.
  explicit GuestMachine(const targets::TargetSpec& spec, int file = -1);

  /// Gives up the memory from kEarlyEnd to kHeap. Only before the first image.
  void shrink();

  /// The image is about to go.
  virtual void detach() = 0;
  /// The image is in memory.
  virtual std::optional<Error> attach() = 0;

  u64 startOf(isel::SectionId section) const { return sections_[static_cast<u8>(section)]; }
  u64 textEnd() const { return textEnd_; }
  u64 imageEnd() const { return imageEnd_; }
  Outcome report(const Fault& fault) const;
  /// Does what the guest has asked for by calling kHostCall. Gives an outcome if that ends the call.
  std::optional<Outcome> serveRequest();

 private:
  struct Extent {
    std::string name;
    u64 size;
    std::string refusal;
  };

  u64 resolve(const isel::Symbol& symbol);
  std::optional<Error> place(const isel::Image& image);
  const Extent* extentAt(u64 address) const;

  targets::TargetSpec spec_;
  isel::ObjectFormat format_;
  bool isShared_;
  u8* memory_ = nullptr;
  u64 programEnd_ = kHeap;
  u64 heapTop_ = kHeap;
  u64 textEnd_ = kImage;
  u64 imageEnd_ = kImage;
  u64 nextMissing_ = kMissingSymbols;
  runtime::SectionAddresses sections_{};
  std::vector<u64> addresses_;  // By symbol.
  std::vector<Extent> extents_;
  std::unique_ptr<Library> library_;       // Read when first needed.
  std::unique_ptr<HostedHelpers> hosted_;  // In its place, for a guest without a back end.
  std::unique_ptr<LibraryState> state_ = std::make_unique<LibraryState>();
};

}  // namespace lockstep::sim::guest
