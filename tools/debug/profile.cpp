#include "tools/debug/profile.h"
#include "jit/support/strings.h"
#include "tools/debug/value.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace lockstep::debug {

using sim::wave::kLanes;
using sim::wave::Use;

u32 bankConflictsOf(const sim::wave::Access& access, Use use, unsigned banks) {
  constexpr unsigned kMaxBanks = 32;
  const unsigned words = divideUp(access.bytes, 4);
  const unsigned together = banks / std::bit_ceil(words);
  u32 conflicts = 0;
  for (unsigned first = 0; first < kLanes; first += together) {
    std::array<u32, kMaxBanks> asked{};
    std::size_t count = 0;
    sim::wave::forEachLane(access.lanes & lowMask(together) << first, [&](unsigned lane) {
      for (unsigned word = 0; word < words; ++word) asked[count++] = (*access.low)[lane] / 4 + word;
    });
    std::array<u32, kMaxBanks> cycles{};
    for (std::size_t i = 0; i < count; ++i) {
      u32& ofBank = cycles[asked[i] % banks];
      if (ofBank == 0 || use == Use::Atomic || std::find(asked.data(), &asked[i], asked[i]) == &asked[i])
        ++ofBank;
    }
    conflicts += std::max(std::ranges::max(cycles), 1U) - 1;
  }
  return conflicts;
}

Profile::Row& Profile::Row::operator+=(const Row& other) {
  instructions += other.instructions;
  lanes += other.lanes;
  capacity += other.capacity;
  localAccesses += other.localAccesses;
  bankConflicts += other.bankConflicts;
  return *this;
}

std::string countsOf(const Profile::Row& row) {
  return cat(padded(cat(row.instructions), 12), padded(cat(std::lround(100 * row.laneUse()), '%'), 7),
             padded(row.localAccesses == 0 ? "" : cat(row.localAccesses), 10),
             padded(row.localAccesses == 0 ? "" : cat(row.bankConflicts), 11));
}

void Profile::count(u64 address, sim::wave::Mask active, u32 waveLanes) {
  current_ = &byAddress_[address];
  ++current_->instructions;
  current_->lanes += std::popcount(active);
  current_->capacity += waveLanes;
}

void Profile::observe(sim::wave::Memory& memory, const sim::wave::Access& access, Use use) {
  if (&memory != &local_) return;
  ++current_->localAccesses;
  current_->bankConflicts += bankConflictsOf(access, use, banks_);
}

std::vector<Profile::Row> Profile::rows(const sim::wave::SourceMap& source) const {
  std::map<std::tuple<bool, std::string_view, u64>, Row> merged;
  for (const auto& [address, counts] : byAddress_) {
    const sim::wave::ListedStep* step = source.stepAt(address);
    for (std::size_t i = 0; step != nullptr && i < step->parts.size(); ++i) {
      const sim::wave::SourceLine line = source.lineOf(step->parts[i].address);
      Row& row = merged.try_emplace({!line, line.file, line ? line.line : address}, Row{line, address})
                     .first->second;
      row +=
          i == step->leader
              ? counts
              : Row{.instructions = counts.instructions, .lanes = counts.lanes, .capacity = counts.capacity};
    }
  }
  std::vector<Row> all;
  all.reserve(merged.size());
  for (const auto& [key, row] : merged) all.push_back(row);
  return all;
}

}  // namespace lockstep::debug
