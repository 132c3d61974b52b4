// Objects follow ROCm's protocols. A wave takes a packet from a free stack, fills it in, and pushes it on a
// ready stack. That push is answered here at once, so the stack stays empty, and the wave finds its reply
// before it first looks. Source that Lockstep compiles writes the same requests word by word to a channel,
// which works on every GPU and with every back end.
#include "sim/device/services.h"

#include <cstring>

#include "jit/support/bytes.h"
#include "jit/support/strings.h"
#include "sim/device/device.h"
#include "sim/device/printf_format.h"
#include "sim/wave/fault.h"

namespace lockstep::sim::device {
namespace {

using Place = isel::KernelArgument::Kind;

// Offsets in the port. The doorbell is a signal without a mailbox, so ringing it interrupts nobody.
constexpr u64 kPortBytes = 4096;
constexpr u64 kDoorbell = 0;
constexpr u64 kHostcallBuffer = 64;
constexpr u64 kFreeStack = kHostcallBuffer + 24;
constexpr u64 kReadyStack = kHostcallBuffer + 32;
constexpr u64 kChannel = 128;
constexpr u64 kGridSync = 256;
constexpr u64 kGridSyncBytes = 48;

/// The words of the channel, as `toolchains/device_services.cl` numbers them.
enum Request : u8 { kBegin, kPutWord, kPutFloat, kPrint, kCall, kTakeHighWord, kRequestCount };

enum Service : u8 { kPrintf = 2, kDeviceMemory = 3 };

constexpr u64 kPackets = 4096;
constexpr u64 kHeaderBytes = 24;
constexpr u64 kPayloadBytes = 64 * 64;
constexpr u64 kHeapBytes = u64{1} << 30;
constexpr u64 kHeapRecordBytes = 128 << 10;
/// ROCm's allocator finds a slab by rounding an address down.
constexpr u64 kSlabBytes = 2 << 20;
constexpr u64 kPrintfBytes = 16 << 20;
constexpr u64 kPrintfHeaderBytes = 8;

constexpr std::string_view kAssertionFormat = "%s:%u: %s: Device-side assertion `%s' failed.\n";

u64 get(const wave::Memory::Allocation& from, u64 offset, unsigned size = 8) {
  return loadNumber(&from.bytes[offset], size, false);
}

void put(wave::Memory::Allocation& to, u64 offset, u64 value, unsigned size = 8) {
  storeNumber(&to.bytes[offset], value, size, false);
}

template <class T>
void appendBytes(std::string& to, const T& value) {
  to.append(reinterpret_cast<const char*>(&value), sizeof value);
}

bool asksFor(const isel::KernelInfo& kernel, Place kind) {
  return std::ranges::count(kernel.arguments, kind, &isel::KernelArgument::kind) != 0;
}

}  // namespace

Services::Services(Device& device)
    : device_(device), port_(place("the host's services", kPortBytes, kPortBytes)) {
  port_.peripheral = this;
  device.gpu().services.gridSync = port_.base + kGridSync;
  // It grows in place, since no allocation can be added while waves run.
  if (device.pointerBytes() == 8) heap_ = &place("the heap of malloc", 0, kHeapBytes);
}

u64 Services::channelAddress(const targets::TargetSpec& target) {
  return Device(target).services().port_.base + kChannel;
}

wave::Memory::Allocation& Services::place(std::string name, u64 size, u64 room) {
  wave::Gpu& gpu = device_.gpu();
  room += wave::kGlobalGap;
  const u64 offset = device_.heap_.allocate(room);
  gpu.global.setLimit(gpu.family->globalEnd - device_.heap_.top());
  wave::Memory::Allocation& allocation =
      gpu.global.place(std::move(name), gpu.family->globalEnd - offset - room, size);
  allocation.isService = true;
  return allocation;
}

/// A pointer to a packet is its index, under a tag that keeps it from being null.
void Services::resetPackets() {
  for (u64 index = 0; index < kPackets; ++index)
    put(*packets_, index * kHeaderBytes, index + 1 < kPackets ? kPackets + index + 1 : 0);
  put(port_, kFreeStack, kPackets);
}

void Services::start(const isel::KernelInfo& kernel, const Launch& launch) {
  wave::ServiceAddresses& addresses = device_.gpu().services;
  print_ = launch.print;
  requests_.clear();
  state.messages.clear();
  if (asksFor(kernel, Place::HostcallBuffer)) {
    if (!packets_) {
      const u64 size = kPackets * (kHeaderBytes + kPayloadBytes);
      packets_ = &place("the packets of calls to the host", size, size);
      addresses.hostcallBuffer = port_.base + kHostcallBuffer;
      put(port_, kHostcallBuffer, packets_->base);
      put(port_, kHostcallBuffer + 8, packets_->base + kPackets * kHeaderBytes);
      put(port_, kHostcallBuffer + 16, port_.base + kDoorbell);
      put(port_, kHostcallBuffer + 40, kPackets - 1);
    }
    // A wave that faulted may have kept its packet.
    if (get(port_, kFreeStack) != kPackets) resetPackets();
  }
  if (asksFor(kernel, Place::Heap) && addresses.heap == 0)
    addresses.heap = place("the records of malloc", kHeapRecordBytes, kHeapRecordBytes).base;
  if (!kernel.printfFormats.empty()) {
    if (!printed_) printed_ = &place("the buffer of printf", kPrintfBytes, kPrintfBytes);
    addresses.printfBuffer = printed_->base;
    put(*printed_, 0, (kPrintfBytes - kPrintfHeaderBytes) << 32);
  }
  if (launch.isCooperative) {
    // One grid of so many work-items and groups, whose barrier has not been used.
    std::ranges::fill(port_.bytes.subspan(kGridSync, kGridSyncBytes), 0);
    put(port_, kGridSync + 12, 1, 4);
    put(port_, kGridSync + 24, launch.grid.groupCount() * launch.grid.groupSize());
    put(port_, kGridSync + 40, launch.grid.groupCount(), 4);
  }
}

void Services::finish(const isel::KernelInfo& kernel) {
  if (!kernel.printfFormats.empty()) {
    const u64 size = std::min(get(*printed_, 0, 4), kPrintfBytes - kPrintfHeaderBytes);
    printRecords({reinterpret_cast<const char*>(&printed_->bytes[kPrintfHeaderBytes]), size},
                 kernel.printfFormats, [this](std::string_view text, bool isError) { print(text, isError); });
  }
  print_ = nullptr;
}

void Services::print(std::string_view text, bool isError) const {
  if (print_) return print_(text, isError);
  std::FILE* file = isError ? stderr : stdout;
  std::fwrite(text.data(), 1, text.size(), file);
  std::fflush(file);
}

/// A word whose low bit means standard error, then the format and its arguments.
void Services::printMessage(std::string_view message, unsigned lane) const {
  PrintfArguments arguments(message);
  const bool isError = (arguments.number() & 1) != 0;
  const std::string_view format = arguments.text();
  if (format != kAssertionFormat) return print(formatPrintf(format, arguments), isError);
  wave::Fault fault{
      .lane = lane, .kind = wave::Fault::Kind::Assertion, .file = std::string(arguments.text())};
  fault.line = arguments.number();
  arguments.text();
  fault.what = cat(arguments.text(), " failed");
  throw fault;
}

/// The first word says whether these begin or end a message, how many there are, and the message's number.
u64 Services::continueMessage(std::span<const u64, 8> words, unsigned lane) {
  const u64 number = (words[0] & 1) != 0 ? ++state.lastMessage : words[0] >> 8;
  std::string& message = state.messages[number];
  for (const u64 word : words.subspan(1, words[0] >> 5 & 7)) appendBytes(message, word);
  if ((words[0] & 2) != 0) printMessage(state.messages.extract(number).mapped(), lane);
  return number << 8 | (words[0] & 0xfe);
}

u64 Services::allocate(u64 size) {
  if (!heap_ || size == 0 || size > kHeapBytes) return 0;
  // ROCm takes an address at the start of a page for one that came straight from here.
  const u64 alignment = size >= kSlabBytes ? kSlabBytes : size > 2048 ? 4096 : 16;
  const u64 room = alignUp(size, 16) + alignment - 16;
  const u64 offset = state.heap.allocate(room);
  if (state.heap.top() > kHeapBytes) {
    state.heap.free(offset, room);
    return 0;
  }
  if (heap_->size == 0) heap_->storage = wave::zeroedStorage(kHeapBytes, 16);
  heap_->size = std::max(heap_->size, state.heap.top());
  heap_->bytes = {static_cast<u8*>(heap_->storage.get()), heap_->size};
  const u64 address = alignUp(heap_->base + offset, alignment);
  state.blocks[address] = {offset, room};
  return address;
}

void Services::free(u64 address, unsigned lane) {
  const auto block = state.blocks.extract(address);
  if (!block)
    wave::trap(cat("free of ", Hex{address}, ", which malloc did not give, or which is already free"), lane);
  state.heap.free(block.mapped().first, block.mapped().second);
}

u64 Services::serve(u32 service, std::span<const u64, 8> words, unsigned lane) {
  if (service == kPrintf) return continueMessage(words, lane);
  if (service != kDeviceMemory)
    wave::trap(cat("a call of the host's service ", service, ", which is not simulated"), lane);
  if (words[0] == 0) return allocate(words[1]);
  free(words[0], lane);
  return 0;
}

/// A header has the next packet, the active lanes, the service, and a word whose low bit is set until the
/// reply.
void Services::servePacket(u64 pointer) {
  const u64 header = pointer % kPackets * kHeaderBytes;
  const u64 payload = kPackets * kHeaderBytes + pointer % kPackets * kPayloadBytes;
  wave::forEachLane(get(*packets_, header + 8), [&](unsigned lane) {
    std::array<u64, 8> words{};
    const u64 slot = payload + lane * sizeof words;
    std::memcpy(words.data(), &packets_->bytes[slot], sizeof words);
    put(*packets_, slot, serve(get(*packets_, header + 16, 4), words, lane));
  });
  put(*packets_, header + 20, 0, 4);
}

bool Services::answersAt(u64 offset) const {
  return (offset == kReadyStack && packets_) || offset - kChannel < 4 * kRequestCount;
}

u64 Services::answer(const void* wave, unsigned lane, u64 offset, u64 operand) {
  const std::scoped_lock lock(mutex_);
  if (offset == kReadyStack) {
    servePacket(operand);
    return 0;
  }
  std::vector<std::string>& open = requests_[{wave, lane}];
  const auto request = static_cast<Request>((offset - kChannel) / 4);
  if (request == kBegin || open.empty()) open.emplace_back();
  std::string& bytes = open.back();
  std::array<u64, 8> words{};
  std::memcpy(words.data(), bytes.data(), std::min(bytes.size(), sizeof words));
  switch (request) {
    case kPutWord: appendBytes(bytes, static_cast<u32>(operand)); break;
    case kPutFloat: appendBytes(bytes, double{std::bit_cast<float>(static_cast<u32>(operand))}); break;
    case kPrint:
      printMessage(bytes, lane);
      open.pop_back();
      break;
    case kCall: {
      const u64 result = serve(operand, words, lane);
      bytes.clear();
      appendBytes(bytes, result);
      return result & lowMask(32);
    }
    case kTakeHighWord: open.pop_back(); return words[0] >> 32;
    case kBegin:
    case kRequestCount: break;
  }
  return 0;
}

}  // namespace lockstep::sim::device
