// A keeper process stands between this one and the program. It leads a process group, learns of this
// process's death by a signal, and always ends by killing its group. So even a wrapper script's children go.
#include "sim/toolchains/process.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "jit/support/strings.h"

namespace lockstep::sim {
namespace {

/// A program that only waits uses no processor time. A busy machine must not look like that.
constexpr time_t kWaitingFactor = 12;

/// A file in memory, so that neither side waits for the other as on a pipe.
class Stream {
 public:
  Stream() = default;
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() { close(file); }

  std::string contents() const {
    std::string bytes(std::max<off_t>(lseek(file, 0, SEEK_END), 0), '\0');
    bytes.resize(std::max<ssize_t>(pread(file, bytes.data(), bytes.size(), 0), 0));
    return bytes;
  }

  const int file = memfd_create("lockstep", MFD_CLOEXEC);
};

/// What the keeper tells.
struct Fate {
  int fault = 0;  ///< Why the program did not start.
  int status = SIGKILL;
};

void limit(pid_t program, unsigned seconds, rlim_t bytes) {
  for (const auto& [resource, most] : {std::pair{RLIMIT_CPU, rlim_t{seconds}},
                                       {RLIMIT_AS, bytes},
                                       {RLIMIT_FSIZE, bytes / 4},
                                       {RLIMIT_CORE, 0}}) {
    const rlimit both{most, most};
    prlimit(program, resource, &both, nullptr);
  }
}

/// Waits for the program, and gives up if the parent dies or the time runs out.
Fate keep(pid_t parent, char** argv, char** environment, const posix_spawn_file_actions_t& actions,
          unsigned seconds, rlim_t bytes) {
  sigset_t awaited;
  sigemptyset(&awaited);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &awaited);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  sigaddset(&awaited, SIGCHLD);
  sigaddset(&awaited, SIGTERM);
  sigprocmask(SIG_BLOCK, &awaited, nullptr);
  std::signal(SIGCHLD, SIG_DFL);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (setpgid(0, 0) != 0 || getppid() != parent) return {ESRCH};

  pid_t program = 0;
  Fate fate{posix_spawnp(&program, argv[0], &actions, &attributes, argv, environment)};
  if (fate.fault != 0) return fate;
  if (seconds != 0) limit(program, seconds, bytes);
  const timespec patience{kWaitingFactor * seconds, 0};
  while (waitpid(program, &fate.status, WNOHANG) == 0) {
    const int signal = sigtimedwait(&awaited, nullptr, seconds != 0 ? &patience : nullptr);
    if (signal == SIGTERM || (signal < 0 && errno != EINTR)) kill(program, SIGKILL);
  }
  return fate;
}

}  // namespace

std::string newestVersion(const std::string& name, unsigned preferred) {
  const char* variable = std::getenv("PATH");
  const std::string prefix = name + '-';
  std::string newest = name;
  unsigned highest = 0;
  for (std::string_view rest = variable ? variable : ""; !rest.empty();) {
    const std::string_view folder = rest.substr(0, rest.find(':'));
    rest.remove_prefix(std::min(folder.size() + 1, rest.size()));
    std::error_code ignored;
    for (const std::filesystem::directory_entry& entry :
         std::filesystem::directory_iterator(folder, ignored)) {
      const std::string file = entry.path().filename();
      if (!file.starts_with(prefix)) continue;
      unsigned version = 0;
      const char* end = file.data() + file.size();
      if (std::from_chars(file.data() + prefix.size(), end, version).ptr != end ||
          access(entry.path().c_str(), X_OK) != 0) {
        continue;
      }
      if (version == preferred && preferred != 0) return file;
      if (version <= highest) continue;
      highest = version;
      newest = file;
    }
  }
  return newest;
}

Result<Finished> runCommand(std::vector<std::string> words, std::string_view input, unsigned seconds,
                            std::uint64_t bytes, std::string_view attachment) {
  const auto refused = [&](int cause) {
    const bool isMissing = cause == ENOENT && words[0].find('/') == std::string::npos;
    return Error(Error::Kind::System, cat("cannot run ", words[0], ": ",
                                          isMissing ? "it is not on the PATH" : std::strerror(cause)));
  };
  const std::array<Stream, 4> streams;
  const Stream told;
  if (pwrite(streams[0].file, input.data(), input.size(), 0) != std::ssize(input) ||
      pwrite(streams[3].file, attachment.data(), attachment.size(), 0) != std::ssize(attachment))
    return refused(errno);
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  // Naming the frames of a crash takes LLVM's programs longer than all else.
  std::string quickCrashes = "LLVM_DISABLE_SYMBOLIZATION=1";
  std::vector environment{quickCrashes.data()};
  for (char** entry = environ; environment.emplace_back(*entry) != nullptr;) ++entry;

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < 4; ++i) posix_spawn_file_actions_adddup2(&actions, streams[i].file, i);
  const pid_t parent = getpid();
  const pid_t keeper = fork();
  if (keeper == 0) {
    const Fate fate = keep(parent, argv.data(), environment.data(), actions, seconds, bytes);
    const bool hasTold = write(told.file, &fate, sizeof fate) == sizeof fate;
    kill(-getpid(), SIGKILL);
    _exit(hasTold ? 0 : 1);
  }
  Fate fate{keeper < 0 ? errno : EIO};
  posix_spawn_file_actions_destroy(&actions);
  while (keeper > 0 && waitpid(keeper, nullptr, 0) < 0 && errno == EINTR) continue;
  if (pread(told.file, &fate, sizeof fate, 0) != sizeof fate || fate.fault != 0) return refused(fate.fault);
  const std::string ending = !WIFSIGNALED(fate.status) ? cat("exit status ", WEXITSTATUS(fate.status))
                             : WTERMSIG(fate.status) == SIGKILL ? "no end in time"
                                                                : strsignal(WTERMSIG(fate.status));
  return Finished{fate.status == 0, ending, streams[1].contents(), streams[2].contents()};
}

}  // namespace lockstep::sim
