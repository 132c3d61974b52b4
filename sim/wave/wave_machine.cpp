#include "sim/wave/wave_machine.h"

#include <algorithm>

#include "jit/support/bytes.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "runtime/load/link.h"
#include "sim/wave/dispatch.h"
#include "sim/wave/gcn/family.h"
#include "sim/wave/r600/family.h"
#include "targets/object_formats.h"

namespace lockstep::sim::wave {
namespace {

constexpr unsigned kLocalSpace = 3;
constexpr unsigned kPrivateSpace = 5;
constexpr u64 kGlobalGap = 4096;
constexpr u64 kSectionAlignment = 256;
constexpr u64 kPageSize = 4096;
/// Calls come by the hundred, and each clears its stack.
constexpr u32 kStackOfCall = 16384;
constexpr std::array<std::string_view, isel::kSectionCount> kSectionNames{
    "the code", "the constants", "the variables", "the zeroed variables"};

Error outOfMemory(u64 size) {
  return {Error::Kind::Unsupported, cat("the GPU has no room for ", size, " more bytes")};
}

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

std::unique_ptr<Family> createFamily(const targets::TargetSpec& target) {
  switch (target.family) {
    case targets::Family::Gcn: return gcn::createFamily(target);
    case targets::Family::R600: return r600::createFamily(target);
    case targets::Family::X86:
    case targets::Family::Sparc:
    case targets::Family::Mips: break;
  }
  internalError(cat(target.name, " has no waves"));
}

}  // namespace

WaveMachine::WaveMachine(const targets::TargetSpec& target)
    : target_(target),
      family_(createFamily(target)),
      layout_(target.dataLayout()),
      global_("global", family_->globalStart, family_->globalEnd, kGlobalGap),
      local_("local", 0, family_->localBytes, 0) {}

std::optional<Error> WaveMachine::load(const isel::Image& image) {
  groups_.clear();
  globalsOfImage_ = 0;
  release();
  symbols_ = image.symbols;
  kernels_ = image.kernels;

  runtime::SectionAddresses sections{};
  const u64 start = alignUp(family_->globalStart, kPageSize);
  const u64 size = placeSections(image, start, sections) - start;
  if (size > Memory::kMaxAllocation) return outOfMemory(size);
  addresses_ = runtime::symbolAddresses(image, sections, [&](const isel::Symbol& symbol) {
    return family_->resolve(symbol.name, sections[0]).value_or(0);
  });
  unresolved_.clear();
  for (const isel::Section& section : image.sections) {
    for (const isel::Relocation& relocation : section.relocations) {
      const isel::Symbol& symbol = symbols_[relocation.symbol];
      const bool isMissing = symbol.section == isel::SectionId::Undefined &&
                             symbol.binding != isel::Symbol::Binding::Weak &&
                             !family_->resolve(symbol.name, 0);
      if (isMissing && unresolved_.empty()) unresolved_ = symbol.name;
    }
  }
  std::vector<u8> linked(sections.back() - start);
  if (std::optional<Error> error =
          runtime::link(image, targets::objectFormatOf(target_), sections, addresses_, start, linked))
    return error;

  for (std::size_t i = 0; i < sections.size(); ++i) {
    const isel::Section& section = image.sections[i];
    std::vector<u8> bytes(section.size);
    std::copy_n(linked.data() + (sections[i] - start), section.bytes.size(), bytes.begin());
    const bool writable = static_cast<isel::SectionId>(i) >= isel::SectionId::Data;
    if (section.size != 0 && !global_.place(std::string(kSectionNames[i]), sections[i], bytes, writable))
      return outOfMemory(section.size);
  }
  text_ = {sections[0], global_.bytes(sections[0], image.sections[0].size)};
  globalsOfImage_ = global_.allocations().size();
  return std::nullopt;
}

Memory& WaveMachine::memoryOf(unsigned addressSpace) {
  return addressSpace == kLocalSpace ? local_ : global_;
}

Result<u64> WaveMachine::allocate(u64 size, u64 alignment, unsigned addressSpace) {
  if (addressSpace == kPrivateSpace)
    return Error(Error::Kind::Unsupported, "a buffer in private memory cannot come from the host");
  if (addressSpace != kLocalSpace && layout_.pointerBits(addressSpace) < 8 * family_->pointerBytes)
    return Error(Error::Kind::Unsupported, cat("address space ", addressSpace));
  if (addressSpace == kLocalSpace && local_.allocations().empty()) {
    // The variables of whichever kernel is called come first. They are never empty, so no buffer is at null.
    u32 variables = 1;
    for (const isel::KernelInfo& kernel : kernels_) variables = std::max(variables, kernel.localBytes);
    if (!local_.allocate("the local variables", variables, 1)) return outOfMemory(variables);
  }
  if (const std::optional<u64> address = memoryOf(addressSpace).allocate("a buffer", size, alignment))
    return *address;
  return outOfMemory(size);
}

void WaveMachine::release() {
  global_.keepFirst(globalsOfImage_);
  local_.keepFirst(0);
}

void WaveMachine::write(u64 address, std::span<const u8> bytes, unsigned addressSpace) {
  std::ranges::copy(bytes, memoryOf(addressSpace).bytes(address, bytes.size()).begin());
}

void WaveMachine::read(u64 address, std::span<u8> bytes, unsigned addressSpace) {
  std::ranges::copy(memoryOf(addressSpace).bytes(address, bytes.size()), bytes.begin());
}

Outcome WaveMachine::call(u32 symbol, u64 argument, unsigned lanes, std::chrono::milliseconds limit) {
  return callOnGrid(symbol, argument, {.global = {lanes, 1, 1}, .local = {lanes, 1, 1}}, limit);
}

Outcome WaveMachine::callOnGrid(u32 symbol, u64 argument, const Grid& grid, std::chrono::milliseconds limit) {
  if (symbols_[symbol].kernel == kNone)
    return {Outcome::Kind::Trap, cat(symbols_[symbol].name, " is not a kernel")};
  Launch one{.kernel = symbols_[symbol].name,
             .grid = grid,
             .dynamicStackBytes = kStackOfCall,
             .limit = limit,
             .trapsOnRegisterIndex = false};
  // A pointer inside its own buffer, which lies at 0.
  one.arguments.push_back({.kind = LaunchArgument::Kind::Inside, .size = argument});
  const Result<LaunchResult> result = run(symbol, one);
  return result ? result->outcome : Outcome{Outcome::Kind::Trap, result.error().cause};
}

Result<u32> WaveMachine::findKernel(std::string_view name) const {
  std::string others;
  for (u32 i = 0; i < symbols_.size(); ++i) {
    if (symbols_[i].kernel == kNone) continue;
    if (symbols_[i].name == name) return i;
    append(others, others.empty() ? "; the kernels are " : ", ", symbols_[i].name);
  }
  return Error(Error::Kind::BadInput, cat("there is no kernel ", name, others));
}

Result<LaunchResult> WaveMachine::launch(Launch& launch) {
  const Result<u32> symbol = findKernel(launch.kernel);
  if (!symbol) return symbol.error();
  return run(*symbol, launch);
}

Result<LaunchResult> WaveMachine::run(u32 symbol, Launch& launch) {
  try {
    Dispatch dispatch(*this, symbol, launch);
    return runGroups(dispatch);
  } catch (const Failure& failure) {
    return failure.error;
  }
}

Group& WaveMachine::group(unsigned thread) {
  while (groups_.size() <= thread) groups_.emplace_back(family_->createProgram(text_));
  return groups_[thread];
}

std::string WaveMachine::describePlace(u64 address) const {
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
