#pragma once

#include <optional>

#include "jit/bitcode/types.h"
#include "jit/ir/builder.h"
#include "jit/read/module_reader.h"
#include "jit/upgrade/assembly.h"

namespace lockstep::bitcode {

/// What one of bitcode's numbered values is.
struct Slot {
  enum class Kind : u8 {
    Instruction,  ///< The payload is its Value. Parameters count too.
    Number,       ///< The payload is as `Inst::constant` gives it.
    Global,       ///< The payload is its id.
    Intrinsic,    ///< The payload is an index into `intrinsics`.
    Bytes,        ///< The payload is an offset into the strings.
    Record,       ///< Any other constant, or inline assembly. The payload is an index into the records.
  };

  Kind kind;
  ir::Type type;
  u64 payload;
};

struct DeclaredIntrinsic {
  std::string_view name;
  std::optional<upgrade::IntrinsicMeaning> meaning;  ///< Found at its first call.
};

/// The values by number: the module's, and after them those of the function being read.
///
/// The IR has no table of constants. Each use gets a copy in the body that uses it, as it does from text, so
/// a constant is decoded then, and may name later ones.
class Values {
 public:
  Values(Stream& stream, Types& types, const ir::Module& module, read::Uses& uses)
      : stream_(stream), types_(types), module_(module), uses_(uses) {}

  void readConstants(const Extent& extent);
  /// Says that all of the module's values are there.
  void endModule();
  /// Forgets those of the last function.
  void beginFunction();

  const Slot& at(u64 number, const Record& user) const;
  bool isInteger(const Slot& slot) const;
  /// Adds a copy of the constant to the builder's body.
  ir::Value copy(const Slot& slot, ir::Builder& builder, const Record& user, unsigned depth = 0) {
    if (slot.kind != Slot::Kind::Number) return copyOther(slot, builder, user, depth);
    ir::Inst inst{.op = ir::Op::Const, .type = slot.type};
    inst.setConstant(static_cast<i64>(slot.payload));
    return builder.appendFloating(inst);
  }
  /// Gives `shuffle` its mask, and its type from that of its first operand.
  void setMask(ir::Inst& shuffle, ir::Type operand, const Slot& mask, ir::Body& body, const Record& user);
  /// For a slot with a record. Empty if that is a constant.
  std::optional<upgrade::InlineAssembly> assemblyOf(const Slot& slot);

  std::vector<Slot> slots;
  std::vector<DeclaredIntrinsic> intrinsics;

 private:
  struct Copy;

  Slot slotOf(Record& record, ir::Type type);
  Slot bytesOf(const Record& record, ir::Type type);
  ir::Value copyOther(const Slot& slot, ir::Builder& builder, const Record& user, unsigned depth);
  i32 laneOf(const Slot& slot, const Record& user) const;

  Stream& stream_;
  Types& types_;
  const ir::Module& module_;
  read::Uses& uses_;
  StoredRecords records_;
  std::string strings_;
  std::size_t moduleSlots_ = 0;
  u32 moduleRecords_ = 0;
  std::size_t moduleStrings_ = 0;
  std::vector<ir::Value> stack_;  // The members of the constants being copied.
};

}  // namespace lockstep::bitcode
