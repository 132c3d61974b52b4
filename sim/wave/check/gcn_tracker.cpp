// Shadows are worked out before a step, while its operands still have their values. What a load brings, and
// what depends on a result's value, follows after it.
#include "jit/support/strings.h"
#include "sim/wave/check/flow.h"
#include "sim/wave/check/gcn_matrix_flow.h"
#include "sim/wave/check/gcn_timing.h"
#include "sim/wave/check/tracker.h"
#include "sim/wave/gcn/wave.h"

namespace lockstep::sim::wave::check {
namespace {

namespace isa = gcn::isa;
using gcn::Input;
using gcn::Opcode;
using gcn::Operand;
using gcn::Step;
using isa::Addressing;
using isa::Format;
using isa::Sdwa;

/// The shadow of a test whether `term` is zero.
Shadow testOf(const Term& term) {
  return term.unknown != 0 && (term.value & ~term.unknown) == 0 ? Shadow{1, term.tag} : Shadow();
}

/// The shadow of a field, extended to a word.
Shadow extracted(Shadow word, gcn::Field field, bool isSigned) {
  const u32 bits = word.unknown >> field.offset;
  const u32 unknown = isSigned ? signExtend(bits, field.width) : bits & lowMask(field.width);
  return {unknown, unknown != 0 ? word.tag : isPointer(word) ? kMixed : 0};
}

class GcnTracker final : public Tracker {
 public:
  GcnTracker(gcn::GcnWave& wave, Log& log, MemoryChecks& memory, LostBarriers lost)
      : wave_(wave),
        state_(wave.state()),
        log_(log),
        memory_(memory),
        timing_(log, state_),
        lost_(lost),
        vgprs_(state_.agprCount != 0 ? isa::kA0 - isa::kV0 + state_.agprCount : state_.vgprCount) {}

  void start() override {
    for (std::size_t i = 0; i < state_.scalars.size(); ++i)
      scalars_[i] = state_.scalars[i] == kJunk ? kUnset : Shadow();
    const gcn::GcnWave::Preloaded& preloaded = wave_.preloaded();
    for (u32 i = 0; i < preloaded.count; ++i)
      scalars_[preloaded.first + i] = memory_.argumentAt(preloaded.address + u64{4} * i).second;
    for (u32 i = 0; i < state_.vgprCount; ++i) vgprs_[i].reset(state_.vgprs[i][0] != kJunk);
    for (u32 i = 0; i < state_.agprCount; ++i) vgpr(isa::kA0 + i).reset(false);
    scc_ = {1, kUnsetRegister};
    timing_.start();
  }

  Event before() override {
    const Step& step = *(step_ = &wave_.nextStep());
    const isa::Row& row = step.row();
    lanes_ = state_.exec();
    if (step.vgprsNeeded > state_.vgprCount || step.agprsNeeded > state_.agprCount) return {};
    const bool reachesLocal =
        row.addressing == Addressing::Flat && step.segment == isa::Segment::Flat &&
        (lanes_ & kRows.lanesWith(state_.vgpr(step.sources[isa::kAddress] + 1), kLocalAperture)) != 0;
    timing_.check(step, reachesLocal);
    if (step.firstPart) {
      followParts(step);
    } else if (state_.indexesVgprs() && isa::isVectorAlu(step.format)) {
      followIndexed(step);
    } else {
      follow(step);
    }
    const bool calls = step.opcode == Opcode::s_swappc_b64 || step.opcode == Opcode::s_call_b64;
    return {step.address, lanes_, row.has(isa::kBranch) && !calls,
            step.opcode != Opcode::s_branch && step.opcode != Opcode::s_cbranch_execz, calls};
  }

