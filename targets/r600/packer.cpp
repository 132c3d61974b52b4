// Each ALU instruction goes into the earliest open bundle that its operands and the bundle rules allow.
//
// The allocator reuses a channel as soon as it is free, which would chain instructions that have nothing to
// do with each other, and tie each to one slot. So a result that dies before the next branch moves to a spare
// register, in the channel of whichever slot is free. What the bundle before has made is read from PV or PS,
// which needs no read port.
//
// Fetches and stores wait behind the open bundles until something touches their registers, so that
// neighbouring loads share one clause, and their address arithmetic another.
#include <algorithm>

#include "jit/support/failure.h"
#include "targets/r600/program.h"

namespace lockstep::targets::r600 {
namespace {

/// How many bundles an instruction may move up, which bounds the search.
constexpr u32 kWindow = 24;
constexpr unsigned kMaxSpares = 16;
constexpr unsigned kMaxBundleWords = kSlots + kMaxLiterals / 2;
/// The queue does not outlast a clause, so there is always room for the bundle that empties it.
constexpr unsigned kClauseRoom = kMaxClauseWords - kMaxBundleWords;

unsigned unitOf(const Source& gpr) { return unit(gpr.select, gpr.channel); }

void lockConstants(Control& control, const Bundle& bundle) {
  for (const std::optional<Alu>& inst : bundle.slots) {
    if (!inst) continue;
    for (const Source& source : inst->sources) {
      if (source.isCached() && source.select < kCache1) control.locks[0] = {.lines = 2};
      if (source.isCached() && source.select >= kCache1)
        control.locks[1] = {.lines = 1, .buffer = kFrameBuffer};
    }
  }
}

/// Calls `visit` with each register unit that a store reads.
template <class Visit>
void forEachInput(const Control& control, Visit visit) {
  if (control.channelMask == 0) return;
  visit(Source{control.indexGpr});
  for (u8 channel = 0; channel < kChannels; ++channel) {
    if ((control.channelMask >> channel & 1) != 0) visit(Source{control.dataGpr, channel});
  }
}

}  // namespace

unsigned PackedBundle::words() const {
  return std::ranges::count_if(slots, &std::optional<Alu>::has_value) + divideUp(literalCount(), 2);
}

Input::Input(Literal number) : source{kLiteral}, literal(number) {
  constexpr std::pair<u32, Select> kInline[] = {
      {0, kZero}, {1, kOne}, {~u32{0}, kMinusOne}, {0x3f800000, kFloatOne}, {0x3f000000, kFloatHalf}};
  for (const auto& [bits, select] : kInline) {
    if (number == Literal{bits}) source.select = select;
  }
}

void Packer::add(const Alu& inst, std::span<const Input> inputs) {
  operations_.push_back({.kind = Operation::Kind::Alu, .alu = inst, .location = location_});
  std::ranges::copy(inputs, operations_.back().inputs.begin());
}

void Packer::add(const Fetch& fetch, const Input& address) {
  operations_.push_back(
      {.kind = Operation::Kind::Fetch, .fetch = fetch, .inputs = {address}, .location = location_});
}

void Packer::addInOrder(const Control& control) {
  operations_.push_back({.kind = Operation::Kind::Control, .control = control, .location = location_});
}

u32 Packer::add(const Control& control) {
  const u32 address = flush();
  steps_.push_back({.control = control, .location = location_});
  return address;
}

u32 Packer::flush() {
  findTemporaries();
  for (Operation& operation : operations_) place(operation);
  operations_.clear();
  closeClauses();
  return steps_.size();
}

std::optional<unsigned> Packer::takeSpare() {
  return nextSpare_ < kUnitCount / kChannels ? std::optional(nextSpare_++) : std::nullopt;
}

unsigned Packer::note(const Source& gpr) {
  gprCount_ = std::max(gprCount_, gpr.select + 1U);
  return unitOf(gpr);
}

/// Afterwards `isLast` marks just the final read of each value.
void Packer::findTemporaries() {
  std::bitset<kUnitCount> dies;
  std::bitset<kUnitCount> isRead;
  std::bitset<kUnitCount> isPinned;
  for (std::size_t i = operations_.size(); i-- > 0;) {
    Operation& operation = operations_[i];
    const auto write = [&](const Source& gpr) {
      const unsigned at = unitOf(gpr);
      operation.isTemporary =
          dies[at] && isRead[at] && !isPinned[at] && gpr.select != kStoreIndex / kChannels;
      dies.set(at);
      isRead.reset(at);
      isPinned.reset(at);
    };
    if (operation.kind == Operation::Kind::Alu && operation.alu.writes) write(operation.alu.result);
    for (u8 channel = 0; operation.kind == Operation::Kind::Fetch && channel < kChannels; ++channel) {
      if (operation.fetch.words[channel] != kMasked) write({operation.fetch.gpr, channel});
    }
    forEachInput(operation.control, [&](const Source& gpr) { isPinned.set(unitOf(gpr)); });
    for (Input& input : operation.inputs) {
      if (!input.source.isGpr()) continue;
      const unsigned at = unitOf(input.source);
      if (input.isLast) dies.set(at);
      input.isLast = !isRead[at];
      isRead.set(at);
    }
  }
}

void Packer::place(Operation& operation) {
  const std::array<Input, 3> given = operation.inputs;
  for (Input& input : operation.inputs) {
    if (input.source.isGpr()) input.source = renamed_[unitOf(input.source)].value_or(input.source);
  }
  for (const Input& input : given) {
    if (!input.source.isGpr() || !input.isLast) continue;
    std::optional<Source>& spare = renamed_[unitOf(input.source)];
    if (spare) units_[unitOf(*spare)].holdsTemporary = false;
    spare.reset();
  }
  switch (operation.kind) {
    case Operation::Kind::Alu: return placeAlu(operation);
    case Operation::Kind::Fetch: return placeFetch(operation);
    case Operation::Kind::Control: return placeControl(operation);
  }
}

std::optional<Source> Packer::findSpare(unsigned channel, u32 bundle) const {
  for (const unsigned gpr : spares_) {
    const unsigned at = unit(gpr, channel);
    if (!units_[at].holdsTemporary && units_[at].write <= bundle && !accessInputs_[at])
      return Source{static_cast<u16>(gpr), static_cast<u8>(channel)};
  }
  return std::nullopt;
}

bool Packer::tryBundle(u32 number, Operation& operation, bool isNew) {
  const std::size_t position = number - firstBundle_;
  const PackedBundle& bundle = bundles_[position];
  Alu inst = operation.alu;
  const AluRow::Units units = rowOf(inst.opcode).units;
  const bool hasVectorSlot =
      units != AluRow::Units::Trans &&
      !std::ranges::all_of(std::span(bundle.slots).first(kChannels), &std::optional<Alu>::has_value);
  bool isMoved = false;
  for (unsigned i = 0; operation.isTemporary && !isMoved && i < kChannels; ++i) {
    // The queue is emptied beside the next access to local memory, which needs the first slot.
    const unsigned channel =
        (operation.inputs[0].source.select == kQueuePop ? 1 + nextChannel_ % 3 + i : nextChannel_ + i) %
        kChannels;
    const std::optional<Source> spare =
        hasVectorSlot && bundle.slots[channel] ? std::nullopt : findSpare(channel, number);
    isMoved = spare.has_value();
    inst.result = spare.value_or(inst.result);
  }
  if (inst.writes && !isMoved) {
    const unsigned own = unitOf(inst.result);
    if (units_[own].write > number || fetched_[own] || accessInputs_[own]) return false;
  }
  const bool isVector = units != AluRow::Units::Trans && !bundle.slots[inst.result.channel];
  if (!isVector && (units == AluRow::Units::Vector || bundle.slots[kTransSlot])) return false;

  PackedBundle wider = bundle;
  const bool followsInClause = position > 0 && clauseOf_[position - 1] == clauseOf_[position];
  unsigned count = bundle.literalCount();
  for (unsigned i = 0; i < rowOf(inst.opcode).sources; ++i) {
    const Input& input = operation.inputs[i];
    inst.sources[i] = input.source;
    if (input.source.isGpr() && followsInClause && units_[unitOf(input.source)].read == number) {
      const u8 slot = units_[unitOf(input.source)].slot;
      inst.sources[i] = slot == kTransSlot ? Source{kPreviousScalar} : Source{kPreviousVector, slot};
    }
    if (input.source.select != kLiteral) continue;
    const std::span known = std::span(wider.literals).first(count);
    const unsigned place = std::ranges::find(known, input.literal) - known.begin();
    if (place == kMaxLiterals) return false;
    wider.literals[place] = input.literal;
    inst.sources[i].channel = place;
    count = std::max(count, place + 1);
  }
  const u8 slot = isVector ? inst.result.channel : kTransSlot;
  wider.slots[slot] = inst;
  wider.locations[slot] = operation.location;
  const unsigned words = clauseWords_[clauseOf_[position]] + wider.words() - bundle.words();
  if ((words > kClauseRoom && !isNew) || !wider.chooseSwizzles()) return false;

  clauseWords_[clauseOf_[position]] = words;
  bundles_[position] = wider;
  for (const Input& input : operation.inputs) {
    if (input.source.isGpr())
      units_[note(input.source)].write = std::max(units_[unitOf(input.source)].write, number);
  }
  if (inst.writes) units_[note(inst.result)] = {number + 1, number + 1, slot, isMoved};
  if (!isMoved) return true;
  renamed_[unitOf(operation.alu.result)] = inst.result;
  nextChannel_ = inst.result.channel + 1;
  return true;
}

void Packer::placeAlu(Operation& operation) {
  const Alu& inst = operation.alu;
  const bool isBarrier = inst.opcode == Opcode::GROUP_BARRIER;
  const bool emptiesQueue = operation.inputs[0].source.select == kQueuePop;
  const auto isFetched = [&](const Input& input) {
    return input.source.isGpr() && fetched_[unitOf(input.source)];
  };
  // Nothing may come between the first three and what follows them, so they do not pass an access.
  const bool staysLast = inst.updatesMask || rowOf(inst.opcode).fillsQueue();
  if (isBarrier || (staysLast && !accesses_.empty()) || std::ranges::any_of(operation.inputs, isFetched))
    closeClauses();

  const auto hasSpare = [&](u32 bundle) {
    return std::ranges::all_of(std::array{0, 1, 2, 3},
                               [&](unsigned channel) { return findSpare(channel, bundle).has_value(); });
  };
  // These keep their order at the end, so that a queue is emptied at once and a mask changes last.
  const bool isOrdered = rowOf(inst.opcode).format == AluRow::Format::Lds || inst.updatesMask || emptiesQueue;
  const u32 end = firstBundle_ + bundles_.size();
  u32 at = end - std::min<u32>(bundles_.size(), isOrdered ? 1 : kWindow);
  if (isOrdered) at = std::max(at, nextOrdered_);
  for (const Input& input : operation.inputs) {
    if (input.source.isGpr()) at = std::max(at, units_[unitOf(input.source)].read);
  }
  if (operation.isTemporary && spares_.size() < kMaxSpares && !hasSpare(at)) {
    if (const std::optional<unsigned> spare = takeSpare()) spares_.push_back(*spare);
  }
  while (at < end && !tryBundle(at, operation, false)) ++at;
  if (at == end) {
    const bool isMovable = operation.isTemporary && hasSpare(end);
    if (inst.writes && !isMovable && (fetched_[unitOf(inst.result)] || accessInputs_[unitOf(inst.result)]))
      closeClauses();
    if (clauseWords_.empty() || (clauseWords_.back() + kMaxBundleWords > kClauseRoom && !emptiesQueue))
      clauseWords_.push_back(0);
    bundles_.emplace_back();
    clauseOf_.push_back(clauseWords_.size() - 1);
    if (!tryBundle(at, operation, true)) internalError("an instruction fits no bundle");
  }
  if (isOrdered) nextOrdered_ = at + (emptiesQueue ? 0 : 1);
  if (isBarrier) closeClauses();
}

void Packer::placeFetch(Operation& operation) {
  Fetch& fetch = operation.fetch;
  fetch.address = operation.inputs[0].source;
  const bool joins = !accesses_.empty() && !accesses_.back().fetches.empty() &&
                     accesses_.back().fetches.size() < kMaxClauseFetches && !fetched_[unitOf(fetch.address)];
  if (!joins) accesses_.push_back({.control = {ControlOp::Tex}, .location = operation.location});
  accesses_.back().fetches.emplace_back(fetch, operation.location);
  accessInputs_.set(note(fetch.address));
  for (u8 channel = 0; channel < kChannels; ++channel) {
    if (fetch.words[channel] != kMasked) fetched_.set(note({fetch.gpr, channel}));
  }
}

void Packer::placeControl(const Operation& operation) {
  accesses_.push_back({.control = operation.control, .location = operation.location});
  forEachInput(operation.control, [&](const Source& gpr) { accessInputs_.set(note(gpr)); });
}

void Packer::closeClauses() {
  for (std::size_t i = 0; i < bundles_.size(); ++i) {
    if (i == 0 || clauseOf_[i] != clauseOf_[i - 1]) steps_.push_back({{ControlOp::Alu}});
    lockConstants(steps_.back().control, bundles_[i]);
    steps_.back().bundles.push_back(bundles_[i]);
  }
  std::ranges::move(accesses_, std::back_inserter(steps_));
  firstBundle_ += bundles_.size();
  bundles_.clear();
  clauseOf_.clear();
  clauseWords_.clear();
  accesses_.clear();
  fetched_.reset();
  accessInputs_.reset();
}

}  // namespace lockstep::targets::r600
