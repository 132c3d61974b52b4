// A matrix product goes block by block. The factors and the accumulators are unpacked from the lanes into
// plain arrays of floats, summed in the hardware's order, and packed again. Floats hold every element but
// doubles, which take a way of their own, and integers, whose sums of products join the accumulator last.
#include <cfloat>
#include <cstring>

#include "sim/wave/gcn/small_floats.h"
#include "sim/wave/gcn/step.h"
#include "sim/wave/gcn/summation.h"

namespace lockstep::sim::wave::gcn {
namespace {

using isa::MatrixLayout;
using isa::Summation;

constexpr unsigned kMaxSize = 32;
constexpr unsigned kMaxDepth = 64;
/// Columns are handled in runs of so many. A smaller block is padded with zeros.
constexpr unsigned kRun = 16;

struct alignas(64) Line : std::array<float, kMaxSize> {};

/// By depth: the columns of A, or the rows of B.
struct Lines {
  Factor at(unsigned k, unsigned i) const { return {values[k][i], units[k][i]}; }

  std::array<Line, kMaxDepth> values;
  std::array<Line, kMaxDepth> units;
};

struct Block {
  Lines a;
  Lines b;
  std::array<Line, kMaxSize> sums;
  std::array<std::array<u8, kMaxDepth>, kMaxSize>
      picks;  ///< If sparse, the row of B that meets each element of A.
  unsigned size;
  unsigned depth;  ///< Of A.
  unsigned firstRow;
  unsigned rowStep;
  float most;  ///< What an overflow becomes.
  bool isSparse;
};

template <class Sum>
void accumulate(Block& block) {
  constexpr unsigned kTerms = Sum::kTerms;
  for (unsigned k = 0; k < block.depth; k += kTerms) {
    for (unsigned i = block.firstRow; i < block.size; i += block.rowStep) {
      Factors<kTerms> a;
      std::array<std::size_t, kTerms> rows;
#pragma GCC unroll 16
      for (unsigned t = 0; t < kTerms; ++t) {
        a[t] = block.a.at(k + t, i);
        rows[t] = block.isSparse ? block.picks[i][k + t] : k + t;
      }
      for (std::size_t first = 0; first < block.size; first += kRun) {
        float* __restrict sums = &block.sums[i][first];
#ifndef __clang__
#pragma GCC ivdep
#endif
        for (std::size_t j = 0; j < kRun; ++j) {
          Factors<kTerms> b;
#pragma GCC unroll 16
          for (unsigned t = 0; t < kTerms; ++t)
            b[t] = {block.b.values[rows[t]][first + j], block.b.units[rows[t]][first + j]};
          if constexpr (requires { Sum::add(0, a, b, block.most); }) {
            sums[j] = Sum::add(sums[j], a, b, block.most);
          } else {
            sums[j] = Sum::add(sums[j], a, b);
          }
        }
      }
    }
  }
}

using Accumulator = void (*)(Block&);

/// What a block's numbers allow.
enum class Range : u8 { Tame, Finite, Any };

template <class Narrow, class Wide, Specials kSpecials = Specials::RdnaHalves>
Accumulator byRange(Range range) {
  if (range == Range::Any) return accumulate<Checked<Wide, kSpecials>>;
  return range == Range::Tame ? kVectorised<&accumulate<Narrow>> : kVectorised<&accumulate<Wide>>;
}

template <template <class, Element> class Sum>
Accumulator byResult(Element result, Range range) {
  using enum Element;
  if (result == F16) return byRange<Sum<double, F16>, Sum<double, F16>>(range);
  if (result == Bf16) return byRange<Sum<double, Bf16>, Sum<double, Bf16>>(range);
  return byRange<Sum<float, F32>, Sum<double, F32>>(range);
}

template <class Real, Element kResult>
using Fours = AlignedFours<Real, kResult>;
template <class Real>
using FoursOfBytes = AlignedFours<Real, Element::F32, 8, 4>;

template <unsigned kCount>
Accumulator eights(Range range) {
  return byRange<AlignedEights<float, kCount>, AlignedEights<double, kCount>, Specials::Cdna>(range);
}

Accumulator accumulatorOf(const isa::Row& row, Summation summation, Range range) {
  const isa::MatrixShape& shape = row.matrix;
  // The first bfloat products have two elements in a lane, and sum those.
  const bool hasPairs = shape.depth * shape.size * shape.blocks == 2 * kLanes;
  switch (row.has(isa::kSumsFloats) ? summation : Summation::Unknown) {
    case Summation::Unknown: break;
    case Summation::Pairwise:
      return hasPairs ? kVectorised<&accumulate<Pairwise<2, false>>>
                      : kVectorised<&accumulate<Pairwise<4, false>>>;
    case Summation::PairwiseFlushed:
      return hasPairs ? kVectorised<&accumulate<Pairwise<2, true>>>
                      : kVectorised<&accumulate<Pairwise<4, true>>>;
    case Summation::AlignedEights:
      if (isa::bitsOf(shape.a) == 8) return eights<16>(range);
      return shape.a == Element::Xf32 || shape.depth == 4 ? eights<4>(range) : eights<8>(range);
    case Summation::AlignedTwos: return byResult<AlignedTwos>(shape.result, range);
    case Summation::AlignedFours:
      if (isa::bitsOf(shape.a) == 8)
        return byRange<FoursOfBytes<float>, FoursOfBytes<double>, Specials::RdnaBytes>(range);
      return byResult<Fours>(shape.result, range);
  }
  return kVectorised<&accumulate<Chained>>;
}

/// How the bits of an element become a float.
struct Reading {
  enum class Kind : u8 { Small, HighBits, Integer };

