// A bundle's shadows are worked out before it runs, into spare rows, and reach the registers after it, as its
// values do. The rules within one bundle are the decoder's; those between bundles and clauses are here.
#include "sim/wave/check/flow.h"
#include "sim/wave/check/tracker.h"
#include "sim/wave/r600/wave.h"

namespace lockstep::sim::wave::check {
namespace {

namespace isa = r600::isa;
using isa::ControlOp;
using r600::Input;
using r600::Operation;

class R600Tracker final : public Tracker {
 public:
  R600Tracker(r600::R600Wave& wave, Log& log, MemoryChecks& memory)
      : wave_(wave),
        state_(wave.state()),
        log_(log),
        memory_(memory),
        frameWords_(memory.describedWords()),
        firstOther_(std::max(frameWords_ + 1, wave.gprCount())) {}

  void start() override {
    for (unsigned row = 0; row < gprs_.size(); ++row)
      gprs_[row].reset(row < 2 * isa::kChannels && row % isa::kChannels != 3);
    unacknowledged_ = 0;
  }

  Event before() override {
    const r600::Step& step = wave_.nextStep();
    const std::optional<u32> place = wave_.placeInClause();
    Event event{log_.address, state_.active, step.control.op == ControlOp::LoopEnd};
    if (!place) {
      control(step.control);
    } else if (step.bundles.empty()) {
      fetch(step.fetches[*place]);
    } else {
      bundle_ = &step.bundles[*place];
      compute(event);
    }
    return event;
  }

  void after() override {
    if (bundle_) finishBundle(*std::exchange(bundle_, nullptr));
    const Transfer* transfer = std::exchange(transfer_, nullptr);
    if (const isa::Fetch* fetch = std::exchange(fetch_, nullptr)) {
      for (unsigned channel = 0; channel < isa::kChannels; ++channel) {
        if (fetch->words[channel] != isa::kMasked)
          gpr(fetch->gpr, channel)
              .take(transfer ? transfer->loaded[fetch->words[channel]] : returned_, lanes_);
      }
    } else if (transfer && transfer->returns) {
      returned_.take(transfer->loaded[0], lanes_);
    }
  }

 private:
  /// What is kept of a slot from before its bundle runs until after.
  struct Slot {
    Mask lanes = 0;
    const Transfer* transfer = nullptr;
    std::array<Row, 3> values;
    std::array<ShadowRow, 3> shadows;
  };

  ShadowRow& gpr(unsigned number, unsigned channel) { return gprs_[number * isa::kChannels + channel]; }

  /// Between llc's frame and its other values lie a few registers that it never writes.
  void noteOther(u32 row) {
    if (row % isa::kChannels == 0 && row / isa::kChannels >= frameWords_)
      firstOther_ = std::min(firstOther_, row / isa::kChannels);
  }

  void hazard(std::string_view message) {
    if (Record* record = log_.note(Finding::Kind::Hazard, 1)) record->message = message;
  }

  void control(const isa::Control& control) {
    filledSlots_ = 0;
    hasIndex_ = false;
    queue_.clear();
    lanes_ = state_.active;
    if (control.op == ControlOp::WaitAck) unacknowledged_ = 0;
    if (isa::rowOf(control.op).format != isa::ControlRow::Format::Store) return;
    Transfer& transfer = *(transfer_ = &memory_.expect());
    transfer.address.take(gpr(control.indexGpr, 0), lanes_);
    for (unsigned channel = 0; channel < isa::kChannels; ++channel)
      transfer.data[channel] = &gpr(control.dataGpr, channel);
    const bool fillsReturnBuffer = isa::rowOf(control.op).fillsReturnBuffer();
    transfer.returns = fillsReturnBuffer && control.asksAck;
    if (fillsReturnBuffer) unacknowledged_ = log_.address;
  }

  void fetch(const isa::Fetch& fetch) {
    fetch_ = &fetch;
    if (fetch.words[0] != isa::kMasked) noteOther(fetch.gpr * isa::kChannels);
    lanes_ = state_.active;
    if (fetch.buffer != isa::kReturnBuffer) {
      transfer_ = &memory_.expect();
      transfer_->address.take(gpr(fetch.address.select, fetch.address.channel), lanes_);
    } else if (const u64 atomic = std::exchange(unacknowledged_, 0); atomic != 0) {
      Record* record = log_.note(Finding::Kind::MissingWait, 1, atomic);
      if (!record) return;
      record->message = "an atomic's result is fetched before it has come; it needs WAIT_ACK";
      record->sides[0].action = "fetched";
      record->sides.push_back({atomic, "updated"});
    }
  }

