// An alloca is replaced if all its uses are accesses at constant offsets. Their bounds divide it into cells,
// and each cell becomes a variable. An access that spans cells, or lies within one, is put together from
// their parts. Variables that are copied to each other share their bounds, so that a copy moves whole cells.
#include <algorithm>

#include "jit/opt/analysis/aliasing.h"
#include "jit/opt/graph/combine.h"
#include "jit/opt/graph/variables.h"
#include "jit/opt/scalar/cells.h"
#include "jit/opt/scalar/passes.h"

namespace lockstep::opt {
namespace {

constexpr std::size_t kMaxSlices = 128;
constexpr u64 kMaxAccessBytes = 256;
/// An alloca's address may be kept in another, which must be replaced first.
constexpr int kMaxRounds = 6;

class ScalarReplacement {
 public:
  explicit ScalarReplacement(Graph& graph) : g_(graph), f_(graph.f) {}

  bool run() {
    collect();
    shareSlices();
    bool changed = false;
    for (Aggregate& it : aggregates_) {
      if (it.escapes) continue;
      changed = true;
      it.slices = chooseCells(g_.context, it.slices);
      for (std::size_t i = 0; i < it.slices.size(); ++i)
        it.firstVariable = variables_.add(it.slices[i].type) - i;
    }
    if (!changed) return false;
    for (const Value access : accesses_) rewrite(access);
    for (const Value pointer : pointers_) {
      if (isReplaced(pointer)) g_.remove(pointer);
    }
    variables_.finish();
    return true;
  }

  bool hasFreedAddresses() const { return hasFreedAddresses_; }

 private:
  struct Aggregate {
    u64 size = 0;
    bool escapes = false;
    std::vector<Slice> slices;  // First its accesses, and then its cells.
    std::vector<Value> copies;  // To or from another of these.
    u32 firstVariable = 0;
  };
  struct Place {
    u32 aggregate = kNone;
    u64 offset = 0;
  };

  Place placeOf(Value pointer) const {
    return index(pointer) < places_.size() ? places_[index(pointer)] : Place();
  }
  bool isReplaced(Value pointer) const {
    return placeOf(pointer).aggregate != kNone && !aggregates_[placeOf(pointer).aggregate].escapes;
  }
  Type accessedType(const Inst& access) const {
    return access.op == Op::Load ? access.type : g_.typeOf(access.args[1]);
  }

  void collect() {
    std::vector<Value> phis;
    for (const BlockId block : g_.order()) {
      for (const Value value : g_.insts(block)) {
        const Inst& inst = g_[value];
        if (inst.op == Op::Phi) {
          if (inst.type.isPointer()) phis.push_back(value);
        } else if (inst.op == Op::Alloca) {
          addAggregate(value);
        } else if (!places_.empty()) {
          noteUses(value, inst);
        }
      }
    }
    for (const Value phi : phis) {
      for (const Value input : g_.operands(phi)) escape(input);
    }
  }

  void addAggregate(Value alloca) {
    const std::optional<u64> size = sizeOfAlloca(g_, alloca);
    if (!size) return;
    places_.resize(g_.valueCount());
    places_[index(alloca)] = {static_cast<u32>(aggregates_.size())};
    pointers_.push_back(alloca);
    aggregates_.push_back({*size});
  }

  void escape(Value pointer) {
    if (placeOf(pointer).aggregate != kNone) aggregates_[placeOf(pointer).aggregate].escapes = true;
  }

  void noteUses(Value value, const Inst& inst) {
    const std::span<const Value> operands = g_.operands(value);
    if (std::ranges::all_of(operands, [&](Value it) { return placeOf(it).aggregate == kNone; })) return;
    if (inst.op == Op::Add && g_[operands[1]].op == Op::Const) {
      const Place base = placeOf(operands[0]);
      places_[index(value)] = {base.aggregate, base.offset + g_[operands[1]].constant()};
      return pointers_.push_back(value);
    }
    if (isPlainAccess(inst) && !accessedType(inst).isAggregate()) {
      if (inst.op == Op::Store) escape(operands[1]);
      addSlice(placeOf(operands[0]), g_.context.layout.storeSize(accessedType(inst)), accessedType(inst));
    } else if (isTransfer(g_, value) && isSmallConstant(g_[operands[2]])) {
      const std::array ends{placeOf(operands[0]), placeOf(operands[1])};
      for (const Place& end : ends) {
        addSlice(end, f_.facts(operands[2]).ones, ir::kVoid);
        if (ends[0].aggregate != kNone && ends[1].aggregate != kNone)
          aggregates_[end.aggregate].copies.push_back(value);
      }
    } else {
      for (const Value operand : operands) escape(operand);
      return;
    }
    accesses_.push_back(value);
  }

