#include "jit/bitcode/body_reader.h"

namespace lockstep::bitcode {

using namespace ir;

namespace {

constexpr std::string_view kAtomicOps[] = {
    "xchg", "add",       "sub",       "and",       "nand",     "or",       "xor",
    "max",  "min",       "umax",      "umin",      "fadd",     "fsub",     "fmax",
    "fmin", "uinc_wrap", "udec_wrap", "usub_cond", "usub_sat", "fmaximum", "fminimum"};

Ordering orderingOf(u64 number, const Record& record) {
  if (number - 1 >= static_cast<u8>(Ordering::SeqCst))
    record.fail(cat("no ordering has the number ", number));
  return static_cast<Ordering>(number);
}

u16 takeVolatile(Record& record) { return record.take() != 0 ? kVolatile : 0; }

}  // namespace

u8 alignmentOf(u64 operand, const Record& record) {
  if (operand > read::kMaxAlignLog2 + 1)
    record.fail(cat("an alignment is a power of two up to 2^", read::kMaxAlignLog2));
  return operand == 0 ? kNaturalAlign : operand - 1;
}

Ordering BodyReader::takeOrdering(Record& record, Inst& inst) {
  constexpr u64 kSystemScope = 1;
  const Ordering ordering = orderingOf(record.take(), record);
  // A writer that names no scopes has only this one and `singlethread`.
  if (const u64 scope = record.take(); scope != kSystemScope)
    inst.flags |= read::flagsOfSyncScope(scope == 0 ? "singlethread"
                                                    : tables_.syncScopes.at(tables_.stream, scope, record));
  return ordering;
}

Value BodyReader::readAlloca(Record& record) {
  constexpr u64 kInAlloca = 1 << 5;
  const Type element = types_.take(record);
  const Type countType = types_.take(record);
  // This operand alone does not count back.
  const Value count = valueOf({static_cast<u32>(record.take()), countType}, record);
  const u64 packed = record.take();
  if ((packed & kInAlloca) != 0) unsupported("the attribute inalloca");
  const u8 alignLog2 = alignmentOf((packed & 31) | (packed >> 8 & 7) << 5, record);
  return builder_.allocate(element, count, alignLog2,
                           Types::pointer(record.hasMore() ? record.take() : tables_.stackSpace, record));
}

Value BodyReader::readAccess(Record& record, Op op, bool isAtomic) {
  Inst inst{.op = op};
  const Use address = takeUse(record);
  if (op == Op::Load) {
    inst.type = types_.take(record);
  } else {
    inst.args[1] = takeTyped(record).value;
  }
  inst.args[0] = valueOf(address, record);
  inst.alignLog2 = alignmentOf(record.take(), record);
  inst.flags = takeVolatile(record);
  if (isAtomic) inst.aux = static_cast<u8>(takeOrdering(record, inst));
  return builder_.append(inst);
}

Value BodyReader::readAtomicRmw(Record& record, bool hasType) {
  Inst inst{.op = Op::AtomicRmw, .args = {takeTyped(record).value}};
  const u32 number = takeNumber(record);
  inst.type =
      hasType && number >= slots_.size() ? types_.take(record) : tables_.values.at(number, record).type;
  inst.args[1] = valueOf({number, inst.type}, record);
  const u64 kind = record.take();
  const std::optional<AtomicOp> op =
      read::findAtomicOp(kind < std::size(kAtomicOps) ? kAtomicOps[kind] : "?");
  if (!op) record.fail(cat("no atomic operation has the number ", kind));
  inst.imm = static_cast<u32>(*op);
  inst.flags = takeVolatile(record);
  inst.aux = static_cast<u8>(takeOrdering(record, inst));
  inst.alignLog2 = alignmentOf(record.takeIfAny(), record);
  return builder_.append(inst);
}

Value BodyReader::readCmpXchg(Record& record) {
  Inst inst{.op = Op::CmpXchg, .args = {takeTyped(record).value}};
  const read::Operand expected = takeTyped(record);
  inst.args[1] = expected.value;
  inst.args[2] = take(record, expected.type);
  inst.type = module_.types.structure({expected.type, kI1});
  inst.flags = takeVolatile(record);
  const Ordering success = takeOrdering(record, inst);
  inst.aux = static_cast<u8>(read::covering(success, orderingOf(record.take(), record)));
  if (record.take() != 0) inst.flags |= kWeakExchange;
  inst.alignLog2 = alignmentOf(record.takeIfAny(), record);
  return builder_.append(inst);
}

}  // namespace lockstep::bitcode
