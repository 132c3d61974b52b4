#pragma once

#include "jit/opt/rewriter.h"

namespace lockstep::isel::lower {

using namespace opt;

/// Cuts a vector into the pieces in which it is passed, and joins them again. A piece is one of the ABI's
/// parts, or a legal slice of a part that is wider than the target's vectors.
class VectorPieces {
 public:
  /// `part` is from Abi::partOf. Both types are lowered.
  VectorPieces(Folder& folder, Type vector, Type part);

  Type type() const { return piece_; }
  unsigned count() const { return padded_.lanes() / piece_.lanes(); }
  /// The slices of one part are marked as its pieces, with the part's size for their alignment.
  ir::Attributes attributes(unsigned position) const;

  Values split(Value vector) const;
  Value join(Values pieces) const;

 private:
  Folder& f_;
  Type vector_;
  Type part_;
  Type piece_;
  Type padded_;  // All the parts together.
};

}  // namespace lockstep::isel::lower
