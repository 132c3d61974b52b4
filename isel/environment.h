#pragma once

#include "jit/ir/linkage.h"

namespace lockstep::isel {

/// Where the portable DSP routines keep DSPControl.
enum class DspControl : u8 {
  Hardware,    ///< The intrinsics are instructions.
  Revision1,   ///< Those of revision 1 are. The routines for the others work on a copy.
  HostThread,  ///< Behind a call into the runtime.
  Global,      ///< In a variable: the guest has one thread.
  Local,       ///< In the frame, starting at zero: everything is inlined.
};

/// How code finds its thread's copy of a variable.
enum class ThreadLocals : u8 {
  None,
  Plain,     ///< There is one thread.
  Emulated,  ///< Through `__emutls_get_address`.
  Native,    ///< As the ELF ABI says. The target selects ThreadLocal.
};

/// Where a stack protector's value comes from.
enum class StackGuard : u8 {
  None,      ///< No return address lies in the frame, so there is nothing to protect.
  Constant,  ///< No loader makes a random one.
  Variable,  ///< `__stack_chk_guard`.
  Thread,    ///< The thread's control block. The `Abi` says where.
};

/// How much of the C library compiled code can call.
enum class CLibrary : u8 {
  None,   ///< Maths functions are built from the processor's approximations.
  Maths,  ///< Only those. Routines of jit/library stand in for memcpy and the like.
  Whole,
};

/// Which fences an atomic access needs.
enum class MemoryModel : u8 {
  TotalStoreOrder,  ///< One after a store. Loads and updates order themselves.
  Weak,             ///< One before a write and one after any access.
  Cached,           ///< As Weak, but the first only releases: acquiring would also empty a cache.
};

/// What arithmetic does with denormal `float`s.
enum class SingleDenormals : u8 { Kept, AsFunctionAsks, Flushed };

/// Where compiled code runs: what links it, what it can call, and how its threads execute.
struct Environment {
  /// Whether the code becomes an ordinary object, which a linker joins with other compilers' code.
  bool usesSystemLinker() const { return linking != ir::Linking::InMemory && !launchesKernels; }

  ir::Linking linking = ir::Linking::InMemory;
  CLibrary cLibrary = CLibrary::None;
  /// libgcc's routines for 128-bit division can be called.
  bool hasLibgcc = false;
  /// Division by zero must trap even where a routine of jit/library does the division.
  bool checksWideDivisors = false;
  /// Exceptions unwind its frames. Elsewhere nothing can throw, so `invoke` is a call.
  bool hasUnwinding = false;
  StackGuard stackGuard = StackGuard::Constant;
  DspControl dspControl = DspControl::Global;
  SingleDenormals singleDenormals = SingleDenormals::Kept;

  bool hasThreads = false;
  /// An aligned integer of two registers can be atomic without a lock.
  bool hasPairAtomics = false;
  MemoryModel memoryModel = MemoryModel::Weak;
  ThreadLocals threadLocals = ThreadLocals::Plain;
  /// The loader binds an external thread-local variable to a function that gives this thread's address.
  bool callsExternalThreadLocals = false;

  bool hasIfuncs = false;

  /// A driver loads the code and launches its kernels over a grid. Elsewhere a kernel is one work-item.
  bool launchesKernels = false;
  /// The driver gives kernels the dispatch packet and implicit arguments of the ABI that the module names.
  bool hasLaunchRecords = false;
  /// The lanes of a wave share a program counter, so branches and calls cost more than straight code.
  bool runsInWaves = false;
  /// Local and private memory are apart from global memory, so an access must keep its address space.
  bool hasSeparateMemories = false;
};

}  // namespace lockstep::isel