  /// Calls `visit(lane, row)` for the lanes whose index leads to a register, and returns the others.
  template <class Visit>
  Mask forEachIndexed(u32 row, Mask lanes, Use use, Visit visit) {
    if (!hasIndex_) {
      hazard("AR is used, but no earlier bundle of this clause has loaded it");
      return lanes;
    }
    Mask astray = log_.reach(Sink::Address, index_, lanes);
    forEachLane(lanes & ~astray, [&](unsigned lane) {
      const u32 index = state_.addressRegister[lane];
      // llc indexes its frame from T0.X, and its vectors from their own registers.
      const bool isInVariable = row != 0 || memory_.admitIndex(index, use, lane, firstOther_);
      if (isInVariable && row / isa::kChannels + index < isa::kGprs)
        return visit(lane, row + index * isa::kChannels);
      astray |= Mask{1} << lane;
      if (!isInVariable) return;
      if (Record* record = log_.note(Finding::Kind::OutOfBounds, Mask{1} << lane))
        Log::describeRegisterIndex(*record, use, static_cast<i32>(index));
    });
    return astray;
  }

  Feed feedOf(const Operation& operation, unsigned i) {
    const Input& input = operation.inputs[i];
    Slot& slot = slots_[operation.slot];
    switch (input.kind) {
      case Input::Kind::Register: return {&state_.gprs[input.value], &gprs_[input.value]};
      case Input::Kind::Previous:
        if ((filledSlots_ >> input.value & 1) == 0) {
          hazard("PV or PS is read, but the bundle before has nothing in that slot");
          return {.uniform = Term::of(0, log_.reportedShadow())};
        }
        return {&state_.results[state_.current][input.value], &results_[state_.current][input.value]};
      case Input::Kind::Argument: {
        const auto [value, shadow] = memory_.argumentAt(state_.arguments + input.value);
        return {.uniform = Term::of(value, shadow)};
      }
      case Input::Kind::Indexed: {
        const Mask astray = forEachIndexed(input.value, slot.lanes, Use::Read, [&](unsigned lane, u32 row) {
          slot.values[i][lane] = state_.gprs[row][lane];
          slot.shadows[i].set(lane, gprs_[row][lane]);
        });
        if (astray != 0) slot.shadows[i].fill(astray, log_.reportedShadow());
        return {&slot.values[i], &slot.shadows[i]};
      }
      case Input::Kind::Queue: {
        if (popped_ >= queue_.size()) return {};
        const std::size_t place = popped_++;
        return {&state_.queue[state_.queueHead + place], &queue_[place]};
      }
      case Input::Kind::Frames: return {.uniform = {state_.frames}};
      case Input::Kind::WaveId: return {.uniform = {state_.waveId}};
      case Input::Kind::Constant:
      case Input::Kind::Neighbour: break;
    }
    return {.uniform = {input.value}};
  }

  static const ShadowRow& rowOf(const Feed& feed, Mask lanes, ShadowRow& spare) {
    if (feed.shadows) return *feed.shadows;
    spare.fill(lanes, feed.uniform.word(0));
    return spare;
  }

  void accessLocal(const Operation& operation, const std::array<Feed, 3>& feeds) {
    Slot& slot = slots_[operation.slot];
    if (slot.lanes == 0) return;
    Transfer& transfer = memory_.expect();
    slot.transfer = &transfer;
    transfer.address.take(rowOf(feeds[0], slot.lanes, slot.shadows[0]), slot.lanes);
    const unsigned last = operation.inputCount - 1;
    if (last != 0) transfer.data[0] = &rowOf(feeds[last], slot.lanes, slot.shadows[last]);
    transfer.returns = isa::rowOf(operation.inst.opcode).fillsQueue();
  }

  /// Puts a select's operands in the rule's order, with 1 or 0 for its condition.
  void arrangeSelect(const Operation& operation, std::array<Feed, 3>& feeds) {
    const Feed tested = feeds[0];
    const Input& input = operation.inputs[0];
    std::array<Row, 3> rows;
    for (unsigned lane = 0; lane < kLanes; ++lane)
      rows[0][lane] = (tested.at(lane).value & input.kept) ^ input.flipped;
    kRows.fill(rows[1], 0);
    kRows.fill(rows[2], 1);
    operation.compute({{rows.data(), &rows[1], &rows[2]}, &choices_});
    const u64 sign = u64{1} << 31;
    choiceShadows_.reset(true);
    forEachLane(tested.shadowed() & state_.active, [&](unsigned lane) {
      const Term term = tested.at(lane);
      const isa::Opcode opcode = operation.inst.opcode;
      if (term.unknown == 0 || (opcode == isa::Opcode::CNDE_INT && (term.value & ~term.unknown) != 0) ||
          (opcode == isa::Opcode::CNDGE_INT && (term.unknown & sign) == 0))
        return;
      choiceShadows_.set(lane, {1, term.tag});
    });
    feeds = {feeds[1], feeds[2], {&choices_, &choiceShadows_}};
  }

