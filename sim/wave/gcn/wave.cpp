#include "sim/wave/gcn/wave.h"

#include <algorithm>

#include "jit/support/strings.h"

namespace lockstep::sim::wave::gcn {
namespace {

using isel::KernelInfo;

/// The last two words of the descriptor of private memory: no limit, and lanes that take turns by dwords.
u64 scratchFormat(const State& state) {
  const u32 unchecked = state.instructionSet->rangeCheck == isa::RangeCheck::BySelector ? 0x20000000 : 0;
  return u64{(state.lanes == kLanes ? 0x00e80000U : 0x00c80000U) | unchecked} << 32 | 0xffffffff;
}

/// Hardware that preloads arguments skips so much code, which loads them for hardware that does not.
constexpr u32 kPreloadPrologueBytes = 256;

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
    add(scratchDescriptor(state_.scratchBase, *state_.instructionSet));
    add(scratchFormat(state_));
  }
  if ((wanted & KernelInfo::kDispatchPacket) != 0) add(kernel.packet);
  if ((wanted & KernelInfo::kQueue) != 0) add(kernel.queue);
  if ((wanted & KernelInfo::kArguments) != 0) add(kernel.arguments);
  if ((wanted & KernelInfo::kDispatchId) != 0) add(0);
  if ((wanted & KernelInfo::kFlatScratch) != 0)
    add(state_.instructionSet->scratchBase == isa::ScratchBase::OffsetInRegister
            ? u64{kernel.privateBytes} << 32
            : state_.scratchBase);
  if ((wanted & KernelInfo::kPrivateSize) != 0) *next++ = kernel.privateBytes;
  preloaded_ = {static_cast<Operand>(next - firstScalars_.data()), static_cast<u32>(kernel.preloaded.size()),
                kernel.arguments + u64{4} * kernel.info->firstPreloadedWord};
  std::ranges::copy(kernel.preloaded, next);
}

void GcnWave::prepare(const KernelStart& kernel, const WavePosition& position) {
  const isa::InstructionSet& set = program_.instructionSet();
  position_ = &position;
  entry_ = kernel.entry + (kernel.preloaded.empty() ? 0 : kPreloadPrologueBytes);
  state_.lanes = kernel.info->waveLanes;
  state_.allLanes = lowMask(state_.lanes);
  state_.rows = state_.lanes == kLanes ? &kRows : &kNarrowRows;
  config_ = isa::KernelConfig::unpack(kernel.info->config, set, state_.lanes);
  state_.instructionSet = &set;
  state_.vgprCount = config_.vgprs;
  state_.agprCount = config_.agprs;
  state_.isFirstWave = position.index == 0;
  state_.trapsOnRegisterIndex = kernel.trapsOnRegisterIndex;
  state_.gridBarrier = kernel.gridBarrier.get();
  state_.scratchBase = scratchBase(program_.textAddress());
  state_.global = position.global;
  state_.local = position.local;

  firstScalars_.fill(kJunk);
  setUserRegisters(kernel);
  u32* next = &firstScalars_[config_.userSgprs + std::ranges::count(config_.groupIds, true)];
  // Newer hardware also says which wave it is.
  const u32 waveNumber = set.hasNarrowWaves ? position.index << 20 : set.hasOpSel ? position.index << 6 : 0;
  if (config_.groupSize) *next++ = (position.index == 0 ? u32{1} << 31 : 0) | waveNumber | position.waveCount;
  if (config_.scratch && set.scratchBase != isa::ScratchBase::SetByHardware)
    *next = position.wavePrivate - state_.scratchBase;
  if (set.hasArchitectedIds) firstScalars_[isa::kFirstTrapTemporary + 8] = 1 << 30 | position.index << 25;

  firstVgprs_ = position.localIds;
  firstVgprCount_ = set.packsLocalIds ? 1 : config_.localIds;
  for (unsigned axis = 1; set.packsLocalIds && axis < config_.localIds; ++axis) {
    for (unsigned lane = 0; lane < kLanes; ++lane)
      firstVgprs_[0][lane] |= position.localIds[axis][lane] << 10 * axis;
  }
}

