// from_module FILE COUNT: takes the file's LLVMModuleRef to a callable `main` so many times in each of three
// ways: Lockstep without and with its optimiser, and LLJIT with the code generator at -O0 and no IR passes.
// Runs each `main` once, and then prints the module's instructions and each way's least seconds.
#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstdio>

#include "lockstep/jit.h"
#include "tests/bench/lljit/check.h"

namespace {

using Clock = std::chrono::steady_clock;
using Main = int(int, char**);

double secondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

void run(Main* main) {
  std::array<char*, 2> words{};
  main(1, words.data());
}

// Each way takes the module, and frees it as part of its time.

double withLockstep(LLVMModuleRef module, const lockstep::Options& options, bool runs) {
  const Clock::time_point start = Clock::now();
  LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
  const auto compiled =
      lockstep::Module::compile({LLVMGetBufferStart(bitcode), LLVMGetBufferSize(bitcode)}, options);
  if (!compiled) check(true, compiled.error().toString().c_str());
  const auto main = compiled->function<Main>("main");
  if (!main) check(true, main.error().toString().c_str());
  LLVMDisposeMemoryBuffer(bitcode);
  LLVMDisposeModule(module);
  const double seconds = secondsSince(start);
  if (runs) run(*main);
  return seconds;
}

double withLljit(LLVMModuleRef module, LLVMOrcThreadSafeContextRef context, LLVMOrcLLJITRef jit, bool runs) {
  const Clock::time_point start = Clock::now();
  LLVMOrcResourceTrackerRef tracker = LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(jit));
  check(LLVMOrcLLJITAddLLVMIRModuleWithRT(jit, tracker, LLVMOrcCreateNewThreadSafeModule(module, context)));
  LLVMOrcExecutorAddress address = 0;
  check(LLVMOrcLLJITLookup(jit, &address, "main"));
  const double seconds = secondsSince(start);
  if (runs) run(std::bit_cast<Main*>(address));
  check(LLVMOrcResourceTrackerRemove(tracker));
  LLVMOrcReleaseResourceTracker(tracker);
  return seconds;
}

LLVMOrcLLJITRef createQuickJit() {
  constexpr const char* kTriple = "x86_64-pc-linux-gnu";
  LLVMInitializeNativeTarget();
  LLVMInitializeNativeAsmPrinter();
  LLVMTargetRef target = nullptr;
  char* message = nullptr;
  check(LLVMGetTargetFromTriple(kTriple, &target, &message) != 0, "LLVM has no x86-64");
  LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
  LLVMOrcLLJITBuilderSetJITTargetMachineBuilder(
      builder, LLVMOrcJITTargetMachineBuilderCreateFromTargetMachine(LLVMCreateTargetMachine(
                   target, kTriple, "x86-64", "", LLVMCodeGenLevelNone, LLVMRelocPIC, LLVMCodeModelSmall)));
  LLVMOrcLLJITRef jit = nullptr;
  check(LLVMOrcCreateLLJIT(&jit, builder));
  return jit;
}

unsigned countInstructions(LLVMModuleRef module) {
  unsigned count = 0;
  for (auto* function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function)) {
    for (auto* block = LLVMGetFirstBasicBlock(function); block; block = LLVMGetNextBasicBlock(block)) {
      for (auto* inst = LLVMGetFirstInstruction(block); inst; inst = LLVMGetNextInstruction(inst)) ++count;
    }
  }
  return count;
}

}  // namespace

int main(int argc, char** argv) {
  check(argc != 3, "usage: from_module FILE COUNT");
  LLVMOrcLLJITRef jit = createQuickJit();
  std::array<lockstep::Options, 2> options;
  for (const bool optimises : {false, true})
    options[optimises].useProcessSymbols().threads(1).optimise(optimises);

  std::array least{HUGE_VAL, HUGE_VAL, HUGE_VAL};
  unsigned instructions = 0;
  for (int round = std::atoi(argv[2]); round > 0; --round) {
    for (std::size_t way = 0; way < least.size(); ++way) {
      LLVMOrcThreadSafeContextRef context = LLVMOrcCreateNewThreadSafeContext();
      LLVMMemoryBufferRef file = nullptr;
      LLVMModuleRef module = nullptr;
      char* message = nullptr;
      check(
          LLVMCreateMemoryBufferWithContentsOfFile(argv[1], &file, &message) != 0 ||
              LLVMParseIRInContext(LLVMOrcThreadSafeContextGetContext(context), file, &module, &message) != 0,
          "cannot read the file");
      instructions = countInstructions(module);
      least[way] = std::min(least[way], way < options.size() ? withLockstep(module, options[way], round == 1)
                                                             : withLljit(module, context, jit, round == 1));
      LLVMOrcDisposeThreadSafeContext(context);
    }
  }
  std::printf("least: %u %.9f %.9f %.9f\n", instructions, least[0], least[1], least[2]);
  check(LLVMOrcDisposeLLJIT(jit));
}
