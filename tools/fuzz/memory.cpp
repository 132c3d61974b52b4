#include "tools/fuzz/expressions.h"

namespace lockstep::fuzz {
namespace {

constexpr unsigned kLargestAccess = Region::kBytes / 2;

/// A type that has no padding, which would be undefined when it is read as another.
Type storedType(Writer& out) {
  const Type type = out.oneIn(3) ? Type::integer(out.pick({8, 16, 32})) : out.anyType();
  if (type.totalBits() % 8 == 0 && type.totalBits() <= 8 * kLargestAccess) return type;
  return Type::integer(std::min<u64>(alignUp(type.bits(), 8), 64));
}

Named address(Writer& out, const Region& region, unsigned alignment) {
  const Named index = out.bounded(ir::kI32, kLargestAccess / alignment);
  return out.emit(region.start.type, "getelementptr ", out.oneIn(2) ? "inbounds " : "", 'i', 8 * alignment,
                  ", ", region.start.typed(), ", ", index.typed());
}

unsigned alignmentFor(Writer& out, Type type) {
  const unsigned natural = std::min(std::bit_floor(type.totalBits() / 8), 8U);
  return out.oneIn(3) ? out.pick({1U, 2U, 4U}) : natural;
}

}  // namespace

Named load(Writer& out, const Region& region) {
  const Type type = storedType(out);
  const unsigned alignment = alignmentFor(out, type);
  const Named place = address(out, region, alignment);
  return out.emit(type, out.oneIn(8) ? "load volatile " : "load ", spell(type), ", ", place.typed(),
                  ", align ", alignment);
}

Named access(Writer& out, const Region& region) {
  if (!region.isWritable || out.oneIn(2)) return load(out, region);
  if (out.oneIn(6)) {
    const std::string space = cat(".p", region.start.type.addressSpace());
    const bool fills = out.oneIn(2);
    out.call(ir::kVoid, cat(fills ? "llvm.memset" : "llvm.memmove", space, fills ? "" : space, ".i32"),
             {address(out, region, 1),
              fills ? out.operand(ir::kI8) : address(out, region, 1),
              Writer::number(ir::kI32, 1 + out.below(kLargestAccess)),
              {ir::kI1, "false"}});
    return {};
  }
  // A computed NaN's bits are unspecified, so loading them back would test nothing.
  Type type = storedType(out);
  type = type.withIntBits(type.bits());
  const unsigned alignment = alignmentFor(out, type);
  const std::array operands{out.operand(type), address(out, region, alignment)};
  out.line(out.oneIn(8) ? "store volatile " : "store ", operands[0].typed(), ", ", operands[1].typed(),
           ", align ", alignment);
  return {};
}

Named atomic(Writer& out, const Region& region) {
  if (!region.isWritable || !region.takesAtomics) return access(out, region);
  const bool hasWide = out.isFor({Dialect::X86, Dialect::Gcn});
  const Type type = Type::integer(out.pick({8, 16, 32, hasWide ? 64 : 32}));
  const std::array operands{address(out, region, type.bits() / 8), out.operand(type)};
  const char* ordering = out.pick({"monotonic", "seq_cst"});
  if (!out.oneIn(5)) {
    const char* op =
        out.pick({"xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin"});
    return out.emit(type, "atomicrmw ", op, ' ', operands[0].typed(), ", ", operands[1].typed(), ' ',
                    ordering);
  }
  const Named expected =
      out.oneIn(2) ? out.operand(type) : out.emit(type, "load ", spell(type), ", ", operands[0].typed());
  const Named pair = out.emit(type, "cmpxchg ", operands[0].typed(), ", ", expected.typed(), ", ",
                              operands[1].typed(), ' ', ordering, " monotonic");
  const u64 member = out.below(2);
  return out.emit(member == 0 ? type : ir::kI1, "extractvalue { ", spell(type), ", i1 } ", pair.name, ", ",
                  member);
}

}  // namespace lockstep::fuzz
