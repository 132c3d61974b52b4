// The commands that move through time, or choose whom to look at.
#include "jit/support/failure.h"
#include "tools/debug/debugger.h"
#include "tools/debug/words.h"

namespace lockstep::debug {

void Debugger::start(Text rest) {
  expectNothing(rest);
  replay_.seek(0);
  report({.wave = replay_.nextWave(), .edge = Stop::Edge::LaunchStart}, false);
}

void Debugger::run(Text rest) {
  if (!rest.empty()) badInput("run takes the arguments of the command line, and no others");
  for (Breakpoint& breakpoint : breakpoints_.all()) breakpoint.hits = 0;
  replay_.seek(0);
  report(navigator_.forwards({}, kNone), false);
}

void Debugger::resume(Text rest) {
  if (replay_.isOver() && subject_.isInProgram) {
    isDone_ = isResumed_ = true;
    return;
  }
  if (replay_.isOver()) badInput("the launch is over; run it again, or go back with reverse-continue");
  const u64 times = countIn(rest);
  for (const u32 number : times > 1 ? lastHits_ : std::vector<u32>()) {
    if (std::ranges::count(breakpoints_.all(), number, &Breakpoint::number) != 0)
      breakpoints_.numbered(number).ignores = times - 1;
  }
  const Stop stop = navigator_.forwards({}, shownWave_);
  isDone_ = isResumed_ = subject_.isInProgram && endsCleanly(stop);
  if (!isResumed_) report(stop, false);
}

bool Debugger::endsCleanly(const Stop& stop) const {
  return stop.edge == Stop::Edge::LaunchEnd && stop.hits.empty() && stop.findings.empty() &&
         replay_.outcome().kind == sim::Outcome::Kind::Returned;
}

bool Debugger::runUntilStop() {
  const Stop stop = navigator_.forwards({}, kNone);
  if (endsCleanly(stop)) return false;
  introduce();
  report(stop, false);
  return true;
}

void Debugger::reverseResume(Text rest) {
  expectNothing(rest);
  report(navigator_.backwards({}), false, true);
}

void Debugger::requireRunningWave() const {
  if (replay_.isOver()) badInput("the launch is over; run it again, or go back with reverse-step");
  if (replay_.group().status(wave_) == sim::wave::Wave::Status::Finished)
    badInput("wave ", wave_, " has finished; select another, or go back with reverse-step");
}

Goal Debugger::goalOf(Stride stride, Text count) const {
  const Track& track = replay_.track(wave_);
  const bool wantsLine = stride >= Stride::Line && !replay_.sites().lines().empty();
  const bool passesCalls = stride == Stride::OverCall || stride == Stride::LineOverCall;
  const u32 depth = passesCalls ? track.depth() - frame_ : kNone;
  return {[&track, wantsLine, depth] { return (!wantsLine || track.isStop()) && track.depth() <= depth; },
          wave_, countIn(count)};
}

void Debugger::stride(Stride stride, Text count) {
  requireRunningWave();
  report(navigator_.forwards(goalOf(stride, count), shownWave_), stride < Stride::Line);
}

void Debugger::strideBack(Stride stride, Text count) {
  report(navigator_.backwards(goalOf(stride, count)), stride < Stride::Line, true);
}

void Debugger::finish(Text rest) {
  expectNothing(rest);
  requireRunningWave();
  const Track& track = replay_.track(wave_);
  const u32 depth = track.depth() - frame_;
  if (depth == 0) badInput("the wave is in no call");
  // A compiler mixes an inlined call with what is around it, so it ends with its last instruction.
  const u64 end = endOfInlinedCall(replay_, wave_, frame_);
  const auto hasReturned = [&] {
    return track.depth() < depth && track.active() != 0 && view().state().programCounter() >= end;
  };
  report(navigator_.forwards({hasReturned, wave_}, shownWave_), false);
}

void Debugger::until(Text rest) {
  requireRunningWave();
  const Track& track = replay_.track(wave_);
  const u32 depth = track.depth();
  const SourceLine from = currentLine();
  const Breakpoint place = locate(rest);
  const auto isReached = [&] {
    if (track.depth() < depth) return true;
    if (rest.empty() && !from) return track.depth() == depth && view().state().programCounter() > place.place;
    if (rest.empty()) {
      if (!track.isStop() || track.depth() != depth) return false;
      const SourceLine& line = replay_.sites().lines()[track.line()];
      return line.file == from.file && line.line > from.line;
    }
    return place.kind == Breakpoint::Kind::Line ? track.arrivalsAt(place.place) != 0
                                                : view().state().programCounter() == place.place;
  };
  report(navigator_.forwards({isReached, wave_}, shownWave_), false);
}

sim::Extent Debugger::idIn(Text text, const sim::Extent& sizes, Text what) const {
  sim::Extent id{};
  const std::string whole(text);
  for (unsigned axis = 0; !text.empty(); ++axis) {
    const Text part = takeWord(text, ",");
    if (!text.empty()) text.remove_prefix(1);
    const u64 number = countIn(part, 0);
    if (axis == id.size() || trimmed(part).empty() || number >= sizes[axis]) {
      badInput("there is no ", what, ' ', whole, "; the last is ",
               view().spell({sizes[0] - 1, sizes[1] - 1, sizes[2] - 1}));
    }
    id[axis] = number;
  }
  return id;
}

/// False if something else stopped the run first.
bool Debugger::travelTo(const sim::Extent& group) {
  if (group == replay_.group().id() && !replay_.isOver()) return true;
  const std::optional<u64> start = replay_.startOf(group);
  say(start && *start <= replay_.time() ? "Going back" : "Running on", " to the start of group ",
      view().spell(group), ".\n");
  if (start) {
    replay_.seek(*start);
  } else if (const Stop stop = navigator_.forwards(
                 {.isReached = [&] { return replay_.group().id() == group; }, .isDeaf = true}, kNone);
             !stop.isGoal) {
    report(stop, false);
    return false;
  }
  reportFindings({});
  shownWave_ = stopLine_ = kNone;
  wave_ = replay_.nextWave();
  return true;
}

void Debugger::selectGroup(Text rest) {
  if (rest.empty() || travelTo(idIn(rest, subject_.launch.grid.groups(), "group"))) showPlace(true, false);
}

void Debugger::selectWave(Text rest) {
  const u64 wave = rest.empty() ? wave_ : countIn(rest, 0);
  if (wave >= replay_.group().waveCount())
    badInput("there is no wave ", wave, "; the last is ", replay_.group().waveCount() - 1);
  if (wave != wave_) stopLine_ = kNone;
  wave_ = wave;
  showPlace(true, false);
}

void Debugger::selectLane(Text rest) {
  const u64 lane = rest.empty() ? lane_ : countIn(rest, 0);
  if (lane >= view().laneCount())
    badInput("there is no lane ", lane, "; the last is ", view().laneCount() - 1);
  lane_ = lane;
  say('[', view().describe(), "] is ", (view().active() >> lane_ & 1) != 0 ? "active.\n" : "inactive.\n");
}

void Debugger::selectItem(Text rest) {
  if (!rest.empty()) {
    const sim::Grid& grid = subject_.launch.grid;
    const sim::Extent id = idIn(rest, grid.global, "work-item");
    if (!travelTo({id[0] / grid.local[0], id[1] / grid.local[1], id[2] / grid.local[2]})) return;
    u32 position = 0;
    for (unsigned axis = 3; axis-- > 0;) position = position * grid.local[axis] + id[axis] % grid.local[axis];
    const u32 lanes = subject_.info().waveLanes;
    if (position / lanes != wave_) stopLine_ = kNone;
    wave_ = position / lanes;
    lane_ = position % lanes;
  }
  showPlace(true, false);
}

}  // namespace lockstep::debug
