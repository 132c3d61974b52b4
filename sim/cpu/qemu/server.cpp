#include "sim/cpu/qemu/server.h"

#include <elf.h>

#include <algorithm>

#include "jit/support/bytes.h"
#include "sim/cpu/guest/stub.h"

namespace lockstep::sim::qemu {
namespace {

using namespace guest;
using isel::imm;
using isel::phys;
using isel::PhysReg;
namespace mips = targets::mips;
namespace sparc = targets::sparc;

// The rest of the mailbox's page.
constexpr u64 kReplies = kEntry + 0x100;  // Each byte holds its own offset.
constexpr u64 kReceived = kEntry + 0x108;
constexpr u64 kAction = kEntry + 0x140;
constexpr u64 kSignalStackInfo = kEntry + 0x180;
constexpr u64 kSignalStack = kEntry + 0x1000;
constexpr u64 kMailboxEnd = kEntry + kPageBytes;

/// Linux's numbers for one processor.
struct Linux {
  u32 read, write, mmap, sigaction, sigaltstack, prctl, exit;
  u32 handlerFlags;  // SA_SIGINFO and SA_ONSTACK.
};
constexpr Linux kMipsLinux{4003, 4004, 4090, 4194, 4206, 4192, 4246, 0x08000008};
constexpr Linux kSparcLinux{3, 4, 71, 102, 28, 147, 188, 0x201};
constexpr u32 kSparcSignalReturn = 101;
constexpr u32 kSignals[] = {4, 5, 8, 10, 11, kAlarmSignal};  // ILL, TRAP, FPE, BUS and SEGV first.
constexpr u32 kKillSignal = 9;
constexpr u32 kSetParentDeathSignal = 1;
constexpr u32 kReadWrite = 3;
constexpr u32 kSharedFixed = 0x11;

class ServerWriter {
 public:
  explicit ServerWriter(const GuestMachine& machine)
      : machine_(machine),
        isSparc_(guest::isSparc(machine.spec())),
        linux_(isSparc_ ? kSparcLinux : kMipsLinux),
        stub_(machine) {}

  void write(u64 dataStart, u64 dataEnd) {
    // The start comes last, so that every other branch goes backwards.
    Stub start = stub_;
    stub_.branch(jump(), {imm(0)});
    exit_ = stub_.here();
    systemCall(linux_.exit, {0});
    const u64 restorer = stub_.here();
    if (isSparc_) systemCall(kSparcSignalReturn, {});
    describeHandler();
    writeHandler();
    start.add(jump(), {start.distanceTo(stub_.here())});

    systemCall(linux_.prctl, {kSetParentDeathSignal, kKillSignal});
    share(kStack, kMailboxEnd);
    share(dataStart, dataEnd);
    share(kHeap, kHeapEnd);
    stub_.set(isSparc_ ? PhysReg{sparc::kSp} : PhysReg{mips::kSp}, machine_.initialStackPointer());
    systemCall(linux_.sigaltstack, {kSignalStackInfo, 0});
    for (const u32 signal : kSignals) {
      if (isSparc_) {
        systemCall(linux_.sigaction, {signal, kAction, 0, restorer - 8, 8});
      } else {
        systemCall(linux_.sigaction, {signal, kAction, 0, 16});
      }
    }
    writeLoop();

    stub_.moveTo(kHostCall);
    reply(kRequested);
    await();
    stub_.leave();
  }

 private:
  u16 jump() const { return isSparc_ ? u16{sparc::Ba} : u16{mips::B}; }
  PhysReg argument(unsigned position) const {
    return (isSparc_ ? PhysReg{sparc::kO0} : PhysReg{mips::kA0}) + position;
  }
  PhysReg scratch() const { return isSparc_ ? PhysReg{sparc::kG1} : PhysReg{mips::kT9}; }

  void systemCall(u32 number, std::initializer_list<u64> arguments) {
    unsigned position = 0;
    for (const u64 value : arguments) {
      stub_.set(argument(position), value);
      if (!isSparc_ && position >= 4) stub_.store(argument(position), mips::kSp, 4 * position);
      ++position;
    }
    stub_.set(isSparc_ ? PhysReg{sparc::kG1} : PhysReg{mips::kV0}, number);
    if (!isSparc_) return stub_.add(mips::Syscall);
    stub_.add(sparc::Ta, {imm(machine_.wordBytes() == 8 ? 0x6d : 0x10)});
  }

  void share(u64 start, u64 end) {
    if (start != end)
      systemCall(linux_.mmap, {start, end - start, kReadWrite, kSharedFixed, kMemoryFile, start});
  }

