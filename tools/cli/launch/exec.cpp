// The program runs as a child, with Lockstep's HIP and OpenCL libraries first in its search paths.
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "sim/device/suppressions.h"
#include "sim/host/settings.h"
#include "tools/cli/commands.h"
#include "tools/cli/io.h"
#include "tools/cli/launch/needed_libraries.h"

namespace lockstep::cli {
namespace {

namespace fs = std::filesystem;
using sim::host::Settings;

constexpr int kSignalStatus = 128;

volatile pid_t child = 0;

/// Beside the command in a build folder, and else where the package put them.
fs::path libraryFolder() {
  const fs::path own = fs::read_symlink("/proc/self/exe").parent_path();
  for (const fs::path& folder : {own / "gpu", own / LOCKSTEP_GPU_FOLDER}) {
    if (fs::exists(folder)) return fs::canonical(folder);
  }
  badInput("the HIP and OpenCL libraries are not in ",
           (own / LOCKSTEP_GPU_FOLDER).lexically_normal().string());
}

void prepend(const char* name, const std::string& path) {
  const char* old = std::getenv(name);
  setenv(name, (old != nullptr && *old != 0 ? cat(path, ':', old) : path).c_str(), 1);
}

void redirectLibraries(const std::string& program) {
  const fs::path folder = libraryFolder();
  prepend("LD_LIBRARY_PATH", folder);
  setenv("OCL_ICD_VENDORS", folder.c_str(), 1);
  unsetenv("OCL_ICD_FILENAMES");
  // A program's own RPATH comes before that search path, but a library that is loaded already beats both.
  for (const std::string& name : librariesBehindRpath(program)) {
    if (name.find('/') == std::string::npos && fs::exists(folder / name))
      prepend("LD_PRELOAD", folder / name);
  }
}

Settings settingsOf(const ExecArguments& arguments) {
  Settings settings{.target = arguments.target.empty() ? nullptr : targetNamed(arguments.target),
                    .checks = arguments.check || arguments.debug || arguments.checkLeaks,
                    .checksLeaks = arguments.checkLeaks,
                    .debugs = arguments.debug,
                    .profiles = arguments.profile,
                    .seed = arguments.scheduleSeed,
                    .threads = arguments.jobs};
  if (!arguments.target.empty() && (!settings.target || !settings.target->isGpu()))
    badInput("exec takes a GPU, not ", arguments.target, "; see lockstep targets");
  if (!arguments.suppress.empty()) {
    // The program must not start with a file that is wrong.
    static_cast<void>(sim::device::Suppressions(arguments.suppress));
    settings.suppressions = fs::absolute(arguments.suppress);
  }
  if (!arguments.findings.empty()) {
    if (arguments.findings == "-")
      badInput("--findings needs a file, since standard output is the program's");
    for (const std::string& input : {arguments.suppress, arguments.words[0]})
      protectInput(input, arguments.findings);
    writeOutput(arguments.findings, "");
    settings.findings = fs::absolute(arguments.findings);
  }
  return settings;
}

/// Gives the status as a shell would.
int runProgram(std::vector<std::string> words) {
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  // The terminal sends these two to the program as well.
  for (const int signal : {SIGINT, SIGQUIT}) {
    if (std::signal(signal, [](int) {}) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  pid_t started = 0;
  if (const int fault = posix_spawnp(&started, argv[0], nullptr, nullptr, argv.data(), environ))
    badInput("cannot run ", words[0], ": ", std::strerror(fault));
  child = started;
  for (const int signal : {SIGTERM, SIGHUP}) std::signal(signal, [](int given) { kill(child, given); });
  int status = 0;
  while (waitpid(started, &status, 0) < 0 && errno == EINTR) continue;
  if (!WIFSIGNALED(status)) return WEXITSTATUS(status);
  printError(cat("lockstep: ", words[0], " has ended with a signal: ", strsignal(WTERMSIG(status)), '\n'));
  return kSignalStatus + WTERMSIG(status);
}

}  // namespace

int exec(const ExecArguments& arguments) {
  if (arguments.words.empty()) badInput("exec needs a program, as in: lockstep exec --check -- ./my_program");
  Settings settings = settingsOf(arguments);
  // It has no name to leave behind, and every descendant can still open it.
  const int tally = memfd_create("lockstep", MFD_CLOEXEC);
  settings.tally = cat("/proc/", getpid(), "/fd/", tally);
  settings.putInEnvironment();
  redirectLibraries(arguments.words[0]);
  const int status = runProgram(arguments.words);
  const std::string marks = orThrow(readAndClose(fdopen(tally, "rb"), settings.tally));
  const u64 reported = std::ranges::count(marks, Settings::kReported);
  if (!marks.empty()) printError(summaryOf(reported, marks.size() - reported));
  return status == 0 && reported != 0 ? kExitFinding : status;
}

std::string summaryOf(u64 findings, u64 suppressed) {
  return cat("lockstep: ", findings, findings == 1 ? " finding" : " findings",
             suppressed == 0 ? "" : cat(", and ", suppressed, " suppressed"), '\n');
}

}  // namespace lockstep::cli
