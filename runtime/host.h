#pragma once

#include "isel/compile.h"
#include "runtime/native_image.h"

namespace lockstep::runtime {

/// What this process offers to the code.
struct Host {
  std::string target;
  NativeImage::Resolver resolve;
  bool offersCLibrary = false;
  /// If given, a function that is missing fails only when it is called.
  NativeImage::Trap trap;
};

/// Before version 18, LLVM aligned x86-64's integers of more than 64 bits to 8 bytes, and clang laid out
/// bit-fields on that basis. Makes an x86-64 target do the same for a module of that age.
void keepOldIntegerAlignment(const ir::Module& module, isel::Target& target);

struct LoadedModule {
  isel::Image image;
  NativeImage native;
};

/// Compiles the module and maps it into this process, but does not start it. Fails if its constructors or
/// destructors are refused, since the rest may depend on them.
Result<LoadedModule> compileAndLoad(const ir::Module& module, const Host& host, isel::CompileOptions options);

}  // namespace lockstep::runtime
