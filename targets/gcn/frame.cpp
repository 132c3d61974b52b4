#include "targets/gcn/frame.h"

#include <algorithm>
#include <utility>

#include "jit/ir/kernel_abi.h"
#include "jit/library/library.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "targets/gcn/kernel_config.h"
#include "targets/gcn/resources.h"
#include "targets/gcn/spill_slots.h"

namespace lockstep::targets::gcn {
namespace {

using enum Opcode;

using ir::kWaveLanes;
constexpr Operand kAllOnes = inlineInteger(-1);

// A plain function's scalars. The allocator's units go to the free ones first.
constexpr Operand kFirstFreeSgpr = 4;
constexpr Operand kOwnDescriptor = kFirstFreeSgpr + kFirstKeptUnit;
constexpr Operand kOwnTemporary = 28;
constexpr Operand kReturnAddress = 30;
constexpr Operand kStackPointer = 32;
constexpr Operand kFirstKeptSgpr = 36;
/// A wave starts with no more.
constexpr u32 kMaxInputSgprs = 12;

bool holdsScalars(const ir::StackSlot& slot) {
  return slot.space >= isel::kSpillSpace && slot.space != isel::kSpillSpace + kVgpr;
}

}  // namespace

Frame::Frame(const isel::MachineFunction& machine, const FunctionInfo& info, Code& code)
    : info_(info),
      code_(code),
      hasCalls_(machine.hasCalls),
      followsConvention_(!info.isKernel || hasCalls_),
      hosts_(shareSpillSlots(machine)),
      places_(machine.slots.size()) {
  countRegisters(machine);
  usesScratch_ = info.usesPrivatePointers || !std::ranges::all_of(machine.slots, holdsScalars);
  if (followsConvention_) {
    descriptor_ = info.contiguousFrames ? kOwnDescriptor : 0;
    code.temporary = kOwnTemporary;
  } else {
    descriptor_ = alignUp(std::max(sgprCount_, kMaxInputSgprs), 4);
    code.temporary = descriptor_ + (usesScratch_ ? 4 : 0);
    sgprCount_ = code.temporary + 2;
  }
  if (!info.isKernel) {
    if (hasCalls_) keptSgprs_ = {kReturnAddress, kReturnAddress + 1};
    for (u32 sgpr = kFirstKeptSgpr; sgpr < sgprCount_; ++sgpr) keptSgprs_.push_back(sgpr);
    machine.usedRegisters.forEach([&](isel::PhysReg unit) {
      if (isVgpr(unit) && isKeptVgpr(unit - kV0)) keptVgprs_.push_back(unit);
    });
  }
  if (usesScratch_ && info.hasFrameRegister()) frameVgpr_ = takeVgpr();
  placeScalarSlots(machine);
  placeMemorySlots(machine);
}

/// One above the allocated ones, which survives calls. Its lanes are written whatever the execution mask, so
/// a plain function keeps it for the caller.
Operand Frame::takeVgpr() {
  while (hasCalls_ && !isKeptVgpr(vgprCount_)) ++vgprCount_;
  if (kV0 + vgprCount_ >= kOperandCount)
    unsupported("more spilled scalars than the vector registers can hold");
  if (!info_.isKernel) keptVgprs_.push_back(kV0 + vgprCount_);
  return kV0 + vgprCount_++;
}

Operand Frame::registerOf(isel::PhysReg unit) const {
  if (!followsConvention_ || unit >= kAllocatableSgprs) return unit;
  return unit < kFirstKeptUnit ? kFirstFreeSgpr + unit : kFirstKeptSgpr + unit - kFirstKeptUnit;
}

void Frame::countRegisters(const isel::MachineFunction& machine) {
  vgprCount_ = info_.localIds;
  machine.usedRegisters.forEach([&](isel::PhysReg unit) {
    u32& count = isVgpr(unit) ? vgprCount_ : sgprCount_;
    count = std::max<u32>(count, registerOf(unit) % kV0 + 1);
  });
}

void Frame::placeScalarSlots(const isel::MachineFunction& machine) {
  u32 lanes = keptSgprs_.size();
  for (std::size_t i = 0; i < places_.size(); ++i) {
    if (hosts_[i] == i && holdsScalars(machine.slots[i]))
      places_[i] = std::exchange(lanes, lanes + machine.slots[i].size / 4);
  }
  while (kWaveLanes * laneVgprs_.size() < lanes) laneVgprs_.push_back(takeVgpr());
}

void Frame::placeMemorySlots(const isel::MachineFunction& machine) {
  isel::MachineFunction inMemory;
  inMemory.slots = machine.slots;
  for (std::size_t i = 0; i < places_.size(); ++i) {
    if (hosts_[i] != i || holdsScalars(machine.slots[i])) inMemory.slots[i] = {};
  }
  // No slot is at offset 0, which is the null pointer.
  const isel::FrameLayout layout(inMemory, 4);
  if (layout.end > kMaxStackBytes)
    unsupported(cat("a frame of more than ", kMaxStackBytes, " bytes on GCN (the limit on stack size)"));
  for (std::size_t i = 0; i < places_.size(); ++i) {
    if (!holdsScalars(machine.slots[i])) places_[i] = layout.offsets[i];
  }
  frameBytes_ = usesScratch_ ? alignUp(layout.end, kStackAlignment) : 0;
  stackBytes_ = alignUp(info_.incomingBytes + 4 * keptVgprs_.size(), kStackAlignment);
}

isel::KernelInfo Frame::kernelInfo() const {
  isel::KernelInfo kernel = info_.kernel;
  // The count includes vcc. Callees may use any register.
  kernel.scalarRegisters = code_.isa.hasSgprInitBug || hasCalls_ ? 96 : sgprCount_ + 2;
  const KernelConfig config{.sgprs = kernel.scalarRegisters,
                            .userSgprs = info_.userSgprs,
                            .groupIds = info_.groupIds,
                            .scratch = usesScratch_ || hasCalls_,
                            .localIds = info_.localIds,
                            .localBytes = kernel.localBytes,
                            .mode = info_.mode};
  kernel.config = config.pack(code_.isa);
  return kernel;
}

isel::CallSummary Frame::callSummary() const {
  isel::CallSummary calls = info_.calls;
  calls.own.stackBytes = stackBytes_ + frameBytes_;
  calls.own.vectorRegisters = vgprCount_;
  return calls;
}

void Frame::enter() {
  if (!info_.isKernel) {
    code_.add(s_waitcnt).offset = 0;
    transferKeptVgprs(false);
    for (u32 lane = 0; lane < keptSgprs_.size(); ++lane) moveLane(keptSgprs_[lane], lane, false);
  } else if (usesScratch_ || hasCalls_) {
    receiveScratch();
  }
  restoreAfterCall();
  if (frameVgpr_ == kAbsent) return;
  if (info_.contiguousFrames) {
    code_.add(v_mbcnt_lo_u32_b32, {frameVgpr_, kAllOnes, kZero});
    code_.add(v_mbcnt_hi_u32_b32, {frameVgpr_, kAllOnes, frameVgpr_});
    code_.add(v_mul_u32_u24, {frameVgpr_, code_.number(frameBytes_), frameVgpr_});
    if (!info_.isKernel) code_.add(v_add_i32, {frameVgpr_, kVcc, kStackPointer, frameVgpr_});
  } else {
    code_.add(v_lshrrev_b32, {frameVgpr_, inlineInteger(6), kStackPointer});
  }
  const u32 below = info_.contiguousFrames ? kWaveLanes * stackBytes_ : stackBytes_;
  if (below != 0) code_.add(v_add_i32, {frameVgpr_, kVcc, code_.number(below), frameVgpr_});
}

/// Makes the descriptor of the wave's part of scratch memory.
void Frame::receiveScratch() {
  const Operand waveOffset = info_.userSgprs + std::ranges::count(info_.groupIds, true);
  for (Operand input = waveOffset + 1; hasCalls_ && input-- > 0;)
    code_.add(s_mov_b32, {registerOf(input), input});
  const Operand first = hasCalls_ ? 0 : descriptor_;
  const bool isBare = info_.kernel.abi == isel::KernelInfo::Abi::Bare;
  for (unsigned word = 0; isBare && word < 2; ++word) {
    code_.add(s_mov_b32, {static_cast<Operand>(first + word), kLiteral}).literal = 0;
    code_.lines.back().global = library::support(kScratchSymbols[word]);
  }
  const Operand given = isBare ? first : 0;
  code_.add(s_add_u32, {first, given, registerOf(waveOffset)});
  code_.add(s_addc_u32, {static_cast<Operand>(first + 1), static_cast<Operand>(given + 1), kZero});
  describeScratch(first, hasCalls_ || !info_.contiguousFrames);
  if (hasCalls_) code_.add(s_mov_b32, {kStackPointer, kZero});
}

/// Completes a descriptor whose first two words are those of a swizzled one.
void Frame::describeScratch(Operand first, bool isSwizzled) {
  // Swizzled: elements of four bytes, 64 lanes to a row, and the lane added to the index.
  constexpr u32 kSwizzledFormat = 1 << 19 | 3 << 21 | 1 << 23;
  const u32 swizzled = kSwizzledFormat | (code_.isa.swizzledBuffersHaveFormat ? kPlainBufferFormat : 0);
  const Operand high = first + 1;
  if (!isSwizzled) code_.add(s_and_b32, {high, high, code_.number(0xffff)});
  code_.add(s_mov_b32, {static_cast<Operand>(first + 2), kAllOnes});
  code_.add(s_mov_b32,
            {static_cast<Operand>(first + 3), code_.number(isSwizzled ? swizzled : kPlainBufferFormat)});
}

/// Sets the registers that the function relies on and a callee may change.
void Frame::restoreAfterCall() {
  if (info_.usesLocalMemory) code_.add(s_mov_b32, {kM0, kAllOnes});
  if (!usesScratch_ || !followsConvention_ || !info_.contiguousFrames) return;
  code_.add(s_mov_b64, {descriptor_, 0});
  describeScratch(descriptor_, false);
}

void Frame::call(Operand callee) {
  const u32 bytes = kWaveLanes * (stackBytes_ + frameBytes_);
  if (bytes != 0) code_.add(s_add_u32, {kStackPointer, kStackPointer, code_.number(bytes)});
  code_.add(s_swappc_b64, {kReturnAddress, callee});
  if (bytes != 0) code_.add(s_sub_u32, {kStackPointer, kStackPointer, code_.number(bytes)});
  restoreAfterCall();
}

void Frame::leave() {
  if (info_.isKernel) {
    code_.add(s_endpgm);
    return;
  }
  for (u32 lane = 0; lane < keptSgprs_.size(); ++lane) moveLane(keptSgprs_[lane], lane, true);
  transferKeptVgprs(true);
  code_.add(s_setpc_b64, {kReturnAddress});
}

void Frame::transferKeptVgprs(bool isLoad) {
  if (keptVgprs_.empty()) return;
  code_.add(s_or_saveexec_b64, {kVcc, kAllOnes});
  for (u32 i = 0; i < keptVgprs_.size(); ++i) accessStack(keptVgprs_[i], info_.incomingBytes + 4 * i, isLoad);
  code_.add(s_mov_b64, {kExec, kVcc});
}

void Frame::accessStack(Operand vgpr, u32 offset, bool isLoad) {
  const u32 far = offset & ~kMaxBufferOffset;
  if (far != 0) code_.add(s_add_u32, {code_.temporary, kStackPointer, code_.number(kWaveLanes * far)});
  code_.add({.opcode = isLoad ? buffer_load_dword : buffer_store_dword,
             .result = isLoad ? vgpr : kAbsent,
             .sources = {kAbsent, isLoad ? kAbsent : vgpr, 0, far != 0 ? code_.temporary : kStackPointer},
             .offset = offset - far});
}

void Frame::moveLane(Operand sgpr, u32 lane, bool isRead) {
  const Operand vgpr = laneVgprs_[lane / kWaveLanes];
  const Operand which = inlineInteger(lane % kWaveLanes);
  isRead ? code_.add(v_readlane_b32, {sgpr, vgpr, which}) : code_.add(v_writelane_b32, {vgpr, sgpr, which});
}

void Frame::spill(u32 slot, Operand reg, unsigned width, bool isReload) {
  if (isVgpr(reg)) {
    access(isReload ? Instruction{buffer_load_dword, reg}
                    : Instruction{buffer_store_dword, kAbsent, {kAbsent, reg}},
           {.kind = MachineOperand::Kind::Slot, .id = slot});
    return;
  }
  for (unsigned i = 0; i < width; ++i) moveLane(reg + i, places_[hosts_[slot]] + i, isReload);
}

void Frame::access(Instruction inst, const MachineOperand& slot) {
  const u32 offset = places_[hosts_[slot.id]] + slot.value;
  const u32 far = offset & ~kMaxBufferOffset;
  if (far != 0)
    code_.add(s_mov_b32, {code_.temporary, code_.number(info_.contiguousFrames ? far : kWaveLanes * far)});
  inst.sources[kAddress] = frameVgpr_;
  inst.sources[kResource] = descriptor_;
  inst.sources[kScalarOffset] = far != 0 ? code_.temporary : kZero;
  inst.offen = frameVgpr_ != kAbsent;
  inst.offset = offset - far;
  code_.add(inst);
}

void Frame::stackEnd(Operand result) {
  const Operand bytes = code_.number(kWaveLanes * (stackBytes_ + frameBytes_));
  info_.isKernel ? code_.add(s_mov_b32, {result, bytes})
                 : code_.add(s_add_u32, {result, kStackPointer, bytes});
}

void Frame::slotAddress(Operand result, const MachineOperand& slot) {
  Operand offset = code_.number(places_[hosts_[slot.id]] + slot.value);
  if (frameVgpr_ == kAbsent) {
    code_.add(isVgpr(result) ? v_mov_b32 : s_mov_b32, {result, offset});
    return;
  }
  if (offset == kLiteral) code_.add(s_mov_b32, {offset = code_.temporary, kLiteral});
  code_.add(v_add_i32, {result, code_.temporary, offset, frameVgpr_});
}

}  // namespace lockstep::targets::gcn
