#include "isel/lower/vector_pieces.h"

#include <algorithm>
#include <numeric>

namespace lockstep::isel::lower {

VectorPieces::VectorPieces(Folder& folder, Type vector, Type part)
    : f_(folder),
      vector_(vector),
      part_(part),
      piece_(part.isVector() ? part.withLanes(std::min(part.lanes(), f_.legality().vectorBits / part.bits()))
                             : part),
      padded_(part.withLanes(alignUp(vector.lanes(), part.lanes()))) {}

ir::Attributes VectorPieces::attributes(unsigned position) const {
  const auto marked = [](bool isFirst) { return isFirst ? ir::kFirstPiece : ir::kLaterPiece; };
  if (piece_ != part_) {
    return {marked(position % (part_.lanes() / piece_.lanes()) == 0),
            static_cast<u8>(floorLog2(part_.totalBits() / 8))};
  }
  // LLVM places a run of whole words as it does one wide integer.
  const bool areWords = piece_.isInt() && !piece_.isVector() && count() > 1 &&
                        std::bit_ceil(piece_.bits()) == f_.legality().registerBits;
  return areWords ? ir::Attributes{marked(position == 0)} : ir::Attributes();
}

Values VectorPieces::split(Value vector) const {
  // A mask's lanes are already extended by sign, so that extension is free.
  vector = f_.resize(vector, vector_.withElement(part_.element()), true);
  if (padded_.lanes() != vector_.lanes()) {
    std::vector<i32> mask(padded_.lanes(), -1);
    std::iota(mask.begin(), mask.begin() + vector_.lanes(), 0);
    vector = f_.shuffle(vector, vector, mask);
  }
  Values pieces(count());
  for (unsigned i = 0; i < pieces.size(); ++i)
    pieces[i] =
        piece_.isVector() ? f_.slice(vector, i * piece_.lanes(), piece_.lanes()) : f_.extract(vector, i);
  return pieces;
}

Value VectorPieces::join(Values pieces) const {
  if (!piece_.isVector()) return f_.vector(vector_, pieces);
  for (; pieces.size() > 1; pieces.resize(pieces.size() / 2)) {
    for (std::size_t i = 0; i < pieces.size(); i += 2) pieces[i / 2] = f_.concat(pieces[i], pieces[i + 1]);
  }
  return f_.resize(f_.slice(pieces[0], 0, vector_.lanes()), vector_);
}

}  // namespace lockstep::isel::lower