  void after() override {
    const Step& step = *step_;
    if (const Transfer* transfer = std::exchange(transfer_, nullptr)) {
      takeLoaded(step, *transfer);
    } else if (const UniformTransfer* uniform = std::exchange(uniform_, nullptr)) {
      std::copy_n(uniform->loaded.begin(), step.resultWidth, &scalars_[step.result]);
      if (const targets::MemoryAccess& how = step.row().access; how.bytes < 4)
        scalars_[step.result] =
            extracted(uniform->loaded[0], {uniformShift_, static_cast<u8>(8 * how.bytes)}, how.signExtends);
    } else if (tested_ != isa::kAbsent) {
      scc_ = testOf(scalar(std::exchange(tested_, isa::kAbsent), step.resultWidth));
    }
    // Narrowing the mask is how lanes branch.
    if (const Term exec = scalar(isa::kExec, maskWidth_); exec.unknown != 0) {
      log_.reach(Sink::Branch, exec.tag, exec.unknown & log_.group->position(log_.wave).active);
      scalars_[isa::kExec] = scalars_[isa::kExec + 1] = scc_ = {};
    }
  }

 private:
  void follow(const Step& step) {
    switch (step.row().group) {
      using enum isa::Group;
      case Scalar:
      case Uniform: return computeScalar(step);
      case Control: return control(step);
      case Wait: return wait(step);
      case Integer:
      case Float:
      case Conversion:
      case Division:
      case Dot:
      case Compare: return computeVector(step);
      case Matrix: return multiplyMatrices(step);
      case CrossLane: return crossLanes(step);
      case Memory: return access(step);
      case Packed:  // These two have parts.
      case Composite:
      case NoEffect: return;
    }
  }

  void followParts(const Step& whole) {
    for (const Step* part = whole.firstPart; part; part = part->nextPart) {
      follow(*part);
      // A later part needs the value of such a copy, and making it early changes nothing else.
      if (part->result == gcn::kSpare && isa::isVectorAlu(part->format)) part->run(state_, *part);
    }
  }

  void followIndexed(const Step& step) {
    bool isBeyond = false;
    const Step moved = gcn::indexedStep(state_, step, isBeyond);
    const Term index = scalar(isa::kM0, 1);
    if (step.vgprsNeeded != 0) use(Sink::Address, {0, index.unknown & 255, index.tag});
    if (Record* record = isBeyond && (index.unknown & 255) == 0 && lanes_ != 0
                             ? log_.note(Finding::Kind::OutOfBounds, lanes_)
                             : nullptr)
      Log::describeRegisterIndex(*record, moved.result == gcn::kSpare ? Use::Write : Use::Read,
                                 static_cast<i32>(index.value & 255));
    if (moved.result == gcn::kSpare) return;
    follow(moved);
    if (isBeyond && isa::isVgpr(moved.result)) vgpr(moved.result).fill(lanes_, log_.reportedShadow());
  }

  ShadowRow& vgpr(Operand operand) { return operand == gcn::kSpare ? carried_ : vgprs_[operand - isa::kV0]; }
  Term scalar(Operand first, unsigned width) const {
    return width == 1 ? Term::of(state_.scalars[first], scalars_[first])
                      : Term::of(state_.pair(first), scalars_[first], scalars_[first + 1]);
  }
  Term scalar(const Input& input) const {
    if (input.operand == gcn::kConditions + 2 * (isa::kScc - isa::kVccIsZero)) return condition();
    return isa::isSgpr(input.operand) ? scalar(input.operand, input.width)
                                      : Term{input.constant & lowMask(32 * input.width)};
  }
  /// One word of a scalar operand.
  Term wordOf(const Input& input, unsigned which) const {
    return isa::isSgpr(input.operand) ? scalar(input.operand + which, 1)
                                      : Term{static_cast<u32>(input.constant >> 32 * which)};
  }
  void setScalars(Operand first, unsigned width, const Term& term) {
    for (unsigned i = 0; i < width; ++i) scalars_[first + i] = term.word(i);
  }
  Term condition() const { return Term::of(state_.scc ? 1 : 0, scc_); }
  void use(Sink sink, const Term& term) {
    if (term.unknown != 0) log_.reach(sink, term.tag, lanes_);
  }

