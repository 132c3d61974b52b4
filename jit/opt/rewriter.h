#pragma once

#include "jit/ir/cfg.h"
#include "jit/opt/folder.h"

namespace lockstep::opt {

using Values = std::vector<Value>;

/// Replays a function through a folder, which is how every pass before selection works. By itself it copies
/// lowered IR: dead code and dead branches drop out, and chains of blocks merge. A pass overrides how types
/// split into parts and how instructions translate; control flow, phis and calls then follow by themselves.
class Rewriter {
 public:
  explicit Rewriter(Folder& folder) : f_(folder) {}
  Rewriter(const Rewriter&) = delete;
  Rewriter& operator=(const Rewriter&) = delete;
  virtual ~Rewriter() = default;

  /// Returns the `Need`s of `to`.
  unsigned run(const ir::Function& from, ir::Function& to);

  /// Copies the lowered `callee` to where the folder stands, and returns its results.
  Values runInline(const ir::Function& callee, std::span<const Value> arguments,
                   std::span<const Type> results);

 protected:
  /// Appends the types of the parts that stand for a value of `type`.
  virtual void splitType(Type type, std::vector<Type>& parts) { parts.push_back(type); }
  /// Translates an instruction in a block, or a constant on its first use, and calls `define`.
  virtual void visit(Value value, const Inst& inst);
  virtual void enterFunction() {}
  /// Appends the parts of `value` in the form that a phi takes.
  virtual void phiInput(Value value, Values& out) { appendParts(value, out); }
  /// The same for an argument or a result. `fromAbi` goes the other way.
  virtual void toAbi(Value value, Values& out) { phiInput(value, out); }
  virtual void fromAbi(Value value, Values& pieces) { define(value, pieces); }
  /// Whether the parts of `type` are pieces of one integer, which an ABI may keep together.
  virtual bool splitsIntoPieces(Type /*type*/) { return false; }

  const ir::Function& source() const { return *source_; }
  u32 useCount(Value value) const { return uses_[index(value)]; }
  void define(Value value, Value part) { map_[index(value)] = {part, 1}; }
  void define(Value value, std::span<const Value> parts);
  /// Gives the second result of `value`, for its Flag.
  void defineFlag(Value value, Value flag) { map_[index(value)].flag = flag; }
  /// The only part of `value`.
  Value get(Value value) { return mapped(value).first; }
  /// Lasts until the next `define` or first use of a constant.
  std::span<const Value> parts(Value value);
  Values copyParts(Value value);
  void appendParts(Value value, Values& out);
  /// `inst` with each operand replaced by its only part. Not for list operations.
  Inst translated(const Inst& inst);

  /// Whether the block being replayed could be part of a cycle.
  bool mayRepeat() const;
  /// The new block for the source's `target`, noting an edge to it from the folder's current block.
  BlockId edgeTo(BlockId target);
  void jumpTo(BlockId target);
  std::span<const BlockId> successors() const { return source_->successors(current_); }
  /// The source's instructions after the one being visited, to the end of its block.
  std::span<const Value> following() const { return following_; }

  Folder& f_;

 private:
  struct Mapping {
    Value first = ir::kNoValue;  // The part itself, or where several start in `partLists_`.
    u32 count = kNone;
    Value flag = ir::kNoValue;
  };
  struct BlockState {
    BlockId block = kNone;
    u32 lastEdge = kNone;
    bool done = false;
  };
  struct Edge {
    BlockId sourceFrom;
    BlockId from;
    u32 previous;
  };
  struct Return {
    BlockId block;
    Values results;
  };

  const Mapping& mapped(Value value) {
    if (map_[index(value)].count == kNone) visit(value, (*source_)[value]);
    return map_[index(value)];
  }
  void replay(const ir::Function& from);
  void replayBlock(BlockId block);
  bool hasAllEdges(BlockId block) const;
  void gatherInputs(const Inst& phi);
  void visitPhi(Value value, const Inst& phi, bool isComplete);
  void fillPhi(Value phi, std::size_t part, std::size_t partCount);
  void visitConstant(Value value, const Inst& inst);
  void visitParam(Value value, const Inst& inst);
  void visitCall(const Inst& inst);
  void visitTerminator(const Inst& inst);
  void pieceAttributes(Type type, ir::Attributes whole, std::size_t count, std::vector<ir::Attributes>& out);

  const ir::Function* source_ = nullptr;
  ir::Cfg cfg_;
  std::vector<u32> uses_;
  std::vector<Mapping> map_;
  Values partLists_;
  std::vector<BlockState> blocks_;
  std::vector<Edge> edges_;
  Values openPhis_;
  BlockId current_ = 0;
  std::span<const Value> following_;
  bool skippedCycle_ = false;

  bool isInline_ = false;
  std::span<const Value> arguments_;
  std::vector<Return> returns_;
  u32 firstSlot_ = 0;

  Values inputByBlock_;
  Values inputs_;
  Values scratch_;
  Values column_;
  std::vector<BlockId> inputBlocks_;
  std::vector<Type> types_;
  std::vector<ir::Attributes> attributes_;
};

}  // namespace lockstep::opt
