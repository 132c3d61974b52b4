#include "sim/objects/amdgpu_relocations.h"

#include <algorithm>
#include <map>

#include "jit/support/bytes.h"
#include "jit/support/strings.h"

namespace lockstep::sim::objects {
namespace {

constexpr u16 kLocalMemorySection = 0xff00;
constexpr u64 kMaxLocalBytes = 65536;

/// They follow the variables that the compiler has placed, in every kernel.
void placeLocalVariables(Object& object) {
  isel::Image& image = object.image;
  u64 end = 0;
  for (const isel::KernelInfo& kernel : image.kernels) end = std::max<u64>(end, kernel.localBytes);
  std::map<u32, u64> places;
  isel::Section& text = image[isel::SectionId::Text];
  std::erase_if(text.relocations, [&](const isel::Relocation& relocation) {
    const Object::RawSymbol& raw = object.rawSymbols[relocation.symbol];
    if (raw.section != kLocalMemorySection) return false;
    const isel::Symbol& symbol = image.symbols[relocation.symbol];
    if (symbol.size > kMaxLocalBytes || raw.value > kMaxLocalBytes)
      damaged(cat(symbol.name, " does not fit local memory"));
    const auto [place, isNew] = places.try_emplace(relocation.symbol, alignUp(end, std::bit_ceil(raw.value)));
    if (isNew) end = place->second + symbol.size;
    storeNumber(&text.bytes[relocation.offset], place->second + relocation.addend, 4, false);
    return true;
  });
  if (places.empty()) return;
  for (isel::KernelInfo& kernel : image.kernels) kernel.localBytes = std::min<u64>(end, ~u32{0});
}

void makeAddressTable(Object& object) {
  isel::Image& image = object.image;
  isel::Section& table = image[isel::SectionId::ReadOnly];
  std::map<u32, u32> slots;
  for (isel::Relocation& relocation : image[isel::SectionId::Text].relocations) {
    if (image.isLinked || (relocation.type != kAmdgpuGotLow && relocation.type != kAmdgpuGotHigh)) continue;
    const auto [slot, isNew] = slots.try_emplace(relocation.symbol, image.symbols.size());
    if (isNew) {
      const u64 offset = alignUp(table.size, 8);
      table.size = offset + 8;
      table.bytes.resize(table.size);
      table.relocations.push_back({offset, kAmdgpuAbs64, relocation.symbol});
      image.symbols.push_back(
          {.section = isel::SectionId::ReadOnly, .binding = isel::Symbol::Binding::Local, .offset = offset});
      object.rawSymbols.emplace_back();
    }
    relocation.type = relocation.type == kAmdgpuGotLow ? kAmdgpuRel32Low : kAmdgpuRel32High;
    relocation.symbol = slot->second;
  }
}

}  // namespace

void settleAmdgpuRelocations(Object& object) {
  placeLocalVariables(object);
  makeAddressTable(object);
  for (isel::Section& section : object.image.sections) {
    for (isel::Relocation& relocation : section.relocations) {
      if (relocation.type == kAmdgpuRelative64) relocation.type = kAmdgpuAbs64;
    }
  }
}

}  // namespace lockstep::sim::objects
