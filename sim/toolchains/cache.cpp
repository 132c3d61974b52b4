// An entry holds its whole key, so that two keys with one hash are only a miss, and a hash of its contents.
#include "sim/toolchains/cache.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "jit/support/strings.h"
#include "sim/toolchains/files.h"

namespace lockstep::sim {
namespace {

namespace fs = std::filesystem;

constexpr u64 kMaxCacheBytes = u64{512} << 20;
constexpr u64 kUnlimitedMemory = 0;
/// Listing the folder costs more than storing an entry, so only one store in so many does it.
constexpr u64 kStoresPerTrim = 32;

struct Header {
  u64 hash;
  u64 messageBytes;
};

u64 hashOf(std::string_view bytes) { return std::hash<std::string_view>()(bytes); }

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

std::optional<Finished> find(const fs::path& file, std::string_view key) {
  const Result<std::string> entry = readAndClose(std::fopen(file.c_str(), "rbe"), file);
  Header header{};
  if (!entry || entry->size() < sizeof header) return std::nullopt;
  std::memcpy(&header, entry->data(), sizeof header);
  std::string_view rest = std::string_view(*entry).substr(sizeof header);
  if (hashOf(rest) + header.messageBytes != header.hash || !rest.starts_with(key)) return std::nullopt;
  rest.remove_prefix(key.size());
  std::error_code ignored;
  fs::last_write_time(file, fs::file_time_type::clock::now(), ignored);
  return Finished{.succeeded = true,
                  .output = std::string(rest.substr(header.messageBytes)),
                  .messages = std::string(rest.substr(0, header.messageBytes))};
}

/// Removes the entries that were used longest ago.
void trim(const fs::path& folder) {
  std::error_code ignored;
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored))
    entries.emplace_back(entry.last_write_time(ignored), entry.path());
  std::ranges::sort(entries, std::greater());
  u64 total = 0;
  for (const auto& [time, path] : entries) {
    std::error_code fault;
    const u64 size = fs::file_size(path, fault);
    if (!fault && (total += size) > kMaxCacheBytes) fs::remove(path, ignored);
  }
}

void store(const fs::path& file, std::string_view key, const Finished& finished) {
  const std::string rest = cat(key, finished.messages, finished.output);
  const Header header{hashOf(rest) + finished.messages.size(), finished.messages.size()};
  const fs::path draft = cat(file.string(), '.', gettid());
  std::error_code ignored;
  fs::create_directories(file.parent_path(), ignored);
  std::ofstream(draft, std::ios::binary).write(reinterpret_cast<const char*>(&header), sizeof header) << rest;
  fs::rename(draft, file, ignored);
  if (header.hash % kStoresPerTrim == 0) trim(file.parent_path());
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
  std::string key;
  for (const std::string& part : {keyOf(words), cat(input), cat(attachment), cat(context)})
    append(key, part.size(), ':', part);
  const fs::path file = folder / "builds" / cat(Hex{hashOf(key)});
  if (std::optional<Finished> known = folder.empty() ? std::nullopt : find(file, key))
    return *std::move(known);
  Result<Finished> finished = runCommand(words, input, 0, kUnlimitedMemory, attachment);
  if (finished && finished->succeeded && !folder.empty()) store(file, key, *finished);
  return finished;
}

}  // namespace lockstep::sim
