#include "targets/gcn/isa/matrix_layout.h"

#include <algorithm>

namespace lockstep::targets::gcn {

unsigned MatrixLayout::itemsInLane(bool ofB) const {
  if (style_ == MatrixStyle::Replicated) return depth(ofB);
  // A factor that fills one register of 32 lanes is not spread further.
  const unsigned least = style_ == MatrixStyle::Divided ? 32 / bitsOf(shape_.a) : 1;
  return std::max(depth(ofB) * shape_.size * shape_.blocks / lanes_, least);
}

u8 MatrixLayout::resultRegisters() const {
  const unsigned items = shape_.size * shape_.size * shape_.blocks / lanes_;
  return style_ == MatrixStyle::Replicated ? items : items * bitsOf(shape_.result) / 32;
}

MatrixLayout::Place MatrixLayout::factor(bool ofB, unsigned block, unsigned k) const {
  const unsigned bits = bitsOf(shape_.a);
  const unsigned items = itemsInLane(ofB);
  if (style_ != MatrixStyle::Divided)
    return {shape_.size * (block + blocks() * (k / items)), k % items * bits};
  // Runs of elements alternate between the two rows of 16 lanes. A wave of 64 has the second half of a
  // lane's items 32 lanes further on.
  const unsigned run = depth(ofB) / (bits == 16 ? 4 : 2);
  const unsigned item = k / (2 * run) * run + k % run;
  return {16 * (k / run % 2) + 32 * (item / items), item % items * bits};
}

MatrixLayout::Place MatrixLayout::result(unsigned block, unsigned row) const {
  const unsigned bits = bitsOf(shape_.result);
  if (style_ == MatrixStyle::Replicated) return {16 * block, row / blocks() * 32};
  if (style_ == MatrixStyle::Divided) {
    const unsigned items = 256 / lanes_;
    return {16 * (row / 8) + 32 * (row % 8 / items), row % items * bits};
  }
  // Bands of rows fill the lanes, and then further registers. Small doubles have their blocks side by side.
  const unsigned size = shape_.size;
  if (bits == 64 && size == 4) return {size * (block + shape_.blocks * row), 0};
  const unsigned height = bits == 64 ? 1 : 4;
  const unsigned band = (block * size + row) / height;
  const unsigned abreast = lanes_ / size;
  return {size * (band % abreast), (band / abreast * height + row % height) * bits};
}

}  // namespace lockstep::targets::gcn
