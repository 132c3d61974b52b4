#include "runtime/load/preserving_calls.h"

#include "runtime/load/thread_locals.h"

[[gnu::used, gnu::visibility("hidden")]] void* findCopy(
    lockstep::runtime::thread_locals::Control* control) asm("lockstep_find_copy");
void* findCopy(lockstep::runtime::thread_locals::Control* control) {
  return lockstep::runtime::thread_locals::addressOf(control);
}

// The mask of xsave asks for the registers of SSE, AVX and AVX-512, which end before byte 2,752. It leaves
// part of its header as it was, and xrstor wants zeros there.
asm(R"(
  .macro preserving name, save, restore, callee
  .pushsection .text.\name, "ax", @progbits
  .type \name, @function
\name:
  .cfi_startproc
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  .irp reg, rdi, rsi, rdx, rcx, r8, r9, r10, r11
  push %\reg
  .endr
  sub $2752, %rsp
  and $-64, %rsp
  xor %edx, %edx
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
  mov %rdx, 512 + 8 * \n(%rsp)
  .endr
  mov $0xe6, %eax
  \save (%rsp)
  call \callee
  mov %rax, %rdi
  xor %edx, %edx
  mov $0xe6, %eax
  \restore (%rsp)
  mov %rdi, %rax
  lea -64(%rbp), %rsp
  .irp reg, r11, r10, r9, r8, rcx, rdx, rsi, rdi
  pop %\reg
  .endr
  pop %rbp
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc
  .size \name, . - \name
  .popsection
  .endm
  preserving lockstep_find_copy_sse, fxsave, fxrstor, lockstep_find_copy
  preserving lockstep_find_copy_avx, xsave, xrstor, lockstep_find_copy
  preserving lockstep_call_resolver_sse, fxsave, fxrstor, *%rdi
  preserving lockstep_call_resolver_avx, xsave, xrstor, *%rdi
  .purgem preserving
)");
[[gnu::visibility("hidden")]] extern char findCopySse[] asm("lockstep_find_copy_sse");
[[gnu::visibility("hidden")]] extern char findCopyAvx[] asm("lockstep_find_copy_avx");
[[gnu::visibility("hidden")]] extern char callResolverSse[] asm("lockstep_call_resolver_sse");
[[gnu::visibility("hidden")]] extern char callResolverAvx[] asm("lockstep_call_resolver_avx");

namespace lockstep::runtime {

void* threadCopyFinder() { return __builtin_cpu_supports("avx") ? findCopyAvx : findCopySse; }
void* resolverCaller() { return __builtin_cpu_supports("avx") ? callResolverAvx : callResolverSse; }

}  // namespace lockstep::runtime
