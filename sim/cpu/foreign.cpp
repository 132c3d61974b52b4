#include "sim/cpu/foreign.h"

#include <algorithm>

#include "jit/support/bytes.h"
#include "sim/cpu/qemu/qemu.h"
#include "sim/cpu/unicorn/unicorn.h"

namespace lockstep::sim {
namespace {

/// Unicorn compares all 64 bits for RISC-V's atomic minimum and maximum of words.
bool hasAtomicBound(const std::vector<u8>& code) {
  for (std::size_t at = 0; at + 4 <= code.size(); at += 2) {
    if ((loadNumber(&code[at], 4, false) & 0x9800'707f) == 0x8000'202f) return true;
  }
  return false;
}

class ForeignMachine final : public Machine {
 public:
  explicit ForeignMachine(const targets::TargetSpec& target) : target_(target) {}

  std::optional<Error> load(const isel::Image& image) override {
    const bool needsQemu =
        target_.family == targets::Family::Mips ||
        (target_.family == targets::Family::RiscV && hasAtomicBound(image[isel::SectionId::Text].bytes)) ||
        std::ranges::count(image.symbols, kExtensionsSymbol, &isel::Symbol::name) != 0;
    if (!engine_ || needsQemu != isQemu_) {
      Result<std::unique_ptr<Machine>> opened =
          needsQemu ? qemu::openMachine(target_) : unicorn::openMachine(target_);
      if (!opened) return opened.error();
      engine_ = *std::move(opened);
      isQemu_ = needsQemu;
    }
    return engine_->load(image);
  }

  u64 addressOf(u32 symbol) const override { return engine_->addressOf(symbol); }
  Result<u64> allocate(u64 size, u64 alignment, unsigned space) override {
    return engine_->allocate(size, alignment, space);
  }
  void release() override { engine_->release(); }
  void write(u64 address, std::span<const u8> bytes, unsigned space) override {
    engine_->write(address, bytes, space);
  }
  void read(u64 address, std::span<u8> bytes, unsigned space) override {
    engine_->read(address, bytes, space);
  }
  Outcome call(u32 symbol, u64 argument, unsigned lanes, std::chrono::milliseconds limit) override {
    return engine_->call(symbol, argument, lanes, limit);
  }

 private:
  targets::TargetSpec target_;
  std::unique_ptr<Machine> engine_;
  bool isQemu_ = false;
};

}  // namespace

std::unique_ptr<Machine> openForeignMachine(const targets::TargetSpec& target) {
  return std::make_unique<ForeignMachine>(target);
}

}  // namespace lockstep::sim
