#include "sim/wave/gcn/wave.h"

#include <algorithm>

#include "jit/support/strings.h"

namespace lockstep::sim::wave::gcn {
namespace {

using isel::KernelInfo;

/// The last two words of the descriptor of private memory: no limit, and 64 lanes that take turns by dwords.
constexpr u64 kScratchFormat = u64{0x00e80000} << 32 | 0xffffffff;

}  // namespace

void GcnWave::setUserRegisters(const KernelStart& kernel) {
  u32* next = firstScalars_.data();
  const auto add = [&](u64 value) {
    *next++ = static_cast<u32>(value);
    *next++ = value >> 32;
  };
  const u32 wanted = kernel.info->userRegisters;
  if (wanted == 0 && kernel.info->abi == KernelInfo::Abi::Bare) {
    for (u32 pair = 0; pair < config_.userSgprs / 2; ++pair) add(kernel.arguments);
  }
  if ((wanted & KernelInfo::kScratchDescriptor) != 0) {
    add(scratchDescriptor(state_.scratchBase));
    add(kScratchFormat);
  }
  if ((wanted & KernelInfo::kDispatchPacket) != 0) add(kernel.packet);
  if ((wanted & KernelInfo::kQueue) != 0) add(kernel.queue);
  if ((wanted & KernelInfo::kArguments) != 0) add(kernel.arguments);
  if ((wanted & KernelInfo::kDispatchId) != 0) add(0);
  if ((wanted & KernelInfo::kFlatScratch) != 0) add(u64{kernel.privateBytes} << 32);
  if ((wanted & KernelInfo::kPrivateSize) != 0) *next = kernel.privateBytes;
}

void GcnWave::prepare(const KernelStart& kernel, const WavePosition& position) {
  position_ = &position;
  entry_ = kernel.entry;
  config_ = isa::KernelConfig::unpack(kernel.info->config, program_.instructionSet());
  state_.instructionSet = &program_.instructionSet();
  state_.vgprCount = config_.vgprs;
  state_.trapsOnRegisterIndex = kernel.trapsOnRegisterIndex;
  state_.scratchBase = scratchBase(program_.textAddress());
  state_.global = position.global;
  state_.local = position.local;

  firstScalars_.fill(kJunk);
  setUserRegisters(kernel);
  u32* next = &firstScalars_[config_.userSgprs + std::ranges::count(config_.groupIds, true)];
  if (config_.groupSize) *next++ = (position.index == 0 ? u32{1} << 31 : 0) | position.waveCount;
  if (config_.scratch) *next = position.wavePrivate - state_.scratchBase;
}

void GcnWave::start(const Extent& group) {
  state_.next = entry_;
  state_.scc = false;
  state_.mode = config_.mode;
  state_.clock = 0;
  state_.scalars = firstScalars_;
  state_.setPair(isa::kExec, position_->active);
  u32* next = &state_.scalars[config_.userSgprs];
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (config_.groupIds[axis]) *next++ = group[axis];
  }
  for (u32 i = 0; i < config_.localIds; ++i) kRows.blend(state_.vgprs[i], position_->localIds[i], kAllLanes);
  for (u32 i = config_.localIds; i < config_.vgprs; ++i) kRows.fill(state_.vgprs[i], kJunk);
}

const Step& GcnWave::follow(const Step* last) {
  // If the address is outside the code, the fault is reported at the jump that led there.
  isDecoding_ = program_.holds(state_.next);
  const Step& step = program_.at(state_.next);
  isDecoding_ = false;
  if (last) last->follower = &step;
  return step;
}

Wave::Status GcnWave::run(u32 steps) {
  state_.status = Status::Ready;
  const Step* last = nullptr;
  u32 count = 0;
  try {
    for (; count < steps && state_.status == Status::Ready; ++count) {
      const Step& step =
          last && last->follower && last->follower->address == state_.next ? *last->follower : follow(last);
      last = &step;
      if (step.vgprsNeeded > state_.vgprCount)
        trap(cat("use of v", step.vgprsNeeded - 1, " in a kernel that asked for ", state_.vgprCount,
                 " registers"));
      state_.next = step.address + step.size;
      step.run(state_, step);
    }
  } catch (const Fault&) {
    if (last && !isDecoding_) state_.next = last->address;
    stepsTaken += count;
    throw;
  }
  executed += count;
  stepsTaken += count;
  return state_.status;
}

u64 GcnWave::fingerprint() const {
  const std::array<u64, 4> others{state_.next, state_.scc, state_.mode, state_.clock};
  return hashed(hashed(hashed(0, &others), &state_.scalars), state_.vgprs.data(), state_.vgprCount);
}

}  // namespace lockstep::sim::wave::gcn
