#include "sim/cpu/guest/coder.h"

#include "jit/support/failure.h"
#include "sim/cpu/guest/stub.h"

namespace lockstep::sim::guest {
namespace {

using isel::imm;
using isel::phys;

class SparcCoder final : public Coder {
 public:
  using Coder::Coder;

  void setStack(u64 address) override { Place(*this).set(targets::sparc::kSp, address); }
  void callEntry() override {
    Place stub(*this);
    stub.set(kScratch, kEntry);
    stub.load(kFirst, kScratch, kArgument - kEntry);
    stub.load(kScratch, kScratch, 0);
    stub.branch(targets::sparc::CallRegister, {phys(kScratch)});
  }
  void trap() override {
    Place(*this).add(targets::sparc::Ta, {imm(machine_.wordBytes() == 8 ? 0x6d : 0x10)});
  }
  void systemCall(u32 number, std::span<const u64> arguments) override {
    for (std::size_t i = 0; i < arguments.size(); ++i) Place(*this).set(kFirst + i, arguments[i]);
    Place(*this).set(kScratch, number);
    trap();
  }
  void jump(u64 address) override {
    Place stub(*this);
    stub.branch(targets::sparc::Ba, {stub.distanceTo(address)});
  }
  void jumpIfCallGaveZero(u64 address) override {
    Place stub(*this);
    stub.add(targets::sparc::Cmp, {phys(kFirst), imm(0)});
    stub.branch(targets::sparc::Bicc, {imm(targets::sparc::kEqual), imm(0), stub.distanceTo(address)});
  }
  void leave() override { Place(*this).leave(); }
  // The handler runs in the window that was interrupted.
  void saveArguments(u64 address, u64 window) override {
    transfer(&Stub::store, kFirst, 3, address);
    transfer(&Stub::store, targets::sparc::kL0, kWindowSize, window);
  }
  void restoreWindow(u64 window) override { transfer(&Stub::load, targets::sparc::kL0, kWindowSize, window); }

 private:
  static constexpr isel::PhysReg kScratch = targets::sparc::kG1;
  static constexpr isel::PhysReg kFirst = targets::sparc::kO0;
  static constexpr unsigned kWindowSize = 16;

  /// A stub that starts where the coder is, and moves it on.
  struct Place : Stub {
    explicit Place(SparcCoder& owner) : Stub(owner.machine_, owner.here_), coder(owner) {}
    Place(const Place&) = delete;
    Place& operator=(const Place&) = delete;
    ~Place() { coder.moveTo(here()); }

    SparcCoder& coder;
  };

  void transfer(void (Stub::*move)(isel::PhysReg, isel::PhysReg, i64), isel::PhysReg first, unsigned count,
                u64 address) {
    Place stub(*this);
    stub.set(kScratch, address);
    for (unsigned i = 0; i < count; ++i) (stub.*move)(first + i, kScratch, i64{i} * machine_.wordBytes());
  }
};

/// A processor with words of four bytes, and its arguments in a row of registers.
class RegisterCoder : public Coder {
 public:
  struct Roles {
    u32 stack, scratch, firstArgument, number;
    u32 arguments = 6;  ///< Those after them go on the stack.
  };

  RegisterCoder(const GuestMachine& machine, Roles roles) : Coder(machine), roles_(roles) {}

  void setStack(u64 address) override { set(roles_.stack, address); }
  void callEntry() override {
    set(roles_.scratch, kEntry);
    load(roles_.firstArgument, roles_.scratch, kArgument - kEntry);
    load(roles_.scratch, roles_.scratch, 0);
    call(roles_.scratch);
  }
  void systemCall(u32 number, std::span<const u64> arguments) override {
    for (u32 i = 0; i < arguments.size(); ++i) {
      set(roles_.firstArgument + i, arguments[i]);
      if (i >= roles_.arguments) store(roles_.firstArgument + i, roles_.stack, i * machine_.wordBytes());
    }
    set(roles_.number, number);
    trap();
  }
  void saveArguments(u64 address, u64 /*window*/) override {
    set(roles_.scratch, address);
    for (u32 i = 0; i < 3; ++i) store(roles_.firstArgument + i, roles_.scratch, i * machine_.wordBytes());
  }

 protected:
  virtual void set(u32 reg, u32 value) = 0;
  virtual void load(u32 reg, u32 base, u32 offset) = 0;
  virtual void store(u32 reg, u32 base, u32 offset) = 0;
  virtual void call(u32 reg) = 0;

  bool is64Bit() const { return machine_.wordBytes() == 8; }
  u32 distanceTo(u64 address) const { return address - here_; }

 private:
  Roles roles_;
};

/// In the forms that every release has.
class MipsCoder final : public RegisterCoder {
 public:
  explicit MipsCoder(const GuestMachine& machine)
      : RegisterCoder(machine, {29, 25, 4, 2, machine.wordBytes() == 8 ? 6U : 4U}) {}

  void trap() override { put(0x0c); }  // syscall
  void jump(u64 address) override { branchIfZero(0, address); }
  void jumpIfCallGaveZero(u64 address) override { branchIfZero(2, address); }
  void leave() override { delayed(31 << 21 | 9); }  // jalr $zero, $ra

