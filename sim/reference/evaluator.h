#pragma once

#include <map>
#include <random>

#include "sim/reference/block_order.h"
#include "sim/reference/dsp.h"
#include "sim/reference/float_unit.h"
#include "sim/reference/memory.h"
#include "sim/reference/races.h"
#include "sim/reference/wave_model.h"

namespace lockstep::reference {

using Lanes = std::span<Lane>;
using ConstLanes = std::span<const Lane>;

/// The interpreter's state. Every value is a flat run of lanes, an aggregate's members one after another.
///
/// control.cpp has calls and branches, attributes.cpp their promises, values.cpp constants and pure
/// operations, storage.cpp memory, accesses.cpp its atomic and masked uses, variadics.cpp va_list,
/// routines.cpp the intrinsics and C routines, choices.cpp runs with `Choices`, work_items.cpp launches, and
/// gpu_intrinsics.cpp what kernels ask of them.
class Evaluator {
 public:
  Evaluator(const ir::Module& module, const ir::TypeLayout& layout, Platform platform);
  Execution run(const ir::Function& function, const Call& call, const Limits& limits,
                std::optional<Choices> choices);
  std::optional<Contents> firstValueOf(ir::GlobalId variable);

 private:
  /// What is worked out once for a body.
  struct Code {
    const ir::Body* body = nullptr;
    std::vector<std::vector<Lane>> constants;  ///< By value; each is evaluated at its first use.
    std::vector<u32> slots;                    ///< Where each value starts in a frame; then the end.
    std::vector<bool> startsDead;              ///< Of allocas that have a `lifetime.start`.
    BlockOrder order;                          ///< Empty until it is needed.
  };
  struct Argument {
    ir::Type type;
    std::vector<Lane> lanes;
  };
  struct Frame {
    const ir::Function* function = nullptr;
    Code* code = nullptr;
    std::vector<Lane> lanes;
    std::vector<Argument> variadic;
    std::vector<ObjectId>
        objects;  ///< Oldest first. A variadic function starts with the one for its arguments.
    std::vector<ObjectId> hidden;  ///< Those that the tail call in progress promised not to touch.
    ir::BlockId block = 0;
    const ir::Value* next = nullptr;
    bool isResolving = false;      ///< It waits for an ifunc's resolver, and will then make its call again.
    std::optional<Lane> resolved;  ///< What that gave.
  };
  enum class Wait : u8 {
    No,
    Barrier,
    Wave,   ///< At an operation on the whole wave.
    Round,  ///< At the start of a loop, for the others to finish the last round.
  };
  struct WorkItem {
    Frame& top() const { return *frames[depth - 1]; }

    u32 number = 0;  ///< In its group.
    sim::Extent id{};
    std::vector<std::unique_ptr<Frame>> frames;  ///< Kept between calls; `depth` of them are in use.
    u32 depth = 0;
    u64 stackBytes = 0;
    u64 stackLanes = 0;
    DspState dsp;
    Wait wait = Wait::No;
    std::vector<u64> progress;  ///< Where it waits for its wave, as a key that grows along any path.
    std::vector<Lane> offered;  ///< Its arguments there.
  };
  /// Where operands are found.
  struct Scope {
    Code* code;
    Lane* lanes;
  };

  // control.cpp
  Code& codeOf(const ir::Function& function);
  void execute();
  void jump(Frame& frame, ir::BlockId target);
  ir::BlockId chooseSuccessor(Frame& frame, const ir::Inst& inst);
  void resolve(Frame& frame, const ir::Global& ifunc);
  void call(Frame& frame, const ir::Inst& inst, Lanes out);
  void enter(const ir::Function& function, ConstLanes arguments, std::vector<Argument> variadic = {});
  void leave(ConstLanes result);
  void popFrame();
  std::vector<Lane> argumentsOf(Scope scope, const ir::Inst& inst);
  void spend(u64 steps);
  void settle(Lanes lanes) const;