  Kind kind = Kind::HighBits;
  SmallFormat format = kHalfFormat;
  u32 bits = 32;
  u32 sign = 0;        ///< Of an integer, if it has one.
  u32 kept = ~u32{0};  ///< Of the float.
  float flushesBelow = 0;
  float smallestNormal = 0x1p-126F;
};

Reading readingOf(Element element, const isa::InstructionSet& set) {
  Reading how{.bits = isa::bitsOf(element)};
  switch (element) {
    case Element::I4:
    case Element::I8: how.kind = Reading::Kind::Integer; break;
    case Element::Fp8:
    case Element::Bf8: how.format = byteFormat(element, set.hasOcpBytes); [[fallthrough]];
    case Element::F16:
      how.kind = Reading::Kind::Small;
      how.smallestNormal = how.format.smallestNormal();
      break;
    case Element::Xf32: how.kept = ~u32{0} << 13; break;
    case Element::Bf16:
    case Element::I32:
    case Element::F32:
    case Element::F64: break;
  }
  return how;
}

/// One for each column of a run. Joining them only at the end keeps the loops in vectors.
using Largest = std::array<u32, kRun>;

/// Reads one element from each of `count` lanes, and raises `largest` to the bits of their magnitudes.
[[gnu::always_inline]] inline void unpack(float* __restrict to, const u32* __restrict lanes, unsigned count,
                                          unsigned shift, const Reading how, u32 flipped,
                                          Largest& __restrict largest) {
  const u32 least = bitsOf(how.flushesBelow);
  const auto each = [&](auto widen) {
    for (std::size_t first = 0; first < count; first += kRun) {
      for (std::size_t j = 0; j < kRun; ++j) {
        const u32 read = (bitsOf(widen(lanes[first + j] >> shift)) & how.kept) ^ flipped;
        const u32 bits = read & -u32{kLaneNumbers[j] < count};
        const u32 magnitude = bits & Format<float>::kMagnitude;
        to[first + j] = fromBits<float>(bits ^ (magnitude & -u32{magnitude < least}));
        largest[j] = std::max(u32{largest[j]}, magnitude);
      }
    }
  };
  const u32 mask = lowMask(how.bits);
  switch (how.kind) {
    case Reading::Kind::Small: return each([&](u32 code) { return how.format.decode(code); });
    case Reading::Kind::HighBits:
      return each([&](u32 code) { return fromBits<float>(code << (32 - how.bits)); });
    case Reading::Kind::Integer:
      return each([&](u32 code) {
        return static_cast<float>(static_cast<i32>(((code & mask) ^ how.sign) - how.sign));
      });
  }
}

class Product {
 public:
  Product(State& state, const Step& step)
      : state_(state),
        step_(step),
        set_(*state.instructionSet),
        row_(step.row()),
        shape_(row_.matrix),
        layout_(row_, set_.matrixStyle, state.lanes) {}

