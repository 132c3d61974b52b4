#include "jit/support/failure.h"
#include "sim/values/parser.h"
#include "tools/debug/debugger.h"
#include "tools/debug/words.h"

namespace lockstep::debug {
namespace {

constexpr std::string_view kExpressions = R"(Expressions are C's, and are evaluated for each lane.
  Registers   GCN: $v3, $s4, $v[0:1], $s[4:5], $vcc, $scc, $m0. R600: $T1.X, $PV.X, $PS, $AR, $pred.
              Both: $exec, $pc. The $ may be left out. $v3[5] is one lane's.
  Ids         gid, lid and group, with .x, .y or .z; wave; lane; get_global_id(0), threadIdx.x and their kin.
  Arguments   By name, or as %0 where an object has none.
  Variables   The source's, as in p->items[2].x, with the members of this and the constants of enumerations.
  Memory      out[3], *out, &out[3], and out[0]@8 for eight elements. local[2] and private[2] count words
              from the start of those memories. A cast gives a type, as in *(local float*)64.
  Floats      A register is a float beside a float, as in $v3 > 0.5. as_float(x) and as_int(x) keep the bits.
)";

constexpr std::string_view kPlaces = R"(A place is one of:
  12, k.cl:12            A line, or the next that has code.
  reduce                 A function's start.
  *reduce+0x1c, *$pc+8   An instruction.
)";

/// A command's name, and then its abbreviations.
std::vector<std::string> wordsOf(std::string_view names) {
  std::vector<std::string> words;
  while (!names.empty()) words.emplace_back(takeWord(names));
  return words;
}

}  // namespace

