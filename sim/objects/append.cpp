#include "sim/objects/append.h"

#include <algorithm>

namespace lockstep::sim::objects {

void appendImage(isel::Image& image, const isel::Image& other) {
  const u32 firstSymbol = image.symbols.size();
  std::array<u64, isel::kSectionCount> starts{};
  for (std::size_t i = 0; i < starts.size(); ++i) {
    isel::Section& section = image.sections[i];
    const isel::Section& more = other.sections[i];
    starts[i] = alignUp(section.size, more.alignment);
    if (!more.bytes.empty()) section.bytes.resize(starts[i]);
    section.bytes.insert(section.bytes.end(), more.bytes.begin(), more.bytes.end());
    section.size = starts[i] + more.size;
    section.alignment = std::max(section.alignment, more.alignment);
    for (isel::Relocation relocation : more.relocations) {
      relocation.offset += starts[i];
      relocation.symbol += firstSymbol;
      section.relocations.push_back(relocation);
    }
  }
  for (isel::Symbol symbol : other.symbols) {
    if (symbol.section != isel::SectionId::Undefined)
      symbol.offset += starts[static_cast<u8>(symbol.section)];
    image.symbols.push_back(std::move(symbol));
  }
}

}  // namespace lockstep::sim::objects
