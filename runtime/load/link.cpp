#include "runtime/load/link.h"

#include <algorithm>

#include "isel/image/object_format.h"
#include "jit/support/strings.h"

namespace lockstep::runtime {

u64 placeSections(const isel::Image& image, u64 base, u64 pageSize, SectionAddresses& addresses) {
  for (std::size_t i = 0; i < addresses.size(); ++i) {
    const isel::Section& section = image.sections[i];
    addresses[i] = alignUp(base, std::max(pageSize, section.alignment));
    base = addresses[i] + section.size;
  }
  return alignUp(base, pageSize);
}

std::vector<u64> symbolAddresses(const isel::Image& image, const SectionAddresses& sections,
                                 const std::function<u64(const isel::Symbol&)>& resolve) {
  std::vector<u64> addresses;
  addresses.reserve(image.symbols.size());
  for (const isel::Symbol& symbol : image.symbols) {
    const bool isDefined = symbol.section != isel::SectionId::Undefined;
    addresses.push_back(isDefined ? sections[static_cast<u8>(symbol.section)] + symbol.offset
                                  : resolve(symbol));
  }
  return addresses;
}

std::optional<Error> linkSection(const isel::Image& image, const isel::ObjectFormat& format,
                                 const isel::Section& section, u8* bytes, u64 address,
                                 const Redirect& addressFor) {
  std::ranges::copy(section.bytes, bytes);
  for (const isel::Relocation& relocation : section.relocations) {
    if (!format.relocate(relocation.type, bytes + relocation.offset, address + relocation.offset,
                         addressFor(relocation) + relocation.addend)) {
      return Error(Error::Kind::Unsupported, cat("a relocation of type ", relocation.type, " cannot reach @",
                                                 image.symbols[relocation.symbol].name));
    }
  }
  return std::nullopt;
}

std::optional<Error> link(const isel::Image& image, const isel::ObjectFormat& format,
                          const SectionAddresses& sections, std::span<const u64> symbols, u64 base,
                          std::span<u8> memory, const Redirect& redirect) {
  const Redirect direct = [&](const isel::Relocation& relocation) { return symbols[relocation.symbol]; };
  for (std::size_t i = 0; i < sections.size(); ++i) {
    if (auto error = linkSection(image, format, image.sections[i], memory.data() + (sections[i] - base),
                                 sections[i], redirect ? redirect : direct))
      return error;
  }
  return std::nullopt;
}

}  // namespace lockstep::runtime
