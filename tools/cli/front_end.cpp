#include "tools/cli/front_end.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <filesystem>

#include "jit/support/strings.h"
#include "tools/cli/io.h"

namespace lockstep::cli {
namespace {

namespace fs = std::filesystem;

/// The `name-N` on the PATH with the highest N, or else `name`.
std::string newestVersion(const std::string& name) {
  const char* variable = std::getenv("PATH");
  const std::string prefix = name + '-';
  std::string newest = name;
  unsigned highest = 0;
  for (std::string_view rest = variable ? variable : ""; !rest.empty();) {
    const std::string_view folder = rest.substr(0, rest.find(':'));
    rest.remove_prefix(std::min(folder.size() + 1, rest.size()));
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
      const std::string file = entry.path().filename();
      if (!file.starts_with(prefix)) continue;
      unsigned version = 0;
      const char* end = file.data() + file.size();
      if (std::from_chars(file.data() + prefix.size(), end, version).ptr != end || version <= highest ||
          access(entry.path().c_str(), X_OK) != 0) {
        continue;
      }
      highest = version;
      newest = file;
    }
  }
  return newest;
}

}  // namespace

bool needsFrontEnd(const std::string& path) { return path.ends_with(".c") || path.ends_with(".bc"); }

Result<std::string> runFrontEnd(const std::string& path) {
  if (access(path.c_str(), R_OK) != 0) return fileError(path, "read", std::strerror(errno));
  const bool isC = path.ends_with(".c");
  const std::string_view action = isC ? "read C" : "read bitcode";
  // To those programs, - starts a flag and @ names a file of flags.
  std::vector<std::string> words{newestVersion(isC ? "clang" : "llvm-dis"),
                                 cat(path[0] == '-' || path[0] == '@' ? "./" : "", path), "-o", "-"};
  if (isC) words.insert(words.end(), {"-O2", "-S", "-emit-llvm"});
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return fileError(path, action, std::strerror(errno));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  pid_t child = 0;
  const int fault = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  Result<std::string> text = readAndClose(fdopen(ends[0], "rb"), path);
  if (fault == ENOENT) {
    return fileError(path, action,
                     cat("that needs ", words[0], ", which is not on the PATH; install the package ",
                         isC ? "clang" : "llvm"));
  }
  if (fault != 0) return fileError(path, action, cat(words[0], " does not start: ", std::strerror(fault)));
  int status = 0;
  if (waitpid(child, &status, 0) != child || status != 0)
    return fileError(path, action, words[0] + " failed");
  return text;
}

}  // namespace lockstep::cli
