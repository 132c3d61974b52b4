// Unicorn hands every trap to the host, so this file is the guest's kernel: it moves register windows to and
// from the stack. It also runs `lzcnt`, which it turns into a trap as the code is loaded.
#include <unordered_map>

#include "jit/support/failure.h"
#include "sim/cpu/guest/sparc_traps.h"
#include "sim/cpu/guest/stub.h"
#include "sim/cpu/unicorn/engine.h"
#include "sim/cpu/unicorn/sparc_state.h"
#include "targets/sparc/sparc.h"

namespace lockstep::sim::unicorn {
namespace {

using namespace guest;
using namespace targets::sparc;
using isel::imm;
using isel::phys;

enum SoftwareTrap : u8 { kReturned = 0x10, kCountZeros = 0x11 };

/// A write of a number to a privileged or ancillary register.
constexpr u32 writeSpecial(u32 operation, u32 reg, u32 number) {
  return 2U << 30 | reg << 25 | operation << 19 | 1 << 13 | number;
}
constexpr u32 kWriteAncillary = 0x30;
constexpr u32 kWritePsr = 0x31;
constexpr u32 kWritePrivileged = 0x32;  // In version 8, the window mask.

constexpr u32 kIllegalInstruction = 0;

/// No compiler writes these: a branch or a move on a register's value with a reserved condition, and an
/// access to an alternate space other than plain memory.
bool crashesUnicorn(u32 word) {
  const bool isAlternate = (word & 0xc0800000) == 0xc0800000;
  if (isAlternate) return (word & 0x3ee0) != 0x1000;
  return (word & 0xc7c00000) == 0x00c00000 || (word & 0xc1f80c00) == 0x81780000 ||
         (word & 0xc1f82f80) == 0x81a80080;
}

int registerId(unsigned number) {
  constexpr int kFirstOfGroup[] = {UC_SPARC_REG_G0, UC_SPARC_REG_O0, UC_SPARC_REG_L0, UC_SPARC_REG_I0};
  return kFirstOfGroup[number / 8] + number % 8;
}

class SparcEngine : public Engine {
 public:
  explicit SparcEngine(const targets::TargetSpec& spec)
      : Engine(spec, UC_ARCH_SPARC, isVersion9(spec) ? UC_MODE_SPARC64 : UC_MODE_SPARC32),
        isVersion9_(isVersion9(spec)),
        state_(engine(), isVersion9_),
        clean_(state_) {
    Stub stub(*this);
    stub.branch(CallRegister, {phys(kG1)});
    stub.add(Ta, {imm(kReturned)});

    Stub request(*this, kHostCall);
    request.add(Ta, {imm(kReturned)});
    request.leave();

    const u64 startUp = stub.here();
    // Reading the condition codes before any were set would crash the host.
    stub.add(Cmp, {phys(0), imm(0)});
    if (isVersion9_) {
      constexpr std::pair<u32, u32> kWindowCounts[] = {
          {10, SparcState::kWindows - 2}, {11, 0}, {12, SparcState::kWindows - 1}, {13, 0}};
      for (const auto& [reg, count] : kWindowCounts)
        stub.word(writeSpecial(kWritePrivileged, reg, count));  // cansave, canrestore, cleanwin, otherwin
      stub.word(writeSpecial(kWriteAncillary, 6, 4));           // The FPU is on.
    } else {
      stub.set(kG1, 0x10c0);  // Supervisor mode, with the FPU, in window 0.
      stub.word(writeSpecial(kWritePsr, 0, 0) | kG1 << 14);
      stub.word(writeSpecial(kWritePrivileged, 0, 2));
    }
    stub.set(kSp, initialStackPointer());
    stub.add(Ta, {imm(kReturned)});

    state_.raisePrivilege(wordBytes() == 4);
    state_.restore();
    if (run(startUp)) unsupported("this version of Unicorn, whose SPARC processor does not start");
    // Unicorn aborts on some privileged instructions.
    clean_.save();
    clean_.dropPrivilege();
  }

 private:
  u64 reg(unsigned number) {
    u64 value = 0;
    uc_reg_read(engine(), registerId(number), &value);
    return value;
  }
  void set(unsigned number, u64 value) { uc_reg_write(engine(), registerId(number), &value); }

  u64 stackPointer() override { return reg(kSp) & lowMask(8 * wordBytes()); }
  u64 returnAddress() override { return reg(kO7) & lowMask(32); }

  u64 prepareCall(u64 entry, u64 argument) override {
    set(kG1, entry);
    set(kO0, argument);
    return kStubs;
  }

  void reset() override { clean_.restore(); }

  std::optional<Error> attach() override {
    lzcnts_.clear();
    for (u64 address = startOf(isel::SectionId::Text); isVersion9_ && address < textEnd(); address += 4) {
      const u32 word = get(address, 4);
      if (crashesUnicorn(word)) put(address, kIllegalInstruction, 4);
      const std::optional<Lzcnt> lzcnt = spec().has(targets::kVis3) ? Lzcnt::decode(word) : std::nullopt;
      if (!lzcnt) continue;
      lzcnts_.emplace(address, *lzcnt);
      put(address, instructions(false).encode(Ta, {imm(kCountZeros)}), 4);
    }
    return Engine::attach();
  }

  void handleTrap(u32 type) override {
    const u32 firstSoftwareTrap = isVersion9_ ? 0x100 : 0x80;
    if (type == firstSoftwareTrap + kReturned) return finish();
    if (type == firstSoftwareTrap + kCountZeros) return countZeros();
    if (type == (isVersion9_ ? 0x80 : 0x05)) return transferWindow(true);
    if (type == (isVersion9_ ? 0xc0 : 0x06)) return transferWindow(false);
    fail(kindOfSparcTrap(type, isVersion9_));
  }

  void countZeros() {
    state_.save();
    const auto found = lzcnts_.find(state_.pc());
    if (found == lzcnts_.end()) return fail(Fault::Kind::Trap);
    state_.step();
    state_.restore();
    if (found->second.result != 0) set(found->second.result, std::countl_zero(reg(found->second.source)));
  }

  /// Spills the oldest window, which is the one after the next, or fills the caller's. The `save` or
  /// `restore` then runs again.
  void transferWindow(bool isSpill) {
    state_.save();
    const int window = isSpill ? 2 : -1;
    const unsigned size = wordBytes();
    const u64 pointer = state_.windowRegister(window, kSp);
    const u64 area = size == 8 ? pointer + kStackBias : pointer & lowMask(32);
    if (area < kStack || area > kStackEnd - 16 * size) return fail(Fault::Kind::BadAddress, area);
    for (unsigned i = 0; i < 16; ++i) {
      if (isSpill) {
        put(area + i * size, state_.windowRegister(window, kL0 + i), size);
      } else {
        state_.setWindowRegister(window, kL0 + i, get(area + i * size, size));
      }
    }
    state_.noteTransfer(isSpill);
    state_.restore();
  }

  bool isVersion9_;
  SparcState state_;
  SparcState clean_;
  std::unordered_map<u64, Lzcnt> lzcnts_;
};

}  // namespace

std::unique_ptr<Engine> openSparc(const targets::TargetSpec& spec) {
  return std::make_unique<SparcEngine>(spec);
}

}  // namespace lockstep::sim::unicorn
