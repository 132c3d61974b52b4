// The folder's shorthands for single instructions and small idioms.
#include <algorithm>
#include <numeric>

#include "jit/opt/folder.h"

namespace lockstep::opt {

Access Access::plus(u64 bytes) const {
  Access next = *this;
  next.offset += bytes;
  next.alignLog2 = std::min<int>(alignLog2, std::countr_zero(bytes));
  return next;
}

Value Folder::constant(Type type, i64 number) {
  Inst inst{.op = Op::Const, .type = type};
  inst.setConstant(signExtend(number, type.bits()));
  return keep(inst);
}

Value Folder::wideConstant(Type type, std::span<const u64> words) {
  if (type.isVector()) return splat(type, wideConstant(type.element(), words));
  Inst inst = def(builder_.wideConstant(type, words));
  function_->insts.pop_back();
  if (inst.op != Op::WideConst) return keep(inst);
  // Reusing a recent constant's words lets value numbering merge the two, so they share a register.
  constexpr u32 kRecentWords = 64;
  std::vector<u64>& pool = function_->wordLists;
  const auto own = pool.begin() + inst.imm;
  if (const auto same = std::search(own - std::min(inst.imm, kRecentWords), own, own, pool.end());
      same != own) {
    inst.imm = same - pool.begin();
    pool.erase(own, pool.end());
  }
  return keep(inst);
}

Value Folder::lowBits(Type type, unsigned count) {
  if (count < 64 || count == type.bits()) return constant(type, lowMask(count));
  std::vector<u64> words(count / 64, ~u64{0});
  words.push_back(lowMask(count % 64));
  return wideConstant(type, words);
}

Value Folder::addSlot(ir::StackSlot slot) {
  function_->slots.push_back(slot);
  return keep({.op = Op::Slot,
               .space = slot.space,
               .type = legality_.addressType(slot.space),
               .imm = static_cast<u32>(function_->slots.size() - 1)});
}

Value Folder::vector(Type type, std::span<const Value> lanes) {
  // The constant lanes form the base, and the others are inserted.
  const auto isNumber = [&](Value lane) { return def(lane).op == Op::Const; };
  const auto number = std::ranges::find_if(lanes, isNumber);
  Value result = undef(type);
  if (number != lanes.end()) {
    std::vector<Value> numbers;
    numbers.reserve(lanes.size());
    for (const Value lane : lanes) numbers.push_back(isNumber(lane) ? lane : *number);
    if (std::ranges::count(numbers, *number) == std::ssize(numbers)) {
      result = constant(type, def(*number).constant());
    } else {
      Inst inst{.op = Op::Aggregate, .type = type};
      builder_.setOperandList(inst, numbers);
      result = keep(inst);
    }
  }
  for (unsigned i = 0; i < lanes.size(); ++i) {
    if (!isNumber(lanes[i]) && def(lanes[i]).op != Op::Undef) result = insert(result, lanes[i], i);
  }
  return result;
}

Value Folder::splat(Type type, Value scalar) {
  if (!type.isVector()) return scalar;
  if (def(scalar).op == Op::Const) return constant(type, def(scalar).constant());
  const Value first = insert(undef(type), scalar, 0);
  return shuffle(first, first, std::vector<i32>(type.lanes()));
}

Value Folder::binary(Op op, Term a, Term b) {
  const Value left = valueOf(a, b);
  const Value right = valueOf(b, a);
  return emit({.op = op, .type = typeOf(left), .args = {left, right}});
}

Value Folder::funnel(Op op, Value high, Value low, Term amount) {
  const Value count = valueOf(amount, high);
  return emit({.op = op, .type = typeOf(high), .args = {high, low, count}});
}

Value Folder::resize(Value a, Type type, bool bySign) {
  if (bitsOf(a) == type.bits()) return a;
  return cast(bitsOf(a) > type.bits() ? Op::Trunc : bySign ? Op::SExt : Op::ZExt, type, a);
}

Value Folder::extendInPlace(Value a, unsigned bits, bool bySign) {
  const unsigned spare = bitsOf(a) - bits;
  if (spare == 0) return a;
  return bySign ? ashr(shl(a, spare), spare) : bitAnd(a, lowBits(typeOf(a), bits));
}

Value Folder::icmp(Cond cond, Term a, Term b) {
  const Value left = valueOf(a, b);
  const Value right = valueOf(b, a);
  const Type type = typeOf(left).isVector() && hasTarget() ? typeOf(left) : typeOf(left).withElement(ir::kI1);
  return emit({.op = Op::ICmp, .aux = static_cast<u8>(cond), .type = type, .args = {left, right}});
}

Value Folder::select(Value condition, Term a, Term b) {
  const Value ifTrue = valueOf(a, b);
  const Value ifFalse = valueOf(b, a);
  return emit({.op = Op::Select, .type = typeOf(ifTrue), .args = {condition, ifTrue, ifFalse}});
}

Flagged Folder::flagged(Op op, Value a, Value b, Value carry) {
  if (info(op).operands == 3 && carry == ir::kNoValue) carry = constant(ir::kI1, 0);
  return emitFlagged({.op = op, .type = typeOf(a), .args = {a, b, carry}});
}

Value Folder::extract(Value vector, unsigned lane) {
  const Value position = constant(ir::kI32, lane);
  return emit({.op = Op::ExtractElement, .type = typeOf(vector).element(), .args = {vector, position}});
}

Value Folder::insert(Value vector, Value element, unsigned lane) {
  const Value position = constant(ir::kI32, lane);
  return emit({.op = Op::InsertElement, .type = typeOf(vector), .args = {vector, element, position}});
}

// A shuffle of one source names it twice and takes lanes from the first only.
Value Folder::shuffle(Value first, Value second, std::span<const i32> mask) {
  const i32 width = typeOf(first).lanes();
  const Type type = typeOf(first).withLanes(mask.size());
  std::vector<i32> lanes(mask.begin(), mask.end());
  std::array<bool, 2> used{};
  for (i32& lane : lanes) {
    if (lane >= width && first == second) lane -= width;
    if (lane >= 0 && def(lane < width ? first : second).op == Op::Undef) lane = -1;
    if (lane >= 0) used[lane / width] = true;
  }
  if (!used[0] && !used[1]) return undef(type);
  if (!used[0]) {
    for (i32& lane : lanes) lane -= lane >= 0 ? width : 0;
    first = second;
  }
  if (!used[0] || !used[1]) second = first;

  bool isIdentity = type == typeOf(first);
  for (i32 i = 0; i < std::ssize(lanes); ++i) isIdentity = isIdentity && (lanes[i] < 0 || lanes[i] == i);
  if (isIdentity) return first;
  if (isConstant(first) && isConstant(second)) {
    std::vector<Value> numbers;
    numbers.reserve(lanes.size());
    for (const i32 lane : lanes)
      numbers.push_back(extract(lane < width ? first : second, std::max(lane, 0) % width));
    return vector(type, numbers);
  }
  if (const Inst inner = def(first); first == second && inner.op == Op::Shuffle) {
    for (i32& lane : lanes) lane = lane < 0 ? lane : body().shuffleMask(inner)[lane];
    return shuffle(inner.args[0], inner.args[1], lanes);
  }

  std::vector<i32>& pool = function_->laneLists;
  const u32 start = pool.size();
  pool.insert(pool.end(), lanes.begin(), lanes.end());
  return keep({.op = Op::Shuffle, .type = type, .args = {first, second}, .imm = start});
}

Value Folder::slice(Value vector, unsigned first, unsigned count) {
  std::vector<i32> mask(count);
  std::iota(mask.begin(), mask.end(), first);
  return shuffle(vector, vector, mask);
}

Value Folder::concat(Value low, Value high) {
  std::vector<i32> mask(2 * typeOf(low).lanes());
  std::iota(mask.begin(), mask.end(), 0);
  return shuffle(low, high, mask);
}

Value Folder::emitAccess(Inst inst, i64 offset) {
  Value& address = inst.args[0];
  const auto fits = [&](u64 total) {
    return static_cast<i64>(total) >= legality_.minOffset && static_cast<i64>(total) <= legality_.maxOffset;
  };
  Value base = address;
  u64 total = offset;
  if (const Inst& sum = def(address); sum.op == Op::Add && isSmallConstant(def(sum.args[1]))) {
    base = sum.args[0];
    total += def(sum.args[1]).constant();
  }
  if (fits(total)) {
    address = base;
    offset = total;
  } else if (static_cast<i64>(total) > 0 && def(base).block != kNone) {
    // The offset is too large. Nearby accesses can share one addition of its upper part.
    offset = total % std::bit_floor<u64>(legality_.maxOffset + 1);
    address = add(base, total - offset);
  }
  if (offset != 0 && (!fits(offset) || def(address).op == Op::Slot)) {
    address = add(address, offset);
    offset = 0;
  }
  inst.imm = offset;
  if (isKept(inst)) return keep(inst);
  const Value expanded = expander_->expand(*this, inst);
  return expanded != ir::kNoValue ? expanded : keep(inst);
}

Value Folder::load(Type type, const Access& access, unsigned memoryBits, bool bySign) {
  if (memoryBits == type.bits()) memoryBits = 0;
  return emitAccess(
      {.op = Op::Load,
       .alignLog2 = access.alignLog2,
       .space = access.space,
       .flags = static_cast<u16>(access.flags | (bySign && memoryBits != 0 ? ir::kSignExtended : 0)),
       .memoryBits = static_cast<u16>(memoryBits),
       .type = type,
       .args = {access.address}},
      access.offset);
}

Value Folder::store(Value value, const Access& access, unsigned memoryBits) {
  if (memoryBits == bitsOf(value)) memoryBits = 0;
  // A mask that keeps all the stored bits can be dropped.
  if (const Inst& masked = def(value); memoryBits != 0 && masked.op == Op::And &&
                                       isSmallConstant(def(masked.args[1])) &&
                                       (~def(masked.args[1]).constant() & lowMask(memoryBits)) == 0) {
    value = masked.args[0];
  }
  return emitAccess({.op = Op::Store,
                     .alignLog2 = access.alignLog2,
                     .space = access.space,
                     .flags = access.flags,
                     .memoryBits = static_cast<u16>(memoryBits),
                     .args = {access.address, value}},
                    access.offset);
}

}  // namespace lockstep::opt