  // attributes.cpp
  void applyAttributes(const ir::Attributes& attributes, Lanes lanes, std::string_view role);
  void applyResultAttributes(const ir::Body& body, const ir::Inst& inst, Lanes out);
  /// Has the memory check `readonly` and `noalias` on an argument of the outermost call.
  void holdToPromises(const ir::Attributes& attributes, const Call& call, Lane& argument);
  /// Makes poison of what the outermost call stored in a buffer that is `dead_on_return`.
  void forgetDeadStores(const ir::Function& function, const Call& call);

  // choices.cpp
  Integer chosenBits(unsigned width);
  /// The value that this one use of the lane sees.
  Lane used(const Lane& lane);
  /// A lanewise instruction on the values that it sees.
  Lane evaluateWithChoices(const ir::Inst& inst, const Lane& a, const Lane& b, const Lane& c);
  void chooseZeroSigns(const ir::Inst& inst, Lanes out);

  // work_items.cpp
  void launch(const ir::Function& function, ConstLanes arguments, std::span<const ir::GlobalId> constructors);
  void construct(const ir::Function& constructor);
  void findLocalObjects(const Call& call);
  void clearLocalMemory();
  void runGroup(std::span<WorkItem> group);
  void runWave(std::span<WorkItem> wave);
  static const BlockOrder& orderOf(const Frame& frame);
  void waitForWave(Wait wait, ir::BlockId cameFrom = 0);
  void noteJump(const Frame& frame, ir::BlockId from);

  // gpu_intrinsics.cpp
  u32 geometry(ir::Intrinsic id) const;
  Lane launchRecordAt(ir::Intrinsic pointer, unsigned space);
  u64 workItemFunction(ir::Intrinsic id, ConstLanes in) const;
  void gpuIntrinsic(const ir::Inst& inst, ConstLanes in, Lanes out);

  // values.cpp
  u64 laneCount(ir::Type type) const {
    if (type.kind() >= ir::Type::Kind::Array) return compositeLanes_[type.tableIndex()];
    return type.isVoid() ? 0 : type.lanes();
  }
  u64 firstLaneOf(ir::Type aggregate, u64 member) const;
  ConstLanes valueOf(Scope scope, ir::Value value) {
    if ((*scope.code->body)[value].block == kNone) return constantOf(*scope.code, value);
    return slotOf(scope, value);
  }
  static Lanes slotOf(Scope scope, ir::Value value) {
    const u32* slot = &scope.code->slots[ir::index(value)];
    return {scope.lanes + slot[0], scope.lanes + slot[1]};
  }
  ConstLanes constantOf(Code& code, ir::Value value);
  void evaluateLiteral(Code& code, const ir::Inst& inst, Lanes out);
  Lane addressOfGlobal(ir::GlobalId id);
  void evaluate(Scope scope, const ir::Inst& inst, Lanes out);
  Lane evaluateLane(const ir::Inst& inst, const Lane& a, const Lane& b, const Lane& c);
  Lane choose(const Lane& condition, const Lane& ifTrue, const Lane& ifFalse) const;
  void evaluateGep(Scope scope, const ir::Inst& inst, Lanes out);
  void evaluateElementAccess(Scope scope, const ir::Inst& inst, Lanes out);
  /// Calls `visit(type, offset)` for each scalar or vector in `type`.
  template <class Visit>
  void forEachPart(ir::Type type, u64 offset, const Visit& visit) const {
    if (type.kind() == ir::Type::Kind::Opaque) notSupported(module_.types.spell(type));
    if (laneCount(type) == 0) return;
    if (!type.isAggregate()) return visit(type, offset);
    const ir::CompositeType& composite = module_.types[type];
    for (u64 i = 0; i < composite.count; ++i) {
      forEachPart(composite.member(i), offset + layout_.memberOffset(type, i), visit);
    }
  }

