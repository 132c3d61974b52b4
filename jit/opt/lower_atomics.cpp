// Every ordering is taken as sequential consistency. An update that the target has no instruction for
// becomes a loop around a compare and exchange.
#include "jit/opt/floats.h"
#include "jit/opt/lower.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::opt {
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

}  // namespace

void Lowering::lowerAtomic(Value value, const Inst& inst) {
  const Traits& traits = f_.traits();
  const bool isShared = traits.isGpu || traits.hasCLibrary;  // The other guests have one thread.
  const auto fence = [&] {
    if (isShared) f_.keep({.op = Op::Fence, .aux = inst.aux});
  };
  const Type type = inst.op == Op::Fence  ? ir::kI32
                    : inst.op == Op::Load ? inst.type
                                          : source().typeOf(inst.args[1]);
  const Type word = Type::integer(lowered(type).totalBits());
  if (isShared && !traits.keeps(Op::CmpXchg, word)) unsupported(cat("an atomic access to ", ir::spell(type)));
  if (inst.op == Op::Fence) return fence();

  const Access access = accessThrough(inst.args[0], floorLog2(word.bits() / 8), ir::kVolatile);
  if (inst.op == Op::Load) return define(value, f_.bitcast(f_.load(word, access), lowered(type)));
  const Value operand = f_.bitcast(get(inst.args[1]), word);
  if (inst.op == Op::Store) {
    f_.store(operand, access);
    return fence();
  }
  const auto exchange = [&](Value expected, Value replacement) {
    if (isShared)
      return f_.keep({.op = Op::CmpXchg,
                      .space = access.space,
                      .type = word,
                      .args = {access.address, expected, replacement}});
    const Value found = f_.load(word, access);
    f_.store(f_.select(f_.icmp(Cond::Eq, found, expected), replacement, found), access);
    return found;
  };
  if (inst.op == Op::CmpXchg) {
    const Value found = exchange(operand, get(inst.args[2]));
    return define(value, std::array{found, f_.icmp(Cond::Eq, found, operand)});
  }

  const auto op = static_cast<AtomicOp>(inst.imm);
  Value old = ir::kNoValue;
  if (!isShared) {
    old = f_.load(word, access);
    f_.store(updated(f_, op, type, old, operand), access);
  } else if (op <= AtomicOp::Sub && traits.keeps(Op::AtomicRmw, word)) {
    const auto kept = static_cast<u32>(op == AtomicOp::Sub ? AtomicOp::Add : op);
    old = f_.keep({.op = Op::AtomicRmw,
                   .space = access.space,
                   .type = word,
                   .args = {access.address, op == AtomicOp::Sub ? f_.neg(operand) : operand},
                   .imm = kept});
  } else {
    ir::Builder& builder = f_.builder();
    const Value first = f_.load(word, access);
    const std::array blocks = {builder.currentBlock(), builder.addBlock()};
    builder.br(blocks[1]);
    builder.setBlock(blocks[1]);
    const Value guess = f_.phi(word);
    old = exchange(guess, updated(f_, op, type, guess, operand));
    builder.setIncoming(guess, std::array{first, old}, blocks);
    const BlockId after = builder.addBlock();
    builder.condBr(f_.icmp(Cond::Eq, old, guess), after, blocks[1], ir::Likely::True);
    builder.setBlock(after);
  }
  define(value, f_.bitcast(old, lowered(type)));
}

}  // namespace lockstep::opt
