#include "sim/wave/dispatch.h"

#include <algorithm>

#include "jit/support/failure.h"
#include "sim/wave/arguments.h"
#include "sim/wave/wave_machine.h"

namespace lockstep::sim::wave {
namespace {

using Given = LaunchArgument::Kind;

constexpr u64 kBufferAlignment = 256;
constexpr u64 kPrivateAlignment = 1024;
constexpr u64 kLargestTypeAlignment = 128;
/// Fewer threads run if their private memories would together take more.
constexpr u64 kPrivateBudget = u64{1} << 30;
/// The simulator's smaller stack for a kernel under a guard, which keeps a shadow of all of it for each
/// group.
constexpr u32 kGuardedStackBytes = 16384;
/// Holds a wave's largest stack, and as much again that is never mapped, so that no frame leaps over the end.
constexpr u64 kStackSpacing = 16 << 20;

}  // namespace

Dispatch::Dispatch(WaveMachine& machine, u32 symbol, Launch& launch, Observer* observer, Guard* guard)
    : machine_(machine),
      launch_(launch),
      globalsBefore_(machine.globalMemory().allocations().size()),
      localsBefore_(machine.localMemory().allocations().size()) {
  try {
    setUp(symbol, observer, guard);
  } catch (...) {
    release();
    throw;
  }
}

void Dispatch::release() {
  for (const auto& [argument, index] : lent_) {
    Memory::Allocation& allocation = machine_.globalMemory().allocations()[index];
    argument->bytes = std::move(allocation.bytes);
    argument->bytes.resize(allocation.size);
  }
  machine_.globalMemory().keepFirst(globalsBefore_);
  machine_.localMemory().keepFirst(localsBefore_);
}

Group& Dispatch::group(unsigned thread) const { return machine_.group(thread); }

Memory& Dispatch::localMemory(unsigned thread) {
  return thread == 0 ? machine_.localMemory() : otherLocals_[thread - 1];
}

u64 Dispatch::adopt(const std::string& name, std::vector<u8>& bytes, bool writable) {
  const std::optional<u64> address = machine_.globalMemory().adopt(name, bytes, kBufferAlignment, writable);
  if (!address) badInput("the GPU has no room for the ", bytes.size(), " bytes of ", name);
  return *address;
}

std::vector<WavePosition> Dispatch::positionsWithPrivateMemory(u32 privateBytes) {
  std::vector<WavePosition> positions = positionWaves(launch_.grid);
  if (privateBytes == 0) return positions;
  const bool isDynamic = start_.info->hasDynamicStack;
  const auto allocate = [&](u64 size) {
    const std::optional<u64> address = machine_.globalMemory().allocate(
        "private memory", size, isDynamic ? kStackSpacing : kPrivateAlignment);
    if (!address)
      badInput("the GPU has no room for ", privateBytes, " bytes of private memory in each work-item");
    return *address;
  };
  const u64 waveBytes = u64{privateBytes} * kLanes;
  const bool isApart = machine_.family().separatesPrivate;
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
    const u64 address = adopt(argument.name, argument.bytes, true);
    lent_.emplace_back(&argument, machine_.globalMemory().allocations().size() - 1);
    return address;
  }
  if (argument.kind != Given::Local) return 0;
  // Without a type, the size tells what alignment the elements can have at most.
  const u64 alignment = place.pointeeAlignment != 0
                            ? std::bit_ceil(u64{place.pointeeAlignment})
                            : u64{1} << std::countr_zero(argument.size | kLargestTypeAlignment);
  const std::optional<u64> address = machine_.localMemory().allocate(argument.name, argument.size, alignment);
  if (!address) {
    badInput("the ", argument.size, " bytes of ", argument.name, " do not fit: ", machine_.target().name,
             " has ", machine_.family().localBytes, " bytes of local memory");
  }
  return *address;
}