  /// The register `first + m0`, or kAbsent if it is not among the `count` registers from `lowest`.
  Operand indexed(Operand first, Operand lowest, u32 count, Use how) {
    const Term index = scalar(isa::kM0, 1);
    use(Sink::Address, index);
    const u32 number = index.value + first - lowest;
    if (number < count) return lowest + number;
    if (Record* record =
            index.unknown == 0 && lanes_ != 0 ? log_.note(Finding::Kind::OutOfBounds, lanes_) : nullptr)
      Log::describeRegisterIndex(*record, how, static_cast<i32>(index.value));
    return isa::kAbsent;
  }

  // The scalar unit.

  void control(const Step& step) {
    if (step.row().has(isa::kReadsScc)) use(Sink::Branch, condition());
    if (step.row().has(isa::kTestsVcc)) use(Sink::Branch, Term::of(0, testOf(scalar(isa::kVcc, maskWidth_))));
  }

  void wait(const Step& step) {
    const isa::Outstanding counts = isa::outstandingAfter(step, *state_.instructionSet);
    if (counts.stores == 0) memory_.drain();
    if (lost_ == LostBarriers::None) return;
    if (counts.local == 0) memory_.separate(true);
    if (counts.stores == 0 && (counts.local == 0 || state_.instructionSet->countsStoresApart))
      memory_.separate(false);
  }

  void moveScalarsByIndex(const Step& step) {
    const bool indexesResult = step.opcode == Opcode::s_movreld_b32 || step.opcode == Opcode::s_movreld_b64;
    const Operand found = indexed(indexesResult ? step.result : step.sources[0], 0,
                                  gcn::indexableScalars(*state_.instructionSet) + 1 - step.resultWidth,
                                  indexesResult ? Use::Write : Use::Read);
    for (unsigned i = 0; i < step.resultWidth; ++i) {
      if (!indexesResult)
        scalars_[step.result + i] = found == isa::kAbsent ? log_.reportedShadow() : scalars_[found + i];
      if (indexesResult && found != isa::kAbsent) scalars_[found + i] = wordOf(step.inputs[0], i).word(0);
    }
  }

  /// The operands in the order of the rule. `word` is for a rule that goes word by word.
  Terms scalarOperands(const Step& step, const FlowRule& rule, unsigned word) {
    const isa::Row& row = step.row();
    Terms in;
    unsigned count = 0;
    if (row.group == isa::Group::Uniform) {
      for (; count < step.inputCount; ++count) in[count] = feedOf(step.inputs[count]).at(0);
      return in;
    }
    if (row.has(isa::kReadsResult)) in[count++] = scalar(step.result + word, 1);
    for (unsigned i = 0; i < step.inputCount; ++i)
      in[count++] = rule.isWordwise() ? wordOf(step.inputs[i], word) : scalar(step.inputs[i]);
    if (row.has(isa::kWritesExec)) in[count++] = scalar(isa::kExec + word, 1);
    if (step.format == Format::Sopk)
      in[count].value = rule.isSigned ? static_cast<u32>(signExtend(step.offset, 16)) : step.offset;
    if (row.has(isa::kReadsScc)) in[2] = condition();
    return in;
  }

