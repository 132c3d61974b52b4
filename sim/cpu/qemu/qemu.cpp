#include "sim/cpu/qemu/qemu.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ranges>

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "sim/cpu/guest/address_space.h"
#include "sim/cpu/guest/sparc_traps.h"
#include "sim/cpu/qemu/process.h"
#include "sim/cpu/qemu/server.h"
#include "targets/sparc/instructions.h"
#include "targets/sparc/sparc.h"

namespace lockstep::sim::qemu {
namespace {

using namespace guest;
using Clock = std::chrono::steady_clock;

enum Signal : u8 { kIllegal = 4, kBreakpoint = 5, kArithmetic = 8 };

/// QEMU reserves all that a 32-bit guest can address, and a buffer for translated code.
constexpr u64 kRoomFor32Bits = (u64{4} << 30) + (u64{128} << 20);

constexpr u64 kSignalInfoBytes = 128;

std::vector<std::string> commandFor(const targets::TargetSpec& spec) {
  const std::vector<std::string_view> words = split(spec.qemu, " ");
  return {words.begin(), words.end()};
}

/// A base, so that the file is there before the machine maps it.
struct SharedMemory {
  SharedMemory() {
    if (ftruncate(file.descriptor(), kHeapEnd) != 0) internalError("cannot make a file for a guest's memory");
  }

  File file = temporaryFile();
};

class QemuMachine : SharedMemory, public GuestMachine {
 public:
  explicit QemuMachine(const targets::TargetSpec& spec) : GuestMachine(spec, file.descriptor()) {}

  Outcome call(u32 symbol, u64 argument, unsigned /*lanes*/, std::chrono::milliseconds limit) override {
    if (std::optional<Error> error = process_ ? std::nullopt : attach())
      return {Outcome::Kind::Trap, error->cause};
    put(kEntry, addressOf(symbol), wordBytes());
    put(kArgument, argument, wordBytes());
    Outcome outcome = converse(
        *process_, Clock::now() + std::min<std::chrono::milliseconds>(limit, std::chrono::years(100)));
    if (outcome.kind != Outcome::Kind::Returned) detach();
    return outcome;
  }

  std::chrono::nanoseconds processorTime() const override {
    return GuestMachine::processorTime() +
           (process_ ? process_->processorTime() : std::chrono::nanoseconds());
  }

 private:
  void detach() override { process_.reset(); }

  std::optional<Error> attach() override {
    const u64 data = startOf(isel::SectionId::Data);
    writeServer(*this, data, imageEnd());
    try {
      process_ = std::make_unique<Process>(
          commandFor(spec()), makeExecutable(*this, startOf(isel::SectionId::ReadOnly), data), file);
    } catch (Failure& failure) {
      return std::move(failure.error);
    }
    if (process_->receive()) return std::nullopt;
    const Outcome outcome = explainEnd(process_->complaint());
    detach();
    return Error(Error::Kind::System, outcome.detail);
  }

  Outcome converse(Process& process, Clock::time_point deadline) {
    for (;;) {
      process.send();
      if (!process.waitUntil(deadline)) return reportTimeout(process);
      const std::optional<u8> reply = process.receive();
      if (!reply) return explainEnd(process.complaint());
      if (*reply == kReturned) return {};
      if (*reply != kRequested && !emulateLzcnt()) return report(signalledFault());
      if (std::optional<Outcome> ended = *reply == kRequested ? serveRequest() : std::nullopt) return *ended;
    }
  }

  /// Interrupts the guest, to see where it is.
  Outcome reportTimeout(Process& process) const {
    process.signal(kAlarmSignal);
    const Clock::time_point deadline = Clock::now() + std::chrono::seconds(2);
    while (process.waitUntil(deadline)) {
      const std::optional<u8> reply = process.receive();
      if (!reply) break;
      if (*reply == kSignalled) return report({Fault::Kind::Timeout, signalledFault().pc});
    }
    return report({Fault::Kind::Timeout});
  }

  /// Some SPARC traps end QEMU instead of raising a signal.
  Outcome explainEnd(const std::string& complaint) const {
    unsigned type = 0;
    unsigned long long pc = 0;
    if (std::sscanf(complaint.c_str(), "Unhandled trap: %x pc: %llx", &type, &pc) != 2) {
      return {Outcome::Kind::Trap, cat("QEMU ended: ", complaint.substr(0, complaint.find('\n')))};
    }
    return report({kindOfSparcTrap(type, targets::sparc::isVersion9(spec())), pc});
  }

