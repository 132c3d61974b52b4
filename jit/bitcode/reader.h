#pragma once

#include <memory>

#include "jit/read/module_reader.h"
#include "jit/text/reader.h"

namespace lockstep::bitcode {

/// For the bitcode of LLVM 14 to 22. The bytes must outlive it. An error names the byte at fault.
std::unique_ptr<read::ModuleReader> makeReader(std::string_view bytes, ir::Module& module,
                                               text::ReadOptions options);

}  // namespace lockstep::bitcode
