#include <algorithm>

#include "isel/lower/lowering.h"
#include "jit/library/library.h"
#include "jit/opt/pointers.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::isel::lower {
namespace {

/// The most loads or stores that a memcpy, memmove or memset of known size turns into.
constexpr u64 kMaxInlineChunks = 8;

/// The integer that stands in memory for a value that is not a whole number of bytes in each lane.
Type paddedType(Type type) {
  if (type.totalBits() > ir::kMaxIntegerBits) unsupported(cat("the type ", ir::spell(type), " in memory"));
  return Type::integer(alignUp(type.totalBits(), 8));
}

/// For a target that keeps masked access to a vector of this class. There it takes the address, a mask of
/// wide lanes and for a store the data, and a load gives zero in the lanes that are off.
Value maskWholeVectors(Folder& f, const Inst& inst, Value address, Value mask, Value data) {
  const Type type = f.typeOf(data);
  const unsigned step = std::min(type.lanes(), f.traits().vectorBits / type.bits());
  const Value wide = f.resize(mask, type.withIntBits(type.bits()), true);
  Values pieces;
  for (unsigned first = 0; first < type.lanes(); first += step) {
    Values operands{f.add(address, first * type.bits() / 8), f.slice(wide, first, step)};
    if (inst.type.isVoid()) operands.push_back(f.slice(data, first, step));
    pieces.push_back(f.keepList(
        {.op = Op::Intrinsic, .type = inst.type.isVoid() ? ir::kVoid : type.withLanes(step), .imm = inst.imm},
        operands));
  }
  if (inst.type.isVoid()) return ir::kNoValue;
  for (; pieces.size() > 1; pieces.resize(pieces.size() / 2)) {
    for (std::size_t i = 0; i < pieces.size(); i += 2) pieces[i / 2] = f.concat(pieces[i], pieces[i + 1]);
  }
  return f.isZero(data) ? pieces[0] : f.select(mask, pieces[0], data);
}

}  // namespace

Access Lowering::accessThrough(Value pointer, u8 alignLog2, u16 flags) {
  return {get(pointer), 0, std::min<u8>(alignLog2, 16),
          ir::loweredSpace(source().typeOf(pointer).addressSpace()), flags};
}

Value Lowering::newSlot(Type type, u64 count, u8 alignLog2, unsigned space) {
  const u64 size = layout_.allocSize(type);
  if (size != 0 && count > kMaxFrameBytes / size)
    unsupported(cat("a frame of more than ", kMaxFrameBytes, " bytes (the limit on stack size)"));
  if (alignLog2 == ir::kNaturalAlign) alignLog2 = floorLog2(layout_.alignment(type));
  const u8 stackAlignLog2 = f_.traits().stackAlignLog2;
  if (alignLog2 <= stackAlignLog2) return f_.addSlot({size * count, alignLog2, static_cast<u8>(space)});
  const u64 slack = (u64{1} << alignLog2) - (u64{1} << stackAlignLog2);
  const Value slot = f_.addSlot({size * count + slack, stackAlignLog2, static_cast<u8>(space)});
  return f_.bitAnd(f_.add(slot, slack), ~lowMask(alignLog2));
}

Value Lowering::lowerAlloca(const Inst& inst) {
  const Value count = get(inst.args[0]);
  if (isSmallConstant(f_.def(count)) && !(mayRepeat() && escapes(source(), inst)))
    return newSlot(inst.immType(), f_.facts(count).ones, inst.alignLog2, inst.type.addressSpace());
  const Type address = lowered(inst.type);
  if (!f_.traits().keeps(Op::StackAlloc, address)) unsupported("dynamic alloca");
  const u64 natural = u64{1} << f_.traits().stackAlignLog2;
  const u64 alignment =
      std::max(natural, inst.alignLog2 != ir::kNaturalAlign ? u64{1} << inst.alignLog2
                                                            : layout_.alignment(inst.immType()));
  const Value bytes = f_.mul(f_.resize(count, address), layout_.allocSize(inst.immType()));
  const Value start = f_.keep(
      {.op = Op::StackAlloc, .type = address, .args = {f_.bitAnd(f_.add(bytes, alignment - 1), -natural)}});
  return alignment == natural ? start : f_.bitAnd(f_.add(start, alignment - natural), -alignment);
}