  void computeScalar(const Step& step) {
    const isa::Row& row = step.row();
    if (row.has(isa::kReadsM0)) return moveScalarsByIndex(step);
    if (step.opcode == Opcode::s_setpc_b64 || step.opcode == Opcode::s_swappc_b64) {
      use(Sink::Branch, scalar(step.inputs[0]));
      return setScalars(step.result, step.resultWidth, {});
    }
    if (row.has(isa::kWritesIndex)) {
      // The other bits of m0 mean nothing to indexing, and are as good as set.
      scalars_[isa::kM0] = extracted(scalar(step.inputs[0]).word(0), {0, 8}, false);
      return;
    }
    const FlowRule& rule = row.flow;
    const Effect effect = effectOf(rule, scalarOperands(step, rule, 0));
    const Shadow high = rule.isWordwise() && step.resultWidth == 2
                            ? effectOf(rule, scalarOperands(step, rule, 1)).result.word(0)
                            : effect.result.word(1);
    const Operand result = row.has(isa::kWritesExec) ? isa::kExec : step.result;
    if (row.has(isa::kWritesExec)) setScalars(step.result, step.resultWidth, {});
    if (step.resultWidth != 0) scalars_[result] = effect.result.word(0);
    if (step.resultWidth == 2) scalars_[result + 1] = high;
    if (row.has(isa::kGivesNewExec)) std::copy_n(&scalars_[result], step.resultWidth, &scalars_[step.result]);
    if (step.opcode == Opcode::s_cselect_b32 && notesChoices_ && scalars_[result].isPlain())
      scalars_[result].tag = kChosen;
    if (!row.has(isa::kWritesScc)) return;
    scc_ = rule.resultBits == 1 ? testOf(effect.result) : effect.flag;
    const bool carries = rule.flow == Flow::Add || rule.flow == Flow::Subtract || rule.then == Flow::Add;
    if (step.resultWidth != 0 && !carries && rule.flow != Flow::Extreme) tested_ = result;
  }

  // The vector unit.

  static Shadow sum(Shadow a, Shadow b) {
    return (a.unknown | b.unknown) != 0 ? joined(a, b) : Shadow{0, tagSum(a.tag, b.tag)};
  }

  Feed feedOf(const Input& input) {
    Feed feed = input.kind == Input::Kind::Vector
                    ? Feed{&state_.vgpr(input.operand), &vgpr(input.operand), {}, input.width == 2}
                    : Feed{.uniform = scalar(input), .isMask = input.kind == Input::Kind::LaneMask};
    // Both picks of a pair may be one half.
    const bool isOneHalf = input.change == Input::Change::PickedHalves && input.picks[0] == input.picks[1];
    feed.offset = isOneHalf ? input.picks[0] : input.field.offset;
    feed.width = isOneHalf ? 16 : input.field.width;
    feed.extendsSign = input.extendsSign;
    return feed;
  }

  void insertField(ShadowRow& result, const ShadowRow& computed, gcn::Field field, u8 unused, Mask lanes) {
    const u32 kept = unused == Sdwa::Preserve ? ~field.mask() : 0;
    forEachLane(lanes & (computed.shadowed() | result.shadowed()), [&](unsigned lane) {
      const Shadow part = extracted(computed[lane], {0, field.width}, unused == Sdwa::SignExtend);
      const Shadow both =
          joined({part.unknown << field.offset, part.tag}, {result[lane].unknown & kept, result[lane].tag});
      result.set(lane, both.unknown != 0 ? both : Shadow{0, isPointer(part) ? kMixed : 0});
    });
  }

  void computeVector(const Step& step) {
    std::array<Feed, 4> feeds;
    for (unsigned i = 0; i < step.inputCount; ++i) feeds[i] = feedOf(step.inputs[i]);
    Mask lanes = lanes_;
    if (hasDpp(step.encoding) && feeds[0].shadows) {
      for (unsigned word = 0; word < step.inputs[0].width; ++word) {
        lanes = gcn::moveAcrossLanes(movedValues_[word], feeds[0].values[word], step.dpp, lanes_);
        moveShadows(moved_[word], feeds[0].shadows[word],
                    [&](Row& to, const Row& from) { gcn::moveAcrossLanes(to, from, step.dpp, lanes_); });
      }
      feeds[0].values = movedValues_.data();
      feeds[0].shadows = moved_.data();
    }
    const bool writesField = !step.resultField.isWhole();
    ShadowRow* results = writesField ? &spare_ : step.resultWidth != 0 ? &vgpr(step.result) : nullptr;
    const Term flags = flowInLanes(step.row().flow, std::span(feeds).first(step.inputCount), lanes,
                                   {results, step.resultWidth});
    if (step.opcode == Opcode::v_cndmask_b32 && notesChoices_)
      results->fill(lanes & ~results->shadowed(), {0, kChosen});
    if (writesField) insertField(vgpr(step.result), spare_, step.resultField, step.unused, lanes);
    if (step.maskResult != isa::kAbsent) setScalars(step.maskResult, maskWidth_, flags);
    if (step.row().has(isa::kWritesExec)) setScalars(isa::kExec, maskWidth_, flags);
  }

