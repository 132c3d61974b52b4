#pragma once

#include <functional>
#include <map>
#include <set>

#include "jit/ir/intrinsics.h"
#include "sim/reference/ieee.h"
#include "sim/reference/lane.h"

namespace lockstep::reference {

/// The lane as an operand or result of something with these fast-math flags.
Lane underFastMath(u16 flags, const Lane& lane);
/// The lane under `nofpclass`, whose mask is that of `is.fpclass`.
Lane withoutClasses(u16 excluded, const Lane& lane);
/// The lane for an exactly rounded result.
Lane resultOf(const Integer& number, std::span<const Integer> operands);
/// A result of which nothing is fixed.
Lane unspecified(u16 flags, std::span<const Lane> operands, unsigned width);
inline constexpr u16 kValueFlags = ir::kNoNans | ir::kNoInfs | ir::kNoSignedZeros;

/// Floating-point operations on lanes that hold no address. Each gives every result that the language allows.
///
/// `contract` and `reassoc` let a compiler rewrite several operations at once, across memory, calls and
/// shuffles. So the unit remembers what such operations gave during one call, and knows an operand for
/// one of those results by its magnitude. A coincidence only makes the answer less definite.
class FloatUnit {
 public:
  explicit FloatUnit(Platform platform = {})
      : settles_(platform.settlesChoices),
        flushes_(platform.flushesSingles),
        invertsQuietBit_(platform.invertsQuietBit) {}
  /// From now on, any denormal single may count as zero.
  void allowFlushing() { flushes_ = !settles_; }
  /// The same for every width, where the zero may also be positive.
  void allowAnyFlushing() { flushesAny_ = !settles_; }

  /// FNeg to FRem, FCmp or a conversion. With one operand, `b` is `a`.
  Lane instruction(const ir::Inst& inst, const Lane& a, const Lane& b);
  /// One lane of an intrinsic that works lane by lane, with a result of `width` bits.
  Lane intrinsic(ir::Intrinsic id, u16 flags, std::span<const Lane> operands, unsigned width);
  /// The same for one with two results, the second of `width` bits.
  std::pair<Lane, Lane> pair(ir::Intrinsic id, u16 flags, const Lane& operand, unsigned width);
  /// `vector.reduce.f*`. A start value is the first of the lanes.
  Lane reduce(ir::Intrinsic id, u16 flags, std::span<const Lane> lanes);
  bool mayFlush(const Integer& number) const;
  /// A denormal result, or else zero where the platform flushes.
  Lane orFlushed(const Lane& result) const;

 private:
  using Numbers = std::span<const Integer>;
  using Operation = std::function<Lane(Numbers)>;
  struct Product {
    Integer left;
    Integer right;
    bool operator==(const Product&) const = default;
  };

  /// Merges what `operation` gives for each value that the operands may have.
  Lane forAll(u16 flags, std::span<const Lane> operands, unsigned width, const Operation& operation);
  /// The same for an operation whose result is a float.
  Lane compute(u16 flags, std::span<const Lane> operands, unsigned width, const Operation& operation);
  Lane arithmetic(ir::Op op, u16 flags, const Lane& a, const Lane& b);
  Lane multiplyAdd(bool mustFuse, u16 flags, std::span<const Lane> operands);
  Lane add(const Integer& a, const Integer& b, bool mayFuse) const;
  void noteProduct(const Integer& a, const Integer& b, const Integer& rounded);
  bool flushes(unsigned width) const {
    return flushesAny_ || (flushes_ && ieee::Format(width).exponentBits == 8);
  }
  bool mayBeRewritten(u16 flags, const Integer& operand) const;

  // gpu_floats.cpp
  /// Any result within so many units in the last place.
  Lane approximately(const Integer& exact, u64 units) const;
  Lane libraryFunction(ir::Intrinsic id, u16 flags, std::span<const Lane> operands, unsigned width);
  Lane root(ir::Intrinsic id, u16 flags, std::span<const Lane> operands, unsigned width);
  Lane gpuIntrinsic(ir::Intrinsic id, u16 flags, std::span<const Lane> operands, unsigned width);

  bool settles_;
  bool flushes_;
  bool flushesAny_ = false;
  bool invertsQuietBit_;
  std::map<u128, std::vector<Product>> products_;  ///< Those that may be fused, by their rounded magnitude.
  std::set<u128> rewritable_;                      ///< Magnitudes of results that may be reassociated.
  bool forgotSome_ = false;
};

}  // namespace lockstep::reference
