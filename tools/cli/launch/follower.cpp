#include "tools/cli/launch/follower.h"

#include <algorithm>

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "sim/device/source_names.h"
#include "tools/cli/io.h"
#include "tools/cli/json.h"
#include "tools/debug/sites.h"
#include "tools/debug/value.h"

namespace lockstep::cli {
namespace {

using debug::padded;
using Clock = std::chrono::steady_clock;

constexpr u64 kStepsBetweenClocks = 1 << 16;

}  // namespace

Follower::Follower(const LaunchSetup& setup)
    : setup_(setup),
      source_(setup.loaded.module->source()),
      profile_(setup.loaded.device->gpu().local, *setup.loaded.target()),
      waveLanes_(setup.loaded.module->infoOf(setup.loaded.kernel).waveLanes) {
  if (setup.savesToOutput())
    badInput("a buffer cannot share standard output with a trace or a profile; save it in a file");
  if (setup.arguments.trace) chooseWave(*setup.arguments.trace);
}

void Follower::chooseWave(const std::string& text) {
  const sim::Grid& grid = setup_.launch.grid;
  const sim::Extent groups = grid.groups();
  const u32 waves = divideUp(grid.groupSize(), waveLanes_);
  const std::size_t colon = text.find(':');
  const std::optional<u32> wave = numberIn(std::string_view(text).substr(colon + 1));
  if (!wave) badInput("--trace takes [GROUP:]WAVE, as in 3 or 2,5:1, not '", text, '\'');
  if (colon == std::string::npos) {
    const u32 group = *wave / waves;
    tracedGroup_ = {group % groups[0], group / groups[0] % groups[1], group / groups[0] / groups[1]};
    tracedWave_ = *wave % waves;
  } else {
    readExtent("--trace's group", text.substr(0, colon), tracedGroup_);
    tracedWave_ = *wave;
  }
  if (tracedWave_ >= waves || !std::ranges::equal(tracedGroup_, groups, std::less())) {
    badInput("--trace ", text, ": there is no such wave; the last is ", grid.groupCount() * waves - 1,
             ", or ", groups[0] - 1, grid.dimensions > 1 ? cat(',', groups[1] - 1) : "",
             grid.dimensions > 2 ? cat(',', groups[2] - 1) : "", ':', waves - 1);
  }
}

std::string Follower::placeOf(u64 address) const {
  const sim::wave::SourceMap::Function& function = *source_.functionAt(address);
  return cat(sim::device::plainName(function.name), '+', Hex{address - function.address});
}

void Follower::trace(const sim::wave::ListedStep& step, u64 lanes) {
  const u32 count = std::min(waveLanes_, setup_.launch.grid.groupSize() - tracedWave_ * waveLanes_);
  for (const sim::wave::ListedStep::Part& part : step.parts) {
    const sim::wave::SourceLine line = source_.lineOf(part.address);
    if (setup_.arguments.json) {
      print(traceLine(line, placeOf(part.address), part.text, lanes));
      continue;
    }
    if (line && line != tracedLine_) print(cat(line.file, ':', line.line, ": ", line.text, '\n'));
    tracedLine_ = line;
    print(cat("  ", debug::drawLanes(lanes, count), "  ", placeOf(part.address), ":\t",
              part.address == step.address() ? "" : "| ", part.text, '\n'));
  }
}

sim::Outcome Follower::run(sim::wave::Session& session) {
  if (const std::optional<sim::Outcome> timeout = follow(session)) return *timeout;
  if (!session.isOver()) session.run();
  return session.result().outcome;
}

/// Gives an outcome only if it runs out of time.
std::optional<sim::Outcome> Follower::follow(sim::wave::Session& session) {
  const debug::Sites sites(source_, setup_.launch.kernel);
  const sim::Launch& launch = setup_.launch;
  const sim::wave::Group& group = session.group();
  // The session's time limits hold for each call, so they never end a single step.
  const Clock::time_point start = Clock::now();
  Clock::time_point groupStart = start;
  sim::Extent id = group.id();
  u64 groupsDone = 0;
  for (bool isTracing = tracedWave_ != kNone; !session.isOver() && (isTracing || setup_.arguments.profile);) {
    sim::wave::Wave& wave = group.wave(session.nextWave());
    const debug::Site& site = sites.at(wave.programCounter());
    const u64 lanes = site.lanesIn(wave);
    if (id == tracedGroup_ && session.nextWave() == tracedWave_ && site.step) trace(*site.step, lanes);
    if (setup_.arguments.profile) profile_.count(wave.programCounter(), lanes, waveLanes_);
    session.step();
    if (group.id() != id) {
      isTracing &= id != tracedGroup_;
      id = group.id();
      groupStart = Clock::now();
      ++groupsDone;
    }
    if (session.steps() % kStepsBetweenClocks != 0 || session.isOver()) continue;
    if (launch.progress) launch.progress(groupsDone);
    const bool limitsGroup = launch.groupLimit.count() != 0 && !setup_.arguments.check;
    if (Clock::now() - start > launch.limit || (limitsGroup && Clock::now() - groupStart > launch.groupLimit))
      return sim::Outcome{sim::Outcome::Kind::Timeout, session.dispatch().describe({"out of time"}, group)};
  }
  return std::nullopt;
}

void Follower::printProfile() const {
  if (!setup_.arguments.profile) return;
  const std::vector<debug::Profile::Row> rows = profile_.rows(source_);
  std::vector<std::string> places;
  places.reserve(rows.size());
  int width = 0;
  for (const debug::Profile::Row& row : rows) {
    places.push_back(row.line ? cat(row.line.file, ':', row.line.line) : placeOf(row.address));
    width = std::max(width, static_cast<int>(places.back().size()));
  }
  if (!setup_.arguments.json) print(debug::kProfileHeading);
  debug::Profile::Row total;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const debug::Profile::Row& row = rows[i];
    print(setup_.arguments.json ? profileLine(row, places[i])
                                : cat(countsOf(row), "  ", padded(places[i], -width), ' ',
                                      row.line ? row.line.text : source_.disassemble(row.address), '\n'));
    total += row;
  }
  if (!setup_.arguments.json && !rows.empty()) print(cat(countsOf(total), "  in all\n"));
}

}  // namespace lockstep::cli
