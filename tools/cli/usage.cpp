#include "tools/cli/usage.h"

#include "jit/support/strings.h"
#include "tools/cli/io.h"

namespace lockstep::cli {
namespace {

std::string roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char c : text) escaped += c == '-' ? "\\-" : c == '\\' ? "\\e" : std::string(1, c);
  return escaped;
}

std::string targetNames() {
  std::string names = "ref host";
  for (const targets::TargetSpec* target : targetsNamed({})) append(names, ' ', target->name);
  return names;
}

constexpr std::string_view kManEnding = R"(.SH VALUES
Numbers are written as in C. \fB<1, 2>\fR is a vector and \fB{1, true}\fR a struct. \fBi32[1, 2, 3]\fR,
\fBf32[0; 256]\fR, \fBf32[@x.bin]\fR and \fB@x.npy\fR are pointers to buffers, and \fBlocal[1024]\fR is GPU local
memory.
.SH EXIT STATUS
.TP
0
Nothing wrong was found.
.TP
1
A mismatch, trap, timeout, compile error or kernel finding.
.TP
2
Bad usage or bad input.
.TP
3
Nothing could be compared.
.SH NOTES
On x86\-64, code runs with your rights.
.SH SEE ALSO
The manual is installed in \fIshare/doc/lockstep\fR.
)";

/// `$choices` become the offers. With none, the shell offers files.
constexpr std::string_view kCompletionEnding = R"(  esac
  ((COMP_CWORD > 1)) || choices=$commands
  [[ $word != *,* ]] || before=${word%,*},
  COMPREPLY=($(compgen -P "$before" -W "$choices" -- "${word##*,}"))
}
complete -o default -F _lockstep lockstep
)";

}  // namespace

std::string manPage(std::span<const CommandUsage> commands, std::string_view version) {
  std::string page = cat(".TH LOCKSTEP 1 \"\" \"Lockstep ", version, R"("
.SH NAME
lockstep \- compile LLVM IR in memory, and run it on x86\-64, SPARC, MIPS, GCN and R600
.SH SYNOPSIS
.B lockstep
\fICOMMAND\fR [\fIFLAG\fR...] [\fIFILE\fR...] [\-\-] [\fIARGUMENT\fR...]
.SH COMMANDS
)");
  const auto describe = [&](const FlagUsage& flag) {
    const std::string value = flag.choices.empty() ? "VALUE" : joined(flag.choices, "|");
    append(page, ".TP\n\\fB", roff(joined(flag.names, ", ")), "\\fR",
           flag.takesValue ? cat(" \\fI", roff(value), "\\fR") : "", '\n', roff(flag.description), '\n');
  };
  for (const CommandUsage& command : commands) {
    append(page, ".SS lockstep ", command.name, '\n', roff(command.description), ".\n");
    for (const FlagUsage& operand : command.operands) describe({operand.names, operand.description});
    for (const FlagUsage& flag : command.flags) describe(flag);
  }
  return cat(page, ".SH TARGETS\n", roff(targetNames()), ".\nA list may also hold cpu, gpu and all.\n",
             kManEnding);
}

std::string completionScript(std::span<const CommandUsage> commands, std::string_view shell) {
  std::string names;
  std::string cases;
  for (const CommandUsage& command : commands) {
    append(names, ' ', command.name);
    const auto offer = [&](std::string_view pattern, std::string_view choices) {
      append(cases, "    ", command.name, "/", pattern, ") choices='", choices, "' ;;\n");
    };
    std::string flags;
    for (const FlagUsage& flag : command.flags) {
      append(flags, ' ', joined(flag.names, " "));
      const std::string choices = flag.names.back() == "--target" ? targetNames()
                                  : flag.names.back() == "--targets"
                                      ? targetNames() + " cpu gpu all run-lines"
                                      : joined(flag.choices, " ");
      for (const std::string& name : flag.names) {
        if (!choices.empty()) offer(name + "/*", choices);
      }
    }
    offer("*/-*", flags);
    for (const FlagUsage& operand : command.operands) {
      if (!operand.choices.empty()) offer("*", joined(operand.choices, " "));
    }
  }
  return cat(shell == "zsh" ? "autoload -U +X bashcompinit && bashcompinit\n" : "", R"(_lockstep() {
  local word=${COMP_WORDS[COMP_CWORD]} choices= before= commands=')",
             names, R"( --help --version'
  case ${COMP_WORDS[1]}/${COMP_WORDS[COMP_CWORD - 1]}/$word in
)",
             cases, kCompletionEnding);
}

}  // namespace lockstep::cli
