#pragma once

#include "jit/ir/builder.h"
#include "jit/ir/verifier.h"
#include "jit/read/attributes.h"
#include "jit/upgrade/assembly.h"

namespace lockstep::read {

/// Until a body is complete, a use that comes before its definition is a stand-in, which indexes no
/// instruction. So the types of operands come from the input and never from the body.
inline constexpr u32 kStandIn = u32{1} << 31;
constexpr bool isStandIn(ir::Value value) { return (index(value) & kStandIn) != 0; }

inline constexpr std::string_view kIntrinsicPrefix = "llvm.";

struct Operand {
  ir::Type type;
  ir::Value value;
};

/// What an instruction's metadata of some name means to Lockstep.
struct Annotation {
  enum class Kind : u8 {
    None,
    BranchWeights,
    Accuracy,
    Range,
    NoUndef,
    NonNull,
    Align,
    Dereferenceable,
    DereferenceableOrNull,
    Node,  ///< The IR keeps it as it is.
  };

  static Annotation named(std::string_view name);
  /// None if it says nothing of such an instruction.
  Kind kindOn(const ir::Inst& inst) const;

  Kind kind = Kind::None;
  ir::MetadataKind node{};
};

/// A vector, array or struct of constants. A vector's lanes must be the body's last instructions.
ir::Value addAggregate(ir::Builder& builder, ir::Type type, std::span<const ir::Value> members);

/// `extractvalue`, or `insertvalue` if there is a `member`, as one instruction for each step of the path.
ir::Value addMemberAccess(ir::Builder& builder, const ir::TypeTable& types, Operand outer,
                          std::span<const u64> path, ir::Value member);

ir::Likely likelyOf(u32 weightIfTrue, u32 weightIfFalse);
/// The flags that `!fpmath` gives, if it allows so many units of error.
constexpr u16 flagsOfAccuracy(float units) { return units >= 2.5F ? ir::kRelaxed : 0; }
/// The flags that an atomic instruction gets from its `syncscope`.
u16 flagsOfSyncScope(std::string_view scope);
/// A cmpxchg keeps one ordering, which must be as strong as both of LLVM's.
ir::Ordering covering(ir::Ordering success, ir::Ordering failure);
/// Empty if LLVM has no such operation. Gives up on the function if only Lockstep lacks it.
std::optional<ir::AtomicOp> findAtomicOp(std::string_view name);

/// The part of reading a function's body that does not depend on how it is written. For a fault in the input
/// it throws a `Failure` without a place, which the reader adds.
class BodyBuilder {
 protected:
  /// What becomes of a call's operand bundles. A constrained intrinsic's are refused too, and its metadata
  /// arguments go to `words_`.
  enum class Bundles : u8 { Refused, Dropped, Assumed, Constrained };

  BodyBuilder(ir::Module& module, AttributeDetails& details) : module_(module), details_(details) {}

  /// Leaves `scratch_` with only an empty entry block.
  void begin();
  /// Gives `function` the body in `scratch_`, unless the verifier finds a fault.
  std::optional<ir::Complaint> finish(ir::Function& function, ir::Verifier& verifier);

  /// These add the call that `operands_`, `argumentTypes_` and `callAttributes_` describe. The first takes
  /// the callee from the operands.
  ir::Value addCall(ir::Inst& call);
  ir::Value addIntrinsic(const ir::Inst& call, std::string_view name,
                         const upgrade::IntrinsicMeaning& meaning);
  ir::Value addAssembly(const upgrade::InlineAssembly& assembly, ir::Type result);
  /// For the value of an `invoke`, before its terminator is added.
  void markInvoked(ir::Value call);
  /// For a hint that was dropped.
  ir::Value resultOfHint(ir::Type type) { return type.isVoid() ? ir::kNoValue : builder_.undef(type); }

  static Bundles bundlesOf(const upgrade::IntrinsicMeaning& meaning);
  /// Whether `addAssumption` takes a bundle of `llvm.assume` with this tag.
  static bool isAssumption(std::string_view tag);
  void addAssumption(std::string_view tag, std::span<const Operand> given);

  /// What is said of the result of a load or a call.
  ir::Attributes& resultAttributes(ir::Value value);
  /// For the kinds from NoUndef to DereferenceableOrNull. The first two have no `bytes`.
  void addPromise(ir::Value value, Annotation::Kind kind, u64 bytes);

  ir::Module& module_;
  AttributeDetails& details_;
  ir::Function scratch_;  // Keeps its memory from one function to the next.
  ir::Builder builder_{scratch_};
  std::vector<ir::Value> operands_;
  std::vector<ir::Type> argumentTypes_;
  std::vector<std::string> words_;
  std::vector<ir::Attributes> callAttributes_;  // The result's, then each argument's.

 private:
  ir::Value finishCall(ir::Inst& call);
  upgrade::Call pending(std::string_view name, ir::Type result, std::vector<ir::Value>& arguments);

  std::vector<ir::Value> laneSums_;
};

}  // namespace lockstep::read
