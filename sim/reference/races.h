#pragma once

#include <unordered_map>

#include "sim/reference/lane.h"

namespace lockstep::reference {

/// Finds accesses whose order would change the outcome of a launch.
///
/// Groups run one after another, and an epoch lasts from one barrier to the next. Two accesses are ordered
/// only if one work-item made both, or a barrier of their group lies between them. Atomic updates of one kind
/// that commute may come in any order.
class RaceFinder {
 public:
  void startGroup() { groupStart_ = ++epoch_; }
  void passBarrier() { ++epoch_; }
  void setWorkItem(u32 item) { item_ = item; }
  /// Until it is set to 0 again, writes are updates of this kind.
  void setUpdate(u32 kind) { update_ = kind; }
  /// For local memory, which each group has anew.
  void forget(ObjectId object) { bytes_.erase(object); }

  /// Ends the call if the access races with an earlier one.
  void note(ObjectId object, u64 offset, u64 size, bool writes);

 private:
  /// The accesses of one sort to one byte.
  struct Uses {
    u32 firstEpoch = 0;
    u32 lastEpoch = 0;
    u32 item = 0;  ///< In the last epoch; kNone for several.
  };
  struct Byte {
    Uses reads;
    Uses writes;
    Uses updates;
    u32 update = 0;
  };

  bool isUnordered(const Uses& uses) const;

  std::unordered_map<ObjectId, std::vector<Byte>> bytes_;
  u32 epoch_ = 0;
  u32 groupStart_ = 0;
  u32 item_ = 0;
  u32 update_ = 0;
};

}  // namespace lockstep::reference
