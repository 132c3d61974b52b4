// The control-flow stack holds masks. A lane that breaks out of a loop, or continues it, stays idle through
// every pop until the loop's end wakes it.
#include "sim/wave/r600/wave.h"

#include <algorithm>

namespace lockstep::sim::wave::r600 {
namespace {

using isa::ControlOp;

constexpr unsigned kPushesPerEntry = 4;

u32 resourcesOf(const isel::KernelInfo& kernel) {
  for (const auto& [address, value] : kernel.config) {
    if (address == isa::kResourcesRegister) return value;
  }
  return 0;
}

}  // namespace

std::unique_ptr<Wave> R600Program::createWave() { return std::make_unique<R600Wave>(*this); }

KernelCode& R600Program::kernelAt(u64 entry, unsigned gprCount) {
  const std::size_t offset = std::min<u64>(entry - text_.address, text_.bytes.size());
  return kernels_.try_emplace(entry, text_.bytes.subspan(offset), gprCount).first->second;
}

void R600Wave::prepare(const KernelStart& kernel, const WavePosition& position) {
  const u32 resources = resourcesOf(*kernel.info);
  position_ = &position;
  entry_ = kernel.entry;
  gprCount_ = std::min(resources & 0xff, isa::kGprs);
  stackSize_ = resources >> 8 & 0xff;
  code_ = &program_.kernelAt(entry_, gprCount_);
  state_.frames = position.groupPrivate;
  state_.arguments = kernel.arguments;
  state_.trapsOnRegisterIndex = kernel.trapsOnRegisterIndex;
  state_.waveId = position.index;
  state_.global = position.global;
  state_.local = position.local;
}

void R600Wave::start(const Extent& group) {
  place_ = next_ = 0;
  clause_ = nullptr;
  masks_.clear();
  loops_.clear();
  state_.active = position_->active;
  for (unsigned i = 0; i < gprCount_ * isa::kChannels; ++i) kRows.fill(state_.gprs[i], kJunk);
  for (unsigned axis = 0; axis < 3; ++axis) {
    kRows.blend(state_.gpr(0, axis), position_->localIds[axis], kAllLanes);
    kRows.fill(state_.gpr(1, axis), group[axis]);
  }
}

Wave::Status R600Wave::run(u32 steps) {
  Status status = Status::Ready;
  for (; steps != 0 && status == Status::Ready; --steps, ++stepsTaken) {
    if (clause_ != nullptr) {
      status = stepInClause();
    } else if (const Step& step = code_->step(next_, place_); step.bundles.empty() && step.fetches.empty()) {
      status = perform(step.control);
    } else {
      enterClause(step);
    }
  }
  return status;
}

u64 R600Wave::fingerprint() const {
  const std::array<u64, 5> others{place_, next_, state_.active, state_.activeAfterClause, state_.predicate};
  u64 hash = hashed(hashed(0, &others), state_.gprs.data(), state_.gprs.size());
  hash = hashed(hashed(hashed(hash, &state_.results[state_.current]), &state_.addressRegister),
                &state_.returned);
  hash = hashed(hash, state_.queue.data() + state_.queueHead, state_.queue.size() - state_.queueHead);
  return hashed(hashed(hash, masks_.data(), masks_.size()), loops_.data(), loops_.size());
}

void R600Wave::enterClause(const Step& step) {
  if (step.control.op == ControlOp::AluPushBefore) push();
  clause_ = &step;
  nextInClause_ = 0;
  place_ = step.control.address;
  state_.predicate = state_.activeAfterClause = state_.active;
  state_.queueHead = state_.queue.size();
}

Wave::Status R600Wave::stepInClause() {
  const Step& step = *clause_;
  const u32 index = nextInClause_;
  Status status = Status::Ready;
  if (step.bundles.empty()) {
    execute(state_, step.fetches[index]);
  } else {
    execute(state_, step.bundles[index]);
    ++executed;
    if (step.bundles[index].isBarrier) status = Status::AtBarrier;
  }
  if (++nextInClause_ < step.bundles.size() + step.fetches.size()) {
    place_ = step.bundles.empty() ? place_ + 2 : step.bundles[nextInClause_].address;
    return status;
  }
  clause_ = nullptr;
  state_.active = state_.activeAfterClause;
  return std::max(status, perform(step.control));
}

Wave::Status R600Wave::perform(const isa::Control& control) {
  ++next_;
  isa::rowOf(control.op).format == isa::ControlRow::Format::Store ? executeStore(state_, control)
                                                                  : branch(control);
  place_ = next_;
  return control.endsProgram ? Status::Finished : Status::Ready;
}

void R600Wave::branch(const isa::Control& control) {
  switch (static_cast<isa::FlowControlOp>(control.op)) {
    using enum isa::FlowControlOp;
    case AluPopAfter: return pop(1);
    case Push: return push();
    case Pop: return pop(control.pops);
    case Else: state_.active = saved(1) & ~state_.active; [[fallthrough]];
    case Jump:
      if (state_.active != 0) return;
      next_ = control.address;
      return pop(control.pops);
    case LoopStart: return startLoop(control);
    case LoopBreak:
    case LoopContinue: return leaveIteration(control);
    case LoopEnd: return endIteration(control);
    case Return: trap("a return without a call");
    case Nop:
    case WaitAck:
    case Tex:
    case Alu:
    case AluPushBefore: return;
  }
}

void R600Wave::checkStack() const {
  if (loops_.size() + divideUp(masks_.size(), kPushesPerEntry) > stackSize_)
    trap("the control-flow stack overflows");
}

void R600Wave::push() {
  masks_.push_back(state_.active);
  checkStack();
}

/// The lanes that `count` pops would wake.
Mask R600Wave::saved(unsigned count) const {
  if (masks_.size() < count + (loops_.empty() ? 0 : loops_.back().depth)) trap("a pop without a push");
  return masks_[masks_.size() - count] & ~(loops_.empty() ? 0 : loops_.back().idle);
}

void R600Wave::pop(unsigned count) {
  if (count == 0) return;
  state_.active = saved(count);
  masks_.resize(masks_.size() - count);
}

R600Wave::Loop& R600Wave::innermostLoop() {
  if (loops_.empty()) trap("a loop instruction outside a loop");
  return loops_.back();
}

void R600Wave::startLoop(const isa::Control& control) {
  if (state_.active == 0) {
    next_ = control.address;
    return;
  }
  loops_.push_back({state_.active, masks_.size()});
  checkStack();
}

void R600Wave::leaveIteration(const isa::Control& control) {
  Loop& loop = innermostLoop();
  if (control.op == ControlOp::LoopBreak) loop.broken |= state_.active;
  loop.idle |= state_.active;
  state_.active = 0;
  if (loop.idle == loop.entered) next_ = control.address;
}

void R600Wave::endIteration(const isa::Control& control) {
  Loop& loop = innermostLoop();
  masks_.resize(loop.depth);
  loop.idle = loop.broken;
  state_.active = loop.entered & ~loop.broken;
  if (state_.active != 0) {
    next_ = control.address;
    return;
  }
  state_.active = loop.entered;
  loops_.pop_back();
}

}  // namespace lockstep::sim::wave::r600
