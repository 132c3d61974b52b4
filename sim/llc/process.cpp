#include "sim/llc/process.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "jit/support/strings.h"

namespace lockstep::llc {
namespace {

constexpr rlim_t kMaxBytes = rlim_t{4} << 30;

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

  const int file = memfd_create("llc", MFD_CLOEXEC);
};

}  // namespace

Result<Finished> runProgram(std::vector<std::string> words, std::string_view input, unsigned seconds) {
  const auto refused = [&](int cause) {
    return Error(Error::Kind::System, cat("cannot run ", words[0], ": ", std::strerror(cause)));
  };
  const std::array<Stream, 3> streams;
  if (pwrite(streams[0].file, input.data(), input.size(), 0) != std::ssize(input)) return refused(errno);
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  // Naming the frames of a crash takes llc longer than all else.
  std::string quickCrashes = "LLVM_DISABLE_SYMBOLIZATION=1";
  std::vector environment{quickCrashes.data()};
  for (char** entry = environ; environment.emplace_back(*entry) != nullptr;) ++entry;

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < 3; ++i) posix_spawn_file_actions_adddup2(&actions, streams[i].file, i);
  pid_t child = 0;
  const int fault = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environment.data());
  posix_spawn_file_actions_destroy(&actions);
  if (fault != 0) return refused(fault);
  for (const auto& [resource, limit] :
       {std::pair{RLIMIT_CPU, rlim_t{seconds}}, {RLIMIT_AS, kMaxBytes}, {RLIMIT_CORE, 0}}) {
    const rlimit both{limit, limit};
    prlimit(child, resource, &both, nullptr);
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  const std::string ending = !WIFSIGNALED(status)          ? cat("exit status ", WEXITSTATUS(status))
                             : WTERMSIG(status) == SIGKILL ? "no end in time"
                                                           : strsignal(WTERMSIG(status));
  return Finished{status == 0, ending, streams[1].contents(), streams[2].contents()};
}

}  // namespace lockstep::llc
