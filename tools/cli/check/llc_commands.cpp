#include "tools/cli/check/llc_commands.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <utility>

#include "jit/bitcode/bitstream.h"
#include "jit/support/strings.h"
#include "sim/toolchains/llc/user_flags.h"

namespace lockstep::cli {
namespace {

using Flag = LlcCommand::Flag;
using Words = std::vector<std::string>;

/// These change nothing in the code.
constexpr std::string_view kOutputFlags[] = {
    "fast-isel-abort", "o", "filetype", "asm-verbose", "show-mc-encoding", "asm-show-inst"};
constexpr std::string_view kFlagsWithValues[] = {"o", "mtriple", "march", "mcpu", "mattr"};
constexpr std::string_view kPartialRuns[] = {"stop-after",   "stop-before", "start-after",
                                             "start-before", "run-pass",    "passes",
                                             "help",         "help-hidden", "version"};
/// A file's own text must not have llc load, read or write anything. Such flags have one of these words.
constexpr std::string_view kFileWords[] = {"plugin", "file", "filename", "output", "dir", "directory",
                                           "path",   "view", "trace",    "save",   "dot"};

bool isAmong(std::span<const std::string_view> list, std::string_view word) {
  return std::ranges::find(list, word) != list.end();
}

/// One program of a shell's command line.
struct Invocation {
  Words words;
  std::string input;     ///< What follows `<`.
  bool isPiped = false;  ///< It reads what the one before it prints.
};

std::vector<Invocation> invocationsOf(std::string_view line) {
  std::vector<Invocation> all(1);
  std::string word;
  char quote = 0;
  char redirection = 0;
  const auto endWord = [&] {
    if (word.empty()) return;
    if (redirection == '<') all.back().input = word;
    if (std::exchange(redirection, 0) == 0) all.back().words.push_back(word);
    word.clear();
  };
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    if (quote != 0 ? c == quote : c == '"' || c == '\'') {
      quote = quote != 0 ? '\0' : c;
    } else if (quote != 0 || std::string_view(" \t<>|&;").find(c) == std::string_view::npos) {
      word += c;
    } else if (c == '<' || c == '>') {
      if (word == "1" || word == "2") word.clear();
      endWord();
      redirection = c;
    } else {
      endWord();
      const bool isDoubled = at > 0 && line[at - 1] == c;
      if (c == ' ' || c == '\t' || redirection != 0) continue;
      if (!isDoubled) all.emplace_back();
      all.back().isPiped = c == '|' && !isDoubled;
    }
  }
  endWord();
  return all;
}

bool isLlc(const std::string& word) { return word == "llc" || word == "%llc"; }

/// Whether it prints the file as it is, or as bitcode.
bool copiesFile(const Invocation& program) {
  return !program.words.empty() && (program.words[0] == "llvm-as" || program.words[0] == "cat") &&
         (program.input == "%s" || std::ranges::count(program.words, "%s") != 0);
}

std::string obstacleIn(const Flag& flag) {
  if (isAmong(kPartialRuns, flag.name))
    return cat("with -", flag.name, ", llc does not compile the whole way");
  const bool hasFileWord = std::ranges::any_of(std::views::split(flag.name, '-'), [](const auto& part) {
    return isAmong(kFileWords, std::string_view(part.begin(), part.end()));
  });
  const bool namesFile =
      hasFileWord || flag.name == "load" || flag.value.find_first_of("%/") != std::string::npos;
  return namesFile ? cat('-', flag.name, " needs another file") : "";
}

std::string tripleOf(const LlcCommand& command, const std::string& moduleTriple) {
  std::string triple = command.valueOf("mtriple");
  if (triple.empty()) triple = moduleTriple.empty() ? "x86_64-unknown-linux-gnu" : moduleTriple;
  const std::string arch = command.valueOf("march");
  return arch.empty() ? triple
                      : triple.replace(0, triple.find('-'),
                                       arch == "x86-64" ? "x86_64"
                                       : arch == "x86"  ? "i686"
                                                        : arch);
}

/// `words` follow `llc`.
LlcCommand commandOf(std::span<const std::string> words, const std::string& moduleTriple) {
  LlcCommand command;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (word == "-" || word == "%s") continue;
    if (!word.starts_with('-')) {
      command.obstacle = cat("llc is given ", word);
      continue;
    }
    Flag flag{std::string(llc::nameOfFlag(word))};
    flag.value = word.substr(word.find(flag.name) + flag.name.size());
    const bool isApart =
        flag.value.empty() && i + 1 < words.size() &&
        (isAmong(kFlagsWithValues, flag.name) || (!words[i + 1].starts_with('-') && words[i + 1] != "%s"));
    flag.value = isApart ? words[++i] : flag.value.substr(flag.value.starts_with('=') ? 1 : 0);
    if (isAmong(kOutputFlags, flag.name)) continue;
    if (std::string why = obstacleIn(flag); !why.empty()) command.obstacle = std::move(why);
    command.flags.push_back(std::move(flag));
  }
  command.triple = tripleOf(command, moduleTriple);
  std::erase_if(command.flags,
                [](const Flag& flag) { return flag.name == "mtriple" || flag.name == "march"; });
  return command;
}

std::optional<LlcCommand> commandOn(std::string_view line, const std::string& moduleTriple) {
  const std::vector<Invocation> programs = invocationsOf(line);
  std::optional<LlcCommand> command;
  for (std::size_t i = 0; i < programs.size(); ++i) {
    const auto& [words, input, isPiped] = programs[i];
    const auto name = std::ranges::find_if(words, isLlc);
    if (name == words.end()) continue;
    const bool isSecond = command.has_value();
    command = commandOf({name + 1, words.end()}, moduleTriple);
    if (isSecond) command->obstacle = "the line runs llc more than once";
    if (isPiped ? !copiesFile(programs[i - 1]) : !input.empty() && input != "%s")
      command->obstacle = "llc reads what another program makes of the file";
    if (words[0] == "not") command->obstacle = "the line expects llc to fail";
  }
  return command;
}

}  // namespace

std::string LlcCommand::valueOf(std::string_view name) const {
  const auto found = std::ranges::find(flags.rbegin(), flags.rend(), name, &Flag::name);
  return found == flags.rend() ? "" : found->value;
}

std::vector<LlcCommand> llcCommandsIn(std::string_view text, const std::string& moduleTriple) {
  constexpr std::string_view kMark = "RUN:";
  if (bitcode::isBitcode(text)) return {};
  std::vector<LlcCommand> commands;
  std::string whole;
  u32 first = 0;
  u32 number = 0;
  for (const auto part : std::views::split(text, text.find('\n') == std::string_view::npos ? '\r' : '\n')) {
    const std::string_view line(part.begin(), part.end());
    ++number;
    const std::size_t mark = line.find(kMark);
    if (mark == std::string_view::npos || line.find(';') > mark) continue;
    if (whole.empty()) first = number;
    whole += line.substr(0, line.find_last_not_of(" \t\r") + 1).substr(mark + kMark.size());
    if (whole.ends_with('\\')) {
      whole.back() = ' ';
    } else if (std::optional<LlcCommand> command = commandOn(std::exchange(whole, ""), moduleTriple)) {
      commands.emplace_back(*std::move(command)).line = first;
    }
  }
  return commands;
}

}  // namespace lockstep::cli
