#pragma once

#include <bitset>
#include <vector>

#include "targets/r600/bundle.h"
#include "targets/r600/machine_code.h"

namespace lockstep::targets::r600 {

struct Literal {
  bool operator==(const Literal&) const = default;

  u32 value = 0;
  ir::GlobalId global = kNone;  ///< Its address is added.
};

struct PackedBundle : Bundle {
  unsigned words() const;

  std::array<Literal, kMaxLiterals> literals{};
};

/// A control instruction with its clause, whose address and size are still open.
struct Step {
  Control control;
  std::vector<PackedBundle> bundles;
  std::vector<Fetch> fetches;
};

/// A source before its literal has a place in a bundle.
struct Input {
  Input(Source source) : source(source) {}
  Input(Literal number);

  Source source;
  Literal literal;
};

/// Takes instructions in an order in which they could run one by one, and packs them into bundles and
/// clauses.
class Packer {
 public:
  void add(Alu inst, std::span<const Input> inputs);
  void add(const Fetch& fetch);
  /// Ends the open clauses first. Returns the instruction's address.
  u32 add(const Control& control);
  /// Ends the open clauses, and returns the address of what comes next.
  u32 flush();

  std::vector<Step>& steps() { return steps_; }
  unsigned gprCount() const { return gprCount_; }

 private:
  /// The first bundles that may read and write a register unit. Bundles are numbered across clauses.
  struct Readiness {
    u32 read = 0;
    u32 write = 0;
  };

  unsigned note(const Source& gpr);
  void place(const Alu& inst, std::span<const Input> inputs);

  std::vector<Step> steps_;
  std::vector<PackedBundle> bundles_;
  std::vector<Fetch> fetches_;  // They run after `bundles_`.
  std::bitset<kUnitCount> fetched_;
  std::bitset<kUnitCount> fetchAddresses_;
  std::array<Readiness, kUnitCount> units_{};
  u32 firstBundle_ = 0;
  u32 nextOrdered_ = 0;
  unsigned gprCount_ = 1;
};

/// Lays the clauses out after the control instructions, and writes bytes and text.
void assemble(std::span<Step> steps, isel::Emission& emission);

}  // namespace lockstep::targets::r600