  void run() {
    const bool keepsHalves = isa::bitsOf(shape_.result) == 16;
    for (unsigned i = 0; keepsHalves && i < step_.resultWidth; ++i)
      results_[i] = state_.vgpr(step_.result + i);
    const Row* a = factorRows(false);
    const Row* b = factorRows(true);
    for (unsigned block = 0; block < layout_.blocks(); ++block)
      shape_.result == Element::F64 ? multiplyDoubles(block, a, b) : multiply(block, a, b);
    for (unsigned i = 0; i < step_.resultWidth; ++i)
      state_.rows->blend(state_.vgpr(step_.result + i), results_[i], kAllLanes);
  }

 private:
  const Row* factorRows(bool ofB) {
    const Input& input = step_.inputs[ofB];
    const Row* rows = &state_.vgpr(input.operand);
    if (step_.broadcast == isa::Broadcast()) return rows;
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      for (unsigned i = 0; i < input.width; ++i)
        broadcast_[ofB][i][lane] = rows[i][broadcastSource(step_, ofB, lane)];
    }
    return broadcast_[ofB].data();
  }

  /// Where a row of the accumulator and of the result lies.
  MatrixLayout::Place placeOf(unsigned block, unsigned row) const {
    MatrixLayout::Place place = layout_.result(block, row);
    if (set_.matrixStyle == isa::MatrixStyle::Replicated && isa::bitsOf(shape_.result) == 16 &&
        (step_.opSel & 4) != 0)
      place.bit += 16;
    return place;
  }

  /// One word of that row of the accumulator, in consecutive lanes.
  const u32* accumulatorAt(MatrixLayout::Place place, unsigned word = 0) const {
    if (row_.has(isa::kSparse)) return &state_.vgpr(step_.result + place.word())[place.lane];
    const Input& input = step_.inputs[2];
    return input.rows ? input.rows[word].data()
                      : &state_.vgpr(input.operand + place.word() + word)[place.lane];
  }

  /// Returns the largest magnitude.
  float unpackFactor(Lines& lines, const Row* rows, bool ofB, unsigned block) const {
    const Element element = ofB ? shape_.b : shape_.a;
    Reading how = readingOf(element, set_);
    const bool isInteger = how.kind == Reading::Kind::Integer;
    if (isInteger && (!row_.has(isa::kNegationIsSign) || step_.negate[ofB])) how.sign = 1 << (how.bits - 1);
    const bool flushes = element == Element::F32
                             ? !FloatMode{state_.mode}.has(1 << 4)
                             : set_.summation == Summation::PairwiseFlushed ||
                                   (set_.summation == Summation::AlignedTwos && element == Element::Bf16);
    if (flushes) how.flushesBelow = how.smallestNormal;
    Largest largest{};
    for (unsigned k = 0; k < layout_.depth(ofB); ++k) {
      const MatrixLayout::Place place = layout_.factor(ofB, block, k);
      const std::array<bool, 3>& signs = place.shift() == 0 ? step_.negate : step_.absolute;
      // In a sparse product, B's sign goes by the element of A that it meets.
      const bool isNegated = how.bits == 16 && (block_.isSparse ? !ofB && signs[0] != signs[1] : signs[ofB]);
      unpack(lines.values[k].data(), &rows[place.word()][place.lane], shape_.size, place.shift(), how,
             isNegated ? Format<float>::kSign : 0, largest);
      for (std::size_t first = 0; first < shape_.size; first += kRun) {
        for (std::size_t j = 0; j < kRun; ++j)
          lines.units[k][first + j] = Factor::of(lines.values[k][first + j], how.smallestNormal).unit;
      }
    }
    return fromBits<float>(std::ranges::max(largest));
  }

