// The commands that show code, and where the waves stand in it.
#include "jit/support/failure.h"
#include "tools/debug/debugger.h"
#include "tools/debug/words.h"

namespace lockstep::debug {
namespace {

constexpr u64 kListedLines = 10;

}  // namespace

void Debugger::showInstructions(std::span<const ListedStep> steps, bool showsLines) const {
  SourceLine last;
  for (const ListedStep& step : steps) {
    for (const ListedStep::Part& part : step.parts) {
      const SourceLine line = source_.lineOf(part.address);
      if (showsLines && line && line != last) say(line.line, '\t', line.text, '\n');
      last = line;
      say(part.address == view().state().programCounter() ? "=> " : "   ", placeOf(part.address), ":\t",
          part.address == step.address() ? "" : "| ", part.text, '\n');
    }
  }
}

void Debugger::list(Text rest) {
  const auto lineOf = [&](Text text) {
    if (const std::size_t colon = text.rfind(':'); isNumber(text.substr(colon + 1))) {
      return SourceLine{fileNamed(colon == Text::npos ? "" : text.substr(0, colon)),
                        static_cast<u32>(std::min<u64>(countIn(text.substr(colon + 1)), kNone))};
    }
    const Breakpoint place = text.empty() ? Breakpoint() : locate(text);
    const SourceLine line = text.empty()
                                ? (frame_ == 0 ? currentLine() : framesOf(replay_, wave_)[frame_].line)
                            : place.kind == Breakpoint::Kind::Line ? replay_.sites().lines()[place.place]
                                                                   : source_.lineOf(place.place);
    return line ? line : SourceLine{fileNamed(""), 1};
  };
  const std::size_t comma = rest.find(',');
  const bool goesOn = rest.empty() && listedUntil_ != 0;
  const SourceLine around =
      goesOn ? SourceLine{listedFile_, listedUntil_ + 1} : lineOf(trimmed(rest.substr(0, comma)));
  const u64 first = goesOn || comma != Text::npos
                        ? around.line
                        : std::max<u64>(around.line, kListedLines / 2 + 1) - kListedLines / 2;
  const Text end = comma == Text::npos ? "" : trimmed(rest.substr(comma + 1));
  const std::span<const std::string> text = source_.textOf(around.file);
  if (text.empty()) badInput("cannot read ", around.file);
  if (first > text.size()) badInput(around.file, " has only ", text.size(), " lines");
  listedFile_ = around.file;
  listedUntil_ = std::min<u64>(end.empty() ? first + kListedLines - 1 : countIn(end), text.size());
  for (u64 line = first; line <= listedUntil_; ++line) say(line, '\t', text[line - 1], '\n');
}

void Debugger::disassemble(Text rest) {
  const Text flag = rest.starts_with('/') ? takeWord(rest) : "";
  if (!flag.empty() && flag != "/s" && flag != "/m") badInput("disassemble has /s, and no ", flag);
  if (const std::size_t comma = rest.find(','); comma != Text::npos) {
    const u64 start = parse(rest.substr(0, comma)).run(view());
    const Text last = trimmed(rest.substr(comma + 1));
    const u64 end = last.starts_with('+') ? start + countIn(last.substr(1)) : parse(last).run(view());
    if (source_.stepAt(start) == nullptr) badInput("there is no code at address ", Hex{start});
    for (const ListedStep& step : source_.stepsOf(*source_.functionAt(start))) {
      if (step.address() + step.size > start && step.address() < end)
        showInstructions({&step, 1}, !flag.empty());
    }
    return;
  }
  const bool hasFinished = replay_.group().status(wave_) == sim::wave::Wave::Status::Finished;
  if (rest.empty() && hasFinished) rest = subject_.launch.kernel;
  for (const SourceMap::Function& function : source_.functions()) {
    if (function.name == rest || plainName(function.name) == rest)
      return showInstructions(source_.stepsOf(function), !flag.empty());
  }
  const Breakpoint place = locate(rest);
  if (place.kind == Breakpoint::Kind::Address)
    return showInstructions(source_.stepsOf(*source_.functionAt(place.place)), !flag.empty());
  for (const SourceMap::Function& function : source_.functions()) {
    for (const ListedStep& step : source_.stepsOf(function)) {
      const auto isOfLine = [&](const ListedStep::Part& part) {
        return source_.lineOf(part.address) == replay_.sites().lines()[place.place];
      };
      if (std::ranges::any_of(step.parts, isOfLine)) showInstructions({&step, 1}, false);
    }
  }
}

void Debugger::backtrace(Text rest) {
  expectNothing(rest);
  if (replay_.group().status(wave_) == sim::wave::Wave::Status::Finished)
    badInput("wave ", wave_, " has finished");
  const std::vector<Frame> frames = framesOf(replay_, wave_);
  say("#0  ", frameOf(wave_, currentLine()), '\n');
  for (std::size_t number = 1; number < frames.size(); ++number)
    say(padded(cat('#', number), -3), ' ', nameOfFrame(frames[number]), '\n');
}

void Debugger::selectFrame(i64 number) {
  const std::vector<Frame> frames = framesOf(replay_, wave_);
  if (number < 0) badInput("this is the innermost frame");
  if (number >= std::ssize(frames))
    badInput("there is no frame ", number, "; the outermost is ", frames.size() - 1);
  if (number == 0) return showPlace(true, true);
  frame_ = number;
  const SourceLine& line = frames[frame_].line;
  say(padded(cat('#', number), -3), ' ', nameOfFrame(frames[frame_]), '\n');
  if (line) say(line.line, '\t', line.text, '\n');
}

void Debugger::frame(Text rest) { selectFrame(rest.empty() ? frame_ : static_cast<i64>(countIn(rest, 0))); }

void Debugger::up(Text rest) { selectFrame(frame_ + static_cast<i64>(countIn(rest))); }

void Debugger::down(Text rest) { selectFrame(frame_ - static_cast<i64>(countIn(rest))); }

void Debugger::listWaves(Text /*rest*/) {
  using Status = sim::wave::Wave::Status;
  for (u32 index = 0; index < replay_.group().waveCount(); ++index) {
    const View wave{replay_, index};
    const Status status = replay_.group().status(index);
    const Track& track = replay_.track(index);
    const u64 address = wave.state().programCounter();
    // A wave that waits has run its barrier already.
    const bool isPast = status == Status::AtBarrier && track.line() != kNone;
    const SourceLine line = index == wave_ && !isPast ? currentLine()
                            : isPast                  ? replay_.sites().lines()[track.line()]
                                                      : source_.lineOf(address);
    say(index == wave_ ? "* " : "  ", "wave ", index, ", work-items ", wave.spell(wave.globalId()), " to ",
        wave.spell(View{replay_, index, wave.laneCount() - 1}.globalId()), ": ");
    if (status == Status::Finished) {
      say("finished\n");
    } else if (!track.hasMoved()) {
      say("not started\n");
    } else {
      say(status == Status::AtBarrier ? "waits at a barrier" : cat(std::popcount(wave.active()), " active"),
          ", in ", frameOf(index, line), '\n');
    }
  }
}

void Debugger::listLanes(Text /*rest*/) {
  const Mask active = view().active();
  const u32 count = view().laneCount();
  say(drawLanes(active, count), '\n');
  const auto isActive = [&](u32 lane) { return (active >> lane & 1) != 0; };
  const auto itemOf = [&](u32 lane) { return view().spell(replay_.group().globalId(wave_, lane)); };
  for (u32 first = 0, last = 0; first < count; first = ++last) {
    while (last + 1 < count && isActive(last + 1) == isActive(first)) ++last;
    say(first == last
            ? cat("lane ", first, ", work-item ", itemOf(first))
            : cat("lanes ", first, " to ", last, ", work-items ", itemOf(first), " to ", itemOf(last)),
        isActive(first) ? ": active\n" : ": inactive\n");
  }
}

void Debugger::listFindings(Text /*rest*/) {
  if (replay_.findings().empty()) say("There are no findings so far.\n");
  for (const Finding& finding : replay_.findings())
    say(subject_.describe(subject_.module.describe(finding, subject_.launch.grid)));
}

}  // namespace lockstep::debug
