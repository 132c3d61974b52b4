#pragma once

#include "jit/ir/cfg.h"
#include "jit/opt/folder.h"
#include "jit/opt/part_lists.h"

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

  // The steps of `run`, for a pass that pauses.
  void begin(const ir::Function& from, ir::Function& to);
  /// Replays until `pause` or the end. True at the end.
  bool proceed();
  unsigned finish();

  // The same steps for copying the lowered `callee` to where the folder stands. The last gives its results.
  void beginInline(const ir::Function& callee, std::span<const Value> arguments);
  Values finishInline(std::span<const Type> results);

  // What a pass uses to translate an instruction.
  Folder& folder() const { return f_; }
  const ir::Function& source() const { return *source_; }
  u32 useCount(Value value) const { return uses_[index(value)]; }
  void define(Value value, Value part) { define(value, PartLists::List{part, 1}); }
  void define(Value value, std::span<const Value> parts) { define(value, lists_.add(parts)); }
  void define(Value value, const PartLists::List& parts) { map_[index(value)] = {parts}; }
  /// Gives the second result of `value`, for its Flag.
  void defineFlag(Value value, Value flag) { map_[index(value)].flag = flag; }
  /// The only part of `value`.
  Value get(Value value) { return mapped(value).parts.first; }
  /// Lasts until the next `define` or first use of a constant.
  std::span<const Value> parts(Value value) { return lists_.view(mapped(value).parts); }
  /// The `count` parts of `whole` from `first` on, and `whole` with those replaced. Neither copies them all.
  PartLists::List member(Value whole, u32 first, u32 count) {
    return lists_.member(listOf(whole), first, count);
  }
  PartLists::List withMember(Value whole, u32 first, PartLists::List member) {
    return lists_.withMember(listOf(whole), first, member);
  }
  PartLists::List listOf(Value value) { return mapped(value).parts; }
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

  /// Makes `proceed` return after the instruction being visited.
  void pause() { isPaused_ = true; }

  Folder& f_;

 private:
  struct Mapping {
    PartLists::List parts;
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

  Mapping& mapped(Value value) {
    if (map_[index(value)].parts.count == kNone) visit(value, (*source_)[value]);
    return map_[index(value)];
  }
  void enter(const ir::Function& from);
  bool enterNextBlock();
  void replayRestOfBlock();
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
  PartLists lists_;
  std::vector<BlockState> blocks_;
  std::vector<Edge> edges_;
  Values openPhis_;
  BlockId current_ = 0;
  std::span<const Value> following_;
  u32 nextPosition_ = 0;  // In the order of the blocks.
  bool skippedCycle_ = false;
  bool sweepsAgain_ = false;
  bool isPaused_ = false;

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
