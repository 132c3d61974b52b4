#include "tools/debug/debugger.h"

#include <utility>

#include "jit/support/failure.h"
#include "tools/debug/words.h"

namespace lockstep::debug {

using Edge = Stop::Edge;

Debugger::Debugger(const Subject& subject, const volatile std::sig_atomic_t& interrupt)
    : subject_(subject),
      source_(subject.module.source()),
      replay_(subject, breakpoints_),
      navigator_(replay_, breakpoints_, interrupt),
      wave_(replay_.nextWave()) {}

void Debugger::introduce() const {
  const u64 groups = subject_.launch.grid.groupCount();
  const u32 waves = replay_.group().waveCount();
  say(plainName(subject_.launch.kernel), " on ", subject_.gpu().target.name, ": ", groups,
      groups == 1 ? " group of " : " groups of ", waves, waves == 1 ? " wave" : " waves", ". Try 'help'.\n");
  if (replay_.sites().lines().empty()) say("There are no source lines; compile with -g for them.\n");
}

void Debugger::greet() {
  introduce();
  showPlace(true, false);
}

u64 Debugger::countIn(Text text, u64 least) const {
  if (text.empty()) return 1;
  const Expression expression = parse(text);
  const auto number = static_cast<i64>(expression(view()));
  if (expression.type.isFloat() || number < static_cast<i64>(least))
    badInput("expected a whole number from ", least, " on, not '", text, '\'');
  return number;
}

SourceLine Debugger::currentLine() const {
  const Track& track = replay_.track(wave_);
  const std::vector<u32>& lines = track.site().lines;
  if (lines.empty()) return source_.lineOf(view().state().programCounter());
  const u32 line = stopLine_ != kNone                             ? stopLine_
                   : std::ranges::count(lines, track.line()) != 0 ? track.line()
                                                                  : lines[0];
  return replay_.sites().lines()[line];
}

std::string Debugger::placeOf(u64 address) const {
  const SourceMap::Function* function = source_.functionAt(address);
  return function ? cat(plainName(function->name), '+', Hex{address - function->address}) : cat(Hex{address});
}

Scope Debugger::scope() const {
  const std::vector<Frame> frames = framesOf(replay_, wave_);
  const u32 number = std::min<u32>(frame_, frames.size() - 1);
  return {frames[number].scope, frames[number].line.line, number};
}

std::string Debugger::nameOfFrame(const Frame& frame) const {
  if (!frame.line) return placeOf(frame.address);
  return cat(plainName(std::string(frame.function)), " at ", frame.line.file, ':', frame.line.line);
}

/// The wave's innermost frame, as if it stood at this line.
std::string Debugger::frameOf(u32 wave, const SourceLine& line) const {
  Frame frame = framesOf(replay_, wave)[0];
  frame.line = line;
  return nameOfFrame(frame);
}

void Debugger::showPlace(bool showsFrame, bool showsInstruction) {
  group_ = replay_.group().id();
  lane_ = std::min(lane_, view().laneCount() - 1);
  listedUntil_ = frame_ = 0;
  if (replay_.group().status(wave_) == sim::wave::Wave::Status::Finished)
    return say('[', view().describe(), "] has finished.\n");
  const u64 address = view().state().programCounter();
  const SourceLine line = currentLine();
  const bool isElsewhere = std::exchange(function_, framesOf(replay_, wave_)[0].function) != function_;
  if (showsFrame || isElsewhere || (line && line.file != listedFile_))
    say('[', view().describe(), "] ", frameOf(wave_, line), '\n');
  if (line) {
    listedFile_ = line.file;
    say(line.line, '\t', line.text, '\n');
  }
  if (const ListedStep* step = source_.stepAt(address); step && (showsInstruction || !line))
    showInstructions({step, 1}, false);
  for (const Display& display : displays_) showDisplay(display);
}

void Debugger::reportFindings(const Stop& stop) {
  for (const Finding& finding : replay_.findings()) {
    if (finding.step <= replay_.time() && reported_.emplace(finding.step, finding.kind).second)
      say(subject_.describe(subject_.module.describe(finding, subject_.launch.grid)));
  }
  for (const Finding& finding : stop.findings) {
    reported_.emplace(finding.step, finding.kind);
    say(subject_.describe(subject_.module.describe(finding, subject_.launch.grid)));
  }
  if (!stop.findings.empty()) lane_ = stop.findings[0].lane % kLanes;
}

void Debugger::reportHits(const Stop& stop) {
  lastHits_.clear();
  for (const Hit& hit : stop.hits) {
    const Breakpoint& breakpoint = breakpoints_.numbered(hit.number);
    lastHits_.push_back(hit.number);
    say(breakpoint.title(), ": ", breakpoint.what, '\n', hit.values);
    const bool keepsLane =
        !breakpoint.condition && !breakpoint.watches() && (view().active() >> lane_ & 1) != 0;
    if (!keepsLane && stop.findings.empty()) lane_ = hit.lane;
    if (breakpoint.kind == Breakpoint::Kind::Line) stopLine_ = breakpoint.place;
    if (breakpoint.isTemporary) breakpoints_.remove(hit.number);
  }
}

void Debugger::reportEnd() {
  sim::Outcome outcome = replay_.outcome();
  if (const std::optional<sim::Finding> assertion = replay_.assertion()) {
    say(subject_.describe(*assertion));
    outcome.detail.clear();
  }
  if (outcome.kind == sim::Outcome::Kind::Returned) {
    const std::size_t count = replay_.findings().size();
    say("The launch has finished",
        count == 0 ? "" : cat(", with ", count, count == 1 ? " finding" : " findings"), ".\n");
    group_ = replay_.group().id();
    lane_ = std::min(lane_, view().laneCount() - 1);
    return subject_.deliver(replay_.arguments());
  }
  hasFault_ = true;
  say("The launch cannot go on", outcome.detail.empty() ? "." : ": " + outcome.detail, '\n');
  showPlace(true, true);
}

void Debugger::report(const Stop& stop, bool showsInstruction, bool isBackwards) {
  if (stop.edge == Edge::WaveEnd) say("Wave ", wave_, " of group ", view().spell(group_), " has finished.\n");
  const bool hasSwitched = std::exchange(wave_, stop.wave) != stop.wave || group_ != replay_.group().id();
  const bool isWatch = !stop.hits.empty() && !stop.hits[0].values.empty();
  const bool isSeen =
      stop.isGoal || !stop.findings.empty() || (!stop.hits.empty() && (isBackwards || !isWatch));
  shownWave_ = isSeen ? stop.wave : kNone;
  stopLine_ = kNone;
  reportFindings(stop);
  reportHits(stop);
  if (stop.edge == Edge::LaunchEnd) return reportEnd();
  if (stop.edge == Edge::Interrupt) say("\nInterrupted.\n");
  if (stop.edge == Edge::WaveStart) say("This is the start of the wave.\n");
  if (stop.edge == Edge::LaunchStart) say("This is the start of the launch.\n");
  const bool isPlain = stop.isGoal && stop.hits.empty() && stop.findings.empty();
  showPlace(hasSwitched || !isPlain, showsInstruction || !replay_.track(wave_).isStop());
}

}  // namespace lockstep::debug