/// Without branches: a lane that is off goes to a spare slot instead.
Value Lowering::lowerMasked(const Inst& inst, const Values& arguments) {
  const bool loads = !inst.type.isVoid();
  const std::size_t first = loads ? 0 : 1;
  const Value data = arguments[loads ? 3 : 0];
  const Type type = f_.typeOf(data);
  const u64 alignment = std::max<u64>(f_.facts(arguments[first + 1]).ones, 1);
  const Access start = accessThrough(source().arguments(inst)[first], floorLog2(alignment), 0);
  const bool isScattered = f_.typeOf(start.address).isVector();
  if (!type.isVector() || type.bits() % 8 != 0 || (start.space != 0 && f_.traits().isGpu) ||
      ir::isSegment(start.space) || (isScattered && f_.typeOf(start.address).lanes() != type.lanes())) {
    unsupported(cat("llvm.", info(intrinsicOf(inst)).spelling, " on ", ir::spell(type)));
  }
  if (!isScattered && f_.traits().keeps(Op::Intrinsic, type) && isPowerOfTwo(type.lanes()) &&
      type.totalBits() >= 128) {
    return maskWholeVectors(f_, inst, start.address, arguments[first + 2], data);
  }
  const u64 size = type.bits() / 8;
  const u8 alignLog2 =
      std::min({start.alignLog2, static_cast<u8>(std::countr_zero(size)), f_.traits().stackAlignLog2});
  const Value spare = f_.addSlot({size, alignLog2});
  Values lanes(type.lanes());
  for (unsigned lane = 0; lane < lanes.size(); ++lane) {
    const Value isOn = f_.extract(arguments[first + 2], lane);
    const Value address = isScattered ? f_.extract(start.address, lane) : f_.add(start.address, lane * size);
    const Access access{f_.select(isOn, address, spare), 0, alignLog2};
    const Value given = f_.extract(data, lane);
    lanes[lane] = loads ? f_.select(isOn, f_.load(type.element(), access), given) : f_.store(given, access);
  }
  return loads ? f_.vector(type, lanes) : ir::kNoValue;
}

Value Lowering::loadLeaf(Type type, const Access& access) {
  if (type.bits() % 8 == 0) return f_.load(type, access);
  return f_.bitcast(f_.resize(f_.load(paddedType(type), access), Type::integer(type.totalBits())), type);
}

void Lowering::storeLeaf(Value value, const Access& access) {
  const Type type = f_.typeOf(value);
  if (type.bits() % 8 != 0) {
    const Type padded = paddedType(type);
    value = f_.resize(f_.bitcast(value, Type::integer(type.totalBits())), padded);
  }
  f_.store(value, access);
}

void Lowering::loadValue(Value value, Type type, const Access& access) {
  if (!type.isAggregate()) return define(value, loadLeaf(lowered(type), access));
  Values loaded;
  for (const Leaf& leaf : leavesOf(type)) loaded.push_back(loadLeaf(leaf.type, access.plus(leaf.offset)));
  define(value, loaded);
}

void Lowering::storeValue(Value value, const Access& access) {
  if (!source().typeOf(value).isAggregate()) return storeLeaf(get(value), access);
  const std::vector<Leaf> leaves = leavesOf(source().typeOf(value));
  for (std::size_t i = 0; i < leaves.size(); ++i) storeLeaf(parts(value)[i], access.plus(leaves[i].offset));
}

void Lowering::lowerMemoryIntrinsic(const Inst& inst) {
  const std::span<const Value> arguments = source().arguments(inst);
  const u16 flags = f_.isZero(get(arguments[3])) ? 0 : ir::kVolatile;
  const auto operand = [&](std::size_t i) {
    const u8 alignLog2 = inst.has(ir::kHasAttributes) ? source().attributes(inst)[i + 1].alignLog2 : 0;
    return accessThrough(arguments[i], alignLog2 == ir::kNaturalAlign ? 0 : alignLog2, flags);
  };
  const Access to = operand(0);
  const Access from =
      intrinsicOf(inst) == ir::Intrinsic::Memset ? Access{get(arguments[1]), 0, to.alignLog2} : operand(1);
  transfer(intrinsicOf(inst), to, from, get(arguments[2]));
}

