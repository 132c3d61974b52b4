#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "targets/r600/selector.h"

namespace lockstep::targets::r600 {
namespace {

using enum Opcode;
using isel::defOf;
using isel::imm;
using isel::useOf;

/// Where `llvm.r600.implicitarg.ptr` points.
constexpr unsigned kLastAddressSpace = 7;

/// From 0 for a byte.
unsigned sizeLog2(const Inst& access, std::size_t words) {
  return floorLog2(access.memoryBits == 0 ? 4 * words : access.memoryBits / 8);
}

bool isLocal(const Inst& access) {
  if (access.space > kLastAddressSpace) unsupported(cat("address space ", access.space));
  return access.space == isel::kLocalSpace;
}

struct AtomicOpcodes {
  ControlOp global;
  Opcode silent;  ///< These two are for local memory.
  Opcode giving;
};

AtomicOpcodes atomicOpcodesFor(const Inst& inst) {
  using enum ControlOp;
  if (inst.op == Op::CmpXchg) return {AtomicCmpSwap, LDS_CMPST, LDS_CMPST_RET};
  switch (static_cast<ir::AtomicOp>(inst.imm)) {
    using enum ir::AtomicOp;
    case Add: return {AtomicAdd, LDS_ADD, LDS_ADD_RET};
    case Sub: return {AtomicSub, LDS_SUB, LDS_SUB_RET};
    case And: return {AtomicAnd, LDS_AND, LDS_AND_RET};
    case Or: return {AtomicOr, LDS_OR, LDS_OR_RET};
    case Xor: return {AtomicXor, LDS_XOR, LDS_XOR_RET};
    case Max: return {AtomicSMax, LDS_MAX_INT, LDS_MAX_INT_RET};
    case Min: return {AtomicSMin, LDS_MIN_INT, LDS_MIN_INT_RET};
    case UMax: return {AtomicUMax, LDS_MAX_UINT, LDS_MAX_UINT_RET};
    case UMin: return {AtomicUMin, LDS_MIN_UINT, LDS_MIN_UINT_RET};
    case UIncWrap: return {AtomicInc, LDS_INC, LDS_INC_RET};
    case UDecWrap: return {AtomicDec, LDS_DEC, LDS_DEC_RET};
    default: return {AtomicSwap, LDS_WRXCHG_RET, LDS_WRXCHG_RET};
  }
}

}  // namespace

Selector::Term Selector::fullAddress(const Inst& access) {
  if (access.offset() == 0) return access.args[0];
  return alu(ADD_INT, {access.args[0], access.offset()});
}

/// Where it starts in the buffer of arguments. A kernel's loads from the implicit ones are parameters by now.
VReg Selector::launchRecordOffset(ir::Intrinsic pointer) {
  const bool isImplicit = pointer == ir::Intrinsic::ImplicitArguments;
  if (isImplicit && implicitOffset_ == isel::kNoVReg) implicitOffset_ = newReg(0);
  return isImplicit ? implicitOffset_ : constantReg(machineOpcode(MOV), imm(0), 0);
}

void Selector::load(const Inst& inst) {
  if (const Value leader = groups_.leaderOf(root()); leader != root()) return void(reg(leader));
  const std::vector<Value> members = groups_.membersWith(root());
  const unsigned size = sizeLog2(inst, members.size());
  const bool extendsSign = size < 2 && inst.has(ir::kSignExtended);
  if (isLocal(inst)) {
    constexpr std::array kUnsigned{LDS_UBYTE_READ_RET, LDS_USHORT_READ_RET, LDS_READ_RET};
    constexpr std::array kSigned{LDS_BYTE_READ_RET, LDS_SHORT_READ_RET};
    return result(alu(extendsSign ? kSigned[size] : kUnsigned[size], {fullAddress(inst)}));
  }
  std::vector<MachineOperand> operands;
  operands.reserve(members.size() + 3);
  for (const Value member : members)
    operands.push_back(defOf(extendsSign ? newReg(0) : reg(member)).with(operands.empty() ? 0 : isel::kNext));
  const Inst& base = def(inst.args[0]);
  const bool isOfLaunch = base.op == Op::Intrinsic && intrinsicOf(base) > ir::Intrinsic::WorkGroupZ;
  operands.insert(
      operands.end(),
      {base.op == Op::Slot ? addressOperand(base)
                           : useOf(isOfLaunch ? launchRecordOffset(intrinsicOf(base)) : reg(inst.args[0])),
       imm(def(members[0]).offset()), imm(isOfLaunch ? kArgumentBuffer : kGlobalBuffer)});
  using enum FetchOp;
  constexpr std::array kFetches{VTX_READ_8, VTX_READ_16, VTX_READ_32, VTX_READ_64, VTX_READ_128};
  emitList(kLoad, operands, static_cast<u8>(kFetches[size]));
  if (extendsSign) result(alu(BFE_INT, {operands[0].vreg(), 0, inst.memoryBits}));
}

void Selector::store(const Inst& inst) {
  if (groups_.leaderOf(root()) != root()) return;
  const std::vector<Value> members = groups_.membersWith(root());
  const unsigned size = sizeLog2(inst, members.size());
  const Value data = inst.args[1];
  if (isLocal(inst)) {
    constexpr std::array kWrites{LDS_BYTE_WRITE, LDS_SHORT_WRITE, LDS_WRITE};
    emit(machineOpcode(kWrites[size]), {operandOf(fullAddress(inst)), operandOf(data)});
  } else if (size >= 2) {
    const Inst& base = def(inst.args[0]);
    std::vector operands{base.op == Op::Slot ? addressOperand(base, inst.offset())
                                             : operandOf(fullAddress(def(members[0])))};
    for (const Value member : members) operands.push_back(operandOf(def(member).args[1]));
    emitList(kStore, operands);
  } else {
    const Term address = fullAddress(inst);
    const u32 mask = lowMask(inst.memoryBits);
    const Term field =
        def(data).op == Op::Const ? Term(def(data).constant() & mask) : alu(AND_INT, {data, mask});
    const Term firstBit = inst.alignLog2 >= 2 ? Term(0) : alu(LSHL, {alu(AND_INT, {address, 3}), 3});
    emit(kStoreField, {operandOf(address), operandOf(field), operandOf(firstBit), imm(mask)});
  }
}

void Selector::atomic(const Inst& inst) {
  const AtomicOpcodes opcodes = atomicOpcodesFor(inst);
  const std::span<const Value> in = body().operands(inst);
  // Local memory's exchange always has a result.
  const bool gives = isWanted(root()) || (inst.space == isel::kLocalSpace && inst.op == Op::AtomicRmw &&
                                          static_cast<ir::AtomicOp>(inst.imm) == ir::AtomicOp::Xchg);
  if (!isLocal(inst)) {
    info_.usesAtomics = true;
    emit(kAtomic,
         {gives ? defOf(reg(root())) : MachineOperand(), operandOf(in[0]), operandOf(in.back()),
          in.size() == 3 ? operandOf(in[1]) : imm(0)},
         static_cast<u8>(opcodes.global));
    return;
  }
  // The address is in a register, which leaves the other two all that the constant cache can give.
  std::vector operands{useOf(reg(in[0]))};
  if (gives) operands.insert(operands.begin(), defOf(reg(root())));
  for (const Value value : in.subspan(1)) operands.push_back(operandOf(value));
  emitList(machineOpcode(gives ? opcodes.giving : opcodes.silent), operands);
}

}  // namespace lockstep::targets::r600
