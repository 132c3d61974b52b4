// lljit_peer FILE COUNT: compiles @score so many times in one LLJIT, with the code generator at -O2 and no IR
// passes. Prints the least seconds from text to callable, the result of one call, and the seconds from the
// start of `main` to the first result.
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Target.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "tests/bench/lljit/check.h"

int main(int argc, char** argv) {
  check(argc != 3, "usage: lljit_peer FILE COUNT");
  const auto begun = std::chrono::steady_clock::now();
  char* message = nullptr;
  LLVMMemoryBufferRef file = nullptr;
  check(LLVMCreateMemoryBufferWithContentsOfFile(argv[1], &file, &message) != 0, "cannot read the file");
  LLVMInitializeNativeTarget();
  LLVMInitializeNativeAsmPrinter();
  LLVMOrcLLJITRef jit = nullptr;
  check(LLVMOrcCreateLLJIT(&jit, nullptr));  // For the host, at the default level, which is -O2.

  double least = HUGE_VAL;
  double first = HUGE_VAL;
  long answer = 0;
  for (int round = std::atoi(argv[2]); round > 0; --round) {
    const auto start = std::chrono::steady_clock::now();
    LLVMOrcThreadSafeContextRef context = LLVMOrcCreateNewThreadSafeContext();
    LLVMMemoryBufferRef text =
        LLVMCreateMemoryBufferWithMemoryRangeCopy(LLVMGetBufferStart(file), LLVMGetBufferSize(file), "");
    LLVMModuleRef module = nullptr;
    check(LLVMParseIRInContext(LLVMOrcThreadSafeContextGetContext(context), text, &module, &message) != 0,
          "cannot parse the file");
    LLVMOrcResourceTrackerRef tracker =
        LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(jit));
    check(LLVMOrcLLJITAddLLVMIRModuleWithRT(jit, tracker, LLVMOrcCreateNewThreadSafeModule(module, context)));
    LLVMOrcExecutorAddress address = 0;
    check(LLVMOrcLLJITLookup(jit, &address, "score"));
    least = std::min(least, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());

    const int values[] = {5, -3, 900, 41};
    answer = std::bit_cast<long (*)(const int*, long, int)>(address)(values, 4, 100);
    first = std::min(first, std::chrono::duration<double>(std::chrono::steady_clock::now() - begun).count());
    check(LLVMOrcResourceTrackerRemove(tracker));
    LLVMOrcReleaseResourceTracker(tracker);
    LLVMOrcDisposeThreadSafeContext(context);
  }
  std::printf("%.9f %ld %.9f\n", least, answer, first);
  check(LLVMOrcDisposeLLJIT(jit));
}
