#include "sim/wave/wave_machine.h"

#include <algorithm>
#include <cstring>

#include "jit/support/strings.h"
#include "runtime/link.h"
#include "targets/backends.h"

namespace lockstep::sim::wave {
namespace {

constexpr unsigned kLocalSpace = 3;
constexpr unsigned kPrivateSpace = 5;
constexpr u64 kGlobalGap = 4096;
constexpr u64 kSectionAlignment = 256;
constexpr u32 kMaxGroupSize = 1024;

// Wide addresses start above 4 GiB, so that code which drops the high word faults.
Memory globalSpace(unsigned pointerBytes) {
  if (pointerBytes == 4) return {"global", 0x10000, u64{1} << 32, kGlobalGap};
  return {"global", u64{0x12} << 32, u64{1} << 40, kGlobalGap};
}

Error outOfMemory(u64 size) {
  return {Error::Kind::Unsupported, cat("the GPU has no room for ", size, " more bytes")};
}

}  // namespace

WaveMachine::WaveMachine(const targets::TargetSpec& target, unsigned pointerBytes, u32 localBytes)
    : target_(target),
      layout_(target.dataLayout()),
      pointerBytes_(pointerBytes),
      global_(globalSpace(pointerBytes)),
      local_("local", 0, localBytes, 0) {}

std::optional<Error> WaveMachine::load(const isel::Image& image) {
  waves_.clear();
  global_.keepFirst(0);
  local_.keepFirst(0);
  globalsOfImage_ = localsOfImage_ = 0;
  symbols_ = image.symbols;
  kernels_ = image.kernels;

  runtime::SectionAddresses sections{};
  for (std::size_t i = 0; i < sections.size(); ++i) {
    const isel::Section& section = image.sections[i];
    const bool writable = static_cast<isel::SectionId>(i) >= isel::SectionId::Data;
    const auto base =
        global_.allocate(section.size, std::max(section.alignment, kSectionAlignment), writable);
    if (!base) return outOfMemory(section.size);
    sections[i] = *base;
  }
  textAddress_ = sections[0];
  textSize_ = image.sections[0].size;
  beginLoad(image);

  addresses_ =
      runtime::symbolAddresses(image, sections, [&](const isel::Symbol& symbol) { return resolve(symbol); });
  const Result<std::unique_ptr<isel::Target>> backend = targets::createBackend(target_);
  if (!backend) return backend.error();
  std::vector<u8> linked(sections.back() - textAddress_);
  if (std::optional<Error> error =
          runtime::link(image, **backend, sections, addresses_, textAddress_, linked))
    return error;
  for (std::size_t i = 0; i < sections.size(); ++i)
    write(sections[i], std::span(linked).subspan(sections[i] - textAddress_, image.sections[i].bytes.size()),
          0);

  // The kernels' own local memory comes first. It is never empty, so that no allocation is at null.
  u32 localBytes = 1;
  for (const isel::KernelInfo& kernel : kernels_) localBytes = std::max(localBytes, kernel.localBytes);
  if (!local_.allocate(localBytes, 1)) return outOfMemory(localBytes);

  globalsOfImage_ = global_.allocationCount();
  localsOfImage_ = local_.allocationCount();
  endLoad();
  return std::nullopt;
}

Memory& WaveMachine::memoryOf(unsigned addressSpace) {
  return addressSpace == kLocalSpace ? local_ : global_;
}

Result<u64> WaveMachine::allocate(u64 size, u64 alignment, unsigned addressSpace) {
  if (addressSpace == kPrivateSpace)
    return Error(Error::Kind::Unsupported, "a buffer in private memory cannot come from the host");
  if (addressSpace != kLocalSpace && layout_.pointerBits(addressSpace) < 8 * pointerBytes_)
    return Error(Error::Kind::Unsupported, cat("address space ", addressSpace));
  if (const std::optional<u64> address = memoryOf(addressSpace).allocate(size, alignment)) return *address;
  return outOfMemory(size);
}

void WaveMachine::release() {
  global_.keepFirst(globalsOfImage_);
  local_.keepFirst(localsOfImage_);
}

void WaveMachine::write(u64 address, std::span<const u8> bytes, unsigned addressSpace) {
  std::ranges::copy(bytes, memoryOf(addressSpace).bytes(address, bytes.size()).begin());
}

void WaveMachine::read(u64 address, std::span<u8> bytes, unsigned addressSpace) {
  std::ranges::copy(memoryOf(addressSpace).bytes(address, bytes.size()), bytes.begin());
}

Outcome WaveMachine::call(u32 symbol, u64 argument, unsigned lanes, std::chrono::milliseconds limit) {
  Launch one{.symbol = symbol, .groupSize = {lanes, 1, 1}, .arguments = std::vector<u8>(pointerBytes_)};
  std::memcpy(one.arguments.data(), &argument, pointerBytes_);
  return launch(one, limit);
}

Outcome WaveMachine::launch(const Launch& launch, std::chrono::milliseconds limit) {
  const isel::Symbol& symbol = symbols_[launch.symbol];
  if (symbol.kernel == kNone) return {Outcome::Kind::Trap, cat(symbol.name, " is not a kernel")};
  if (std::ranges::max(launch.groupSize) > kMaxGroupSize ||
      launch.groupSize[0] * launch.groupSize[1] * launch.groupSize[2] > kMaxGroupSize)
    return {Outcome::Kind::Trap, cat("a work-group has at most ", kMaxGroupSize, " work-items")};

  std::array<u32, kImplicitArgumentBytes / 4> implicit{};
  for (unsigned axis = 0; axis < 3; ++axis) {
    implicit[axis] = launch.groups[axis];
    implicit[3 + axis] = launch.groups[axis] * launch.groupSize[axis];
    implicit[6 + axis] = launch.groupSize[axis];
  }
  // A scalar load takes up to 64 bytes at once, however few of them it needs.
  const u64 size = kImplicitArgumentBytes + launch.arguments.size() + 64;
  const std::size_t allocations = global_.allocationCount();
  const std::optional<u64> arguments = global_.allocate(size, kSectionAlignment, false);
  if (!arguments) return {Outcome::Kind::Trap, outOfMemory(size).cause};
  write(*arguments, {reinterpret_cast<const u8*>(implicit.data()), kImplicitArgumentBytes}, 0);
  write(*arguments + kImplicitArgumentBytes, launch.arguments, 0);

  Outcome outcome;
  Budget budget(limit);
  WaveStart start{
      .kernel = kernels_[symbol.kernel], .entry = addresses_[launch.symbol], .arguments = *arguments};
  try {
    Extent& group = start.group;
    for (group[2] = 0; group[2] < launch.groups[2]; ++group[2]) {
      for (group[1] = 0; group[1] < launch.groups[1]; ++group[1]) {
        for (group[0] = 0; group[0] < launch.groups[0]; ++group[0]) runGroup(launch, start, budget);
      }
    }
  } catch (const Fault& fault) {
    outcome = {fault.kind, cat(fault.what, " (at ", describePlace(running_->programCounter()), ")")};
  }
  global_.keepFirst(allocations);
  return outcome;
}

void WaveMachine::runGroup(const Launch& launch, WaveStart& start, Budget& budget) {
  const u32 items = launch.groupSize[0] * launch.groupSize[1] * launch.groupSize[2];
  std::vector<Wave*> unfinished;
  Extent id{};
  for (u32 index = 0; index * kLanes < items; ++index) {
    start.indexInGroup = index;
    start.active = lowMask(items - index * kLanes);
    forEachLane(start.active, [&](unsigned lane) {
      for (unsigned axis = 0; axis < 3; ++axis) start.localIds[axis][lane] = id[axis];
      for (unsigned axis = 0; axis < 3 && ++id[axis] == launch.groupSize[axis]; ++axis) id[axis] = 0;
    });
    if (index == waves_.size()) waves_.push_back(createWave());
    running_ = unfinished.emplace_back(waves_[index].get());
    waves_[index]->start(start);
  }
  // A round takes every wave to its next barrier. As in hardware, a finished wave counts as arrived.
  while (!unfinished.empty()) {
    budget.step();
    std::erase_if(unfinished, [&](Wave* wave) {
      running_ = wave;
      return wave->run(budget) == Wave::Stop::Finished;
    });
  }
}

std::string WaveMachine::describePlace(u64 address) const {
  for (std::size_t i = 0; i < symbols_.size(); ++i) {
    const u64 offset = address - addresses_[i];
    if (symbols_[i].isFunction && offset < symbols_[i].size) return cat(symbols_[i].name, "+", Hex{offset});
  }
  return cat(Hex{address});
}

}  // namespace lockstep::sim::wave
