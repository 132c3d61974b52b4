#include "jit/opt/graph/graph.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "jit/opt/graph/combine.h"
#include "jit/support/failure.h"

namespace lockstep::opt {

void Graph::start(const ir::Function& source) {
  source_ = &source;
  body_.clear();
  links_.assign(1, {});
  ends_.clear();
  constants_.reset(source.insts.size() / 16 + 16);
  cursor_ = {};
  allocaCount_ = 0;
  numbering = nullptr;
  personality = kNoValue;
  f.setFacts(kNoValue, {});
}

Value Graph::create(const Inst& inst) {
  const Value value{static_cast<u32>(body_.insts.size())};
  body_.insts.push_back(inst);
  body_.insts.back().block = kNone;
  allocaCount_ += inst.op == Op::Alloca ? 1 : 0;
  links_.push_back({.note = {cursor_.location}});
  f.setFacts(value, {});
  return value;
}

void Graph::link(Value value, BlockId block, Value before) {
  Value& backward = before == kNoValue ? ends_[block].last : links_[index(before)].previous;
  const Value after = std::exchange(backward, value);
  (after == kNoValue ? ends_[block].first : links_[index(after)].next) = value;
  links_[index(value)].previous = after;
  links_[index(value)].next = before;
  body_[value].block = block;
}

// It keeps its own links, so that a walk that has come to it can go on.
void Graph::unlink(Value value) {
  const BlockId block = std::exchange(body_[value].block, kNone);
  if (block == kNone) return;
  const Value before = previous(value);
  const Value after = next(value);
  (before == kNoValue ? ends_[block].first : links_[index(before)].next) = after;
  (after == kNoValue ? ends_[block].last : links_[index(after)].previous) = before;
}

Value Graph::firstAfterPhis(BlockId block) const {
  Value value = first(block);
  while (body_[value].op == Op::Phi) value = next(value);
  return value;
}

void Graph::moveToEnd(BlockId block) {
  const Value last = terminator(block);
  if (!hasTrait(body_[last].op, ir::kTerminator)) {
    cursor_ = {block, kNoValue, cursor_.location};
  } else {
    moveBefore(body_[last].op == Op::Invoke ? previous(last) : last);
  }
}

Value Graph::insert(const Inst& inst) {
  const Value value = create(inst);
  link(value, cursor_.block, cursor_.before);
  return value;
}

Value Graph::insertList(Inst inst, std::span<const Value> operands,
                        std::span<const ir::Attributes> attributes) {
  inst.flags &= ~ir::kHasAttributes;
  f.builder().setOperandList(inst, operands);
  if (!attributes.empty()) f.builder().setAttributes(inst, attributes);
  return insert(inst);
}

Value Graph::insertCopy(Value original) {
  Inst inst = body_[original];
  if (info(inst.op).operands == ir::kList) {
    const u32 from = index(std::exchange(inst.args[0], static_cast<Value>(body_.valueLists.size())));
    for (u32 i = 0; i < index(inst.args[1]); ++i) body_.valueLists.push_back(body_.valueLists[from + i]);
  }
  const Value copy = insert(inst);
  note(copy) = note(original);
  f.setFacts(copy, Facts(f.facts(original)));
  return copy;
}

Value Graph::offset(Value pointer, Term bytes) {
  const Type type = typeOf(pointer);
  const Value distance =
      bytes.value != kNoValue ? bytes.value : f.constant(context.indexType(type), bytes.number);
  return f.emit({.op = Op::Add, .type = type, .args = {pointer, distance}});
}

void Graph::adoptAppended() {
  const u32 firstNew = links_.size();
  const u32 end = body_.insts.size();
  links_.resize(end);
  for (u32 i = firstNew; i < end; ++i) {
    const Inst inst = body_[Value{i}];
    f.setFacts(Value{i}, {});
    if (inst.op == Op::Phi) {
      link(Value{i}, inst.block, first(inst.block));
    } else {
      replace(Value{i}, place(inst));
    }
  }
}

Value Graph::combine(const Inst& inst) { return opt::combine(*this, inst); }

Facts Graph::derive(const Inst& inst) const {
  Facts known = f.derive(inst);
  const bool keepsSign = inst.op == Op::Add || inst.op == Op::Mul || inst.op == Op::Shl;
  if (keepsSign && inst.has(ir::kNsw) && inst.type.isInt() && f.isNonNegative(inst.args[0]) &&
      f.isNonNegative(inst.args[1])) {
    const u64 sign = u64{1} << (inst.type.bits() - 1);
    known.zeros |= sign & ~known.ones;
  }
  return known;
}

Value Graph::place(const Inst& inst) {
  const bool isAddress =
      inst.op == Op::Add && body_[inst.args[0]].op == Op::Global && body_[inst.args[1]].op == Op::Const;
  if (inst.op < Op::Param || isAddress || cursor_.block == kNone) {
    Value& entry = constants_[inst];
    if (entry == kNoValue) {
      entry = create(inst);
      f.setFacts(entry, derive(inst));
    }
    return entry;
  }
  const Facts known = derive(inst);
  if (inst.type.isInt() && inst.type.bits() <= 64 && (known.zeros | known.ones) == lowMask(inst.type.bits()))
    return f.constant(inst.type, known.ones);
  const Value value = numbering ? numbering->number(inst) : insert(inst);
  f.setFacts(value, known);
  return value;
}

void Graph::move(Value value) {
  unlink(value);
  link(value, cursor_.block, cursor_.before);
}

void Graph::remove(Value value) {
  unlink(value);
  allocaCount_ -= std::exchange(body_[value].op, Op::None) == Op::Alloca ? 1 : 0;
}

void Graph::replace(Value value, Value replacement) {
  links_[index(value)].replacement = replacement;
  hasReplacements_ = true;
  remove(value);
}

Value Graph::follow(Value value) {
  Value root = value;
  while (links_[index(root)].replacement != kNoValue) root = links_[index(root)].replacement;
  while (value != root) value = std::exchange(links_[index(value)].replacement, root);
  return root;
}

BlockId Graph::addBlock() {
  ends_.emplace_back();
  hasNewEdges_ = true;
  return f.builder().addBlock();
}

void Graph::terminate(BlockId block, const Inst& inst, std::span<const BlockId> targets) {
  const Value old = terminator(block);
  const Value made = create(inst);
  if (hasTrait(body_[old].op, ir::kTerminator)) {
    note(made) = note(old);
    remove(old);
  }
  link(made, block, kNoValue);
  body_.blocks[block].firstSuccessor = body_.blockLists.size();
  body_.blocks[block].successorCount = targets.size();
  body_.blockLists.insert(body_.blockLists.end(), targets.begin(), targets.end());
  hasNewEdges_ = true;
}

void Graph::branch(BlockId from, Value condition, BlockId ifTrue, BlockId ifFalse, ir::Likely likely) {
  terminate(from, {.op = Op::CondBr, .aux = static_cast<u8>(likely), .args = {condition}},
            std::array{ifTrue, ifFalse});
}

void Graph::retarget(BlockId from, BlockId old, BlockId target) {
  const ir::Block& block = body_.blocks[from];
  std::ranges::replace(std::span(body_.blockLists).subspan(block.firstSuccessor, block.successorCount), old,
                       target);
  hasNewEdges_ = true;
}

void Graph::moveTail(Value value, BlockId block) {
  const BlockId from = body_[value].block;
  while (value != kNoValue) {
    const Value moved = std::exchange(value, next(value));
    unlink(moved);
    link(moved, block, kNoValue);
  }
  body_.blocks[block] = std::exchange(body_.blocks[from], {});
  if (ends_[from].renamed == kNone) ends_[from].renamed = block;
  hasNewEdges_ = true;
}

BlockId Graph::splitBefore(Value value) {
  const BlockId head = body_[value].block;
  const BlockId tail = addBlock();
  moveTail(value, tail);
  ends_[head].renamed = kNone;
  for (const BlockId target : successors(tail)) copyIncoming(target, head, tail);
  return tail;
}

BlockId Graph::gatherEdges(std::span<const BlockId> sources, BlockId target) {
  const BlockId block = addBlock();
  std::unordered_map<BlockId, Value> inputs;
  for (const Value phi : phis(target)) {
    Value merged = kNoValue;
    if (sources.size() == 1) {
      merged = incoming(phi, sources[0]);
    } else {
      for (std::size_t i = 0; i < operands(phi).size(); ++i)
        inputs[body_.incomingBlocks(body_[phi])[i]] = operands(phi)[i];
      merged = addPhi(block, typeOf(phi));
      for (const BlockId source : sources) addIncoming(merged, inputs[source], source);
    }
    addIncoming(phi, merged, block);
  }
  for (const BlockId source : sources) retarget(source, target, block);
  setLocation(note(terminator(sources[0])).location);
  jump(block, target);
  return block;
}

Value Graph::addPhi(BlockId block, Type type) {
  const Value phi = create({.op = Op::Phi, .type = type});
  link(phi, block, first(block));
  return phi;
}

// A phi's `imm` is the room in its two lists.
void Graph::addIncoming(Value phi, Value value, BlockId source) {
  Inst& inst = body_[phi];
  const u32 count = index(inst.args[1]);
  if (count >= inst.imm) {
    inst.imm = 2 * count + 2;
    const auto grow = [&](auto& pool, Value& start) {
      const u32 moved = pool.size();
      pool.resize(moved + inst.imm);
      std::copy_n(pool.begin() + index(std::exchange(start, Value{moved})), count, pool.begin() + moved);
    };
    grow(body_.valueLists, inst.args[0]);
    grow(body_.blockLists, inst.args[2]);
  }
  body_.valueLists[index(inst.args[0]) + count] = value;
  body_.blockLists[index(inst.args[2]) + count] = source;
  inst.args[1] = Value{count + 1};
}

// The latest input for a block counts.
Value& Graph::incoming(Value phi, BlockId source) {
  const std::span<const BlockId> sources = body_.incomingBlocks(body_[phi]);
  for (std::size_t i = sources.size(); i-- > 0;) {
    if (sources[i] == source) return operands(phi)[i];
  }
  internalError("a phi has no input for an edge");
}

void Graph::copyIncoming(BlockId target, BlockId like, BlockId source) {
  for (const Value phi : phis(target)) addIncoming(phi, incoming(phi, like), source);
}

void Graph::settleControlFlow() {
  cfg_.compute(body_);
  cfg_.computeDominators();
  hasLoops_ = hasCycles_ = false;
  stamps_.assign(blockCount(), 0);
  u32 stamp = 0;
  for (const BlockId block : order().subspan(1)) {
    const std::span<const BlockId> sources = cfg_.predecessors(block);
    hasCycles_ = hasCycles_ || cfg_.position(sources.back()) >= cfg_.position(block);
    for (const Value phi : phis(block)) {
      ++stamp;
      for (const BlockId source : sources) stamps_[source] = stamp;
      // The inputs that stay gather at the end of the lists.
      Inst& inst = body_[phi];
      Value* values = &body_.valueLists[index(inst.args[0])];
      BlockId* blocks = &body_.blockLists[index(inst.args[2])];
      u32 kept = index(inst.args[1]);
      for (u32 i = kept; i-- > 0;) {
        const BlockId source = ends_[blocks[i]].renamed != kNone ? ends_[blocks[i]].renamed : blocks[i];
        if (stamps_[source] != stamp) continue;
        stamps_[source] = 0;
        values[--kept] = values[i];
        blocks[kept] = source;
      }
      inst.args = {Value{index(inst.args[0]) + kept}, Value{index(inst.args[1]) - kept},
                   Value{index(inst.args[2]) + kept}};
      inst.imm -= std::min(inst.imm, kept);
    }
  }
  for (BlockId block = 0; block < blockCount(); ++block) {
    ends_[block].renamed = kNone;
    if (cfg_.reachable(block)) continue;
    for (const Value value : insts(block)) remove(value);
    body_.blocks[block] = {};
  }
}

void Graph::settle() {
  if (std::exchange(hasNewEdges_, false)) settleControlFlow();
  if (!std::exchange(hasReplacements_, false)) return;
  for (const BlockId block : order()) {
    for (const Value value : insts(block)) {
      for (Value& operand : operands(value)) operand = resolve(operand);
    }
  }
}

const ir::Loops& Graph::loops() {
  if (!std::exchange(hasLoops_, true)) loops_.compute(body_, cfg_);
  return loops_;
}

}  // namespace lockstep::opt
