// Every register belongs to a lane, and an idle lane's registers keep their values. So the allocator's moves
// on an edge run for just the lanes that take it: in an ELSE for those that skip an if, after the break for
// those that stay in a loop, and after the loop for those that have left it.
//
//   If:  ALU_PUSH_BEFORE, JUMP, body, [ELSE, moves,] POP
//   Loop:  LOOP_START_DX10, body, ALU_PUSH_BEFORE, JUMP, LOOP_BREAK, POP, moves, END_LOOP, moves
#include <algorithm>

#include "jit/ir/kernel_abi.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "targets/r600/program.h"

namespace lockstep::targets::r600 {
namespace {

using enum Opcode;
using isel::MachineInst;
using Kind = MachineOperand::Kind;
using Operands = std::span<const MachineOperand>;

constexpr u32 kProgramAlignment = 256;
constexpr u32 kMaxFrameBytes = 1 << 20;
constexpr u32 kMaxStackEntries = 255;
constexpr u32 kPushesPerEntry = 4;
using ir::kWaveLanes;

Source gpr(unsigned unit) { return {static_cast<u16>(unit / kChannels), static_cast<u8>(unit % kChannels)}; }

/// How many stores can be under way before one waits for the registers of another.
constexpr std::size_t kMaxStagings = 4;

unsigned firstSpareGpr(const isel::MachineFunction& machine) {
  unsigned end = kFirstArgument;
  machine.usedRegisters.forEach([&](isel::PhysReg used) { end = std::max<unsigned>(end, used + 1); });
  return divideUp(end, kChannels);
}

class Finisher {
 public:
  Finisher(const isel::MachineFunction& machine, const FunctionInfo& info)
      : machine_(machine),
        info_(info),
        frame_(machine, info.incomingBytes),
        frameBytes_(alignUp(frame_.end, kFrameAlignment)),
        packer_(firstSpareGpr(machine)) {
    if (frame_.end > kMaxFrameBytes)
      unsupported(cat("a frame of more than ", kMaxFrameBytes, " bytes (the limit on stack size)"));
  }

  void run(isel::Emission& emission) {
    if (info_.isKernel && (frameBytes_ != 0 || info_.usesAtomics)) findFrame();
    const std::vector<bool> startsLoop = findLoopStarts();
    for (u32 block = 0; block < machine_.blocks.size() && machine_.blocks[block].source != kNone; ++block) {
      if (!ifs_.empty() && destination(ifs_.back().skipEdge) == block) closeIf();
      if (startsLoop[block]) loops_.push_back(packer_.add(Control{ControlOp::LoopStart}));
      for (const MachineInst& inst : machine_.instsOf(block)) add(inst, block);
    }
    if (stackEntries_ > kMaxStackEntries)
      unsupported("control flow that nests deeper than the hardware's stack");
    emission.code.alignment = kProgramAlignment;
    assemble(packer_.steps(), emission);
    if (info_.isKernel) emission.kernel = kernelInfo();
  }

 private:
  struct OpenIf {
    u32 jump;
    u32 skipEdge;
  };
  /// The first units of the registers in which a store's operands are put together.
  struct Staging {
    isel::PhysReg index;
    isel::PhysReg data;
  };

  isel::KernelInfo kernelInfo() const {
    isel::KernelInfo kernel = info_.kernel;
    kernel.vectorRegisters = packer_.gprCount();
    kernel.privateBytes = frameBytes_;
    kernel.config = {{kResourcesRegister, packer_.gprCount() | stackEntries_ << 8},
                     {kShaderControlRegister, 0},
                     {kLocalWordsRegister, static_cast<u32>(divideUp(kernel.localBytes, 4))}};
    if (frameBytes_ != 0) kernel.config.push_back({kFrameBytesRegister, frameBytes_});
    return kernel;
  }

  /// Each lane of each of the hardware's waves has a frame.
  void findFrame() {
    alu(MBCNT_32LO_ACCUM_PREV_INT, kStoreIndex, {Literal{~u32{0}}});
    alu(MBCNT_32HI_INT, kFrameBytes, {Literal{~u32{0}}});
    alu(MULADD_UINT24, kLaneNumber, {Source{kWaveId}, Literal{kWaveLanes}, gpr(kStoreIndex)});
    if (frameBytes_ == 0) return;
    alu(MULADD_UINT24, kFrameBytes, {gpr(kLaneNumber), Literal{frameBytes_}, Source{kCache1}});
    alu(LSHR, kFrameWords, {gpr(kFrameBytes), Literal{2}});
  }

  // Control flow.

  bool isEdge(u32 block) const { return machine_.blocks[block].source == kNone; }
  u32 destination(u32 block) const { return isEdge(block) ? machine_.edgesOf(block)[0].target : block; }
  Control& at(u32 address) { return packer_.steps()[address].control; }

  std::vector<bool> findLoopStarts() const {
    std::vector<bool> found(machine_.blocks.size());
    for (u32 block = 0; block < machine_.blocks.size() && !isEdge(block); ++block) {
      for (const isel::MachineEdge& edge : machine_.edgesOf(block)) {
        if (destination(edge.target) <= block) found[destination(edge.target)] = true;
      }
    }
    return found;
  }

