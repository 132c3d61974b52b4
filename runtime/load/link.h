#pragma once

#include <functional>
#include <optional>
#include <span>

#include "isel/image/image.h"
#include "isel/image/object_format.h"

namespace lockstep::runtime {

using SectionAddresses = std::array<u64, isel::kSectionCount>;

/// Lays the sections end to end from `base`, each at a multiple of `pageSize`. Returns the end.
u64 placeSections(const isel::Image& image, u64 base, u64 pageSize, SectionAddresses& addresses);

/// The address of each symbol. `resolve` is asked for the undefined ones.
std::vector<u64> symbolAddresses(const isel::Image& image, const SectionAddresses& sections,
                                 const std::function<u64(const isel::Symbol&)>& resolve);

/// Gives the address that a relocation is to use for its symbol, such as a stub's.
using Redirect = std::function<u64(const isel::Relocation&)>;

/// Copies one section to `bytes`, which will live at `address`, and applies its relocations.
std::optional<Error> linkSection(const isel::Image& image, const isel::ObjectFormat& format,
                                 const isel::Section& section, u8* bytes, u64 address,
                                 const Redirect& addressFor);

/// Copies the sections into `memory`, which is zeroed and will live at `base`, and applies the relocations.
std::optional<Error> link(const isel::Image& image, const isel::ObjectFormat& format,
                          const SectionAddresses& sections, std::span<const u64> symbols, u64 base,
                          std::span<u8> memory, const Redirect& redirect = {});

}  // namespace lockstep::runtime
