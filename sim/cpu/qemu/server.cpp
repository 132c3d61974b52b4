#include "sim/cpu/qemu/server.h"

#include <elf.h>

#include <algorithm>

#include "jit/support/bytes.h"
#include "sim/cpu/guest/coder.h"

namespace lockstep::sim::qemu {
namespace {

using namespace guest;

// The rest of the mailbox's page.
constexpr u64 kReplies = kEntry + 0x100;  // Each byte holds its own offset.
constexpr u64 kReceived = kEntry + 0x108;
constexpr u64 kAction = kEntry + 0x140;
constexpr u64 kSignalStackInfo = kEntry + 0x180;
constexpr u64 kSignalStack = kEntry + 0x1000;
constexpr u64 kMailboxEnd = kEntry + kPageBytes;

constexpr Linux kSparc{3, 4, 71, 102, 28, 147, 188, 0x201, 10};
constexpr Linux kMips32{4003, 4004, 4090, 4194, 4206, 4192, 4246, 0x08000008, 10, 1, 32, 272};
constexpr Linux kMips64{5000, 5001, 5009, 5013, 5129, 5153, 5205, 0x08000008, 10, 1, 616, 272};
constexpr Linux kAarch64{63, 64, 222, 134, 132, 167, 94, 0x08000004, 7, 1, 440, 432};
constexpr Linux kRiscV64{63, 64, 222, 134, 132, 167, 94, 0x08000004, 7, 1, 176, 192};
constexpr Linux kRiscV32{63, 64, 222, 134, 132, 167, 94, 0x08000004, 7, 4096, 160, 168};
constexpr Linux kIa32{3, 4, 192, 174, 186, 172, 252, 0x08000004, 7, 4096, 76, 48};
constexpr u32 kSparcSignalReturn = 101;
constexpr u32 kSignals[] = {4, 5, 7, 8, 10, 11, kAlarmSignal};  // ILL, TRAP, FPE, SEGV and either BUS first.
constexpr u32 kKillSignal = 9;
constexpr u32 kSetParentDeathSignal = 1;
constexpr u32 kReadWrite = 3;
constexpr u32 kSharedFixed = 0x11;

class ServerWriter {
 public:
  explicit ServerWriter(const GuestMachine& machine)
      : machine_(machine),
        isSparc_(guest::isSparc(machine.spec())),
        isMips_(machine.spec().family == targets::Family::Mips),
        linux_(linuxOf(machine)),
        coder_(Coder::create(machine)) {}

  void write(u64 dataStart, u64 dataEnd) {
    // The start comes last, so that every other branch goes backwards.
    coder_->jump(kStubs);
    exit_ = coder_->here();
    systemCall(linux_.exit, {0});
    const u64 restorer = coder_->here();
    if (isSparc_) systemCall(kSparcSignalReturn, {});
    describeHandler();
    writeHandler();
    const u64 start = coder_->here();
    coder_->moveTo(kStubs);
    coder_->jump(start);
    coder_->moveTo(start);

    systemCall(linux_.prctl, {kSetParentDeathSignal, kKillSignal});
    share(kStack, kMailboxEnd);
    share(dataStart, dataEnd);
    share(kHeap, kHeapEnd);
    coder_->setStack(machine_.initialStackPointer());
    systemCall(linux_.sigaltstack, {kSignalStackInfo, 0});
    for (const u32 signal : kSignals) {
      if (isSparc_) {
        systemCall(linux_.sigaction, {signal, kAction, 0, restorer - 8, 8});
      } else {
        systemCall(linux_.sigaction, {signal, kAction, 0, isMips_ ? 16U : 8U});
      }
    }
    const u64 top = coder_->here();
    converse(kReturned);
    coder_->callEntry();
    coder_->jump(top);

    coder_->moveTo(kHostCall);
    converse(kRequested);
    coder_->leave();
  }

 private:
  void systemCall(u32 number, std::initializer_list<u64> arguments) { coder_->systemCall(number, arguments); }

  void share(u64 start, u64 end) {
    if (start != end)
      systemCall(linux_.mmap,
                 {start, end - start, kReadWrite, kSharedFixed, kMemoryFile, start / linux_.offsetUnit});
  }

  /// Sends the reply and waits for a byte. Exits if the host has gone.
  void converse(Reply reply) {
    machine_.put(kReplies + reply, reply, 1);
    systemCall(linux_.write, {0, kReplies + reply, 1});
    systemCall(linux_.read, {0, kReceived, 1});
    coder_->jumpIfCallGaveZero(exit_);
  }

  /// Fills in a `sigaction` for the code that comes next, and a `stack_t`.
  void describeHandler() {
    const unsigned size = machine_.wordBytes();
    machine_.put(kAction + (isMips_ ? size : 0), coder_->here(), size);
    machine_.put(kAction + (isMips_ ? 0 : size), linux_.handlerFlags, isMips_ ? 4 : size);
    machine_.put(kSignalStackInfo, kSignalStack, size);
    machine_.put(kSignalStackInfo + u64{isMips_ ? 1U : 2U} * size, kMailboxEnd - kSignalStack, size);
  }

  void writeHandler() {
    coder_->saveArguments(kHandlerArguments, kWindow);
    converse(kSignalled);
    coder_->restoreWindow(kWindow);
    coder_->leave();
  }

  const GuestMachine& machine_;
  bool isSparc_;
  bool isMips_;
  const Linux& linux_;
  std::unique_ptr<Coder> coder_;
  u64 exit_ = 0;
};

}  // namespace

const Linux& linuxOf(const GuestMachine& machine) {
  const bool is64Bit = machine.format().is64Bit;
  switch (machine.format().machine) {
    case EM_MIPS: return is64Bit ? kMips64 : kMips32;
    case EM_AARCH64: return kAarch64;
    case EM_RISCV: return is64Bit ? kRiscV64 : kRiscV32;
    case EM_386: return kIa32;
    default: return kSparc;
  }
}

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
