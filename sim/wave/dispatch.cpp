#include "sim/wave/dispatch.h"

#include <algorithm>
#include <cstring>

#include "jit/support/failure.h"
#include "sim/wave/arguments.h"

namespace lockstep::sim::wave {
namespace {

using Given = LaunchArgument::Kind;

constexpr u64 kBufferAlignment = 256;
constexpr u64 kPrivateAlignment = 1024;
constexpr u64 kLargestTypeAlignment = 128;
/// Fewer threads run if their private memories would together take more.
constexpr u64 kPrivateBudget = u64{1} << 30;
/// A dynamic stack is smaller under the checks, which reset a shadow of all of it for each group.
constexpr u32 kGuardedStackBytes = 16384;
/// Holds a wave's largest stack, and as much again that is never mapped, so that no frame leaps over the end.
constexpr u64 kStackSpacing = 16 << 20;

}  // namespace

Dispatch::Dispatch(LoadedImage& image, u32 symbol, Launch& launch, Observer* observer, Guard* guard)
    : image_(image),
      gpu_(image.gpu()),
      launch_(launch),
      observer_(observer),
      guard_(guard),
      globalTop_(gpu_.global.top()),
      localTop_(gpu_.local.top()) {
  try {
    setUp(symbol);
  } catch (...) {
    release();
    throw;
  }
}

void Dispatch::release() {
  for (Memory::Allocation* allocation : protected_) allocation->writable = true;
  gpu_.global.freeFrom(globalTop_);
  gpu_.local.freeFrom(localTop_);
  for (const auto& [argument, size] : borrowed_) argument->bytes.resize(size);
}

Group& Dispatch::group(unsigned resident) const { return image_.group(resident); }

Memory& Dispatch::localMemory(unsigned resident) {
  return resident == 0 ? gpu_.local : otherLocals_[resident - 1];
}

u64 Dispatch::findRoom(const std::string& name, u64 size) const {
  const std::optional<u64> address = gpu_.global.nextFree(size, kBufferAlignment);
  if (!address) badInput("the GPU has no room for the ", size, " bytes of ", name);
  return *address;
}

u64 Dispatch::placeReadOnly(const std::string& name, std::span<const u8> bytes) {
  const u64 address = findRoom(name, bytes.size());
  std::ranges::copy(bytes, gpu_.global.place(name, address, bytes.size(), false).bytes.begin());
  return address;
}

std::vector<WavePosition> Dispatch::positionsWithPrivateMemory(u32 privateBytes) {
  std::vector<WavePosition> positions = positionWaves(launch_.grid, start_.info->waveLanes);
  if (privateBytes == 0) return positions;
  const bool isDynamic = start_.info->hasDynamicStack;
  const auto allocate = [&](u64 size) {
    const std::optional<u64> address =
        gpu_.global.allocate("private memory", size, isDynamic ? kStackSpacing : kPrivateAlignment);
    // GCN reaches private memory by a 32-bit offset from the code.
    if (!address || *address + size - image_.text().address > lowMask(32))
      badInput("the GPU has no room for ", privateBytes, " bytes of private memory in each work-item");
    return *address;
  };
  const u64 waveBytes = u64{privateBytes} * start_.info->waveLanes;
  const bool isApart = gpu_.family->separatesPrivate;
  const u64 whole = isApart ? 0 : allocate(waveBytes * positions.size());
  for (WavePosition& position : positions) {
    position.groupPrivate = whole;
    position.wavePrivate = isApart ? allocate(waveBytes) : whole + waveBytes * position.index;
  }
  if (isDynamic) allocate(0);
  return positions;
}

u64 Dispatch::placeArgument(LaunchArgument& argument, const isel::KernelArgument& place) {
  if (argument.kind == Given::Buffer) {
    const u64 size = argument.bytes.size();
    const u64 address = findRoom(argument.name, size);
    borrowed_.emplace_back(&argument, size);
    argument.bytes.resize(alignUp(size, Memory::kReadGranule));
    return gpu_.global.borrow(argument.name, address, std::span(argument.bytes).first(size)).base;
  }
  if (argument.kind == Given::Address) {
    if (!fitsUnsigned(argument.address, 8 * gpu_.family->pointerBytes))
      badInput(argument.name, " is ", Hex{argument.address}, ", which is no address on ", gpu_.target.name);
    return argument.address;
  }
  if (argument.kind != Given::Local) return 0;
  // Without a type, the size tells what alignment the elements can have at most.
  const u64 alignment = place.pointeeAlignment != 0
                            ? std::bit_ceil(u64{place.pointeeAlignment})
                            : u64{1} << std::countr_zero(argument.size | kLargestTypeAlignment);
  const std::optional<u64> address = gpu_.local.allocate(argument.name, argument.size, alignment);
  if (!address) {
    badInput("the ", argument.size, " bytes of ", argument.name, " do not fit: ", gpu_.target.name, " has ",
             gpu_.family->localBytes, " bytes of local memory");
  }
  return *address;
}

void Dispatch::notePointers(std::span<const isel::KernelArgument> places) {
  for (std::size_t i = 0; i < places.size(); ++i) {
    const LaunchArgument& given = launch_.arguments[i];
    const std::size_t owner = given.kind == Given::Inside ? given.buffer : i;
    const LaunchArgument& target = launch_.arguments[owner];
    if (target.kind == Given::Value || target.kind == Given::Null) continue;
    const bool isLocal = target.kind == Given::Local;
    const Memory::Allocation* allocation = (isLocal ? gpu_.local : gpu_.global).below(values_[owner]);
    // An address may be just past the end of its allocation, or in none at all.
    if (allocation && values_[owner] - allocation->base <= allocation->size)
      pointers_.push_back(
          {start_.arguments + places[i].offset, allocation->base, isLocal, target.hasPadding});
  }
}

/// Makes an allocation read-only if every argument that points into it is.
void Dispatch::protectReadOnly() {
  std::map<Memory::Allocation*, bool> isWritten;
  for (const LaunchArgument& argument : launch_.arguments) {
    if (argument.kind == Given::Address)
      isWritten[gpu_.global.below(argument.address)] |= !argument.isReadOnly;
  }
  for (const auto& [allocation, written] : isWritten) {
    if (allocation && !written && std::exchange(allocation->writable, false))
      protected_.push_back(allocation);
  }
}

void Dispatch::preloadArguments() {
  const isel::KernelInfo& kernel = *start_.info;
  if (kernel.preloadedWords == 0) return;
  const u64 offset = u64{4} * kernel.firstPreloadedWord;
  const u64 bytes = u64{4} * kernel.preloadedWords;
  if (offset + bytes > gpu_.global.below(start_.arguments)->size)
    badInput(launch_.kernel, " preloads more than its arguments");
  start_.preloaded.resize(kernel.preloadedWords);
  std::memcpy(start_.preloaded.data(), gpu_.global.bytes(start_.arguments + offset, bytes).data(), bytes);
}

u64 Dispatch::mostResident() const {
  const Grid& grid = launch_.grid;
  const u64 groupPrivate = u64{start_.privateBytes} * alignUp(grid.groupSize(), start_.info->waveLanes);
  return std::clamp<u64>(kPrivateBudget / (groupPrivate + 1), 1, grid.groupCount());
}

void Dispatch::prepareGroup(unsigned resident, std::vector<WavePosition> positions) {
  const isel::KernelInfo& kernel = *start_.info;
  if (resident != 0) otherLocals_.emplace_back(gpu_.local);
  for (WavePosition& position : positions) {
    position.global = Port(gpu_.global, isShared_, observer_, guard_);
    if (kernel.hasDynamicStack)
      position.global.watchStack({position.wavePrivate + u64{start_.privateBytes} * kernel.waveLanes,
                                  kStackSpacing / 2, start_.privateBytes});
    position.local = Port(localMemory(resident), false, observer_, guard_);
  }
  group(resident).prepare(start_, launch_.grid, std::move(positions));
}

void Dispatch::fillGpu() try {
  const u64 count =
      std::min<u64>({kResidentGroups, kResidentWorkItems / launch_.grid.groupSize(), mostResident()});
  while (residentCount() < count)
    prepareGroup(residentCount(), positionsWithPrivateMemory(start_.privateBytes));
} catch (const Failure&) {  // NOLINT(bugprone-empty-catch): the groups that have room go on.
}

void Dispatch::setUp(u32 symbol) {
  const isel::KernelInfo& kernel = image_.kernelOf(symbol);
  const Grid& grid = launch_.grid;
  std::optional<Error> error = checkGrid(grid);
  if (!error) error = checkGroupSize(launch_.kernel, kernel.requiredGroupSize, kernel.maxGroupSize, grid);
  if (error) throwError(*std::move(error));
  const ArgumentLayout layout = layOutArguments(kernel, launch_, gpu_.family->pointerBytes);

  KernelStart& start = start_ = {&kernel, image_.addressOf(symbol)};
  if (launch_.isCooperative) start.gridBarrier = std::make_shared<GridBarrier>();
  start.trapsOnRegisterIndex = launch_.trapsOnRegisterIndex && guard_ == nullptr;
  start.privateBytes = gpu_.family->privateBytes(
      kernel, std::min(launch_.dynamicStackBytes, guard_ ? kGuardedStackBytes : kNone));
  const u64 residents =
      launch_.isCooperative ? grid.groupCount() : std::clamp<u64>(launch_.threads, 1, mostResident());
  isShared_ = residents > 1 && !launch_.isCooperative;
  // Private memory comes first, so that it is near the code.
  std::vector<std::vector<WavePosition>> positions(residents);
  for (std::vector<WavePosition>& ofGroup : positions)
    ofGroup = positionsWithPrivateMemory(start.privateBytes);

  Memory& local = gpu_.local;
  const u64 variables = u64{kernel.localBytes} + launch_.dynamicLocalBytes;
  if (localTop_ == 0 && !local.allocate("the local variables", variables, 1)) {
    badInput(launch_.kernel, " needs ", variables, " bytes of local memory, and ", gpu_.target.name, " has ",
             gpu_.family->localBytes);
  }
  values_.resize(layout.own.size());
  for (std::size_t i = 0; i < values_.size(); ++i)
    values_[i] = placeArgument(launch_.arguments[i], layout.own[i]);
  for (std::size_t i = 0; i < values_.size(); ++i) {
    const LaunchArgument& argument = launch_.arguments[i];
    if (argument.kind == Given::Inside) values_[i] = values_.at(argument.buffer) + argument.size;
  }

  start.queue = placeReadOnly("the queue", makeQueue());
  start.arguments =
      placeReadOnly("the arguments", fillArguments(layout, launch_, values_, start.queue, gpu_.services));
  const Memory::Allocation& lastLocal = local.allocations().back();
  start.packet =
      placeReadOnly("the dispatch packet", makePacket(grid, start, lastLocal.base + lastLocal.size));
  notePointers(layout.own);
  preloadArguments();
  guard_ ? protectReadOnly() : gpu_.global.forgetUnset();

  for (unsigned resident = 0; resident < residents; ++resident)
    prepareGroup(resident, std::move(positions[resident]));
}

Outcome Dispatch::stopAt(const Fault& fault, const Group& group) {
  const Wave& wave = group.wave(group.current());
  const u32 lane = fault.lane != kNone ? fault.lane : std::countr_zero(wave.activeLanes()) % kLanes;
  stop_ = {fault, wave.programCounter(), group.globalId(group.current(), lane)};
  return {Outcome::Kind::Trap, describe(fault, group)};
}

std::string Dispatch::describe(const Fault& fault, const Group& group) const {
  std::string text = fault.what;
  if (fault.lane != kNone)
    append(text, ", by work-item ",
           spell(group.globalId(group.current(), fault.lane), launch_.grid.dimensions));
  return cat(text, " (at ", image_.describePlace(group.wave(group.current()).programCounter()), ')');
}

}  // namespace lockstep::sim::wave