void GcnWave::start(const Extent& group) {
  const isa::InstructionSet& set = *state_.instructionSet;
  state_.next = entry_;
  state_.scc = state_.hasSignalled = false;
  state_.setMode(config_.mode);
  state_.clock = state_.awaitedRelease = 0;
  state_.flatScratch = set.scratchBase == isa::ScratchBase::SetByHardware ? position_->wavePrivate : 0;
  state_.scalars = firstScalars_;
  state_.setPair(isa::kExec, position_->active);
  u32* next = &state_.scalars[config_.userSgprs];
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (config_.groupIds[axis]) *next++ = group[axis];
  }
  if (set.hasArchitectedIds) {
    state_.scalars[isa::kFirstTrapTemporary + 9] = group[0];
    state_.scalars[isa::kFirstTrapTemporary + 7] = group[2] << 16 | (group[1] & 0xffff);
  }
  const RowOperations& rows = *state_.rows;
  for (u32 i = 0; i < firstVgprCount_; ++i) rows.blend(state_.vgprs[i], firstVgprs_[i], kAllLanes);
  for (u32 i = firstVgprCount_; i < config_.vgprs; ++i) rows.fill(state_.vgprs[i], kJunk);
  for (u32 i = 0; i < config_.agprs; ++i) rows.fill(state_.vgpr(isa::kA0 + i), kJunk);
}

Step indexedStep(const State& state, const Step& step, bool& isBeyond) {
  const u32 control = state.scalars[isa::kM0];
  const auto move = [&](Operand& operand, unsigned width, unsigned bit, Operand otherwise) {
    if (!isa::isVgpr(operand) || (control >> (12 + bit) & 1) == 0) return;
    const bool fits =
        operand % 256 + (control & 255) + width <= (isa::isAgpr(operand) ? state.agprCount : state.vgprCount);
    operand = fits ? operand + (control & 255) : otherwise;
    isBeyond |= !fits;
  };
  Step moved = step;
  const unsigned named = step.inputCount - (step.row().has(isa::kReadsResult) ? 1 : 0);
  for (unsigned i = 0; i < step.inputCount && i < 3; ++i) {
    move(moved.inputs[i].operand, step.inputs[i].width, i < named ? i : 3, isa::kV0);
    if (isa::isVgpr(moved.sources[i])) moved.sources[i] = moved.inputs[i].operand;
  }
  move(moved.result, step.resultWidth, 3, kSpare);
  return moved;
}

/// For a step that names registers which the kernel may not have, or that m0 may move.
void GcnWave::runIndexed(const Step& step) {
  if (step.vgprsNeeded > state_.vgprCount)
    trap(cat("use of v", step.vgprsNeeded - 1, " in a kernel that asked for ", state_.vgprCount,
             " registers"));
  if (step.agprsNeeded > state_.agprCount)
    trap(cat("use of a", step.agprsNeeded - 1, " in a kernel that asked for ", state_.agprCount,
             " accumulators"));
  if (!isa::isVectorAlu(step.format)) return step.run(state_, step);
  if (step.firstPart || step.row().group == isa::Group::Matrix)
    trap("a packed or matrix instruction with indexed registers");
  bool isBeyond = false;
  const Step moved = indexedStep(state_, step, isBeyond);
  if (isBeyond && state_.trapsOnRegisterIndex) trapOutOfBounds("out-of-bounds relative register");
  if (moved.result != kSpare) moved.run(state_, moved);
}

const Step& GcnWave::follow(const Step* last) {
  // If the address is outside the code, the fault is reported at the jump that led there.
  isDecoding_ = program_.holds(state_.next);
  const Step& step = program_.at(state_.next, state_.lanes);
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
      state_.next = step.address + step.size;
      if (step.vgprsNeeded > state_.plainVgprs || step.agprsNeeded > state_.agprCount) [[unlikely]] {
        runIndexed(step);
      } else {
        step.run(state_, step);
      }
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
  u64 hash = hashed(hashed(0, &others), state_.scalars.data(), isa::kZero);
  for (u32 i = 0; i < state_.vgprCount; ++i) hash = hashed(hash, state_.vgprs[i].data(), state_.lanes);
  return hashed(hash, &state_.vgprs[isa::kA0 - isa::kV0], state_.agprCount);
}

}  // namespace lockstep::sim::wave::gcn
