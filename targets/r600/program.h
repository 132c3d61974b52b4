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
  std::array<u32, kSlots> locations{};
};

/// A control instruction with its clause, whose address and size are still open.
struct Step {
  Control control;
  std::vector<PackedBundle> bundles;
  std::vector<std::pair<Fetch, u32>> fetches;  ///< Each with its location.
  u32 location = 0;
};

/// A source before its literal has a place in a bundle.
struct Input {
  Input() = default;
  Input(Source source, bool isLast = false) : source(source), isLast(isLast) {}
  Input(Literal number);

  Source source{kZero};
  Literal literal;
  bool isLast = false;  ///< Nothing reads the register again before it is next written.
};

/// Takes instructions in an order in which they could run one by one, and packs them into bundles and
/// clauses.
class Packer {
 public:
  /// The registers from `firstSpare` on are not in use.
  explicit Packer(unsigned firstSpare) : nextSpare_(firstSpare) {}

  /// Of the instructions that are added next.
  void setLocation(u32 location) { location_ = location; }
  void add(const Alu& inst, std::span<const Input> inputs);
  void add(const Fetch& fetch, const Input& address);
  /// A store, an atomic update or a wait for one. It may be put off as a fetch is.
  void addInOrder(const Control& control);
  /// Ends the open clauses first. Returns the instruction's address.
  u32 add(const Control& control);
  /// Ends the open clauses, and returns the address of what comes next.
  u32 flush();

  /// A register of the caller's own, if any is left.
  std::optional<unsigned> takeSpare();
  std::vector<Step>& steps() { return steps_; }
  unsigned gprCount() const { return gprCount_; }

 private:
  struct Operation {
    enum class Kind : u8 { Alu, Fetch, Control };

    Kind kind;
    Alu alu;
    Fetch fetch;
    Control control;
    std::array<Input, 3> inputs;
    u32 location = 0;
    bool isTemporary = false;  ///< Its result is dead before the next branch, so it can be anywhere.
  };
  struct Unit {
    /// The first bundles that may read and write it. Bundles are numbered across clauses.
    u32 read = 0;
    u32 write = 0;
    u8 slot = 0;  ///< Of its last writer.
    bool holdsTemporary = false;
  };

  void findTemporaries();
  void place(Operation& operation);
  void placeAlu(Operation& operation);
  bool tryBundle(u32 number, Operation& operation, bool isNew);
  std::optional<Source> findSpare(unsigned channel, u32 bundle) const;
  void placeFetch(Operation& operation);
  void placeControl(const Operation& operation);
  void closeClauses();
  unsigned note(const Source& gpr);

  std::vector<Operation> operations_;  // Since the last branch.
  std::vector<Step> steps_;
  std::vector<PackedBundle> bundles_;
  std::vector<u32> clauseOf_;  // For each of `bundles_`.
  std::vector<u32> clauseWords_;
  std::vector<Step> accesses_;  // They run after `bundles_`.
  std::bitset<kUnitCount> fetched_;
  std::bitset<kUnitCount> accessInputs_;
  std::array<Unit, kUnitCount> units_{};
  std::array<std::optional<Source>, kUnitCount> renamed_{};
  std::vector<unsigned> spares_;  // The registers for temporaries.
  unsigned nextSpare_;
  unsigned nextChannel_ = 0;
  u32 firstBundle_ = 0;
  u32 nextOrdered_ = 0;
  u32 location_ = 0;
  unsigned gprCount_ = 1;
};

/// Lays the clauses out after the control instructions, and writes bytes and text.
void assemble(std::span<Step> steps, isel::Emission& emission);

}  // namespace lockstep::targets::r600
