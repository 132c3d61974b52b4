// The rules are those of "Data Dependency Resolution" and "Manually Inserted Wait States" in AMD's manuals.
// They share nothing with the compiler's.
#include "sim/wave/check/gcn_timing.h"

#include "jit/support/strings.h"

namespace lockstep::sim::wave::check {
namespace {

namespace isa = gcn::isa;
using gcn::Opcode;
using gcn::Operand;
using gcn::Step;
using isa::Format;

/// More than any field of WaitStates can ask for.
constexpr u64 kLongPause = 256;

std::string spell(Operand operand) {
  if (isa::isVgpr(operand)) return cat(isa::isAgpr(operand) ? 'a' : 'v', operand % 256);
  if (operand == isa::kM0) return "m0";
  return operand / 2 == isa::kVcc / 2 ? "vcc" : operand / 2 == isa::kExec / 2 ? "exec" : cat('s', operand);
}

template <class Visit>
void forEachRegister(Operand first, unsigned width, Visit visit) {
  if ((!isa::isSgpr(first) && !isa::isVgpr(first)) || first == gcn::kSpare) return;
  for (unsigned i = 0; i < width; ++i) visit(static_cast<Operand>(first + i));
}

template <class Visit>
void forEachPart(const Step& step, Visit visit) {
  if (step.firstPart == nullptr) visit(step);
  for (const Step* part = step.firstPart; part; part = part->nextPart) visit(*part);
}

template <class Visit>
void forEachSource(const Step& whole, Visit visit) {
  forEachPart(whole, [&](const Step& step) {
    for (unsigned i = 0; i < step.inputCount; ++i)
      forEachRegister(step.inputs[i].operand, step.inputs[i].width, visit);
  });
}

template <class Visit>
void forEachResult(const Step& whole, Visit visit) {
  forEachPart(whole, [&](const Step& step) {
    forEachRegister(step.result, step.resultWidth, visit);
    forEachRegister(step.maskResult, step.lanes / 32, visit);
    if (step.row().has(isa::kWritesExec)) forEachRegister(isa::kExec, step.lanes / 32, visit);
  });
}

bool isTranscendental(const isa::Row& row) {
  return row.group == isa::Group::Float && row.has(isa::kApproximate);
}

/// How many wait states must pass before the result of an MFMA is used.
unsigned matrixStates(const isa::MatrixShape& shape, const isa::InstructionSet& set) {
  if (shape.a == isa::Element::F64) return shape.size == 4 ? 6 : 11;
  const bool isNarrow = shape.a != isa::Element::F32;
  const unsigned passes = shape.size / (set.hasFastMatrices && isNarrow && shape.blocks == 1 ? 4 : 2);
  return passes + set.waitStates.matrixToUse - (set.hasFastMatrices && !isNarrow ? 1 : 0);
}

}  // namespace

void GcnTiming::start() {
  done_ = issued_;
  now_ += kLongPause;
}

u64 GcnTiming::capacityOf(Queue queue) const {
  const isa::WaitFields& at = set_.waitFields;
  return lowMask(queue == kStoreData      ? 3
                 : queue == kVectorMemory ? at.vmBits + (at.vmHighShift != 0 ? 2 : 0)
                                          : at.lgkmBits);
}

std::string GcnTiming::spellWait(Queue queue, u64 allowed) const {
  constexpr std::string_view kShared[] = {"vmcnt", "lgkmcnt", "expcnt", "lgkmcnt"};
  constexpr std::string_view kApart[] = {"loadcnt", "dscnt", "expcnt", "kmcnt"};
  allowed = std::min(allowed, capacityOf(queue) - 1);
  return set_.countsScalarsApart ? cat("s_wait_", kApart[queue], ' ', allowed)
                                 : cat("s_waitcnt ", kShared[queue], '(', allowed, ')');
}

void GcnTiming::checkArrived(const Event& event, Operand operand, std::string_view verb) {
  if (event.number <= done_[event.queue]) return;
  if (Record* record = log_.note(Finding::Kind::MissingWait, 1, event.address)) {
    const u64 allowed = event.queue == kUnordered ? 0 : issued_[event.queue] - event.number;
    record->message =
        cat(spell(operand), " is ", verb,
            event.queue == kStoreData ? " before a store has taken it" : " before its load has finished",
            "; it needs ", spellWait(event.queue, allowed));
    record->sides[0].action = verb;
    record->sides.push_back({event.address, event.queue == kStoreData ? "stored" : "loaded"});
  }
  // One missing wait may have covered other accesses too, so do not report those again.
  done_ = issued_;
}

void GcnTiming::checkWaits(const Step& step, Queue queue) {
  if (done_ == issued_) return;
  const auto read = [&](Operand operand) { checkArrived(registers_[operand].load, operand, "read"); };
  forEachSource(step, read);
  if (step.row().has(isa::kReadsM0) || (queue == kLocal && set_.limitsLocalByM0)) read(isa::kM0);
  if (step.row().has(isa::kTestsVcc)) forEachRegister(isa::kVcc, maskWidth_, read);
  forEachResult(step, [&](Operand operand) {
    const Register& it = registers_[operand];
    if (it.load.queue != queue || queue == kUnordered) checkArrived(it.load, operand, "written");
    if (it.storeAsAccess > done_[kVectorMemory] && queue != kVectorMemory)
      checkArrived(it.store, operand, "written");
  });
}

void GcnTiming::needStates(const Event& event, u64 states, std::string_view rule, Operand operand) {
  const u64 passed = now_ - event.number;
  if (passed >= states) return;
  if (Record* record = log_.note(Finding::Kind::Hazard, 1, event.address)) {
    record->message =
        cat(operand == isa::kAbsent ? "a hardware register" : spell(operand), ' ', rule, "; that needs ",
            states, states == 1 ? " wait state" : " wait states", ", and has ", passed);
    record->sides[0].action = "second";
    record->sides.push_back({event.address, "first"});
  }
}

void GcnTiming::checkWaitStates(const Step& step, Format format) {
  const isa::WaitStates& needed = set_.waitStates;
  const auto afterVectorWrite = [&](u64 states, std::string_view rule) {
    return [this, states, rule](Operand operand) {
      needStates(registers_[operand].vectorWrite, states, rule, operand);
    };
  };
  const auto ofScalars = [&](auto check) {
    forEachSource(step, [&](Operand operand) {
      if (isa::isSgpr(operand)) check(operand);
    });
  };
  if (isa::isScalarMemory(format) && needed.sgprToScalarLoad != 0)
    ofScalars(
        afterVectorWrite(needed.sgprToScalarLoad, "is read by a scalar load after the vector unit wrote it"));
  if (isa::isVectorMemory(format) && needed.sgprToVectorMemory != 0)
    ofScalars(afterVectorWrite(needed.sgprToVectorMemory,
                               "is read by a vector memory access after the vector unit wrote it"));
  if (step.row().has(isa::kHardwareRegister)) {
    needStates(hardwareWrites_[isa::HardwareField::unpack(step.offset).id],
               step.opcode == Opcode::s_getreg_b32 ? needed.setregToGetreg : needed.setregToSetreg,
               "is used after s_setreg wrote it", isa::kAbsent);
  }
  if (set_.matrixStyle != isa::MatrixStyle::None) checkMatrices(step);
  if (!isa::isVectorAlu(format)) return;
  if (needed.sgprToVector != 0) checkForwarding(step);
  if (step.opcode == Opcode::v_readlane_b32 || step.opcode == Opcode::v_writelane_b32)
    forEachRegister(
        step.sources[1], 1,
        afterVectorWrite(needed.sgprToLaneSelect, "selects a lane after the vector unit wrote it"));
  if (step.row().has(isa::kReadsVcc))
    forEachRegister(
        isa::kVcc, 2,
        afterVectorWrite(needed.vccToDivFmas, "is read by v_div_fmas after the vector unit wrote it"));
  if (step.encoding == isa::Encoding::Dpp) {
    forEachRegister(step.sources[0], 1,
                    afterVectorWrite(needed.vgprToDpp, "is read through DPP after the vector unit wrote it"));
    forEachRegister(
        isa::kExec, 2,
        afterVectorWrite(needed.execToDpp, "masks a DPP instruction after the vector unit wrote it"));
  }
  forEachRegister(step.result, step.resultWidth, [&](Operand operand) {
    needStates(registers_[operand].wideStore, needed.wideStoreToWrite,
               "is written after a store of more than two words read it", operand);
  });
}

/// Results that the vector unit does not pass straight on to its next instruction.
void GcnTiming::checkForwarding(const Step& whole) {
  const isa::WaitStates& needed = set_.waitStates;
  const bool readsLane =
      whole.opcode == Opcode::v_readlane_b32 || whole.opcode == Opcode::v_readfirstlane_b32;
  for (unsigned i = 0; i < whole.inputCount && i < 3 && whole.row().sources[i] != 0; ++i) {
    const gcn::Input& input = whole.inputs[i];
    if (input.kind == gcn::Input::Kind::LaneMask) continue;
    forEachRegister(input.operand, whole.firstPart ? 1 : input.width, [&](Operand operand) {
      const Register& it = registers_[operand];
      const bool isPassedOn = it.isTranscendental && isTranscendental(whole.row());
      const u64 states = isa::isSgpr(operand) ? needed.sgprToVector
                                              : std::max(readsLane ? needed.vgprToReadLane : u8{0},
                                                         isPassedOn ? u8{0} : it.forwardingStates);
      needStates(it.vectorWrite, states, "is read by the vector unit after it wrote it", operand);
    });
  }
}

void GcnTiming::checkMatrices(const Step& step) {
  const auto afterProduct = [&](Operand operand) {
    needStates(registers_[operand].matrixWrite, registers_[operand].matrixStates,
               "is used after a matrix product wrote it", operand);
  };
  const bool isMfma = set_.matrixStyle == isa::MatrixStyle::Blocks;
  if (step.row().group != isa::Group::Matrix) {
    if (isMfma) forEachSource(step, afterProduct);
    if (set_.hasOneRegisterFile && isa::isVectorAlu(step.format)) forEachResult(step, afterProduct);
    return;
  }
  // The first MFMAs pass their results to each other's factors sooner.
  for (unsigned i = 0; i < 2 && (!isMfma || set_.hasOneRegisterFile); ++i)
    forEachRegister(step.sources[i], step.inputs[i].width, afterProduct);
  forEachSource(step, [&](Operand operand) {
    if (set_.hasOneRegisterFile || !isa::isAgpr(operand))
      needStates(registers_[operand].vectorWrite, set_.waitStates.vgprToMatrix,
                 "is read by a matrix product after the vector unit wrote it", operand);
  });
}

void GcnTiming::leave(Queue queue, u64 outstanding) {
  done_[queue] = std::max(done_[queue], issued_[queue] - std::min(outstanding, issued_[queue]));
}

void GcnTiming::wait(const isa::Outstanding& counts) {
  // A counter's largest value stands for no wait, as the counter cannot pass it. LLVM relies on that.
  leave(kVectorMemory, std::min<u64>(counts.loads, capacityOf(kVectorMemory)));
  leave(kStoreData, counts.exports);
  leave(kLocal, std::min<u64>(counts.local, capacityOf(kLocal)));
  if (counts.scalar == 0) leave(kUnordered, 0);
}

void GcnTiming::recordVector(const Step& step, const Event& here) {
  const isa::WaitStates& needed = set_.waitStates;
  if (step.row().group == isa::Group::Matrix) {
    const unsigned states = set_.matrixStyle == isa::MatrixStyle::Blocks
                                ? matrixStates(step.row().matrix, set_)
                                : needed.waveMatrixToFactor;
    return forEachResult(step, [&](Operand operand) {
      registers_[operand].matrixWrite = here;
      registers_[operand].matrixStates = states;
    });
  }
  const bool isSlow = isTranscendental(step.row());
  const bool movesPart = step.resultField.offset != 0 && step.format != Format::Vop3p;
  forEachResult(step, [&](Operand operand) {
    Register& it = registers_[operand];
    it.vectorWrite = here;
    it.isTranscendental = isSlow && !movesPart;
    it.forwardingStates = movesPart ? needed.partToVector : isSlow ? needed.transcendentalToVector : 0;
  });
}

void GcnTiming::record(const Step& step, Format format, Queue queue) {
  now_ += step.opcode == Opcode::s_nop ? step.offset % 16 + 1 : 1;
  const Event here{step.address, now_};
  if (step.row().group == isa::Group::Wait) return wait(isa::outstandingAfter(step, set_));
  if (isa::isVectorAlu(format)) return recordVector(step, here);
  if (step.row().has(isa::kHardwareRegister) && step.opcode != Opcode::s_getreg_b32)
    hardwareWrites_[isa::HardwareField::unpack(step.offset).id] = here;
  // The hardware interlocks a scalar write with an earlier vector one.
  if (isa::isScalarAlu(format))
    forEachResult(step, [&](Operand operand) { registers_[operand].vectorWrite = {}; });
  if (format == Format::Flat && step.segment == isa::Segment::Flat && set_.countsStoresApart &&
      queue != kLocal)
    ++issued_[kLocal];
  if (queue == kQueues) return;

  const Event access{step.address, ++issued_[queue], queue};
  forEachRegister(step.result, step.resultWidth, [&](Operand operand) { registers_[operand].load = access; });
  if (format == Format::Flat && queue != kVectorMemory && queueOf(step, false) == kVectorMemory)
    ++issued_[kVectorMemory];
  const gcn::Input& data = step.inputs[isa::kData];
  if ((format != Format::Mubuf && !isa::isFlat(format)) || data.width == 0) return;
  // A store waits until its counter has room.
  if (set_.readsStoreDataLate) {
    ++issued_[kStoreData];
    leave(kStoreData, isa::WaitCounts().exp);
  }
  const bool isWide =
      data.width > 2 && (format != Format::Mubuf || !isa::isSgpr(step.sources[isa::kScalarOffset]));
  forEachRegister(data.operand, data.width, [&](Operand operand) {
    Register& it = registers_[operand];
    if (set_.readsStoreDataLate) {
      it.store = {step.address, issued_[kStoreData], kStoreData};
      it.storeAsAccess = access.number;
    } else if (isWide) {
      it.wideStore = here;
    }
  });
}

GcnTiming::Queue GcnTiming::queueOf(const Step& step, bool reachesLocal) const {
  // Since RDNA, a flat access takes its turn with those to local memory.
  if (step.format == Format::Ds || (reachesLocal && set_.countsStoresApart)) return kLocal;
  if (isa::isScalarMemory(step.format) || reachesLocal || step.row().has(isa::kArrivesLate))
    return kUnordered;
  if (!isa::isVectorMemory(step.format)) return kQueues;
  const bool loads = step.resultWidth != 0 || loadsToLocal(step) || step.row().has(isa::kCountsAsLoad);
  return loads || !set_.countsStoresApart ? kVectorMemory : kQueues;
}

void GcnTiming::check(const Step& step, bool reachesLocal) {
  const Format format = step.format;
  const Queue queue = queueOf(step, reachesLocal);
  // Fetching a loop's start takes time, and LLVM's code for MFMAs counts on one more state there.
  if (step.address < lastAddress_ && set_.matrixStyle == isa::MatrixStyle::Blocks) ++now_;
  lastAddress_ = step.address;
  checkWaits(step, queue);
  checkWaitStates(step, format);
  record(step, format, queue);
}

}  // namespace lockstep::sim::wave::check