  /// Each element of a sparse A has two bits, in its own lane, that say which of four rows of B it meets.
  void unpackPicks(unsigned block) {
    const Row& indices = state_.vgpr(step_.sources[2]);
    for (unsigned k = 0; k < block_.depth; ++k) {
      const MatrixLayout::Place place = layout_.factor(false, block, k);
      const unsigned shift = sparseIndexBit(step_, layout_, place.bit);
      for (unsigned i = 0; i < shape_.size; ++i)
        block_.picks[i][k] = k / 2 * 4 + (indices[place.lane + i] >> shift & 3);
    }
  }

  Range unpackSums(unsigned block) {
    Reading how = readingOf(shape_.result, set_);
    const bool takesSigns = isa::bitsOf(shape_.a) == 16;
    if (takesSigns && step_.absolute[2]) how.kept = Format<float>::kMagnitude;
    const u32 flipped = takesSigns && step_.negate[2] ? Format<float>::kSign : 0;
    const bool isConstant = step_.inputs[2].rows != nullptr;
    Largest largest{};
    Largest wild{};
    for (unsigned i = block_.firstRow; i < shape_.size; i += block_.rowStep) {
      const MatrixLayout::Place place = placeOf(block, i);
      unpack(block_.sums[i].data(), accumulatorAt(place), shape_.size, isConstant ? 0 : place.shift(), how,
             flipped, largest);
      for (std::size_t first = 0; first < shape_.size; first += kRun) {
        for (std::size_t j = 0; j < kRun; ++j) wild[j] |= isTame(block_.sums[i][first + j]) ? 0 : 1;
      }
    }
    if (std::ranges::max(largest) >= Format<float>::kInfinity) return Range::Any;
    return std::ranges::max(wild) != 0 ? Range::Finite : Range::Tame;
  }

  /// Whether the mode clamps this product's overflows.
  bool saturatesByMode() const {
    return FloatMode{state_.mode}.has(isa::KernelConfig::kClampHalfOverflow) &&
           (shape_.result == Element::F16 || set_.summation == Summation::AlignedEights);
  }

  /// A WMMA of integers saturates after each of its steps, which shows only near the limits.
  i32 saturatedSum(i32 old, unsigned i, unsigned j) const {
    const auto saturated = [](i64 sum) { return std::clamp<i64>(sum, INT32_MIN, INT32_MAX); };
    constexpr i32 kSafe = INT32_MAX - kMaxDepth * 255 * 255;
    if (!step_.clamp || (old > -kSafe && old < kSafe))
      return saturated(i64{old} + static_cast<i32>(block_.sums[i][j]));
    const unsigned terms =
        set_.matrixStyle == isa::MatrixStyle::Replicated ? 16 / isa::bitsOf(shape_.a) : block_.depth / 2;
    i64 sum = old;
    for (unsigned k = 0; k < block_.depth; ++k) {
      sum += static_cast<i32>(block_.a.values[k][i] *
                              block_.b.values[block_.isSparse ? block_.picks[i][k] : k][j]);
      if ((k + 1) % terms == 0) sum = saturated(sum);
    }
    return sum;
  }

  void pack(unsigned block, unsigned i) {
    const MatrixLayout::Place place = placeOf(block, i);
    u32* __restrict to = &results_[place.word()][place.lane];
    const Line& sums = block_.sums[i];
    if (shape_.result == Element::F32) {
      if (shape_.size < kRun) return void(std::memcpy(to, sums.data(), 4 * shape_.size));
      for (std::size_t first = 0; first < shape_.size; first += kRun)
        std::memcpy(to + first, &sums[first], 4 * kRun);
    } else if (shape_.result == Element::I32) {
      const u32* old = accumulatorAt(place);
      const bool saturates = step_.clamp || saturatesByMode();
      for (unsigned j = 0; j < shape_.size; ++j)
        to[j] = saturates ? saturatedSum(static_cast<i32>(old[j]), i, j) : old[j] + static_cast<i32>(sums[j]);
    } else {
      for (unsigned j = 0; j < kRun; ++j) {
        const u32 bits =
            shape_.result == Element::F16 ? bitsOf(static_cast<Half>(sums[j])) : bitsOf(sums[j]) >> 16;
        to[j] = (to[j] & ~(0xffffU << place.shift())) | bits << place.shift();
      }
    }
  }

