// Memory results arrive late, and the hardware does not interlock on them. Each register remembers what it
// waits for, and the first instruction to touch it gets the weakest s_waitcnt that suffices. No load stays
// outstanding across a branch or a label, so one pass in code order is enough.

#include <algorithm>
#include <bitset>
#include <utility>

#include "targets/gcn/code.h"

namespace lockstep::targets::gcn {
namespace {

using enum Opcode;

// The instructions that must pass between a write and a use, from section 4.5 of AMD's GCN3 manual.
// They do not come from the instruction set's WaitStates, with which the simulator checks this pass.
/// From a vector instruction's write of a scalar register. Of such writes, only lane reads ever feed an
/// address or a lane's number.
constexpr u32 kScalarWriteDelay = 5;
constexpr u32 kVccToDivisionDelay = 4;
constexpr u32 kWriteToDppDelay = 2;
/// From a store of more than two words to a write of its data.
constexpr u32 kWideStoreDelay = 1;

class WaitInserter {
 public:
  explicit WaitInserter(Code& code) : code_(code) {}

  void run() {
    std::vector<Line> lines = std::move(code_.lines);
    code_.lines.clear();
    std::vector<bool> isTarget(code_.labelCount);
    for (const Line& line : lines) {
      if (line.target != kNone) isTarget[line.target] = true;
    }
    for (const Line& line : lines) {
      code_.location = line.location;
      const Opcode opcode = line.inst.opcode;
      if (line.isLabel() ? isTarget[line.label]
                         : line.target != kNone || opcode == s_setpc_b64 || opcode == s_swappc_b64) {
        settle();
        if (line.target == kNone) forgetPast();
      } else if (!line.isLabel() && opcode == s_waitcnt) {
        wait(line.inst.offset == 0 ? WaitCounts::unpack(0) : outstanding(), 0);
        continue;
      } else if (!line.isLabel()) {
        prepareFor(line.inst);
        note(line.inst);
      }
      code_.lines.push_back(line);
    }
  }

 private:
  template <class Visit>
  void forEachRegister(const Instruction& inst, Visit visit) const {
    const Widths widths = widthsOf(inst, code_.isa);
    for (unsigned i = 0; i < widths.result; ++i) visit(inst.result + i, true);
    for (unsigned i = 0; i < widths.maskResult; ++i) visit(inst.maskResult + i, true);
    for (unsigned source = 0; source < inst.sources.size(); ++source) {
      for (unsigned i = 0; i < widths.sources[source]; ++i) visit(inst.sources[source] + i, false);
    }
  }

  Format formatOf(const Instruction& inst) const { return code_.isa.formatOf(inst.opcode); }

  /// Buffer accesses return in order, so later ones may stay outstanding. Flat ones do not.
  void needLoad(WaitCounts& counts, u32 load) const {
    if (load > completed_)
      counts.vm = std::min({counts.vm, lastFlat_ > completed_ ? 0 : issued_ - load, WaitCounts().vm - 1});
  }

  void prepareFor(const Instruction& inst) {
    WaitCounts counts;
    u32 ready = 0;
    const bool isMemory = isScalarMemory(formatOf(inst)) || isVectorMemory(formatOf(inst));
    const bool selectsLane = inst.opcode == v_readlane_b32;
    forEachRegister(inst, [&](unsigned reg, bool isWritten) {
      needLoad(counts, loadedBy_[reg]);
      if (awaitsLgkm_[reg]) counts.lgkm = 0;
      if (isWritten && beingStored_[reg]) counts.exp = 0;
      if (isVgpr(reg) ? isWritten : (isMemory || selectsLane) && !isWritten)
        ready = std::max(ready, readyAt_[reg]);
    });
    if (rowOf(inst.opcode).has(kReadsVcc)) ready = std::max(ready, writtenAt_[kVcc] + kVccToDivisionDelay);
    if (inst.encoding == Encoding::Dpp) {
      const u32 written = std::max({writtenAt_[inst.sources[0]], writtenAt_[inst.result], joinedAt_});
      ready = std::max(ready, written + kWriteToDppDelay);
    }
    if (inst.opcode == s_barrier) counts = outstanding();
    wait(counts, ready);
  }

  /// What a fence must wait for.
  WaitCounts outstanding() const {
    WaitCounts counts;
    if (issued_ > completed_) counts.vm = 0;
    if (usedLgkm_) counts.lgkm = 0;
    return counts;
  }

  /// Control may come from elsewhere, with stores under way.
  void forgetPast() {
    ++issued_;
    usedLgkm_ = true;
    joinedAt_ = time_;
  }

  void settle() {
    WaitCounts counts;
    needLoad(counts, lastLoad_);
    if (awaitsLgkm_.any()) counts.lgkm = 0;
    if (beingStored_.any()) counts.exp = 0;
    wait(counts, allReadyAt_);
  }

  void wait(WaitCounts counts, u32 ready) {
    if (counts != WaitCounts()) {
      code_.add(s_waitcnt).offset = counts.pack();
      if (counts.vm != WaitCounts().vm) completed_ = issued_ - counts.vm;
      if (counts.lgkm == 0) awaitsLgkm_.reset();
      usedLgkm_ = usedLgkm_ && counts.lgkm != 0;
      if (counts.exp == 0) beingStored_.reset();
      ++time_;
    }
    if (ready > time_) code_.add(s_nop).offset = ready - std::exchange(time_, ready) - 1;
  }

  void note(const Instruction& inst) {
    ++time_;
    const Format format = formatOf(inst);
    const bool counted = format == Format::Mubuf || format == Format::Flat;
    if (counted) ++issued_;
    if (format == Format::Flat) lastFlat_ = issued_;
    if (rowOf(inst.opcode).result == 's') allReadyAt_ = readyAt_[inst.result] = time_ + kScalarWriteDelay;
    if (isVectorAlu(format)) {
      forEachRegister(inst, [&](unsigned reg, bool isWritten) {
        if (isWritten) writtenAt_[reg] = time_;
      });
    }
    if (!isScalarMemory(format) && !isVectorMemory(format)) return;
    usedLgkm_ |= format != Format::Mubuf;
    const Widths widths = widthsOf(inst, code_.isa);
    for (unsigned i = 0; i < widths.result; ++i) {
      if (counted) lastLoad_ = loadedBy_[inst.result + i] = issued_;
      if (format != Format::Mubuf) awaitsLgkm_.set(inst.result + i);
    }
    for (unsigned i = 0; counted && i < widths.sources[kData]; ++i) {
      if (code_.isa.readsStoreDataLate) beingStored_.set(inst.sources[kData] + i);
      if (widths.sources[kData] > 2) readyAt_[inst.sources[kData] + i] = time_ + kWideStoreDelay;
    }
  }

  Code& code_;
  // Vector memory instructions are numbered from 1.
  u32 issued_ = 0;
  u32 completed_ = 0;
  u32 lastLoad_ = 0;
  u32 lastFlat_ = 0;
  std::array<u32, kOperandCount> loadedBy_{};
  std::bitset<kOperandCount> awaitsLgkm_;
  std::bitset<kOperandCount> beingStored_;
  bool usedLgkm_ = false;
  u32 time_ = 0;
  u32 joinedAt_ = 0;
  std::array<u32, kOperandCount> writtenAt_{};  // By a vector instruction.
  u32 allReadyAt_ = 0;
  std::array<u32, kOperandCount> readyAt_{};
};

}  // namespace

void insertWaits(Code& code) { WaitInserter(code).run(); }

}  // namespace lockstep::targets::gcn
