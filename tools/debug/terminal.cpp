#include "tools/debug/terminal.h"

#include <histedit.h>
#include <unistd.h>

#include <clocale>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <utility>

#include "tools/debug/debugger.h"
#include "tools/debug/words.h"

namespace lockstep::debug {
namespace {

namespace fs = std::filesystem;

constexpr int kHistoryLines = 1000;

std::array<char, 12> prompt{"(lockstep) "};
volatile std::sig_atomic_t interrupt = 0;

/// Without SA_RESTART, so that Ctrl-C also ends the reading of a line. Gives the action that it replaces.
struct sigaction catchInterrupts() {
  struct sigaction action{};
  action.sa_handler = [](int) { interrupt = 1; };
  struct sigaction previous{};
  sigaction(SIGINT, &action, &previous);
  return previous;
}

/// Empty if the user has no home.
fs::path historyFile() {
  const char* state = std::getenv("XDG_STATE_HOME");
  const char* home = std::getenv("HOME");
  if (state != nullptr && *state != 0) return fs::path(state) / "lockstep/history";
  return home == nullptr ? fs::path() : fs::path(home) / ".local/state/lockstep/history";
}

class LineEditor {
 public:
  explicit LineEditor(const Debugger& debugger) {
    std::setlocale(LC_CTYPE, "");
    editor_.reset(el_init("lockstep", stdin, stdout, stderr));
    HistEvent event;
    history(history_.get(), &event, H_SETSIZE, kHistoryLines);
    history(history_.get(), &event, H_SETUNIQUE, 1);
    history(history_.get(), &event, H_LOAD, historyFile().c_str());
    el_set(editor_.get(), EL_CLIENTDATA, &debugger);
    el_set(editor_.get(), EL_PROMPT, +[](EditLine*) { return prompt.data(); });
    el_set(editor_.get(), EL_EDITOR, "emacs");
    el_set(editor_.get(), EL_SIGNAL, 1);
    el_set(editor_.get(), EL_HIST, history, history_.get());
    el_set(editor_.get(), EL_ADDFN, "complete", "Complete a word", complete);
    el_set(editor_.get(), EL_BIND, "^I", "complete", nullptr);
    el_set(editor_.get(), EL_BIND, "^R", "em-inc-search-prev", nullptr);
    el_set(editor_.get(), EL_BIND, "^W", "ed-delete-prev-word", nullptr);
    el_set(editor_.get(), EL_BIND, "\\e[3~", "ed-delete-next-char", nullptr);
    el_source(editor_.get(), nullptr);
  }
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;
  ~LineEditor() {
    std::error_code ignored;
    fs::create_directories(historyFile().parent_path(), ignored);
    HistEvent event;
    history(history_.get(), &event, H_SAVE, historyFile().c_str());
  }

  std::optional<std::string> read() {
    for (;; say("Quit\n")) {
      interrupt = 0;
      std::fflush(stdout);
      int count = 0;
      const char* line = el_gets(editor_.get(), &count);
      if (line == nullptr && interrupt != 0) continue;
      if (line == nullptr) {
        say("quit\n");
        return std::nullopt;
      }
      std::string text(trimmed(line));
      HistEvent event;
      if (!text.empty()) history(history_.get(), &event, H_ENTER, text.c_str());
      return text;
    }
  }

 private:
  static unsigned char complete(EditLine* editor, int /*key*/) {
    const Debugger* debugger = nullptr;
    el_get(editor, EL_CLIENTDATA, &debugger);
    const LineInfo* line = el_line(editor);
    const std::string_view typed(line->buffer, line->cursor);
    const std::vector<std::string> words = debugger->completions(typed);
    if (words.empty()) return CC_ERROR;
    std::string common = words[0];
    for (const std::string& word : words) common.erase(std::ranges::mismatch(common, word).in1, common.end());
    if (words.size() == 1 && typed.find(' ') == std::string_view::npos) common += ' ';
    if (el_insertstr(editor, common.c_str()) == 0 || words.size() == 1) return CC_REFRESH;
    say('\n');
    for (const std::string& word : words) say(typed.substr(typed.rfind(' ') + 1), word, "  ");
    say('\n');
    return CC_REDISPLAY;
  }

  std::unique_ptr<History, void (*)(History*)> history_{history_init(), history_end};
  std::unique_ptr<EditLine, void (*)(EditLine*)> editor_{nullptr, el_end};
};

/// `place` comes before the message. False if the command was bad.
bool obey(Debugger& debugger, std::string_view line, const std::string& place) {
  try {
    debugger.execute(line);
    return true;
  } catch (const Failure& failure) {
    std::fflush(stdout);
    std::fputs(cat(place, "error: ", failure.error.cause, '\n').c_str(), stderr);
    return false;
  }
}

bool runScript(Debugger& debugger) {
  bool isGood = true;
  std::string line;
  for (u64 number = 1; !debugger.isDone() && std::fflush(stdout) == 0; ++number) {
    // Ctrl-C stops a run, and ends a script that is waiting for its next line.
    if (!std::getline(std::cin, line)) break;
    if (number == 1 && line.starts_with("\xef\xbb\xbf")) line.erase(0, 3);
    const std::string_view command = trimmed(line);
    if (command.empty() || command[0] == '#') continue;
    say(prompt.data(), command, '\n');
    std::fflush(stdout);
    interrupt = 0;
    isGood &= obey(debugger, command, cat("<stdin>:", number, ':', command.data() - line.data() + 1, ": "));
  }
  return isGood;
}

Ending talk(Debugger& debugger) {
  if (isatty(STDIN_FILENO) == 0) {
    const bool isGood = runScript(debugger);
    return {debugger.hasFoundFault(), !isGood};
  }
  LineEditor editor(debugger);
  while (!debugger.isDone()) {
    const std::optional<std::string> line = editor.read();
    if (!line) break;
    obey(debugger, *line, "");
  }
  return {debugger.hasFoundFault()};
}

}  // namespace

Ending converse(const Subject& subject) {
  Debugger debugger(subject, interrupt);
  catchInterrupts();
  debugger.greet();
  return talk(debugger);
}

void converse(const Subject& subject, Conversation& conversation, bool hasFinding) {
  Debugger debugger(subject, interrupt);
  const struct sigaction programs = catchInterrupts();
  const bool isFirst = !std::exchange(conversation.hasBegun, true);
  if (isFirst) debugger.greet();
  if (isFirst ||
      ((debugger.adoptBreakpoints(conversation.breakpoints) || hasFinding) && debugger.runUntilStop())) {
    talk(debugger);
    conversation.isOver = !debugger.isResumed();
    conversation.breakpoints = debugger.breakpointCommands();
  }
  sigaction(SIGINT, &programs, nullptr);
}

}  // namespace lockstep::debug
