#pragma once

#include "jit/bitcode/values.h"
#include "jit/read/body_builder.h"

namespace lockstep::bitcode {

/// The codes of the metadata records that Lockstep looks into.
enum MetadataCode : u8 {
  kString = 1,
  kValue = 2,
  kTuple = 3,
  kDistinctTuple = 5,
  kLocation = 7,
  kSubrange = 13,
  kEnumerator = 14,
  kBasicType = 15,
  kFile = 16,
  kDerivedType = 17,
  kCompositeType = 18,
  kSubprogram = 21,
  kLexicalBlock = 22,
  kLexicalBlockFile = 23,
  kGlobalVariable = 27,
  kLocalVariable = 28,
  kExpression = 29,
  kGlobalVariableExpression = 37,
};

/// The metadata by number: the module's, and after it that of the function being read. Metadata only informs,
/// so a node that is missing or has another shape says nothing, and is no error.
class Metadata {
 public:
  /// What an attachment's number stands for.
  struct Kind {
    read::Annotation annotation;
    bool isDebug = false;
    bool isGroupSize = false;
  };

  /// Debug information is passed over unless it is to be kept.
  Metadata(Stream& stream, Values& values, ir::Module& module, read::AttributeDetails& details,
           bool keepsDebug)
      : stream_(stream), values_(values), module_(module), details_(details), keepsDebug_(keepsDebug) {}

  void read(const Extent& extent);
  void noteKinds(const Extent& extent) { unreadKinds_ = extent; }
  /// Fills in the module's `flags`, once all of its nodes and values are there.
  void endModule();
  void beginFunction();

  u32 size() const { return nodes_.size(); }
  u32 moduleSize() const { return moduleNodes_; }
  Kind kind(u64 number);

  /// Has the code 0 if there is no such node. In a node's operands, 0 is none and others count from 1.
  Record node(u64 number) const;
  /// Each of these is empty for another kind of node.
  std::span<const u64> entriesOf(u64 tuple) const;
  std::string_view stringOf(u64 number) const;
  const Slot* valueOf(u64 number) const;
  std::optional<i64> integerOf(u64 number) const;

  /// What a tuple's first entry holds, or else 0.
  u64 firstInteger(u64 tuple) const;
  float firstFloat(u64 tuple) const;
  ir::Likely branchWeights(u64 tuple) const;
  /// An `Attributes::detail`.
  u32 ranges(u64 tuple, const Record& user);
  /// Keeps the node, and those that it refers to. Gives its index in the module's `metadata`.
  u32 keep(u64 number, const Record& user);

 private:
  struct Node {
    u32 record = kNone;  // Or an index into the strings.
    bool isString = false;
    u32 kept = kNone;
    u32 ranges = 0;
  };

  void readStrings(Record& record);
  void readKind(Record& record);

  Stream& stream_;
  Values& values_;
  ir::Module& module_;
  read::AttributeDetails& details_;
  bool keepsDebug_;
  std::vector<Node> nodes_;
  StoredRecords records_;
  std::vector<std::string_view> strings_;
  u32 moduleNodes_ = 0;
  u32 moduleRecords_ = 0;
  std::size_t moduleStrings_ = 0;
  u32 flags_ = kNone;  // The record of `!llvm.module.flags`.
  Extent unreadKinds_;
  std::vector<std::pair<u64, Kind>> kinds_;  // Those that mean something.
};

}  // namespace lockstep::bitcode
