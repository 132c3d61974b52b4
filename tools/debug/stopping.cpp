// The commands for breakpoints and watchpoints.
#include "jit/support/failure.h"
#include "tools/debug/debugger.h"
#include "tools/debug/words.h"

namespace lockstep::debug {
namespace {

using Kind = Breakpoint::Kind;

/// Splits `12 if lane == 3`. The condition is absent without an `if`.
std::pair<std::string_view, std::optional<std::string_view>> splitAtIf(std::string_view text) {
  for (std::size_t at = 0; (at = text.find("if", at)) != std::string_view::npos; ++at) {
    const std::string_view after = text.substr(at + 2);
    if ((at == 0 || text[at - 1] == ' ' || text[at - 1] == '\t') &&
        (after.empty() || after.find_first_of(" \t(") == 0))
      return {trimmed(text.substr(0, at)), trimmed(after)};
  }
  return {text, std::nullopt};
}

Breakpoint breakpointAt(const Replay& replay, u32 index) {
  const SourceLine& line = replay.sites().lines()[index];
  return {Kind::Line, index, cat(line.file, ':', line.line)};
}

}  // namespace

Debugger::Text Debugger::fileNamed(Text name) const {
  const std::span<const SourceLine> lines = replay_.sites().lines();
  if (lines.empty())
    badInput("there are no source lines; compile with -g, or give an address as in *",
             placeOf(view().state().programCounter()));
  if (name.empty()) return listedFile_.empty() ? lines[0].file : listedFile_;
  if (name.starts_with("./")) name.remove_prefix(2);
  for (const SourceLine& line : lines) {
    if (line.file == name || line.file.ends_with(cat('/', name)) || name.ends_with(cat('/', line.file)))
      return line.file;
  }
  badInput("no code comes from a file named ", name);
}

u32 Debugger::lineAt(Text file, u64 number) const {
  const std::span<const SourceLine> lines = replay_.sites().lines();
  u32 best = kNone;
  for (u32 i = 0; i < lines.size(); ++i) {
    if (lines[i].file == file && lines[i].line >= number &&
        (best == kNone || lines[i].line < lines[best].line))
      best = i;
  }
  if (best == kNone) badInput("there is no code on line ", number, " of ", file, ", or after it");
  return best;
}

/// The first line that runs of each such function that has variables or was inlined. Its arguments are set by
/// then.
std::vector<u32> Debugger::firstLinesOf(Text function) const {
  // Debug information is kept without namespaces and classes.
  if (const std::size_t last = function.substr(0, function.find('<')).rfind("::"); last != Text::npos)
    function.remove_prefix(last + 2);
  const sim::wave::DebugInfo& info = source_.debug();
  std::set<u32> seen;
  std::vector<u32> lines;
  for (const SourceMap::Function& whole : source_.functions()) {
    for (const ListedStep& step : source_.stepsOf(whole)) {
      const Site& site = replay_.sites().at(step.address());
      for (const u32 line : site.lines) {
        const SourceMap::Frame frame =
            usersFramesAt(source_, addressOf(site, replay_.sites().lines()[line], source_))[0];
        const bool isNamed =
            frame.function.substr(0, frame.function.find('<')) == function || frame.function == function;
        // A function's own start has no column.
        const bool isInBody = frame.line.column != 0 && !info.variables.empty();
        if (!isNamed || (frame.call == kNone && !isInBody)) continue;
        // Only the source's own debug information has one scope for all calls of a function.
        u32 scope = replay_.subject().module.binary().module ? frame.scope : kNone;
        while (scope != kNone && info.scopes[scope].parent != kNone) scope = info.scopes[scope].parent;
        if (seen.insert(scope).second && std::ranges::count(lines, line) == 0) lines.push_back(line);
      }
    }
  }
  return lines;
}

Scope Debugger::scopeOf(const Breakpoint& breakpoint) const {
  if (breakpoint.kind != Kind::Line && breakpoint.kind != Kind::Address) return scope();
  const auto scopeAt = [&](u64 address) {
    const SourceMap::Frame frame = usersFramesAt(source_, address)[0];
    return Scope{frame.scope, frame.line.line};
  };
  if (breakpoint.kind == Kind::Address) return scopeAt(breakpoint.place);
  // A loop's line has code outside the loop's own scope too. An inner scope comes after those around it.
  Scope innermost;
  for (const SourceMap::Function& function : source_.functions()) {
    for (const ListedStep& step : source_.stepsOf(function)) {
      const Site& site = replay_.sites().at(step.address());
      if (std::ranges::count(site.lines, breakpoint.place) == 0) continue;
      const Scope it = scopeAt(addressOf(site, replay_.sites().lines()[breakpoint.place], source_));
      if (it.scope + 1 > innermost.scope + 1) innermost = it;
    }
  }
  return innermost;
}

Breakpoint Debugger::locate(Text text) const {
  const std::size_t colon = text.rfind(':');
  const auto atLine = [&](u32 index) { return breakpointAt(replay_, index); };
  if (isNumber(text.substr(colon + 1)))
    return atLine(
        lineAt(fileNamed(colon == Text::npos ? "" : text.substr(0, colon)), countIn(text.substr(colon + 1))));
  if (const std::vector<u32> lines = text.empty() ? std::vector<u32>() : firstLinesOf(text); !lines.empty())
    return atLine(lines[0]);
  for (const SourceMap::Function& function : source_.functions()) {
    if (function.name != text && plainName(function.name) != text) continue;
    return {Kind::Address, function.address, placeOf(function.address)};
  }
  if (!text.empty() && text.find_first_of("*+$") == Text::npos && !text.starts_with("0x"))
    badInput("there is no function '", text,
             source_.debug().locations.empty() ? "'; it may have been inlined, so compile with -g"
                                               : "' with code");
  const u64 address =
      text.empty() ? view().state().programCounter() : parse(text.substr(text[0] == '*' ? 1 : 0))(view());
  const ListedStep* step = source_.stepAt(address);
  if (step == nullptr || std::ranges::count(step->parts, address, &ListedStep::Part::address) == 0)
    badInput("no instruction starts at ", placeOf(address));
  return {Kind::Address, step->address(), placeOf(step->address())};
}

void Debugger::setCondition(Breakpoint& breakpoint, Text text) const {
  breakpoint.condition = parseExpression(text, replay_, scopeOf(breakpoint));
  breakpoint.conditionText = text;
  if (breakpoint.kind == Kind::Condition) breakpoint.what = text;
}

void Debugger::addBreakpoint(Text rest, bool isTemporary) {
  const auto [place, condition] = splitAtIf(rest);
  Breakpoint breakpoint{Kind::Condition};
  try {
    if (!place.empty() || !condition) breakpoint = locate(place);
  } catch (const Failure& failure) {
    if (!subject_.isInProgram || isNumber(place)) throw;
    pending_.push_back(cat(isTemporary ? "tbreak " : "break ", rest));
    if (!isQuiet_) say("In this module, ", failure.error.cause, ". The breakpoint waits for another.\n");
    return;
  }
  std::vector<Breakpoint> all{breakpoint};
  // Each overload gets its own.
  for (const u32 line :
       breakpoint.kind == Kind::Line && !place.empty() ? firstLinesOf(place) : std::vector<u32>()) {
    if (line != breakpoint.place) all.push_back(breakpointAt(replay_, line));
  }
  for (Breakpoint& it : all) {
    if (condition) setCondition(it, *condition);
    it.isTemporary = isTemporary;
    const Breakpoint& added = breakpoints_.add(std::move(it));
    if (!isQuiet_) say(added.title(), added.kind == Kind::Condition ? " when " : " at ", added.what, '\n');
  }
}

std::vector<std::string> Debugger::breakpointCommands() {
  std::vector<std::string> commands = pending_;
  for (const Breakpoint& it : breakpoints_.all()) {
    if (it.watches() || !it.isEnabled) continue;
    commands.push_back(cat(it.isTemporary ? "tbreak " : "break ", it.kind == Kind::Address ? "*" : "",
                           it.kind == Kind::Condition ? "" : it.what,
                           it.condition ? " if " + it.conditionText : ""));
  }
  return commands;
}

bool Debugger::adoptBreakpoints(std::span<const std::string> commands) {
  isQuiet_ = true;
  for (const std::string& command : commands) {
    try {
      execute(command);
    } catch (const Failure&) {
      pending_.push_back(command);
    }
  }
  isQuiet_ = false;
  return !breakpoints_.all().empty();
}

void Debugger::addWatchpoint(Text rest, Kind kind) {
  auto [what, condition] = splitAtIf(rest);
  if (what.starts_with("-l ") || what.starts_with("-location ")) takeWord(what);
  const Expression memory = parse(what);
  const bool isBuffer = memory.home == Space::None && memory.type.isPointer() && memory.count != 0;
  if (memory.home == Space::None && !isBuffer)
    badInput("only memory can be watched, as in 'watch out[3]'; for a register, try 'break if CONDITION'");
  const auto [space, start] =
      view().resolve(isBuffer ? memory.type.pointsInto : memory.home, memory.run(view()));
  Breakpoint watchpoint{.kind = kind,
                        .place = start,
                        .what = std::string(what),
                        .space = space,
                        .element = memory.type.element(),
                        .count = std::max<u64>(memory.count, 1),
                        .wave = wave_,
                        .lane = lane_};
  const u64 size = watchpoint.count * watchpoint.element.bytes;
  view().requireWhole(watchpoint.space, watchpoint.place, size);
  for (u64 done = 0; done < size; done += watchpoint.ranges.back().second) {
    const u64 address = watchpoint.place + done;
    watchpoint.ranges.emplace_back(
        view().locate(watchpoint.space, address),
        watchpoint.space == Space::Private ? std::min(4 - address % 4, size - done) : size);
  }
  if (condition) setCondition(watchpoint, *condition);
  say(breakpoints_.add(std::move(watchpoint)).title(), ": ", what, '\n');
}

std::vector<u32> Debugger::numbersIn(Text text) {
  std::vector<u32> numbers;
  if (text.empty()) {
    for (const Breakpoint& breakpoint : breakpoints_.all()) numbers.push_back(breakpoint.number);
  }
  while (!text.empty()) {
    const Text word = takeWord(text);
    const std::size_t dash = word.find('-', 1);
    const u64 last = countIn(word.substr(dash + 1));
    for (u64 number = countIn(word.substr(0, dash)); number <= last; ++number) {
      if (std::ranges::count(numbers, number) == 0) numbers.push_back(breakpoints_.numbered(number).number);
    }
  }
  return numbers;
}

void Debugger::condition(Text rest) {
  if (rest.empty()) badInput("condition takes a breakpoint's number");
  Breakpoint& breakpoint = breakpoints_.numbered(countIn(takeWord(rest)));
  if (!rest.empty()) return setCondition(breakpoint, rest);
  if (breakpoint.kind == Kind::Condition)
    badInput("breakpoint ", breakpoint.number, " has no place; delete it instead");
  breakpoint.condition.reset();
  say(breakpoint.title(), " now has no condition.\n");
}

void Debugger::ignore(Text rest) {
  const Text number = takeWord(rest);
  if (rest.empty()) badInput("ignore takes a breakpoint's number and a count");
  Breakpoint& breakpoint = breakpoints_.numbered(countIn(number));
  breakpoint.ignores = countIn(rest, 0);
  say(breakpoint.title(), " will be passed ", breakpoint.ignores,
      breakpoint.ignores == 1 ? " time.\n" : " times.\n");
}

void Debugger::remove(Text rest) {
  for (const u32 number : numbersIn(rest)) breakpoints_.remove(number);
}

void Debugger::clear(Text rest) {
  const SourceLine here = currentLine();
  const Breakpoint place = locate(rest.empty() && here ? cat(here.file, ':', here.line) : std::string(rest));
  bool isFound = false;
  for (const u32 number : numbersIn("")) {
    if (const Breakpoint& it = breakpoints_.numbered(number);
        it.kind != place.kind || it.place != place.place)
      continue;
    breakpoints_.remove(number);
    say("Deleted breakpoint ", number, ".\n");
    isFound = true;
  }
  if (!isFound) badInput("there is no breakpoint at ", place.what);
}

void Debugger::enable(Text rest) {
  for (const u32 number : numbersIn(rest)) breakpoints_.numbered(number).isEnabled = true;
}

void Debugger::disable(Text rest) {
  for (const u32 number : numbersIn(rest)) breakpoints_.numbered(number).isEnabled = false;
}

void Debugger::listBreakpoints(Text /*rest*/) {
  if (breakpoints_.all().empty()) say("There are no breakpoints or watchpoints.\n");
  for (const Breakpoint& it : breakpoints_.all()) {
    say(it.title(), ": ", it.what,
        it.condition && it.kind != Kind::Condition ? " if " + it.conditionText : "",
        it.isEnabled ? "" : ", disabled",
        it.hits == 0 ? "" : cat(", hit ", it.hits, it.hits == 1 ? " time" : " times"),
        it.ignores == 0 ? "" : cat(", ", it.ignores, " more to pass"), '\n');
  }
}

}  // namespace lockstep::debug
