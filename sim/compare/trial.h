#pragma once

#include "sim/compare/plans.h"
#include "sim/compare/thunks.h"
#include "sim/compare/workers.h"
#include "sim/toolchains/toolchain.h"

namespace lockstep::compare {

/// Plans with their thunks, ready to be tried on any CPU, or on any GPU, that has their data layout.
class Trial {
 public:
  Trial(const Setting& setting, std::span<const Plan> plans, bool forGpu, bool fold);

  /// Gives one verdict for each plan, in their order. The compiler and the code run in other processes.
  void run(const targets::TargetSpec& target, const sim::Toolchain& toolchain,
           const std::function<void(Verdict)>& report) const;
  /// Gives a failure its listing.
  void illustrate(Verdict& verdict, const targets::TargetSpec& target, const sim::Toolchain& toolchain) const;
  /// Gives a failure its pass, if the compiler can skip passes.
  void bisect(Verdict& verdict, const targets::TargetSpec& target, const sim::Toolchain& toolchain) const;

 private:
  class Attempt;
  sim::Roots rootsOf(std::span<const u32> plans) const;
  void run(std::vector<u32> plans, u32 passLimit, const targets::TargetSpec& target,
           const sim::Toolchain& toolchain, const std::function<void(u32 plan, Verdict)>& conclude) const;
  void addFoldedThunks(const Plan& plan, bool forGpu, std::vector<Thunk>& thunks);
  Verdict callFailed(u32 plan, u32 thunk, u32 input, Verdict::Kind kind, std::string detail) const;
  void qualify(Verdict& verdict, const Thunk& thunk) const;

  const Setting& setting_;
  std::span<const Plan> plans_;
  ThunkModule module_;
  std::vector<std::vector<Thunk>> thunks_;  // For each plan.
};

Message toMessage(const Verdict& verdict);
Verdict verdictFrom(Message message);
/// How long the compiler may take over the module.
std::chrono::milliseconds compileLimit(const ir::Module& module);

}  // namespace lockstep::compare
