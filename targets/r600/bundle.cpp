// A bundle's sources are read in three cycles, and in each cycle each channel can be read from one register.
// An instruction's bank swizzle says which source it reads in which cycle. The trans unit spends its first
// cycles on its constants. The constant cache gives a bundle two halves of constants.
#include "targets/r600/bundle.h"

#include <algorithm>

namespace lockstep::targets::r600 {
namespace {

using Cycles = std::array<u8, 3>;
constexpr Cycles kVectorCycles[] = {{0, 1, 2}, {0, 2, 1}, {1, 2, 0}, {1, 0, 2}, {2, 0, 1}, {2, 1, 0}};
constexpr Cycles kTransCycles[] = {{2, 1, 0}, {1, 2, 2}, {2, 1, 2}, {2, 2, 1}};

std::span<const Cycles> swizzlesOf(unsigned slot) {
  return slot == kTransSlot ? std::span<const Cycles>(kTransCycles) : kVectorCycles;
}

std::span<const Source> sourcesOf(const std::optional<Alu>& inst) {
  return inst ? std::span(inst->sources).first(rowOf(inst->opcode).sources) : std::span<const Source>();
}

bool isConstant(const Source& source) {
  return source.isCached() || (source.select >= kZero && source.select <= kLiteral);
}

class ReadPorts {
 public:
  bool reserve(const std::optional<Alu>& inst, unsigned slot) {
    if (!inst) return true;
    if (inst->swizzle >= swizzlesOf(slot).size()) return false;
    const std::span<const Source> sources = sourcesOf(inst);
    const auto firstCycle = slot == kTransSlot ? std::ranges::count_if(sources, isConstant) : 0;
    if (firstCycle > 2) return false;
    for (unsigned i = 0; i < sources.size(); ++i) {
      const Source& source = sources[i];
      const unsigned cycle = swizzlesOf(slot)[inst->swizzle][i];
      if (source.select == kQueuePop && cycle != 0) return false;
      if (!isConstant(source) && cycle < firstCycle) return false;
      if (!source.isGpr() || (slot != kTransSlot && i == 1 && source == sources[0])) continue;
      u8& port = ports_[cycle][source.channel];
      if (port != 0 && port != source.select + 1) return false;
      port = source.select + 1;
    }
    return true;
  }

 private:
  std::array<std::array<u8, kChannels>, 3> ports_{};  // The register's number, plus one.
};

bool searchSwizzles(Bundle& bundle, unsigned slot, const ReadPorts& taken) {
  if (slot == kSlots) return true;
  std::optional<Alu>& inst = bundle.slots[slot];
  if (!inst) return searchSwizzles(bundle, slot + 1, taken);
  const bool hasChoice = !std::ranges::all_of(sourcesOf(inst), isConstant);
  for (inst->swizzle = 0; inst->swizzle < (hasChoice ? swizzlesOf(slot).size() : 1); ++inst->swizzle) {
    ReadPorts ports = taken;
    if (ports.reserve(inst, slot) && searchSwizzles(bundle, slot + 1, ports)) return true;
  }
  return false;
}

bool fitsConstantCache(const Bundle& bundle) {
  std::array<unsigned, 2> halves{};
  for (const std::optional<Alu>& inst : bundle.slots) {
    for (const Source& source : sourcesOf(inst)) {
      if (!source.isCached()) continue;
      const unsigned half = 2 * source.select + source.channel / 2;
      unsigned& port = halves[halves[0] == 0 || halves[0] == half ? 0 : 1];
      if (port != 0 && port != half) return false;
      port = half;
    }
  }
  return true;
}

}  // namespace

bool Bundle::append(const Alu& inst) {
  const AluRow::Units units = rowOf(inst.opcode).units;
  const bool isInOrder =
      std::ranges::none_of(std::span(slots).subspan(inst.result.channel), &std::optional<Alu>::has_value);
  const bool isVector = isInOrder && units != AluRow::Units::Trans;
  if (slots[kTransSlot] || (!isVector && units == AluRow::Units::Vector)) return false;
  slots[isVector ? inst.result.channel : kTransSlot] = inst;
  return true;
}

unsigned Bundle::literalCount() const {
  unsigned count = 0;
  for (const std::optional<Alu>& inst : slots) {
    for (const Source& source : sourcesOf(inst)) {
      if (source.select == kLiteral) count = std::max(count, source.channel + 1U);
    }
  }
  return count;
}

std::string_view Bundle::brokenRule() const {
  if (!fitsConstantCache(*this)) return "it reads more than two halves of cached constants";
  ReadPorts ports;
  for (unsigned slot = 0; slot < kSlots; ++slot) {
    if (!ports.reserve(slots[slot], slot)) return "its bank swizzles do not fit the read ports";
  }
  return {};
}

bool Bundle::chooseSwizzles() { return fitsConstantCache(*this) && searchSwizzles(*this, 0, {}); }

}  // namespace lockstep::targets::r600
