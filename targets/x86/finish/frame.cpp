// The frame, from the top: the return address, the saved registers, the slots, and the arguments of calls.
// A frame pointer is rbp, and points at the caller's rbp, so that profilers can follow the chain. Slots are
// reached from it, unless the frame is realigned: then from rsp, or from rbx if rsp moves.
#include "targets/x86/finish/frame.h"

#include "jit/ir/attributes.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "targets/x86/convention.h"
#include "targets/x86/finish/finisher.h"

namespace lockstep::targets::x86 {
namespace {

using Argument = Instruction::Argument;
using ir::Attr;

constexpr u64 kStackAlignment = 16;
constexpr u64 kMaxUnrolledProbes = 4;

Argument word(PhysReg reg) { return {.kind = Argument::Kind::Register, .reg = reg}; }
Argument number(i64 value) { return {.value = value}; }
Argument at(PhysReg base, i64 offset) {
  return {.kind = Argument::Kind::Memory, .reg = base, .value = offset};
}

}  // namespace

FrameRequest::FrameRequest(const isel::Globals& globals, const isel::MachineFunction& function) {
  const ir::AttributeSet& attributes = globals.functionOf(function.source->global).attrs;
  const ir::Module& module = globals.moduleOf(function.source->global);
  const u64 promised = ir::numberIn(module.flag("override-stack-alignment"), kStackAlignment);
  if (promised != kStackAlignment || attributes.has(Attr::StackRealign) || attributes.has(Attr::AlignStack)) {
    realignment = std::max({kStackAlignment, promised, ir::numberIn(attributes.value(Attr::AlignStack), 0)});
    if (!isPowerOfTwo(realignment) || realignment > 256)
      unsupported(cat("a stack alignment of ", realignment));
  }
  wantsFramePointer = realignment != 0 || keepsFramePointer(attributes, function.hasCalls);
  probeInterval = ir::probeInterval(attributes);
  const std::string_view routine = attributes.value(Attr::ProbeStack);
  if (!listsWord("inline-asm __rust_probestack __zig_probe_stack", routine)) foreignProbe = routine;
}

void reserveFrameRegisters(const isel::Globals& globals, isel::MachineFunction& function) {
  const FrameRequest request(globals, function);
  // Selection sets a frame pointer only if the stack pointer moves.
  if (request.realignment != 0 && function.framePointer != isel::kNoReg) function.basePointer = Rbx;
  if (request.wantsFramePointer) function.framePointer = Rbp;
}

void Finisher::planFrame() {
  request_ = FrameRequest(emission_->globals, *function_);
  hasFramePointer_ = function_->framePointer != isel::kNoReg;
  saved_.assign(hasFramePointer_ ? 1 : 0, Rbp);
  const ir::Function& source = *function_->source;
  isel::RegSet preserved = preservedBy(source.callConv) & kCalleeSaved;
  if (source.resultAttributes.has(ir::kSwiftError)) preserved.remove(kSwiftErrorRegister);
  preserved.forEach([&](PhysReg reg) {
    if (function_->usedRegisters.has(reg) || reg == function_->basePointer) saved_.push_back(reg);
  });
  poppedBytes_ = source.callConv == ir::CallConv::Tail ? ArgumentPlacer::after(source).poppedBytes() : 0;
  isel::FrameLayout frame(*function_, function_->outgoingBytes);
  slotOffsets_ = std::move(frame.offsets);
  const u64 pushed = 8 * (saved_.size() + 1);
  if (request_.realignment != 0) {
    frameBytes_ = alignUp(frame.end, request_.realignment);
    slots_ = {function_->basePointer != isel::kNoReg ? function_->basePointer : PhysReg{Rsp}};
  } else {
    const bool needsAlignment = function_->hasCalls || frame.alignment > 8 || hasFramePointer_;
    frameBytes_ = alignUp(frame.end + pushed, needsAlignment ? kStackAlignment : 8) - pushed;
    slots_ = hasFramePointer_ ? Anchor{Rbp, 16 - static_cast<i64>(frameBytes_ + pushed)} : Anchor{Rsp};
  }
  incoming_ = hasFramePointer_ ? Anchor{Rbp, 16} : Anchor{Rsp, static_cast<i64>(frameBytes_ + pushed)};
}

void Finisher::noteFrame(FrameStep step) {
  marks_.push_back({.kind = Mark::Kind::Frame, .at = encoder_.size(), .step = step});
  if (emission_->wantsText) lines_.push_back({directive(step), encoder_.size()});
}

void Finisher::noteDepth(u64 depth) {
  if (!hasFramePointer_) noteFrame({FrameStep::Kind::Depth, isel::kNoReg, static_cast<u32>(depth)});
}

void Finisher::putPrologue() {
  u32 depth = 8;
  for (const PhysReg reg : saved_) {
    put(Push, 8, {word(reg)});
    depth += 8;
    if (!hasFramePointer_ || reg == Rbp) noteFrame({FrameStep::Kind::Depth, isel::kNoReg, depth});
    noteFrame({FrameStep::Kind::Saved, reg, depth});
    if (!hasFramePointer_ || reg != Rbp) continue;
    put(Mov, 8, {word(Rbp), word(Rsp)});
    noteFrame({FrameStep::Kind::Base, Rbp});
  }
  if (request_.realignment != 0) put(And, 8, {word(Rsp), number(-static_cast<i64>(request_.realignment))});
  // A call then touches the word below the frame, less than an interval from the last probe.
  const u64 probed = request_.probeInterval != 0 ? frameBytes_ - frameBytes_ % request_.probeInterval : 0;
  if (probed != 0) putProbes(probed, depth);
  if (frameBytes_ != probed) {
    put(Sub, 8, {word(Rsp), number(frameBytes_ - probed)});
    noteDepth(depth + frameBytes_);
  }
  if (function_->basePointer != isel::kNoReg) put(Mov, 8, {word(function_->basePointer), word(Rsp)});
}

void Finisher::putProbe() {
  if (!request_.foreignProbe.empty()) unsupported(cat("the stack probe routine ", request_.foreignProbe));
  put(OrTo, 8, {at(Rsp, 0), number(0)});
}

/// Lowers the stack pointer by whole intervals, touching each.
void Finisher::putProbes(u64 bytes, u64 depth) {
  const u64 interval = request_.probeInterval;
  if (bytes <= kMaxUnrolledProbes * interval) {
    for (u64 done = interval; done <= bytes; done += interval) {
      put(Sub, 8, {word(Rsp), number(interval)});
      noteDepth(depth + done);
      putProbe();
    }
    return;
  }
  const PhysReg end = scratchOf(function_->source->callConv, false);
  put(Lea, 8, {word(end), at(Rsp, -static_cast<i64>(bytes))});
  if (!hasFramePointer_) noteFrame({FrameStep::Kind::Base, end});
  noteDepth(depth + bytes);
  const u32 loop = putLoopLabel();
  put(Sub, 8, {word(Rsp), number(interval)});
  putProbe();
  put(Cmp, 8, {word(Rsp), word(end)});
  putLoopJump(Condition::Ne, loop);
  if (!hasFramePointer_) noteFrame({FrameStep::Kind::Base, Rsp});
}

void Finisher::putGrowStack(PhysReg result, PhysReg bytes) {
  if (request_.probeInterval == 0) {
    put(Sub, 8, {word(Rsp), word(bytes)});
  } else {
    if (result != bytes) put(Mov, 8, {word(result), word(bytes)});
    put(Neg, 8, {word(result)});
    put(Add, 8, {word(result), word(Rsp)});
    const u32 loop = putLoopLabel();
    putProbe();
    put(Sub, 8, {word(Rsp), number(request_.probeInterval)});
    put(Cmp, 8, {word(Rsp), word(result)});
    putLoopJump(Condition::G, loop);
    put(Mov, 8, {word(Rsp), word(result)});
    putProbe();
  }
  // The arguments of calls stay at the bottom.
  put(Lea, 8, {word(result), at(Rsp, function_->outgoingBytes)});
}

u32 Finisher::putLoopLabel() {
  putBytes({}, "1:");
  return encoder_.size();
}

void Finisher::putLoopJump(Condition condition, u32 start) {
  std::vector<u8> jump;
  Encoder::appendJump(jump, &condition, true, static_cast<i64>(start) - encoder_.size());
  putBytes(jump, cat('j', spelling(condition), " 1b"));
}

void Finisher::putEpilogue() {
  u32 depth = 8 * (saved_.size() + 1);
  if (hasFramePointer_) {
    put(Lea, 8, {word(Rsp), at(Rbp, 16 - i64{depth})});
  } else if (frameBytes_ != 0) {
    put(Add, 8, {word(Rsp), number(frameBytes_)});
    noteDepth(depth);
  }
  for (std::size_t i = saved_.size(); i-- > 0;) {
    put(Pop, 8, {word(saved_[i])});
    noteDepth(depth -= 8);
  }
  if (!hasFramePointer_) return;
  noteFrame({FrameStep::Kind::Base, Rsp});
  noteFrame({FrameStep::Kind::Depth, isel::kNoReg, depth});
}

/// Moves a tail call's stack arguments, and the return address below them, up to end where this function's
/// own do. That may overwrite the frame, so all that it holds is read first. tailcc passes nothing in rax,
/// r10 or xmm15.
void Finisher::putSlidingEpilogue(i64 calleePops) {
  const Argument returnAddress{.kind = Argument::Kind::Register, .size = 16, .reg = Xmm0 + 15};
  put(Lea, 8, {word(R10), at(incoming_.reg, incoming_.offset + poppedBytes_ - calleePops - 8)});
  put(Movq, 16, {returnAddress, at(incoming_.reg, incoming_.offset - 8)});
  for (i64 i = std::ssize(saved_); i-- > 0;)
    put(Mov, 8, {word(saved_[i]), at(incoming_.reg, incoming_.offset - 16 - 8 * i)});
  for (i64 offset = calleePops; (offset -= 8) >= 0;) {
    put(Mov, 8, {word(Rax), at(Rsp, offset)});
    put(Store, 8, {at(R10, offset + 8), word(Rax)});
  }
  put(StoreQword, 16, {at(R10, 0), returnAddress});
  put(Mov, 8, {word(Rsp), word(R10)});
  noteFrame({FrameStep::Kind::Base, Rsp});
  noteFrame({FrameStep::Kind::Depth, isel::kNoReg, 8});
}

}  // namespace lockstep::targets::x86
