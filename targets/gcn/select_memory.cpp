#include <algorithm>
#include <ranges>

#include "jit/opt/uses.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "targets/gcn/selector.h"

namespace lockstep::targets::gcn {
namespace {

using enum Opcode;
using isel::defOf;
using isel::kLocalSpace;
using isel::kNext;
using isel::kPrivateSpace;
using isel::phys;
using isel::useOf;

/// Constant memory before LLVM 7, which gave the number to the global data share.
constexpr u8 kOldConstantSpace = 2;
/// Constant memory in the first 4 GiB.
constexpr u8 kLowConstantSpace = 6;

struct AccessOpcodes {
  Opcode buffer;
  Opcode flat;
  Opcode local;
};

// Unsigned and signed bytes and halves, then from one word to four.
constexpr AccessOpcodes kLoads[] = {{buffer_load_ubyte, flat_load_ubyte, ds_read_u8},
                                    {buffer_load_ushort, flat_load_ushort, ds_read_u16},
                                    {buffer_load_sbyte, flat_load_sbyte, ds_read_i8},
                                    {buffer_load_sshort, flat_load_sshort, ds_read_i16},
                                    {buffer_load_dword, flat_load_dword, ds_read_b32},
                                    {buffer_load_dwordx2, flat_load_dwordx2, ds_read_b64},
                                    {buffer_load_dwordx3, flat_load_dwordx3, ds_read_b96},
                                    {buffer_load_dwordx4, flat_load_dwordx4, ds_read_b128}};
constexpr AccessOpcodes kStores[] = {{buffer_store_byte, flat_store_byte, ds_write_b8},
                                     {buffer_store_short, flat_store_short, ds_write_b16},
                                     {buffer_store_dword, flat_store_dword, ds_write_b32},
                                     {buffer_store_dwordx2, flat_store_dwordx2, ds_write_b64},
                                     {buffer_store_dwordx3, flat_store_dwordx3, ds_write_b96},
                                     {buffer_store_dwordx4, flat_store_dwordx4, ds_write_b128}};

const AccessOpcodes& opcodesFor(const Inst& inst, std::size_t words) {
  if (inst.op == Op::Store) return kStores[inst.memoryBits == 0 ? 1 + words : inst.memoryBits / 16];
  return kLoads[inst.memoryBits == 0 ? 3 + words
                                     : inst.memoryBits / 16 + (inst.has(ir::kSignExtended) ? 2 : 0)];
}

/// For a word and for two. Local memory has other instructions for an update whose result is not wanted.
struct AtomicOpcodes {
  std::array<AccessOpcodes, 2> giving;
  std::array<Opcode, 2> silent;
};

AtomicOpcodes atomicOpcodesFor(const Inst& inst) {
#define ATOMIC(global, local, type)                                                           \
  {{{{buffer_atomic_##global, flat_atomic_##global, ds_##local##_rtn_##type##32},             \
     {buffer_atomic_##global##_x2, flat_atomic_##global##_x2, ds_##local##_rtn_##type##64}}}, \
   {ds_##local##_##type##32, ds_##local##_##type##64}}
  if (inst.op == Op::CmpXchg) return ATOMIC(cmpswap, cmpst, b);
  switch (static_cast<ir::AtomicOp>(inst.imm)) {
    using enum ir::AtomicOp;
    case Add: return ATOMIC(add, add, u);
    case Sub: return ATOMIC(sub, sub, u);
    case And: return ATOMIC(and, and, b);
    case Or: return ATOMIC(or, or, b);
    case Xor: return ATOMIC(xor, xor, b);
    case Max: return ATOMIC(smax, max, i);
    case Min: return ATOMIC(smin, min, i);
    case UMax: return ATOMIC(umax, max, u);
    case UMin: return ATOMIC(umin, min, u);
    case UIncWrap: return ATOMIC(inc, inc, u);
    case UDecWrap: return ATOMIC(dec, dec, u);
    default:
      return {{{{buffer_atomic_swap, flat_atomic_swap, ds_wrxchg_rtn_b32},
                {buffer_atomic_swap_x2, flat_atomic_swap_x2, ds_wrxchg_rtn_b64}}},
              {}};
  }
#undef ATOMIC
}

bool isAccess(const Inst& inst) { return inst.op == Op::Load || inst.op == Op::Store; }

bool isConstantSpace(u8 space) {
  return space == isel::kConstantSpace || space == kOldConstantSpace || space == kLowConstantSpace;
}

void join(std::span<MachineOperand> words) {
  for (std::size_t i = 1; i < words.size(); ++i) words[i].flags |= kNext;
}

}  // namespace

void Selector::findFrameKind(const ir::Function& function) {
  const auto isGenericSlot = [&](Value value) {
    return function[value].op == Op::Slot && function.typeOf(value) == ir::kI64;
  };
  for (const Value value : function.order) {
    const Inst& inst = function[value];
    const std::span<const Value> escaping = function.operands(inst).subspan(isAccess(inst) ? 1 : 0);
    info_.contiguousFrames |= inst.op == Op::AddrSpaceCast || std::ranges::any_of(escaping, isGenericSlot);
  }
  const auto isPrivate = [](const ir::Parameter& param) {
    return param.type.isPointer() && param.type.addressSpace() == kPrivateSpace;
  };
  // Functions that call each other must agree.
  if (context_->calls) {
    info_.contiguousFrames = true;
  } else if (info_.contiguousFrames && !info_.isKernel &&
             std::ranges::any_of(globals_.functionOf(function.global).params, isPrivate)) {
    unsupported("a private pointer parameter in a function whose stack has generic pointers");
  }
}

/// The scalar cache does not see a kernel's stores. So beside constant memory, it serves only the loads that
/// come before the first instruction, or the first loop, that may write global memory or wait for another's
/// writes.
void Selector::findUnwrittenMemory(const ir::Function& function) {
  unwritten_.clear();
  std::size_t beforeLoop = 0;
  for (const Value value : info_.isKernel ? function.order : std::vector<Value>()) {
    const Inst& inst = function[value];
    bool inLoop = false;
    for (u32 region = structure_.regionOf[inst.block]; region != kNone;
         region = structure_.regions[region].parent)
      inLoop |= structure_.regions[region].kind == isel::Region::Kind::Loop;
    if (!inLoop) beforeLoop = unwritten_.size();
    const bool touchesGlobal = inst.op >= Op::Load && inst.op <= Op::CmpXchg && inst.space != kLocalSpace;
    if (inst.op == Op::Call || (inst.op == Op::Fence && !inst.has(ir::kWithinGroup)) ||
        (touchesGlobal && opt::mustRun(inst) && inst.space != kPrivateSpace)) {
      unwritten_.resize(beforeLoop);
      break;
    }
    // A generic pointer may lead to the stack.
    if (inst.op == Op::Load && inst.space == 1) unwritten_.push_back(&inst);
  }
  std::ranges::sort(unwritten_);
}

/// A store takes its data from vector registers, so a value that is only worked on and stored may as well be
/// loaded there. Loads from one base stay together, since one instruction can serve them all.
bool Selector::dropIdleScalarLoads(const ir::Function& function) {
  if (unwritten_.empty()) return false;
  std::vector<bool> pays(function.insts.size());
  const auto mark = [&](std::span<const Value> values) {
    for (const Value value : values) pays[index(value)] = true;
  };
  for (const Value value : function.order) {
    const Inst& inst = function[value];
    if (inst.op == Op::Store && !isDivergent(inst.args[0]))
      pays[index(inst.args[0])] = true;
    else if (isDivergent(value) || inst.op == Op::Phi || inst.op == Op::Load || opt::mustRun(inst))
      mark(function.operands(inst));
  }
  std::vector<bool> isScalarBase(function.insts.size());
  for (const Value value : function.order | std::views::reverse) {
    const Inst& inst = function[value];
    if (!pays[index(value)]) continue;
    mark(function.operands(inst));
    if (inst.op == Op::Load) isScalarBase[index(inst.args[0])] = true;
  }
  return std::erase_if(unwritten_, [&](const Inst* load) { return !isScalarBase[index(load->args[0])]; }) !=
         0;
}

bool Selector::isScalarLoad(const Inst& inst) const {
  return (isConstantSpace(inst.space) || std::ranges::binary_search(unwritten_, &inst)) &&
         inst.alignLog2 >= 2 && inst.offset() % 4 == 0 && !inst.has(ir::kVolatile);
}

std::size_t Selector::groupSize(const ir::Function& function, std::span<const Value> accesses) const {
  const Inst& first = function[accesses[0]];
  if (first.space == kPrivateSpace) return 1;
  std::size_t count = isel::countNeighbours(function, accesses);
  if (first.space == kLocalSpace) {
    if (count >= 4 && first.alignLog2 >= 3) return 4;
    // Two words need not be neighbours, if their distance suits one of the two scales.
    const i64 distance = function[accesses[1]].offset() - first.offset();
    return distance % 4 == 0 && (distance < 1024 || distance % 256 == 0) ? 2 : 1;
  }
  const bool isScalar = first.op == Op::Load && !isDivergent(accesses[0]);
  const auto isAlike = [&](Value access) { return first.op == Op::Store || isDivergent(access) != isScalar; };
  count = std::ranges::find_if_not(accesses.first(count), isAlike) - accesses.begin();
  count = std::min<std::size_t>(count, isScalar ? maxScalarWords() : 4);
  return isScalar || !isa_.has(buffer_load_dwordx3) ? std::bit_floor(count) : count;
}

/// One word of a 64-bit value.
MachineOperand Selector::half(Value pair, unsigned which) {
  const Inst& inst = def(pair);
  if (inst.type == ir::kI32) return which == 0 ? operandOf(pair) : isel::imm(0);
  switch (inst.op) {
    case Op::Pair: return operandOf(inst.args[which]);
    case Op::Global: return useOf(addressOf(inst)[which]);
    case Op::Slot:
    case Op::AddrSpaceCast: {
      info_.usesPrivatePointers = true;
      const VReg low =
          vector(v_add_i32, {phys(kScratchDescriptor), inst.op == Op::Slot ? pair : inst.args[0]});
      return useOf(which == 0 ? low : vector(v_addc_u32, {0, phys(kScratchDescriptor + 1), phys(kVcc)}));
    }
    case Op::Intrinsic:
      if (intrinsicOf(inst) <= ir::Intrinsic::KernelArguments)
        return useOf(launchRecord(intrinsicOf(inst))[which]);
      [[fallthrough]];
    default: return useOf(part(pair, which, classOf(pair)));
  }
}

/// The address is made at the start of the block, or of the last one before the loops around it.
Selector::Pair Selector::addressOf(const Inst& global) {
  ir::BlockId block = def(root()).block;
  for (u32 region = structure_.regionOf[block]; region != kNone; region = structure_.regions[region].parent) {
    if (structure_.regions[region].kind == isel::Region::Kind::Loop)
      block = structure_.regions[region].before();
  }
  const auto [entry, isNew] = addresses_.try_emplace({block, global.imm, global.constant()});
  if (isNew) entry->second = {newReg(kSgpr), newReg(kSgpr)};
  return entry->second;
}

VReg Selector::toPrivate(Value low) {
  info_.usesPrivatePointers = true;
  return vector(v_subrev_i32, {phys(kScratchDescriptor), low});
}

void Selector::loadScalars(Operands results, Source low, Source high, u32 offset) {
  constexpr std::array kBySize{s_load_dword, s_load_dwordx2, s_load_dwordx4, s_load_dwordx8};
  const Opcode opcode = kBySize[floorLog2(results.size())];
  appendGroup(results, {low, high}, kSgpr);
  const bool fits = offset <= isa_.maxScalarOffset;
  if (!fits) results.insert(results.end(), {{}, {}, useOf(inRegister(offset, kSgpr))});
  emitList(machineOpcode(opcode), results, fits ? offset : 0);
}

void Selector::loadUniform(const Inst& first, Operands results) {
  if (first.memoryBits != 0) results[0] = defOf(newReg(kSgpr));
  loadScalars(results, half(first.args[0], 0), half(first.args[0], 1), first.offset());
  if (first.memoryBits != 0)
    result(scalar(first.has(ir::kSignExtended) ? s_bfe_i32 : s_bfe_u32,
                  {results[0].vreg(), first.memoryBits << 16}));
}

void Selector::access(const Inst& inst) {
  const bool loads = inst.op == Op::Load;
  if (const Value leader = groups_.leaderOf(root()); leader != root()) {
    if (loads) reg(leader);
    return;
  }
  if (!loads && isConstantSpace(inst.space) && inst.space != isel::kConstantSpace)
    unsupported(cat("a store to address space ", inst.space));
  const std::vector<Value> members = groups_.membersWith(root());
  Operands results;
  Operands data;
  for (const Value member : members)
    loads ? results.push_back(defOf(reg(member)))
          : data.push_back(useOf(inRegister(def(member).args[1], kVgpr)));
  join(results);
  const Inst& first = def(members[0]);
  if (loads && !isDivergent(root())) return loadUniform(first, results);
  if (inst.space == kLocalSpace) return accessLocal(members, results, data);
  join(data);
  if (loads) data.emplace_back();

  const AccessOpcodes& opcodes = opcodesFor(first, members.size());
  const Value address = inst.args[0];
  if (def(address).op == Op::Slot) {
    results.insert(results.end(), {addressOperand(def(address), inst.offset()), data[0]});
    emitList(machineOpcode(opcodes.buffer), results);
  } else if (inst.space != kPrivateSpace) {
    // Other compute units may write what a volatile load reads, so it passes the first cache by.
    accessGlobal(first, {opcodes.buffer, opcodes.flat}, results, data,
                 loads && inst.has(ir::kVolatile) ? u32{kAuxGlc} : 0);
  } else {
    // Scratch memory checks a register's address before it adds the offset.
    info_.usesPrivatePointers = true;
    const VReg base =
        inst.offset() == 0 ? inRegister(address, kVgpr) : vector(v_add_i32, {inst.offset(), address});
    results.insert(results.end(), {useOf(base), data[0], phys(kScratchDescriptor), isel::imm(0)});
    emitList(machineOpcode(opcodes.buffer), results, kAuxOffen);
  }
}

void Selector::accessLocal(std::span<const Value> members, Operands results, Operands data) {
  info_.usesLocalMemory = true;
  const Inst& first = def(members[0]);
  const bool loads = first.op == Op::Load;
  const bool isPlain = members.size() == 1 || (members.size() == 2 && first.alignLog2 >= 3 &&
                                               def(members[1]).offset() == first.offset() + 4);
  const u32 unit = 2 * members.size();
  const u32 distance = isPlain ? 0 : def(members[members.size() / 2]).offset() - first.offset();
  const auto suits = [&](u32 start, u32 scale) {
    return start % scale == 0 && distance % scale == 0 && (start + distance) / scale < 256;
  };

  // If the base is checked alone, one that may be negative must have the offset added to it first.
  const auto isSafe = [&](Value base) { return !isa_.checksLocalBaseAlone || upperBound(base) <= INT32_MAX; };
  Value base = first.args[0];
  u32 offset = first.offset();
  for (unsigned side = 0; isPlain && def(first.args[0]).op == Op::Add && side < 2; ++side) {
    const Inst& variable = def(def(first.args[0]).args[side]);
    const Value rest = def(first.args[0]).args[1 - side];
    if (variable.op != Op::Global || !isSafe(rest) || u64{locals_.addressOf(variable)} + offset > 0xffff)
      continue;
    base = rest;
    offset += locals_.addressOf(variable);
    break;
  }
  const bool keepsOffset =
      offset == 0 || (isSafe(base) && (isPlain || suits(offset, unit) || suits(offset, 64 * unit)));
  results.push_back(useOf(keepsOffset ? inRegister(base, kVgpr) : vector(v_add_i32, {offset, base})));
  if (!keepsOffset) offset = 0;
  Opcode opcode = opcodesFor(first, members.size()).local;
  if (isPlain) {
    join(data);
  } else {
    constexpr Opcode kPairs[2][2][2] = {
        {{ds_write2_b32, ds_write2st64_b32}, {ds_write2_b64, ds_write2st64_b64}},
        {{ds_read2_b32, ds_read2st64_b32}, {ds_read2_b64, ds_read2st64_b64}}};
    const u32 scale = suits(offset, unit) ? unit : 64 * unit;
    opcode = kPairs[loads ? 1 : 0][members.size() / 4][scale == unit ? 0 : 1];
    offset = offset / scale | (offset + distance) / scale << 8;
    join(std::span(data).first(data.size() / 2));
    join(std::span(data).last(data.size() / 2));
  }
  results.insert(results.end(), data.begin(), data.end());
  emitList(machineOpcode(opcode), results, offset);
}

/// With addr64, a buffer instruction adds a lane's 64-bit address to its descriptor's. If `address` is a sum
/// with one of the kernel's pointers, this gives a descriptor for that, and the two words of the other term.
std::pair<VReg, std::array<Value, 2>> Selector::splitOffBuffer(Value address) {
  const Inst& pair = def(address);
  if (!isa_.hasAddr64 || !info_.isKernel || pair.op != Op::Pair || !isDivergent(address)) return {};
  const Inst& low = def(pair.args[0]);
  const Inst& high = def(pair.args[1]);
  if (low.op != Op::AddCarry || high.op != Op::AddCarry || !opt::equalsConstant(def(low.args[2]), 0) ||
      def(high.args[2]).op != Op::Flag || def(high.args[2]).args[0] != pair.args[0])
    return {};
  const auto offsetOf = [&](Value word) {
    return def(word).op == Op::Param ? body().params[def(word).imm].attributes.detail : kNone;
  };
  const std::vector<isel::KernelArgument>& arguments = context_->signature.info.arguments;
  for (unsigned sides = 0; sides < 4; ++sides) {
    const std::array base{low.args[sides % 2], high.args[sides / 2]};
    const auto argument = std::ranges::find(arguments, offsetOf(base[0]), &isel::KernelArgument::offset);
    if (argument == arguments.end() || argument->kind != isel::KernelArgument::Kind::GlobalPointer ||
        argument->size != 8 || offsetOf(base[1]) != argument->offset + 4)
      continue;
    VReg& descriptor = buffers_[{reg(base[0]), reg(base[1])}];
    if (descriptor == isel::kNoVReg) descriptor = newReg(kDescriptor);
    return {descriptor, {low.args[1 - sides % 2], high.args[1 - sides / 2]}};
  }
  return {};
}

/// `opcodes` are for a buffer and for flat memory, and `operands` start with the results.
void Selector::accessGlobal(const Inst& inst, std::array<Opcode, 2> opcodes, Operands operands,
                            const Operands& data, u32 aux) {
  const u32 offset = isAccess(inst) ? inst.offset() : 0;
  const auto [descriptor, rest] = splitOffBuffer(inst.args[0]);
  Source low = descriptor != isel::kNoVReg ? operandOf(rest[0]) : half(inst.args[0], 0);
  Source high = descriptor != isel::kNoVReg ? operandOf(rest[1]) : half(inst.args[0], 1);
  const bool isUniform = !isDivergent(inst.args[0]);
  // Another compiler's kernel may pass a generic pointer that only a flat instruction can follow.
  const bool mayBeForeign = isa_.has(flat_load_dword) && !info_.isKernel && inst.space == isel::kGenericSpace;
  const bool isFlat = !isUniform && (!isa_.hasAddr64 || mayBeForeign);
  if (isFlat && offset != 0) {
    low = vector(v_add_i32, {offset, low});
    high = vector(v_addc_u32, {0, high, phys(kVcc)});
  }
  // A buffer's atomic gives its result in the registers of its data, so the finisher copies the data there.
  if (!isFlat && !isAccess(inst) && !operands.empty()) {
    while (operands.size() < data.size()) operands.push_back(defOf(newReg(kVgpr)).with(kNext));
    for (MachineOperand& word : operands) word.flags |= isel::kEarly;
  }
  if (operands.empty() && !isAccess(inst)) operands.emplace_back();
  isUniform ? void(operands.emplace_back()) : appendGroup(operands, {low, high}, kVgpr);
  operands.insert(operands.end(), data.begin(), data.end());
  if (isFlat) {
    emitList(machineOpcode(opcodes[1]), operands, aux);
    return;
  }
  if (isUniform) {
    appendGroup(operands, {low, high, -1, kPlainBufferFormat}, kSgpr);
  } else {
    operands.push_back(useOf(
        descriptor != isel::kNoVReg ? descriptor : constantReg(kFlatDescriptor, isel::imm(0), kDescriptor)));
  }
  operands.push_back(isel::imm(0));
  emitList(machineOpcode(opcodes[0]), operands, aux | offset | (isUniform ? 0 : u32{kAuxAddr64}));
}

void Selector::atomic(const Inst& inst) {
  if (isConstantSpace(inst.space)) unsupported(cat("an atomic update in address space ", inst.space));
  const unsigned words = inst.type.bits() / 32;
  const AtomicOpcodes opcodes = atomicOpcodesFor(inst);
  // Local memory's exchange always has a result.
  const bool gives = isWanted(root()) || (inst.space == isel::kLocalSpace && inst.op == Op::AtomicRmw &&
                                          static_cast<ir::AtomicOp>(inst.imm) == ir::AtomicOp::Xchg);
  Operands operands = gives ? rootResults() : Operands();
  const auto wordsOf = [&](Value value) {
    Operands list(words);
    for (unsigned i = 0; i < words; ++i) list[i] = useOf(inRegister(half(value, i), kVgpr));
    join(list);
    return list;
  };
  Operands data = wordsOf(inst.args[1]);
  if (inst.op == Op::CmpXchg) {
    const Operands replacement = wordsOf(inst.args[2]);
    data.insert(inst.space == kLocalSpace ? data.end() : data.begin(), replacement.begin(),
                replacement.end());
  }
  const AccessOpcodes& giving = opcodes.giving[words - 1];
  if (inst.space != kLocalSpace) {
    join(data);
    return accessGlobal(inst, {giving.buffer, giving.flat}, operands, data, gives ? u32{kAuxGlc} : 0);
  }
  info_.usesLocalMemory = true;
  operands.push_back(useOf(inRegister(inst.args[0], kVgpr)));
  operands.insert(operands.end(), data.begin(), data.end());
  emitList(machineOpcode(gives ? giving.local : opcodes.silent[words - 1]), operands);
}

/// A group shares one first-level cache. Other groups' writes show only once that is emptied.
void Selector::fence(const Inst& inst) {
  emit(machineOpcode(s_waitcnt), {}, WaitCounts{.vm = 0, .lgkm = 0}.pack());
  if (!inst.has(ir::kWithinGroup) && static_cast<ir::Ordering>(inst.aux) != ir::Ordering::Release)
    emit(machineOpcode(buffer_wbinvl1), {});
}

}  // namespace lockstep::targets::gcn
