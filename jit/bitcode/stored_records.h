#pragma once

#include "jit/bitcode/bitstream.h"

namespace lockstep::bitcode {

/// Records that are kept as they were read, to be decoded if and when something uses them.
class StoredRecords {
 public:
  u32 size() const { return entries_.size(); }
  /// Keeps the operands that have not been taken, and gives the record's index.
  u32 add(const Record& record) {
    const std::span<const u64> rest = record.rest();
    entries_.push_back(
        {record.code, record.place, static_cast<u32>(operands_.size()), static_cast<u32>(rest.size())});
    operands_.insert(operands_.end(), rest.begin(), rest.end());
    return entries_.size() - 1;
  }
  /// It lasts until the next is added.
  Record operator[](u32 index) const {
    const Entry& entry = entries_[index];
    return {entry.code, {operands_.data() + entry.first, entry.count}, entry.place};
  }
  /// Forgets all but the first `count`.
  void truncate(u32 count) {
    if (count == size()) return;
    operands_.resize(entries_[count].first);
    entries_.resize(count);
  }

 private:
  struct Entry {
    u64 code;
    u64 place;
    u32 first;
    u32 count;
  };

  std::vector<Entry> entries_;
  std::vector<u64> operands_;
};

}  // namespace lockstep::bitcode