std::span<const Debugger::Command> Debugger::commands() {
  using D = Debugger;
  static constexpr Command kCommands[] = {
      {"run r", &D::run, "", "Run from the start, with the buffers as they were given."},
      {"start starti", &D::start, "", "Go back to the first instruction of the launch."},
      {"continue c", &D::resume, "[N]",
       "Run to a breakpoint, a finding or the end.\nWith N, pass this breakpoint N - 1 times.", true},
      {"step s", &D::step, "[N]",
       "Run the wave to its next line.\nOther waves run when it is their turn, and pass their breakpoints.",
       true},
      {"next n", &D::next, "[N]", "As step, but through calls.", true},
      {"stepi si", &D::stepInstruction, "[N]", "Run one instruction of the wave, or one bundle.", true},
      {"nexti ni", &D::nextInstruction, "[N]", "As stepi, but through calls.", true},
      {"finish fin", &D::finish, "", "Run until the function returns.", true},
      {"until u advance", &D::until, "[PLACE]",
       "Run the wave to a place, or to a later line as out of a loop.", true},
      {"reverse-continue rc", &D::reverseResume, "",
       "Go back to the last breakpoint, watched access or finding.\nIt stops before the access.", true},
      {"reverse-step rs", &D::reverseStep, "[N]", "Go back to the wave's last line.", true},
      {"reverse-next rn", &D::reverseNext, "[N]", "As reverse-step, but through calls.", true},
      {"reverse-stepi rsi", &D::reverseStepInstruction, "[N]", "Take back one instruction of the wave.",
       true},
      {"reverse-nexti rni", &D::reverseNextInstruction, "[N]", "As reverse-stepi, but through calls.", true},
      {"break b", &D::breakAt, "[PLACE] [if CONDITION]",
       "Stop where a wave arrives with an active lane that meets the condition.\nWith only a condition, stop "
       "wherever it becomes true, as in 'break if gid == 70'.\nSee 'help places' and 'help expressions'."},
      {"tbreak tb", &D::breakOnce, "[PLACE] [if CONDITION]", "As break, but only once."},
      {"watch wa", &D::watchWrites, "MEMORY [if CONDITION]",
       "Stop after a store changes it, as in 'watch out[3]' or 'watch out[0]@8'.\nThe condition is for the "
       "work-item that stores. Local memory is watched in every group."},
      {"rwatch", &D::watchReads, "MEMORY [if CONDITION]", "Stop after it is read."},
      {"awatch", &D::watchAccesses, "MEMORY [if CONDITION]", "Stop after it is read or written."},
      {"condition", &D::condition, "N [CONDITION]", "Give a breakpoint a condition, or take it away."},
      {"ignore", &D::ignore, "N COUNT", "Pass a breakpoint so many times."},
      {"delete d", &D::remove, "[N...]", "Delete these breakpoints, or all."},
      {"clear", &D::clear, "[PLACE]", "Delete the breakpoints at a place."},
      {"disable dis disa", &D::disable, "[N...]", "Switch these breakpoints off, or all."},
      {"enable en", &D::enable, "[N...]", "Switch them on again."},
      {"group", &D::selectGroup, "[X[,Y[,Z]]]",
       "Select a work-group.\nGroups run one after the other, so this goes forwards or back to its start."},
      {"wave thread t", &D::selectWave, "[N]", "Select a wave of the group. They count from 0."},
      {"lane", &D::selectLane, "[N]", "Select a lane of the wave."},
      {"item work-item", &D::selectItem, "[X[,Y[,Z]]]", "Select the group, wave and lane of a global id."},
      {"print p", &D::print, "[/F] EXPRESSION",
       "Print a value, across the lanes if they differ.\nF is d, u, x, o, t (binary), c, or f to take the "
       "bits for a float.\nInactive lanes are in parentheses. See 'help expressions'."},
      {"whatis", &D::whatIs, "EXPRESSION", "Print a value's type."},
      {"ptype", &D::printType, "EXPRESSION", "The same, with a struct's members."},
      {"x", &D::examine, "[/NFU] ADDRESS",
       "Print N units of memory.\nF is as for print, or i for instructions. U is b, h, w or g, for 1, 2, 4 "
       "or 8 bytes."},
      {"display", &D::display, "[/F] [EXPRESSION]", "Print a value at every stop."},
      {"undisplay", &D::undisplay, "[N...]", "End these displays, or all."},
      {"list l", &D::list, "[PLACE | FIRST,LAST]", "Print source lines, and then the next ten.", true},
      {"disassemble disas", &D::disassemble, "[/s] [PLACE | START,END | START,+BYTES]",
       "Print the instructions of a function, a line or a range.\n/s puts the source between them."},
      {"backtrace bt where", &D::backtrace, "", "Print the wave's calls."},
      {"frame f", &D::frame, "[N]",
       "Select a call, counting from 0 for the innermost, or print where the selected one stands."},
      {"up", &D::up, "[N]", "Select the caller.", true},
      {"down dow", &D::down, "[N]", "Select the callee.", true},
      {"info i", &D::info, "TOPIC", "List breakpoints, registers, waves, lanes, args, locals or findings."},
      {"echo", &D::echo, "TEXT", "Print the text, in which \\n ends a line."},
      {"set", &D::set, "SETTING ...",
       "Accept gdb's pagination, confirm, width and height, which change nothing."},
      {"help h", &D::help, "[COMMAND | expressions | places]", "Explain a command."},
      {"quit q exit", &D::quit, "", "Leave, with status 1 if there was a finding."},
  };
  return kCommands;
}

std::span<const Debugger::Command> Debugger::infoCommands() {
  using D = Debugger;
  static constexpr Command kCommands[] = {
      {"breakpoints watchpoints", &D::listBreakpoints, "", "The breakpoints and watchpoints."},
      {"registers r all-registers", &D::listRegisters, "[REGISTER...]",
       "The selected lane's registers, as bits, integers and floats."},
      {"waves w threads t", &D::listWaves, "", "Where each wave of the group stands."},
      {"lanes l exec", &D::listLanes, "", "The active lanes and their work-items."},
      {"args", &D::listArguments, "", "The selected call's arguments, for the selected work-item."},
      {"locals", &D::listLocals, "", "Its variables."},
      {"variables", &D::listVariables, "", "The arrays and globals that lie in memory, by their symbols."},
      {"frame line source", &D::frame, "", "Where the wave stands."},
      {"findings f", &D::listFindings, "", "What the checks have found so far."},
      {"display", &D::display, "", "The values that are printed at every stop."},
  };
  return kCommands;
}

