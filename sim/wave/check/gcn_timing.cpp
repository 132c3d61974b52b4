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
  if (isa::isVgpr(operand)) return cat('v', operand - isa::kV0);
  if (operand == isa::kM0) return "m0";
  return operand / 2 == isa::kVcc / 2 ? "vcc" : operand / 2 == isa::kExec / 2 ? "exec" : cat('s', operand);
}

template <class Visit>
void forEachRegister(Operand first, unsigned width, Visit visit) {
  if (!isa::isSgpr(first) && !isa::isVgpr(first)) return;
  for (unsigned i = 0; i < width; ++i) visit(static_cast<Operand>(first + i));
}

template <class Visit>
void forEachSource(const Step& step, Visit visit) {
  for (unsigned i = 0; i < step.inputCount; ++i)
    forEachRegister(step.inputs[i].operand, step.inputs[i].width, visit);
}

template <class Visit>
void forEachResult(const Step& step, Visit visit) {
  forEachRegister(step.result, step.resultWidth, visit);
  forEachRegister(step.maskResult, 2, visit);
  if (step.row().has(isa::kWritesExec)) forEachRegister(isa::kExec, 2, visit);
}

}  // namespace

void GcnTiming::start() {
  done_ = issued_;
  now_ += kLongPause;
}

void GcnTiming::checkArrived(const Event& event, Operand operand, std::string_view verb) {
  constexpr std::string_view kCounters[] = {"vmcnt", "lgkmcnt", "expcnt", "lgkmcnt"};
  if (event.number <= done_[event.queue]) return;
  if (Record* record = log_.note(Finding::Kind::MissingWait, 1, event.address)) {
    const u64 allowed = event.queue == kUnordered ? 0 : issued_[event.queue] - event.number;
    record->message =
        cat(spell(operand), " is ", verb,
            event.queue == kStoreData ? " before a store has taken it" : " before its load has finished",
            "; it needs s_waitcnt ", kCounters[event.queue], '(',
            std::min<u64>(allowed, event.queue == kStoreData ? 6 : 14), ')');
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
  if (step.row().has(isa::kReadsM0) || queue == kLocal) read(isa::kM0);
  if (step.row().has(isa::kTestsVcc)) forEachRegister(isa::kVcc, 2, read);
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
  if (format == Format::Mubuf && needed.sgprToVectorMemory != 0)
    ofScalars(afterVectorWrite(needed.sgprToVectorMemory,
                               "is read by a vector memory access after the vector unit wrote it"));
  if (step.row().has(isa::kHardwareRegister)) {
    needStates(hardwareWrites_[isa::HardwareField::unpack(step.offset).id],
               step.opcode == Opcode::s_getreg_b32 ? needed.setregToGetreg : needed.setregToSetreg,
               "is used after s_setreg wrote it", isa::kAbsent);
  }
  if (!isa::isVectorAlu(format)) return;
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

void GcnTiming::leave(Queue queue, u64 outstanding) {
  done_[queue] = std::max(done_[queue], issued_[queue] - std::min(outstanding, issued_[queue]));
}

void GcnTiming::wait(isa::WaitCounts counts) {
  constexpr isa::WaitCounts kNoWait;
  if (counts.vm != kNoWait.vm) leave(kVectorMemory, counts.vm);
  if (counts.exp != kNoWait.exp) leave(kStoreData, counts.exp);
  if (counts.lgkm != kNoWait.lgkm) leave(kLocal, counts.lgkm);
  if (counts.lgkm == 0) leave(kUnordered, 0);
}

void GcnTiming::record(const Step& step, Format format, Queue queue) {
  now_ += step.opcode == Opcode::s_nop ? step.offset % 16 + 1 : 1;
  const Event here{step.address, now_};
  if (step.opcode == Opcode::s_waitcnt) return wait(isa::WaitCounts::unpack(step.offset));
  if (isa::isVectorAlu(format))
    return forEachResult(step, [&](Operand operand) { registers_[operand].vectorWrite = here; });
  if (step.row().has(isa::kHardwareRegister) && step.opcode != Opcode::s_getreg_b32)
    hardwareWrites_[isa::HardwareField::unpack(step.offset).id] = here;
  // The hardware interlocks a scalar write with an earlier vector one.
  if (isa::isScalarAlu(format))
    forEachResult(step, [&](Operand operand) { registers_[operand].vectorWrite = {}; });
  if (queue == kQueues) return;

  const Event access{step.address, ++issued_[queue], queue};
  forEachRegister(step.result, step.resultWidth, [&](Operand operand) { registers_[operand].load = access; });
  if (format == Format::Flat && queue != kVectorMemory) ++issued_[kVectorMemory];
  const gcn::Input& data = step.inputs[isa::kData];
  if ((format != Format::Mubuf && format != Format::Flat) || data.width == 0) return;
  // A store waits until its counter has room.
  if (set_.readsStoreDataLate) {
    ++issued_[kStoreData];
    leave(kStoreData, isa::WaitCounts().exp);
  }
  const bool isWide =
      data.width > 2 && (format == Format::Flat || !isa::isSgpr(step.sources[isa::kScalarOffset]));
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

void GcnTiming::check(const Step& step, bool reachesLocal) {
  const Format format = step.format;
  const Queue queue = format == Format::Ds                          ? kLocal
                      : isa::isScalarMemory(format) || reachesLocal ? kUnordered
                      : isa::isVectorMemory(format)                 ? kVectorMemory
                                                                    : kQueues;
  checkWaits(step, queue);
  checkWaitStates(step, format);
  record(step, format, queue);
}

}  // namespace lockstep::sim::wave::check