  /// Whether the slice is new.
  bool addSlice(Place place, u64 size, Type type) {
    if (place.aggregate == kNone || size == 0) return false;
    Aggregate& it = aggregates_[place.aggregate];
    const Slice slice{static_cast<u32>(place.offset), static_cast<u32>(size), type};
    it.escapes =
        it.escapes || size > kMaxAccessBytes || place.offset > it.size || size > it.size - place.offset;
    if (it.escapes || std::ranges::find(it.slices, slice) != it.slices.end()) return false;
    it.slices.push_back(slice);
    it.escapes = it.slices.size() > kMaxSlices;
    return true;
  }

  void shareSlices() {
    std::vector<std::pair<u32, u32>> work;  // An aggregate, and one of its slices.
    for (u32 i = 0; i < aggregates_.size(); ++i) {
      for (u32 k = 0; !aggregates_[i].copies.empty() && k < aggregates_[i].slices.size(); ++k)
        work.emplace_back(i, k);
    }
    while (!work.empty()) {
      const auto [aggregate, position] = work.back();
      work.pop_back();
      const Slice slice = aggregates_[aggregate].slices[position];
      for (const Value copy : aggregates_[aggregate].copies) {
        const std::span<const Value> operands = g_.operands(copy);
        const bool isTarget = placeOf(operands[0]).aggregate == aggregate;
        const Place here = placeOf(operands[isTarget ? 0 : 1]);
        const Place there = placeOf(operands[isTarget ? 1 : 0]);
        const u64 start = std::max<u64>(slice.offset, here.offset);
        const u64 end = std::min<u64>(slice.end(), here.offset + f_.facts(operands[2]).ones);
        if (start < end && addSlice({there.aggregate, start - here.offset + there.offset}, end - start,
                                    end - start == slice.size ? slice.type : ir::kVoid))
          work.emplace_back(there.aggregate, aggregates_[there.aggregate].slices.size() - 1);
      }
    }
  }

  /// Calls `visit` with each cell that overlaps the bytes, its variable, and the overlap.
  template <class Visit>
  void forEachCell(Place place, u32 size, const Visit& visit) {
    const Aggregate& it = aggregates_[place.aggregate];
    for (auto cell = std::ranges::upper_bound(it.slices, place.offset, {}, &Slice::end);
         cell != it.slices.end() && cell->offset < place.offset + size; ++cell) {
      const u32 start = std::max<u32>(cell->offset, place.offset);
      const u32 length = std::min<u32>(cell->end(), place.offset + size) - start;
      visit(*cell, it.firstVariable + (cell - it.slices.begin()),
            Slice{start, length, length == cell->size ? cell->type : Type::integer(8 * length)});
    }
  }

  Slice sliceAt(Place place, Type type) const {
    return {static_cast<u32>(place.offset), static_cast<u32>(g_.context.layout.storeSize(type)), type};
  }

  Value read(Place place, Type type) {
    const Slice wanted = sliceAt(place, type);
    Value result = kNoValue;
    forEachCell(place, wanted.size, [&](const Slice& cell, u32 variable, Slice overlap) {
      if (overlap.size == wanted.size) overlap.type = type;
      const Value part = extractSlice(g_, variables_.read(variable, block_), cell, overlap);
      if (result == kNoValue && overlap.size != wanted.size) result = f_.undef(type);
      result = insertSlice(g_, result, wanted, part, overlap);
    });
    return result;
  }

