#pragma once

#include <llvm-c/Error.h>

#include <cstdio>
#include <cstdlib>

inline void check(bool failed, const char* message) {
  if (!failed) return;
  std::fprintf(stderr, "%s\n", message);
  std::exit(1);
}

inline void check(LLVMErrorRef error) {
  if (error) check(true, LLVMGetErrorMessage(error));
}
