#pragma once

#include "isel/compile.h"
#include "isel/target.h"
#include "runtime/load/native_image.h"

namespace lockstep::runtime {

/// Before version 18, LLVM aligned x86-64's integers of more than 64 bits to 8 bytes, and clang laid out
/// bit-fields on that basis. Makes an x86-64 target do the same for a module of that age.
void keepOldIntegerAlignment(const ir::Module& module, isel::Target& target);

/// The global that a symbol of this name stands for, or kNone.
ir::GlobalId findSymbol(const ir::Module& module, std::string_view name);

/// The back end that compiles `module` for this process, if this processor can run the named target.
Result<std::unique_ptr<isel::Target>> nativeTarget(const std::string& name, const ir::Module& module);

/// Compiles the module, refusing whatever needs a symbol that the host does not offer.
isel::Image compileFor(const Host& host, const ir::Module& module, const isel::Target& target,
                       isel::CompileOptions options);

/// The same for a module that is to start. Fails with its `startupError`, if it has one.
Result<isel::Image> compileWhole(ir::Module& module, const isel::Target& target, const Host& host,
                                 isel::CompileOptions options);

struct LoadedModule {
  isel::Image image;
  std::unique_ptr<NativeImage> native;
};

/// Compiles the module and maps it into this process, but does not start it.
Result<LoadedModule> compileAndLoad(ir::Module& module, const isel::Target& target, const Host& host,
                                    isel::CompileOptions options, u64 laterBytes = 0);

}  // namespace lockstep::runtime