  void multiplyMatrices(const Step& step) {
    const auto rowsOf = [&](Operand operand) { return isa::isVgpr(operand) ? &vgpr(operand) : nullptr; };
    const bool isSparse = step.row().has(isa::kSparse);
    flowThroughMatrices(
        step, state_.instructionSet->matrixStyle,
        {rowsOf(step.sources[0]), rowsOf(step.sources[1]), rowsOf(isSparse ? step.result : step.sources[2]),
         isSparse ? rowsOf(step.sources[2]) : nullptr},
        {&vgpr(step.result), step.resultWidth});
  }

  /// Fills `to` as `move` moves a row.
  template <class Move>
  void moveShadows(ShadowRow& to, const ShadowRow& from, Move move) {
    to.reset(true);
    if (from.shadowed() == 0) return;
    Row numbers = kLaneNumbers;
    for (u32& number : numbers) ++number;
    Row sources;
    move(sources, numbers);
    forEachLane(lanes_, [&](unsigned lane) {
      if (sources[lane] != 0) to.set(lane, from[sources[lane] - 1]);
    });
  }

  void moveVectorsByIndex(const Step& step) {
    const auto choose = [&](Operand first, bool isIndexed, Use how) {
      return isIndexed ? indexed(first, isa::kV0, state_.vgprCount, how) : first;
    };
    const Operand from = choose(step.sources[0], step.opcode != Opcode::v_movreld_b32, Use::Read);
    const Operand to = choose(step.result, step.opcode != Opcode::v_movrels_b32, Use::Write);
    if (to == isa::kAbsent) return;
    isa::isVgpr(from) ? vgpr(to).take(vgpr(from), lanes_)
                      : vgpr(to).fill(lanes_, from == isa::kAbsent ? log_.reportedShadow()
                                                                   : scalar(step.inputs[0]).word(0));
  }

  void permute(const Step& step) {
    const unsigned data = gcn::permutedSource(step);
    for (unsigned i = 0; i < step.inputCount; ++i) {
      const Input& selector = step.inputs[i];
      if (i == data || selector.width == 0) continue;
      selector.kind == Input::Kind::Vector ? void(log_.reach(Sink::Address, vgpr(selector.operand), lanes_))
                                           : use(Sink::Address, scalar(selector));
    }
    const Mask written = gcn::permuteLanes(movedValues_[0], kLaneNumbers, state_, step);
    moveShadows(moved_[0], vgpr(step.sources[data]),
                [&](Row& to, const Row& from) { gcn::permuteLanes(to, from, state_, step); });
    if (step.opcode == Opcode::ds_bpermute_b32) markInactiveSources(step);
    vgpr(step.result).take(moved_[0], written);
    memory_.shuffle();
  }

  /// The hardware gives zero for an inactive lane, but a shuffle in the source gives nothing defined.
  void markInactiveSources(const Step& step) {
    const Row& addresses = state_.vgpr(step.sources[isa::kAddress]);
    Row ones;
    kRows.fill(ones, 1);
    gcn::permuteLanes(movedValues_[0], ones, state_, step);
    forEachLane(lanes_ & kRows.lanesWith(movedValues_[0], 0), [&](unsigned lane) {
      const u32 source = (addresses[lane] + step.offset) / 4 % state_.lanes;
      moved_[0].set(lane, {~u32{0}, log_.originOf(Origin::Kind::InactiveLane, lane, kNone, source, 4)});
    });
  }

  unsigned selectedLane(const Step& step) {
    const Term which = scalar(step.inputs[1]);
    use(Sink::Address, {0, which.unknown % state_.lanes, which.tag});
    return which.value % state_.lanes;
  }

