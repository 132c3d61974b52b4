#pragma once

#include "tools/cli/commands.h"
#include "tools/cli/io.h"

namespace lockstep::cli {

/// The IR of the file that `run` was given, and of those of `--with`.
class ProgramFiles {
 public:
  /// Runs their front ends. `target` is that of C and C++, and null for this machine.
  ProgramFiles(const RunArguments& arguments, const targets::TargetSpec* target);

  /// Each of these makes one module of them all.
  ir::Module read() const;
  std::unique_ptr<text::LazyReader> open() const;
  u64 size() const;

 private:
  struct File {
    std::string path;
    std::string code;
  };

  std::vector<File> files_;
  text::ReadOptions reading_;
};

/// Defines those of a linker's symbols for the ends of code and data, such as `_end`, that the program uses.
void defineDataBounds(ir::Module& module);

}  // namespace lockstep::cli
