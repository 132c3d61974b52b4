#include "sim/cpu/guest/stub.h"
#include "sim/cpu/unicorn/engine.h"

namespace lockstep::sim::unicorn {
namespace {

using namespace guest;
using namespace targets::mips;

enum Interrupt : u8 {
  kMisalignedLoad = 12,
  kMisalignedStore = 13,
  kSystemCall = 17,
  kBreak = 18,
  kConditionalTrap = 22,
  kFirstTlb = 25,
  kLastTlb = 27
};

constexpr u32 kDspEnabled = 1 << 24;
constexpr u32 kFloatsEnabled = 1 << 29;

class MipsEngine : public Engine {
 public:
  explicit MipsEngine(const targets::TargetSpec& spec)
      : Engine(spec, UC_ARCH_MIPS, UC_MODE_MIPS32, UC_CPU_MIPS32_74KF) {
    Stub stub(*this);
    stub.branch(Jalr, {isel::phys(kT9)});
    stub.add(Syscall);
    Stub request(*this, kHostCall);
    request.add(Syscall);
    request.leave();

    u64 status = 0;
    check(uc_reg_read(engine(), UC_MIPS_REG_CP0_STATUS, &status));
    set(UC_MIPS_REG_CP0_STATUS, status | kDspEnabled | kFloatsEnabled);
    set(UC_MIPS_REG_SP, initialStackPointer());
    uc_context* context = nullptr;
    check(uc_context_alloc(engine(), &context));
    clean_.reset(context);
    check(uc_context_save(engine(), context));
  }

 private:
  void set(int reg, u64 value) { uc_reg_write(engine(), reg, &value); }

  u64 reg(int id) {
    u64 value = 0;
    uc_reg_read(engine(), id, &value);
    return value & lowMask(32);
  }
  u64 stackPointer() override { return reg(UC_MIPS_REG_SP); }
  u64 returnAddress() override { return reg(UC_MIPS_REG_RA); }

  u64 prepareCall(u64 entry, u64 argument) override {
    set(UC_MIPS_REG_T9, entry);
    set(UC_MIPS_REG_A0, argument);
    return kStubs;
  }

  void handleTrap(u32 number) override {
    switch (number) {
      case kSystemCall: return finish();
      case kMisalignedLoad:
      case kMisalignedStore: return fail(Fault::Kind::Misaligned);
      case kBreak: return fail(Fault::Kind::Trap);
      case kConditionalTrap: return fail(Fault::Kind::DivisionByZero);
      default:
        return fail(number >= kFirstTlb && number <= kLastTlb ? Fault::Kind::BadAddress
                                                              : Fault::Kind::IllegalInstruction);
    }
  }

  // A fault in a delay slot leaves the branch pending.
  void reset() override { uc_context_restore(engine(), clean_.get()); }

  std::unique_ptr<uc_context, uc_err (*)(uc_context*)> clean_{nullptr, uc_context_free};
};

}  // namespace

std::unique_ptr<Engine> openMips(const targets::TargetSpec& spec) {
  return std::make_unique<MipsEngine>(spec);
}

}  // namespace lockstep::sim::unicorn
