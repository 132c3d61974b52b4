#include "sim/cpu/unicorn/sparc_state.h"

#include "jit/support/bytes.h"
#include "jit/support/failure.h"

namespace lockstep::sim::unicorn {
namespace {

// Offsets that only one version has.
constexpr std::size_t kInvalidWindows = 212;
constexpr std::size_t kSupervisor = 220;
constexpr std::size_t kProcessorState = 7240;
constexpr std::size_t kCanSave = 7252;
constexpr std::size_t kCanRestore = 7256;

/// Unicorn gives version 9 an empty context, but copies as many bytes as a context's first word asks for.
constexpr u64 kVersion9Bytes = 7800;
constexpr std::size_t kMaxHeader = 64;

constexpr u32 kPrivileged = 0x04;
constexpr u32 kFpuEnabled = 0x10;
constexpr u32 kAddressMask = 0x08;

}  // namespace

struct SparcState::Layout {
  std::size_t pc;  // npc follows.
  std::size_t currentWindow;
  std::size_t windows;
};

SparcState::SparcState(uc_engine* engine, bool isVersion9) : engine_(engine), isVersion9_(isVersion9) {
  static constexpr Layout kLayouts[] = {{40, 208, 248}, {72, 408, 440}};
  layout_ = &kLayouts[isVersion9 ? 1 : 0];
  const u64 size = isVersion9 ? kVersion9Bytes : uc_context_size(engine);
  bytes_.resize(size + kMaxHeader);
  put(0, isVersion9 ? size : size - kMaxHeader, 8);

  // Three markers find the end of the context's header, and vouch for the layout.
  const u64 marker = 0x5a17c0d0;
  const int registers[] = {UC_SPARC_REG_G1, UC_SPARC_REG_PC, UC_SPARC_REG_L3};
  for (const int reg : registers) uc_reg_write(engine, reg, &marker);
  save();
  for (header_ = 8; header_ <= kMaxHeader; header_ += 8) {
    if (get(wordBytes(), wordBytes()) == marker && pc() == marker && windowRegister(0, 19) == marker) return;
  }
  unsupported("this version of Unicorn, whose SPARC state has an unknown layout");
}

u64 SparcState::get(std::size_t offset, unsigned size) const {
  return loadNumber(&bytes_[header_ + offset], size, false);
}

void SparcState::put(std::size_t offset, u64 value, unsigned size) {
  storeNumber(&bytes_[header_ + offset], value, size, false);
}

void SparcState::raisePrivilege(bool cutsAddresses) {
  if (isVersion9_)
    return put(kProcessorState, kPrivileged | kFpuEnabled | (cutsAddresses ? kAddressMask : 0), 4);
  put(kSupervisor, 1, 4);
}

void SparcState::dropPrivilege() {
  if (isVersion9_) return put(kProcessorState, get(kProcessorState, 4) & ~kPrivileged, 4);
  put(kSupervisor, 0, 4);
}

u64 SparcState::pc() const { return get(layout_->pc, wordBytes()); }

void SparcState::step() {
  const std::size_t npc = layout_->pc + wordBytes();
  const u64 next = get(npc, wordBytes());
  put(layout_->pc, next, wordBytes());
  put(npc, next + 4, wordBytes());
}

// Whatever the version, `save` counts the window down.
unsigned SparcState::window(int saves) const { return (get(layout_->currentWindow, 4) - saves) % kWindows; }

std::size_t SparcState::offsetOf(int saves, unsigned number) const {
  unsigned slot = (16 * window(saves) + number - 8) % (16 * kWindows);
  // While the last window is current, its ins lie after it and not at the start.
  if (slot < 8 && window(0) == kWindows - 1) slot += 16 * kWindows;
  return layout_->windows + slot * wordBytes();
}

void SparcState::noteTransfer(bool isSpill) {
  if (!isVersion9_) return put(kInvalidWindows, 1 << window(isSpill ? 2 : -2), 4);
  put(kCanSave, get(kCanSave, 4) + (isSpill ? 1 : -1), 4);
  put(kCanRestore, get(kCanRestore, 4) + (isSpill ? -1 : 1), 4);
}

}  // namespace lockstep::sim::unicorn