  void addMoves(u32 block) {
    if (!isEdge(block)) return;
    for (const MachineInst& inst : machine_.instsOf(block)) add(inst, block);
  }

  /// Pushes the mask and narrows it. Returns the address of the JUMP that is taken if no lane is left.
  u32 narrowMask(const MachineInst& branch, Operands operands) {
    packer_.add({.opcode = static_cast<Opcode>(branch.aux), .writes = false, .updatesMask = true},
                std::array{inputOf(operands[0]), inputOf(operands[1])});
    const u32 clause = packer_.flush() - 1;
    // The first push takes the room of two. Redwood's ALU_PUSH_BEFORE is unreliable beyond the first entry.
    const u32 pushes = ifs_.size() + 2;
    stackEntries_ = std::max<u32>(stackEntries_, loops_.size() + divideUp(pushes, kPushesPerEntry));
    if (pushes <= kPushesPerEntry) {
      at(clause).op = ControlOp::AluPushBefore;
    } else {
      packer_.steps().insert(packer_.steps().begin() + clause,
                             {{.op = ControlOp::Push, .address = clause + 1, .pops = 1}});
    }
    return packer_.add(Control{.op = ControlOp::Jump, .pops = 1});
  }

  /// Restores the mask, and has the instruction at `jump` go to what follows.
  void popMask(u32 jump) {
    const u32 next = packer_.flush();
    if (at(next - 1).op == ControlOp::Alu) {
      at(next - 1).op = ControlOp::AluPopAfter;
    } else {
      packer_.add(Control{.op = ControlOp::Pop, .address = next + 1, .pops = 1});
    }
    at(jump).address = packer_.steps().size();
  }

  void closeIf() {
    auto [jump, skipEdge] = ifs_.back();
    ifs_.pop_back();
    if (isEdge(skipEdge)) {
      const u32 otherwise = packer_.add(Control{.op = ControlOp::Else, .pops = 1});
      at(jump) = {.op = ControlOp::Jump, .address = otherwise};
      jump = otherwise;
      addMoves(skipEdge);
    }
    popMask(jump);
  }

  void branch(const MachineInst& inst, Operands operands, u32 block) {
    const u32 jump = narrowMask(inst, operands);
    const u32 taken = operands[2].id;
    if (destination(taken) > block) {
      ifs_.push_back({jump, operands[3].id});
      return addMoves(taken);
    }
    const u32 leave = packer_.add(Control{ControlOp::LoopBreak});
    popMask(jump);
    addMoves(taken);
    const u32 end = packer_.add(Control{.op = ControlOp::LoopEnd, .address = loops_.back() + 1});
    at(leave).address = end;
    at(loops_.back()).address = end + 1;
    loops_.pop_back();
    addMoves(operands[3].id);
  }

  // Instructions.

  u32 frameOffset(const MachineOperand& place) const {
    return place.value + (place.is(Kind::Slot) ? frame_.offsets[place.id] : 0);
  }

  Input inputOf(const MachineOperand& operand) const {
    const auto value = static_cast<u32>(operand.value);
    switch (operand.kind) {
      case Kind::Imm: return Literal{value};
      case Kind::Global: return Literal{value, operand.id};
      case Kind::Slot: return Literal{frameOffset(operand)};
      case Kind::Incoming: return gpr(unit(kCache0, value / 4));
      default: return {gpr(operand.reg), operand.is(Kind::Reg) && operand.has(isel::kLast)};
    }
  }

  void alu(Opcode opcode, isel::PhysReg result, std::initializer_list<Input> inputs) {
    packer_.add({opcode, gpr(result)}, inputs);
  }

  void add(const MachineInst& inst, u32 block) {
    const Operands operands = machine_.operandsOf(inst);
    if (inst.location != 0) packer_.setLocation(inst.location);
    switch (inst.opcode) {
      case isel::kEntry:
      case isel::kUndef: return;
      case isel::kJump: return addMoves(operands[0].id);
      case isel::kMove: return alu(MOV, operands[0].reg, {gpr(operands[1].reg)});
      case isel::kReload: return load(FetchOp::VTX_READ_32, operands.first(1), operands[1], 0, kGlobalBuffer);
      case kLoad: {
        const Operands rest = operands.last(3);
        return load(static_cast<FetchOp>(inst.aux), operands.first(operands.size() - 3), rest[0],
                    rest[1].value, rest[2].value);
      }
      case isel::kSpill:
      case kStore: return store(operands[0], operands.subspan(1));
      case kAtomic: return atomic(static_cast<ControlOp>(inst.aux), operands);
      case kStoreField: return storeField(operands);
      case kBranch: return branch(inst, operands, block);
      case kReturn:
        packer_.add(info_.isKernel ? Control{.endsProgram = true} : Control{ControlOp::Return});
        return;
      default: return addAlu(static_cast<Opcode>(inst.opcode - kFirstAlu), operands, inst.aux);
    }
  }

