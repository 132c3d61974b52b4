#include "isel/lower/memory.h"

#include <algorithm>

#include "isel/gpu/local_memory.h"
#include "jit/opt/pointers.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::isel::lower {
namespace {

/// The integer that stands in memory for a value that is not a whole number of bytes in each lane.
Type paddedType(Type type) {
  if (type.totalBits() > ir::kMaxIntegerBits) unsupported(cat("the type ", ir::spell(type), " in memory"));
  return Type::integer(alignUp(type.totalBits(), 8));
}

Value loadLeaf(Folder& f, Type type, const Access& access) {
  if (type.bits() % 8 == 0) return f.load(type, access);
  return f.bitcast(f.resize(f.load(paddedType(type), access), Type::integer(type.totalBits())), type);
}

void storeLeaf(Folder& f, Value value, const Access& access) {
  const Type type = f.typeOf(value);
  if (type.bits() % 8 != 0) {
    const Type padded = paddedType(type);
    value = f.resize(f.bitcast(value, Type::integer(type.totalBits())), padded);
  }
  f.store(value, access);
}

}  // namespace

Value newSlot(Context& c, Type type, u64 count, u8 alignLog2, unsigned space) {
  Folder& f = c.folder();
  const u64 size = c.layout.allocSize(type);
  if (size != 0 && count > kMaxFrameBytes / size)
    unsupported(cat("a frame of more than ", kMaxFrameBytes, " bytes (the limit on stack size)"));
  if (alignLog2 == ir::kNaturalAlign) alignLog2 = floorLog2(c.layout.alignment(type));
  const u8 stackAlignLog2 = f.legality().stackAlignLog2;
  if (alignLog2 <= stackAlignLog2) return f.addSlot({size * count, alignLog2, static_cast<u8>(space)});
  const u64 slack = (u64{1} << alignLog2) - (u64{1} << stackAlignLog2);
  const Value slot = f.addSlot({size * count + slack, stackAlignLog2, static_cast<u8>(space)});
  return f.bitAnd(f.add(slot, slack), ~lowMask(alignLog2));
}

Value lowerAlloca(Context& c, const Inst& inst) {
  Folder& f = c.folder();
  const Value count = c.get(inst.args[0]);
  if (isSmallConstant(f.def(count)) && !(c.mayRepeat() && escapes(c.source(), inst)))
    return newSlot(c, inst.immType(), f.facts(count).ones, inst.alignLog2, inst.type.addressSpace());
  const Type address = c.lowered(inst.type);
  if (!f.legality().keeps(Op::StackAlloc, address)) unsupported("dynamic alloca");
  const u64 natural = u64{1} << f.legality().stackAlignLog2;
  const u64 alignment =
      std::max(natural, inst.alignLog2 != ir::kNaturalAlign ? u64{1} << inst.alignLog2
                                                            : c.layout.alignment(inst.immType()));
  const Value bytes = f.mul(f.resize(count, address), c.layout.allocSize(inst.immType()));
  const Value start = f.keep(
      {.op = Op::StackAlloc, .type = address, .args = {f.bitAnd(f.add(bytes, alignment - 1), -natural)}});
  return alignment == natural ? start : f.bitAnd(f.add(start, alignment - natural), -alignment);
}

Value pin(Folder& f, Value value) {
  const Type type = f.typeOf(value);
  if (f.legality().isLegal(type) && f.legality().keeps(Op::Pin, type))
    return f.keep({.op = Op::Pin, .type = type, .args = {value}});
  const u8 alignLog2 = f.legality().stackAlignLog2;
  const u8 space = environmentOf(f).hasSeparateMemories ? kPrivateSpace : 0;
  const Access slot{f.addSlot({divideUp(type.totalBits(), 8), alignLog2, space}), 0, alignLog2, space,
                    ir::kVolatile};
  storeLeaf(f, value, slot);
  return loadLeaf(f, type, slot);
}

void loadValue(Context& c, Value value, Type type, const Access& access) {
  Folder& f = c.folder();
  if (!type.isAggregate()) return c.define(value, loadLeaf(f, c.lowered(type), access));
  Values loaded;
  for (const Leaf& leaf : c.leavesOf(type))
    loaded.push_back(loadLeaf(f, leaf.type, access.plus(leaf.offset)));
  c.define(value, loaded);
}

void storeValue(Context& c, Value value, const Access& access) {
  Folder& f = c.folder();
  if (!c.source().typeOf(value).isAggregate()) return storeLeaf(f, c.get(value), access);
  const std::vector<Leaf> leaves = c.leavesOf(c.source().typeOf(value));
  for (std::size_t i = 0; i < leaves.size(); ++i)
    storeLeaf(f, c.parts(value)[i], access.plus(leaves[i].offset));
}

}  // namespace lockstep::isel::lower
