#pragma once

#include <optional>
#include <unordered_map>

#include "isel/lower/vector_pieces.h"
#include "jit/ir/kernel_abi.h"

namespace lockstep::isel::lower {

/// The largest frame, and the most scalars in one array or struct value.
inline constexpr u64 kMaxFrameBytes = u64{1} << 30;
inline constexpr std::size_t kMaxAggregateParts = PartLists::kMaxCount;

/// Turns the IR as read into lowered IR (see jit/ir/lowered_ops.def): addresses become arithmetic, arrays and
/// structs their scalars, intrinsics operations or library calls, and switches branches or tables.
class Lowering : public Rewriter {
 public:
  /// `firstGlobal` is added to the module's ids, which sets the library's modules apart.
  Lowering(Folder& folder, const ir::Module& module, ir::GlobalId firstGlobal)
      : Rewriter(folder),
        module_(module),
        layout_(folder.traits().layout, module.types),
        firstGlobal_(firstGlobal) {}

  const ir::TypeLayout& layout() const { return layout_; }

 private:
  /// A scalar or vector within an aggregate.
  struct Leaf {
    Type type;
    u64 offset;
    Type original;
  };

  void splitType(Type type, std::vector<Type>& parts) override;
  void visit(Value value, const Inst& inst) override;
  void enterFunction() override;

  Type lowered(Type type) const;
  void appendLeaves(Type type, u64 offset, std::vector<Leaf>& leaves) const;
  std::vector<Leaf> leavesOf(Type type) const;
  std::size_t leafCount(Type type) const;
  std::size_t firstLeaf(Type aggregate, u32 member) const;
  void lowerConstant(Value value, const Inst& inst);
  void lowerGlobal(Value value, const Inst& inst);  // lower_globals.cpp
  void lowerOperation(Value value, const Inst& inst);
  Value lowerGep(const Inst& inst);

  // lower_memory.cpp
  Access accessThrough(Value pointer, u8 alignLog2, u16 flags);
  Value newSlot(Type type, u64 count, u8 alignLog2, unsigned space);
  Value loadLeaf(Type type, const Access& access);
  void storeLeaf(Value value, const Access& access);
  void loadValue(Value value, Type type, const Access& access);
  void storeValue(Value value, const Access& access);
  Value lowerAlloca(const Inst& inst);
  Value lowerMasked(const Inst& inst, const Values& arguments);
  void lowerMemoryIntrinsic(const Inst& inst);
  void transfer(ir::Intrinsic id, const Access& to, const Access& from, Value size);
  void transferInLoop(ir::Intrinsic id, const Access& to, const Access& from, Value size);

  // lower_abi.cpp
  /// A scalar or vector that is passed by itself.
  struct Piece {
    Type original;
    ir::Attributes attributes;
    Type widened;  ///< The format in which a float is returned, if that is not its own.
  };
  VectorPieces cut(Type vector, const ir::Function& convention) const;
  Type partOf(Type leaf, const ir::Function& convention) const;
  bool isCut(Type type) const { return type.isVector() && f_.traits().abi != nullptr; }
  void findPieces(Type type, ir::Attributes attributes, const ir::Function& convention);
  bool findResultPieces(Type type, ir::Attributes attributes, const ir::Function& convention,
                        ir::CallConv callConv);
  u32 continuedResults() const;
  void splitIntoPieces(Value value, const ir::Function& convention);
  void joinPieces(Value value, const ir::Function& convention);
  bool returnsInMemory(Type type, ir::Attributes attributes) const;
  bool fitsResultRegisters(Type type, ir::Attributes attributes) const;
  bool travelsByAddress(Type type) const;
  u8 resultAlignLog2(Type type) const;
  Type abiType(Type original, ir::Attributes attributes) const;
  ir::Attributes abiAttributes(Type original, ir::Attributes attributes) const;
  Value toAbiType(Value part, Type original, ir::Attributes attributes);
  Value fromAbiType(Value piece, Type original);

