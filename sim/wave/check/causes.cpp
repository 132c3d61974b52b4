// Records become findings in two steps. Those that another record explains are dropped. Of the rest, any two
// that one change to the source would cure are joined, and the earliest speaks for all.
#include <algorithm>

#include "sim/wave/check/log.h"
#include "sim/wave/source_map.h"

namespace lockstep::sim::wave::check {
namespace {

using Kind = Finding::Kind;

struct Located : Record {
  /// The instruction that loaded the uninitialised bits, or 0.
  u64 load() const { return kind == Kind::Uninitialized && sides.size() > 1 ? sides[1].address : 0; }

  std::array<SourceLine, 2> lines;  // By side.
  bool hasStatement = false;        // Its line is one of source, which may have given many instructions.
};

bool isAtSamePlace(const Located& a, unsigned aSide, const Located& b, unsigned bSide) {
  if (aSide >= a.sides.size() || bSide >= b.sides.size()) return false;
  return a.sides[aSide].address == b.sides[bSide].address ||
         (a.lines[aSide] && a.lines[aSide] == b.lines[bSide]);
}

/// A loop that goes by what lies out of bounds, or by a value that was never set, has no reason to end.
bool keepsLoopGoing(const Located& root, const Located& timeout) {
  constexpr u64 kLongestRound = 1 << 16;
  return timeout.kind == Kind::Timeout &&
         (root.kind == Kind::OutOfBounds || root.kind == Kind::Uninitialized) && root.count > kLongestRound &&
         root.countedStep + kLongestRound > timeout.step;
}

/// Waves that race for a flag may then disagree on whether to go on.
bool splitsWaves(const Located& race, const Located& divergence) {
  return race.kind == Kind::Race && divergence.kind == Kind::BarrierDivergence && race.isOnScalar &&
         race.step < divergence.step && race.countedInterval >= divergence.interval;
}

bool explains(const Located& root, const Located& other) {
  if (keepsLoopGoing(root, other) || splitsWaves(root, other)) return true;
  switch (root.kind) {
    case Kind::Race:
      // The read came before the write that it races with, or before the same write by a later wave.
      return other.load() != 0 && other.object == root.object &&
             (isAtSamePlace(root, 0, other, 1) || isAtSamePlace(root, 1, other, 1) ||
              other.interval == root.interval);
    case Kind::BarrierDivergence:
      return other.interval >= root.interval && !splitsWaves(other, root) &&
             ((other.kind == Kind::Race && other.lacksBarrier) || (other.load() != 0 && other.isShared));
    case Kind::OutOfBounds:
      // An index that runs past the end of each row meets the next row, before it leaves the last.
      if (other.kind == Kind::Race)
        return other.object == root.object && isAtSamePlace(root, 0, other, 0) &&
               isAtSamePlace(root, 0, other, 1);
      // The write missed the place that is then read.
      return root.writes && other.load() != 0 && other.object == root.object;
    case Kind::MissingWait:
      return root.object != kNone && other.object == root.object &&
             (other.kind == Kind::Race || other.load() != 0);
    default: return false;
  }
}

/// Whether there is a place that lies between the sides of both races.
bool lackOneBarrier(const Located& a, const Located& b) {
  if (!a.lacksBarrier || !b.lacksBarrier || a.interval != b.interval) return false;
  const auto [aFirst, aLast] = std::minmax(a.sides[0].address, a.sides[1].address);
  const auto [bFirst, bLast] = std::minmax(b.sides[0].address, b.sides[1].address);
  return std::max(aFirst, bFirst) < std::min(aLast, bLast);
}

/// Whether one object is too small for both, or the same work-items lack one guard for both.
bool overrunAlike(const Located& a, const Located& b) {
  const Finding::Side& first = a.sides[0];
  const Finding::Side& second = b.sides[0];
  if (a.object == kNone || b.object == kNone) return a.message == b.message;
  if ((first.offset < 0) != (second.offset < 0)) return false;
  return a.object == b.object ||
         (a.interval == b.interval && first.workItem == second.workItem && a.count == b.count);
}

bool shareCause(const Located& a, const Located& b) {
  if (a.kind != b.kind) return false;
  if (isAtSamePlace(a, 0, b, 0)) return true;
  const bool shareObject = a.object != kNone && a.object == b.object;
  const bool mayShareStatement = shareObject && !a.hasStatement && !b.hasStatement;
  switch (a.kind) {
    case Kind::OutOfBounds: return mayShareStatement || overrunAlike(a, b);
    case Kind::Race:
      return isAtSamePlace(a, 0, b, 1) || isAtSamePlace(a, 1, b, 0) || isAtSamePlace(a, 1, b, 1) ||
             lackOneBarrier(a, b) || mayShareStatement;
    case Kind::Uninitialized:
      return shareObject || isAtSamePlace(a, 1, b, 1) || (a.object == kNone && b.object == kNone);
    case Kind::UseAfterFree: return shareObject;
    case Kind::BarrierDivergence: return a.group == b.group;
    case Kind::MissingWait: return a.sides.back().address == b.sides.back().address;
    default: return false;
  }
}

}  // namespace

std::vector<Finding> causesOf(const std::deque<Record>& records, std::span<const u64> seedLoads,
                              const SourceMap* source) {
  std::vector<Located> all;
  for (const Record& record : records) {
    if (std::ranges::count(seedLoads, record.readAgainstAtomic) != 0) continue;
    Located& located = all.emplace_back(Located{record});
    for (std::size_t i = 0; source && i < record.sides.size(); ++i)
      located.lines[i] = source->lineOf(record.sides[i].address);
    located.hasStatement = source != nullptr && located.lines[0] && !source->hasLinesOfIr;
  }
  std::vector<bool> isTaken(all.size());
  for (std::size_t i = 0; i < all.size(); ++i)
    isTaken[i] = std::ranges::any_of(all, [&](const Located& root) { return explains(root, all[i]); });

  std::vector<Finding> findings;
  for (std::size_t first = 0; first < all.size(); ++first) {
    if (isTaken[first]) continue;
    isTaken[first] = true;
    Finding& finding = findings.emplace_back(static_cast<const Finding&>(all[first]));
    for (std::vector work{first}; !work.empty();) {
      const Located& member = all[work.back()];
      work.pop_back();
      for (std::size_t other = first; other < all.size(); ++other) {
        if (isTaken[other] || !shareCause(member, all[other])) continue;
        isTaken[other] = true;
        finding.count += all[other].count;
        work.push_back(other);
      }
    }
    if (keepsLoopGoing(all[first], all.back())) finding.message += ", in a loop that has not ended";
  }
  return findings;
}

}  // namespace lockstep::sim::wave::check
