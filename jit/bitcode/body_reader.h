#pragma once

#include "jit/bitcode/attributes.h"
#include "jit/bitcode/debug_info.h"

namespace lockstep::bitcode {

/// The codes of a function's records.
enum class FunctionCode : u8 {
  BlockCount = 1,
  Binary = 2,
  Cast = 3,
  ExtractElement = 6,
  InsertElement = 7,
  Shuffle = 8,
  Ret = 10,
  Br = 11,
  Switch = 12,
  Invoke = 13,
  Unreachable = 15,
  Phi = 16,
  Alloca = 19,
  Load = 20,
  VaArg = 23,
  ExtractValue = 26,
  InsertValue = 27,
  Compare = 28,
  Select = 29,
  IndirectBr = 31,
  SameLocation = 33,
  Call = 34,
  Location = 35,
  Fence = 36,
  UntypedAtomicRmw = 38,
  Resume = 39,
  AtomicLoad = 41,
  Gep = 43,
  Store = 44,
  AtomicStore = 45,
  CmpXchg = 46,
  LandingPad = 47,
  CleanupRet = 48,
  CatchRet = 49,
  CatchPad = 50,
  CleanupPad = 51,
  CatchSwitch = 52,
  Bundle = 55,
  Unary = 56,
  CallBr = 57,
  Freeze = 58,
  AtomicRmw = 59,
  BlockAddressUsers = 60,
  DebugValue = 61,
  DebugDeclare = 62,
  DebugAssign = 63,
  DebugSimpleValue = 64,
  DebugLabel = 65,
  DebugDeclareValue = 66,
  Unknown = 67,
};

/// The strings of a block that few functions need. It is read when one does.
class LateStrings {
 public:
  std::string_view at(const Stream& stream, u64 number, const Record& user);

  Extent extent;

 private:
  std::vector<std::string> strings_;
};

/// All that a module's records and bodies refer to by number.
struct Tables {
  Tables(std::string_view bytes, ir::Module& module, read::Uses& uses, read::AttributeDetails& details,
         bool keepsDebug)
      : stream(bytes),
        types(stream, module.types),
        attributes(stream, types, module, details),
        values(stream, types, module, uses),
        metadata(stream, values, module, details, keepsDebug) {}

  Stream stream;
  Types types;
  AttributeLists attributes;
  Values values;
  Metadata metadata;
  LateStrings bundleTags;
  LateStrings syncScopes;
  u64 stackSpace = 0;                ///< The address space of an alloca that names none.
  std::unique_ptr<DebugInfo> debug;  ///< Null unless lines are kept.
};

/// Where a function's body is. With the module's tables, this is all that reading the body needs.
struct BodySource {
  Extent extent;
  u64 personality = 0;  ///< A value's number, from 1.
};

/// Reads functions' bodies, one at a time and in any order. It makes instructions and copies constants in the
/// order that the text reader does, so that even the ids of values are the same from both.
class BodyReader : read::BodyBuilder {
 public:
  BodyReader(Tables& tables, ir::Module& module, read::Uses& uses, read::AttributeDetails& details)
      : BodyBuilder(module, details),
        tables_(tables),
        types_(tables.types),
        slots_(tables.values.slots),
        uses_(uses) {}

  /// Gives `function` its verified body. Throws a `Failure` of kind Unsupported if it cannot have one.
  void read(ir::Function& function, const BodySource& source, ir::Verifier& verifier);
  /// Gives it only its parameters' names and its own metadata, which bitcode keeps after the instructions.
  void readWithoutInstructions(ir::Function& function, const BodySource& source);

 private:
  /// An operand that has been taken from its record, but is not yet a value of the body.
  struct Use {
    u32 number;
    ir::Type type;
  };
  /// One of bitcode's instructions, which may have become none or several of the IR's.
  struct Written {
    ir::Value value;
    u32 firstInst;
    u32 byte;
  };
  struct Declaration {
    ir::Value pointer;
    u64 variable;
    u64 expression;
  };

  void enter(const ir::Function& function, const BodySource& source);
  void readRecord(Record& record);
  void readInner(const Extent& extent, ir::Function& function);
  /// kNoValue for a call that is dropped.
  ir::Value readInstruction(Record& record, FunctionCode code);
  void noteInstruction(const Record& record, ir::Value value, u32 firstInst);
  void resolveEarlyUses();
  [[noreturn]] void failAt(ir::Value value, std::string cause) const;

