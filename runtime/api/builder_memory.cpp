// The builder's variables, addresses and accesses to memory.
#include <array>

#include "runtime/api/builder_state.h"

namespace lockstep {
namespace {

using ir::Op;

static_assert(static_cast<u8>(ir::AtomicOp::FMin) == static_cast<u8>(Builder::Update::FMin));
static_assert(static_cast<u8>(ir::Ordering::SeqCst) == static_cast<u8>(Builder::Ordering::SeqCst) + 1);

/// `inst` as an atomic access of the type. LLVM's text must state its alignment.
ir::Value appendAtomic(ir::Builder& b, ir::Inst inst, ir::Type accessed, Builder::Ordering ordering) {
  if (ordering > Builder::Ordering::SeqCst) badInput("this ordering does not exist");
  inst.aux = static_cast<u8>(ordering) + 1;
  if (accessed.isPointer()) inst.alignLog2 = 3;
  if (accessed.isInt() || accessed.isFloat()) inst.alignLog2 = floorLog2(divideUp(accessed.totalBits(), 8));
  return b.append(inst);
}

}  // namespace

ir::Value Builder::State::slotOf(Variable variable) {
  const ir::Value slot{indexOf(static_cast<u64>(variable), function().insts.size(), "variable")};
  if (function()[slot].op != Op::Alloca) badInput("this is not a variable");
  return slot;
}

ir::Value Builder::State::newSlot(ir::Type type, u8 alignLog2) {
  ir::Builder entry(function());
  entry.setBlock(0);
  return entry.allocate(type, entry.constant(ir::kI32, 1), alignLog2);
}

Builder::Variable Builder::variable(Type type) {
  return state_->attempt([&] {
    const ir::Value slot = state_->newSlot(state_->typeOf(type), ir::kNaturalAlign);
    ir::Builder entry(state_->function());
    entry.setBlock(0);
    entry.store(slot, entry.zero(state_->typeOf(type)));
    return static_cast<Variable>(state_->handleOf(index(slot)));
  });
}

Builder::Value Builder::get(Variable variable) {
  return state_->make([&](ir::Builder& b) {
    const ir::Value slot = state_->slotOf(variable);
    return b.load(b.body()[slot].immType(), slot);
  });
}

void Builder::set(Variable variable, Value value) {
  state_->make([&](ir::Builder& b) {
    const ir::TypeTable& types = state_->module.types;
    const ir::Value slot = state_->slotOf(variable);
    const ir::Value given = state_->operand(value);
    if (const ir::Type type = b.body()[slot].immType(); type != b.body().typeOf(given))
      badInput("a variable of type ", types.spell(type), " cannot take ",
               types.spell(b.body().typeOf(given)));
    return b.store(slot, given);
  });
}

Builder::Value Builder::allocate(std::uint64_t bytes, unsigned alignment) {
  return state_->make([&](ir::Builder&) {
    return state_->newSlot(state_->module.types.array(ir::kI8, bytes), State::alignLog2Of(alignment));
  });
}

Builder::Value Builder::allocate(Type type, Value count) {
  return state_->make([&](ir::Builder& b) {
    return count == Value() ? state_->newSlot(state_->typeOf(type), ir::kNaturalAlign)
                            : b.allocate(state_->typeOf(type), state_->operand(count));
  });
}

Builder::Value Builder::offset(Value base, std::int64_t bytes) {
  if (!state_->isConstant(base)) return element(base, integer(kI64, bytes), 1);
  return state_->makeConstant([&](ir::Builder& b) {
    const ir::Body& constants = b.body();
    ir::Value start = state_->constantIn(b.body(), base);
    if (constants.typeOf(start) != ir::kPtr)
      badInput("offset needs a pointer, not ", state_->module.types.spell(constants.typeOf(start)));
    u64 total = bytes;
    // Offsets add up, so that constants stay shallow.
    if (constants[start].op == Op::Gep) {
      const std::span<const ir::Value> earlier = constants.operands(constants[start]);
      total += constants[earlier[1]].constant();
      start = earlier[0];
    }
    return b.gep(ir::kPtr, ir::kI8, std::array{start, b.constant(ir::kI64, total)});
  });
}

Builder::Value Builder::element(Value base, Value index, std::uint64_t stride) {
  return state_->make([&](ir::Builder& b) {
    const ir::Type step = stride == 1 ? ir::kI8 : state_->module.types.array(ir::kI8, stride);
    return b.gep(ir::kPtr, step, state_->operands({base, index}));
  });
}

Builder::Value Builder::element(Value base, Value index, Type type) {
  return state_->make(
      [&](ir::Builder& b) { return b.gep(ir::kPtr, state_->typeOf(type), state_->operands({base, index})); });
}

Builder::Value Builder::field(Value base, Type structure, unsigned position) {
  return state_->make([&](ir::Builder& b) {
    const std::array path{state_->operand(base), b.zero(ir::kI32), b.constant(ir::kI32, position)};
    return b.gep(ir::kPtr, state_->typeOf(structure), path);
  });
}

Builder::Value Builder::load(Type type, Value address, unsigned alignment) {
  return state_->make([&](ir::Builder& b) {
    return b.load(state_->typeOf(type), state_->operand(address), State::alignLog2Of(alignment));
  });
}

void Builder::store(Value value, Value address, unsigned alignment) {
  state_->make([&](ir::Builder& b) {
    const std::vector<ir::Value> given = state_->operands({address, value});
    return b.store(given[0], given[1], State::alignLog2Of(alignment));
  });
}

Builder::Value Builder::loadVolatile(Type type, Value address, unsigned alignment) {
  const Value loaded = load(type, address, alignment);
  state_->attempt([&] { state_->function().insts.back().flags |= ir::kVolatile; });
  return loaded;
}

void Builder::storeVolatile(Value value, Value address, unsigned alignment) {
  store(value, address, alignment);
  state_->attempt([&] { state_->function().insts.back().flags |= ir::kVolatile; });
}

Builder::Value Builder::loadAtomic(Type type, Value address, Ordering ordering) {
  return state_->make([&](ir::Builder& b) {
    const ir::Type loaded = state_->typeOf(type);
    return appendAtomic(b, {.op = Op::Load, .type = loaded, .args = {state_->operand(address)}}, loaded,
                        ordering);
  });
}

void Builder::storeAtomic(Value value, Value address, Ordering ordering) {
  state_->make([&](ir::Builder& b) {
    const std::vector<ir::Value> given = state_->operands({address, value});
    return appendAtomic(b, {.op = Op::Store, .args = {given[0], given[1]}}, b.body().typeOf(given[1]),
                        ordering);
  });
}

Builder::Value Builder::updateAtomic(Update update, Value address, Value value, Ordering ordering) {
  return state_->make([&](ir::Builder& b) {
    const std::vector<ir::Value> given = state_->operands({address, value});
    const ir::Inst inst{.op = Op::AtomicRmw,
                        .type = b.body().typeOf(given[1]),
                        .args = {given[0], given[1]},
                        .imm = State::numberOf(update, Update::FMin)};
    return appendAtomic(b, inst, inst.type, ordering);
  });
}

Builder::Value Builder::compareExchange(Value address, Value expected, Value desired, Ordering ordering) {
  return state_->make([&](ir::Builder& b) {
    const std::vector<ir::Value> given = state_->operands({address, expected, desired});
    const ir::Type type = b.body().typeOf(given[1]);
    const ir::Inst inst{.op = Op::CmpXchg,
                        .type = state_->module.types.structure({type, ir::kI1}),
                        .args = {given[0], given[1], given[2]}};
    return appendAtomic(b, inst, type, ordering);
  });
}

void Builder::fence(Ordering ordering) {
  state_->make([&](ir::Builder& b) { return appendAtomic(b, {.op = Op::Fence}, ir::kVoid, ordering); });
}

}  // namespace lockstep
