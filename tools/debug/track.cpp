#include "tools/debug/track.h"

#include <algorithm>
#include <utility>

#include "sim/wave/gcn/wave.h"

namespace lockstep::debug {

using Kind = ListedStep::Kind;

void Track::start(sim::wave::Wave& wave) {
  const u64 address = wave.programCounter();
  calls_.clear();
  callingLines_.clear();
  pass_ = ++passCount_;
  line_ = kNone;
  inlinedDepth_ = 0;
  hasMoved_ = leavesBarrier_ = false;
  site_ = &sites_->at(address);
  arrive(site_->lanesIn(wave));
}

void Track::moveTo(sim::wave::Wave& wave) {
  const u64 address = wave.programCounter();
  const Site& left = *site_;
  site_ = &sites_->at(address);
  hasMoved_ = true;
  if (left.kind == Kind::Call) {
    // R600 has no calls.
    const auto& scalars = static_cast<sim::wave::gcn::GcnWave&>(wave).state().scalars;
    calls_.push_back({left.step->address(),
                      left.step->address() + left.step->size,
                      pass_,
                      line_,
                      (calls_.empty() ? 0 : calls_.back().depth) + left.depth + 1,
                      active_,
                      {scalars[kStackPointer], scalars[kStackPointer + 1]}});
    pass_ = ++passCount_;
  } else if (left.kind == Kind::Return && !calls_.empty() && calls_.back().returnAddress == address) {
    pass_ = calls_.back().pass;
    line_ = calls_.back().line;
    calls_.pop_back();
  }
  // The waits after a barrier, which have its line, still belong to the pass before.
  leavesBarrier_ |= left.kind == Kind::Barrier;
  const bool hasLeft =
      leavesBarrier_ && !site_->lines.empty() && (site_->lines[0] != line_ || site_->kind != Kind::Plain);
  if (site_->startsLoop || hasLeft) {
    pass_ = ++passCount_;
    leavesBarrier_ = false;
  }
  // The rest of the line that made an inlined call is no stop, as after a real one.
  if (!site_->lines.empty()) {
    if (callingLines_.size() <= depth()) callingLines_.resize(depth() + 1, kNone);
    const bool isSameLine = std::exchange(callingLines_[depth()], site_->lines[0]) == site_->lines[0];
    if (site_->depth < std::exchange(inlinedDepth_, site_->depth) &&
        (site_->kind == Kind::Plain || isSameLine))
      line_ = site_->lines[0];
  }
  arrive(site_->lanesIn(wave));
}

void Track::arrive(Mask active) {
  if (!calls_.empty()) active &= calls_.back().lanes;
  active_ = active;
  const std::vector<u32>& lines = site_->lines;
  isStop_ = active != 0 && !lines.empty() && site_->kind != Kind::Plain && lines[0] != line_;
  if (isStop_) line_ = lines[0];
  for (std::size_t i = 0; i < lines.size(); ++i) {
    Visit& visit = visits_[lines[i]];
    // Each inlined call of a function comes to its lines anew.
    const u32 call = i == 0 ? site_->call : visit.call;
    if (visit.pass != pass_ || visit.call != call) visit = {pass_, 0, call};
    arrivals_[i] = active & ~visit.lanes;
    visit.lanes |= active;
    if (arrivals_[i] == 0 || isStop_) continue;
    isStop_ = true;
    line_ = lines[i];
  }
}

Mask Track::arrivalsAt(u32 line) const {
  const auto found = std::ranges::find(site_->lines, line);
  return found == site_->lines.end() ? 0 : arrivals_[found - site_->lines.begin()];
}

}  // namespace lockstep::debug
