#pragma once

#include "jit/bitcode/types.h"
#include "jit/read/attributes.h"

namespace lockstep::bitcode {

/// All attributes of a function, a call or a variable.
struct AttributeList {
  /// Fills in the result's, then each argument's.
  void copyTo(std::span<ir::Attributes> all) const {
    for (const auto& [position, attributes] : values) {
      if (position >= all.size()) break;
      all[position] = attributes;
    }
  }

  read::FunctionAttributes function;
  u16 callFlags = 0;
  std::vector<std::pair<u32, ir::Attributes>> values;  ///< In order. The result is at 0.
  std::string refusal;                                 ///< From one of the `values`.
};

/// A list names groups, of which each has the attributes of one place. Both are decoded at their first use.
class AttributeLists {
 public:
  AttributeLists(Stream& stream, Types& types, ir::Module& module, read::AttributeDetails& details)
      : stream_(stream), types_(types), module_(module), details_(details) {}

  void readGroups(const Extent& extent);
  void readLists(const Extent& extent);

  /// Lists count from 1, and 0 is an empty one.
  const AttributeList& find(u64 number, const Record& user) {
    return number < lists_.size() && lists_[number] ? *lists_[number] : decodeList(number, user);
  }

 private:
  struct Group {
    u32 record;
    u32 position;  // kNone for the function's own.
    bool isDecoded = false;
    read::FunctionAttributes function;
    ir::Attributes value;
    std::string refusal;
  };

  const AttributeList& decodeList(u64 number, const Record& user);
  void decode(Group& group);
  void addToValue(Group& group, read::ValueAttributes& given, std::string_view name, u64 form,
                  Record& record);

  Stream& stream_;
  Types& types_;
  ir::Module& module_;
  read::AttributeDetails& details_;
  StoredRecords groupRecords_;
  StoredRecords listRecords_;
  std::map<u64, Group> groups_;
  std::vector<std::unique_ptr<AttributeList>> lists_;
};

/// The two ends of a range of integers, each in words from the least significant.
struct Range {
  static Range take(Record& record, u64 bits);

  std::vector<u64> low;
  std::vector<u64> high;
};

/// A string as text has it between its quotes, which is how the IR keeps attributes and metadata.
std::string escaped(std::string bytes);

}  // namespace lockstep::bitcode
