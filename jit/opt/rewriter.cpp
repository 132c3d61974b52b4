// Blocks are replayed in reverse post-order, and only once an edge to them has been emitted, so a value's
// definition is always translated before its uses. A phi whose edges are all known is filled at once, and
// may fold; the others wait until the end.
#include "jit/opt/rewriter.h"

#include <algorithm>
#include <utility>

#include "jit/opt/uses.h"

namespace lockstep::opt {

unsigned Rewriter::run(const ir::Function& from, ir::Function& to) {
  begin(from, to);
  proceed();
  return finish();
}

void Rewriter::begin(const ir::Function& from, ir::Function& to) {
  f_.start(to, from.insts.size());
  to.global = from.global;
  to.attrs = from.attrs;
  to.callConv = from.callConv;
  to.variadic = from.variadic;
  to.resultAttributes = from.resultAttributes;
  to.callsSetjmp = from.callsSetjmp;
  to.handlers = from.handlers;
  to.location = from.location;
  to.setLocation(from.location);
  isInline_ = false;
  enter(from);
}

unsigned Rewriter::finish() {
  f_.function().seal();
  return f_.needs();
}

void Rewriter::beginInline(const ir::Function& callee, std::span<const Value> arguments) {
  isInline_ = true;
  arguments_ = arguments;
  returns_.clear();
  enter(callee);
}

Values Rewriter::finishInline(std::span<const Type> results) {
  ir::Builder& builder = f_.builder();
  if (returns_.size() == 1) {
    builder.setBlock(returns_[0].block);
    return returns_[0].results;
  }
  const BlockId join = builder.addBlock();
  inputBlocks_.clear();
  for (const Return& exit : returns_) {
    builder.setBlock(exit.block);
    builder.br(join);
    inputBlocks_.push_back(exit.block);
  }
  builder.setBlock(join);
  Values merged;
  for (const Type type : results) {
    column_.clear();
    for (const Return& exit : returns_) column_.push_back(exit.results[merged.size()]);
    merged.push_back(f_.phi(type));
    builder.setIncoming(merged.back(), column_, inputBlocks_);
  }
  return merged;
}

void Rewriter::enter(const ir::Function& from) {
  source_ = &from;
  cfg_.compute(from);
  countUses(from, cfg_, uses_, scratch_);
  map_.assign(from.insts.size(), {});
  lists_.clear();
  blocks_.assign(from.blocks.size(), {});
  edges_.clear();
  openPhis_.clear();
  inputByBlock_.resize(from.blocks.size());
  following_ = {};
  nextPosition_ = 0;
  skippedCycle_ = sweepsAgain_ = isPaused_ = false;
  std::vector<ir::StackSlot>& slots = f_.function().slots;
  firstSlot_ = slots.size();
  slots.insert(slots.end(), from.slots.begin(), from.slots.end());

  blocks_[0].block = f_.builder().currentBlock();
  enterFunction();
}

bool Rewriter::proceed() {
  do {
    replayRestOfBlock();
    if (std::exchange(isPaused_, false)) return false;
  } while (enterNextBlock());
  for (const Value phi : openPhis_) {
    gatherInputs((*source_)[phi]);
    const std::span<const Value> made = parts(phi);
    for (std::size_t i = 0; i < made.size(); ++i) fillPhi(made[i], i, made.size());
  }
  return true;
}

bool Rewriter::enterNextBlock() {
  for (;;) {
    if (nextPosition_ == cfg_.order().size()) {
      // A second sweep is needed only where a dead branch was the first way into an irreducible loop.
      if (!std::exchange(sweepsAgain_, false)) return false;
      nextPosition_ = 0;
    }
    const BlockId block = cfg_.order()[nextPosition_++];
    BlockState& state = blocks_[block];
    if (state.done) continue;
    if (state.block == kNone) {
      skippedCycle_ |= cfg_.position(cfg_.predecessors(block).back()) >= cfg_.position(block);
      continue;
    }
    sweepsAgain_ = skippedCycle_;
    state.done = true;
    current_ = block;
    following_ = source_->instsOf(block);
    f_.builder().setBlock(state.block);
    return true;
  }
}

bool Rewriter::hasAllEdges(BlockId block) const {
  return !skippedCycle_ && cfg_.position(cfg_.predecessors(block).back()) < cfg_.position(block);
}

void Rewriter::replayRestOfBlock() {
  while (!following_.empty() && !isPaused_) {
    const Value value = following_.front();
    following_ = following_.subspan(1);
    if (uses_[index(value)] == 0) continue;
    const Inst& inst = (*source_)[value];
    // An inlined routine without lines of its own keeps its caller's.
    if (!source_->locations.empty() && (!isInline_ || source_->location != 0))
      f_.function().setLocation(source_->locationOf(value));
    if (inst.op == Op::Phi) {
      visitPhi(value, inst, hasAllEdges(current_) || cfg_.predecessors(current_).size() == 1);
    } else {
      visit(value, inst);
    }
  }
}

bool Rewriter::mayRepeat() const {
  const u32 here = cfg_.position(current_);
  return std::ranges::any_of(cfg_.order().subspan(1, here), [&](BlockId top) {
    return cfg_.position(cfg_.predecessors(top).back()) >= here;
  });
}

BlockId Rewriter::edgeTo(BlockId target) {
  BlockState& state = blocks_[target];
  const BlockId from = f_.builder().currentBlock();
  if (state.block == kNone) state.block = f_.builder().addBlock();
  if (state.lastEdge == kNone || edges_[state.lastEdge].from != from) {
    edges_.push_back({current_, from, state.lastEdge});
    state.lastEdge = edges_.size() - 1;
  }
  return state.block;
}

void Rewriter::jumpTo(BlockId target) {
  const bool merges = cfg_.predecessors(target).size() == 1 && blocks_[target].block == kNone;
  if (merges) blocks_[target].block = f_.builder().currentBlock();
  const BlockId block = edgeTo(target);
  if (!merges) f_.builder().br(block);
}

/// Leaves the parts of each edge's input in `inputs_`, edge by edge, and the edges in `inputBlocks_`.
void Rewriter::gatherInputs(const Inst& phi) {
  const std::span<const Value> values = source_->operands(phi);
  for (std::size_t i = 0; i < values.size(); ++i) inputByBlock_[source_->incomingBlocks(phi)[i]] = values[i];
  inputs_.clear();
  inputBlocks_.clear();
  const BlockId here = f_.builder().currentBlock();
  for (u32 edge = blocks_[phi.block].lastEdge; edge != kNone; edge = edges_[edge].previous) {
    f_.builder().setBlock(edges_[edge].from);
    phiInput(inputByBlock_[edges_[edge].sourceFrom], inputs_);
    inputBlocks_.push_back(edges_[edge].from);
  }
  f_.builder().setBlock(here);
}

void Rewriter::fillPhi(Value phi, std::size_t part, std::size_t partCount) {
  column_.clear();
  for (std::size_t i = part; i < inputs_.size(); i += partCount) column_.push_back(inputs_[i]);
  f_.builder().setIncoming(phi, column_, inputBlocks_);
}

void Rewriter::visitPhi(Value value, const Inst& phi, bool isComplete) {
  if (isComplete) gatherInputs(phi);
  types_.clear();
  splitType(phi.type, types_);
  scratch_.clear();
  for (std::size_t part = 0; part < types_.size(); ++part) {
    if (!isComplete) {
      scratch_.push_back(f_.phi(types_[part]));
      continue;
    }
    Facts known = f_.facts(inputs_[part]);
    bool differs = false;
    for (std::size_t i = part; i < inputs_.size(); i += types_.size()) {
      known = meet(known, f_.facts(inputs_[i]));
      differs = differs || inputs_[i] != inputs_[part];
    }
    scratch_.push_back(differs ? f_.phi(types_[part], known) : inputs_[part]);
    if (differs) fillPhi(scratch_.back(), part, types_.size());
  }
  define(value, scratch_);
  if (!isComplete) openPhis_.push_back(value);
}

Values Rewriter::copyParts(Value value) {
  const std::span<const Value> list = parts(value);
  return {list.begin(), list.end()};
}

void Rewriter::appendParts(Value value, Values& out) {
  for (const Value part : parts(value)) out.push_back(part);
}

Inst Rewriter::translated(const Inst& inst) {
  Inst copy = inst;
  copy.block = kNone;
  for (unsigned i = 0; i < info(inst.op).operands; ++i) copy.args[i] = get(inst.args[i]);
  return copy;
}

void Rewriter::visitConstant(Value value, const Inst& inst) {
  if (inst.op == Op::WideConst) return define(value, f_.wideConstant(inst.type, source_->words(inst)));
  Values made;
  if (inst.op == Op::Aggregate) {
    for (const Value lane : source_->operands(inst)) made.push_back(get(lane));
    return define(value, f_.vector(inst.type, made));
  }
  if (inst.op == Op::Undef) {
    std::vector<Type> types;
    splitType(inst.type, types);
    for (const Type type : types) made.push_back(f_.undef(type));
    return define(value, made);
  }
  Inst copy = inst;
  if (inst.op == Op::Slot) copy.imm += firstSlot_;
  define(value, f_.keep(copy));
}

void Rewriter::pieceAttributes(Type type, ir::Attributes whole, std::size_t count,
                               std::vector<ir::Attributes>& out) {
  for (std::size_t i = 0; i < count; ++i) {
    out.push_back(whole);
    if (count > 1 && splitsIntoPieces(type)) out.back().flags |= i == 0 ? ir::kFirstPiece : ir::kLaterPiece;
  }
}

void Rewriter::visitParam(Value value, const Inst& inst) {
  if (isInline_ && inst.op == Op::Param) return define(value, arguments_[inst.imm]);
  types_.clear();
  splitType(inst.type, types_);
  attributes_.clear();
  if (inst.op == Op::Param)
    pieceAttributes(inst.type, source_->params[inst.imm].attributes, types_.size(), attributes_);
  Values pieces;
  for (const Type type : types_) {
    Inst piece = inst;
    piece.type = type;
    pieces.push_back(inst.op == Op::Param ? f_.parameter(piece, attributes_[pieces.size()]) : f_.keep(piece));
  }
  fromAbi(value, pieces);
}

void Rewriter::visitCall(const Inst& inst) {
  Inst call = inst;
  if (isInline_) call.flags &= ~(ir::kTailCall | ir::kMustTailCall);
  scratch_.clear();
  attributes_.assign(1, source_->attributes(inst)[0]);
  // An address that was split is passed whole.
  const std::span<const Value> callee = parts(source_->operands(inst)[0]);
  scratch_.push_back(callee.size() == 1
                         ? callee[0]
                         : f_.emit({.op = Op::Pair, .type = ir::kI64, .args = {callee[0], callee[1]}}));
  const std::span<const Value> arguments = source_->arguments(inst);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::size_t before = scratch_.size();
    toAbi(arguments[i], scratch_);
    pieceAttributes(source_->typeOf(arguments[i]), source_->attributes(inst)[i + 1], scratch_.size() - before,
                    attributes_);
    if (i < inst.imm) call.imm = scratch_.size() - 1;
  }
  f_.keepList(call, scratch_, attributes_);
}

