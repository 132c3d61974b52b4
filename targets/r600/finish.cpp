// Every register belongs to a lane, and an idle lane's registers keep their values. So the allocator's moves
// on an edge run for just the lanes that take it: in an ELSE for those that skip an if, after the break for
// those that stay in a loop, and after the loop for those that have left it.
//
//   If:  ALU_PUSH_BEFORE, JUMP, body, [ELSE, moves,] POP
//   Loop:  LOOP_START_DX10, body, ALU_PUSH_BEFORE, JUMP, LOOP_BREAK, POP, moves, END_LOOP, moves
#include <algorithm>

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
constexpr u32 kLanes = 64;

Source gpr(unsigned unit) { return {static_cast<u16>(unit / kChannels), static_cast<u8>(unit % kChannels)}; }

class Finisher {
 public:
  Finisher(const isel::MachineFunction& machine, const FunctionInfo& info)
      : machine_(machine),
        info_(info),
        frame_(machine, info.incomingBytes),
        frameBytes_(alignUp(frame_.end, kFrameAlignment)) {
    if (frame_.end > kMaxFrameBytes) unsupported(cat("a frame of more than ", kMaxFrameBytes, " bytes"));
  }

  void run(isel::Emission& emission) {
    if (info_.isKernel && frameBytes_ != 0) findFrame();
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

  isel::KernelInfo kernelInfo() const {
    return {.vectorRegisters = packer_.gprCount(),
            .localBytes = info_.localBytes,
            .privateBytes = frameBytes_,
            .config = {{kResourcesRegister, packer_.gprCount() | stackEntries_ << 8},
                       {kShaderControlRegister, 0},
                       {kLocalWordsRegister, static_cast<u32>(divideUp(info_.localBytes, 4))}}};
  }

  /// Each lane of each of the hardware's waves has a frame.
  void findFrame() {
    const Source lane = gpr(kStoreIndex);
    alu(MBCNT_32LO_ACCUM_PREV_INT, kStoreIndex, {Literal{~u32{0}}});
    alu(MBCNT_32HI_INT, kFrameBytes, {Literal{~u32{0}}});
    alu(MULADD_UINT24, kStoreIndex, {Source{kWaveId}, Literal{kLanes}, lane});
    alu(MULADD_UINT24, kFrameBytes, {lane, Literal{frameBytes_}, Source{kCache1}});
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
      default: return gpr(operand.reg);
    }
  }

  void alu(Opcode opcode, isel::PhysReg result, std::initializer_list<Input> inputs) {
    packer_.add({opcode, gpr(result)}, inputs);
  }

  void add(const MachineInst& inst, u32 block) {
    const Operands operands = machine_.operandsOf(inst);
    switch (inst.opcode) {
      case isel::kEntry:
      case isel::kUndef: return;
      case isel::kJump: return addMoves(operands[0].id);
      case isel::kMove: return alu(MOV, operands[0].reg, {gpr(operands[1].reg)});
      case isel::kReload: return load(FetchOp::VTX_READ_32, operands[0].reg, operands[1], 0, kGlobalBuffer);
      case kLoad:
        return load(static_cast<FetchOp>(inst.aux), operands[0].reg, operands[1], operands[2].value,
                    operands[3].value);
      case isel::kSpill:
      case kStore: return store(operands[0], inputOf(operands[1]));
      case kStoreField: return storeField(operands);
      case kBranch: return branch(inst, operands, block);
      case kReturn:
        packer_.add(info_.isKernel ? Control{.endsProgram = true} : Control{ControlOp::Return});
        return;
      default: return addAlu(static_cast<Opcode>(inst.opcode - kFirstAlu), operands);
    }
  }

  void addAlu(Opcode opcode, Operands operands) {
    const AluRow& row = rowOf(opcode);
    std::vector<Input> inputs;
    for (const MachineOperand& operand : operands.last(row.sources)) inputs.push_back(inputOf(operand));
    const bool writes = operands.size() > row.sources && !row.fillsQueue();
    packer_.add({.opcode = opcode, .result = writes ? gpr(operands[0].reg) : Source{}, .writes = writes},
                inputs);
    if (row.fillsQueue()) alu(MOV, operands[0].reg, {Source{kQueuePop}});
  }

  void load(FetchOp op, isel::PhysReg result, const MachineOperand& base, u32 offset, u8 buffer) {
    Source address = gpr(base.is(Kind::Slot) ? kFrameBytes : base.reg);
    if (base.is(Kind::Slot)) offset += frameOffset(base);
    if (offset > kMaxFetchOffset) {
      alu(ADD_INT, result, {address, Literal{offset}});
      address = gpr(result);
      offset = 0;
    }
    Fetch fetch{.op = op,
                .gpr = static_cast<u8>(result / kChannels),
                .address = address,
                .offset = static_cast<u16>(offset),
                .buffer = buffer};
    fetch.words[result % kChannels] = 0;
    packer_.add(fetch);
  }

  void setStoreIndex(const MachineOperand& address) {
    if (address.is(Kind::Slot))
      return alu(ADD_INT, kStoreIndex, {gpr(kFrameWords), Literal{frameOffset(address) / 4}});
    alu(LSHR, kStoreIndex, {inputOf(address), Literal{2}});
  }

  void addStore(ControlOp op, Source data, u8 channelMask) {
    packer_.add(Control{.op = op,
                        .dataGpr = static_cast<u8>(data.select),
                        .indexGpr = kStoreIndex / kChannels,
                        .channelMask = channelMask});
  }

  void store(const MachineOperand& address, const Input& data) {
    setStoreIndex(address);
    const bool isInPlace = data.source.isGpr() && data.source.channel == 0;
    if (!isInPlace) alu(MOV, kStoreData, {data});
    addStore(ControlOp::Store, isInPlace ? data.source : gpr(kStoreData), 0b0001);
  }

  void storeField(Operands operands) {
    setStoreIndex(operands[0]);
    alu(LSHL, kStoreData, {inputOf(operands[1]), inputOf(operands[2])});
    alu(MOV, kStoreData + 1, {Literal{0}});
    alu(MOV, kStoreData + 2, {Literal{0}});
    alu(LSHL, kStoreData + 3, {inputOf(operands[3]), inputOf(operands[2])});
    addStore(ControlOp::MaskedStore, gpr(kStoreData), 0b1111);
  }

  const isel::MachineFunction& machine_;
  const FunctionInfo& info_;
  isel::FrameLayout frame_;
  u32 frameBytes_;
  Packer packer_;
  std::vector<OpenIf> ifs_;
  std::vector<u32> loops_;  // The address of each open loop's start.
  u32 stackEntries_ = 0;
};

}  // namespace

void finish(const isel::MachineFunction& machine, const FunctionInfo& info, isel::Emission& emission) {
  Finisher(machine, info).run(emission);
}

}  // namespace lockstep::targets::r600
