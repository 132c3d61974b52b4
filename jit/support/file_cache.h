#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "jit/support/bits.h"

namespace lockstep {

/// One entry of a cache that is a folder. Any number of threads and processes may share it. Whatever goes
/// wrong is a miss.
class CacheEntry {
 public:
  /// The parts of the key must outlive it.
  CacheEntry(std::string folder, std::vector<std::string_view> key);

  std::optional<std::string> find() const;
  /// Makes room within `limit` bytes by removing the entries that were used longest ago.
  void store(std::string_view value, u64 limit) const;

 private:
  std::string folder_;
  std::vector<std::string_view> key_;
  std::string path_;
};

}  // namespace lockstep
