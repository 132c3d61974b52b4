#pragma once

#include <functional>
#include <span>
#include <vector>

#include "jit/ir/module.h"

/// A GPU waits long for memory, and moves several words in the time of one.
namespace lockstep::isel {

/// Reorders each block so that loads which do not need each other are issued together, before their users.
void clusterLoads(ir::Function& function);

/// The loads, or stores, of whole words that one instruction does together.
class AccessGroups {
 public:
  /// Given accesses to one base address by rising offset, says how many of the first go together.
  using Rule = std::function<std::size_t(std::span<const ir::Value>)>;

  void find(const ir::Function& function, const Rule& rule);

  /// The access that stands for the group of this one: its first load or its last store.
  ir::Value leaderOf(ir::Value access) const {
    return groupOf_[index(access)] == kNone ? access : groups_[groupOf_[index(access)]].leader;
  }
  /// By rising offset.
  std::vector<ir::Value> membersWith(ir::Value access) const {
    return groupOf_[index(access)] == kNone ? std::vector{access} : groups_[groupOf_[index(access)]].members;
  }

 private:
  struct Group {
    ir::Value leader;
    std::vector<ir::Value> members;
  };

  void divide(const ir::Function& function, const std::vector<ir::Value>& run, const Rule& rule);

  std::vector<u32> groupOf_;
  std::vector<Group> groups_;
};

/// How many of the accesses, which are by rising offset, are to neighbouring words from the first on.
std::size_t countNeighbours(const ir::Function& function, std::span<const ir::Value> accesses);

}  // namespace lockstep::isel
