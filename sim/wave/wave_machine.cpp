#include "sim/wave/wave_machine.h"

#include <algorithm>

#include "jit/support/failure.h"
#include "jit/support/guarded.h"
#include "sim/wave/dispatch.h"

namespace lockstep::sim::wave {
namespace {

constexpr unsigned kLocalSpace = 3;
constexpr unsigned kPrivateSpace = 5;
/// A comparison makes hundreds of calls, and each clears its stack, so this is small.
constexpr u32 kStackOfCall = 16384;

}  // namespace

std::optional<Error> WaveMachine::load(const isel::Image& image, const Instrumentation& instrumentation) {
  release();
  image_.reset();
  std::optional<Error> error = guarded([&]() -> std::optional<Error> {
    image_ = std::make_unique<LoadedImage>(gpu_, image, instrumentation);
    return std::nullopt;
  });
  imageEnd_ = gpu_.global.top();
  return error;
}

Memory& WaveMachine::memoryOf(unsigned addressSpace) {
  return addressSpace == kLocalSpace ? gpu_.local : gpu_.global;
}

Result<u64> WaveMachine::allocate(u64 size, u64 alignment, unsigned addressSpace) {
  return guarded([&]() -> Result<u64> {
    if (addressSpace == kPrivateSpace) unsupported("a buffer in private memory cannot come from the host");
    if (addressSpace != kLocalSpace && layout_.pointerBits(addressSpace) < 8 * gpu_.family->pointerBytes)
      unsupported(cat("address space ", addressSpace));
    if (addressSpace == kLocalSpace && gpu_.local.top() == 0) {
      // Room for any kernel's variables comes first. It is never empty, so no buffer is at null.
      u32 variables = 1;
      for (u32 i = 0; image_ && i < image_->symbols().size(); ++i) {
        if (image_->symbols()[i].kernel != kNone)
          variables = std::max(variables, image_->kernelOf(i).localBytes);
      }
      if (!gpu_.local.allocate("the local variables", variables, 1)) noRoomFor(variables);
    }
    const std::optional<u64> address = memoryOf(addressSpace).allocate("a buffer", size, alignment);
    if (!address) noRoomFor(size);
    return *address;
  });
}

void WaveMachine::release() {
  gpu_.global.freeFrom(imageEnd_);
  gpu_.local.freeFrom(0);
}

void WaveMachine::write(u64 address, std::span<const u8> bytes, unsigned addressSpace) {
  std::ranges::copy(bytes, memoryOf(addressSpace).bytes(address, bytes.size()).begin());
}

void WaveMachine::read(u64 address, std::span<u8> bytes, unsigned addressSpace) {
  std::ranges::copy(memoryOf(addressSpace).bytes(address, bytes.size()), bytes.begin());
}

Outcome WaveMachine::call(u32 symbol, u64 argument, unsigned lanes, std::chrono::milliseconds limit) {
  return callOnGrid(symbol, argument, {.global = {lanes, 1, 1}, .local = {lanes, 1, 1}}, limit);
}

Outcome WaveMachine::callOnGrid(u32 symbol, u64 argument, const Grid& grid, std::chrono::milliseconds limit) {
  const isel::Symbol& kernel = image_->symbols()[symbol];
  if (kernel.kernel == kNone) return {Outcome::Kind::Trap, cat(kernel.name, " is not a kernel")};
  Launch one{.kernel = kernel.name,
             .grid = grid,
             .dynamicStackBytes = kStackOfCall,
             .limit = limit,
             .trapsOnRegisterIndex = false};
  one.arguments.push_back({.kind = LaunchArgument::Kind::Address, .address = argument});
  const Result<LaunchResult> result = run(symbol, one);
  return result ? result->outcome : Outcome{Outcome::Kind::Trap, result.error().cause};
}

Result<LaunchResult> WaveMachine::launch(Launch& launch) {
  return guarded([&] { return run(image_->findKernel(launch.kernel), launch); });
}

Result<LaunchResult> WaveMachine::run(u32 symbol, Launch& launch) {
  try {
    Dispatch dispatch(*image_, symbol, launch);
    return runGroups(dispatch);
  } catch (const Failure& failure) {
    return failure.error;
  }
}

}  // namespace lockstep::sim::wave
