#pragma once

#include <memory>

#include "jit/bitcode/stored_records.h"
#include "jit/read/types.h"

namespace lockstep::bitcode {

struct Signature {
  ir::Type result;
  std::vector<ir::Type> params;
  bool variadic = false;
};

/// The module's types by number. Each is decoded at its first use, since one may name a later struct. What a
/// typed pointer points to is never looked at.
class Types : public read::TypeSupport {
 public:
  Types(Stream& stream, ir::TypeTable& table) : TypeSupport(table), stream_(stream), table_(table) {}

  void read(const Extent& extent);

  /// Any type but a function's. `user` is the record that names it.
  ir::Type any(u64 number, const Record& user) {
    return number < known_.size() && !known_[number].isVoid() ? known_[number] : decode(number, user, 0);
  }
  /// Takes the type of a value. Gives up on the definition being read if the type is unsupported.
  ir::Type take(Record& record) {
    const ir::Type type = any(record.take(), record);
    if (type.isVoid()) record.fail("a value cannot have type void");
    requireSupported(type);
    return type;
  }
  const Signature& signature(u64 number, const Record& user) {
    return number < signatures_.size() && signatures_[number] ? *signatures_[number]
                                                              : decodeSignature(number, user);
  }
  /// Fails for an address space that the IR cannot hold.
  static ir::Type pointer(u64 addressSpace, const Record& user);

 private:
  ir::Type decode(u64 number, const Record& user, unsigned depth);
  ir::Type decodeComposite(Record& record, unsigned depth);
  ir::Type takeMember(Record& record, unsigned depth);
  const Signature& decodeSignature(u64 number, const Record& user);
  Record find(u64 number, const Record& user) const;

  Stream& stream_;
  ir::TypeTable& table_;
  StoredRecords records_;
  std::vector<ir::Type> known_;  // Void until it is decoded.
  std::vector<std::unique_ptr<Signature>> signatures_;
};

}  // namespace lockstep::bitcode
