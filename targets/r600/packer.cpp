// Each ALU instruction goes into the earliest open bundle that its registers and the bundle rules allow.
// Fetches wait behind the open bundles until something touches their registers, so that neighbouring loads
// share one clause, and their address arithmetic another.
#include <algorithm>

#include "jit/support/failure.h"
#include "targets/r600/program.h"

namespace lockstep::targets::r600 {
namespace {

/// How many bundles an instruction may move up, which bounds the search.
constexpr u32 kWindow = 12;
constexpr unsigned kMaxBundleWords = kSlots + kMaxLiterals / 2;

bool tryAdding(PackedBundle& bundle, Alu inst, std::span<const Input> inputs) {
  const AluRow::Units units = rowOf(inst.opcode).units;
  const bool isVector = units != AluRow::Units::Trans && !bundle.slots[inst.result.channel];
  if (!isVector && (units == AluRow::Units::Vector || bundle.slots[kTransSlot])) return false;

  PackedBundle wider = bundle;
  unsigned count = bundle.literalCount();
  for (unsigned i = 0; i < inputs.size(); ++i) {
    inst.sources[i] = inputs[i].source;
    if (inputs[i].source.select != kLiteral) continue;
    const std::span known = std::span(wider.literals).first(count);
    const unsigned place = std::ranges::find(known, inputs[i].literal) - known.begin();
    if (place == kMaxLiterals) return false;
    wider.literals[place] = inputs[i].literal;
    inst.sources[i].channel = place;
    count = std::max(count, place + 1);
  }
  wider.slots[isVector ? inst.result.channel : kTransSlot] = inst;
  if (!wider.chooseSwizzles()) return false;
  bundle = wider;
  return true;
}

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

}  // namespace

unsigned PackedBundle::words() const {
  return std::ranges::count_if(slots, &std::optional<Alu>::has_value) + divideUp(literalCount(), 2);
}

Input::Input(Literal number) : source{kLiteral}, literal(number) {
  if (number == Literal{0}) source.select = kZero;
  if (number == Literal{1}) source.select = kOne;
  if (number == Literal{~u32{0}}) source.select = kMinusOne;
}

unsigned Packer::note(const Source& gpr) {
  gprCount_ = std::max(gprCount_, gpr.select + 1U);
  return unit(gpr.select, gpr.channel);
}

void Packer::add(Alu inst, std::span<const Input> inputs) {
  // Nothing may come between these and what follows them, so they do not pass a fetch.
  const bool isBarrier = inst.opcode == Opcode::GROUP_BARRIER;
  if (!fetches_.empty() && (isBarrier || inst.updatesMask || rowOf(inst.opcode).fillsQueue())) flush();
  if (isBarrier) {
    bundles_.emplace_back().slots[0] = inst;
    flush();
    return;
  }
  const auto isFetched = [&](const Input& input) {
    return input.source.isGpr() && fetched_[note(input.source)];
  };
  const bool overwrites = inst.writes && (fetched_[note(inst.result)] || fetchAddresses_[note(inst.result)]);
  if (overwrites || std::ranges::any_of(inputs, isFetched)) flush();
  place(inst, inputs);
}

void Packer::place(const Alu& inst, std::span<const Input> inputs) {
  const u32 end = firstBundle_ + bundles_.size();
  // These keep their order at the end, so that a queue is emptied at once and a mask changes last.
  const bool isOrdered = rowOf(inst.opcode).format == AluRow::Format::Lds || inst.updatesMask ||
                         inputs[0].source.select == kQueuePop;
  u32 at = end - std::min<u32>(bundles_.size(), isOrdered ? 1 : kWindow);
  if (isOrdered) at = std::max(at, nextOrdered_);
  if (inst.writes) at = std::max(at, units_[note(inst.result)].write);
  for (const Input& input : inputs) {
    if (input.source.isGpr()) at = std::max(at, units_[note(input.source)].read);
  }
  while (at < end && !tryAdding(bundles_[at - firstBundle_], inst, inputs)) ++at;
  if (at == end && !tryAdding(bundles_.emplace_back(), inst, inputs))
    internalError("an instruction fits no bundle");

  for (const Input& input : inputs) {
    if (!input.source.isGpr()) continue;
    u32& write = units_[note(input.source)].write;
    write = std::max(write, at);
  }
  if (inst.writes) units_[note(inst.result)] = {at + 1, at + 1};
  if (isOrdered) nextOrdered_ = at + 1;
}

void Packer::add(const Fetch& fetch) {
  if (fetches_.size() == kMaxClauseFetches || fetched_[note(fetch.address)]) flush();
  fetches_.push_back(fetch);
  fetchAddresses_.set(note(fetch.address));
  for (u8 channel = 0; channel < kChannels; ++channel) {
    if (fetch.words[channel] != kMasked) fetched_.set(note({fetch.gpr, channel}));
  }
}

u32 Packer::add(const Control& control) {
  const u32 address = flush();
  steps_.push_back({control});
  return address;
}

u32 Packer::flush() {
  unsigned room = 0;
  bool isQueueFilled = false;
  for (const PackedBundle& bundle : bundles_) {
    // The queue does not outlast a clause, so the bundle that empties it must fit too.
    const std::optional<Alu>& first = bundle.slots[0];
    const bool fillsQueue = first && rowOf(first->opcode).fillsQueue();
    if (!isQueueFilled && bundle.words() + (fillsQueue ? kMaxBundleWords : 0) > room) {
      steps_.push_back({{ControlOp::Alu}});
      room = kMaxClauseWords;
    }
    isQueueFilled = fillsQueue;
    room -= bundle.words();
    lockConstants(steps_.back().control, bundle);
    steps_.back().bundles.push_back(bundle);
  }
  if (!fetches_.empty()) steps_.push_back({.control = {ControlOp::Tex}, .fetches = fetches_});
  firstBundle_ += bundles_.size();
  bundles_.clear();
  fetches_.clear();
  fetched_.reset();
  fetchAddresses_.reset();
  return steps_.size();
}

}  // namespace lockstep::targets::r600