  // storage.cpp
  void addGlobals();
  void initialize(Object& object);
  void writeConstant(ir::Value value, std::span<Cell> cells);
  Lane allocate(Frame& frame, u64 size, u64 alignment, unsigned space);
  /// Ends the life of all but the first `kept` of the frame's objects.
  void release(Frame& frame, std::size_t kept);
  void restoreStack(const Lane& saved);
  u64 alignmentOf(u8 alignLog2, ir::Type type) const;
  void decode(std::span<const Cell> cells, ir::Type type, Lanes out) const;
  void encode(ConstLanes lanes, ir::Type type, std::span<Cell> cells) const;
  std::vector<Cell> cellsOf(const Contents& contents);
  Contents contentsOf(std::span<const Cell> cells) const;
  void decodeArgument(const Contents& argument, ir::Type type, Lanes out);
  std::vector<Lane> setUp(const ir::Function& function, const Call& call);
  void collect(const ir::Function& function, const Call& call);

  // accesses.cpp
  void readModifyWrite(Scope scope, const ir::Inst& inst, Lanes out);
  Lane modified(ir::AtomicOp op, ir::Type type, const Lane& old, const Lane& given);
  void maskedAccess(Scope scope, const ir::Inst& inst, Lanes out);
  void compressedAccess(Scope scope, const ir::Inst& inst, Lanes out);

  // variadics.cpp
  std::vector<Argument> variadicArguments(const ir::Body& caller, const ir::Inst& call,
                                          ConstLanes lanes) const;
  void listIntrinsic(ir::Intrinsic id, ConstLanes in);
  void nextArgument(const Lane& pointer, ir::Type type, Lanes out);
  void rejectListFields(ConstLanes loaded) const;
  std::span<Cell> listAt(const Lane& pointer, Memory::Access kind);
  Lane readList(const Lane& pointer);
  void writeList(const Lane& pointer, const Lane& cursor);

  // routines.cpp
  void intrinsic(Scope scope, const ir::Inst& inst, Lanes out);
  void lanewiseIntrinsic(Scope scope, const ir::Inst& inst, ConstLanes in, Lanes out);
  void dspIntrinsic(Scope scope, const ir::Inst& inst, ConstLanes in, Lanes out);
  void markLifetime(const Lane& pointer, bool starts);
  void copyBytes(ConstLanes in, unsigned toSpace, unsigned fromSpace, bool mayOverlap);
  void setBytes(ConstLanes in, unsigned space);
  Lane compareBytes(ConstLanes in, bool ordered);
  void cRoutine(std::string_view name, const ir::Body& body, const ir::Inst& inst, ConstLanes in, Lanes out);

  const ir::Module& module_;
  const ir::TypeLayout& layout_;
  Memory memory_;
  std::vector<u64> compositeLanes_;
  std::vector<Code> functions_;
  Code moduleConstants_;
  /// Global `i` is object `i + 1`. The labels follow them, and then the call's buffers.
  std::map<std::pair<ir::GlobalId, ir::BlockId>, ObjectId> labels_;
  ObjectId firstBuffer_ = 0;

  ObjectId dynamicLocal_ = kNoObject;  // What all local variables without a definition share.
  Platform platform_;
  bool hasWaveOperations_ = false;

  WaveModel model_;
  sim::Grid grid_;
  sim::Extent groupId_{};
  u64 groupsDone_ = 0;
  std::vector<WorkItem> items_;
  WorkItem* item_ = nullptr;  // The one that runs.
  std::vector<ObjectId> localObjects_;
  std::map<std::pair<ir::Intrinsic, unsigned>, ObjectId> launchRecords_;
  std::optional<RaceFinder> races_;
  std::vector<Lane> incoming_;
  std::vector<Lane> result_;
  FloatUnit floats_;
  Limits limits_;
  std::optional<Choices> choices_;
  std::mt19937_64 chooser_;
  u64 nextPoll_ = 0;
  Execution execution_;
};

/// Whether the launch gives the variable its size, as for HIP's `extern __shared__`.
inline bool isDynamicLocal(const ir::Global& global) {
  return global.kind == ir::Global::Kind::Variable && global.addressSpace == 3 && !global.defined;
}

/// No value or frame may have more lanes, and no object more bytes.
inline constexpr u64 kMaxLanes = u64{1} << 22;
inline constexpr u64 kMaxObjectBytes = u64{1} << 26;

}  // namespace lockstep::reference
