#include "tools/debug/sites.h"

#include <algorithm>
#include <utility>

namespace lockstep::debug {

namespace {

using Kind = ListedStep::Kind;
using Block = std::vector<const ListedStep*>;

/// The runs of steps without a branch into or out of them, in the order in which they execute.
std::vector<Block> blocksOf(std::span<const ListedStep> steps) {
  std::set<u64> targets;
  u64 firstClause = ~u64{0};
  for (const ListedStep& step : steps) {
    targets.insert(step.target);
    if (step.kind == Kind::Clause) firstClause = std::min(firstClause, step.target);
  }
  std::vector<Block> blocks(1);
  for (const ListedStep& step : steps) {
    if (step.address() >= firstClause) break;
    if (targets.contains(step.address())) blocks.emplace_back();
    if (step.kind == Kind::Clause) {
      auto member = std::ranges::lower_bound(steps, step.target, {}, &ListedStep::address);
      for (; member != steps.end() &&
             (member->address() == step.target || !targets.contains(member->address()));
           ++member)
        blocks.back().push_back(&*member);
      continue;
    }
    blocks.back().push_back(&step);
    const bool isR600Branch = firstClause != ~u64{0} && step.kind == Kind::Plain;
    if (step.target != 0 || step.kind == Kind::Return || isR600Branch) blocks.emplace_back();
  }
  return blocks;
}

}  // namespace

std::vector<SourceMap::Frame> usersFramesAt(const SourceMap& source, u64 address) {
  std::vector<SourceMap::Frame> frames = source.framesAt(address);
  if (const auto own = std::ranges::find(frames, false, &SourceMap::Frame::isSystem); own != frames.end())
    frames.erase(frames.begin(), own);
  return frames;
}

u64 addressOf(const Site& site, const SourceLine& line, const SourceMap& source) {
  const auto found = std::ranges::find(site.step->parts, line,
                                       [&](const ListedStep::Part& it) { return source.lineOf(it.address); });
  return found == site.step->parts.end() ? site.step->address() : found->address;
}

void Sites::dropHoisted(const Block& block, std::set<u32>& accessing) {
  std::map<u32, bool> isHoisted;  // Of the lines that have code further on.
  const auto follows = [&](u32 line, u32 other) {
    return lines_[line].line > lines_[other].line && lines_[line].file == lines_[other].file;
  };
  bool isLast = true;
  for (std::size_t i = block.size(); i-- > 0;) {
    Site& site = siteOf(*block[i]);
    if (site.lines.empty()) continue;
    // The block's last line is that of its branch.
    if (std::exchange(isLast, false)) {
      const u32 branch = std::ranges::min(site.lines, {}, [&](u32 line) { return lines_[line].line; });
      for (const u32 line : accessing) isHoisted[line] = follows(line, branch);
    }
    if (site.kind != Kind::Plain) {
      for (auto& [line, isAbove] : isHoisted) isAbove |= follows(line, site.lines[0]);
      isHoisted[site.lines[0]] = false;
      accessing.insert(site.lines[0]);
    }
    std::erase_if(site.lines, [&](u32 line) { return isHoisted[line]; });
  }
}

Sites::Sites(const SourceMap& source, std::string_view kernel) {
  std::map<std::pair<std::string_view, u32>, u32> numbers;
  using Variable = sim::wave::DebugInfo::Variable;
  const bool keepsVariables =
      std::ranges::count(source.debug().variables, Variable::Home::Descriptor, &Variable::home) != 0;
  SourceLine calleesStart;
  const auto note = [&](Site& site, u64 address) {
    const SourceLine line = source.lineOf(address);
    if (!line || line.isBorrowed || site.kind == Kind::Clause ||
        site.step->predicate == ListedStep::Predicate::Set)
      return;
    // Variables in memory change in the source's order, and all that lies between may have been moved.
    if (keepsVariables && site.kind == Kind::Plain && site.step->target == 0) return;
    // A called function's arguments are set only after the code of its start, which has no column.
    if (line.column == 0 && !source.debug().variables.empty() && line == calleesStart) return;
    const auto [number, isNew] = numbers.try_emplace({line.file, line.line}, lines_.size());
    if (isNew) lines_.push_back(line);
    if (std::ranges::count(site.lines, number->second) == 0 && site.lines.size() < kMaxSiteLines)
      site.lines.push_back(number->second);
  };
  for (const SourceMap::Function& function : source.functions()) {
    calleesStart = function.name == kernel ? SourceLine() : source.lineOf(function.address);
    if (byWord_.empty()) start_ = function.address;
    byWord_.resize(std::max<u64>(byWord_.size(), divideUp(function.address + function.size - start_, 4)));
    for (const ListedStep& step : source.stepsOf(function)) {
      byWord_[(step.address() - start_) / 4] = sites_.size();
      Site& site = sites_.emplace_back(Site{&step, step.kind});
      note(site, step.parts[step.leader].address);
      for (const ListedStep::Part& part : step.parts) note(site, part.address);
      const std::size_t leaders = site.kind == Kind::Plain || site.lines.empty() ? 0 : 1;
      std::ranges::sort(std::span(site.lines).subspan(leaders), {},
                        [&](u32 line) { return lines_[line].line; });
      if (!source.debug().locations.empty()) {
        const std::vector<SourceMap::Frame> frames = usersFramesAt(
            source, site.lines.empty() ? step.address() : addressOf(site, lines_[site.lines[0]], source));
        site.depth = frames.size() - 1;
        site.call = frames[0].call;
      }
      if (step.target >= function.address && step.target <= step.address())
        sites_[byWord_[(step.target - start_) / 4]].startsLoop = true;
    }
    const std::vector<Block> blocks = blocksOf(source.stepsOf(function));
    std::set<u32> accessing;
    for (std::size_t i = blocks.size(); i-- > 0;) dropHoisted(blocks[i], accessing);
  }
}

}  // namespace lockstep::debug
