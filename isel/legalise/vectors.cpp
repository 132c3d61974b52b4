// A vector's parts are of one type: the widest legal vector of its elements if its length is a power of two,
// and otherwise its scalars. An instruction works in the largest chunks that suit its operands and its
// result, cutting and joining parts as needed.
#include <algorithm>
#include <numeric>

#include "isel/legalise/legalise.h"

namespace lockstep::isel {
namespace {

class VectorSplitter : public opt::Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  Type partType(Type type) const {
    if (!type.isVector() || f_.legality().isLegal(type)) return type;
    const bool splits =
        type.lanes() > 1 && isPowerOfTwo(type.lanes()) && f_.legality().isLegal(type.withLanes(2));
    return splits ? type.withLanes(f_.legality().vectorBits / type.bits()) : type.element();
  }

  void splitType(Type type, std::vector<Type>& parts) override {
    parts.insert(parts.end(), type.lanes() / partType(type).lanes(), partType(type));
  }

  bool isSplit(Value value) const { return partType(source().typeOf(value)) != source().typeOf(value); }
  unsigned partLanes(Value value) const { return partType(source().typeOf(value)).lanes(); }

  Value partOf(Value value, unsigned position) { return member(value, position, 1).first; }

  /// `count` lanes from `first` on, within one part. One lane comes as a scalar.
  Value chunk(Value value, unsigned first, unsigned count) {
    if (!source().typeOf(value).isVector()) return get(value);
    const unsigned lanes = partLanes(value);
    const Value part = partOf(value, first / lanes);
    if (count == lanes) return part;
    return count == 1 ? f_.extract(part, first % lanes) : f_.slice(part, first % lanes, count);
  }

  Values scalars(Value value) {
    Values lanes(source().typeOf(value).lanes());
    for (unsigned i = 0; i < lanes.size(); ++i) lanes[i] = chunk(value, i, 1);
    return lanes;
  }

  /// Defines `value` from equal chunks that are no larger than its parts.
  void join(Value value, Values chunks) {
    const Type part = partType(source().typeOf(value));
    while (f_.typeOf(chunks[0]) != part) {
      const bool areScalars = !f_.typeOf(chunks[0]).isVector();
      const std::size_t group = areScalars ? part.lanes() : 2;
      for (std::size_t i = 0; i < chunks.size(); i += group) {
        chunks[i / group] = areScalars ? f_.vector(part, std::span(chunks).subspan(i, group))
                                       : f_.concat(chunks[i], chunks[i + 1]);
      }
      chunks.resize(chunks.size() / group);
    }
    define(value, chunks);
  }

  void splitLanewise(Value value, const Inst& inst) {
    const std::span<const Value> operands = source().operands(inst);
    unsigned step = partLanes(value);
    for (const Value operand : operands)
      step = source().typeOf(operand).isVector() ? std::min(step, partLanes(operand)) : step;
    Inst piece = inst;
    piece.block = kNone;
    piece.type = inst.type.withLanes(step);
    Values chunks;
    for (unsigned first = 0; first < inst.type.lanes(); first += step) {
      for (std::size_t i = 0; i < operands.size(); ++i) piece.args[i] = chunk(operands[i], first, step);
      chunks.push_back(step == 1 ? applyToLane(f_, piece, piece.args) : f_.emit(piece));
    }
    join(value, chunks);
  }

  /// Counts through the parts of both operands.
  Value sourceOf(const Inst& shuffle, unsigned position) {
    const unsigned count = listOf(shuffle.args[0]).count;
    return partOf(shuffle.args[position / count], position % count);
  }

  void splitShuffle(Value value, const Inst& inst) {
    const std::span<const i32> mask = source().shuffleMask(inst);
    const i32 inLanes = partLanes(inst.args[0]);
    const unsigned outLanes = partLanes(value);
    Values chunks;
    if (inLanes == 1 || outLanes == 1) {
      for (const i32 lane : mask) {
        const Value part = lane < 0 ? f_.undef(inst.type.element()) : sourceOf(inst, lane / inLanes);
        chunks.push_back(lane < 0 || inLanes == 1 ? part : f_.extract(part, lane % inLanes));
      }
      return join(value, chunks);
    }
    for (unsigned first = 0; first < mask.size(); first += outLanes)
      chunks.push_back(gather(inst, mask.subspan(first, outLanes)));
    define(value, chunks);
  }

  /// One part of a shuffle: takes from two sources at a time, and blends what they give.
  Value gather(const Inst& shuffle, std::span<const i32> mask) {
    const Type sourceType = partType(source().typeOf(shuffle.args[0]));
    const i32 width = sourceType.lanes();
    std::vector<i32> used;
    for (const i32 lane : mask) {
      if (lane >= 0 && std::ranges::count(used, lane / width) == 0) used.push_back(lane / width);
    }
    Value result = f_.undef(sourceType.withLanes(mask.size()));
    std::vector<i32> take(mask.size());
    std::vector<i32> blend(mask.size());
    for (std::size_t i = 0; i < used.size(); i += 2) {
      const i32 first = used[i];
      const i32 second = used[std::min(i + 1, used.size() - 1)];
      for (i32 lane = 0; lane < std::ssize(mask); ++lane) {
        const i32 part = mask[lane] < 0 ? -1 : mask[lane] / width;
        take[lane] = part == first ? mask[lane] % width : part == second ? width + mask[lane] % width : -1;
        blend[lane] = take[lane] < 0 ? lane : lane + mask.size();
      }
      const std::array pair{sourceOf(shuffle, first), sourceOf(shuffle, second)};
      result = f_.shuffle(result, f_.shuffle(pair[0], pair[1], take), blend);
    }
    return result;
  }

