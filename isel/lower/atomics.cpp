// Every ordering is taken as sequential consistency. An update that the target has no instruction for
// becomes a loop around a compare and exchange. Where it has not even that, an object calls libatomic,
// whose locks it must share with other compilers' code.
#include "isel/lower/atomics.h"

#include "isel/gpu/local_memory.h"
#include "isel/legalise/floats.h"
#include "isel/legalise/library_calls.h"
#include "jit/ir/attributes.h"
#include "jit/library/library.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::isel::lower {
namespace {

using ir::AtomicOp;

Value updated(Folder& f, AtomicOp op, Type type, Value old, Value operand) {
  if (op >= AtomicOp::FAdd && op <= AtomicOp::FMin) {
    Floats floats(f, type);
    const auto [a, b] = std::array{f.bitcast(old, floats.type()), f.bitcast(operand, floats.type())};
    const Value result = op <= AtomicOp::FSub
                             ? floats.operate(op == AtomicOp::FAdd ? Op::FAdd : Op::FSub, {a, b})
                             : floats.extreme(a, b, op == AtomicOp::FMin, false, false);
    return f.bitcast(result, f.typeOf(old));
  }
  switch (op) {
    case AtomicOp::Xchg: return operand;
    case AtomicOp::Nand: return f.bitNot(f.bitAnd(old, operand));
    case AtomicOp::UIncWrap: {
      const Value wraps = f.icmp(Cond::Uge, old, operand);
      return f.select(wraps, 0, f.add(old, 1));
    }
    case AtomicOp::UDecWrap: return f.binary(Op::UMin, f.add(old, -1), operand);
    default: {
      constexpr std::array kOps = {Op::None, Op::Add,  Op::Sub,  Op::And,  Op::None, Op::Or,
                                   Op::Xor,  Op::SMax, Op::SMin, Op::UMax, Op::UMin};
      return f.binary(kOps[static_cast<u8>(op)], old, operand);
    }
  }
}

Value exchange(Folder& f, const Access& access, Value expected, Value replacement) {
  if (f.bitsOf(expected) > f.legality().registerBits && environmentOf(f).hasPairAtomics)
    return expansionsOf(f).accessPair(f, access.address, expected, replacement);
  return f.keep({.op = Op::CmpXchg,
                 .space = access.space,
                 .type = f.typeOf(expected),
                 .args = {access.address, expected, replacement}});
}

/// Replaces the value at `access` by `change` of it, and gives the old one. A value that is narrower than
/// `word`, on which `exchange` works, is changed within its word.
template <class Change, class Exchange>
Value changeInLoop(Folder& f, Access access, Type type, Type word, Change change, Exchange exchange) {
  Value first = f.constant(word, 0);
  if (word != type) {
    const Value byte = f.bitAnd(f.resize(access.address, word), 3);
    first = f.shl(f.bitXor(byte, f.legality().layout.bigEndian() ? 4 - type.bits() / 8 : 0), 3);
    access = {f.bitAnd(access.address, -4), 0, 2, access.space, access.flags};
  }
  ir::Builder& builder = f.builder();
  const Value start = f.load(word, access);
  const std::array blocks = {builder.currentBlock(), builder.addBlock()};
  builder.br(blocks[1]);
  builder.setBlock(blocks[1]);
  const Value guess = f.phi(word);
  const Value old = f.resize(f.lshr(guess, first), type);
  Value replacement = change(old);
  if (word != type) replacement = f.bitXor(guess, f.shl(f.resize(f.bitXor(old, replacement), word), first));
  const Value found = exchange(f, access, guess, replacement);
  builder.setIncoming(guess, std::array{start, found}, blocks);
  const BlockId after = builder.addBlock();
  builder.condBr(f.icmp(Cond::Eq, found, guess), after, blocks[1], ir::Likely::True);
  builder.setBlock(after);
  return old;
}

/// `isShared` says whether another thread can reach the place.
template <class Change>
Value changeInPlace(Folder& f, const Access& access, Type type, bool isShared, Change change) {
  if (isShared)
    return changeInLoop(f, access, type, f.legality().keeps(Op::CmpXchg, type) ? type : ir::kI32, change,
                        exchange);
  const Value old = f.load(type, access);
  f.store(change(old), access);
  return old;
}

/// An access of two registers, where the target has one instruction for it. A store is an exchange too.
void lowerPair(Context& c, Value value, const Inst& inst, const Access& access, Value operand) {
  Folder& f = c.folder();
  if (inst.op == Op::Load)
    return c.define(value,
                    f.bitcast(expansionsOf(f).accessPair(f, access.address, ir::kNoValue, ir::kNoValue),
                              c.lowered(inst.type)));
  if (inst.op == Op::CmpXchg) {
    const Value found = exchange(f, access, operand, c.get(inst.args[2]));
    return c.define(value, std::array{found, f.icmp(Cond::Eq, found, operand)});
  }
  const AtomicOp op = inst.op == Op::Store ? AtomicOp::Xchg : static_cast<AtomicOp>(inst.imm);
  const Type type = c.source().typeOf(inst.args[1]);
  const Type word = f.typeOf(operand);
  const Value old = changeInLoop(
      f, access, word, word, [&](Value guess) { return updated(f, op, type, guess, operand); }, exchange);
  if (inst.op != Op::Store) c.define(value, f.bitcast(old, c.lowered(type)));
}

/// The calls of libatomic for one place.
class AtomicCalls {
 public:
  AtomicCalls(Folder& f, const Access& access, Type type)
      : f_(f),
        access_(access),
        type_(type),
        bytes_(type.bits() / 8),
        isSized_(bytes_ <= 8 && u64{1} << access.alignLog2 >= bytes_) {}