/// For memset, `from.address` is the byte.
void Lowering::transfer(ir::Intrinsic id, const Access& to, const Access& from, Value size) {
  const Traits& traits = f_.traits();
  const bool isSet = id == ir::Intrinsic::Memset;
  u64 chunk = std::max(traits.registerBits, traits.vectorBits) / 8;
  if (const u8 alignLog2 = std::min(to.alignLog2, from.alignLog2); alignLog2 < traits.sufficientAlignLog2) {
    chunk = std::min(chunk, u64{1} << alignLog2);
  }
  const u64 bytes = isSmallConstant(f_.def(size)) ? f_.facts(size).ones : ~u64{0};
  if (bytes > kMaxInlineChunks * chunk) {
    if (traits.isGpu || ir::isSegment(to.space) || ir::isSegment(from.space))
      return transferInLoop(id, to, from, size);
    if (!traits.hasCLibrary) {
      const Value end = f_.add(to.address, f_.resize(size, f_.typeOf(to.address)));
      f_.callRoutine(library::support(cat("bytes.", info(id).spelling)), ir::kVoid,
                     std::array{to.address, from.address, end});
      return;
    }
    f_.callRoutine(library::support(info(id).spelling), ir::kVoid,
                   std::array{to.address, from.address, f_.resize(size, ir::kI64)});
    return;
  }

  std::vector<std::pair<Value, u64>> pending;
  for (u64 offset = 0; offset < bytes; offset += chunk) {
    // Where alignment is no concern, one access that overlaps the last can finish the job.
    if (const u64 rest = bytes - offset; rest < chunk) {
      const bool overlaps = traits.sufficientAlignLog2 == 0 && offset != 0;
      chunk = overlaps ? std::bit_ceil(rest) : std::bit_floor(rest);
      offset = std::min(offset, bytes - chunk);
    }
    const Type type =
        chunk * 8 > traits.registerBits ? Type::vector(ir::kI8, chunk) : Type::integer(chunk * 8);
    const Value data = !isSet            ? f_.load(type, from.plus(offset))
                       : type.isVector() ? f_.splat(type, from.address)
                                         : f_.mul(f_.resize(from.address, type), ~u64{0} / 255);
    if (id == ir::Intrinsic::Memmove) {
      pending.emplace_back(data, offset);
    } else {
      f_.store(data, to.plus(offset));
    }
  }
  for (const auto& [data, offset] : pending) f_.store(data, to.plus(offset));
}

void Lowering::transferInLoop(ir::Intrinsic id, const Access& to, const Access& from, Value size) {
  ir::Builder& builder = f_.builder();
  const u8 unitLog2 = std::min<int>({to.alignLog2, from.alignLog2, std::countr_one(f_.facts(size).zeros), 2});
  const Type unit = Type::integer(8 << unitLog2);
  const Value bytes = f_.resize(size, ir::kI32);
  Value first = f_.constant(ir::kI32, 0);
  Value end = bytes;
  Value step = f_.constant(ir::kI32, 1 << unitLog2);
  // A generic pointer can overlap one of any space, so the two are ordered as generic ones.
  const bool hasGeneric = f_.traits().isGpu && (to.space == 0 || from.space == 0);
  const auto ordered = [&](const Access& access) {
    if (!hasGeneric || access.space == 0) return access.address;
    return f_.emit({.op = Op::AddrSpaceCast,
                    .type = f_.traits().addressType(),
                    .args = {access.address},
                    .imm = access.space});
  };
  if (id == ir::Intrinsic::Memmove && (hasGeneric || f_.typeOf(to.address) == f_.typeOf(from.address))) {
    const Value destination = ordered(to);
    const Value backwards = f_.icmp(Cond::Ugt, destination, ordered(from));
    first = f_.select(backwards, f_.sub(bytes, step), first);
    end = f_.select(backwards, f_.neg(step), end);
    step = f_.select(backwards, f_.neg(step), step);
  }
  Value data =
      id == ir::Intrinsic::Memset ? f_.mul(f_.resize(from.address, unit), ~u64{0} / 255) : ir::kNoValue;

  const BlockId before = builder.currentBlock();
  const BlockId loop = builder.addBlock();
  const BlockId after = builder.addBlock();
  builder.condBr(f_.icmp(Cond::Ne, bytes, 0), loop, after);
  builder.setBlock(loop);
  const Value offset = f_.phi(ir::kI32);
  const auto advanced = [&](Access access) {
    access.address = f_.add(access.address, f_.resize(offset, f_.typeOf(access.address)));
    access.alignLog2 = unitLog2;
    return access;
  };
  if (data == ir::kNoValue) data = f_.load(unit, advanced(from));
  f_.store(data, advanced(to));
  const Value next = f_.add(offset, step);
  builder.condBr(f_.icmp(Cond::Ne, next, end), loop, after);
  builder.setIncoming(offset, std::array{first, next}, std::array{before, loop});
  builder.setBlock(after);
}

}  // namespace lockstep::isel::lower
