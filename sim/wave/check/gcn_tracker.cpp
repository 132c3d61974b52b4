// Shadows are worked out before a step, while its operands still have their values. What a load brings, and
// what depends on a result's value, follows after it.
#include "jit/support/strings.h"
#include "sim/wave/check/flow.h"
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

std::pair<u8, u8> fieldOf(u8 part) {
  if (part == Sdwa::Dword) return {0, 32};
  return part >= Sdwa::Word0 ? std::pair<u8, u8>(16 * (part - Sdwa::Word0), 16)
                             : std::pair<u8, u8>(8 * part, 8);
}

class GcnTracker final : public Tracker {
 public:
  GcnTracker(gcn::GcnWave& wave, Log& log, MemoryChecks& memory, LostBarriers lost)
      : wave_(wave),
        state_(wave.state()),
        log_(log),
        memory_(memory),
        timing_(log, *state_.instructionSet),
        lost_(lost) {}

  void start() override {
    for (std::size_t i = 0; i < state_.scalars.size(); ++i)
      scalars_[i] = state_.scalars[i] == kJunk ? kUnset : Shadow();
    for (u32 i = 0; i < state_.vgprCount; ++i) vgprs_[i].reset(state_.vgprs[i][0] != kJunk);
    scc_ = {1, kUnsetRegister};
    timing_.start();
  }

  Event before() override {
    const Step& step = *(step_ = &wave_.nextStep());
    const isa::Row& row = step.row();
    lanes_ = state_.exec();
    const bool reachesLocal =
        row.addressing == Addressing::Flat && step.vgprsNeeded <= state_.vgprCount &&
        (lanes_ & kRows.lanesWith(state_.vgpr(step.sources[isa::kAddress] + 1), kLocalAperture)) != 0;
    timing_.check(step, reachesLocal);
    if (step.vgprsNeeded > state_.vgprCount) return {};
    switch (row.group) {
      using enum isa::Group;
      case Scalar: computeScalar(step); break;
      case Control: control(step); break;
      case Integer:
      case Float:
      case Conversion:
      case Division:
      case Compare: computeVector(step); break;
      case CrossLane: crossLanes(step); break;
      case Memory: access(step); break;
      case NoEffect: break;
    }
    return {step.address, lanes_, row.has(isa::kBranch),
            step.opcode != Opcode::s_branch && step.opcode != Opcode::s_cbranch_execz,
            step.opcode == Opcode::s_swappc_b64};
  }

  void after() override {
    const Step& step = *step_;
    if (const Transfer* transfer = std::exchange(transfer_, nullptr)) {
      for (unsigned i = 0; i < step.resultWidth; ++i) vgpr(step.result + i).take(transfer->loaded[i], lanes_);
    } else if (const UniformTransfer* uniform = std::exchange(uniform_, nullptr)) {
      std::copy_n(uniform->loaded.begin(), step.resultWidth, &scalars_[step.result]);
    } else if (tested_ != isa::kAbsent) {
      scc_ = testOf(scalar(std::exchange(tested_, isa::kAbsent), step.resultWidth));
    }
    // Narrowing the mask is how lanes branch.
    if (const Term exec = scalar(isa::kExec, 2); exec.unknown != 0) {
      log_.reach(Sink::Branch, exec.tag, exec.unknown & log_.group->position(log_.wave).active);
      scalars_[isa::kExec] = scalars_[isa::kExec + 1] = scc_ = {};
    }
  }

 private:
  ShadowRow& vgpr(Operand operand) { return vgprs_[operand - isa::kV0]; }
  Term scalar(Operand first, unsigned width) const {
    return width == 1 ? Term::of(state_.scalars[first], scalars_[first])
                      : Term::of(state_.pair(first), scalars_[first], scalars_[first + 1]);
  }
  Term scalar(const Input& input) const {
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
    if (step.row().has(isa::kTestsVcc)) use(Sink::Branch, Term::of(0, testOf(scalar(isa::kVcc, 2))));
    if (step.opcode != Opcode::s_waitcnt || lost_ == LostBarriers::None) return;
    const auto counts = isa::WaitCounts::unpack(step.offset);
    if (counts.lgkm == 0) memory_.separate(true);
    if (counts.lgkm == 0 && counts.vm == 0) memory_.separate(false);
  }

  void moveScalarsByIndex(const Step& step) {
    const bool indexesResult = step.opcode == Opcode::s_movreld_b32 || step.opcode == Opcode::s_movreld_b64;
    const Operand found =
        indexed(indexesResult ? step.result : step.sources[0], 0,
                isa::kScalarRegisters + 1 - step.resultWidth, indexesResult ? Use::Write : Use::Read);
    for (unsigned i = 0; i < step.resultWidth; ++i) {
      if (!indexesResult)
        scalars_[step.result + i] = found == isa::kAbsent ? log_.reportedShadow() : scalars_[found + i];
      if (indexesResult && found != isa::kAbsent) scalars_[found + i] = wordOf(step.inputs[0], i).word(0);
    }
  }