 private:
  void delayed(u32 word) {
    put(word);
    put(0);
  }
  void immediate(u32 opcode, u32 source, u32 reg, u32 value) {
    put(opcode << 26 | source << 21 | reg << 16 | (value & 0xffff));
  }
  void branchIfZero(u32 reg, u64 address) {
    delayed(4 << 26 | reg << 21 | ((distanceTo(address) - 4) >> 2 & 0xffff));
  }
  void set(u32 reg, u32 value) override {
    immediate(0x0f, 0, reg, value >> 16);  // lui
    immediate(0x0d, reg, reg, value);      // ori
  }
  void load(u32 reg, u32 base, u32 offset) override { immediate(is64Bit() ? 0x37 : 0x23, base, reg, offset); }
  void store(u32 reg, u32 base, u32 offset) override {
    immediate(is64Bit() ? 0x3f : 0x2b, base, reg, offset);
  }
  void call(u32 reg) override { delayed(reg << 21 | 31 << 11 | 9); }
};

class Aarch64Coder final : public RegisterCoder {
 public:
  explicit Aarch64Coder(const GuestMachine& machine) : RegisterCoder(machine, {31, kScratch, 0, 8}) {}

  void setStack(u64 address) override {
    set(kScratch, address);
    put(0x9100'001f | kScratch << 5);  // mov sp
  }
  void trap() override { put(0xd400'0001); }  // svc
  void jump(u64 address) override { put(0x1400'0000 | (distanceTo(address) >> 2 & lowMask(26))); }
  void jumpIfCallGaveZero(u64 address) override {
    put(0xb400'0000 | (distanceTo(address) >> 2 & lowMask(19)) << 5);
  }
  void leave() override { put(0xd65f'03c0); }

 private:
  static constexpr u32 kScratch = 16;

  void set(u32 reg, u32 value) override {
    put(0xd280'0000 | (value & 0xffff) << 5 | reg);  // movz
    put(0xf2a0'0000 | value >> 16 << 5 | reg);       // movk
  }
  void load(u32 reg, u32 base, u32 offset) override { put(0xf940'0000 | offset / 8 << 10 | base << 5 | reg); }
  void store(u32 reg, u32 base, u32 offset) override {
    put(0xf900'0000 | offset / 8 << 10 | base << 5 | reg);
  }
  void call(u32 reg) override { put(0xd63f'0000 | reg << 5); }
};

class RiscVCoder final : public RegisterCoder {
 public:
  explicit RiscVCoder(const GuestMachine& machine) : RegisterCoder(machine, {2, kScratch, kA0, 17}) {}

  void trap() override { put(0x73); }  // ecall
  void jump(u64 address) override {
    set(kScratch, address);
    immediate(0x67, 0, kScratch, 0);
  }
  void jumpIfCallGaveZero(u64 address) override {
    put(0x1863 | kA0 << 15);  // bnez, over the jump's three words
    jump(address);
  }
  void leave() override { immediate(0x67, 0, 1, 0); }

 private:
  static constexpr u32 kScratch = 6;
  static constexpr u32 kA0 = 10;

  u32 width() const { return is64Bit() ? 0x3000 : 0x2000; }
  void immediate(u32 opcode, u32 reg, u32 source, u32 value) {
    put(value << 20 | source << 15 | reg << 7 | opcode);
  }
  void set(u32 reg, u32 value) override {
    put((value + 0x800) >> 12 << 12 | reg << 7 | 0x37);  // lui
    immediate(0x13, reg, reg, value);                    // addi
  }
  void load(u32 reg, u32 base, u32 offset) override { immediate(width() | 0x03, reg, base, offset); }
  void store(u32 reg, u32 base, u32 offset) override {
    put(reg << 20 | base << 15 | width() | offset << 7 | 0x23);
  }
  void call(u32 reg) override { immediate(0x67, 1, reg, 0); }
};

class Ia32Coder final : public Coder {
 public:
  using Coder::Coder;

  void setStack(u64 address) override { add({0xbc}, address); }
  void callEntry() override {
    add({0x83, 0xec, 12});         // sub $12, %esp
    add({0xff, 0x35}, kArgument);  // push
    add({0xff, 0x15}, kEntry);     // call
    add({0x83, 0xc4, 16});         // add $16, %esp
  }
  void trap() override { add({0xcd, 0x80, 0x90, 0x90}); }
  void systemCall(u32 number, std::span<const u64> arguments) override {
    constexpr std::array<u8, 6> kMoves{0xbb, 0xb9, 0xba,
                                       0xbe, 0xbf, 0xbd};  // To ebx, ecx, edx, esi, edi and ebp.
    add({0x53});                                           // push %ebx
    for (std::size_t i = 0; i < arguments.size(); ++i) add({kMoves[i]}, arguments[i]);
    add({0xb8}, number);
    trap();
    add({0x5b});  // pop %ebx
  }
  void jump(u64 address) override { add({0xe9}, address - here_ - 5); }
  void jumpIfCallGaveZero(u64 address) override { add({0x85, 0xc0, 0x0f, 0x84}, address - here_ - 8); }
  void leave() override { add({0xc3}); }
  void saveArguments(u64 address, u64 /*window*/) override {
    for (u8 i = 0; i < 3; ++i)
      add({0x8b, 0x44, 0x24, static_cast<u8>(4 + 4 * i), 0xa3}, address + u64{4} * i);
  }

 private:
  void add(std::initializer_list<u8> bytes, std::optional<u64> word = std::nullopt) {
    for (const u8 byte : bytes) put(byte, 1);
    if (word) put(*word);
  }
};

}  // namespace

std::unique_ptr<Coder> Coder::create(const GuestMachine& machine) {
  switch (machine.spec().family) {
    case targets::Family::Sparc: return std::make_unique<SparcCoder>(machine);
    case targets::Family::Mips: return std::make_unique<MipsCoder>(machine);
    case targets::Family::Aarch64: return std::make_unique<Aarch64Coder>(machine);
    case targets::Family::RiscV: return std::make_unique<RiscVCoder>(machine);
    case targets::Family::X86: return std::make_unique<Ia32Coder>(machine);
    case targets::Family::Gcn:
    case targets::Family::R600: break;
  }
  internalError("a GPU is no guest");
}

}  // namespace lockstep::sim::guest
