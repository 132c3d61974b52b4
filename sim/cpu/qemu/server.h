#pragma once

#include "sim/cpu/guest/guest_machine.h"

/// The program that runs under QEMU. It maps the host's copy of all writable memory, says that it is ready,
/// then waits for a byte on its standard input, calls the function named in the mailbox, and sends a byte
/// back. Its signal handler sends a byte too, and waits while the host looks at the registers or changes
/// them.
namespace lockstep::sim::qemu {

/// The descriptor of the file that holds the guest's memory.
inline constexpr int kMemoryFile = 3;

enum Reply : u8 { kReturned, kSignalled, kRequested };

/// The host sends this signal to learn where a call is that takes too long.
inline constexpr int kAlarmSignal = 14;

inline constexpr u64 kHandlerArguments =
    guest::kEntry + 16;                             ///< The signal, its information and its context.
inline constexpr u64 kWindow = guest::kEntry + 64;  ///< SPARC's locals and ins, during a signal.

/// Linux's numbers and layouts for one processor.
struct Linux {
  u32 read, write, mmap, sigaction, sigaltstack, prctl, exit;
  u32 handlerFlags;  ///< SA_SIGINFO and SA_ONSTACK.
  u32 busError;
  u32 offsetUnit = 1;  ///< Of mmap.
  /// Where a handler's context has these. SPARC has them elsewhere.
  u32 pc = 0, stackPointer = 0;
};
const Linux& linuxOf(const guest::GuestMachine& machine);

/// Writes the program, which starts at kStubs. The image's writable sections lie from `dataStart` to
/// `dataEnd`.
void writeServer(const guest::GuestMachine& machine, u64 dataStart, u64 dataEnd);

/// A static ELF executable that holds the guest's memory from kStubs to `end`. Only what lies below `codeEnd`
/// can run.
std::vector<u8> makeExecutable(const guest::GuestMachine& machine, u64 codeEnd, u64 end);

}  // namespace lockstep::sim::qemu
