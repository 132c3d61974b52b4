#pragma once

#include "sim/wave/source_map.h"

namespace lockstep::debug {

using sim::wave::ListedStep;
using sim::wave::SourceLine;
using sim::wave::SourceMap;

inline constexpr unsigned kMaxSiteLines = 5;

/// A place where a wave can stand.
struct Site {
  const ListedStep* step = nullptr;  ///< Null outside the code.
  ListedStep::Kind kind = ListedStep::Kind::Plain;
  /// The lines that the compiler gave it, the weightiest first. They index `Sites::lines`. Code that was
  /// moved above the access of an earlier line is left out, so that a stop on a line comes after that access.
  std::vector<u32> lines;
  bool startsLoop = false;
};

/// What a SourceMap says of each instruction, in a table that is quick enough to ask at every step.
class Sites {
 public:
  explicit Sites(const SourceMap& source);

  const Site& at(u64 address) const {
    const u64 word = (address - start_) / 4;
    return sites_[word < byWord_.size() ? byWord_[word] : 0];
  }
  /// Those that have code.
  std::span<const SourceLine> lines() const { return lines_; }

 private:
  Site& siteOf(const ListedStep& step) { return sites_[byWord_[(step.address() - start_) / 4]]; }
  void dropHoisted(const std::vector<const ListedStep*>& block);

  u64 start_ = 0;
  std::vector<u32> byWord_;
  std::vector<Site> sites_{1};
  std::vector<SourceLine> lines_;
};

}  // namespace lockstep::debug
