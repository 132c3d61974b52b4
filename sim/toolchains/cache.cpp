#include "sim/toolchains/cache.h"

#include <sys/stat.h>

#include "jit/support/file_cache.h"
#include "jit/support/strings.h"

namespace lockstep::sim {
namespace {

namespace fs = std::filesystem;

constexpr u64 kMaxCacheBytes = u64{512} << 20;
constexpr u64 kUnlimitedMemory = 0;

std::string stampOf(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0
             ? cat(status.st_size, '@', status.st_mtim.tv_sec, '.', status.st_mtim.tv_nsec)
             : "";
}

std::string keyOf(const std::vector<std::string>& words) {
  std::string key;
  const char* path = std::getenv("PATH");
  for (const std::string_view folder : split(path ? path : "", ":"))
    key += stampOf(cat(folder, '/', words[0]));
  for (const std::string& word : words)
    append(key, '\0', word, word.starts_with('/') && word != kAttachmentPath ? stampOf(word) : "");
  return key;
}

}  // namespace

fs::path cacheFolder() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  if (cache != nullptr && *cache != 0) return fs::absolute(cache) / "lockstep";
  return home == nullptr ? fs::path() : fs::path(home) / ".cache/lockstep";
}

Result<Finished> runCached(const std::vector<std::string>& words, std::string_view input,
                           std::string_view attachment, std::string_view context) {
  const fs::path folder = cacheFolder();
  if (folder.empty()) return runCommand(words, input, 0, kUnlimitedMemory, attachment);
  const std::string command = keyOf(words);
  const CacheEntry entry(folder / "builds", {command, input, attachment, context});
  if (const std::optional<std::string> known = entry.find()) {
    const std::size_t end = known->find('\0');
    return Finished{.succeeded = true, .output = known->substr(end + 1), .messages = known->substr(0, end)};
  }
  Result<Finished> finished = runCommand(words, input, 0, kUnlimitedMemory, attachment);
  if (finished && finished->succeeded && finished->messages.find('\0') == std::string::npos)
    entry.store(cat(finished->messages, '\0', finished->output), kMaxCacheBytes);
  return finished;
}

}  // namespace lockstep::sim
