#include "sim/wave/loaded_image.h"

#include <algorithm>
#include <utility>

#include "jit/support/failure.h"
#include "runtime/load/link.h"
#include "targets/object_formats.h"

namespace lockstep::sim::wave {
namespace {

constexpr u64 kSectionAlignment = 256;
constexpr u64 kPageSize = 4096;
constexpr std::array<std::string_view, isel::kSectionCount> kSectionNames{
    "the code", "the constants", "the variables", "the zeroed variables"};

/// Returns the end. A linked image keeps its distances, and any other gets gaps.
u64 placeSections(const isel::Image& image, u64 start, runtime::SectionAddresses& addresses) {
  u64 end = start;
  for (std::size_t i = 0; i < addresses.size(); ++i) {
    const isel::Section& section = image.sections[i];
    if (!image.isLinked) {
      addresses[i] = alignUp(end + kGlobalGap, std::max(section.alignment, kSectionAlignment));
    } else {
      addresses[i] = section.size == 0 ? end : start + section.linkedAddress;
    }
    end = addresses[i] + section.size;
  }
  return end;
}

/// The room that the image needs, whichever page it starts at.
u64 roomFor(const isel::Image& image) {
  runtime::SectionAddresses ignored{};
  u64 size = placeSections(image, 0, ignored);
  if (size > Memory::kMaxAllocation) noRoomFor(size);
  for (const isel::Section& section : image.sections)
    size += image.isLinked || section.alignment <= kPageSize ? 0 : section.alignment;
  return alignUp(size + kGlobalGap, kPageSize);
}

}  // namespace

LoadedImage::LoadedImage(Gpu& gpu, const isel::Image& image, const Instrumentation& instrumentation)
    : gpu_(gpu), size_(roomFor(image)), symbols_(image.symbols), kernels_(image.kernels) {
  offset_ = gpu.images.allocate(size_);
  try {
    load(image, instrumentation);
  } catch (...) {
    unload();
    throw;
  }
}

void LoadedImage::load(const isel::Image& image, const Instrumentation& instrumentation) {
  const u64 start = gpu_.family->globalStart + offset_;
  if (start + size_ > gpu_.global.limit()) noRoomFor(size_);
  runtime::SectionAddresses sections{};
  placeSections(image, start, sections);
  addresses_ = runtime::symbolAddresses(image, sections, [&](const isel::Symbol& symbol) {
    return gpu_.family->resolve(symbol.name, sections[0]).value_or(0);
  });
  findUnresolved(image);
  std::vector<u8> linked(sections.back() - start);
  if (std::optional<Error> error =
          runtime::link(image, targets::objectFormatOf(gpu_.target), sections, addresses_, start, linked))
    throwError(*std::move(error));

  for (std::size_t i = 0; i < sections.size(); ++i) {
    const isel::Section& section = image.sections[i];
    if (section.size == 0) continue;
    const bool writable = static_cast<isel::SectionId>(i) >= isel::SectionId::Data;
    const Memory::Allocation& allocation =
        gpu_.global.place(std::string(kSectionNames[i]), sections[i], section.size, writable);
    sections_.push_back(allocation.base);
    std::copy_n(linked.data() + (sections[i] - start), section.bytes.size(), allocation.bytes.begin());
  }
  text_ = {sections[0], gpu_.global.bytes(sections[0], image.sections[0].size)};

  for (u32 i = 0; i < symbols_.size(); ++i) {
    if (symbols_[i].section == isel::SectionId::Undefined) continue;
    // An object may have several symbols of one name, and then a kernel's counts.
    u32& first = definitions_.try_emplace(symbols_[i].name, i).first->second;
    if (symbols_[first].kernel == kNone && symbols_[i].kernel != kNone) first = i;
  }
  instrumentation_ = instrumentation;
  for (const VariableDescriptor& descriptor : std::exchange(instrumentation_.variables, {})) {
    if (const u32 symbol = findSymbol(descriptor.symbol); symbol != kNone)
      descriptors_.emplace(addresses_[symbol], descriptor);
  }
}

void LoadedImage::findUnresolved(const isel::Image& image) {
  for (const isel::Section& section : image.sections) {
    for (const isel::Relocation& relocation : section.relocations) {
      const isel::Symbol& symbol = symbols_[relocation.symbol];
      const bool isMissing = symbol.section == isel::SectionId::Undefined &&
                             symbol.binding != isel::Symbol::Binding::Weak &&
                             !gpu_.family->resolve(symbol.name, 0);
      if (isMissing && unresolved_.empty()) unresolved_ = symbol.name;
    }
  }
}

void LoadedImage::unload() {
  for (const u64 address : sections_) gpu_.global.free(address);
  gpu_.images.free(offset_, size_);
}

u32 LoadedImage::findSymbol(std::string_view name) const {
  const auto found = definitions_.find(name);
  return found == definitions_.end() ? kNone : found->second;
}

u32 LoadedImage::findKernel(std::string_view name) const {
  if (const u32 symbol = findSymbol(name); symbol != kNone && symbols_[symbol].kernel != kNone) return symbol;
  std::string others;
  for (const isel::Symbol& symbol : symbols_) {
    if (symbol.kernel != kNone) append(others, others.empty() ? "; the kernels are " : ", ", symbol.name);
  }
  badInput("there is no kernel ", name, others);
}

Group& LoadedImage::group(unsigned thread) {
  while (groups_.size() <= thread) groups_.emplace_back(gpu_.family->createProgram(text_));
  return groups_[thread];
}

std::string LoadedImage::describePlace(u64 address) const {
  const isel::Symbol* best = nullptr;
  u64 bestOffset = 0;
  for (std::size_t i = 0; i < symbols_.size(); ++i) {
    const u64 offset = address - addresses_[i];
    if (!symbols_[i].isFunction || offset >= symbols_[i].size || (best && best->kernel != kNone)) continue;
    best = &symbols_[i];
    bestOffset = offset;
  }
  return best ? cat(best->name, "+", Hex{bestOffset}) : cat(Hex{address});
}

}  // namespace lockstep::sim::wave
