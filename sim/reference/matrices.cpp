// The matrix intrinsics. Each lane's operands are cut into items, and each item is asked which element of its
// matrix it is, as AMD's manuals lay them out.
#include "sim/reference/matrices.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "jit/support/strings.h"
#include "sim/reference/packed.h"

namespace lockstep::reference {
namespace {

enum class Kind : u8 { Mfma, SparseMfma, Wmma, SparseWmma };

struct Shape {
  ir::Intrinsic id;
  Kind kind;
  unsigned size, depth, blocks;
  Element a, b, result;
};

constexpr Shape kShapes[] = {
#define MATRIX(name, spelling, signature, kind, size, depth, blocks, a, b, result) \
  {ir::Intrinsic::name, Kind::kind, size, depth, blocks, Element::a, Element::b, Element::result},
#include "jit/ir/matrix_intrinsics.def"
};

/// A row of A, or a column of B. An element that is not known is empty.
using Line = std::vector<std::optional<double>>;

class Product {
 public:
  Product(const ir::Function& function, const ir::Inst& call, std::span<const Participant> wave)
      : shape_(*std::ranges::find(kShapes, intrinsicOf(call), &Shape::id)), wave_(wave), lanes_(wave.size()) {
    std::size_t first = 0;
    for (const ir::Value operand : function.operands(call)) {
      const ir::Type type = function.typeOf(operand);
      const std::size_t count = type.totalBits() / type.bits();
      operands_.push_back({std::exchange(first, first + count), type.bits(), type.totalBits()});
    }
    if (hasSigns_) {
      signs_ = {control(0) != 0, control(2) != 0};
      operands_.erase(operands_.begin() + 2);
      operands_.erase(operands_.begin());
    }
    isReplicated_ = shape_.kind == Kind::Wmma && operands_[0].bits == shape_.depth * widthOf(shape_.a);
    const unsigned sums = shape_.size * shape_.size * shape_.blocks / lanes_;
    if ((isMfma_ && lanes_ != 64) || operands_[0].bits != std::max(itemsOf(false) * widthOf(shape_.a), 32U) ||
        operands_[1].bits != std::max(itemsOf(true) * widthOf(shape_.b), 32U) ||
        call.type.totalBits() != operands_[2].bits || call.type.bits() != widthOf(shape_.result) ||
        operands_[2].bits != sums * (isReplicated_ ? 32 : widthOf(shape_.result)))
      notSupported(cat("llvm.", info(shape_.id).spelling, " with these types in a wave of ", lanes_));
  }

  void run(bool settles) {
    const unsigned bits = widthOf(shape_.result);
    const bool isWhole =
        std::ranges::none_of(wave_, [](const Participant& it) { return it.arguments.empty(); });
    for (const Participant& lane : wave_) std::ranges::fill(lane.result, Lane::anything(bits, Doubt::Choice));
    if (!isWhole || (shape_.result != Element::I32 && !settles)) return;
    for (const bool ofB : {false, true}) readFactor(ofB);
    const bool usesHalves = isReplicated_ && bits == 16;
    for (unsigned lane = 0; lane < lanes_; ++lane) {
      for (unsigned item = 0; item < wave_[lane].result.size(); ++item) {
        const bool isOtherHalf = usesHalves && item % 2 != control(3);
        wave_[lane].result[item] = isOtherHalf ? wave_[lane].arguments[operands_[2].first + item]
                                               : sum(lane, item, usesHalves ? item / 2 : item, settles);
      }
    }
  }

 private:
  struct Operand {
    std::size_t first;  ///< Among a participant's arguments.
    unsigned elementBits;
    unsigned bits;
  };

  u64 control(std::size_t operand) const {
    const auto& active =
        *std::ranges::find_if(wave_, [](const Participant& it) { return !it.arguments.empty(); });
    return definite(active.arguments[operands_[operand].first], "a control of a matrix product").low();
  }

  std::optional<u64> item(std::size_t operand, unsigned lane, unsigned index, unsigned bits) const {
    const unsigned width = operands_[operand].elementBits;
    const Lane& holder = wave_[lane].arguments[operands_[operand].first + index * bits / width];
    return holder.isKnown() ? std::optional(holder.bits.low() >> index * bits % width & lowMask(bits))
                            : std::nullopt;
  }

  unsigned storedDepth(bool ofB) const { return isSparse_ && !ofB ? shape_.depth / 2 : shape_.depth; }
  unsigned itemsOf(bool ofB) const {
    return isReplicated_ ? shape_.depth : storedDepth(ofB) * shape_.size * shape_.blocks / lanes_;
  }

  /// The lane that stands in for another, as an MFMA's last three arguments say.
  unsigned sourceOf(bool ofB, unsigned lane) const {
    if (shape_.kind != Kind::Mfma || shape_.a == Element::F64) return lane;
    if (!ofB) {
      const unsigned group = std::max(64U >> control(3) % 8, 1U);
      return (control(4) * group + lane % group) % 64;
    }
    const std::array<unsigned, 8> sources{lane,      lane % 32,      lane | 32,      (lane + 16) % 64,
                                          lane % 16, lane % 16 + 16, lane % 16 + 32, lane % 16 + 48};
    return sources[control(5) % 8];
  }

