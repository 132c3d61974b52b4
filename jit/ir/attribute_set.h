#pragma once

#include <bitset>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "jit/support/bits.h"

namespace lockstep::ir {

/// A row of attributes.def. jit/ir/attributes.h names them.
enum class Attr : u8;

/// A function's attributes as they were written. Copies share their storage.
class AttributeSet {
 public:
  struct Entry {
    Attr attribute;
    /// What follows `=`, or stands in parentheses. For a row that is a prefix, the rest of the name.
    std::string value;
  };

  bool has(Attr attribute) const { return present_[static_cast<u8>(attribute)]; }
  /// Empty if it is absent or has none. The last one counts.
  std::string_view value(Attr attribute) const;
  std::span<const Entry> entries() const;

  void add(Attr attribute, std::string_view value = {});
  void add(const AttributeSet& others);
  void remove(Attr attribute);

 private:
  std::vector<Entry>& ownEntries();

  std::bitset<256> present_;
  std::shared_ptr<std::vector<Entry>> entries_;
};

}  // namespace lockstep::ir
