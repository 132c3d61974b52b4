// An entry holds its whole key, so that two keys with one hash are only a miss, and then the value and its
// hash. It appears by a rename, so readers need no lock. Writers lock a file that counts the entries' bytes.
#include "jit/support/file_cache.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>

#include "jit/support/strings.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

/// The folder may hold other files, which are never touched.
constexpr std::string_view kSuffix = ".lockstep-entry";
constexpr u64 kBlockBytes = 4096;
constexpr int kMillisecondsForLock = 200;

u64 hashOf(std::string_view bytes) { return std::hash<std::string_view>()(bytes); }
std::string_view bytesOf(const u64& number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

class File {
 public:
  File(const std::string& path, int flags)
      : id(open(path.c_str(), flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600)) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() {
    if (id >= 0) close(id);
  }

  bool read(void* place, u64 size) const { return ::read(id, place, size) == static_cast<i64>(size); }
  bool write(std::string_view bytes) const {
    return ::write(id, bytes.data(), bytes.size()) == std::ssize(bytes);
  }

  bool goesOnWith(std::string_view bytes) const {
    std::vector<char> piece(std::min<u64>(bytes.size(), 16 * kBlockBytes));
    for (u64 at = 0; at < bytes.size(); at += piece.size()) {
      const std::string_view expected = bytes.substr(at, piece.size());
      if (!read(piece.data(), expected.size()) || expected != std::string_view(piece.data(), expected.size()))
        return false;
    }
    return true;
  }

  /// Gives up after a while, since the holder may be stopped.
  bool lock() const {
    for (int waited = 0; id >= 0 && waited < kMillisecondsForLock; ++waited) {
      if (flock(id, LOCK_EX | LOCK_NB) == 0) return true;
      usleep(1000);
    }
    return false;
  }

  const int id;
};

/// Removes the entries that were used longest ago, until the rest fit. Returns their bytes.
u64 trim(const std::string& folder, u64 limit) {
  std::error_code fault;
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  for (fs::directory_iterator entry(folder, fault); entry != fs::directory_iterator();
       entry.increment(fault)) {
    if (entry->path().extension() == kSuffix)
      entries.emplace_back(entry->last_write_time(fault), entry->path());
  }
  std::ranges::sort(entries, std::greater());
  u64 total = 0;
  u64 kept = 0;
  for (const auto& [time, path] : entries) {
    total += alignUp(fs::file_size(path, fault), kBlockBytes);
    if (total <= limit) {
      kept = total;
    } else {
      fs::remove(path, fault);
    }
  }
  return kept;
}

}  // namespace

CacheEntry::CacheEntry(std::string folder, std::vector<std::string_view> key)
    : folder_(std::move(folder)), key_(std::move(key)) {
  std::string hashes;
  for (const std::string_view part : key_) hashes += bytesOf(hashOf(part));
  path_ = cat(folder_, '/', Hex{hashOf(hashes)}, kSuffix);
}

std::optional<std::string> CacheEntry::find() const {
  const File file(path_, O_RDONLY);
  struct stat status{};
  // An entry may be code that is about to run.
  if (fstat(file.id, &status) != 0 || status.st_uid != geteuid()) return std::nullopt;
  u64 hash = 0;
  u64 used = sizeof hash;
  for (const std::string_view part : key_) {
    if (!file.goesOnWith(bytesOf(part.size())) || !file.goesOnWith(part)) return std::nullopt;
    used += sizeof(u64) + part.size();
  }
  if (static_cast<u64>(status.st_size) < used) return std::nullopt;
  std::string value(status.st_size - used, 0);
  if (!file.read(value.data(), value.size()) || !file.read(&hash, sizeof hash) || hash != hashOf(value))
    return std::nullopt;
  futimens(file.id, nullptr);
  return value;
}

void CacheEntry::store(std::string_view value, u64 limit) const {
  u64 size = value.size() + sizeof(u64);
  for (const std::string_view part : key_) size += sizeof(u64) + part.size();
  size = alignUp(size, kBlockBytes);
  if (size > limit) return;
  std::error_code ignored;
  fs::create_directories(folder_, ignored);
  const File counter(folder_ + "/lockstep-size", O_RDWR | O_CREAT);
  if (!counter.lock()) return;

  // The count may be too high, but not too low. Listing is slow, so it frees an eighth more than is needed.
  std::array<u64, 2> count{};
  const bool isKnown = counter.read(count.data(), sizeof count) && count[1] == ~count[0];
  if (!isKnown || count[0] > limit - size) count[0] = trim(folder_, limit - size - (limit - size) / 8);
  count = {count[0] + size, ~(count[0] + size)};
  if (pwrite(counter.id, count.data(), sizeof count, 0) != sizeof count) return;

  const std::string draftPath = cat(folder_, "/draft", kSuffix);
  unlink(draftPath.c_str());
  const File draft(draftPath, O_WRONLY | O_CREAT | O_EXCL);
  const auto writePart = [&](std::string_view part) {
    return draft.write(bytesOf(part.size())) && draft.write(part);
  };
  const bool isWhole =
      std::ranges::all_of(key_, writePart) && draft.write(value) && draft.write(bytesOf(hashOf(value)));
  if (!isWhole || rename(draftPath.c_str(), path_.c_str()) != 0) unlink(draftPath.c_str());
}

}  // namespace lockstep
