// The control-flow stack holds masks. A lane that breaks out of a loop, or continues it, stays idle through
// every pop until the loop's end wakes it.
#include "sim/wave/r600/r600_machine.h"

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "sim/wave/r600/program.h"

namespace lockstep::sim::wave::r600 {
namespace {

using isa::ControlOp;

constexpr unsigned kPushesPerEntry = 4;
constexpr u32 kLocalSizesByte = 24;

u32 resourcesOf(const isel::KernelInfo& kernel) {
  for (const auto& [address, value] : kernel.config) {
    if (address == isa::kResourcesRegister) return value;
  }
  trap("the kernel has no configuration");
}

class R600Machine final : public WaveMachine {
 public:
  explicit R600Machine(const targets::TargetSpec& target) : WaveMachine(target, 4, isa::kLocalBytes) {}

  Program& programAt(u64 entry, unsigned gprCount) {
    return programs_.try_emplace(entry, text().subspan(entry - textAddress()), gprCount).first->second;
  }

  /// A launch's first wave allocates the frames of one work-group, which every group then uses.
  u32 framesFor(const WaveStart& start) {
    if (start.kernel.privateBytes == 0) return 0;
    if (start.group != Extent{} || start.indexInGroup != 0) return frames_;
    Extent size{};
    std::memcpy(size.data(), globalMemory().bytes(start.arguments + kLocalSizesByte, sizeof size).data(),
                sizeof size);
    frames_ = globalMemory()
                  .allocate(u64{start.kernel.privateBytes} * size[0] * size[1] * size[2], 256)
                  .value_or(0);
    if (frames_ == 0) trap("no room for private memory");
    return frames_;
  }

 private:
  void endLoad() override { programs_.clear(); }
  std::unique_ptr<Wave> createWave() override;

  std::unordered_map<u64, Program> programs_;
  u32 frames_ = 0;
};

class R600Wave final : public Wave {
 public:
  explicit R600Wave(R600Machine& machine) : machine_(machine) {}

  void start(const WaveStart& start) override {
    entry_ = start.entry;
    place_ = next_ = nextBundle_ = 0;
    const u32 resources = resourcesOf(start.kernel);
    const unsigned gprCount = std::min(resources & 0xff, isa::kGprs);
    stackSize_ = resources >> 8 & 0xff;
    program_ = &machine_.programAt(entry_, gprCount);
    masks_.clear();
    loops_.clear();

    state_.frames = machine_.framesFor(start);
    state_.arguments = start.arguments;
    state_.waveId = start.indexInGroup;
    state_.active = start.active;
    state_.global = MemoryPort(machine_.globalMemory());
    state_.local = MemoryPort(machine_.localMemory());
    for (unsigned i = 0; i < gprCount * isa::kChannels; ++i) state_.gprs[i].fill(kJunk);
    for (unsigned axis = 0; axis < 3; ++axis) {
      state_.gpr(0, axis) = start.localIds[axis];
      state_.gpr(1, axis).fill(start.group[axis]);
    }
  }

  Stop run(Budget& budget) override {
    for (;;) {
      const u32 address = next_;
      const Step& step = program_->step(address, place_);
      if (!step.bundles.empty() && !runBundles(step)) return Stop::Barrier;
      ++next_;
      perform(step);
      if (step.control.endsProgram) return Stop::Finished;
      if (next_ <= address) budget.step();
    }
  }

  u64 programCounter() const override { return entry_ + u64{8} * place_; }

 private:
  struct Loop {
    Mask entered;
    std::size_t depth;  // Of `masks_`.
    Mask broken = 0;
    Mask idle = 0;  // Those that broke out or continued.
  };

  /// False if it stops at a barrier, from where the next call goes on.
  bool runBundles(const Step& step) {
    if (nextBundle_ == 0) {
      if (step.control.op == ControlOp::AluPushBefore) push();
      state_.locks = step.control.locks;
      state_.predicate = state_.activeAfterClause = state_.active;
      state_.queue.clear();
    }
    while (nextBundle_ < step.bundles.size()) {
      const DecodedBundle& bundle = step.bundles[nextBundle_++];
      place_ = bundle.address;
      execute(state_, bundle);
      if (bundle.isBarrier) return false;
    }
    nextBundle_ = 0;
    state_.active = state_.activeAfterClause;
    return true;
  }

  void perform(const Step& step) {
    const isa::Control& control = step.control;
    switch (control.op) {
      case ControlOp::Nop:
      case ControlOp::Alu:
      case ControlOp::AluPushBefore: return;
      case ControlOp::AluPopAfter: return pop(1);
      case ControlOp::Tex:
        place_ = control.address;
        for (const isa::Fetch& fetch : step.fetches) {
          execute(state_, fetch);
          place_ += 2;
        }
        return;
      case ControlOp::Store:
      case ControlOp::MaskedStore: return executeStore(state_, control);
      case ControlOp::Push: return push();
      case ControlOp::Pop: return pop(control.pops);
      case ControlOp::Else: state_.active = saved(1) & ~state_.active; [[fallthrough]];
      case ControlOp::Jump:
        if (state_.active != 0) return;
        next_ = control.address;
        return pop(control.pops);
      case ControlOp::LoopStart: return startLoop(control);
      case ControlOp::LoopBreak:
      case ControlOp::LoopContinue: return leaveIteration(control);
      case ControlOp::LoopEnd: return endIteration(control);
      default: trap("a return without a call");
    }
  }

  void checkStack() const {
    if (loops_.size() + divideUp(masks_.size(), kPushesPerEntry) > stackSize_)
      trap("the control-flow stack overflows");
  }

  void push() {
    masks_.push_back(state_.active);
    checkStack();
  }

  /// The lanes that `count` pops would wake.
  Mask saved(unsigned count) const {
    if (masks_.size() < count + (loops_.empty() ? 0 : loops_.back().depth)) trap("a pop without a push");
    return masks_[masks_.size() - count] & ~(loops_.empty() ? 0 : loops_.back().idle);
  }

  void pop(unsigned count) {
    if (count == 0) return;
    state_.active = saved(count);
    masks_.resize(masks_.size() - count);
  }

  Loop& innermostLoop() {
    if (loops_.empty()) trap("a loop instruction outside a loop");
    return loops_.back();
  }

  void startLoop(const isa::Control& control) {
    if (state_.active == 0) {
      next_ = control.address;
      return;
    }
    loops_.push_back({state_.active, masks_.size()});
    checkStack();
  }

  void leaveIteration(const isa::Control& control) {
    Loop& loop = innermostLoop();
    if (control.op == ControlOp::LoopBreak) loop.broken |= state_.active;
    loop.idle |= state_.active;
    state_.active = 0;
    if (loop.idle == loop.entered) next_ = control.address;
  }

  void endIteration(const isa::Control& control) {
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

  State state_{};
  R600Machine& machine_;
  Program* program_ = nullptr;
  u64 entry_ = 0;
  u32 place_ = 0;
  u32 next_ = 0;
  u32 nextBundle_ = 0;
  u32 stackSize_ = 0;
  std::vector<Mask> masks_;
  std::vector<Loop> loops_;
};

std::unique_ptr<Wave> R600Machine::createWave() { return std::make_unique<R600Wave>(*this); }

}  // namespace

std::unique_ptr<WaveMachine> createMachine(const targets::TargetSpec& target) {
  return std::make_unique<R600Machine>(target);
}

}  // namespace lockstep::sim::wave::r600