  void crossLanes(const Step& step) {
    switch (static_cast<isa::CrossLaneOp>(step.opcode)) {
      using enum isa::CrossLaneOp;
      case v_readfirstlane_b32:
        scalars_[step.result] = vgpr(step.sources[0])[std::countr_zero(lanes_) % kLanes];
        return;
      case v_readlane_b32: scalars_[step.result] = vgpr(step.sources[0])[selectedLane(step)]; return;
      case v_writelane_b32: return vgpr(step.result).set(selectedLane(step), scalar(step.inputs[0]).word(0));
      case v_movrels_b32:
      case v_movreld_b32:
      case v_movrelsd_b32: return moveVectorsByIndex(step);
      case v_permlane16_b32:
      case v_permlane16_var_b32:
      case v_permlanex16_b32:
      case v_permlanex16_var_b32:
      case v_permlane64_b32:
      case ds_swizzle_b32:
      case ds_bpermute_fi_b32:
      case ds_permute_b32:
      case ds_bpermute_b32: return permute(step);
    }
  }

  // Memory.

  /// The shadow of an address in scalar registers, plus the instruction's scalar offset.
  Shadow scalarBase(const Step& step, Operand pair) const {
    return joined(sum(scalars_[pair], scalar(step.inputs[isa::kScalarOffset]).word(0)), scalars_[pair + 1]);
  }

  void access(const Step& step) {
    switch (step.row().addressing) {
      case Addressing::Scalar:
      case Addressing::ScalarBuffer:
        uniform_ = &memory_.expectUniform();
        uniform_->address = scalarBase(step, step.sources[isa::kAddress]);
        uniform_->lanes = lanes_;
        uniformShift_ = 8 * (gcn::scalarAddress(state_, step) % 4);
        return;
      case Addressing::Buffer: return accessInLanes(step, scalarBase(step, step.sources[isa::kResource]));
      case Addressing::Flat: {
        const Term base = scalar(step.inputs[isa::kScalarOffset]);
        return accessInLanes(step, joined(base.word(0), base.word(1)));
      }
      case Addressing::Local:
        if (step.inputs[isa::kAddress].width == 0) return accessInLanes(step, scalars_[isa::kM0]);
        return accessInLanes(
            step, state_.instructionSet->limitsLocalByM0 ? joined({}, scalars_[isa::kM0]) : Shadow());
      case Addressing::None: return;
    }
  }

  /// `base` is the shadow of what all lanes' addresses have in common.
  void accessInLanes(const Step& step, Shadow base) {
    if (lanes_ == 0) return;
    const Addressing addressing = step.row().addressing;
    if (lost_ == LostBarriers::LeaveLocalWaits) memory_.separate(false);
    const Transfer* earlier = transfer_;  // Of a load whose data goes on to local memory.
    Transfer& transfer = *(transfer_ = &memory_.expect());
    transfer.returns = step.resultWidth != 0;
    transfer.isIndexed = step.inputs[isa::kAddress].width != 0;
    transfer.isCoherent = (step.glc && !state_.instructionSet->hasScopes) || step.scope != 0;
    transfer.address.fill(lanes_, base);
    const Input& address = step.inputs[isa::kAddress];
    for (unsigned i = 0; i < address.width; ++i) {
      const ShadowRow& row = vgpr(address.operand + i);
      const bool isOffset =
          addressing == Addressing::Buffer && !step.addr64 ? step.offen && i + 1 == address.width : i == 0;
      const auto with = [&](unsigned lane) {
        return (isOffset ? sum : joined)(transfer.address[lane], row[lane]);
      };
      if (row.areAlike(lanes_) && transfer.address.areAlike(lanes_)) {
        transfer.address.fill(lanes_, with(std::countr_zero(lanes_)));
      } else {
        forEachLane(row.shadowed() & lanes_, [&](unsigned lane) { transfer.address.set(lane, with(lane)); });
      }
    }
    if (earlier) {
      transfer.data[0] = earlier->loaded.data();
    } else {
      giveData(step, transfer);
    }
  }