  void multiply(unsigned block, const Row* a, const Row* b) {
    block_.size = shape_.size;
    block_.depth = layout_.depth(false);
    block_.firstRow = layout_.firstRow(block);
    block_.rowStep = layout_.rowStep();
    block_.isSparse = row_.has(isa::kSparse);
    const double largest =
        double{unpackFactor(block_.a, a, false, block)} * unpackFactor(block_.b, b, true, block);
    if (block_.isSparse) unpackPicks(block);
    Range range = Range::Tame;
    if (shape_.result == Element::I32) {
      std::fill_n(block_.sums.begin(), shape_.size, Line{});
    } else {
      range = unpackSums(block);
    }
    if (shape_.a == Element::Bf16 || shape_.a == Element::Xf32) range = std::max(range, Range::Finite);
    block_.most = !saturatesByMode() ? HUGE_VALF : shape_.result == Element::F16 ? 65504 : FLT_MAX;
    accumulatorOf(row_, set_.summation, largest < 0x1p128 && !saturatesByMode() ? range : Range::Any)(block_);
    for (unsigned i = block_.firstRow; i < shape_.size; i += block_.rowStep) pack(block, i);
  }

  void multiplyDoubles(unsigned block, const Row* a, const Row* b) {
    const auto read = [&](const u32* low, const u32* high, unsigned operand) {
      const bool isNegated = set_.negatesDoubleMatrices && (step_.broadcast.pattern >> operand & 1) != 0;
      return fromBits<double>((*low | u64{*high} << 32) ^ (isNegated ? Format<double>::kSign : 0));
    };
    // Both factors have their lines in the same lanes.
    std::array<unsigned, 4> lanes{};
    for (unsigned k = 0; k < shape_.depth; ++k) lanes[k] = layout_.factor(false, block, k).lane;
    for (unsigned i = 0; i < shape_.size; ++i) {
      const MatrixLayout::Place place = placeOf(block, i);
      for (unsigned j = 0; j < shape_.size; ++j) {
        double sum = read(accumulatorAt(place) + j, accumulatorAt(place, 1) + j, 2);
        for (const unsigned lane : lanes)
          sum = std::fma(read(&a[0][lane + i], &a[1][lane + i], 0), read(&b[0][lane + j], &b[1][lane + j], 1),
                         sum);
        results_[place.word()][place.lane + j] = static_cast<u32>(bitsOf(sum));
        results_[place.word() + 1][place.lane + j] = bitsOf(sum) >> 32;
      }
    }
  }

  Block block_;
  std::array<Row, 32> results_;
  std::array<std::array<Row, 5>, 2> broadcast_;  // A run of lanes may reach into the row after the last.
  State& state_;
  const Step& step_;
  const isa::InstructionSet& set_;
  const isa::Row& row_;
  const isa::MatrixShape& shape_;
  MatrixLayout layout_;
};

void runProduct(State& state, const Step& step) { Product(state, step).run(); }

}  // namespace

unsigned broadcastSource(const Step& step, bool ofB, unsigned lane) {
  const isa::Broadcast& how = step.broadcast;
  if (step.row().matrix.a == Element::F64 || step.row().has(isa::kSparse)) return lane;
  if (!ofB) {
    const unsigned lanes = std::max(kLanes >> how.size, 1U);
    return (lane % lanes + lanes * how.block) % kLanes;
  }
  if (how.pattern >= 4) return lane % 16 + 16 * (how.pattern - 4);
  return how.pattern == 0   ? lane
         : how.pattern == 3 ? (lane + 16) % kLanes
                            : lane % 32 + 32 * (how.pattern - 1);
}

unsigned sparseIndexBit(const Step& step, const MatrixLayout& layout, unsigned bit) {
  // The register holds several sets of indices. SWMMAC chooses one with op_sel, and SMFMAC with ABID.
  const unsigned set = step.opSel + (step.broadcast.size % 4 == 0 ? step.broadcast.block : 0);
  return 2 * (set * layout.itemsInLane(false) + bit / isa::bitsOf(step.row().matrix.a)) % 32;
}

void multiplyMatrices(State& state, const Step& step) { kVectorised<runProduct>(state, step); }

}  // namespace lockstep::sim::wave::gcn
