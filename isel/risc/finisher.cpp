#include "isel/risc/finisher.h"

#include <algorithm>
#include <utility>

#include "isel/select/block_graph.h"
#include "jit/ir/attributes.h"
#include "jit/support/bytes.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::isel::risc {

using Kind = Operand::Kind;

namespace {

/// In memory the stack is always aligned, and has a wide guard. An object cannot count on either.
void checkFrameAttributes(const MachineFunction& machine, const Emission& emission) {
  const ir::AttributeSet& attributes = emission.globals.functionOf(emission.function).attrs;
  for (const ir::Attr refused : {ir::Attr::StackRealign, ir::Attr::AlignStack}) {
    if (attributes.has(refused))
      unsupported(cat("the attribute ", info(refused).spelling, " on this target"));
  }
  constexpr u64 kMostSavedBytes = 256;
  const u64 interval = probeInterval(attributes);
  if (interval != 0 && (FrameLayout(machine, machine.outgoingBytes).end + kMostSavedBytes > interval ||
                        std::ranges::count(machine.source->insts, ir::Op::StackAlloc, &ir::Inst::op) != 0))
    unsupported("stack probes on this target");
}

}  // namespace

void Finisher::run(MachineFunction& machine, Emission& emission) {
  if (emission.globals.linking() != ir::Linking::InMemory) checkFrameAttributes(machine, emission);
  layOutFrame(machine);
  const std::vector<u32> order = layOutBlocks(machine);
  isFar_.assign(machine.blocks.size(), false);
  do {
    writeWords(machine, order, emission.pool.bytes.size());
  } while (!placeLabels());
  encode(emission);
  writeTables(emission);
}

void Finisher::writeWords(const MachineFunction& machine, std::span<const u32> order, u64 poolSize) {
  code_.clear();
  tables_.clear();
  labelCount_ = machine.blocks.size();
  prologue();
  for (std::size_t i = 0; i < order.size(); ++i) {
    nextBlock_ = i + 1 < order.size() ? order[i + 1] : kNone;
    if (i != 0) code_.label(order[i]);
    for (const MachineInst& inst : machine.instsOf(order[i])) {
      const std::span<const Operand> operands = machine.operandsOf(inst);
      if (inst.opcode != kJumpTable) {
        lower(inst, operands);
        continue;
      }
      const Table& table = tables_.emplace_back(Table{alignUp(poolSize, 4), operands.subspan(1)});
      poolSize = table.offset + 4 * table.labels.size();
      jumpThrough({.kind = Kind::Pool, .value = static_cast<i64>(table.offset)}, operands[0]);
    }
  }
  code_.fillSlotsFromTargets(labelCount_);
}

Transfers Finisher::transfersOf(u32 regClass) const {
  return regClass == kGeneral ? Transfers{set_.move, set_.loadWord, set_.storeWord}
                              : set_.floats[regClass - kSingle];
}

void Finisher::lower(const MachineInst& inst, std::span<const Operand> operands) {
  switch (inst.opcode) {
    case kEntry:
    case kUndef: return;
    case kJump: return jump(operands[0]);
    case kMove: return add(transfersOf(inst.aux).move, {operands[0], operands[1]});
    case kSpill: return access(transfersOf(inst.aux).store, operands[1], {operands[0], imm(0)});
    case kReload: return access(transfersOf(inst.aux).load, operands[0], {operands[1], imm(0)});
    case kFloatConstant:
      add(set_.high, {phys(set_.scratch), operands[1]});
      return add(transfersOf(inst.aux).load, {operands[0], phys(set_.scratch), operands[1]});
    default: break;
  }
  const Row& row = set_[inst.opcode];
  // An updated register is there twice, as the result and as a source.
  if (row.count != 0 && row.storage[0].field->form == Field::Update) operands = operands.subspan(1);
  if (row.effects.has(Effects::kAccess)) return access(inst.opcode, operands[0], {operands[1], operands[2]});
  const Word word = code_.make(inst.opcode, operands);
  if (word.effects.has(Effects::kHasSlot)) return branch(word, operands.back());
  code_.add(word);
}

