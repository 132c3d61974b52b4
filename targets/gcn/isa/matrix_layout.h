#pragma once

#include "targets/gcn/isa/instruction_set.h"

namespace lockstep::targets::gcn {

constexpr unsigned bitsOf(Element element) {
  switch (element) {
    case Element::I4: return 4;
    case Element::I8:
    case Element::Fp8:
    case Element::Bf8: return 8;
    case Element::F16:
    case Element::Bf16: return 16;
    case Element::I32:
    case Element::Xf32:
    case Element::F32: return 32;
    case Element::F64: break;
  }
  return 64;
}

/// Where the elements of a matrix product lie in a wave's registers.
///
/// A column of A, a row of B and a row of the result each lie in consecutive lanes, at the same place in
/// each. In the replicated style, each 16 lanes count as a block that has whole factors, and computes its
/// share of the result's rows.
class MatrixLayout {
 public:
  /// The first of those lanes, and the bit within the lane's registers.
  struct Place {
    unsigned word() const { return bit / 32; }
    unsigned shift() const { return bit % 32; }

    unsigned lane;
    unsigned bit;
  };

  MatrixLayout(const Row& row, MatrixStyle style, unsigned lanes)
      : shape_(row.matrix), style_(style), lanes_(lanes), isSparse_(row.has(kSparse)) {}

  unsigned blocks() const { return style_ == MatrixStyle::Replicated ? lanes_ / 16 : shape_.blocks; }
  /// How many columns of A, or rows of B, the registers hold.
  unsigned depth(bool ofB) const { return isSparse_ && !ofB ? shape_.depth / 2 : shape_.depth; }
  /// A block computes every so many rows of the result.
  unsigned rowStep() const { return style_ == MatrixStyle::Replicated ? blocks() : 1; }
  unsigned firstRow(unsigned block) const { return block % rowStep(); }

  u8 factorRegisters(bool ofB) const { return divideUp(itemsInLane(ofB) * bitsOf(shape_.a), 32); }
  u8 resultRegisters() const;
  /// How many of a factor's elements each lane holds.
  unsigned itemsInLane(bool ofB) const;

  /// Of column `k` of A, or of row `k` of B.
  Place factor(bool ofB, unsigned block, unsigned k) const;
  /// In the replicated style, a 16-bit result has a register to itself, and this is its low half.
  Place result(unsigned block, unsigned row) const;

 private:
  MatrixShape shape_;
  MatrixStyle style_;
  unsigned lanes_;
  bool isSparse_;
};

}  // namespace lockstep::targets::gcn
