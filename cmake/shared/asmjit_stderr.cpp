// Debian's asmjit refers to `stderr` in a way that a shared library cannot hold, so the linker sends it to
// this hidden copy.
#include <cstdio>

extern std::FILE* realStderr asm("__real_stderr");
std::FILE* wrappedStderr asm("__wrap_stderr") = realStderr;
