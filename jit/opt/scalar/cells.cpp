#include "jit/opt/scalar/cells.h"

#include <algorithm>

#include "jit/opt/graph/combine.h"

namespace lockstep::opt {
namespace {

/// A vector of this size stays whole, since it fills a register. A smaller one is how an ABI passes a struct.
constexpr u32 kLeastWholeVector = 16;

/// Where accesses disagree, pointers keep their origins and integers need no moves between registers.
int rankOf(Type type) { return type.isVoid() ? 0 : type.isFloat() ? 1 : type.isInt() ? 2 : 3; }

/// The vector whose lanes are like `part`, if the whole is best seen so.
Type laneView(const Graph& g, const Slice& whole, const Slice& part) {
  const bool fits = whole.type.isVector() && !part.type.isVector() && whole.size % part.size == 0 &&
                    (part.offset - whole.offset) % part.size == 0 &&
                    g.context.layout.data().scalarBits(part.type) == 8 * part.size && isPowerOfTwo(part.size);
  if (!fits) return ir::kVoid;
  return Type::vector(part.type.isPointer() ? Type::integer(8 * part.size) : part.type,
                      whole.size / part.size);
}

unsigned shiftOf(const Graph& g, const Slice& whole, const Slice& part) {
  return 8 * (g.context.layout.data().bigEndian() ? whole.end() - part.end() : part.offset - whole.offset);
}

}  // namespace

std::vector<Slice> chooseCells(const Context& context, std::span<const Slice> accesses) {
  if (accesses.size() == 1 && !accesses[0].type.isVoid()) return {accesses[0]};
  std::vector<u32> cuts;
  for (const Slice& access : accesses) cuts.insert(cuts.end(), {access.offset, access.end()});
  for (const Slice& access : accesses) {
    if (access.type.isVector() && access.size >= kLeastWholeVector)
      std::erase_if(cuts, [&](u32 cut) { return cut > access.offset && cut < access.end(); });
  }
  std::ranges::sort(cuts);
  cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());

  const Legality& legality = context.machine.legality;
  std::vector<Slice> cells;
  for (std::size_t i = 1; i < cuts.size(); ++i) {
    Slice cell{cuts[i - 1], cuts[i] - cuts[i - 1]};
    bool isTouched = false;
    for (const Slice& access : accesses) {
      isTouched = isTouched || (access.offset < cell.end() && cell.offset < access.end());
      const bool isWholeBytes =
          context.layout.data().scalarBits(access.type) * access.type.lanes() == 8 * cell.size;
      if (access.offset != cell.offset || access.size != cell.size || access.type.isVoid()) continue;
      // An i1 would lose the other bits of a byte that is copied.
      const Type type = isWholeBytes || access.type.isFloat() ? access.type : Type::integer(8 * cell.size);
      if (rankOf(type) > rankOf(cell.type)) cell.type = type;
    }
    if (!cell.type.isVoid()) cells.push_back(cell);
    for (u32 offset = cell.offset; isTouched && cell.type.isVoid() && offset < cell.end();
         offset = cells.back().end()) {
      const u32 rest = cell.end() - offset;
      if (rest >= kLeastWholeVector && legality.vectorBits >= 8 * kLeastWholeVector) {
        cells.push_back({offset, kLeastWholeVector, Type::vector(ir::kI64, 2)});
      } else {
        const u32 size =
            std::min({std::bit_floor(rest), legality.registerBits / 8, 1U << std::countr_zero(offset | 8)});
        cells.push_back({offset, size, Type::integer(8 * size)});
      }
    }
  }
  return cells;
}

Value extractSlice(Graph& g, Value value, const Slice& whole, const Slice& part) {
  if (part.size == whole.size) return reinterpret(g, value, part.type);
  if (const Type view = laneView(g, whole, part); !view.isVoid())
    return reinterpret(g, g.f.extract(reinterpret(g, value, view), (part.offset - whole.offset) / part.size),
                       part.type);
  const Value shifted =
      g.f.lshr(reinterpret(g, value, Type::integer(8 * whole.size)), shiftOf(g, whole, part));
  return reinterpret(g, g.f.resize(shifted, Type::integer(8 * part.size)), part.type);
}

Value insertSlice(Graph& g, Value value, const Slice& whole, Value member, const Slice& part) {
  Folder& f = g.f;
  if (part.size == whole.size) return reinterpret(g, member, whole.type);
  if (const Type view = laneView(g, whole, part); !view.isVoid()) {
    const Value lanes = reinterpret(g, value, view);
    const u32 lane = (part.offset - whole.offset) / part.size;
    return reinterpret(g, f.insert(lanes, reinterpret(g, member, view.element()), lane), whole.type);
  }
  const Type type = Type::integer(8 * whole.size);
  const unsigned shift = shiftOf(g, whole, part);
  const Value placed = f.shl(f.resize(reinterpret(g, member, Type::integer(8 * part.size)), type), shift);
  const Value hole = f.bitNot(f.shl(f.lowBits(type, 8 * part.size), shift));
  return reinterpret(g, f.bitOr(f.bitAnd(reinterpret(g, value, type), hole), placed), whole.type);
}

}  // namespace lockstep::opt