  /// The operands in the order of the rule. `word` is for a rule that goes word by word.
  Terms scalarOperands(const Step& step, const FlowRule& rule, unsigned word) const {
    const isa::Row& row = step.row();
    Terms in;
    unsigned count = 0;
    if (row.has(isa::kReadsResult)) in[count++] = scalar(step.result + word, 1);
    for (unsigned i = 0; i < step.inputCount; ++i)
      in[count++] = rule.isWordwise() ? wordOf(step.inputs[i], word) : scalar(step.inputs[i]);
    if (row.has(isa::kWritesExec)) in[count++] = scalar(isa::kExec + word, 1);
    if (step.format == Format::Sopk)
      in[count].value = rule.isSigned ? static_cast<u32>(signExtend(step.offset, 16)) : step.offset;
    if (row.has(isa::kReadsScc)) in[2] = condition();
    if (step.opcode == Opcode::s_sext_i32_i8 || step.opcode == Opcode::s_sext_i32_i16)
      in[2].value = step.opcode == Opcode::s_sext_i32_i8 ? 8 : 16;
    return in;
  }

  void computeScalar(const Step& step) {
    const isa::Row& row = step.row();
    if (row.has(isa::kReadsM0)) return moveScalarsByIndex(step);
    if (step.opcode == Opcode::s_setpc_b64 || step.opcode == Opcode::s_swappc_b64) {
      use(Sink::Branch, scalar(step.inputs[0]));
      return setScalars(step.result, step.resultWidth, {});
    }
    const FlowRule& rule = row.flow;
    const Effect effect = effectOf(rule, scalarOperands(step, rule, 0));
    const Shadow high = rule.isWordwise() && step.resultWidth == 2
                            ? effectOf(rule, scalarOperands(step, rule, 1)).result.word(0)
                            : effect.result.word(1);
    const Operand result = row.has(isa::kWritesExec) ? isa::kExec : step.result;
    if (row.has(isa::kWritesExec)) setScalars(step.result, 2, {});
    if (step.resultWidth != 0) scalars_[result] = effect.result.word(0);
    if (step.resultWidth == 2) scalars_[result + 1] = high;
    if (step.opcode == Opcode::s_cselect_b32 && notesChoices_ && scalars_[result].isPlain())
      scalars_[result].tag = kChosen;
    if (!row.has(isa::kWritesScc)) return;
    scc_ = rule.resultBits == 1 ? testOf(effect.result) : effect.flag;
    const bool carries = rule.flow == Flow::Add || rule.flow == Flow::Subtract;
    if (step.resultWidth != 0 && !carries && rule.flow != Flow::Extreme) tested_ = result;
  }

  // The vector unit.

  static Shadow sum(Shadow a, Shadow b) {
    return (a.unknown | b.unknown) != 0 ? joined(a, b) : Shadow{0, tagSum(a.tag, b.tag)};
  }

  Feed feedOf(const Input& input) {
    if (input.kind == Input::Kind::Vector)
      return {&state_.vgpr(input.operand), &vgpr(input.operand), {}, input.width == 2};
    return {.uniform = scalar(input), .isMask = input.kind == Input::Kind::LaneMask};
  }

  void insertField(const Step& step, const ShadowRow& computed, Mask lanes) {
    const auto [offset, width] = fieldOf(step.sdwa.resultPart);
    ShadowRow& result = vgpr(step.result);
    const u32 kept = step.sdwa.unused == Sdwa::Preserve ? ~(lowMask(width) << offset) : 0;
    forEachLane(lanes & (computed.shadowed() | result.shadowed()), [&](unsigned lane) {
      const Shadow part = computed[lane];
      const u32 unknown = step.sdwa.unused == Sdwa::SignExtend ? signExtend(part.unknown, width)
                                                               : part.unknown & lowMask(width);
      const Shadow both =
          joined({unknown << offset, part.tag}, {result[lane].unknown & kept, result[lane].tag});
      result.set(lane, both.unknown != 0 ? both : Shadow{0, isPointer(part) ? kMixed : 0});
    });
  }

