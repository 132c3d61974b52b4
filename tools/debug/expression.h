#pragma once

#include <functional>

#include "tools/debug/frames.h"
#include "tools/debug/view.h"

namespace lockstep::debug {

/// A C expression that is ready to be evaluated for one work-item at a time. Evaluating may throw a Failure.
struct Expression {
  /// Its value, from memory if it lies there.
  u64 operator()(const View& view) const;

  std::function<u64(const View&)> run;  ///< Gives the address, if it has a `home`.
  Type type;
  bool varies = false;   ///< From lane to lane.
  bool changes = false;  ///< While a wave runs.
  Space home = Space::None;
  u64 count = 0;              ///< Of its elements, if it is an array or points to the start of one.
  std::span<const u64> rows;  ///< If it points to arrays, their shape.

  // The rest is for what has one of the source's types, which index those of `debug`.
  const sim::wave::DebugInfo* debug = nullptr;
  u32 whole = kNone;        ///< Its type, if it is a struct, an array or a vector.
  u32 pointee = kNone;      ///< The type that it points to.
  bool showsUnset = false;  ///< It has no value until something sets it.
  u32 declared = kNone;     ///< Its own type.
};

u64 productOf(std::span<const u64> shape);

/// Throws a Failure that says what is wrong with the text.
Expression parseExpression(std::string_view text, const Replay& replay, const Scope& scope);

/// Those of `lanes` for which it is not zero. A lane in which it cannot be evaluated is left out.
Mask lanesWhere(const Expression& condition, const Replay& replay, u32 wave, Mask lanes);

}  // namespace lockstep::debug
