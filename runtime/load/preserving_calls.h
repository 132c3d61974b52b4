#pragma once

/// Routines for compiled code that has values in every register. Each takes rdi, gives rax, and keeps all
/// other registers but the flags. The stack need not be aligned.
namespace lockstep::runtime {

/// Calls `thread_locals::addressOf` for a control block.
void* threadCopyFinder();
/// Calls its argument, the resolver of an ifunc.
void* resolverCaller();

}  // namespace lockstep::runtime