  void giveData(const Step& step, Transfer& transfer) {
    const targets::MemoryAccess& how = step.row().access;
    const bool hasSecond = step.format == Format::Ds && step.inputs[isa::kSecondData].width != 0;
    // Of a local atomic's two operands, only the one that it stores.
    const bool choosesOne = hasSecond && how.pairStride == 0;
    const unsigned first =
        choosesOne && !step.row().has(isa::kDataComesFirst) ? isa::kSecondData : isa::kData;
    unsigned count = 0;
    for (unsigned source = first; source <= (hasSecond && !choosesOne ? unsigned{isa::kSecondData} : first);
         ++source) {
      for (unsigned i = 0; i < step.inputs[source].width; ++i)
        transfer.data[count++] = &vgpr(step.sources[source] + i);
    }
    if (count == 0 || how.part != targets::MemoryAccess::Part::HighHalf) return;
    const ShadowRow& whole = *std::exchange(transfer.data[0], &spare_);
    spare_.reset(true);
    forEachLane(whole.shadowed() & lanes_,
                [&](unsigned lane) { spare_.set(lane, extracted(whole[lane], {16, 16}, false)); });
  }

  void takeLoaded(const Step& step, const Transfer& transfer) {
    using Part = targets::MemoryAccess::Part;
    const isa::Row& row = step.row();
    if (step.resultWidth == 0) return;
    if (row.has(isa::kCountsLanes))
      return vgpr(step.result).fill(lanes_, transfer.loaded[0][std::countr_zero(lanes_)]);
    if (row.has(isa::kTransposes)) return takeTransposed(step, transfer);
    if (row.access.part != Part::Whole)
      return insertField(vgpr(step.result), transfer.loaded[0],
                         {static_cast<u8>(row.access.part == Part::HighHalf ? 16 : 0), 16}, Sdwa::Preserve,
                         lanes_);
    for (unsigned i = 0; i < step.resultWidth; ++i) vgpr(step.result + i).take(transfer.loaded[i], lanes_);
  }

  void takeTransposed(const Step& step, const Transfer& transfer) {
    const u8 bits = step.row().access.bytes;
    for (unsigned bit = 0; bit < 32U * step.resultWidth; bit += bits) {
      forEachLane(lanes_, [&](unsigned lane) {
        const auto [from, element] = gcn::transposedSource(lane, bit / bits);
        spare_.set(lane, extracted(transfer.loaded[element * bits / 32][from],
                                   {static_cast<u8>(element * bits % 32), bits}, false));
      });
      insertField(vgpr(step.result + bit / 32), spare_, {static_cast<u8>(bit % 32), bits}, Sdwa::Preserve,
                  lanes_);
    }
  }

  gcn::GcnWave& wave_;
  gcn::State& state_;
  Log& log_;
  MemoryChecks& memory_;
  GcnTiming timing_;
  LostBarriers lost_;
  bool notesChoices_ = memory_.watchesForOverruns();

  unsigned maskWidth_ = state_.lanes / 32;

  std::vector<ShadowRow> vgprs_;
  ShadowRow carried_;  // Of kSpare.
  std::array<Shadow, gcn::kScalarCount> scalars_;
  Shadow scc_;

  const Step* step_ = nullptr;
  Mask lanes_ = 0;
  Transfer* transfer_ = nullptr;
  UniformTransfer* uniform_ = nullptr;
  Operand tested_ = isa::kAbsent;  // The result that SCC will compare with zero.
  u8 uniformShift_ = 0;            // Of a scalar load of less than a word.
  std::array<Row, 2> movedValues_;
  std::array<ShadowRow, 2> moved_;
  ShadowRow spare_;
};

}  // namespace

std::unique_ptr<Tracker> trackGcn(Wave& wave, Log& log, MemoryChecks& memory, LostBarriers lost) {
  return std::make_unique<GcnTracker>(static_cast<gcn::GcnWave&>(wave), log, memory, lost);
}

}  // namespace lockstep::sim::wave::check
