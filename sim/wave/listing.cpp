#include "sim/wave/listing.h"

#include "sim/wave/wave.h"

namespace lockstep::sim::wave {

u64 ListedStep::lanesIn(Wave& wave) const {
  switch (predicate) {
    case Predicate::WhereZero: return wave.activeLanes() & ~wave.predicate();
    case Predicate::WhereOne: return wave.activeLanes() & wave.predicate();
    case Predicate::Unused:
    case Predicate::Set: break;
  }
  return wave.activeLanes();
}

}  // namespace lockstep::sim::wave
