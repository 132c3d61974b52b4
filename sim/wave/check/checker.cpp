#include "sim/wave/check/checker.h"

#include <algorithm>

#include "jit/support/failure.h"
#include "jit/text/line_reader.h"
#include "sim/wave/source_map.h"

namespace lockstep::sim::wave::check {
namespace {

/// A group may take so many steps. Each lane's access to memory counts as one more.
constexpr u64 kGroupBudget = u64{1} << 26;
constexpr u64 kCallBytes = 4;

/// llc drops the barriers of a GCN kernel whose groups cannot have a second wave. Only amdhsa objects say
/// which kernels those are.
LostBarriers lostBarriers(const Dispatch& dispatch) {
  const isel::KernelInfo& kernel = *dispatch.start().info;
  if (dispatch.group(0).waveCount() > 1 || kernel.keepsBarriers) return LostBarriers::None;
  if (kernel.listsArguments && (kernel.maxGroupSize == 0 || kernel.maxGroupSize > kernel.waveLanes))
    return LostBarriers::None;
  const LoadedImage& image = dispatch.image();
  const u64 entry = dispatch.start().entry;
  const Text& text = image.text();
  std::span<const u8> code = text.bytes.subspan(std::min<u64>(entry - text.address, text.bytes.size()));
  const u64 size = image.symbols()[image.findKernel(dispatch.launch().kernel)].size;
  if (size != 0 && size < code.size()) code = code.first(size);
  if (std::ranges::count(image.gpu().family->list(code, entry, kernel.waveLanes), ListedStep::Kind::Barrier,
                         &ListedStep::kind) != 0)
    return LostBarriers::None;
  return kernel.listsArguments ? LostBarriers::LeaveLocalWaits : LostBarriers::LeaveWaits;
}

}  // namespace

void Checker::createTrackers(const Dispatch& dispatch) {
  const auto trackEach = [&](auto track, auto... more) {
    for (u32 i = 0; i < group_->waveCount(); ++i)
      trackers_.push_back(track(group_->wave(i), log_, *memory_, more...));
  };
  const targets::TargetSpec& target = dispatch.image().gpu().target;
  switch (target.family) {
    case targets::Family::Gcn: return trackEach(trackGcn, lostBarriers(dispatch));
    case targets::Family::R600: return trackEach(trackR600);
    case targets::Family::X86:
    case targets::Family::Aarch64:
    case targets::Family::RiscV:
    case targets::Family::Sparc:
    case targets::Family::Mips: break;
  }
  internalError(cat(target.name, " has no waves"));
}

void Checker::watch(const Dispatch& dispatch) {
  log_.group = group_ = &dispatch.group(0);
  log_.text = dispatch.image().text().address;
  hasBudget_ = dispatch.launch().groupLimit.count() != 0;
  memory_ = std::make_unique<MemoryChecks>(dispatch, log_);
  createTrackers(dispatch);
}

void Checker::startGroup() {
  ++log_.groupsStarted;
  ++log_.interval;
  workBeforeGroup_ = memory_->work();
  stepsBeforeGroup_ = log_.step;
  arrivals_.assign(trackers_.size(), {});
  calls_.assign(trackers_.size(), {});
  memory_->startGroup();
  loops_.startGroup();
  for (const std::unique_ptr<Tracker>& tracker : trackers_) tracker->start();
}

void Checker::enter(u64 call, u64 callee) {
  const auto isUsers = [&](u64 address) {
    const SourceLine line = log_.source != nullptr ? log_.source->lineOf(address) : SourceLine();
    return line && !text::isSystemHeader(line.file);
  };
  const bool hidesCallee = isUsers(log_.address) && !isUsers(callee);
  calls_[log_.wave].push_back({call, hidesCallee ? log_.address : 0});
  showCalls();
}

/// Within a library, its user's call takes the place of the running instruction.
void Checker::showCalls() {
  log_.calls.clear();
  for (const Call& call : calls_[log_.wave]) {
    if (call.blamed == 0) log_.calls.push_back(call.address);
  }
}

Wave::Status Checker::advance(u32 wave, u32 steps, u64 stepsBefore) {
  Tracker& tracker = *trackers_[wave];
  const Wave& running = group_->wave(wave);
  std::vector<Call>& calls = calls_[wave];
  log_.wave = wave;
  log_.step = stepsBefore;
  showCalls();
  Wave::Status status = Wave::Status::Ready;
  Tracker::Event event;
  for (u64 next = running.programCounter(); steps != 0 && status == Wave::Status::Ready; --steps) {
    ++log_.step;
    if (!calls.empty() && next == calls.back().address + kCallBytes) {
      calls.pop_back();
      showCalls();
    }
    const bool isHidden = !calls.empty() && calls.back().blamed != 0;
    log_.address = isHidden ? calls.back().blamed : next;
    try {
      event = tracker.before();
    } catch (const Fault&) {
      group_->advance(wave, 0);  // So that the group knows whose fault it is.
      throw;
    }
    status = group_->advance(wave, 1);
    tracker.after();
    memory_->endStep();
    next = running.programCounter();
    if (event.calls) enter(event.address, next);
    if (event.closesLoop && !isHidden && next <= event.address)
      loops_.jumpedBack(event.address, next, running.activeLanes(), event.testsLoop);
  }
  if (status == Wave::Status::Ready) return status;
  status == Wave::Status::AtBarrier ? arrive(event) : memory_->finishWave();
  bool isOpen = true;
  for (u32 other = 0; other < trackers_.size(); ++other)
    isOpen = isOpen && group_->status(other) != Wave::Status::AtBarrier;
  if (isOpen) openBarrier();
  return status;
}

/// Some work-items of `wave` are not at the barrier that the wave `present` has reached.
void Checker::reportAbsent(u32 present, u32 wave, Mask lanes, u64 elsewhere) {
  const Arrival& barrier = arrivals_[present];
  const u32 running = std::exchange(log_.wave, wave);
  Record* record = log_.noteAt(barrier.address, Finding::Kind::BarrierDivergence, lanes, wave);
  log_.wave = running;
  if (!record) return;
  record->sides[0].action = "not reached";
  record->message = "only some work-items of the group reach this barrier";
  if (elsewhere == 0) return;
  record->message = "the work-items of a group wait at different barriers";
  record->sides = {{barrier.address, "reached", group_->globalId(present, std::countr_zero(barrier.lanes))},
                   {elsewhere, "reached", record->sides[0].workItem}};
}

void Checker::arrive(const Tracker::Event& barrier) {
  const Mask all = group_->position(log_.wave).active;
  const std::vector<Call>& calls = calls_[log_.wave];
  arrivals_[log_.wave] = {calls.empty() ? barrier.address : log_.address, barrier.lanes & all, calls};
  loops_.reachedBarrier();
  if ((barrier.lanes & all) != 0 && (all & ~barrier.lanes) != 0)
    reportAbsent(log_.wave, log_.wave, all & ~barrier.lanes, 0);
}

void Checker::openBarrier() {
  // A wave may pass a barrier with no lanes, on its way through a branch that none took.
  const auto first =
      std::ranges::find_if(arrivals_, [](const Arrival& arrival) { return arrival.lanes != 0; });
  if (first == arrivals_.end()) return;
  for (u32 wave = 0; wave < arrivals_.size(); ++wave) {
    const Arrival& arrival = arrivals_[wave];
    if (group_->position(wave).active == 0) break;
    if (arrival.lanes == 0 || arrival.address != first->address || arrival.calls != first->calls)
      reportAbsent(first - arrivals_.begin(), wave,
                   arrival.lanes != 0 ? arrival.lanes : group_->position(wave).active,
                   arrival.lanes != 0 ? arrival.address : 0);
  }
  std::ranges::fill(arrivals_, Arrival());
  ++log_.interval;
  memory_->openBarrier();
}

bool Checker::recordFault(const Fault& fault) {
  const bool isHazard = fault.kind == Fault::Kind::Hazard;
  if (!isHazard && fault.kind != Fault::Kind::OutOfBounds) return false;
  const Mask lanes = Mask{1} << (fault.lane == kNone ? 0 : fault.lane);
  // A fault must not merge with another finding, so give it a second access that none has.
  Record* record = log_.noteAt(group_->wave(log_.wave).programCounter(),
                               isHazard ? Finding::Kind::Hazard : Finding::Kind::OutOfBounds, lanes, 1);
  if (record) record->message = fault.what;
  return true;
}

bool Checker::isEndless() {
  if (loops_.isStuck(memory_->changes(), memory_->privateDigest(log_.wave))) return true;
  // A loop that comes to new memory is getting somewhere, and there is only so much of it.
  if (std::exchange(firstTouches_, memory_->firstTouches()) != memory_->firstTouches()) {
    workBeforeGroup_ = memory_->work();
    stepsBeforeGroup_ = log_.step;
  }
  const u64 steps = log_.step - stepsBeforeGroup_;
  if (!hasBudget_ || steps + memory_->work() - workBeforeGroup_ < kGroupBudget) return false;
  loops_.giveUp(cat("after ", steps, " steps of its group; --timeout allows more"));
  return true;
}

}  // namespace lockstep::sim::wave::check