  void compute(Event& event) {
    const std::span<const Operation> operations = bundle_->operations;
    std::array<ShadowRow, isa::kSlots>& results = results_[state_.current ^ 1];
    popped_ = 0;
    for (const Operation& operation : operations) {
      log_.address = event.address + 8 * (&operations.back() - &operation);
      Slot& slot = slots_[operation.slot];
      slot.lanes = lanesOf(state_, operation.inst);
      slot.transfer = nullptr;
      std::array<Feed, 3> feeds;
      Mask shadowed = 0;
      for (unsigned i = 0; i < operation.inputCount; ++i)
        shadowed |= (feeds[i] = feedOf(operation, i)).shadowed();
      ShadowRow& result = results[operation.slot];
      result.reset(true);
      if (operation.compute == nullptr && operation.inputCount != 0) {
        accessLocal(operation, feeds);
      } else if ((shadowed & state_.active) != 0) {
        const FlowRule& rule = isa::rowOf(operation.inst.opcode).flow;
        if (rule.flow == Flow::Select) arrangeSelect(operation, feeds);
        flowInLanes(rule, std::span(feeds).first(operation.inputCount), state_.active, {&result, 1});
        if (operation.inst.updatesMask || operation.inst.updatesPredicate)
          log_.reach(Sink::Branch, result, slot.lanes);
      }
      const auto writesSame = [&](const Operation& other) {
        return other.inst.writes && other.inst.result == operation.inst.result &&
               other.inst.predication == operation.inst.predication;
      };
      if (operation.slot == isa::kTransSlot && operation.inst.writes &&
          std::ranges::any_of(operations.subspan(1), writesSame))
        hazard("illegal bundle: two of its instructions write one register");
    }
    for (const Operation& operation : operations) {
      if (operation.inst.opcode != isa::Opcode::GROUP_BARRIER) continue;
      event.address += 8 * (&operations.back() - &operation);
      event.lanes = slots_[operation.slot].lanes;
      break;
    }
  }

  void finishBundle(const r600::DecodedBundle& bundle) {
    std::array<ShadowRow, isa::kSlots>& results = results_[state_.current];
    for (unsigned lane = 0; bundle.isDotProduct && lane < kLanes; ++lane) {
      const Shadow all =
          joined(joined(results[0][lane], results[1][lane]), joined(results[2][lane], results[3][lane]));
      for (unsigned slot = 0; slot < isa::kChannels; ++slot) results[slot].set(lane, all);
    }
    if (popped_ != 0) queue_.erase(queue_.begin(), queue_.begin() + static_cast<std::ptrdiff_t>(popped_));
    filledSlots_ = 0;
    const Operation* loadsIndex = nullptr;
    for (const Operation& operation : bundle.operations) {
      const Slot& slot = slots_[operation.slot];
      const ShadowRow& result = results[operation.slot];
      filledSlots_ |= 1 << operation.slot;
      if (operation.inst.opcode == isa::Opcode::MOVA_INT) loadsIndex = &operation;
      if (operation.compute == nullptr && isa::rowOf(operation.inst.opcode).fillsQueue()) {
        ShadowRow& queued = queue_.emplace_back();
        if (slot.transfer) queued.take(slot.transfer->loaded[0], slot.lanes);
      }
      if (!operation.inst.writes) continue;
      if (operation.inst.result.relative) {
        log_.address = wave_.entry() + 8 * (bundle.address + (&bundle.operations.back() - &operation));
        forEachIndexed(operation.row, slot.lanes, Use::Write,
                       [&](unsigned lane, u32 row) { gprs_[row].set(lane, result[lane]); });
      } else {
        gprs_[operation.row].take(result, slot.lanes);
        noteOther(operation.row);
      }
    }
    if (loadsIndex) index_.take(results[loadsIndex->slot], slots_[loadsIndex->slot].lanes);
    hasIndex_ |= loadsIndex != nullptr;
  }

  r600::R600Wave& wave_;
  r600::State& state_;
  Log& log_;
  MemoryChecks& memory_;
  u32 frameWords_;
  u32 firstOther_;  // The lowest register above the frame that is known to hold something else.

  std::array<ShadowRow, std::size_t{isa::kGprs} * isa::kChannels> gprs_;
  std::array<std::array<ShadowRow, isa::kSlots>, 2> results_;
  ShadowRow index_;
  ShadowRow returned_;
  std::deque<ShadowRow> queue_;
  u32 filledSlots_ = 0;  // By the bundle before.
  bool hasIndex_ = false;
  u64 unacknowledged_ = 0;  // The address of an atomic.

  const r600::DecodedBundle* bundle_ = nullptr;
  const isa::Fetch* fetch_ = nullptr;
  Transfer* transfer_ = nullptr;
  Mask lanes_ = 0;
  std::size_t popped_ = 0;
  std::array<Slot, isa::kSlots> slots_;
  Row choices_;
  ShadowRow choiceShadows_;
};

}  // namespace

std::unique_ptr<Tracker> trackR600(Wave& wave, Log& log, MemoryChecks& memory) {
  return std::make_unique<R600Tracker>(static_cast<r600::R600Wave&>(wave), log, memory);
}

}  // namespace lockstep::sim::wave::check