  Value load() {
    if (isSized_) return call("load", type_, {order()});
    const Access result = temporary();
    call("load", ir::kVoid, {result.address, order()});
    return f_.load(type_, result);
  }

  void store(Value value) { call("store", ir::kVoid, {passed(value), order()}); }

  Value compareExchange(Value expected, Value replacement) {
    const Access found = temporary();
    f_.store(expected, found);
    call("compare_exchange", ir::kVoid, {found.address, passed(replacement), order(), order()});
    return f_.load(type_, found);
  }

  Value update(AtomicOp op, Type original, Value operand) {
    constexpr std::pair<AtomicOp, std::string_view> kRoutines[] = {
        {AtomicOp::Xchg, "exchange"}, {AtomicOp::Add, "fetch_add"},   {AtomicOp::Sub, "fetch_sub"},
        {AtomicOp::And, "fetch_and"}, {AtomicOp::Nand, "fetch_nand"}, {AtomicOp::Or, "fetch_or"},
        {AtomicOp::Xor, "fetch_xor"}};
    for (const auto& [known, name] : kRoutines) {
      if (isSized_ && op == known) return call(name, type_, {operand, order()});
    }
    return changeInLoop(
        f_, access_, type_, type_, [&](Value old) { return updated(f_, op, original, old, operand); },
        [&](Folder&, const Access&, Value guess, Value next) { return compareExchange(guess, next); });
  }

 private:
  Value order() { return f_.constant(ir::kI32, __ATOMIC_SEQ_CST); }

  Access temporary() {
    const u8 alignLog2 = f_.legality().stackAlignLog2;
    return {f_.addSlot({bytes_, alignLog2}), 0, alignLog2};
  }

  Value passed(Value value) {
    if (isSized_) return value;
    const Access copy = temporary();
    f_.store(value, copy);
    return copy.address;
  }

  Value call(std::string_view name, Type result, Values arguments) {
    arguments.insert(arguments.begin(), access_.address);
    if (!isSized_) arguments.insert(arguments.begin(), f_.constant(ir::kI32, bytes_));
    return callRoutine(f_, library::atomic(name, isSized_ ? bytes_ : 0), result, arguments);
  }

  Folder& f_;
  Access access_;
  Type type_;
  unsigned bytes_;
  bool isSized_;
};

}  // namespace

