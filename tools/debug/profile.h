#pragma once

#include <unordered_map>

#include "sim/wave/port.h"
#include "sim/wave/source_map.h"
#include "targets/targets.h"

namespace lockstep::debug {

/// The cycles that an access takes beyond the least. Lanes that use one word share a cycle, unless they
/// update it.
u32 bankConflictsOf(const sim::wave::Access& access, sim::wave::Use use, unsigned banks);

/// Counts what each instruction does in a launch.
class Profile final : public sim::wave::Observer {
 public:
  /// A source line, or an instruction that has none.
  struct Row {
    double laneUse() const { return static_cast<double>(lanes) / static_cast<double>(capacity); }
    Row& operator+=(const Row& other);

    sim::wave::SourceLine line;
    u64 address = 0;
    u64 instructions = 0;  ///< Of waves. Each slot of a bundle is one.
    u64 lanes = 0;         ///< The active ones, summed over the instructions.
    u64 localAccesses = 0;
    u64 bankConflicts = 0;
    u64 capacity = 0;  ///< All lanes, summed in the same way.
  };

  Profile(const sim::wave::Memory& local, const targets::TargetSpec& target)
      : local_(local), banks_(target.gpu.localBanks) {}

  /// A wave is about to run the step at this address.
  void count(u64 address, sim::wave::Mask active, u32 waveLanes);
  void observe(sim::wave::Memory& memory, const sim::wave::Access& access, sim::wave::Use use) override;
  void observeUniform(sim::wave::Memory& /*memory*/, u64 /*address*/, u32 /*bytes*/) override {}

  /// In the order of the source.
  std::vector<Row> rows(const sim::wave::SourceMap& source) const;

 private:
  const sim::wave::Memory& local_;
  unsigned banks_;
  std::unordered_map<u64, Row> byAddress_;
  Row* current_ = nullptr;
};

/// One row of a profile as text, which `place` and the line or instruction follow.
std::string countsOf(const Profile::Row& row);
inline constexpr std::string_view kProfileHeading = "instructions  lanes     local  conflicts\n";

}  // namespace lockstep::debug
