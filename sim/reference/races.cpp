#include "sim/reference/races.h"

namespace lockstep::reference {

bool RaceFinder::isUnordered(const Uses& uses) const {
  return uses.firstEpoch != 0 &&
         (uses.firstEpoch < groupStart_ || (uses.lastEpoch == epoch_ && uses.item != item_));
}

void RaceFinder::note(ObjectId object, u64 offset, u64 size, bool writes) {
  std::vector<Byte>& bytes = bytes_[object];
  if (bytes.size() < offset + size) bytes.resize(offset + size);
  const bool updates = writes && update_ != 0;
  for (Byte& byte : std::span(bytes).subspan(offset, size)) {
    const bool commutes = updates && byte.update == update_;
    if (isUnordered(byte.writes) || (writes && isUnordered(byte.reads)) ||
        (!commutes && isUnordered(byte.updates)))
      throw Stop{Execution::Status::Indeterminate, "the outcome depends on the order of the work-items"};
    Uses& uses = updates ? byte.updates : writes ? byte.writes : byte.reads;
    // Once a byte has had two kinds of atomic update, no later one commutes with both.
    if (updates) byte.update = uses.firstEpoch == 0 || commutes ? update_ : kNone;
    uses = {uses.firstEpoch == 0 ? epoch_ : uses.firstEpoch, epoch_,
            uses.lastEpoch == epoch_ && uses.item != item_ ? kNone : item_};
  }
}

}  // namespace lockstep::reference