  // Operands count back from the next value's number. One that is defined later may be followed by its type.
  u32 takeNumber(Record& record) const { return slots_.size() - record.take(); }
  Use takeUse(Record& record) {
    const u32 number = takeNumber(record);
    return {number, number < slots_.size() ? slots_[number].type : types_.take(record)};
  }
  ir::Value valueOf(Use use, const Record& record) {
    if (use.number >= slots_.size()) return standIn(use.number, record);
    const Slot& slot = slots_[use.number];
    if (slot.type != use.type) failType(slot.type, use.type, record);
    if (slot.kind == Slot::Kind::Instruction) return static_cast<ir::Value>(slot.payload);
    return tables_.values.copy(slot, builder_, record);
  }
  read::Operand takeTyped(Record& record) {
    const Use use = takeUse(record);
    return {use.type, valueOf(use, record)};
  }
  ir::Value take(Record& record, ir::Type type) { return valueOf({takeNumber(record), type}, record); }
  /// By its own number.
  ir::Value constant(u64 number, const Record& record) {
    return tables_.values.copy(tables_.values.at(number, record), builder_, record);
  }
  ir::Value standIn(u32 number, const Record& record);
  [[noreturn]] void failType(ir::Type actual, ir::Type wanted, const Record& record) const;
  ir::BlockId takeBlock(Record& record) const;

  ir::Value readOperation(Record& record, FunctionCode code);
  ir::Value readGep(Record& record);
  ir::Value readMemberAccess(Record& record, bool inserts);
  ir::Value readPhi(Record& record);
  ir::Value readBr(Record& record);
  ir::Value readSwitch(Record& record);
  ir::Value readIndirectBr(Record& record);
  void readPersonality(const Record& record);
  ir::Value readLandingPad(Record& record);

  ir::Value readAlloca(Record& record);
  ir::Value readAccess(Record& record, ir::Op op, bool isAtomic);
  ir::Value readAtomicRmw(Record& record, bool hasType);
  ir::Value readCmpXchg(Record& record);
  ir::Ordering takeOrdering(Record& record, ir::Inst& inst);

  ir::Value readCall(Record& record);
  ir::Value readInvoke(Record& record);
  ir::Value readCallBr(Record& record);
  std::optional<upgrade::InlineAssembly> assemblyOf(Use callee);
  ir::Value readAssembly(Record& record, const upgrade::InlineAssembly& assembly, const Signature& signature,
                         const AttributeList& attributes);
  /// From the function's type on.
  ir::Value readCallee(Record& record, ir::Inst& call, u64 attributeList, u64 convention);
  ir::Value readIntrinsicCall(Record& record, ir::Inst& call, DeclaredIntrinsic& callee,
                              const Signature& signature, const AttributeList& attributes);
  void readArguments(Record& record, const Signature& signature, const AttributeList& attributes,
                     Bundles bundles);
  void readBundles(Bundles bundles);

  void readNames(const Extent& extent, ir::Function& function);
  void readAttachments(const Extent& extent, ir::Function& function);
  void attach(ir::Value value, const read::Annotation& annotation, u64 node, const Record& record);
  void attachToFunction(ir::Function& function, const Metadata::Kind& kind, u64 node, const Record& record);
  void noteDeclaration(u64 pointer, u64 variable, u64 expression);
  void addDebugInfo(const ir::Function& function);

  Tables& tables_;
  Types& types_;
  std::vector<Slot>& slots_;
  read::Uses& uses_;

  const BodySource* source_ = nullptr;
  bool skipsInstructions_ = false;
  u32 blockCount_ = 0;
  bool pastPhis_ = false;
  bool madeStandIn_ = false;
  std::vector<Written> written_;
  std::vector<ir::Value> earlyUsers_;
  std::vector<ir::BlockId> targets_;
  std::vector<u32> phiPositions_;  // For each block, where the latest phi to name it did so.
  std::vector<u32> phiNumbers_;
  StoredRecords bundles_;  // They come before their call.

  // These are kept only with lines.
  u64 subprogram_ = 0;
  DebugInfo::Location location_{};
  std::vector<DebugInfo::Location> locations_;  // For each of `written_`.
  std::vector<Declaration> declarations_;
};

/// An alignment's operand is its logarithm plus one, or 0 for none.
u8 alignmentOf(u64 operand, const Record& record);

}  // namespace lockstep::bitcode
