#pragma once

#include "jit/ir/body.h"

namespace lockstep::opt {

/// Whether two instructions of a body compute the same from the same operands.
bool isSameOperation(const ir::Body& body, const ir::Inst& a, const ir::Inst& b);

/// A hash table of a body's values, keyed by their operations.
class ValueTable {
 public:
  explicit ValueTable(const ir::Body& body) : body_(body) {}

  /// Empties it, with room for about so many.
  void reset(std::size_t expected);
  std::size_t size() const { return used_; }
  /// Holds kNoValue if there is no such operation, and may be assigned until the next call.
  ir::Value& operator[](const ir::Inst& inst);

 private:
  struct Entry {
    ir::Value value = ir::kNoValue;
    u32 hash = 0;
  };

  const ir::Body& body_;
  std::vector<Entry> entries_;
  std::size_t used_ = 0;
};

}  // namespace lockstep::opt