void Rewriter::visitTerminator(const Inst& inst) {
  ir::Builder& builder = f_.builder();
  const std::span<const BlockId> targets = successors();
  if (inst.op == Op::Ret) {
    scratch_.clear();
    for (const Value result : source_->operands(inst)) toAbi(result, scratch_);
    if (isInline_) return returns_.push_back({builder.currentBlock(), scratch_});
    builder.ret(scratch_);
    return;
  }
  if (inst.op == Op::Br || (inst.op == Op::CondBr && targets[0] == targets[1])) return jumpTo(targets[0]);

  Inst copy = translated(inst);
  if (inst.op != Op::Unreachable) {
    const Inst& choice = f_.def(copy.args[0]);
    if (choice.op == Op::Undef) return jumpTo(targets.back());
    if (choice.op == Op::Const) {
      return jumpTo(
          targets[std::min<u64>(choice.constant() + (inst.op == Op::CondBr ? 1 : 0), targets.size() - 1)]);
    }
  }
  inputBlocks_.clear();
  for (const BlockId target : targets) inputBlocks_.push_back(edgeTo(target));
  if (inst.op == Op::CondBr) {
    if (const Inst& choice = f_.def(copy.args[0]);
        choice.op == Op::Xor && equalsConstant(f_.def(choice.args[1]), -1)) {
      copy.args[0] = choice.args[0];
      copy.aux = copy.aux == 0 ? 0 : 3 - copy.aux;
      std::swap(inputBlocks_[0], inputBlocks_[1]);
    }
  }
  builder.terminate(copy, inputBlocks_);
}

