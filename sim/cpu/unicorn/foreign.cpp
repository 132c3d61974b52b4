// AArch64, RISC-V and 32-bit x86 differ only in numbers.
#include <algorithm>

#include "sim/cpu/guest/coder.h"
#include "sim/cpu/unicorn/engine.h"

namespace lockstep::sim::unicorn {
namespace {

using namespace guest;

struct Processor {
  uc_arch arch;
  uc_mode mode;
  int stackPointer;
  int returnAddress;  // 0 if that is on the stack.
  /// The registers that turn floats on, as Linux leaves them.
  std::vector<std::pair<int, u64>> settings;
  std::vector<u32> systemCalls;
  std::map<u32, Fault::Kind> faults;  // Any other trap is an illegal instruction.
};

Processor processorOf(const targets::TargetSpec& spec) {
  using enum Fault::Kind;
  if (spec.family == targets::Family::Aarch64) {
    return {UC_ARCH_ARM64,
            UC_MODE_ARM,
            UC_ARM64_REG_SP,
            UC_ARM64_REG_LR,
            {{UC_ARM64_REG_CPACR_EL1, 3 << 20}},
            {2},
            {{3, BadAddress}, {4, Misaligned}, {7, Trap}}};
  }
  if (spec.family == targets::Family::RiscV) {
    return {UC_ARCH_RISCV,
            spec.dataLayout().pointerBits() == 64 ? UC_MODE_RISCV64 : UC_MODE_RISCV32,
            UC_RISCV_REG_SP,
            UC_RISCV_REG_RA,
            {{UC_RISCV_REG_MSTATUS, 3 << 13}},
            {8, 11},
            {{1, BadAddress}, {3, Trap}, {4, Misaligned}, {5, BadAddress}, {6, Misaligned}, {7, BadAddress}}};
  }
  return {UC_ARCH_X86,
          UC_MODE_32,
          UC_X86_REG_ESP,
          0,
          {{UC_X86_REG_FPCW, 0x37f}, {UC_X86_REG_FPTAG, 0xffff}, {UC_X86_REG_MXCSR, 0x1f80}},
          {0x80},
          {{0, DivisionByZero}, {3, Trap}, {13, BadAddress}}};
}

class ForeignEngine : public Engine {
 public:
  ForeignEngine(const targets::TargetSpec& spec, Processor processor)
      : Engine(spec, processor.arch, processor.mode), processor_(std::move(processor)) {
    const std::unique_ptr<Coder> coder = Coder::create(*this);
    coder->setStack(initialStackPointer());
    coder->callEntry();
    coder->trap();
    coder->moveTo(kHostCall);
    coder->trap();
    coder->leave();
    for (auto [reg, value] : processor_.settings) check(uc_reg_write(engine(), reg, &value));
    uc_context* context = nullptr;
    check(uc_context_alloc(engine(), &context));
    clean_.reset(context);
    check(uc_context_save(engine(), context));
  }

 private:
  u64 reg(int id) {
    u64 value = 0;
    uc_reg_read(engine(), id, &value);
    return value;
  }
  u64 stackPointer() override { return reg(processor_.stackPointer); }
  u64 returnAddress() override { return processor_.returnAddress != 0 ? reg(processor_.returnAddress) : 0; }

  u64 prepareCall(u64 entry, u64 argument) override {
    put(kEntry, entry, wordBytes());
    put(kArgument, argument, wordBytes());
    return kStubs;
  }

  void handleTrap(u32 number) override {
    if (std::ranges::count(processor_.systemCalls, number) != 0) return finish();
    const auto fault = processor_.faults.find(number);
    fail(fault != processor_.faults.end() ? fault->second : Fault::Kind::IllegalInstruction);
  }

  void reset() override { uc_context_restore(engine(), clean_.get()); }

  Processor processor_;
  std::unique_ptr<uc_context, uc_err (*)(uc_context*)> clean_{nullptr, uc_context_free};
};

}  // namespace

std::unique_ptr<Engine> openForeign(const targets::TargetSpec& spec) {
  return std::make_unique<ForeignEngine>(spec, processorOf(spec));
}

}  // namespace lockstep::sim::unicorn