  void splitElementAccess(Value value, const Inst& inst) {
    const Value vector = inst.args[0];
    const Value lane = get(source().operands(inst).back());
    const unsigned lanes = partLanes(vector);
    const Value element = inst.op == Op::InsertElement ? get(inst.args[1]) : ir::kNoValue;
    const Value which = f_.lshr(lane, floorLog2(lanes));
    const Value within = f_.bitAnd(lane, lanes - 1);
    const auto extracted = [&](Value part) {
      return lanes == 1 ? part : f_.emit({.op = inst.op, .type = inst.type, .args = {part, within}});
    };
    const auto changed = [&](Value part) {
      return lanes == 1 ? element
                        : f_.emit({.op = inst.op, .type = f_.typeOf(part), .args = {part, element, within}});
    };
    if (f_.def(which).op == Op::Const && static_cast<u64>(f_.def(which).constant()) < listOf(vector).count) {
      const u32 position = f_.def(which).constant();
      const Value part = partOf(vector, position);
      return inst.op == Op::ExtractElement ? define(value, extracted(part))
                                           : define(value, withMember(vector, position, {changed(part), 1}));
    }
    Values made = copyParts(vector);
    if (inst.op == Op::ExtractElement) {
      Value part = made[0];
      for (std::size_t i = 1; i < made.size(); ++i)
        part = f_.select(f_.icmp(Cond::Eq, which, i), made[i], part);
      return define(value, extracted(part));
    }
    for (std::size_t i = 0; i < made.size(); ++i) {
      const Value isHere = f_.icmp(Cond::Eq, which, i);
      if (!f_.isZero(isHere)) made[i] = f_.select(isHere, changed(made[i]), made[i]);
    }
    define(value, made);
  }

  void splitAccess(Value value, const Inst& inst) {
    const Type type = inst.op == Op::Load ? inst.type : source().typeOf(inst.args[1]);
    const Type part = partType(type);
    const opt::Access whole = opt::accessOf(inst, get(inst.args[0]));
    Values loaded;
    for (unsigned i = 0; i < type.lanes() / part.lanes(); ++i) {
      const opt::Access access = whole.plus(i * part.totalBits() / 8);
      loaded.push_back(inst.op == Op::Load ? f_.load(part, access)
                                           : f_.store(parts(inst.args[1])[i], access));
    }
    define(value, loaded);
  }

  void splitBitcast(Value value, const Inst& inst) {
    const Type part = partType(inst.type);
    if (partType(source().typeOf(inst.args[0])).totalBits() != part.totalBits()) {
      return join(value, regroup(f_, scalars(inst.args[0]), inst.type.element()));
    }
    Values made = copyParts(inst.args[0]);
    for (Value& piece : made) piece = f_.bitcast(piece, part);
    define(value, made);
  }

  Value splitReduction(const Inst& inst) {
    const Values pieces = copyParts(inst.args[0]);
    const unsigned lanes = partLanes(inst.args[0]);
    if (inst.op == Op::SignBits) {
      Value bits = f_.constant(inst.type, 0);
      for (std::size_t i = 0; i < pieces.size(); ++i) {
        const Value signs = lanes == 1 ? f_.resize(f_.icmp(Cond::Slt, pieces[i], 0), inst.type)
                                       : f_.cast(inst.op, inst.type, pieces[i]);
        bits = f_.bitOr(bits, f_.shl(signs, i * lanes));
      }
      return bits;
    }
    const Value combined =
        std::accumulate(pieces.begin() + 1, pieces.end(), pieces[0],
                        [&](Value a, Value b) { return f_.binary(static_cast<Op>(inst.aux), a, b); });
    return lanes == 1 ? combined
                      : f_.emit({.op = inst.op, .aux = inst.aux, .type = inst.type, .args = {combined}});
  }

  void visit(Value value, const Inst& inst) override {
    if (!isSplit(value) &&
        std::ranges::none_of(source().operands(inst), [&](Value v) { return isSplit(v); })) {
      return Rewriter::visit(value, inst);
    }
    if (hasTrait(inst.op, ir::kLanewise)) return splitLanewise(value, inst);
    Values made;
    switch (inst.op) {
      case Op::Const:
        made.assign(inst.type.lanes() / partLanes(value), f_.constant(partType(inst.type), inst.constant()));
        return define(value, made);
      case Op::Aggregate:
        for (const Value lane : source().operands(inst)) made.push_back(get(lane));
        return join(value, made);
      case Op::Shuffle: return splitShuffle(value, inst);
      case Op::ExtractElement:
      case Op::InsertElement: return splitElementAccess(value, inst);
      case Op::Load:
      case Op::Store: return splitAccess(value, inst);
      case Op::Bitcast: return splitBitcast(value, inst);
      case Op::Reduce:
      case Op::SignBits: return define(value, splitReduction(inst));
      default: return Rewriter::visit(value, inst);
    }
  }
};

}  // namespace

unsigned splitVectors(Folder& folder, const ir::Function& from, ir::Function& to) {
  return VectorSplitter(folder).run(from, to);
}

}  // namespace lockstep::isel