  void addAlu(Opcode opcode, Operands operands, u32 modifiers) {
    const AluRow& row = rowOf(opcode);
    const bool writes = operands.size() > row.sources && !row.fillsQueue();
    Alu inst{.opcode = opcode, .result = writes ? gpr(operands[0].reg) : Source{}, .writes = writes};
    std::vector<Input> inputs;
    for (const MachineOperand& operand : operands.last(row.sources)) {
      inst.negate[inputs.size()] = (modifiers >> inputs.size() & 1) != 0;
      inst.absolute[inputs.size()] = (modifiers >> (3 + inputs.size()) & 1) != 0;
      inputs.push_back(inputOf(operand));
    }
    packer_.add(inst, inputs);
    if (row.fillsQueue()) alu(MOV, operands[0].reg, {Source{kQueuePop}});
  }

  void load(FetchOp op, Operands results, const MachineOperand& base, u32 offset, u8 buffer) {
    Input address = base.is(Kind::Slot) ? gpr(kFrameBytes) : inputOf(base);
    if (base.is(Kind::Slot)) offset += frameOffset(base);
    if (offset > kMaxFetchOffset) {
      alu(ADD_INT, results[0].reg, {address, Literal{offset}});
      address = gpr(results[0].reg);
      offset = 0;
    }
    Fetch fetch{.op = op,
                .gpr = static_cast<u8>(results[0].reg / kChannels),
                .offset = static_cast<u16>(offset),
                .buffer = buffer};
    for (std::size_t i = 0; i < results.size(); ++i) fetch.words[results[i].reg % kChannels] = i;
    packer_.add(fetch, address);
  }

  /// The next registers in turn, with the index of the word at `address`.
  Staging stage(const MachineOperand& address) {
    if (nextStaging_ == stagings_.size() && stagings_.size() < kMaxStagings) {
      const std::optional<unsigned> index = packer_.takeSpare();
      if (const std::optional<unsigned> data = packer_.takeSpare(); index && data)
        stagings_.push_back({unit(*index, 0), unit(*data, 0)});
    }
    nextStaging_ %= stagings_.size();
    const Staging staging = stagings_[nextStaging_++];
    if (address.is(Kind::Slot)) {
      alu(ADD_INT, staging.index, {gpr(kFrameWords), Literal{frameOffset(address) / 4}});
    } else {
      alu(LSHR, staging.index, {inputOf(address), Literal{2}});
    }
    return staging;
  }

  void addStore(ControlOp op, Staging staging, u8 channelMask, bool asksAck = false) {
    packer_.addInOrder({.op = op,
                        .dataGpr = static_cast<u8>(staging.data / kChannels),
                        .indexGpr = static_cast<u8>(staging.index / kChannels),
                        .channelMask = channelMask,
                        .asksAck = asksAck});
  }

  void store(const MachineOperand& address, Operands words) {
    const Staging staging = stage(address);
    for (std::size_t i = 0; i < words.size(); ++i) alu(MOV, staging.data + i, {inputOf(words[i])});
    addStore(ControlOp::Store, staging, lowMask(words.size()));
  }

  void storeField(Operands operands) {
    const Staging staging = stage(operands[0]);
    alu(LSHL, staging.data, {inputOf(operands[1]), inputOf(operands[2])});
    alu(MOV, staging.data + 1, {Literal{0}});
    alu(MOV, staging.data + 2, {Literal{0}});
    alu(LSHL, staging.data + 3, {inputOf(operands[3]), inputOf(operands[2])});
    addStore(ControlOp::MaskedStore, staging, 0b1111);
  }

  /// The old value lands in the lane's word of the return buffer.
  void atomic(ControlOp op, Operands operands) {
    const Staging staging = stage(operands[1]);
    alu(MOV, staging.data, {inputOf(operands[2])});
    alu(MOV, staging.data + 1, {gpr(kLaneNumber)});
    alu(LSHL, staging.data + 2, {gpr(kLaneNumber), Literal{2}});
    alu(MOV, staging.data + 3, {inputOf(operands[3])});
    const bool gives = operands[0].is(Kind::Reg);
    addStore(op, staging, 0b1111, gives);
    if (!gives) return;
    packer_.addInOrder({ControlOp::WaitAck});
    load(FetchOp::VTX_READ_32, operands.first(1), isel::phys(staging.data + 2), 0, kReturnBuffer);
  }

  const isel::MachineFunction& machine_;
  const FunctionInfo& info_;
  isel::FrameLayout frame_;
  u32 frameBytes_;
  Packer packer_;
  std::vector<Staging> stagings_{{kStoreIndex, kStoreData}};
  std::size_t nextStaging_ = 0;
  std::vector<OpenIf> ifs_;
  std::vector<u32> loops_;  // The address of each open loop's start.
  u32 stackEntries_ = 0;
};

}  // namespace

void finish(const isel::MachineFunction& machine, const FunctionInfo& info, isel::Emission& emission) {
  Finisher(machine, info).run(emission);
}

}  // namespace lockstep::targets::r600
