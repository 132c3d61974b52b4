#include "tools/debug/navigator.h"

#include <deque>

namespace lockstep::debug {
namespace {

using Edge = Stop::Edge;

bool hasReason(const Stop& stop) { return stop.isGoal || !stop.hits.empty() || !stop.findings.empty(); }

}  // namespace

void Navigator::addFindings(Stop& stop) const {
  for (const Finding& finding : replay_.findings()) {
    if (finding.step == replay_.time() + 1) stop.findings.push_back(finding);
  }
}

/// The reasons to stop before the next step.
Stop Navigator::standing(const Goal& goal, const sim::Extent& group) {
  Stop stop{replay_.nextWave()};
  const bool isOwn = goal.wave == kNone || (goal.wave == stop.wave && replay_.group().id() == group);
  if (!goal.isDeaf) {
    stop.hits = breakpoints_.reached(replay_);
    if (!isOwn) stop.hits.clear();
    addFindings(stop);
  }
  stop.isGoal = isOwn && goal.isReached && goal.isReached();
  return stop;
}

/// Drops the hits that are to be ignored, and says whether any is left.
bool Navigator::count(std::vector<Hit>& hits) {
  std::erase_if(hits, [&](const Hit& hit) {
    Breakpoint& breakpoint = breakpoints_.numbered(hit.number);
    ++breakpoint.hits;
    if (breakpoint.ignores == 0) return false;
    --breakpoint.ignores;
    return true;
  });
  return !hits.empty();
}

Stop Navigator::forwards(const Goal& goal, u32 shown) {
  const sim::Extent group = replay_.group().id();
  u64 left = goal.times;
  bool hasMoved = goal.wave == kNone;  // The goal's wave.
  bool looks = shown != replay_.nextWave();
  breakpoints_.settle(replay_, shown);
  for (; !replay_.isOver(); looks = true) {
    const u32 wave = replay_.nextWave();
    if (interrupt_ != 0) return {.wave = wave, .edge = Edge::Interrupt};
    if (looks) {
      Stop stop = standing(goal, group);
      if (!hasMoved) stop.hits.clear();
      count(stop.hits);
      stop.isGoal = stop.isGoal && hasMoved && --left == 0;
      if (hasReason(stop)) return stop;
    }
    if (!replay_.step()) {
      Stop stop{wave};
      addFindings(stop);
      if (hasReason(stop) && !goal.isDeaf) return stop;
      replay_.step();
    }
    hasMoved |= wave == goal.wave;
    const bool isSameGroup = replay_.group().id() == group;
    if (Stop stop{wave, breakpoints_.watched(replay_, wave)}; !goal.isDeaf && count(stop.hits)) return stop;
    const bool hasEnded = goal.wave != kNone && (!isSameGroup || replay_.group().status(goal.wave) ==
                                                                     sim::wave::Wave::Status::Finished);
    if (hasEnded && !replay_.isOver()) return {.wave = replay_.nextWave(), .edge = Edge::WaveEnd};
  }
  return {.wave = replay_.group().current(), .edge = Edge::LaunchEnd};
}

std::optional<Navigator::Moment> Navigator::lastStop(const Goal& goal, u64 start, u64 end) {
  std::optional<Moment> last;
  std::deque<Moment> goals;  // The latest `goal.times`.
  const sim::Extent group = replay_.group().id();
  replay_.seek(start);
  breakpoints_.settle(replay_, kNone);
  while (replay_.time() < end) {
    const u64 time = replay_.time();
    if (interrupt_ != 0) return Moment{time, {.wave = replay_.nextWave(), .edge = Edge::Interrupt}};
    Stop stop = standing(goal, group);
    while (!replay_.step()) addFindings(stop);
    for (Hit& hit : breakpoints_.watched(replay_, stop.wave)) stop.hits.push_back(std::move(hit));
    if (stop.isGoal) goals.push_back({time, {.wave = stop.wave, .isGoal = true}});
    if (goals.size() > goal.times) goals.pop_front();
    if (!stop.hits.empty() || !stop.findings.empty()) last = {time, std::move(stop)};
  }
  const bool isGoalFirst = goals.size() == goal.times && (!last || goals[0].time > last->time);
  return isGoalFirst ? goals[0] : last;
}

Stop Navigator::backwards(const Goal& goal) {
  const u64 now = replay_.time();
  const u64 groupStart = replay_.startOf(replay_.group().id()).value_or(0);
  std::optional<Moment> found = lastStop(goal, groupStart, now);
  if (!found && goal.wave != kNone) found = {groupStart, {.wave = goal.wave, .edge = Edge::WaveStart}};
  if (!found && groupStart != 0) found = lastStop(goal, 0, groupStart);
  replay_.seek(found ? found->time : 0);
  return found ? found->stop : Stop{.wave = replay_.nextWave(), .edge = Edge::LaunchStart};
}

}  // namespace lockstep::debug