  void reply(Reply reply) {
    machine_.put(kReplies + reply, reply, 1);
    systemCall(linux_.write, {0, kReplies + reply, 1});
  }

  /// Exits if the host has gone.
  void await() {
    systemCall(linux_.read, {0, kReceived, 1});
    if (!isSparc_) return stub_.branch(mips::Beq, {phys(mips::kV0), phys(0), stub_.distanceTo(exit_)});
    stub_.add(sparc::Cmp, {phys(sparc::kO0), imm(0)});
    stub_.branch(sparc::Bicc, {imm(sparc::kEqual), imm(0), stub_.distanceTo(exit_)});
  }

  /// Fills in a `sigaction` for the code that comes next, and a `stack_t`.
  void describeHandler() {
    const unsigned size = machine_.wordBytes();
    machine_.put(kAction + (isSparc_ ? 0 : size), stub_.here(), size);
    machine_.put(kAction + (isSparc_ ? size : 0), linux_.handlerFlags, size);
    machine_.put(kSignalStackInfo, kSignalStack, size);
    machine_.put(kSignalStackInfo + (isSparc_ ? 2 : 1) * size, kMailboxEnd - kSignalStack, size);
  }

  // SPARC's handler runs in the window that was interrupted.
  void writeHandler() {
    const unsigned size = machine_.wordBytes();
    const unsigned windowSize = isSparc_ ? 16 : 0;
    stub_.set(scratch(), kEntry);
    for (unsigned i = 0; i < 3; ++i)
      stub_.store(argument(i), scratch(), kHandlerArguments - kEntry + i * size);
    for (unsigned i = 0; i < windowSize; ++i)
      stub_.store(sparc::kL0 + i, scratch(), kWindow - kEntry + i * size);
    reply(kSignalled);
    await();
    stub_.set(scratch(), kEntry);
    for (unsigned i = 0; i < windowSize; ++i)
      stub_.load(sparc::kL0 + i, scratch(), kWindow - kEntry + i * size);
    stub_.leave();
  }

  void writeLoop() {
    const u64 top = stub_.here();
    reply(kReturned);
    await();
    stub_.set(scratch(), kEntry);
    stub_.load(argument(0), scratch(), kArgument - kEntry);
    stub_.load(scratch(), scratch(), 0);
    stub_.branch(isSparc_ ? u16{sparc::CallRegister} : u16{mips::Jalr}, {phys(scratch())});
    stub_.branch(jump(), {stub_.distanceTo(top)});
  }

  const GuestMachine& machine_;
  bool isSparc_;
  const Linux& linux_;
  Stub stub_;
  u64 exit_ = 0;
};

}  // namespace

void writeServer(const GuestMachine& machine, u64 dataStart, u64 dataEnd) {
  ServerWriter(machine).write(dataStart, dataEnd);
}

std::vector<u8> makeExecutable(const GuestMachine& machine, u64 codeEnd, u64 end) {
  const isel::ObjectFormat& format = machine.format();
  const bool bigEndian = machine.format().isBigEndian;
  const unsigned word = machine.wordBytes();
  const u64 headerSize = format.is64Bit ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
  const u64 segmentSize = format.is64Bit ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
  std::vector<u8> file{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3};
  const auto put = [&](unsigned size, std::initializer_list<u64> numbers) {
    for (const u64 number : numbers) appendNumber(file, number, size, bigEndian);
  };
  put(1, {format.is64Bit ? u64{ELFCLASS64} : ELFCLASS32, bigEndian ? u64{ELFDATA2MSB} : ELFDATA2LSB,
          EV_CURRENT});
  file.resize(EI_NIDENT);
  put(2, {ET_EXEC, format.machine});
  put(4, {EV_CURRENT});
  put(word, {kStubs, headerSize, 0});
  put(4, {format.flags});
  put(2, {headerSize, segmentSize, end > codeEnd ? 2U : 1U, 0, 0, 0});

  const auto putSegment = [&](u64 start, u64 size, u64 permissions) {
    put(4, {PT_LOAD});
    if (format.is64Bit) put(4, {permissions});
    put(word, {kPageBytes + start - kStubs, start, start, size, size});
    if (!format.is64Bit) put(4, {permissions});
    put(word, {kPageBytes});
  };
  putSegment(kStubs, codeEnd - kStubs, PF_R | PF_X);
  if (end > codeEnd) putSegment(codeEnd, end - codeEnd, PF_R);
  file.resize(kPageBytes);
  file.insert(file.end(), machine.at(kStubs), machine.at(end));
  return file;
}

}  // namespace lockstep::sim::qemu