  void readFactor(bool ofB) {
    const Element element = ofB ? shape_.b : shape_.a;
    const unsigned bits = widthOf(element);
    const unsigned items = operands_[ofB].bits / bits;
    for (unsigned lane = 0; lane < lanes_; ++lane) {
      const unsigned block = isReplicated_ ? lane / 16 : lane / shape_.size % shape_.blocks;
      Line& line = lines_[ofB].try_emplace({block, lane % shape_.size}, shape_.depth, 0.0).first->second;
      for (unsigned index = 0; index < items; ++index) {
        unsigned k = isReplicated_ ? index : lane / (shape_.size * shape_.blocks) * items + index;
        if (!isMfma_ && !isReplicated_) {
          const unsigned run = storedDepth(ofB) / (bits == 16 ? 4 : 2);
          const unsigned place = lane / 32 * items + index;
          k = place / run * 2 * run + lane / 16 % 2 * run + place % run;
        }
        if (k >= storedDepth(ofB)) continue;
        std::optional<u64> code = item(ofB, sourceOf(ofB, lane), index, bits);
        if (isSparse_ && !ofB) {
          const u64 set = isMfma_ && control(4) % 4 == 0 ? control(5) : 0;
          const std::optional<u64> pick = item(3, lane, (set * items + index) % (operands_[3].bits / 2), 2);
          k = k / 2 * 4 + pick.value_or(0);
          if (!pick) code.reset();
        }
        std::optional<double>& held = line[k];
        if (!code || !held) {
          held.reset();
        } else {
          *held += shape_.result != Element::I32 ? valueOf(*code, element, !isMfma_)
                   : signs_[ofB]                 ? static_cast<double>(signExtend(*code, bits))
                                                 : static_cast<double>(*code);
        }
      }
    }
  }

  /// The block and the row of the result that has this place among a lane's.
  std::pair<unsigned, unsigned> resultAt(unsigned lane, unsigned place) const {
    const unsigned size = shape_.size;
    if (isReplicated_) return {lane / 16, place * (lanes_ / 16) + lane / 16};
    if (!isMfma_) return {0, lane / 16 % 2 * 8 + lane / 32 * 4 + place};
    if (shape_.result == Element::F64)
      return size == 4 ? std::pair(lane / 4 % 4, lane / 16) : std::pair(0U, 4 * place + lane / 16);
    const unsigned row = (place / 4 * (64 / size) + lane / size) * 4 + place % 4;
    return {row / size, row % size};
  }

  Lane sum(unsigned lane, unsigned index, unsigned place, bool settles) const {
    const unsigned bits = widthOf(shape_.result);
    const auto [block, row] = resultAt(lane, place);
    const Line& a = lines_[0].at({block, row});
    const Line& b = lines_[1].at({block, lane % shape_.size});
    const std::optional<u64> old = item(2, lane, index, bits);
    if (!old) return Lane::anything(bits, Doubt::Choice);
    const bool isInteger = shape_.result == Element::I32;
    const u64 negated = shape_.a == Element::F64 ? control(5) : 0;
    double total = isInteger ? static_cast<double>(signExtend(*old, 32))
                             : valueOf(*old, shape_.result, false) * ((negated & 4) != 0 ? -1 : 1);
    std::array<double, 2> extremes{total, total};  // With only the positive products, and only the negative.
    for (unsigned k = 0; k < shape_.depth; ++k) {
      const std::optional<double> left = a[k];
      const std::optional<double> right = b[k];
      if (!left || !right) return Lane::anything(bits, Doubt::Choice);
      extremes[*left * *right < 0] += *left * *right;
      total = shape_.a == Element::F32
                  ? std::fma(static_cast<float>(*left), static_cast<float>(*right), static_cast<float>(total))
                  : std::fma(std::popcount(negated & 3) == 1 ? -*left : *left, *right, total);
    }
    if (!isInteger) return Lane(Integer(bits, bitsOf(total, shape_.result, false)));
    if (hasSigns_ && control(operands_.size() - 1) != 0) {
      // The hardware saturates on the way too, in an order of its own.
      const bool dependsOnOrder = (extremes[0] > INT32_MAX && extremes[0] != total) ||
                                  (extremes[1] < INT32_MIN && extremes[1] != total);
      if (dependsOnOrder && !settles) return Lane::anything(32, Doubt::Choice);
      total = std::clamp<double>(total, INT32_MIN, INT32_MAX);
    }
    return Lane(Integer(32, static_cast<u64>(static_cast<i64>(total))));
  }

  const Shape& shape_;
  std::span<const Participant> wave_;
  unsigned lanes_;
  bool isMfma_ = shape_.kind == Kind::Mfma || shape_.kind == Kind::SparseMfma;
  bool isSparse_ = shape_.kind == Kind::SparseMfma || shape_.kind == Kind::SparseWmma;
  bool hasSigns_ = !isMfma_ && shape_.result == Element::I32;
  bool isReplicated_ = false;  // Each 16 lanes have whole factors, as on RDNA 3.
  std::array<bool, 2> signs_{true, true};
  std::vector<Operand> operands_;                                       // A, B, C and then the controls.
  std::array<std::map<std::pair<unsigned, unsigned>, Line>, 2> lines_;  // By block and number.
};

}  // namespace

bool isMatrixProduct(ir::Intrinsic id) {
  return id >= std::begin(kShapes)->id && id <= std::rbegin(kShapes)->id;
}

void multiplyMatrices(const ir::Function& function, const ir::Inst& call, std::span<const Participant> wave,
                      bool settles) {
  Product(function, call, wave).run(settles);
}

}  // namespace lockstep::reference
