#pragma once

#include "isel/machine_ir.h"

namespace lockstep::isel {

/// Lists of items by key, built in two passes over the same pairs: `count` each, `prepare`, then `add` each.
template <class Item>
class Buckets {
 public:
  void reset(std::size_t keys) { ends_.assign(keys + 2, 0); }
  void count(u32 key) { ++ends_[key + 2]; }
  void prepare() {
    for (std::size_t i = 2; i < ends_.size(); ++i) ends_[i] += ends_[i - 1];
    items_.resize(ends_.back());
  }
  void add(u32 key, Item item) { items_[ends_[key + 1]++] = item; }
  std::span<const Item> operator[](u32 key) const {
    return {items_.data() + ends_[key], items_.data() + ends_[key + 1]};
  }

 private:
  std::vector<u32> ends_;
  std::vector<Item> items_;
};

/// What the allocator knows ahead of time. A position is an index into the function's instructions; an
/// edge's arguments are used at its block's terminator.
class Liveness {
 public:
  struct Source {
    u32 block;
    u32 edge;
  };
  struct Life {
    u32 block = 0;           ///< Of the definition, or a constant's home.
    float callCost = 0;      ///< How often it lives across a call.
    VReg partner = kNoVReg;  ///< A later value that would like the same register.
    u32 groupUse = kNone;    ///< An operand where it is part of a group.
    PhysReg hint = kNoReg;
    PhysReg shun = kNoReg;  ///< The hint of a value that is defined while this one lives.
    /// It is in no list of `liveIn`. It is stored when it is defined, and each block that uses it reloads it.
    bool staysInSlot = false;
  };
  struct LoopLoad {
    std::array<u32, kMaxBanks> pressure{};  ///< The most units in use at once.
    float calls = 0;                        ///< How often it calls.
  };

  /// Also marks the operands that are kLast.
  void compute(MachineFunction& function, const RegisterFile& registers);

  Buckets<Source> predecessors;
  Buckets<u32> uses;
  Buckets<VReg> liveIn;  ///< Without the block's own parameters.
  std::vector<u32> blockAt;
  std::vector<Life> lives;
  std::vector<LoopLoad> loops;
  std::vector<std::pair<u32, VReg>>
      residents;  ///< By slot, those that stay in theirs. The allocator lists them.

 private:
  void findUses(const MachineFunction& function);
  bool findLiveIn(const MachineFunction& function, std::size_t mostPairs, std::size_t mostBlocks);
  void scanBlock(MachineFunction& function, const RegisterFile& registers, u32 number);

  struct Mark {
    u32 block = kNone;  // Where the backward scan has it live.
    u32 callsSeen = 0;
    u32 wishesSeen = 0;
  };
  std::vector<Mark> marks_;
  std::vector<std::pair<u32, VReg>> pairs_;
  std::vector<VReg> seen_;
};

}  // namespace lockstep::isel