  u64 handlerArgument(unsigned position) const {
    return get(kHandlerArguments + position * wordBytes(), wordBytes());
  }
  /// Where a signal's frame is. It lies in the mailbox's page, unless the guest has overwritten this.
  u64 frameAddress(unsigned position) const {
    return std::clamp(handlerArgument(position), kEntry, kEntry + kPageBytes);
  }

  // SPARC's saved registers follow the signal's information. npc comes after pc.
  u64 sparcPcPlace() const { return frameAddress(1) + kSignalInfoBytes + (wordBytes() == 8 ? 136 : 4); }
  u64 sparcRegisterPlace(unsigned number) const {
    if (number >= 16) return kWindow + (number - 16) * wordBytes();
    return frameAddress(1) + kSignalInfoBytes + (wordBytes() == 8 ? 0 : 16) + number * wordBytes();
  }

  bool emulateLzcnt() const {
    if (!spec().has(targets::kVis3) || handlerArgument(0) != kIllegal) return false;
    const unsigned size = wordBytes();
    const u64 pc = get(sparcPcPlace(), size);
    const std::optional<Lzcnt> lzcnt = pc < textEnd() ? Lzcnt::decode(get(pc, 4)) : std::nullopt;
    if (!lzcnt) return false;
    const u64 source = lzcnt->source != 0 ? get(sparcRegisterPlace(lzcnt->source), size) : 0;
    put(sparcRegisterPlace(lzcnt->result), std::countl_zero(source), size);
    const u64 next = get(sparcPcPlace() + size, size);
    put(sparcPcPlace(), next, size);
    put(sparcPcPlace() + size, next + 4, size);
    return true;
  }

  /// A `teq` with code 7, for which Linux raises SIGFPE but QEMU does not.
  bool isMipsDivisionCheck(u64 pc) const { return pc < textEnd() && (get(pc, 4) & 0xfc00ffff) == 0x1f4; }

  Fault signalledFault() const {
    const bool isSparc = guest::isSparc(spec());
    const bool isMips = spec().family == targets::Family::Mips;
    const Linux& facts = linuxOf(*this);
    // MIPS saves 64 bits of every register.
    const auto saved = [&](u64 offset) {
      return get(frameAddress(2) + offset, isMips ? 8 : wordBytes()) & lowMask(8 * wordBytes());
    };
    const u64 pc = isSparc ? get(sparcPcPlace(), wordBytes()) : saved(facts.pc);
    const u64 stackPointer =
        isSparc ? get(sparcRegisterPlace(targets::sparc::kSp), wordBytes()) : saved(facts.stackPointer);
    constexpr u64 kMipsStackToReturnAddress = 16;  // From register 29 to 31.
    // MIPS notes the address after the delay slot, which may be the next function's.
    const u64 returnAddress = isSparc  ? get(sparcRegisterPlace(targets::sparc::kO7), wordBytes())
                              : isMips ? saved(facts.stackPointer + kMipsStackToReturnAddress) - 4
                                       : 0;
    if (handlerArgument(0) == facts.busError) return {Fault::Kind::Misaligned, pc};
    switch (handlerArgument(0)) {
      case kIllegal: return {Fault::Kind::IllegalInstruction, pc};
      case kBreakpoint:
        return {isMips && isMipsDivisionCheck(pc) ? Fault::Kind::DivisionByZero : Fault::Kind::Trap, pc};
      case kArithmetic: return {Fault::Kind::DivisionByZero, pc};
      default:
        return {Fault::Kind::BadAddress, pc, get(frameAddress(1) + alignUp(12, wordBytes()), wordBytes()),
                stackPointer, returnAddress};
    }
  }

  std::unique_ptr<Process> process_;
};

}  // namespace

std::optional<Error> checkInstalled(const targets::TargetSpec& target) {
  if (!target.isGuest()) return std::nullopt;
  const std::string program = commandFor(target)[0];
  const char* variable = std::getenv("PATH");
  for (const auto folder : std::views::split(std::string_view(variable ? variable : "/usr/bin"), ':')) {
    const std::string path(folder.begin(), folder.end());
    if (access(cat(path.empty() ? "." : path, '/', program).c_str(), X_OK) == 0)
      return checkAddressSpace(target.dataLayout().pointerBits() == 64 ? 2 * kHeapEnd : kRoomFor32Bits,
                               "QEMU");
  }
  return Error(Error::Kind::System, cat("--engine qemu needs ", program,
                                        ", which is not on the PATH; install the package qemu-user"));
}

Result<std::unique_ptr<Machine>> openMachine(const targets::TargetSpec& target) {
  try {
    return {std::make_unique<QemuMachine>(target)};
  } catch (Failure& failure) {
    return std::move(failure.error);
  }
}

}  // namespace lockstep::sim::qemu
