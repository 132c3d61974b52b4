#pragma once

#include <set>

#include "tools/debug/navigator.h"

namespace lockstep::debug {

/// Carries out commands, and answers on standard output. A bad one throws a Failure.
class Debugger {
 public:
  /// It starts before the first instruction of the launch.
  Debugger(const Subject& subject, const volatile std::sig_atomic_t& interrupt);

  void greet();
  /// An empty line repeats the last command, if that makes sense.
  void execute(std::string_view line);
  /// The commands, topics or arguments that can end the line.
  std::vector<std::string> completions(std::string_view line) const;

  // A debugger lasts for one launch. These four carry a conversation on to a program's next.
  /// The commands that set its breakpoints. Watchpoints end with their launch.
  std::vector<std::string> breakpointCommands();
  /// Obeys those that apply to this module in silence, and keeps the others. Whether any applied.
  bool adoptBreakpoints(std::span<const std::string> commands);
  /// Runs from the start, and says nothing unless something stops it. Whether something did.
  bool runUntilStop();
  /// Whether the user wants the program to go on, with the debugger.
  bool isResumed() const { return isResumed_; }

  bool isDone() const { return isDone_; }
  bool hasFoundFault() const { return hasFault_ || !replay_.findings().empty(); }

 private:
  using Text = std::string_view;

  struct Command {
    /// The first is the name. The others, after spaces, are abbreviations that beat any other prefix.
    Text names;
    void (Debugger::*run)(Text);
    Text usage;
    Text help;
    bool repeats = false;
  };
  struct Display {
    u32 number;
    char format;
    std::string text;
    Expression expression;
  };
  /// As in `/8xw`.
  struct Format {
    u64 count = 0;
    char letter = 0;
    u8 bytes = 0;
  };
  enum class Stride : u8 { Instruction, OverCall, Line, LineOverCall };

  // commands.cpp
  static std::span<const Command> commands();
  static std::span<const Command> infoCommands();
  static const Command& find(std::span<const Command> table, Text word, Text kind);
  void help(Text topic);
  void info(Text rest);
  void echo(Text rest);
  void set(Text rest);
  void quit(Text rest);

  // debugger.cpp
  void introduce() const;
  View view() const { return {replay_, wave_, lane_}; }
  Scope scope() const;
  Expression parse(Text text) const { return parseExpression(text, replay_, scope()); }
  /// A whole number. Without any text it is 1.
  u64 countIn(Text text, u64 least = 1) const;
  SourceLine currentLine() const;
  std::string placeOf(u64 address) const;
  std::string frameOf(u32 wave, const SourceLine& line) const;
  std::string nameOfFrame(const Frame& frame) const;
  void report(const Stop& stop, bool showsInstruction, bool isBackwards = false);
  void reportFindings(const Stop& stop);
  void reportHits(const Stop& stop);
  void reportEnd();
  void showPlace(bool showsFrame, bool showsInstruction);

  // moving.cpp
  void run(Text rest);
  void start(Text rest);
  void resume(Text rest);
  void reverseResume(Text rest);
  bool endsCleanly(const Stop& stop) const;
  Goal goalOf(Stride stride, Text count) const;
  void requireRunningWave() const;
  void step(Text rest) { stride(Stride::Line, rest); }
  void next(Text rest) { stride(Stride::LineOverCall, rest); }
  void stepInstruction(Text rest) { stride(Stride::Instruction, rest); }
  void nextInstruction(Text rest) { stride(Stride::OverCall, rest); }
  void reverseStep(Text rest) { strideBack(Stride::Line, rest); }
  void reverseNext(Text rest) { strideBack(Stride::LineOverCall, rest); }
  void reverseStepInstruction(Text rest) { strideBack(Stride::Instruction, rest); }
  void reverseNextInstruction(Text rest) { strideBack(Stride::OverCall, rest); }
  void stride(Stride stride, Text count);
  void strideBack(Stride stride, Text count);
  void finish(Text rest);
  void until(Text rest);
  sim::Extent idIn(Text text, const sim::Extent& sizes, Text what) const;
  bool travelTo(const sim::Extent& group);
  void selectGroup(Text rest);
  void selectWave(Text rest);
  void selectLane(Text rest);
  void selectItem(Text rest);

  // stopping.cpp
  Breakpoint locate(Text text) const;
  std::vector<u32> firstLinesOf(Text function) const;
  Scope scopeOf(const Breakpoint& breakpoint) const;
  u32 lineAt(Text file, u64 number) const;
  Text fileNamed(Text name) const;
  void addBreakpoint(Text rest, bool isTemporary);
  void addWatchpoint(Text rest, Breakpoint::Kind kind);
  void setCondition(Breakpoint& breakpoint, Text text) const;
  std::vector<u32> numbersIn(Text text);
  void breakAt(Text rest) { addBreakpoint(rest, false); }
  void breakOnce(Text rest) { addBreakpoint(rest, true); }
  void watchWrites(Text rest) { addWatchpoint(rest, Breakpoint::Kind::Write); }
  void watchReads(Text rest) { addWatchpoint(rest, Breakpoint::Kind::Read); }
  void watchAccesses(Text rest) { addWatchpoint(rest, Breakpoint::Kind::Access); }
  void condition(Text rest);
  void ignore(Text rest);
  void remove(Text rest);
  void clear(Text rest);
  void enable(Text rest);
  void disable(Text rest);
  void listBreakpoints(Text rest);

  // printing.cpp
  static Format takeFormat(Text& rest);
  std::string valueOf(const Expression& expression, char format) const;
  void print(Text rest);
  void whatIs(Text rest);
  void printType(Text rest);
  void examine(Text rest);
  void display(Text rest);
  void undisplay(Text rest);
  void showDisplay(const Display& display) const;
  bool listSourceVariables(bool isArguments) const;
  void listRegisters(Text rest);
  void listArguments(Text rest);
  void listLocals(Text rest);
  void listVariables(Text rest);

  // listing.cpp
  void showInstructions(std::span<const ListedStep> steps, bool showsLines) const;
  void list(Text rest);
  void disassemble(Text rest);
  void backtrace(Text rest);
  void selectFrame(i64 number);
  void frame(Text rest);
  void up(Text rest);
  void down(Text rest);
  void listWaves(Text rest);
  void listLanes(Text rest);
  void listFindings(Text rest);

  const Subject& subject_;
  const SourceMap& source_;
  Breakpoints breakpoints_;
  Replay replay_;
  Navigator navigator_;
  std::vector<Display> displays_;
  std::set<std::pair<u64, Finding::Kind>> reported_;
  std::string repeated_;
  std::vector<u32> lastHits_;

  sim::Extent group_{};
  u32 wave_ = 0;
  u32 lane_ = 0;
  u32 frame_ = 0;
  u32 shownWave_ = kNone;  // It has been seen to stop here.
  u32 stopLine_ = kNone;   // Of the breakpoint that the selected wave stands at.
  std::string function_;
  Text listedFile_;
  u32 listedUntil_ = 0;
  u32 displayCount_ = 0;
  bool hasFault_ = false;
  bool isDone_ = false;
  bool isResumed_ = false;
  bool isQuiet_ = false;
  std::vector<std::string> pending_;  // Breakpoints for other modules of the program.
};

}  // namespace lockstep::debug
