#include "sim/wave/check/loops.h"

#include <algorithm>

#include "jit/support/strings.h"
#include "sim/wave/source_map.h"

namespace lockstep::sim::wave::check {
namespace {

/// Groups that end sooner pay for no fingerprints.
constexpr u64 kUnwatchedSteps = 1 << 16;

}  // namespace

void Loops::startGroup() {
  waves_.assign(log_.group->waveCount(), {});
  firstStep_ = log_.step;
}

void Loops::jumpedBack(u64 from, u64 to, Mask lanes, bool isTest) {
  std::vector<Jump>& jumps = waves_[log_.wave].jumps;
  const auto known = std::ranges::find(jumps, from, &Jump::from);
  (known == jumps.end() ? jumps.emplace_back() : *known) = {from, to, log_.step, lanes, isTest};
}

bool Loops::isStuck(u64 memoryChanges, u64 privateDigest) {
  const Group& group = *log_.group;
  if (log_.step - firstStep_ < kUnwatchedSteps || group.status(log_.wave) == Wave::Status::Finished)
    return false;
  Watch& watch = waves_[log_.wave];
  const u64 fingerprint = group.wave(log_.wave).fingerprint() + privateDigest;
  const bool isComparable = watch.patience != 0 && watch.memoryChanges == memoryChanges;
  watch.isInCycle = isComparable && (watch.isInCycle || watch.fingerprint == fingerprint);
  if (!watch.isInCycle) {
    if (!isComparable || ++watch.turns >= watch.patience)
      watch = {std::move(watch.jumps),
               fingerprint,
               memoryChanges,
               log_.step,
               0,
               isComparable ? 2 * watch.patience : 1};
    return false;
  }
  for (u32 wave = 0; wave < waves_.size(); ++wave) {
    const bool repeats = waves_[wave].isInCycle && waves_[wave].memoryChanges == memoryChanges;
    const bool waitsForever = group.status(wave) == Wave::Status::AtBarrier && !watch.hasWaited;
    if (!repeats && !waitsForever && group.status(wave) != Wave::Status::Finished) return false;
  }
  report(watch.step, "this loop never ends: the wave has come back to an earlier state");
  return true;
}

void Loops::giveUp(std::string_view why) {
  report(firstStep_ + (log_.step - firstStep_) / 2, cat("this loop has not ended ", why));
}

/// A loop that is not tested at its end has the test at its start, which is then on an earlier line.
u64 Loops::statementOf(const Jump& jump) const {
  if (jump.isTest || log_.source == nullptr) return jump.from;
  const SourceLine start = log_.source->lineOf(jump.to);
  return start && start.line < log_.source->lineOf(jump.from).line ? jump.to : jump.from;
}

/// Of the loops that are still going round, the outermost is to blame: the others do end.
void Loops::report(u64 since, std::string_view message) {
  const Jump* outermost = nullptr;
  for (u32 wave = 0; wave < waves_.size() && !outermost; ++wave) {
    for (const Jump& jump : waves_[wave].jumps) {
      if (jump.step < since || log_.group->status(wave) == Wave::Status::Finished ||
          (outermost && outermost->from - outermost->to >= jump.from - jump.to))
        continue;
      outermost = &jump;
      log_.wave = wave;
    }
  }
  const Mask lanes = outermost ? outermost->lanes & log_.group->position(log_.wave).active : 0;
  Record* record = log_.noteAt(outermost ? statementOf(*outermost) : log_.address, Finding::Kind::Timeout,
                               lanes != 0 ? lanes : 1, 0);
  if (record) record->message = outermost ? message : "the launch has run out of time";
}

}  // namespace lockstep::sim::wave::check
