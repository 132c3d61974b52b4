#pragma once

#include <set>

#include "sim/wave/source_map.h"
#include "sim/wave/wave.h"

namespace lockstep::debug {

using sim::wave::ListedStep;
using sim::wave::SourceLine;
using sim::wave::SourceMap;

inline constexpr unsigned kMaxSiteLines = 5;

/// A place where a wave can stand.
struct Site {
  u64 lanesIn(sim::wave::Wave& wave) const { return step ? step->lanesIn(wave) : wave.activeLanes(); }

  const ListedStep* step = nullptr;  ///< Null outside the code.
  ListedStep::Kind kind = ListedStep::Kind::Plain;
  /// The lines that the compiler gave it, an access's first and then by number. They index `Sites::lines`.
  /// Code that was moved above the access or branch of an earlier line is left out, so that a stop on a line
  /// comes after that.
  std::vector<u32> lines;
  bool startsLoop = false;
  u32 depth = 0;     ///< How many inlined calls its first line is in.
  u32 call = kNone;  ///< The location of the innermost.
};

/// Those at the address, without the innermost ones that are in system headers.
std::vector<SourceMap::Frame> usersFramesAt(const SourceMap& source, u64 address);
/// The address of the site's part that has this line, or else of its first.
u64 addressOf(const Site& site, const SourceLine& line, const SourceMap& source);

/// What a SourceMap says of each instruction, in a table that is quick enough to ask at every step.
class Sites {
 public:
  Sites(const SourceMap& source, std::string_view kernel);

  const Site& at(u64 address) const {
    const u64 word = (address - start_) / 4;
    return sites_[word < byWord_.size() ? byWord_[word] : 0];
  }
  /// Those that have code.
  std::span<const SourceLine> lines() const { return lines_; }

 private:
  Site& siteOf(const ListedStep& step) { return sites_[byWord_[(step.address() - start_) / 4]]; }
  /// `accessing` gathers the lines that have an access in this block or a later one.
  void dropHoisted(const std::vector<const ListedStep*>& block, std::set<u32>& accessing);

  u64 start_ = 0;
  std::vector<u32> byWord_;
  std::vector<Site> sites_{1};
  std::vector<SourceLine> lines_;
};

}  // namespace lockstep::debug
