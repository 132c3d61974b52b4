#pragma once

#include <unordered_map>

#include "jit/ir/kernel_abi.h"
#include "sim/compare/cases.h"
#include "sim/compare/thunks.h"
#include "sim/machine.h"

namespace lockstep::compare {

using ir::kWaveLanes;

/// Puts cases on a machine, calls their thunk, and reads back what they did.
class Runner {
 public:
  /// `image` is the compiled `module`, which holds the thunks.
  Runner(const Setting& setting, const ir::Module& module, const targets::TargetSpec& target,
         const isel::Image& image, sim::Machine& machine);

  /// Loads the image afresh.
  std::optional<Error> load();
  /// Has the next launch load it afresh.
  void invalidate() { needsLoad_ = true; }
  /// Why the image lacks this global, if it does.
  std::optional<Error> refusalOf(ir::GlobalId id) const;

  /// Runs the cases in one launch; only a per-lane thunk takes more than one. Each launch sees the globals'
  /// first values.
  Result<sim::Outcome> run(const ir::Function& function, const Thunk& thunk,
                           std::span<const Case* const> cases, std::chrono::milliseconds limit,
                           std::vector<Observation>& observations);
  const Addresses& globals() const { return globals_; }

 private:
  /// Where the machine keeps a buffer.
  struct Storage {
    u64 address;
    unsigned space;
    u64 before = 0;  ///< How many bytes of the pattern lie on either side.
    u64 after = 0;
  };
  struct Saved {
    ir::GlobalId id;
    u64 address;
    Contents contents;
  };

  u32 symbolOf(ir::GlobalId id) const;
  std::optional<Error> placeCall(const ir::Function& function, const Call& call, const Thunk& thunk,
                                 std::span<u8> block, Observation& observation,
                                 std::vector<Storage>& storage);
  Result<Storage> allocate(u64 size, u64 alignment, unsigned space);
  std::optional<Difference> strayWriteAround(const Call& call, const Buffer& buffer, const Storage& storage);
  std::optional<Difference> strayWriteToVariables(const Case& ran);
  void writeGlobalPointer(std::span<u8> block, u64 offset, u64 address) const;
  Contents read(u64 address, u64 size, unsigned space);

  const Setting& setting_;
  const ir::Module& module_;
  const targets::TargetSpec& target_;
  const isel::Image& image_;
  sim::Machine& machine_;
  std::unordered_map<std::string_view, u32> symbols_;
  Addresses globals_;
  std::vector<Saved> watched_;  // The first values of mutable variables.
  bool needsLoad_ = true;
};

/// The globals whose addresses the call is given.
void appendGlobalsIn(const Call& call, std::vector<ir::GlobalId>& globals);

}  // namespace lockstep::compare