void Finisher::access(u16 opcode, const Operand& value, Address address) {
  if (address.base.is(Kind::Slot) || address.base.is(Kind::Incoming)) {
    const i64 further = address.offset.value;
    address = locate(address.base);
    address.offset.value += further;
  }
  if (address.offset.is(Kind::Imm) && !set_[opcode].places().back().holds(address.offset.value)) {
    address = bringInReach(address.base.reg, address.offset.value);
  }
  add(opcode, {value, address.base, address.offset});
}

void Finisher::jump(const Operand& label) {
  if (label.id == nextBlock_) return;
  if (isFar_[label.id]) return jumpFar(label);
  add(set_.jump, {label});
}

void Finisher::branch(Word word, Operand otherwise) {
  const u32 position = set_[word.opcode].find(Field::Relative);
  Operand taken = word.operands[position];
  if (taken.id == otherwise.id) return jump(taken);
  if (taken.id == nextBlock_) {
    word = inverse(word);
    std::swap(taken, otherwise);
  }
  if (isFar_[taken.id]) {
    word = inverse(word);
    word.operands[position] = newLabel();
    code_.add(word);
    jumpFar(taken);
    code_.label(word.operands[position].id);
  } else {
    word.operands[position] = taken;
    code_.add(word);
  }
  jump(otherwise);
}

/// False if some label turns out to be far.
bool Finisher::placeLabels() {
  offsets_.assign(labelCount_, 0);
  i64 offset = 0;
  for (const Word& word : code_.words()) {
    if (word.opcode == kLabel) {
      offsets_[word.operands[0].id] = offset;
    } else {
      offset += 4;
    }
  }
  bool allReach = true;
  offset = 0;
  for (const Word& word : code_.words()) {
    if (word.opcode == kLabel) continue;
    const Row& row = set_[word.opcode];
    if (const u32 position = word.effects.has(Effects::kHasSlot) ? row.find(Field::Relative) : kNone;
        position != kNone) {
      const Operand& label = word.operands[position];
      if (!row.storage[position].holds((offsets_[label.id] + label.value - offset - set_.branchOrigin) / 4)) {
        isFar_[label.id] = true;
        allReach = false;
      }
    }
    offset += 4;
  }
  return allReach;
}

Operand Finisher::absolute(const Operand& label, const Emission& emission) const {
  return {.kind = Kind::Global, .id = emission.function, .value = offsets_[label.id]};
}

void Finisher::encode(Emission& emission) const {
  const auto spell = [&](const Operand& operand) {
    return operand.is(Kind::Block) && operand.value != 0 ? cat(emission.spell(operand), '+', operand.value)
                                                         : emission.spell(operand);
  };
  std::vector<u8>& bytes = emission.code.bytes;
  bytes.reserve(4 * code_.words().size());
  for (const Word& word : code_.words()) {
    if (word.opcode == kLabel) {
      emission.label(word.operands[0].id);
      continue;
    }
    const i64 start = bytes.size();
    std::array symbolic = word.operands;
    std::array numeric = word.operands;
    for (std::size_t i = 0; i < set_[word.opcode].count; ++i) {
      const Field& field = *set_[word.opcode].storage[i].field;
      Operand& operand = symbolic[i];
      if (operand.is(Kind::Phys) || operand.is(Kind::Imm)) continue;
      if (field.form == Field::Relative) {
        numeric[i] = imm(offsets_[operand.id] + operand.value - start);
        continue;
      }
      if (operand.is(Kind::Block)) operand = absolute(operand, emission);
      emission.refer(start, field.relocation, operand);
      numeric[i] = imm(0);
    }
    appendNumber(bytes, set_.encode(word.opcode, numeric), 4, target_.legality.layout.bigEndian());
    if (emission.wantsText) emission.line(set_.print(word.opcode, symbolic, spell), start);
  }
}

void Finisher::writeTables(Emission& emission) const {
  Piece& pool = emission.pool;
  for (const Table& table : tables_) {
    pool.alignment = std::max<u64>(pool.alignment, 4);
    pool.bytes.resize(table.offset + 4 * table.labels.size());
    for (std::size_t i = 0; i < table.labels.size(); ++i) {
      pool.references.push_back(
          {table.offset + 4 * i, target_.format.absolute32, emission.function, offsets_[table.labels[i].id]});
    }
  }
}

}  // namespace lockstep::isel::risc