  // lower_calls.cpp
  void appendArgument(Value part, Type original, ir::Attributes attributes);
  Value receiveResult(const Piece& piece);
  Values copyArguments(const Inst& call, const ir::Function* callee);
  bool needsCopy(ir::Attributes attributes) const;
  Value copyArgument(Value pointer, ir::Attributes attributes);
  void lowerParam(Value value, const Inst& inst);
  void lowerCall(Value value, const Inst& inst);
  void lowerReturn(const Inst& inst);

  // lower_frame.cpp
  void prepareFrame();
  void checkStackGuard();
  Value loadStackGuard();

  // lower_exceptions.cpp
  ir::GlobalId namedGlobal(Value constant) const;
  u32 typeId(Value constant);
  Value exceptionSlot();
  void lowerInvoke();
  void lowerLandingPad(Value value);
  void lowerResume(const Inst& inst);

  // lower_c_calls.cpp
  bool replacesCall(Value value, const Inst& call);
  Value squareRoot(Value callee, Value argument);

  // lower_intrinsics.cpp
  void lowerIntrinsic(Value value, const Inst& inst);
  void lowerOverflow(Value value, Op op, Value a, Value b);
  Value lowerDsp(const Inst& inst, Values arguments);
  Value dspControlAddress();

  // lower_floats.cpp
  Value lowerFloatOperation(const Inst& inst);
  Value lowerFloatIntrinsic(const Inst& inst, const Values& arguments);
  std::array<Value, 2> lowerFloatPair(const Inst& inst, const Values& arguments);
  Value lowerFloatReduction(const Inst& inst, const Values& arguments);
  Value raiseToPower(Type type, Value base, Value power);
  Value roundInCurrentMode(Type type, Value a, bool raisesInexact);
  Value callMaths(std::string_view name, Type type, const Values& arguments);

  // lower_gpu.cpp and lower_gpu_floats.cpp
  Value lowerGpuIntrinsic(const Inst& inst, const Values& arguments);
  void checkGpuSpace(unsigned space) const;
  ir::KernelAbi kernelAbi();
  Value lowerSpaceTest(const Inst& inst);
  Value lowerCrossLane(const Inst& inst, const Values& arguments);
  Value imitateLaunchRecord(ir::Intrinsic pointer, Type type);
  Value lowerGpuFloatIntrinsic(const Inst& inst, const Values& arguments);
  Value lowerMathsOnGpu(ir::Intrinsic id, Type type, Values arguments);

  void lowerAtomic(Value value, const Inst& inst);
  Value lowerX86Intrinsic(const Inst& inst, const Values& arguments);

  // lower_switch.cpp
  struct CaseRange;
  void lowerSwitch(const Inst& inst);
  void lowerBranch(Value value, const Inst& inst);
  std::optional<std::array<Value, 2>> splitCondition(Value condition, Op logic) const;
  void lowerIndirectBranch(const Inst& inst);
  void dispatch(Value subject, std::span<const CaseRange> ranges, i64 least, i64 most);
  void branchOrContinue(Value condition, BlockId target);

  const ir::Module& module_;
  ir::TypeLayout layout_;
  ir::GlobalId firstGlobal_;
  mutable std::unordered_map<u32, std::vector<std::size_t>> firstLeaves_;  // By struct, then by member.
  std::optional<ir::KernelAbi> kernelAbi_;
  Value resultAddress_ = ir::kNoValue;
  Value exceptionSlot_ = ir::kNoValue;
  Value guardSlot_ = ir::kNoValue;
  bool mayUnwind_ = false;             // From a kInvoked call until its block's end.
  std::optional<Values> tailResults_;  // From a musttail call until its return.
  std::vector<Piece> pieces_;          // Of one argument or result,
  Values pieceValues_;                 // and their values.
  Values operands_;
  std::vector<ir::Attributes> callAttributes_;
};

}  // namespace lockstep::isel::lower
