// A function while it is optimised. It is the IR as read, with these differences:
// - Each block lists its instructions in a linked list, so values' numbers say nothing about their order.
// - An Add of pointer type adds bytes, and stands for every scalar getelementptr.
// - The lanewise integer intrinsics are the operations of lowered_ops.def.
// - Poison does not spread. It is some value, which may differ between uses unless it is frozen. So a select
//   may become logic, but no pass may conclude that code is never reached.
// - There are no lists of uses. A value that is replaced forwards to its replacement until `settle`.
#pragma once

#include "jit/ir/loops.h"
#include "jit/opt/folder.h"
#include "jit/opt/graph/context.h"
#include "jit/opt/graph/value_table.h"

namespace lockstep::opt {

using ir::kNoValue;

class Graph final : private Editor {
 public:
  /// A stretch of a block. While one is visited, it may be removed or moved, and others may be put before it.
  class Range {
   public:
    struct Iterator {
      Value operator*() const { return value; }
      void operator++() { *this = {graph, following, graph->next(following), onlyPhis}; }
      bool operator!=(std::nullptr_t) const {
        return value != kNoValue && (!onlyPhis || (*graph)[value].op == Op::Phi);
      }
      const Graph* graph;
      Value value;
      Value following;
      bool onlyPhis;
    };
    Iterator begin() const { return first; }
    std::nullptr_t end() const { return nullptr; }
    Iterator first;
  };

  /// What an instruction has beside its `Inst`.
  struct Note {
    u32 location = 0;
    u32 tag = kNone;         ///< Its !tbaa node.
    bool isDecided = false;  ///< A call that is not to be inlined.
  };

  explicit Graph(const Context& context) : context(context) {}
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  /// Empties it, for a function with the signature and attributes of `source`.
  void start(const ir::Function& source);
  const ir::Function& source() const { return *source_; }
  ir::Function& body() { return body_; }
  const ir::Function& body() const { return body_; }

  // References and spans last until the next instruction is made.
  Inst& operator[](Value value) { return body_[value]; }
  const Inst& operator[](Value value) const { return body_[value]; }
  std::span<Value> operands(Value value) { return body_.operands(body_[value]); }
  std::span<const Value> operands(Value value) const { return body_.operands(body_[value]); }
  Type typeOf(Value value) const { return body_.typeOf(value); }
  Note& note(Value value) { return links_[index(value)].note; }
  const Note& note(Value value) const { return links_[index(value)].note; }
  std::size_t valueCount() const { return body_.insts.size(); }
  std::size_t allocaCount() const { return allocaCount_; }
  std::size_t blockCount() const { return body_.blocks.size(); }

  Range insts(BlockId block) const { return {{this, first(block), next(first(block)), false}}; }
  Range phis(BlockId block) const { return {{this, first(block), next(first(block)), true}}; }
  Value first(BlockId block) const { return ends_[block].first; }
  Value terminator(BlockId block) const { return ends_[block].last; }
  Value next(Value value) const { return links_[index(value)].next; }
  Value previous(Value value) const { return links_[index(value)].previous; }
  Value firstAfterPhis(BlockId block) const;
  std::span<const BlockId> successors(BlockId block) const { return body_.successors(block); }

  // Making instructions. `f` folds what it builds, and `insert` does not. Both take the anchor's line.
  void moveBefore(Value anchor) { cursor_ = {body_[anchor].block, anchor, note(anchor).location}; }
  /// Before the terminator, if it has one, and before a call that is invoked.
  void moveToEnd(BlockId block);
  /// What is made from now on is a constant expression.
  void moveOutside() { cursor_ = {}; }
  void setLocation(u32 location) { cursor_.location = location; }
  struct Cursor {
    BlockId block = kNone;
    Value before = kNoValue;
    u32 location = 0;
  };
  Cursor cursor() const { return cursor_; }
  void restore(const Cursor& cursor) { cursor_ = cursor; }
  Value insert(const Inst& inst);
  Value insertList(Inst inst, std::span<const Value> operands,
                   std::span<const ir::Attributes> attributes = {});
  /// A copy of an instruction that is not a terminator, with the same operands.
  Value insertCopy(Value original);
  /// A value in no block, which is to be replaced.
  Value placeholder(Type type) { return create({.type = type}); }
  Value offset(Value pointer, Term bytes);
  /// Links the phis that an `ir::Builder` has appended to the body.
  void adoptAppended();