void Rewriter::visit(Value value, const Inst& inst) {
  if (inst.block == kNone) return visitConstant(value, inst);
  if (hasTrait(inst.op, ir::kTerminator)) return visitTerminator(inst);
  switch (inst.op) {
    case Op::Param:
    case Op::CallResult: return visitParam(value, inst);
    case Op::Call: return visitCall(inst);
    case Op::Intrinsic:
    case Op::Assembly:
      scratch_.clear();
      for (const Value operand : source_->operands(inst)) scratch_.push_back(get(operand));
      return define(value, f_.keepList(inst, scratch_));
    case Op::Load:
      return define(value, f_.load(inst.type, accessOf(inst, get(inst.args[0])), inst.memoryBits,
                                   inst.has(ir::kSignExtended)));
    case Op::Store: {
      const Inst store = translated(inst);
      return define(value, f_.store(store.args[1], accessOf(inst, store.args[0]), inst.memoryBits));
    }
    case Op::Shuffle: {
      const Inst shuffle = translated(inst);
      return define(value, f_.shuffle(shuffle.args[0], shuffle.args[1], source_->shuffleMask(inst)));
    }
    case Op::Flag: return define(value, mapped(inst.args[0]).flag);
    case Op::Trap:
    case Op::Pin:
    case Op::Fence:
    case Op::AtomicRmw:
    case Op::CmpXchg:
    case Op::StackAlloc:
    case Op::StackSave:
    case Op::StackRestore:
    case Op::ThreadLocal:
    case Op::VaStart: return define(value, f_.keep(translated(inst)));
    default:
      if (!hasFlag(inst.op)) return define(value, f_.emit(translated(inst)));
      const Flagged made = f_.emitFlagged(translated(inst));
      define(value, made.value);
      defineFlag(value, made.flag);
  }
}

}  // namespace lockstep::opt