void Dispatch::notePointers(std::span<const isel::KernelArgument> places, std::span<const u64> values) {
  for (std::size_t i = 0; i < places.size(); ++i) {
    const LaunchArgument& given = launch_.arguments[i];
    const std::size_t owner = given.kind == Given::Inside ? given.buffer : i;
    const LaunchArgument& target = launch_.arguments[owner];
    if (target.kind == Given::Buffer || target.kind == Given::Local)
      pointers_.push_back({start_.arguments + places[i].offset, values[owner], target.kind == Given::Local,
                           target.hasPadding});
  }
}

void Dispatch::setUp(u32 symbol, Observer* observer, Guard* guard) {
  const isel::KernelInfo& kernel = machine_.kernelOf(symbol);
  const Grid& grid = launch_.grid;
  std::optional<Error> error = checkGrid(grid);
  if (!error) error = checkGroupSize(launch_.kernel, kernel.requiredGroupSize, kernel.maxGroupSize, grid);
  if (error) throwError(*std::move(error));
  const ArgumentLayout layout = layOutArguments(kernel, launch_, machine_.family().pointerBytes);

  KernelStart& start = start_ = {&kernel, machine_.addressOf(symbol)};
  start.trapsOnRegisterIndex = launch_.trapsOnRegisterIndex && guard == nullptr;
  start.privateBytes = machine_.family().privateBytes(
      kernel, std::min(launch_.dynamicStackBytes, guard ? kGuardedStackBytes : kNone));
  const u64 groupPrivate = u64{start.privateBytes} * alignUp(grid.groupSize(), kLanes);
  threadCount_ = std::max<u64>(
      1, std::min({u64{launch_.threads}, grid.groupCount(), kPrivateBudget / (groupPrivate + 1)}));
  // Private memory comes first, since GCN reaches it by a 32-bit offset.
  std::vector<std::vector<WavePosition>> positions(threadCount_);
  for (std::vector<WavePosition>& ofThread : positions)
    ofThread = positionsWithPrivateMemory(start.privateBytes);

  Memory& local = machine_.localMemory();
  const u64 variables = u64{kernel.localBytes} + launch_.dynamicLocalBytes;
  if (localsBefore_ == 0 && !local.allocate("the local variables", variables, 1)) {
    badInput(launch_.kernel, " needs ", variables, " bytes of local memory, and ", machine_.target().name,
             " has ", machine_.family().localBytes);
  }
  std::vector<u64> pointers(layout.own.size());
  for (std::size_t i = 0; i < pointers.size(); ++i)
    pointers[i] = placeArgument(launch_.arguments[i], layout.own[i]);
  for (std::size_t i = 0; i < pointers.size(); ++i) {
    const LaunchArgument& argument = launch_.arguments[i];
    if (argument.kind == Given::Inside) pointers[i] = pointers.at(argument.buffer) + argument.size;
  }

  std::vector<u8> bytes = makeQueue();
  start.queue = adopt("the queue", bytes, false);
  bytes = fillArguments(layout, launch_, pointers, start.queue);
  start.arguments = adopt("the arguments", bytes, false);
  bytes = makePacket(grid, start, local.allocations().back().base + local.allocations().back().size);
  start.packet = adopt("the dispatch packet", bytes, false);

  notePointers(layout.own, pointers);

  otherLocals_.assign(threadCount_ - 1, local);
  for (unsigned thread = 0; thread < threadCount_; ++thread) {
    for (WavePosition& position : positions[thread]) {
      position.global = Port(machine_.globalMemory(), threadCount_ > 1, observer, guard);
      if (kernel.hasDynamicStack)
        position.global.watchStack(
            {position.wavePrivate + u64{start.privateBytes} * kLanes, kStackSpacing / 2, start.privateBytes});
      position.local = Port(localMemory(thread), false, observer, guard);
    }
    group(thread).prepare(start, grid, std::move(positions[thread]));
  }
}

std::string Dispatch::describe(const Fault& fault, const Group& group) const {
  std::string text = fault.what;
  if (fault.lane != kNone)
    append(text, ", by work-item ",
           spell(group.globalId(group.current(), fault.lane), launch_.grid.dimensions));
  return cat(text, " (at ", machine_.describePlace(group.wave(group.current()).programCounter()), ')');
}

}  // namespace lockstep::sim::wave