void lowerAtomic(Context& c, Value value, const Inst& inst) {
  Folder& f = c.folder();
  const Environment& environment = c.environment;
  const Legality& legality = f.legality();
  // Code with only one thread uses plain accesses wherever it has no atomic instruction.
  bool isShared = environment.hasThreads || legality.keeps(Op::CmpXchg, ir::kI32);
  const bool isWithinGroup =
      inst.op == Op::Fence
          ? inst.has(ir::kWithinGroup)
          : environment.hasSeparateMemories && c.source().typeOf(inst.args[0]).addressSpace() == kLocalSpace;
  const auto fence = [&](u8 ordering) {
    if (isShared)
      f.keep({.op = Op::Fence,
              .aux = ordering,
              .flags = static_cast<u16>(isWithinGroup ? ir::kWithinGroup : 0)});
  };
  if (inst.op == Op::Fence) return fence(inst.aux);

  const Type type = inst.op == Op::Load ? inst.type : c.source().typeOf(inst.args[1]);
  const Type word = Type::integer(c.lowered(type).totalBits());
  const u8 naturalLog2 = floorLog2(word.bits() / 8);
  const bool isMisaligned = inst.alignLog2 < naturalLog2;
  const Access access = c.accessThrough(inst.args[0], std::min(inst.alignLog2, naturalLog2), ir::kVolatile);
  const Value operand = inst.op == Op::Load ? ir::kNoValue : f.bitcast(c.get(inst.args[1]), word);
  // In an object, the function says whether its processor has the instruction, as it does to clang.
  if (environment.hasPairAtomics && word.bits() == 2 * legality.registerBits && !isMisaligned &&
      access.space == 0 &&
      (!environment.usesSystemLinker() || targetFeature(c.source().attrs, "cx16").value_or(false)))
    return lowerPair(c, value, inst, access, operand);
  const bool lacksInstruction =
      isMisaligned || word.bits() > legality.registerBits || !legality.keeps(Op::CmpXchg, ir::kI32);
  if (lacksInstruction && environment.usesSystemLinker() && access.space == 0) {
    AtomicCalls calls(f, access, word);
    if (inst.op == Op::Store) return calls.store(operand);
    if (inst.op == Op::CmpXchg) {
      const Value found = calls.compareExchange(operand, c.get(inst.args[2]));
      return c.define(value, std::array{found, f.icmp(Cond::Eq, found, operand)});
    }
    const Value old =
        inst.op == Op::Load ? calls.load() : calls.update(static_cast<AtomicOp>(inst.imm), type, operand);
    return c.define(value, f.bitcast(old, c.lowered(type)));
  }
  if (environment.hasSeparateMemories ? access.space == kPrivateSpace
                                      : !environment.hasThreads && lacksInstruction)
    isShared = false;
  if (isShared && isMisaligned && environment.launchesKernels)
    unsupported("a misaligned atomic access on a GPU");
  const bool isKept = isShared && legality.keeps(Op::CmpXchg, word);
  if (isShared && !isKept && (word.bits() > 16 || !legality.keeps(Op::CmpXchg, ir::kI32)))
    unsupported(cat("an atomic access to ", ir::spell(type)));
  const MemoryModel model = environment.memoryModel;
  const bool isFenced =
      model != MemoryModel::TotalStoreOrder && static_cast<ir::Ordering>(inst.aux) > ir::Ordering::Monotonic;
  if (isFenced && inst.op != Op::Load)
    fence(model == MemoryModel::Cached ? static_cast<u8>(ir::Ordering::Release) : inst.aux);

  if (inst.op == Op::Load) {
    c.define(value, f.bitcast(f.load(word, access), c.lowered(type)));
  } else if (inst.op == Op::Store) {
    f.store(operand, access);
    if (model == MemoryModel::TotalStoreOrder) fence(inst.aux);
  } else if (inst.op == Op::CmpXchg) {
    const Value replacement = c.get(inst.args[2]);
    const auto change = [&](Value old) { return f.select(f.icmp(Cond::Eq, old, operand), replacement, old); };
    const Value found =
        isKept ? exchange(f, access, operand, replacement) : changeInPlace(f, access, word, isShared, change);
    c.define(value, std::array{found, f.icmp(Cond::Eq, found, operand)});
  } else {
    const auto op = static_cast<AtomicOp>(inst.imm);
    const auto has = [&](AtomicOp which) {
      return (legality.atomicUpdates >> static_cast<u8>(which) & 1) != 0;
    };
    const bool negates = op == AtomicOp::Sub && !has(op) && has(AtomicOp::Add);
    const auto change = [&](Value old) { return updated(f, op, type, old, operand); };
    const Value old = isShared && (has(op) || negates) && legality.keeps(Op::AtomicRmw, word)
                          ? f.keep({.op = Op::AtomicRmw,
                                    .space = access.space,
                                    .type = word,
                                    .args = {access.address, negates ? f.neg(operand) : operand},
                                    .imm = static_cast<u32>(negates ? AtomicOp::Add : op)})
                          : changeInPlace(f, access, word, isShared, change);
    c.define(value, f.bitcast(old, c.lowered(type)));
  }
  if (isFenced) fence(inst.aux);
}

}  // namespace lockstep::isel::lower