  /// Moves the instruction to the cursor.
  void move(Value value);
  void remove(Value value);
  void replace(Value value, Value replacement);
  Value resolve(Value value) { return links_[index(value)].replacement == kNoValue ? value : follow(value); }

  // Control flow. A phi may keep inputs from blocks that no longer lead to it, until `settle`.
  BlockId addBlock();
  /// Gives the block this terminator, in place of any that it has.
  void terminate(BlockId block, const Inst& inst, std::span<const BlockId> targets);
  void jump(BlockId from, BlockId to) { terminate(from, {.op = Op::Br}, {&to, 1}); }
  void branch(BlockId from, Value condition, BlockId ifTrue, BlockId ifFalse,
              ir::Likely likely = ir::Likely::Unknown);
  void retarget(BlockId from, BlockId old, BlockId target);
  /// Moves `value` and all after it to the end of `block`, which has no terminator. The phis of the
  /// successors go on naming the old block until `settle`.
  void moveTail(Value value, BlockId block);
  /// The same into a new block, which the phis name at once. The old block is left without a terminator.
  BlockId splitBefore(Value value);
  /// Puts a new block before `target`, through which the edges from `sources` lead.
  BlockId gatherEdges(std::span<const BlockId> sources, BlockId target);
  Value addPhi(BlockId block, Type type);
  void addIncoming(Value phi, Value value, BlockId source);
  Value& incoming(Value phi, BlockId source);
  /// Gives the phis of `target` the same inputs for `source` as for `like`.
  void copyIncoming(BlockId target, BlockId like, BlockId source);

  /// Applies the replacements, drops what the entry does not reach, and brings the analyses below up to date.
  void settle();
  const ir::Cfg& cfg() const { return cfg_; }
  std::span<const BlockId> order() const { return cfg_.order(); }
  const ir::Loops& loops();
  /// Whether some edge goes back.
  bool hasCycles() const { return hasCycles_; }

  /// Whether the block belongs to a copy of a loop that seldom runs.
  bool isFallback(BlockId block) const { return ends_[block].isFallback; }
  void markFallback(BlockId block) { ends_[block].isFallback = true; }

  /// Derives the facts of an instruction from those of its operands.
  Facts derive(const Inst& inst) const;

  /// Takes the place of `insert` for what `f` builds.
  class Numbering {
   public:
    virtual ~Numbering() = default;
    virtual Value number(const Inst& inst) = 0;
  };

  const Context& context;

 private:
  struct Links {
    Value previous = kNoValue;
    Value next = kNoValue;
    Value replacement = kNoValue;
    Note note;
  };
  struct Ends {
    Value first = kNoValue;
    Value last = kNoValue;
    BlockId renamed = kNone;  // What phis that name this block mean.
    bool isFallback = false;
  };

  Value combine(const Inst& inst) override;
  Value place(const Inst& inst) override;
  Value create(const Inst& inst);
  void link(Value value, BlockId block, Value before);
  void unlink(Value value);
  Value follow(Value value);
  void settleControlFlow();

  const ir::Function* source_ = nullptr;
  ir::Function body_;
  std::vector<Links> links_;
  std::vector<Ends> ends_;
  ValueTable constants_{body_};
  Cursor cursor_;
  ir::Cfg cfg_;
  ir::Loops loops_;
  std::vector<u32> stamps_;
  std::size_t allocaCount_ = 0;
  bool hasReplacements_ = false;
  bool hasNewEdges_ = false;
  bool hasLoops_ = false;
  bool hasCycles_ = false;

 public:
  Folder f{body_, *this};
  Numbering* numbering = nullptr;
  Value personality = kNoValue;
};

}  // namespace lockstep::opt