  void write(Place place, Value value) {
    const Slice given = sliceAt(place, g_.typeOf(value));
    hasFreedAddresses_ = hasFreedAddresses_ || placeOf(value).aggregate != kNone;
    forEachCell(place, given.size, [&](const Slice& cell, u32 variable, Slice overlap) {
      if (overlap.size == given.size) overlap.type = given.type;
      const Value part = extractSlice(g_, value, given, overlap);
      const Value old = overlap.size == cell.size ? kNoValue : variables_.read(variable, block_);
      variables_.write(variable, block_, insertSlice(g_, old, cell, part, overlap));
    });
  }

  void rewrite(Value access) {
    const Inst inst = g_[access];
    const Value address = g_.operands(access)[0];
    if (!isReplaced(address) && (inst.op != Op::Intrinsic || !isReplaced(g_.operands(access)[1]))) return;
    block_ = inst.block;
    g_.moveBefore(access);
    if (inst.op == Op::Load) return g_.replace(access, read(placeOf(address), inst.type));
    inst.op == Op::Store ? write(placeOf(address), g_.resolve(inst.args[1])) : rewriteTransfer(access, inst);
    g_.remove(access);
  }

  void rewriteTransfer(Value transfer, const Inst& inst) {
    const Value target = g_.operands(transfer)[0];
    const Value source = g_.operands(transfer)[1];
    const auto accessOf = [&](Op op, std::size_t end, u32 offset) {
      const u8 alignLog2 = inst.has(ir::kHasAttributes) ? g_.body().attributes(inst)[end + 1].alignLog2 : 0;
      return Inst{.op = op,
                  .alignLog2 = static_cast<u8>(alignLog2 == ir::kNaturalAlign
                                                   ? 0
                                                   : std::min<int>(alignLog2, std::countr_zero(offset))),
                  .args = {g_.offset(g_.resolve(end == 0 ? target : source), offset)}};
    };
    const auto further = [&](Value pointer, u32 offset) {
      return Place{placeOf(pointer).aggregate, placeOf(pointer).offset + offset};
    };
    // All is read before anything is written, as memmove needs.
    const Place guide = placeOf(isReplaced(target) ? target : source);
    std::vector<std::pair<u32, Value>> parts;
    forEachCell(guide, f_.facts(g_.operands(transfer)[2]).ones, [&](const Slice&, u32, const Slice& overlap) {
      const u32 offset = overlap.offset - guide.offset;
      if (intrinsicOf(inst) == ir::Intrinsic::Memset) {
        parts.emplace_back(offset, filled(g_.resolve(source), overlap));
      } else if (isReplaced(source)) {
        parts.emplace_back(offset, read(further(source, offset), overlap.type));
      } else {
        Inst load = accessOf(Op::Load, 1, offset);
        load.type = overlap.type;
        parts.emplace_back(offset, g_.insert(load));
      }
    });
    for (const auto& [offset, part] : parts) {
      if (isReplaced(target)) {
        write(further(target, offset), part);
      } else {
        Inst store = accessOf(Op::Store, 0, offset);
        store.args[1] = part;
        g_.insert(store);
      }
    }
  }

  Value filled(Value byte, const Slice& slice) {
    if (f_.isZero(byte)) return f_.keep({.op = Op::Const, .type = slice.type});
    if (slice.size > 8) return reinterpret(g_, f_.splat(Type::vector(ir::kI8, slice.size), byte), slice.type);
    return reinterpret(g_, f_.mul(f_.resize(byte, Type::integer(8 * slice.size)), ~u64{0} / 255), slice.type);
  }

  Graph& g_;
  Folder& f_;
  Variables variables_{g_};
  std::vector<Aggregate> aggregates_;
  std::vector<Place> places_;  // By value.
  std::vector<Value> pointers_;
  std::vector<Value> accesses_;
  BlockId block_ = 0;
  bool hasFreedAddresses_ = false;
};

}  // namespace

bool replaceScalars(Graph& g) {
  if (g.allocaCount() == 0) return false;
  for (int round = 0; round < kMaxRounds; ++round) {
    ScalarReplacement pass(g);
    if (!pass.run()) return round != 0;
    if (!pass.hasFreedAddresses() || g.allocaCount() == 0) break;
  }
  return true;
}

}  // namespace lockstep::opt
