#pragma once

/// The first facade to be loaded decides. `anchor` is any address in it.
extern "C" __attribute__((visibility("default"))) void lockstepHipSelectRelease(int major,
                                                                                const void* anchor);

/// Exports a function that jumps to another, and so passes on whatever arguments it has.
#define LOCKSTEP_JUMP(from, to)                                                               \
  __asm__(".pushsection .text\n.globl " from "\n.type " from ", @function\n" from ": jmp " to \
          "@PLT\n.popsection");