  void computeVector(const Step& step) {
    std::array<Feed, 4> feeds;
    for (unsigned i = 0; i < step.inputCount; ++i) feeds[i] = feedOf(step.inputs[i]);
    Mask lanes = lanes_;
    const bool isSdwa = step.encoding == isa::Encoding::Sdwa;
    for (unsigned i = 0; isSdwa && i < 2; ++i) {
      std::tie(feeds[i].offset, feeds[i].width) = fieldOf(step.sdwa.sourceParts[i]);
      feeds[i].extendsSign = step.sdwa.signExtend[i];
    }
    if (step.encoding == isa::Encoding::Dpp && feeds[0].shadows) {
      lanes = gcn::moveAcrossLanes(movedValues_, *feeds[0].values, step.dpp, lanes_);
      moveShadows(*feeds[0].shadows,
                  [&](Row& to, const Row& from) { gcn::moveAcrossLanes(to, from, step.dpp, lanes_); });
      feeds[0] = {&movedValues_, &moved_};
    }
    const bool writesField = isSdwa && step.resultWidth != 0 && step.sdwa.resultPart != Sdwa::Dword;
    ShadowRow* results = writesField ? &spare_ : step.resultWidth != 0 ? &vgpr(step.result) : nullptr;
    const Term flags = flowInLanes(step.row().flow, std::span(feeds).first(step.inputCount), lanes,
                                   {results, step.resultWidth});
    if (step.opcode == Opcode::v_cndmask_b32 && notesChoices_)
      results->fill(lanes & ~results->shadowed(), {0, kChosen});
    if (writesField) insertField(step, spare_, lanes);
    if (step.maskResult != isa::kAbsent) setScalars(step.maskResult, 2, flags);
    if (step.row().has(isa::kWritesExec)) setScalars(isa::kExec, 2, flags);
  }

  /// Fills `moved_` as `move` moves a row.
  template <class Move>
  void moveShadows(const ShadowRow& from, Move move) {
    moved_.reset(true);
    if (from.shadowed() == 0) return;
    Row numbers = kLaneNumbers;
    for (u32& number : numbers) ++number;
    Row sources;
    move(sources, numbers);
    forEachLane(lanes_, [&](unsigned lane) {
      if (sources[lane] != 0) moved_.set(lane, from[sources[lane] - 1]);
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
    const bool hasAddress = step.opcode != Opcode::ds_swizzle_b32;
    const Operand data = step.sources[hasAddress ? isa::kData : isa::kAddress];
    if (hasAddress) log_.reach(Sink::Address, vgpr(step.sources[isa::kAddress]), lanes_);
    moveShadows(vgpr(data), [&](Row& to, const Row& from) { gcn::permuteLanes(to, from, state_, step); });
    vgpr(step.result).take(moved_, lanes_);
  }

  unsigned selectedLane(const Step& step) {
    const Term which = scalar(step.inputs[1]);
    use(Sink::Address, {0, which.unknown % kLanes, which.tag});
    return which.value % kLanes;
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
      case ds_swizzle_b32:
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
        return;
      case Addressing::Buffer: return accessInLanes(step, scalarBase(step, step.sources[isa::kResource]));
      case Addressing::Flat: return accessInLanes(step, {});
      case Addressing::Local: return accessInLanes(step, joined({}, scalars_[isa::kM0]));
      case Addressing::None: return;
    }
  }

  /// `base` is the shadow of what all lanes' addresses have in common.
  void accessInLanes(const Step& step, Shadow base) {
    if (lanes_ == 0) return;
    const Addressing addressing = step.row().addressing;
    if (lost_ == LostBarriers::LeaveLocalWaits) memory_.separate(false);
    Transfer& transfer = *(transfer_ = &memory_.expect());
    transfer.returns = step.resultWidth != 0;
    transfer.isIndexed = step.inputs[isa::kAddress].width != 0;
    transfer.isCoherent = step.glc;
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
    unsigned count = 0;
    // A local atomic with two operands stores the second.
    const bool hasSecond = addressing == Addressing::Local && step.inputs[isa::kSecondData].width != 0;
    for (unsigned source = hasSecond && step.row().access.kind == targets::MemoryAccess::Kind::Atomic
                               ? isa::kSecondData
                               : isa::kData;
         source <= (hasSecond ? isa::kSecondData : isa::kData); ++source) {
      for (unsigned i = 0; i < step.inputs[source].width; ++i)
        transfer.data[count++] = &vgpr(step.sources[source] + i);
    }
  }

  gcn::GcnWave& wave_;
  gcn::State& state_;
  Log& log_;
  MemoryChecks& memory_;
  GcnTiming timing_;
  LostBarriers lost_;
  bool notesChoices_ = memory_.watchesForOverruns();

  std::array<ShadowRow, 256> vgprs_;
  std::array<Shadow, isa::kZero + 16> scalars_;
  Shadow scc_;

  const Step* step_ = nullptr;
  Mask lanes_ = 0;
  Transfer* transfer_ = nullptr;
  UniformTransfer* uniform_ = nullptr;
  Operand tested_ = isa::kAbsent;  // The result that SCC will compare with zero.
  Row movedValues_;
  ShadowRow moved_;
  ShadowRow spare_;
};

}  // namespace

std::unique_ptr<Tracker> trackGcn(Wave& wave, Log& log, MemoryChecks& memory, LostBarriers lost) {
  return std::make_unique<GcnTracker>(static_cast<gcn::GcnWave&>(wave), log, memory, lost);
}

}  // namespace lockstep::sim::wave::check
