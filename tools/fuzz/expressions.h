#pragma once

#include "tools/fuzz/writer.h"

/// Each writes a few instructions of one kind, and gives their result.
namespace lockstep::fuzz {

Named arithmetic(Writer& out);
/// A term or a comparison in which a few operands recur, so that parts cancel.
Named algebra(Writer& out);
Named shift(Writer& out);
Named division(Writer& out);
Named choice(Writer& out);
Named widthChange(Writer& out);
Named integerIntrinsic(Writer& out);
Named overflowCheck(Writer& out);
/// A shape that instruction selectors look for, or a near miss of one.
Named idiom(Writer& out);
/// An operation with a poison flag that holds, or whose poison is not chosen.
Named flagged(Writer& out);
Named vectorOperation(Writer& out);
Named floatOperation(Writer& out);
Named floatConversion(Writer& out);
/// It may have no result.
Named targetIntrinsic(Writer& out);

/// Initialised memory, aligned to 16.
struct Region {
  static constexpr unsigned kBytes = 32;

  Named start;
  bool isWritable = true;
  bool takesAtomics = true;
};

Named load(Writer& out, const Region& region);
/// A load, a store, a copy or a fill. Only a load has a result.
Named access(Writer& out, const Region& region);
Named atomic(Writer& out, const Region& region);

}  // namespace lockstep::fuzz
