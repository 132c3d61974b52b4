#pragma once

#include <list>

#include "sim/compare/check.h"
#include "tools/fuzz/reducer.h"
#include "tools/fuzz/refiner.h"

namespace lockstep::fuzz {

/// Inputs for each function. More functions find more than more inputs do.
inline constexpr u32 kCampaignInputs = 24;

/// A generated function that fails. Once settled, it stands for all that fail for the same cause.
struct Finding {
  enum class Kind : u8 {
    Reducible,
    Refusal,    ///< llc or opt did not compile it. These are grouped by message.
    Entangled,  ///< It fails only beside the rest of its batch, which the witness holds.
  };

  Kind kind = Kind::Reducible;
  u64 identity = 0;
  u64 number = 0;            ///< Of the function, in the campaign.
  std::vector<u32> targets;  ///< Where this cause was seen. The witness is for the first.
  Witness witness;
  Traits traits;
  u64 instructions = 0;
  u64 sightings = 1;
  bool isKnown = false;  ///< From an earlier campaign, whose file `identity` indexes.
};

struct CampaignOptions {
  std::vector<const targets::TargetSpec*> targets;
  sim::Toolchain toolchain;
  bool isForLlc = false;
  bool bisects = false;
  /// If given, it is what is tested, and the one target is the reference.
  std::optional<Refiner> optimiser;
  std::vector<Specimen> seeds;  ///< If there are any, their mutants take the place of generated functions.
  /// Findings of earlier campaigns. Each has its target in `targets`.
  std::vector<compare::Source> earlier;
  u64 seed = 0;
  /// The functions' numbers go from `first` in steps of `stride`, and stay below `end`.
  u64 first = 0;
  u64 stride = 1;
  u64 end = 0;
  /// No search starts after the first, and no reduction goes on after the second.
  Clock::time_point searchEnd = Clock::time_point::max();
  Clock::time_point reductionEnd = Clock::time_point::max();
  unsigned parallel = 1;
};

struct Tally {
  u64 functions = 0;
  std::array<u64, Verdict::kKindCount> verdicts{};
  std::vector<u64> calls;  ///< For each target.
  std::list<Finding> causes;
  std::vector<u32> fixed;  ///< Those of `earlier` that no longer fail.
};

/// A finding is kept as soon as it is confirmed and each time it shrinks. Then it is dropped or settled.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void keep(const Finding& finding) = 0;
  /// It has the cause of one that is settled.
  virtual void drop(const Finding& finding) = 0;
  virtual void settle(const Finding& finding) = 0;
  virtual void progress(const Tally& tally) = 0;
};

Tally runCampaign(const CampaignOptions& options, Observer& observer);

}  // namespace lockstep::fuzz