const Debugger::Command& Debugger::find(std::span<const Command> table, Text word, Text kind) {
  std::vector<std::string> all;
  std::string meant;
  std::vector<const Command*> matches;
  for (const Command& command : table) {
    const std::vector<std::string> names = wordsOf(command.names);
    if (std::ranges::count(names, word) != 0) return command;
    all.push_back(names[0]);
    if (std::ranges::none_of(names, [&](const std::string& name) { return name.starts_with(word); }))
      continue;
    matches.push_back(&command);
    append(meant, meant.empty() ? "" : ", ", names[0]);
  }
  if (matches.size() > 1) badInput("the ", kind, " '", word, "' is ambiguous: ", meant);
  if (!matches.empty()) return *matches[0];
  const std::string hint = values::suggestion(word, all);
  badInput("there is no ", kind, " '", word, '\'', hint.empty() ? "; try 'help'" : hint);
}

void Debugger::execute(Text line) {
  const std::string text(trimmed(line).empty() ? repeated_ : trimmed(line));
  repeated_.clear();
  if (text.empty() || text[0] == '#') return;
  Text rest = text;
  const Text word = takeWord(rest, " \t/*$");
  if (word.empty()) badInput("a line starts with a command; try 'print ", text, '\'');
  const Command& command = find(commands(), word, "command");
  (this->*command.run)(rest);
  if (command.repeats) repeated_ = command.run == &Debugger::list ? word : text;
}

std::vector<std::string> Debugger::completions(Text line) const {
  const std::size_t start = line.find_last_of(" \t*&([") + 1;
  const Text before = trimmed(line.substr(0, start));
  const bool isInfo = !before.empty() && Text("info").starts_with(before);
  std::vector<std::string> words;
  if (before.empty() || before == "help" || isInfo) {
    for (const Command& command : isInfo ? infoCommands() : commands())
      words.push_back(wordsOf(command.names)[0]);
  } else {
    for (const sim::LaunchArgument& argument : subject_.launch.arguments)
      words.push_back(argument.name.substr(1));
  }
  std::erase_if(words, [&](const std::string& word) { return !word.starts_with(line.substr(start)); });
  for (std::string& word : words) word.erase(0, line.size() - start);
  return words;
}

void Debugger::help(Text topic) {
  const auto summarise = [](std::span<const Command> table, Text prefix) {
    for (const Command& command : table) {
      const std::vector<std::string> names = wordsOf(command.names);
      const bool hasShort = prefix.empty() && names.size() > 1;
      say("  ", padded(cat(prefix, names[0], hasShort ? ", " + names[1] : ""), -22),
          command.help.substr(0, command.help.find('\n')), '\n');
    }
  };
  if (topic == "expressions") return say(kExpressions);
  if (topic == "places") return say(kPlaces);
  if (topic.empty()) {
    summarise(commands(), "");
    return say("A prefix will do for a name, and an empty line repeats a step. Ctrl-C stops a run.\n",
               "See also 'help COMMAND', 'help expressions' and 'help places'.\n");
  }
  const Command& command = find(commands(), takeWord(topic), "command");
  if (command.run == &Debugger::info) return summarise(infoCommands(), "info ");
  const std::vector<std::string> names = wordsOf(command.names);
  say(names[0], command.usage.empty() ? "" : " ", command.usage, '\n', command.help, '\n');
  if (names.size() > 1) say("Also written:", command.names.substr(names[0].size()), '\n');
}

void Debugger::info(Text rest) {
  if (rest.empty()) return help("info");
  const Command& command = find(infoCommands(), takeWord(rest), "topic");
  if (command.usage.empty()) expectNothing(rest);
  (this->*command.run)(rest);
}

// The table holds members.
// NOLINTNEXTLINE(readability-convert-member-functions-to-static)
void Debugger::echo(Text rest) {
  std::string text(rest);
  for (std::size_t at = 0; (at = text.find("\\n", at)) != std::string::npos;) text.replace(at, 2, "\n");
  say(text, text.ends_with('\n') ? "" : "\n");
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static)
void Debugger::set(Text rest) {
  const Text setting = takeWord(rest);
  if (setting != "pagination" && setting != "confirm" && setting != "width" && setting != "height")
    badInput("nothing can be set in a run that is replayed");
}

void Debugger::quit(Text rest) {
  expectNothing(rest);
  isDone_ = true;
}

}  // namespace lockstep::debug
